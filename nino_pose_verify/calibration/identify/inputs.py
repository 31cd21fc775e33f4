"""What an identification works on, and what to record if that is not enough."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from nino_pose_verify.calibration.flaws import MOST_OBSERVATIONS, with_arm
from nino_pose_verify.calibration.frames_alone import FramesAlone
from nino_pose_verify.calibration.identify.proof import SAME_POSTURE_RAD
from nino_pose_verify.calibration.pairs import Pairs
from nino_pose_verify.data.frames import same_body
from nino_pose_verify.data.recording import POSTURE_SPACING_NS
from nino_pose_verify.errors import CannotFitError, InputError
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms import Term
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Ints
from nino_pose_verify.geometry.pose import METRES_PER_RAD
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import joined

#: Two for each fold.
LEAST_POSTURES = 10
_MOST_ROWS = 5000


@dataclass(frozen=True)
class Inputs:
    """Recordings of one robot in one set-up, whose poses are calculated from their joints."""

    recordings: Sequence[Pipeline]
    segments: Sequence[Segment]
    model: RobotModel
    parts: Sequence[Pairs]
    pairs: Pairs

    @classmethod
    def of(
        cls, recordings: Sequence[Pipeline], settings: Settings, terms: Sequence[Term]
    ) -> Inputs:
        """Raises `InputError` if the recordings do not go together."""
        segments, parts = [each.longest for each in recordings], []
        for recording, segment in zip(recordings, segments, strict=True):
            path = recording.inputs["input"]
            _refuse_other(segment, segments[0], f"{recordings[0].inputs['input']} and {path}")
            try:
                pairs = Pairs.of(segment, settings, terms)
            except CannotFitError as error:
                raise CannotFitError(f"{path}: {error}") from None
            observations = with_arm(pairs.observations, segment)[0]
            if not (observations and observations.arm):
                raise CannotFitError(
                    f"{path} has no measurement at a time when the joints are known. "
                    "'nino-verify doctor' says what it holds."
                )
            parts.append(replace(pairs, observations=observations))
        model = recordings[0].robot.feedback.model
        assert model
        return cls(recordings, segments, model, parts, Pairs.joined(parts))

    def rows(self, alone: FramesAlone) -> ErrorModel:
        """Return the observations to fit: every posture, and enough of each motion."""
        some = [
            replace(part, observations=each.thinned(self._most(each.is_posture_table)))
            for part in self.parts
            for each in [part.observations]
        ]
        first, whole = alone.estimate.model, Pairs.joined(some).observations
        rows = ErrorModel(replace(whole, frames=first.observations.frames), first.values)
        return rows.only(rows.known)

    def _most(self, is_posture_table: bool) -> int:
        shared = _MOST_ROWS // len(self.parts)
        return shared if is_posture_table else min(shared, MOST_OBSERVATIONS)

    def notes(self, rows: ErrorModel) -> list[str]:
        """Say how each recording was read, and how much of it is fitted."""
        said, which = [], self.pairs.locate(rows.stamps_ns)[0]
        for i, (recording, segment) in enumerate(zip(self.recordings, self.segments, strict=True)):
            used, own = int(np.sum(which == i)), list(recording.notes)
            if not segment.is_posture_table:
                own.append(f"The fit uses {used} mocap frames, spread over the motion.")
            elif used < len(segment.mocap):
                own.append(
                    f"The fit uses {used} of {len(segment.mocap)} rows. The others lack a "
                    f"measurement or a joint, or are beyond the {_MOST_ROWS} that a fit takes."
                )
            prefix = f"{recording.inputs['input']}: " * (len(self.recordings) > 1)
            said += [prefix + note for note in own]
        return said

    def names(self, stamps_ns: Ints) -> list[tuple[str, str]]:
        """Return the input and the row that each of the robot's stamps stands for."""
        names, labels = [], [recording.labels for recording in self.recordings]
        for i, since_ns in zip(*self.pairs.locate(stamps_ns), strict=True):
            row, robot_ns = f"{since_ns / NS_PER_S:.2f} s", self.segments[i].robot.stamps_ns
            if labels[i]:
                nearest = int(np.argmin(np.abs(robot_ns - robot_ns[0] - since_ns)))
                number, label = robot_ns[nearest] // POSTURE_SPACING_NS + 1, labels[i][nearest]
                row = f"row {number}" + f" ({label})" * (label != str(number))
            names.append((str(self.recordings[i].inputs["input"]), row))
        return names


def refuse_few(rows: ErrorModel, units: Ints) -> None:
    """Raise unless there are enough different postures to fit some and test on others."""
    count, joints = len(np.unique(units)), len(rows.arm.chain.joints)
    if not rows.observations.is_posture_table:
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


def unmoved_note(rows: ErrorModel) -> list[str]:
    """Name the joints that stood still."""
    if not (names := list(compress(rows.arm.chain.joint_names, ~has_moved(rows)))):
        return []
    return [
        f"{joined(names)} never moved, so the model is proven only with "
        f"{'that joint where it' if len(names) == 1 else 'those joints where they'} stood. "
        "For more, record postures that move each through its range."
    ]


def has_moved(rows: ErrorModel) -> Bools:
    """Return which of the chain's joints take more than one position."""
    per_rad = np.where(rows.arm.chain.angular, 1.0, METRES_PER_RAD)
    return np.asarray(np.ptp(rows.feedback, axis=0) >= SAME_POSTURE_RAD * per_rad)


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
