"""What a recording holds, as the readers and the nodes hand it over: nothing is checked yet."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, SupportsInt

import numpy as np
from numpy.typing import NDArray

from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints
from nino_pose_verify.geometry.row_log import joined
from nino_pose_verify.geometry.rows import Rows
from nino_pose_verify.geometry.tf_edge import Transforms

if TYPE_CHECKING:
    from nino_pose_verify.data.pictures import CameraFrame, CameraInfo, Pictures
    from nino_pose_verify.kinematics.corrections import Corrections
    from nino_pose_verify.kinematics.model import RobotModel

#: The rows of a posture table get stamps this far apart, starting at 0.
POSTURE_SPACING_NS = 2 * NS_PER_S

#: The names of the tf frames that a verifier publishes hold this. They are never the robot's or
#: mocap's: mistaking one for either would give a perfect score.
OWN_FRAMES = "pose_verifier/"

METRES_PER_UNIT = {"m": 1.0, "mm": 1e-3}

#: Stands for messages of named bodies that hold none, so that their stamps are kept.
NO_BODY = "<no body>"

MAX_JOINTS = 1000

Names = NDArray[np.object_]
#: A calculated pose is a ``stand_in`` where it is compared for want of any measurement.
Role = Literal["measured", "commanded", "calculated", "stand_in"]


def row_number(stamp_ns: SupportsInt) -> int:
    """Return which of a table's postures has this stamp, counting from 1."""
    return int(stamp_ns) // POSTURE_SPACING_NS + 1


def absolute(topic: str) -> str:
    """Return a topic's name with its leading slash. No topic stays no topic."""
    return topic and "/" + topic.lstrip("/")


@dataclass(frozen=True)
class PoseStream(Rows):
    """One body's poses in order of arrival, with lost frames kept as they came or as NaN."""

    stamps_ns: Ints
    position: Floats
    quaternion: Floats | None
    """x y z w, or None if the source measures positions only."""
    topic: str = ""
    body: str = ""
    """The name within a topic or file that holds named bodies."""
    units: str | None = None
    """``m`` or ``mm`` if the source states the unit of ``position``, which is not converted."""
    frames: Names | None = None
    """Each pose's ``frame_id``, if the source has one."""
    euler: EulerAngles | None = None
    """The angles that ``quaternion`` was made from, if a table gave any."""
    role: Role = "measured"
    """Where the poses come from, as far as the body's name in a table says."""
    shape: str = ""
    """For a body that is made of loose markers, its entry for ``calibration_marks``."""
    pictures: Pictures | None = None
    """If a camera has measured it, what is known of each pose. They go by stamp, not by row."""

    @property
    def name(self) -> str:
        """What users call this stream."""
        return self.body or self.topic

    def __getitem__(self, index: Ints | Bools | slice) -> PoseStream:
        euler = self.euler and replace(self.euler, angles=self.euler.angles[index])
        return replace(super().__getitem__(index), euler=euler)

    @staticmethod
    def concatenate(parts: Sequence[PoseStream]) -> PoseStream:
        """Join consecutive parts of one topic's stream."""
        whole = joined(parts[0], parts[1:])
        return whole if len(parts) == 1 else replace(whole, euler=None)


@dataclass(frozen=True)
class EulerAngles:
    """A table's angles as typed, and how they were read."""

    angles: Floats
    units: str
    order: str
    by_axis: bool
    """True if the columns are the angles about x, y and z; false if first, second and third."""


@dataclass(frozen=True)
class JointStream(Rows):
    """Joint positions in order of arrival: a row a message, and NaN for a joint it leaves out."""

    stamps_ns: Ints
    names: tuple[str, ...]
    positions: Floats
    units: Mapping[str, str] = field(default_factory=dict)
    """``rad`` or ``deg`` for each joint whose unit the source states. Angles are not converted."""

    @staticmethod
    def concatenate(parts: Sequence[JointStream]) -> JointStream:
        """Join consecutive batches of one topic, which need not name the same joints."""
        if len(parts) == 1:
            return parts[0]
        columns = joint_columns(part.names for part in parts)
        stamps_ns = np.concatenate([part.stamps_ns for part in parts])
        positions, row = np.full((len(stamps_ns), len(columns)), np.nan), 0
        for part in parts:
            positions[row : row + len(part), [columns[n] for n in part.names]] = part.positions
            row += len(part)
        return JointStream(stamps_ns, tuple(columns), positions, parts[-1].units)


def joint_columns(name_lists: Iterable[Iterable[str]]) -> dict[str, int]:
    """Return a column for each joint that is named."""
    names = dict.fromkeys(name for each in name_lists for name in each)
    if len(names) > MAX_JOINTS:
        raise InputError(
            f"the joint states name more than {MAX_JOINTS} joints. "
            "Look for a node that makes up new joint names."
        )
    return {name: column for column, name in enumerate(names)}


NO_JOINTS = JointStream(np.empty(0, np.int64), (), np.empty((0, 0)))
NO_POSES = PoseStream(np.empty(0, np.int64), np.empty((0, 3)), None)


@dataclass(frozen=True)
class Topic:
    """A topic in a bag, whether or not it was read."""

    type: str
    count: int


@dataclass(frozen=True)
class Recording:
    """Raw streams: a whole file, a chunk of one, or one tick of live messages."""

    path: str
    kind: Literal["bag", "table", "postures", "sampler"]
    transforms: Sequence[Transforms] = ()
    streams: Sequence[PoseStream] = ()
    reported: PoseStream | None = None
    """The robot's pose in ROS axes, where the file itself says which poses are the robot's."""
    gripper_frame: str = ""
    """The frame that ``reported`` is the pose of, if the file says."""
    reported_is_calculated: bool = False
    """Whether the file says that ``reported`` was calculated in place of the robot's own pose."""
    reported_is_point: bool = False
    """Whether ``reported`` has positions only, and the identity in place of an orientation."""
    joints: JointStream | None = None
    joint_commands: JointStream | None = None
    robot_description: str | None = None
    model: RobotModel | None = None
    """``robot_model``, or else the one that ``robot_description`` holds."""
    corrections: Corrections | None = None
    """``robot_corrections``, which come with the model that they are for."""
    topics: dict[str, Topic] = field(default_factory=dict)
    labels: tuple[str, ...] = ()
    """The name of each row of a posture table, if it has a column for that."""
    joint_headings: tuple[tuple[str, str], ...] = ()
    """Each of a table's columns that is of use only to a model with some joint, and that joint."""
    applied: frozenset[str] = frozenset()
    """The settings that it took to read the file."""
    notes: tuple[str, ...] = ()
    """What users should know about how the file was read, a sentence each."""
    damage: tuple[str, ...] = ()
    """Those of the notes that say why part of the recording may be missing."""
    surviving_share: float = 1.0
    """How much of the recording was found, where it says how much it once held."""
    images: tuple[str, ...] = ()
    """The file that each row of a posture table names, if it has a column for that."""
    frames: Sequence[CameraFrame] = ()
    """Those on ``camera_topic``."""
    camera_info: CameraInfo | None = None

    @property
    def poses(self) -> list[PoseStream]:
        """``streams``, and then ``reported`` if there is one."""
        return [*self.streams, *([] if self.reported is None else [self.reported])]

    @property
    def incomplete(self) -> bool:
        """Whether the file is damaged."""
        return bool(self.damage)
