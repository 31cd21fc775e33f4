"""From inputs and settings to a result."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from nino_pose_verify.data.comparison import Comparison, Outcome
from nino_pose_verify.data.frames import refuse_unfinished
from nino_pose_verify.data.results import ArmTrack, Finding, Fitted, VerificationResult
from nino_pose_verify.data.samples import SampleBatch
from nino_pose_verify.data.series import PoseSeries
from nino_pose_verify.errors import CannotFitError, InputError, WrongTypeError, naming_damage
from nino_pose_verify.formats.bags.reader import Progress
from nino_pose_verify.formats.inputs import Source, both_sides, input_chunks
from nino_pose_verify.formats.journal import is_journal, read_journal
from nino_pose_verify.formats.models.corrections import model_path
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.timeline import bracket
from nino_pose_verify.paths import user_path
from nino_pose_verify.pipeline.notes import passed_over, robot_notes, static_notes
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.pipeline.refusals import refuse_no_samples
from nino_pose_verify.pipeline.robot.choice import with_reported
from nino_pose_verify.pipeline.robot.side import RobotSide
from nino_pose_verify.pipeline.typed import with_own_order, without_measurement
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.calibration import FRAME_SETTINGS
from nino_pose_verify.settings.fields import CALIBRATION, RECORD, names_in
from nino_pose_verify.verdict.description import description, with_description, with_other_model
from nino_pose_verify.verdict.evaluation import evaluate
from nino_pose_verify.verdict.judged_samples import JudgedSamples
from nino_pose_verify.verdict.live_run import judge_run, restated

if TYPE_CHECKING:
    from nino_pose_verify.calibration import CalibrationResult
    from nino_pose_verify.data.change_results import CompareResult
    from nino_pose_verify.data.identification_results import IdentificationResult
    from nino_pose_verify.data.survey_results import SurveyResult
    from nino_pose_verify.diagnosis.sources.trials import Reread
    from nino_pose_verify.pipeline.segment import Segment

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
    for the tolerances and other settings of the verdict that ``settings`` states.

    Raises `InputError` for input or settings that cannot be used. If the data cannot support
    the fit, the result is inconclusive and its first reason says why.
    """
    given = _checked(settings, recording=recording, mocap=mocap)
    is_alone = mocap is None and not isinstance(recording, PoseSeries)
    if is_alone and is_journal(folder := user_path(cast(Path, recording))):
        return _verify_journal(folder, given, fits=sync or fit)
    if not fit:
        refuse_unfinished(given)
    may_lack_mocap = mocap is None and not (fit or sync)
    data = load(recording, _for_new_fit(given) if fit else given, mocap, progress, may_lack_mocap)
    reread = _reread(recording, data, mocap)

    def again(fix: Mapping[str, Any]) -> Floats | None:
        """Return the judged errors that this verification gives with some settings changed."""
        if not (fit or sync) and fix.keys() <= {*names_in(CALIBRATION, RECORD)}:
            fixed = data.settings.replace(**fix)
            return JudgedSamples.of(data.compare(fixed), fixed).figures
        with suppress(InputError, CannotFitError):
            fixed = given.replace(**fix)
            anew = load(recording, _for_new_fit(fixed) if fit else fixed, mocap, None)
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
    return replace(result, reasons=reasons, notes=notes, inputs=data.inputs, arm=arm)


def _checked(settings: Settings | None, **sources: object) -> Settings:
    """Return the settings, or raise for an argument of the wrong type."""
    for name, source in sources.items():
        is_left_out = source is None and name == "mocap"
        if not isinstance(source, str | PathLike | PoseSeries) and not is_left_out:
            raise WrongTypeError(name, source, "a path, or arrays in a PoseSeries(time_s, poses)")
    if not isinstance(settings, Settings | None):
        wanted = "Settings(name=value) or Settings.load(file), with mocap given as mocap=..."
        raise WrongTypeError("settings", settings, wanted)
    return settings or Settings()


def _sources(given: Any, name: str) -> list[Source]:
    """Return one source, several or none as a list."""
    is_one = isinstance(given, str | np.ndarray | dict) or not isinstance(given, Iterable | None)
    sources = [given] if is_one else list(given or ())
    for each in sources:
        _checked(None, **{f"each of {name}": each})
    return sources


def _arm_on_tf(data: Pipeline, rows: Comparison) -> ArmTrack | None:
    """Return the joints that tf's own edges show, for a run that has no model."""
    segment, *later = data.segments
    if later or not (segment.links and len(rows)):
        return None
    from nino_pose_verify.estimation.arm import Arm

    if (arm := Arm.of_links(segment.links, segment.robot)) is None:
        return None
    return ArmTrack(arm.chain, arm.at(bracket(segment.robot.stamps_ns, rows.stamps_ns)), "tf")


def calibrate(
    recording: Source,
    settings: Settings | None = None,
    *,
    mocap: Source | None = None,
    keep: Collection[str] = (),
    progress: Progress | None = None,
) -> CalibrationResult:
    """Fit ``mocap_in_reference``, ``gripper_in_body`` and ``mocap_delay_s``, but for ``keep``.

    The other arguments are those of `verify`. Raises `InputError` as that does, and
    `CannotFitError` if the data cannot support a fit.
    """
    given = _checked(settings, recording=recording, mocap=mocap)
    data = load(recording, _for_new_fit(given, keep), mocap, progress)
    with naming_damage(data.damage):
        result = calibrate_pairs(data.longest, data.settings, keep, _reread(recording, data, mocap))
    notes = (*passed_over(data.robot), *data.notes, *result.notes)
    return replace(result, notes=notes, inputs=data.inputs)


def calibrate_pairs(
    segment: Segment, settings: Settings, keep: Collection[str], reread: Reread | None = None
) -> CalibrationResult:
    """Fit as `calibrate` does, to pairs that have been read or heard."""
    from nino_pose_verify.calibration import fit_calibration
    from nino_pose_verify.diagnosis import gross_mistakes

    settings = _for_new_fit(settings, keep)
    try:
        result = fit_calibration(segment, settings, keep)
    except CannotFitError as error:
        raise _with_cause(error, gross_mistakes(segment, settings, reread)) from None
    return replace(result, findings=gross_mistakes(segment, settings, reread))


def identify(
    recordings: Source | Sequence[Source],
    settings: Settings | None = None,
    *,
    mocap: Source | Sequence[Source] | None = None,
    keep: Collection[str] = (),
    without: Collection[str] = (),
    out: str | Path | None = None,
    progress: Progress | None = None,
) -> IdentificationResult:
    """Fit the robot's own flaws together with the frames, and test the gain on held-out data.

    ``recordings`` are one or several of what `calibrate` takes, all with the same markers and
    mocap origin, and ``mocap`` is a separate export for each. They need joint feedback and a
    robot model. ``without`` switches groups off: ``zeros``, ``geometry``, ``compliance``,
    ``backlash``, ``gear_ratio`` or ``harmonics``. ``keep`` is that of `calibrate`. With ``out``,
    the files of the command ``identify`` are written into that folder.

    Raises `InputError` for input that cannot be used, and `CannotFitError`, with what to record,
    if the data cannot support the fit.
    """
    from nino_pose_verify.calibration.identify.identify import flaws_but, identify_robot
    from nino_pose_verify.report.identify import files

    paths, exports = _sources(recordings, "recordings"), _sources(mocap, "mocap")
    flaws, given = flaws_but(without), _for_new_fit(_checked(settings), keep)
    folder = files.claim(out) if out else None
    known = {each if isinstance(each, PoseSeries) else user_path(each).resolve() for each in paths}
    if len(known) < max(len(paths), 1):
        raise InputError("give one or more recordings, and each of them only once.")
    if exports and len(exports) != len(paths):
        raise InputError(
            f"there are {len(paths)} recordings and {len(exports)} mocap files. Give --mocap once "
            "for each recording, in the same order."
        )
    raw = given.replace(
        judged_pose="calculated", robot_model=model_path(given), robot_corrections=""
    )
    data = []
    for path, export in zip_longest(paths, exports):
        data.append(load(path, raw, export, progress))
        if mistakes := _gross_mistakes(data[-1], _reread(path, data[-1], export)):
            error = CannotFitError(
                f"in {path} the two sides disagree too much for a robot's flaws."
            )
            raise _with_cause(error, mistakes)
    with naming_damage([note for each in data for note in each.damage]):
        result = identify_robot(data, keep, flaws)
    anew = (remark("corrections_refitted"),)
    result = replace(result, notes=result.notes + anew * bool(given.robot_corrections))
    if folder:
        files.write_identification(result, folder)
    return result


def compare(before: Stored, *after: Stored | Sequence[Stored]) -> CompareResult:
    """Tell whether the robot has changed since ``before``, where, and by which joint.

    Each run is a result of `verify`, or the folder that ``verify --out`` or `write_report` wrote.
    Every later run is held against the first. They need the same frames and overlapping poses, but
    not the same motion. Raises `InputError` for a folder that cannot be read.
    """
    from nino_pose_verify.data.change_results import CompareResult
    from nino_pose_verify.diagnosis.changes.change import change_between
    from nino_pose_verify.formats.result_folder import arm_document, read_run, run_of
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
            parts = result_document(each), each.rows, each.judged_rows, arm_document(each)
            runs.append(run_of(f"run {number}", *parts))
        elif isinstance(each, str | PathLike):
            runs.append(read_run(user_path(each)))
        else:
            raise WrongTypeError("each run", each, "a result of verify, or its folder")
    return CompareResult(tuple(runs), tuple(change_between(runs[0], run) for run in runs[1:]))


def write_report(result: object, folder: str | Path) -> Path:
    """Write the files that the result's command writes with ``--out``, and return the main one.

    That is report.html, but calibration.yaml for `calibrate` and survey.yaml for `survey`. The
    folder is made if need be. Raises `InputError` if it holds such files already.
    """
    from nino_pose_verify.report.any_result import write_any

    if not isinstance(folder, str | PathLike):
        raise WrongTypeError("folder", folder, "a path")
    return write_any(result, folder)


def sample(
    recording: Source, settings: Settings, progress: Progress | None = None
) -> tuple[list[SampleBatch], RobotSide, list[str]]:
    """Return what the sampler node would record of a file, where it came from, and notes."""
    batches: list[SampleBatch] = []
    notes: list[str] = []
    robot = RobotSide(settings, record=lambda _, batch: batches.append(batch))
    for chunk in input_chunks(recording, settings, progress, mocap=False):
        robot.add(with_own_order(with_reported(chunk, settings, holds_mocap=False), settings))
        notes += chunk.notes
    with naming_damage(chunk.damage):
        robot.finish()
        refuse_no_samples(robot)
    return batches, robot, [*notes, *passed_over(robot), *robot_notes(robot), *static_notes(robot)]


def load(
    recording: Source,
    settings: Settings,
    mocap: Source | None,
    progress: Progress | None,
    may_lack_mocap: bool = False,
) -> Pipeline:
    """Read the inputs and choose the robot's side and the mocap side."""
    chunks, mocap_chunks = both_sides(recording, settings, mocap, progress)
    if may_lack_mocap:
        first = next(chunks)
        first, settings = without_measurement(first, settings) or (first, settings)
        chunks = chain([first], chunks)
    return Pipeline.of(chunks, settings, mocap_chunks)


def _for_new_fit(settings: Settings, keep: Collection[str] = ()) -> Settings:
    """A calibration that is about to be replaced need not suit this set-up."""
    keeps_frame = not set(keep).isdisjoint(FRAME_SETTINGS)
    return settings if keeps_frame else settings.replace(calibrated_for=(), calibration_marks=())


def _reread(recording: Source, data: Pipeline, mocap: Source | None) -> Reread:
    return partial(both_sides, recording, data.settings, mocap, None, every_topic=True)


def _with_cause(error: CannotFitError, findings: Sequence[Finding]) -> CannotFitError:
    if not findings:
        return error
    causes = [finding.message for finding in findings]
    return CannotFitError(remark("likely_cause", why=_why_unfitted(error, findings), causes=causes))


def _verify_journal(folder: Path, given: Settings, *, fits: bool) -> VerificationResult:
    if fits:
        raise InputError(
            f"{folder} holds a verifier's errors and no raw mocap, so nothing can be fitted. "
            "Leave out --fit and --sync, or give the bag."
        )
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


def _unfitted(data: Pipeline, error: CannotFitError, reread: Reread) -> VerificationResult:
    """Judge nothing, since errors under frames or a clock that nobody vouches for mean nothing."""
    rows = data.compare(data.settings)
    rows = replace(rows, outcome=np.full(len(rows), Outcome.NOT_FITTED))
    result = evaluate(rows, data.settings, data.notes, labels=data.labels)
    findings = _gross_mistakes(data, reread)
    reason = remark("cannot_fit", why=_why_unfitted(error, findings))
    return replace(result, reasons=(reason,), holds=(), findings=findings)


def _why_unfitted(error: CannotFitError, findings: Sequence[Finding]) -> str:
    """Asking for more motion would mislead where the robot's motion was not recorded."""
    from nino_pose_verify.diagnosis import SOURCE_KINDS

    if findings and findings[0].kind in SOURCE_KINDS:
        return remark("other_motion", kind=findings[0].kind)
    return str(error)


def _gross_mistakes(data: Pipeline, reread: Reread) -> tuple[Finding, ...]:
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
    read = partial(input_chunks, settings=given, progress=progress, robot=False, every_topic=True)
    recordings = {
        part: join_chunks(read(path, prefix="" if part in ("points", "rests") else "mocap_"))
        for part, path in paths.items()
        if path
    }
    with naming_damage([note for each in recordings.values() for note in each.damage]):
        of_rests = rests_uncertainty_m, rests_uncertainty_deg
        return run_survey(
            recordings, given, probe, points_uncertainty_m, bar_bodies, bar_length_m, of_rests
        )
