"""calibrate and identify, for one gripper or for all of a robot's at once."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast, overload

from nino_pose_verify.api.loading import checked, for_new_fit, load, rereader, sources, with_cause
from nino_pose_verify.errors import CannotFitError, InputError, naming, naming_damage
from nino_pose_verify.formats.bags.reader import Progress
from nino_pose_verify.formats.inputs import Source, input_chunks
from nino_pose_verify.formats.models.corrections import model_path
from nino_pose_verify.formats.run_folders import run_of
from nino_pose_verify.kinematics.wiring import Wiring
from nino_pose_verify.paths import user_path
from nino_pose_verify.pipeline.notes import passed_over
from nino_pose_verify.pipeline.robot.joints import JointTrack
from nino_pose_verify.pipeline.robot.side import RobotSide
from nino_pose_verify.remarks import remark, worded
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.calibration import Calibration

if TYPE_CHECKING:
    from nino_pose_verify.calibration import CalibrationResult
    from nino_pose_verify.calibration.identify.inputs import Input
    from nino_pose_verify.data.identification_results import IdentificationResult
    from nino_pose_verify.diagnosis.sources.trials import Reread
    from nino_pose_verify.pipeline.segment import Segment

Result = TypeVar("Result")


@overload
def calibrate(
    recording: Source,
    settings: Settings | None = None,
    *,
    mocap: Source | None = None,
    keep: Collection[str] = (),
    progress: Progress | None = None,
) -> CalibrationResult: ...
@overload
def calibrate(
    recording: Source,
    settings: Sequence[Settings],
    *,
    mocap: Source | None = None,
    keep: Collection[str] = (),
    progress: Progress | None = None,
) -> dict[str, CalibrationResult]: ...
def calibrate(
    recording: Source,
    settings: Settings | Sequence[Settings] | None = None,
    *,
    mocap: Source | None = None,
    keep: Collection[str] = (),
    progress: Progress | None = None,
) -> CalibrationResult | dict[str, CalibrationResult]:
    """Fit ``mocap_in_reference``, ``gripper_in_body`` and ``mocap_delay_s``, but for ``keep``.

    With a list of settings, each with its ``namespace``, those grippers are fitted together and
    the result is a dict by namespace. A live run's folder brings its settings, and its surveyed
    frames are kept. The other arguments are those of `verify`. Raises
    `InputError` as that does, and `CannotFitError` if the data cannot support a fit.
    """
    checked(None, recording=recording, mocap=mocap)
    grippers, keep = _grippers(settings, recording, keep, lambda each: each.surveyed)
    data = {}
    for name, given in grippers.items():
        with naming(name):
            data[name] = load(recording, given, mocap, progress)
    pairs = {n: (d.longest, d.settings, rereader(recording, d, mocap)) for n, d in data.items()}
    with naming_damage([*dict.fromkeys(note for each in data.values() for note in each.damage)]):
        results = _calibrated(pairs, keep)
    for name, each in data.items():
        notes = (*passed_over(each.robot), *each.notes, *results[name].notes)
        result = replace(results[name], notes=notes, inputs=each.inputs)
        results[name] = worded(result, each.longest.instrument)
    return _as_asked(results, settings)


def calibrate_pairs(
    segment: Segment, settings: Settings, keep: Collection[str], reread: Reread | None = None
) -> CalibrationResult:
    """Fit as `calibrate` does, to pairs that have been read or heard."""
    return _calibrated({"": (segment, for_new_fit(settings, keep), reread)}, keep)[""]


def _calibrated(
    pairs: Mapping[str, tuple[Segment, Settings, Reread | None]], keep: Collection[str]
) -> dict[str, CalibrationResult]:
    from nino_pose_verify.calibration.calibrate import calibration_of, fit_grippers, frames_alone
    from nino_pose_verify.calibration.together import from_one_origin
    from nino_pose_verify.diagnosis import gross_mistakes
    from nino_pose_verify.diagnosis.sources.walking import walking

    alones, findings = [], {name: gross_mistakes(*each) for name, each in pairs.items()}
    starts = from_one_origin([settings for _, settings, _ in pairs.values()], keep)
    for (name, (segment, *_)), settings in zip(pairs.items(), starts, strict=True):
        with naming(name):
            try:
                alones.append(frames_alone(segment, settings, keep))
            except CannotFitError as error:
                causes = findings[name] or walking(segment, settings)
                raise with_cause(error, causes, segment.instrument) from None
    fits = [*zip(pairs, fit_grippers(alones, keep), strict=True)]
    findings |= {n: walking(*pairs[n][:2]) for n, fit in fits if fit.poor_fit and not findings[n]}
    return {name: replace(calibration_of(fit), findings=findings[name]) for name, fit in fits}


@overload
def identify(
    recordings: Source | Sequence[Source],
    settings: Settings | None = None,
    *,
    mocap: Source | Sequence[Source] | None = None,
    keep: Collection[str] = (),
    without: Collection[str] = (),
    out: str | Path | None = None,
    progress: Progress | None = None,
) -> IdentificationResult: ...
@overload
def identify(
    recordings: Source | Sequence[Source],
    settings: Sequence[Settings],
    *,
    mocap: Source | Sequence[Source] | None = None,
    keep: Collection[str] = (),
    without: Collection[str] = (),
    out: str | Path | None = None,
    progress: Progress | None = None,
) -> dict[str, IdentificationResult]: ...
def identify(
    recordings: Source | Sequence[Source],
    settings: Settings | Sequence[Settings] | None = None,
    *,
    mocap: Source | Sequence[Source] | None = None,
    keep: Collection[str] = (),
    without: Collection[str] = (),
    out: str | Path | None = None,
    progress: Progress | None = None,
) -> IdentificationResult | dict[str, IdentificationResult]:
    """Fit the robot's own flaws together with the frames, and test the gain on held-out data.

    ``recordings`` are one or several of what `calibrate` takes, all with the same markers, and
    ``mocap`` is a separate export for each. They need joint feedback and a robot model.
    ``without`` switches groups off: ``zeros``, ``geometry``, ``compliance``, ``backlash``,
    ``gear_ratio`` or ``harmonics``. ``keep``, and a list of ``settings`` for several grippers, are
    those of `calibrate`. Of a live run's folder, the frames that were given are kept. With
    ``out``, the command's files are written into that folder.

    Raises `InputError` for input that cannot be used, and `CannotFitError`, with what to record,
    if the data cannot support the fit.
    """
    from nino_pose_verify.calibration.identify.identify import flaws_but, identify_robot
    from nino_pose_verify.diagnosis.misreadings.messages import joint_faults
    from nino_pose_verify.report.identify import files

    paths, exports = sources(recordings, "recordings"), sources(mocap, "mocap")
    flaws = flaws_but(without)
    grippers, keep = _grippers(settings, paths and paths[-1], keep, lambda each: each.given)
    folder = files.claim(out) if out else None
    known = {
        user_path(each).resolve() if isinstance(each, str | PathLike) else each for each in paths
    }
    if len(known) < max(len(paths), 1):
        raise InputError("give one or more recordings, and each of them only once.")
    if exports and len(exports) != len(paths):
        raise InputError(
            f"there are {len(paths)} recordings and {len(exports)} files of measurements. Give "
            "--mocap once for each recording, in the same order."
        )
    sides = [*zip_longest(paths, exports)]
    inputs, skipped = _inputs(sides, grippers, progress)
    wiring = _wiring(inputs, sides, keep)
    damage = (note for each in inputs.values() for one in each for note in one.recording.damage)
    with naming_damage([*dict.fromkeys(damage)]):
        found = identify_robot([*inputs.values()], wiring, keep, flaws)
    results = {}
    for (name, given), result in zip(grippers.items(), found, strict=True):
        anew = (remark("corrections_refitted"),) * bool(given.robot_corrections)
        faults = joint_faults(wiring, result.joint_names)
        whole = replace(
            result,
            notes=(*skipped[name], *result.notes, *anew),
            faults=tuple(each for each in faults if each.joints.keys() & result.joint_names),
        )
        results[name] = worded(whole, inputs[name][-1].recording.longest.instrument)
    if folder:
        files.write_identification(results, folder)
    return _as_asked(results, settings)


def _inputs(
    sides: Sequence[tuple[Source, Source | None]],
    grippers: Mapping[str, Settings],
    progress: Progress | None,
) -> tuple[dict[str, list[Input]], dict[str, list[str]]]:
    """Return each gripper's recordings, and notes on those that hold only the other grippers."""
    from nino_pose_verify.calibration.identify.inputs import Input

    inputs, skipped = ({name: list[Any]() for name in grippers} for _ in range(2))
    errors: dict[str, InputError] = {}
    for number, (path, export) in enumerate(sides):
        data, tracks = {}, []
        for name, given in grippers.items():
            raw = given.replace(
                judged_pose="calculated", robot_model=model_path(given), robot_corrections=""
            )
            try:
                with naming(name):
                    data[name] = load(path, raw, export, progress)
                tracks.append(data[name].longest.feedback)
            except InputError as error:
                errors[name] = error
                skipped[name].append(remark("gripper_not_in", why=str(error)))
                tracks.append(_joints_alone(path, raw) if len(grippers) > 1 else None)
        if not data:
            raise errors[next(iter(grippers))]
        for name, each in data.items():
            inputs[name].append(Input(each, number, [*filter(None, tracks)]))
    if lacking := [name for name in grippers if not inputs[name]]:
        raise errors[lacking[0]]
    return inputs, skipped


def _joints_alone(recording: Source, settings: Settings) -> JointTrack | None:
    """Return the joints of a gripper that was not measured. They still load the others."""
    with suppress(InputError):
        robot = RobotSide(settings)
        for chunk in input_chunks(recording, settings, None, mocap=False):
            robot.add(chunk)
        robot.finish()
        if robot.feedback.arm and (rows := max(robot.passes, key=len).rows).joints is not None:
            return JointTrack(robot.feedback.arm.chain, rows)
    return None


def _wiring(
    inputs: Mapping[str, Sequence[Input]],
    sides: Sequence[tuple[Source, Source | None]],
    keep: Collection[str],
) -> Wiring:
    """Return the gross faults of the joints. Raises `CannotFitError` for any other mistake."""
    from nino_pose_verify.diagnosis import correctable_wiring

    wiring = Wiring()
    for name, own in inputs.items():
        for rank, one in enumerate(
            sorted(own, key=lambda each: -len(each.recording.longest.robot))
        ):
            path, export = sides[one.number]
            # The kept origin need not be that of every recording.
            kept = [each for each in keep if len(sides) == 1 or each != "mocap_in_reference"]
            reread = rereader(path, one.recording, export)
            more, mistakes = correctable_wiring(
                one.segment(wiring), one.recording.settings, kept, reread
            )
            if mistakes:
                with naming(name):
                    error = CannotFitError(remark("sides_disagree", path=str(path)))
                    raise with_cause(error, mistakes, one.recording.longest.instrument)
            wiring = wiring if rank else wiring | more
    return wiring


def _grippers(
    settings: Settings | Sequence[Settings] | None,
    source: object,
    keep: Collection[str],
    kept_of_run: Callable[[Calibration], list[str]],
) -> tuple[dict[str, Settings], list[str]]:
    """Return the settings for a new fit by namespace, or under no name if there is only one.

    A live run brings its own, and frames to keep. Those are returned with the user's.
    """
    if not isinstance(settings, list | tuple):
        named = {"": checked(cast(Settings, settings))}
    else:
        named = {checked(each).namespace: each for each in settings}
        if len(named) < max(len(settings), 1) or (len(named) > 1 and "" in named):
            raise InputError("give one or more settings, each with a namespace of its own.")
    runs = {name: run[1] for name, each in named.items() if (run := run_of(source, each))}
    kept = [{*kept_of_run(each.calibration)} for each in runs.values()]
    keep = sorted({*keep}.union(set.intersection(*kept) if kept else ()))
    return {name: for_new_fit(each, keep) for name, each in (named | runs).items()}, keep


def _as_asked(results: dict[str, Result], settings: object) -> Result | dict[str, Result]:
    return results if isinstance(settings, list | tuple) else results[""]
