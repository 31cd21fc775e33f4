"""Try other frames of the robot, and other mocap bodies, on an excerpt of the input."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nino_pose_verify.data.frames import given_offset_ns
from nino_pose_verify.data.recording import Recording
from nino_pose_verify.data.recording_log import join_chunks
from nino_pose_verify.diagnosis.sources.every_pose import with_any_frames
from nino_pose_verify.diagnosis.subsample import Subsample, is_moving
from nino_pose_verify.errors import InputError
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.motion import LEVER_M
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.settings import Settings

#: Reads the input once more with all of its topics: its chunks, and those of any mocap file.
Reread = Callable[[], tuple[Iterable[Recording], Iterable[Recording] | None]]
#: Settings that choose another frame or body.
Change = dict[str, str]

#: This bounds the time, on a robot with very many frames.
MOST_TRIED = 200
#: The right choice leaves this many times less than a wrong one, under any frames.
CLEARLY = 4
#: Nothing that was measured agrees with the robot this well, so it is a copy of the robot's pose.
_COPY_M = 1e-5


class Trial(NamedTuple):
    """One frame and one body, under the frames that fit them best."""

    subsample: Subsample
    fit: ErrorModel

    @classmethod
    def of(cls, pipeline: Pipeline) -> Trial | None:
        """Fit what a pipeline has chosen, unless the two sides hardly meet."""
        with suppress(InputError, np.linalg.LinAlgError):
            settings = pipeline.settings
            if subsample := Subsample.of(pipeline.longest, settings, given_offset_ns(settings)):
                return cls(subsample, with_any_frames(subsample))
        return None

    @property
    def left(self) -> Floats:
        """What the best frames leave, as (1 or 2,)."""
        return self.fit.misfit(75)

    @property
    def body_moves(self) -> bool:
        """Whether the body ever moves by more than noise."""
        return is_moving(self.subsample.observations.marker.poses, 100)

    @property
    def is_copy(self) -> bool:
        """Whether a topic repeats the robot's poses, which would pass whatever the robot did."""
        marker, robot = self.subsample.observations.marker, self.subsample.observations.robot
        return bool(np.median(marker.poses.distance_m(robot.at(marker.stamps_ns)[0])) < _COPY_M)


class Excerpt:
    """A table whole, and of a bag what ``keep`` says of its stamps on the robot's clock."""

    def __init__(self, reread: Reread, keep: Callable[[Ints], Bools], settings: Settings) -> None:
        self._keep, self._settings = keep, settings
        self.recordings = [self._of(chunks) for chunks in reread() if chunks is not None]
        """The robot's, and then mocap's if that is another."""

    def trial(self, change: Change) -> Trial | None:
        """Return how another choice fits, unless it cannot be compared."""
        with suppress(InputError):
            other = self._settings.replace(**change, calibrated_for=(), calibration_marks=())
            return Trial.of(Pipeline.of(self.recordings[:1], other, self.recordings[1:] or None))
        return None

    def _of(self, chunks: Iterable[Recording]) -> Recording:
        parts = [
            replace(
                chunk,
                transforms=list(filter(None, map(self._cut, chunk.transforms))),
                streams=list(filter(None, map(self._cut, chunk.streams))),
                joints=self._cut(chunk.joints),
                joint_commands=None,
            )
            if chunk.kind == "bag"
            else chunk
            for chunk in chunks
        ]
        return join_chunks(parts) if len(parts) > 1 else parts[0]

    def _cut(self, rows: Any) -> Any:
        if rows is None or getattr(rows, "static", False):
            return rows
        on_clocks = rows.stamps_ns - np.array([[0], [given_offset_ns(self._settings)]])
        return rows[self._keep(on_clocks).any(axis=0)]


def length_m(errors: Floats) -> float:
    """Return errors (1 or 2,) in metres and radians as one length."""
    return float(errors[0] + LEVER_M * errors[1:].sum())


def set_to(change: Change) -> str:
    """Tell the user to make a change."""
    return "Set " + " and ".join(f"{key} to {value!r}" for key, value in change.items())
