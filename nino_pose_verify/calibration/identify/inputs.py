"""What an identification works on, and what to record if that is not enough."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from nino_pose_verify.calibration.flaws import MOST_OBSERVATIONS, with_arm
from nino_pose_verify.calibration.frames_alone import FramesAlone
from nino_pose_verify.calibration.takes import Take, with_clocks
from nino_pose_verify.data.frames import same_body
from nino_pose_verify.data.recording import row_number
from nino_pose_verify.errors import CannotFitError, InputError
from nino_pose_verify.estimation.stack import Stack
from nino_pose_verify.estimation.terms import Term
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Ints
from nino_pose_verify.kinematics.corrections import same_posture
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import row_name

#: Two for each fold.
LEAST_POSTURES = 10
#: This bounds the memory of the Jacobian.
_MOST_ROWS = 5000


@dataclass(frozen=True)
class Inputs:
    """Recordings of one robot in one set-up, whose poses are calculated from their joints."""

    recordings: Sequence[Pipeline]
    """One that has times comes first, as it gives the delay."""
    takes: Sequence[Take]
    model: RobotModel

    @classmethod
    def of(
        cls, recordings: Sequence[Pipeline], settings: Settings, terms: Sequence[Term]
    ) -> Inputs:
        """Raises `InputError` if the recordings do not go together."""
        first, found = recordings[0], []
        for recording in recordings:
            segment, path = recording.longest, recording.inputs["input"]
            _refuse_other(segment, first.longest, f"{first.inputs['input']} and {path}")
            try:
                take = Take.of(segment, settings, terms)
            except CannotFitError as error:
                raise CannotFitError(f"{path}: {error}") from None
            observations = with_arm(take.observations, segment)[0]
            if not (observations and observations.arm):
                raise CannotFitError(
                    f"{path} has no measurement at a time when the joints are known. "
                    "'nino-verify doctor' says what it holds."
                )
            found.append((recording, replace(take, observations=observations)))
        ordered, takes = zip(
            *sorted(found, key=lambda f: f[1].segment.is_posture_table), strict=True
        )
        assert first.robot.feedback.model
        return cls(ordered, with_clocks(takes), first.robot.feedback.model)

    @property
    def most_rows(self) -> int:
        """How many rows of each recording are taken."""
        return _MOST_ROWS // len(self.takes)

    def rows(self, alone: FramesAlone) -> Stack:
        """Return the observations to fit: every posture, and enough of each motion."""
        blocks, fit = [], alone.estimate.stack
        for take, fitted in zip(self.takes, fit.blocks, strict=True):
            most = min(self.most_rows, MOST_OBSERVATIONS) if fitted.in_time else self.most_rows
            blocks.append(replace(take.observations.thinned(most), frames=fitted.frames))
        rows = Stack.of(blocks, fit.values)
        return rows.only(rows.known[0])

    def notes(self, rows: Stack) -> list[str]:
        """Say how each recording was read, and how much of it is fitted."""
        said: list[str] = []
        for recording, take, block in zip(self.recordings, self.takes, rows.blocks, strict=True):
            used, count, own = len(block), len(take.segment.mocap), list(recording.notes)
            if block.in_time:
                own.append(remark("frames_used", used=used))
            elif used < count:
                own.append(remark("rows_used", used=used, count=count, most=_MOST_ROWS))
            path, is_one = recording.inputs["input"], len(self.recordings) == 1
            said += (
                own if is_one else [remark("of_recording", path=path, note=note) for note in own]
            )
        return said

    def names(self, rows: Stack, chosen: Bools) -> list[tuple[str, str]]:
        """Return the input and the row that some of the rows stand for."""
        names, parts = [], (self.recordings, self.takes, rows.models, rows.split(chosen))
        for recording, take, model, own in zip(*parts, strict=True):
            robot_ns, labels = take.segment.robot.stamps_ns, recording.labels
            for stamp_ns in model.stamps_ns[own].tolist():
                row = f"{(stamp_ns - robot_ns[0]) / NS_PER_S:.2f} s"
                if labels:
                    row = row_name(row_number(stamp_ns), labels[robot_ns.searchsorted(stamp_ns)])
                names.append((str(recording.inputs["input"]), row))
        return names


def refuse_few(rows: Stack, units: Ints) -> None:
    """Raise unless there are enough different postures to fit some and test on others."""
    count, joints = len(np.unique(units)), len(rows.first.arm.chain.joints)
    if rows.first.block.in_time:
        if not has_moved(rows).any():
            raise CannotFitError(
                "no joint moves. Record 30 s or more in which every joint swings through its "
                "range; 'nino-verify plan' makes such a motion."
            )
    elif count < LEAST_POSTURES:
        raise CannotFitError(
            f"a robot cannot be identified from {count} different postures: it takes "
            f"{LEAST_POSTURES} at least. Record about {max(5 * joints, 20)}, with every joint "
            "moved through its range; 'nino-verify plan --postures' chooses them."
        )


def unmoved_note(rows: Stack) -> list[str]:
    """Name the joints that stood still."""
    if not (names := list(compress(rows.first.arm.chain.joint_names, ~has_moved(rows)))):
        return []
    return [remark("unmoved", joints=names, is_one=len(names) == 1)]


def has_moved(rows: Stack) -> Bools:
    """Return which of the chain's joints take more than one position."""
    return np.asarray(np.ptp(rows.feedback, axis=0) >= same_posture(rows.first.arm.chain))


def _refuse_other(segment: Segment, first: Segment, both: str) -> None:
    """Raise unless one model and one pair of frames can serve both segments."""
    chains = [each.feedback and each.feedback.chain.checksum for each in (segment, first)]
    names = segment.mocap.name, first.mocap.name
    differences = {
        "have different robot models. Give one in robot_model": chains[0] != chains[1],
        "differ in whether mocap has an orientation. Identify them one at a time": (
            segment.position_only != first.position_only
        ),
        f"measure different bodies, {names[1]!r} and {names[0]!r}. Use recordings of one marker "
        "body, under one name": all(names) and not same_body(*names),
    }
    for said, differs in differences.items():
        if differs:
            raise InputError(f"{both} {said}.")
