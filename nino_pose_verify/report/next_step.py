"""What to do after a verification."""

import shlex
from collections.abc import Callable, Collection, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from nino_pose_verify.data.identification_results import LEAST_POSTURES
from nino_pose_verify.data.results import (
    FLAW_KINDS,
    OLD_MODEL,
    OWN_TF,
    WIRING_KINDS,
    VerificationResult,
)
from nino_pose_verify.remarks import within
from nino_pose_verify.remarks.instruments import words_for
from nino_pose_verify.report.suggestion import (
    SUGGESTION_FILE,
    moves_a_frame,
    suggested_settings,
)
from nino_pose_verify.settings.fields import CALIBRATION, RECORD
from nino_pose_verify.settings.kinds import specs
from nino_pose_verify.verdict import commanded
from nino_pose_verify.wording import (
    joined,
)

LAB_LAUNCH = "ros2 launch nino_pose_verify lab.launch.py"
_TO_PROVE = {
    "frames": "survey them (5 minutes)",
    "reading": "if your instrument is really set up so, put that in your own settings",
    "timing": "correct the driver's stamps or the clocks",
}


class Typed(NamedTuple):
    """The command that gave a result, from which a next one can be made."""

    inputs: Sequence[str]
    fits: Sequence[str]
    """``--fit`` or ``--sync``, if given."""
    settings: Callable[[Sequence[Path], Collection[str]], list[str]]
    """Returns the words for its settings, with more files and without some settings' flags."""


def next_step(
    result: VerificationResult,
    folder: Path | None,
    *,
    live: bool = False,
    typed: Typed | None = None,
) -> str:
    """Return what the user should do now."""
    lacking = _missing_tolerances(result)
    is_table = result.rows.run_info.is_posture_table
    failed = [check.name for check in result.checks if check.outcome == "fail"]
    if result.rows.run_info.nothing_measured:
        return "measure the gripper at these postures, and add the columns measured_x, _y and _z."
    if result.verdict == "inconclusive" and (unusual := result.settings.unusual_lengths):
        return f"give {joined([*unusual])} in metres, and verify again."
    if result.unproven:
        ways = "; ".join(_TO_PROVE[part] for part in result.unproven)
        how = " See 'nino-verify survey --help'." * ("frames" in result.unproven)
        claim = "judged_claim:=motion" if live else "--judged-claim motion"
        return f"{ways}, or add {claim} if the motion is all that you need.{how}"
    is_other_model = bool(result.findings) and result.findings[0].kind == OLD_MODEL
    if any(each.code == OWN_TF for each in within(result.reasons)) or (live and is_other_model):
        return (
            "if the driver still publishes its own tf, turn that off or stop its "
            "robot_state_publisher, and launch again. To try this model beside the driver's, add "
            "tf_topic:=/corrected/tf."
        )
    if is_other_model:
        return (
            "run the robot with this model and any corrections, and record it again. To test the "
            "model alone, add --judged-pose calculated."
        )
    if failed == [commanded.CHECK]:
        return "see why the joints miss their commands: a load, a low gain or a low voltage."
    if result.hangs_on_frames and result.settings.calibration.is_fitted:
        return "survey the frames with 'nino-verify survey', which narrows the interval."
    if result.settings.calibration.lacks_frames and _looks_uncalibrated(result):
        if is_table:
            return (
                "check that you measure the point that the robot reports, from the robot's own "
                "origin. If you do, the robot is off. If you cannot measure from there, run "
                "'nino-verify calibrate' on a second table, and test the motion only."
            )
        return (
            "there is no calibration. Measure the frames with 'nino-verify survey'. To test the "
            "motion only, launch with auto_calibrate:=true, or run 'nino-verify calibrate'."
        )
    if fix := suggested_settings(result.findings):
        when = "if the cause is right"
        if moves_a_frame(fix):
            when = "survey the frames anew, to tell whether they moved. To test the motion only"
        if live:
            return f"{when}, copy the fix into your settings, and launch again."
        if folder is None:
            return f"{when}, apply the fix and verify again."
        if typed is None:
            return (
                f"{when}, verify again and add --config "
                f"{shlex.quote(str(folder / SUGGESTION_FILE))}"
            )
        words = [*typed.inputs, *typed.fits, *typed.settings([folder / SUGGESTION_FILE], fix)]
        return f"{when}, verify with the fix: {shlex.join(['nino-verify', 'verify', *words])}"
    if (
        result.findings
        and result.findings[0].position_after_m is not None
        and result.findings[0].kind in (*FLAW_KINDS, *WIRING_KINDS)
    ):
        if live and folder:  # It has the settings, and says which frames to keep.
            return _to_identify(result, None, Typed([str(folder)], (), lambda *_: []), of_run=True)
        return _to_identify(result, folder, typed)
    if result.findings and result.findings[0].kind == "base_motion":
        refit = " After a step, the service ~/refit_origin fits the origin anew." * live
        return f"{words_for(result.rows.run_info.instrument)['@to_keep_still']}.{refit}"
    if result.findings and result.findings[0].kind != "unexplained":
        return "remove the likely cause, then verify again."
    if not result.samples.compared and "not_fitted" not in result.samples.skipped:
        return "run 'nino-verify doctor' on the same input, to see which data is missing."
    if result.verdict == "fail":
        when = "in which rows" if is_table else "when"
        return f"see in the report {when}, and along which axis, the error arises."
    if lacking:
        return f"set {joined(lacking)} to get a verdict."
    if result.verdict == "inconclusive":
        return "each reason under the verdict says what is lacking. Supply that, and verify again."
    if result.missing_motions and is_table:
        return (
            "keep the report. To complete the procedure, add postures that make the missing moves."
        )
    if result.missing_motions and result.rows.run_info.position_only:
        return "to test orientation too, track the gripper as a rigid body and verify again."
    if result.missing_motions:
        return "record the missing motion to complete the procedure. 'nino-verify plan' makes it."
    return "keep the report as the record of this test."


def _to_identify(
    result: VerificationResult, folder: Path | None, typed: Typed | None, *, of_run: bool = False
) -> str:
    """The frames that the verdict took as given are kept, or the fit would bend them."""
    lead = "correct the robot's model"
    if result.findings[0].kind in WIRING_KINDS:
        lead = "correct the driver, or else the robot's model"
    run_info = result.rows.run_info
    if not run_info.chain:
        return f"{lead}. 'nino-verify identify' does that, given joint feedback and robot_model."
    if run_info.is_posture_table and result.samples.compared < LEAST_POSTURES:
        return f"{lead}. 'nino-verify identify' does that, from {LEAST_POSTURES} postures or more."
    calibration = result.settings.calibration
    kept = calibration.given if of_run else ()
    keep = ",".join(f.name for f in calibration.frames if not (f.is_fitted or f.name in kept))
    flags = ["--keep", keep] * bool(keep)
    if typed is None:
        return (
            f"{lead}: run '{' '.join(['nino-verify', 'identify', *flags])}' on a bag or a "
            f"table of this robot."
        )
    out = (folder or Path()) / "corrected"
    out = next(each for n in count(1) if not (each := Path(f"{out}{n if n > 1 else ''}")).exists())
    words = [*typed.inputs, *typed.settings((), ()), *flags, "--out", str(out)]
    return f"{lead}: {shlex.join(['nino-verify', 'identify', *words])}"


def _looks_uncalibrated(result: VerificationResult) -> bool:
    """Return whether the fix holds only what a calibration finds."""
    fix = suggested_settings(result.findings)
    groups = {specs(result.settings)[name].group for name in fix}
    return moves_a_frame(fix) and groups <= {CALIBRATION, RECORD}


def _missing_tolerances(result: VerificationResult) -> list[str]:
    judged = {
        "position_tolerance_m": result.judged_position_m,
        "orientation_tolerance_deg": result.judged_orientation_rad,
    }
    return [name for name, j in judged.items() if j.error is not None and j.tolerance is None]
