"""What every command does first: check its arguments, and read its inputs."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from itertools import chain
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from nino_pose_verify.camera.postures import Postures
from nino_pose_verify.data.results import Finding
from nino_pose_verify.data.samples import SampleBatch
from nino_pose_verify.data.series import PoseSeries
from nino_pose_verify.errors import CannotFitError, WrongTypeError, naming_damage
from nino_pose_verify.formats.bags.reader import Progress
from nino_pose_verify.formats.inputs import Source, both_sides, input_chunks
from nino_pose_verify.pipeline.notes import passed_over, robot_notes, static_notes
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.pipeline.refusals import refuse_no_samples
from nino_pose_verify.pipeline.robot.choice import with_reported
from nino_pose_verify.pipeline.robot.side import RobotSide
from nino_pose_verify.pipeline.typed import with_own_order, without_measurement
from nino_pose_verify.remarks import remark, worded
from nino_pose_verify.remarks.instruments import Instrument
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.calibration import FRAME_SETTINGS

if TYPE_CHECKING:
    from nino_pose_verify.diagnosis.sources.trials import Reread


def checked(settings: Settings | None, **given: object) -> Settings:
    """Return the settings, or raise for an argument of the wrong type."""
    for name, source in given.items():
        is_left_out = source is None and name == "mocap"
        if not isinstance(source, str | PathLike | PoseSeries | Postures) and not is_left_out:
            raise WrongTypeError(name, source, "a path, or arrays in a PoseSeries(time_s, poses)")
    if not isinstance(settings, Settings | None):
        wanted = "Settings(name=value) or Settings.load(file), with mocap given as mocap=..."
        raise WrongTypeError("settings", settings, wanted)
    return settings or Settings()


def sources(given: Any, name: str) -> list[Source]:
    """Return one source, several or none as a list."""
    is_one = isinstance(given, str | np.ndarray | dict) or not isinstance(given, Iterable | None)
    found = [given] if is_one else list(given or ())
    for each in found:
        checked(None, **{f"each of {name}": each})
    return found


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


def for_new_fit(settings: Settings, keep: Collection[str] = ()) -> Settings:
    """A calibration that is about to be replaced need not suit this set-up."""
    keeps_frame = not set(keep).isdisjoint(FRAME_SETTINGS)
    lapsed = ("calibrated_for", "calibration_marks", "camera_lens", "camera_lens_spread")
    return settings if keeps_frame else settings.replace(**dict.fromkeys(lapsed))


def rereader(recording: Source, data: Pipeline, mocap: Source | None) -> Reread | None:
    """Return what reads the input once more, with all of its topics. A camera has no others."""
    if data.longest.mocap.pictures:
        return None
    return partial(both_sides, recording, data.settings, mocap, None, every_topic=True)


def with_cause(
    error: CannotFitError, findings: Sequence[Finding], instrument: Instrument
) -> CannotFitError:
    """Return the error with any gross mistakes that lie behind it."""
    if not findings:
        return error
    causes = [finding.message for finding in findings]
    said = remark("likely_cause", why=why_unfitted(error, findings), causes=causes)
    return CannotFitError(worded(said, instrument))


def why_unfitted(error: CannotFitError, findings: Sequence[Finding]) -> str:
    """Asking for more motion would mislead where the robot's motion was not recorded."""
    from nino_pose_verify.diagnosis import SOURCE_KINDS

    if findings and findings[0].kind in SOURCE_KINDS:
        return remark("other_motion", kind=findings[0].kind)
    return str(error)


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
