"""verify, compare and survey, and the files of any result."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nino_pose_verify.api.loading import (
    checked,
    for_new_fit,
    load,
    rereader,
    why_unfitted,
)
from nino_pose_verify.data.comparison import Comparison, Outcome
from nino_pose_verify.data.frames import refuse_unfinished
from nino_pose_verify.data.results import ArmTrack, Finding, Fitted, VerificationResult
from nino_pose_verify.errors import CannotFitError, InputError, WrongTypeError, naming_damage
from nino_pose_verify.formats.bags.reader import Progress
from nino_pose_verify.formats.inputs import Source, input_chunks
from nino_pose_verify.formats.journal import is_journal, read_journal, read_run
from nino_pose_verify.formats.run_folders import run_of
from nino_pose_verify.formats.tape import TAPE_FILE
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.timeline import bracket
from nino_pose_verify.paths import user_path
from nino_pose_verify.pipeline.notes import passed_over
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.remarks import remark, worded
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.fields import CALIBRATION, RECORD, names_in
from nino_pose_verify.verdict.description import description, with_description, with_other_model
from nino_pose_verify.verdict.evaluation import evaluate
from nino_pose_verify.verdict.judged_samples import JudgedSamples
from nino_pose_verify.verdict.live_run import judge_run, restated, too_late

if TYPE_CHECKING:
    from nino_pose_verify.data.change_results import CompareResult
    from nino_pose_verify.data.survey_results import SurveyResult
    from nino_pose_verify.diagnosis.sources.trials import Reread


Stored = str | Path | VerificationResult


def verify(
    recording: Source,
    settings: Settings | None = None,
    *,
    mocap: Source | None = None,
    sync: bool = False,
    fit: bool = False,
    progress: Progress | None = None,
) -> VerificationResult:
    """Compare the gripper's reported pose with mocap, and judge it.

    ``recording`` is a bag, a pose table, a posture table or a sampler recording, and ``mocap`` a
    separate export. Either may be a `PoseSeries`. ``sync`` first fits the time offset. ``fit``
    first fits the frames too, and judges each sample by a fit that left it out. ``progress`` is
    called with (done, total).

    ``recording`` may also be the folder of a live verifier. That run keeps its own settings, but
    for those that ``settings`` states.

    Raises `InputError` for input or settings that cannot be used. If the data cannot support
    the fit, the result is inconclusive and its first reason says why.
    """
    given = checked(settings, recording=recording, mocap=mocap)
    if run := run_of(recording, given):
        as_heard = mocap is None and not (sync or fit) and is_journal(run[0])
        if as_heard and (result := _verify_journal(run[0], given)):
            return result
        recording, given = run
    if not fit:
        refuse_unfinished(given)
    may_lack_mocap = mocap is None and not (fit or sync)
    data = load(recording, for_new_fit(given) if fit else given, mocap, progress, may_lack_mocap)
    reread = rereader(recording, data, mocap)

    def again(fix: Mapping[str, Any]) -> Floats | None:
        """Return the judged errors that this verification gives with some settings changed."""
        if not (fit or sync) and fix.keys() <= {*names_in(CALIBRATION, RECORD)}:
            fixed = data.settings.replace(**fix)
            return JudgedSamples.of(data.compare(fixed), fixed).figures
        with suppress(InputError, CannotFitError):
            fixed = given.replace(**fix)
            anew = load(recording, for_new_fit(fixed) if fit else fixed, mocap, None)
            return (_verify_fitted(anew) if fit else _verify_given(anew, sync)).figures
        return None

    try:
        result = _verify_fitted(data) if fit else _verify_given(data, sync)
    except CannotFitError as error:
        result = _unfitted(data, error, reread)
    else:
        if result.motion_verdict != "pass":
            from nino_pose_verify.diagnosis import diagnose

            findings: Sequence[Finding] = ()
            if not result.rows.run_info.nothing_measured:
                findings = diagnose(
                    data.segments,
                    result.settings,
                    fitted=fit,
                    reread=reread,
                    judged=result.figures,
                    again=again,
                )
            findings = with_other_model(result, findings)
            result = replace(result, findings=with_description(findings, description(result)))
    reasons = result.reasons + (remark("incomplete"),) * bool(data.inputs["incomplete"])
    notes = (*passed_over(data.robot), *result.notes)
    arm = result.arm or _arm_on_tf(data, result.rows)
    result = replace(result, reasons=reasons, notes=notes, inputs=data.inputs, arm=arm)
    return worded(result, result.rows.run_info.instrument)


def _arm_on_tf(data: Pipeline, rows: Comparison) -> ArmTrack | None:
    """Return the joints that tf's own edges show, for a run that has no model."""
    segment, *later = data.segments
    if later or not (segment.links and len(rows)):
        return None
    from nino_pose_verify.estimation.arm import Arm

    if (arm := Arm.of_links(segment.links, segment.robot)) is None:
        return None
    return ArmTrack(arm.chain, arm.at(bracket(segment.robot.stamps_ns, rows.stamps_ns)), "tf")


def compare(before: Stored, *after: Stored | Sequence[Stored]) -> CompareResult:
    """Tell whether the robot has changed since ``before``, where, and by which joint.

    Each run is a result of `verify`, or the folder that ``verify --out`` or `write_report` wrote.
    Every later run is held against the first. They need the same frames and overlapping poses, but
    not the same motion. Raises `InputError` for a folder that cannot be read.
    """
    from nino_pose_verify.data.change_results import CompareResult
    from nino_pose_verify.diagnosis.changes.change import change_between
    from nino_pose_verify.formats import result_folder
    from nino_pose_verify.report.document import result_document

    given = [
        one
        for each in (before, *after)
        for one in (each if isinstance(each, list | tuple) else [each])
    ]
    if len(given) < 2:
        raise InputError("a comparison needs two or more runs. Give the earliest first.")
    runs = []
    for number, each in enumerate(given, 1):
        if isinstance(each, VerificationResult):
            parts = (
                result_document(each),
                each.rows,
                each.judged_rows,
                result_folder.arm_document(each),
            )
            runs.append(result_folder.run_of(f"run {number}", *parts))
        elif isinstance(each, str | PathLike):
            runs.append(result_folder.read_run(user_path(each)))
        else:
            raise WrongTypeError("each run", each, "a result of verify, or its folder")
    changes = (worded(change_between(runs[0], run), run.instrument) for run in runs[1:])
    return CompareResult(tuple(runs), tuple(changes))


def write_report(result: object, folder: str | Path) -> Path:
    """Write the files that the result's command writes with ``--out``, and return the main one.

    That is report.html, but calibration.yaml for `calibrate` and survey.yaml for `survey`. The
    folder is made if need be. Raises `InputError` if it holds such files already.
    """
    from nino_pose_verify.report.any_result import write_any

    if not isinstance(folder, str | PathLike):
        raise WrongTypeError("folder", folder, "a path")
    return write_any(result, folder)


def _verify_journal(folder: Path, given: Settings) -> VerificationResult | None:
    """Return the run's own result, unless the raw data has to be read under other settings."""
    if (folder / TAPE_FILE).exists() and too_late(read_run(folder).run.settings, given):
        return None
    rows, run = read_journal(folder)
    result = judge_run(rows, restated(run, given))
    inputs = result.inputs | {"input": str(folder), "incomplete": not run.ended}
    return replace(
        result, reasons=result.reasons + (remark("incomplete"),) * (not run.ended), inputs=inputs
    )


def _verify_given(data: Pipeline, sync: bool) -> VerificationResult:
    settings = data.settings
    if sync:
        from nino_pose_verify.calibration import fit_time_offset

        settings = fit_time_offset(data.longest, settings)
    fitted: Fitted = "time_offset" if sync else "nothing"
    return evaluate(data.compare(settings), settings, data.notes, fitted=fitted, labels=data.labels)


def _verify_fitted(data: Pipeline) -> VerificationResult:
    from nino_pose_verify.calibration import fit_frames
    from nino_pose_verify.calibration.quoting import unseen_rows

    calibration = fit_frames(data.longest, data.settings)
    under_folds = (data.compare(fold.settings) for fold in calibration.folds)
    rows = unseen_rows(under_folds, calibration.alone.stretches[0].fold_of)
    notes = (*data.notes, *calibration.notes)
    return evaluate(rows, calibration.settings, notes, fitted="everything", labels=data.labels)


def _unfitted(data: Pipeline, error: CannotFitError, reread: Reread | None) -> VerificationResult:
    """Judge nothing, since errors under frames or a clock that nobody vouches for mean nothing."""
    rows = data.compare(data.settings)
    rows = replace(rows, outcome=np.full(len(rows), Outcome.NOT_FITTED))
    result = evaluate(rows, data.settings, data.notes, labels=data.labels)
    findings = _gross_mistakes(data, reread)
    reason = remark("cannot_fit", why=why_unfitted(error, findings))
    return replace(result, reasons=(reason,), holds=(), findings=findings)


def _gross_mistakes(data: Pipeline, reread: Reread | None) -> tuple[Finding, ...]:
    from nino_pose_verify.diagnosis import gross_mistakes

    return gross_mistakes(data.longest, data.settings, reread)


def survey(
    settings: Settings | None = None,
    *,
    points: str | Path | None = None,
    touches: str | Path | None = None,
    probe: str = "",
    points_uncertainty_m: float | None = None,
    pivot: str | Path | None = None,
    bar: str | Path | None = None,
    bar_bodies: Sequence[str] = (),
    bar_length_m: float | None = None,
    progress: Progress | None = None,
    rests: str | Path | None = None,
    rests_uncertainty_m: float | None = None,
    rests_uncertainty_deg: float | None = None,
) -> SurveyResult:
    """Measure the two frames or mocap's own error, without the robot's joints.

    ``points`` is a table of points that are known in the reference frame, to within
    ``points_uncertainty_m`` at 95% (by default 1 mm). It holds their measured positions too, or
    else the body ``probe`` rests on each in turn in the recording ``touches``. In ``pivot`` the
    gripper tilts on its tip. In ``bar`` two ``bar_bodies``, ``bar_length_m`` apart, are swept.
    ``rests`` is a table of poses of the gripper that are ``known``, by default to 1 mm and 0.5
    degrees, each with the ``measured`` pose of its marker body.

    Raises `InputError` for input that cannot be used, and `CannotFitError` for a poor survey.
    """
    from nino_pose_verify.calibration.survey.saving import of_lens
    from nino_pose_verify.calibration.survey.survey import run_survey
    from nino_pose_verify.data.recording_log import join_chunks

    if not (points or touches or rests or pivot or bar):
        raise InputError("nothing to survey. Give --rests, --points, --pivot or --bar.")
    if rests and pivot:
        raise InputError("--rests and --pivot both give gripper_in_body. Keep one of them.")
    if not rests and (rests_uncertainty_m, rests_uncertainty_deg) != (None, None):
        raise InputError("--rests-uncertainty-m and -deg need a table in --rests.")
    if rests_uncertainty_deg is not None and not 1e-4 <= rests_uncertainty_deg <= 10:
        raise InputError("--rests-uncertainty-deg is from 0.0001 to 10 degrees.")
    if not points and (touches or probe or points_uncertainty_m is not None):
        raise InputError("--touches, --probe and --points-uncertainty-m need a table in --points.")
    if not bar and (bar_bodies or bar_length_m is not None):
        raise InputError("--bar-bodies and --bar-length-m need a recording in --bar.")
    for part, stated_m in (("points", points_uncertainty_m), ("rests", rests_uncertainty_m)):
        if stated_m is not None and not 1e-6 <= stated_m <= 0.05:
            raise InputError(f"--{part}-uncertainty-m is from 1e-6 to 0.05 metres: 1 mm is 0.001.")
    if bar_length_m is not None and not 0 < bar_length_m < np.inf:
        raise InputError("--bar-length-m is a length above 0, in metres.")
    given = settings or Settings()
    paths = {"points": points, "touches": touches, "rests": rests, "pivot": pivot, "bar": bar}
    read = partial(input_chunks, progress=progress, robot=False, every_topic=True)
    recordings, lens = {}, dict[str, Any]()
    for part, path in paths.items():
        if path:
            prefix = "" if part in ("points", "rests") else "mocap_"
            recordings[part] = join_chunks(read(path, given.replace(**lens), prefix=prefix))
            lens = lens or of_lens(recordings[part], given)
    with naming_damage([note for each in recordings.values() for note in each.damage]):
        of_rests = rests_uncertainty_m, rests_uncertainty_deg
        return run_survey(
            recordings, given, probe, points_uncertainty_m, bar_bodies, bar_length_m, of_rests, lens
        )
