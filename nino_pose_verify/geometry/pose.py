"""The one pose type."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.settings.kinds import EULER_ORDERS

#: Makes a turn comparable with a move, for telling how much two poses differ.
METRES_PER_RAD = 0.1


class Pose:
    """An immutable rigid transform, or an array of them whose leading axes broadcast.

    ``X_AB`` is the pose of frame B measured in frame A, so ``X_AB @ X_BC`` is ``X_AC``.
    Positions are in metres and angles in radians. Quaternions are normalised on entry.
    In the shapes below, ``...`` is the pose's `shape`, and a method's own pose is ``X_AB``.

    ``==`` is exact, takes q and -q for one rotation, and gives one bool for a whole batch.
    For nearness use `distance_m` and `angle_rad`.
    """

    __slots__ = ("_position", "_quaternion")
    _position: Floats
    _quaternion: Floats

    def __init__(
        self, position_m: ArrayLike = (0, 0, 0), quaternion_xyzw: ArrayLike = (0, 0, 0, 1)
    ) -> None:
        p = _finite(position_m, (3,), "a position")
        q = _finite(quaternion_xyzw, (4,), "a quaternion")
        length = norm(q)[..., None]
        if (length < 1e-6).any():
            raise InputError("an all-zero quaternion is no rotation. The identity has w = 1.")
        try:
            shape = np.broadcast(p[..., 0], q[..., 0]).shape
        except ValueError:
            raise InputError(
                f"positions of shape {p.shape} do not go with quaternions of shape {q.shape}."
            ) from None
        self._position, self._quaternion = _frozen(p, shape), _frozen(q / length, shape)

    @classmethod
    def _unchecked(cls, position: Floats, unit_quaternion: Floats) -> Pose:
        pose = object.__new__(cls)
        position.flags.writeable = unit_quaternion.flags.writeable = False
        pose._position, pose._quaternion = position, unit_quaternion
        return pose

    @classmethod
    def from_quaternion_wxyz(cls, position_m: ArrayLike, quaternion_wxyz: ArrayLike) -> Pose:
        """Build from positions (..., 3) and quaternions (..., 4) with w first."""
        return cls(position_m, np.roll(_finite(quaternion_wxyz, (4,), "a quaternion"), -1, -1))

    @classmethod
    def from_values(cls, values: ArrayLike) -> Pose:
        """Build from rows (..., 7) of ``x, y, z, qx, qy, qz, qw``."""
        rows = _finite(values, (7,), "a pose")
        return cls(rows[..., :3], rows[..., 3:])

    @classmethod
    def from_matrix(cls, matrix: ArrayLike, tolerance: float = 1e-6) -> Pose:
        """Build from matrices (..., 4, 4) of the form ``[[R_AB, p_AB], [0, 1]]``.

        Refuses a reflection, and an ``R R^T`` or a last row that is off by over ``tolerance``.
        """
        X = _finite(matrix, (4, 4), "a pose matrix")
        R = X[..., :3, :3]
        if np.any(np.abs(X[..., 3, :] - (0, 0, 0, 1)) > tolerance):
            raise InputError("a pose matrix ends with the row 0 0 0 1. Is this one transposed?")
        if np.any(np.abs(R @ np.swapaxes(R, -1, -2) - np.eye(3)) > tolerance):
            raise InputError(
                f"the rotation matrix is not orthonormal to within {tolerance:g}. "
                "Remove any scale or shear, or give more digits."
            )
        if np.any(np.linalg.det(R) < 0):
            raise InputError("the matrix is a reflection (determinant -1). Negate one axis.")
        return cls(X[..., :3, 3], quaternion.from_matrix(R))

    @classmethod
    def from_euler(cls, position_m: ArrayLike, angles_rad: ArrayLike, order: str) -> Pose:
        """Build from positions (..., 3) and angles (..., 3) in the order in which they turn.

        ``order`` is ``s`` (static axes) or ``r`` (rotating axes), then the axes. Roll, pitch and
        yaw in ROS are ``sxyz``: ``R = Rz(yaw) Ry(pitch) Rx(roll)``.
        """
        _check_order(order)
        angles = _finite(angles_rad, (3,), "a set of Euler angles")
        q = quaternion.IDENTITY
        for i, axis in enumerate(order[1:]):
            turn = quaternion.from_rotation_vector(angles[..., i, None] * np.eye(3)[_AXES[axis]])
            q = quaternion.multiply(turn, q) if order[0] == "s" else quaternion.multiply(q, turn)
        return cls(position_m, q)

    @classmethod
    def from_rotation_vector(cls, position_m: ArrayLike, rotation_vector_rad: ArrayLike) -> Pose:
        """Build from positions (..., 3) and the unit axis in A times the angle, (..., 3)."""
        vector = _finite(rotation_vector_rad, (3,), "a rotation vector")
        return cls(position_m, quaternion.from_rotation_vector(vector))

    @classmethod
    def from_axis_angle(cls, position_m: ArrayLike, axis: ArrayLike, angle_rad: ArrayLike) -> Pose:
        """Build from an axis (..., 3) in A, of any length, and a right-handed turn (...)."""
        direction = _finite(axis, (3,), "an axis")
        if np.any(norm(direction) == 0):
            raise InputError("an axis of rotation cannot be (0, 0, 0). Give its direction.")
        scale = np.asarray(angle_rad, dtype=np.float64) / norm(direction)
        return cls.from_rotation_vector(position_m, direction * scale[..., None])

    @classmethod
    def concatenate(cls, poses: Sequence[Pose]) -> Pose:
        """Join single poses and batches into one batch of shape (n,)."""
        return cls._unchecked(
            np.concatenate([np.empty((0, 3)), *(X._position.reshape(-1, 3) for X in poses)]),
            np.concatenate([np.empty((0, 4)), *(X._quaternion.reshape(-1, 4) for X in poses)]),
        )

    @property
    def shape(self) -> tuple[int, ...]:
        """The batch axes: ``()`` for a single pose."""
        return self._position.shape[:-1]

    @property
    def position_m(self) -> Floats:
        """``p_AB`` (..., 3): the origin of B, in A's axes."""
        return self._position

    @property
    def quaternion_xyzw(self) -> Floats:
        """The unit quaternion (..., 4) of ``R_AB``, w last as in ROS."""
        return self._quaternion

    @property
    def quaternion_wxyz(self) -> Floats:
        """The unit quaternion (..., 4) of ``R_AB``, w first."""
        return np.roll(self._quaternion, 1, axis=-1)

    def as_values(self) -> Floats:
        """Return rows (..., 7) of ``x, y, z, qx, qy, qz, qw``."""
        return np.concatenate([self._position, self._quaternion], axis=-1)

    def as_matrix(self) -> Floats:
        """Return ``[[R_AB, p_AB], [0, 1]]``, (..., 4, 4). R's columns are B's axes in A."""
        X = np.zeros((*self.shape, 4, 4))
        X[..., :3, :3] = quaternion.to_matrix(self._quaternion)
        X[..., :3, 3] = self._position
        X[..., 3, 3] = 1
        return X

    def as_euler_rad(self, order: str) -> Floats:
        """Return the angles (..., 3) that `from_euler` takes for ``order``."""
        from transforms3d.euler import quat2euler

        _check_order(order)
        angles = [quat2euler(q, order) for q in self.quaternion_wxyz.reshape(-1, 4)]
        return np.array(angles, dtype=np.float64).reshape(*self.shape, 3)

    def as_rotation_vector_rad(self) -> Floats:
        """Return the unit axis in A times the angle in [0, pi], (..., 3)."""
        return quaternion.to_rotation_vector(self._quaternion)

    def as_axis_angle_rad(self) -> tuple[Floats, Floats]:
        """Return the unit axis (..., 3) in A, x for no rotation, and the angle (...) in [0, pi]."""
        vector = self.as_rotation_vector_rad()
        angle = norm(vector)
        axis = np.where(angle[..., None] > 0, vector, (1.0, 0.0, 0.0))
        return axis / norm(axis)[..., None], angle

    def __matmul__(self, other: Pose) -> Pose:
        """Return ``X_AC`` for ``X_BC``: ``R_AC = R_AB R_BC``, ``p_AC = p_AB + R_AB p_BC``."""
        if not isinstance(other, Pose):
            return NotImplemented
        if self is IDENTITY or other is IDENTITY:  # Most of a robot model's transforms are.
            return other if self is IDENTITY else self
        return Pose._unchecked(
            self._position + quaternion.rotate(self._quaternion, other._position),
            quaternion.multiply(self._quaternion, other._quaternion),
        )

    def inverse(self) -> Pose:
        """Return ``X_BA``: ``R_BA = R_AB^T``, ``p_BA = -R_AB^T p_AB``."""
        q = quaternion.conjugate(self._quaternion)
        return Pose._unchecked(-quaternion.rotate(q, self._position), q)

    def transform_points(self, points_m: ArrayLike) -> Floats:
        """Return ``p_A = p_AB + R_AB p_B`` for points (..., 3) measured in B."""
        return self._position + self.rotate_vectors(points_m)

    def rotate_vectors(self, vectors: ArrayLike) -> Floats:
        """Return ``v_A = R_AB v_B`` for directions or velocities (..., 3) in B's axes."""
        return quaternion.rotate(self._quaternion, _array(vectors, (3,), "a point or vector"))

    def slerp(self, other: Pose, fraction: ArrayLike) -> Pose:
        """Return the pose ``fraction`` (...) of the way to ``X_AC``, by line and shorter arc."""
        s = np.asarray(fraction, dtype=np.float64)
        return Pose._unchecked(
            self._position + s[..., None] * (other._position - self._position),
            quaternion.slerp(self._quaternion, other._quaternion, s),
        )

    def distance_m(self, other: Pose) -> Floats:
        """Return ``|p_AC - p_AB|``, (...), for ``X_AC``."""
        return norm(other._position - self._position)

    def angle_rad(self, other: Pose) -> Floats:
        """Return the angle (...) of ``R_AB^T R_AC``, in [0, pi], for ``X_AC``."""
        return quaternion.angle_between(self._quaternion, other._quaternion)

    def minus(self, other: Pose) -> Floats:
        """Return (2, ..., 3): the shift and the rotation vector from ``other``, in the parent."""
        turn = quaternion.multiply(
            self.quaternion_xyzw, quaternion.conjugate(other.quaternion_xyzw)
        )
        return np.stack([self.position_m - other.position_m, quaternion.to_rotation_vector(turn)])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Pose):
            return NotImplemented
        if not np.array_equal(self._position, other._position):
            return False
        a, b = self._quaternion, other._quaternion
        return bool(np.all((a == b).all(axis=-1) | (a == -b).all(axis=-1)))

    def __hash__(self) -> int:
        # Adding zero turns -0.0, which equals 0.0 but has other bytes, into 0.0.
        return hash(((self._position + 0.0).tobytes(), np.abs(self._quaternion).tobytes()))

    def __reduce__(self) -> tuple[Any, ...]:
        # Keeps a copy read-only, and does not normalise it again, which could change a last bit.
        return Pose._unchecked, (self._position, self._quaternion)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a single pose has no length")
        return self.shape[0]

    def __bool__(self) -> bool:
        return self._position.size > 0

    def __getitem__(self, index: Any) -> Pose:
        if not self.shape:
            raise TypeError("a single pose cannot be indexed")
        if isinstance(index, np.ndarray) and index.dtype.kind == "i":
            # On long batches, take is several times as fast as indexing.
            return Pose._unchecked(self._position.take(index, 0), self._quaternion.take(index, 0))
        key = (*index, slice(None)) if isinstance(index, tuple) else index
        return Pose._unchecked(self._position[key], self._quaternion[key])

    def __repr__(self) -> str:
        if self.shape:
            return f"<Pose batch of shape {self.shape}>"
        return f"Pose({self._position.tolist()}, {self._quaternion.tolist()})"


_AXES = {"x": 0, "y": 1, "z": 2}


def _array(values: ArrayLike, shape: tuple[int, ...], what: str) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{what} must be made of numbers.") from None
    if array.shape[-len(shape) :] != shape:
        size = "x".join(map(str, shape))
        raise InputError(f"{what} has {size} values, but the shape given is {array.shape}.")
    return array


def _finite(values: ArrayLike, shape: tuple[int, ...], what: str) -> Floats:
    array = _array(values, shape, what)
    if not np.isfinite(array).all():
        raise InputError(f"{what} holds NaN or infinity. Leave missing poses out.")
    return array.copy()


def _frozen(values: Floats, shape: tuple[int, ...]) -> Floats:
    """Return a read-only array with these batch axes."""
    values.flags.writeable = False
    fits = values.shape[:-1] == shape
    return values if fits else np.broadcast_to(values, (*shape, values.shape[-1]))


def _check_order(order: str) -> None:
    if order not in EULER_ORDERS:
        raise InputError(
            f"{order!r} is no Euler order. Give s (static) or r (rotating) and three axes: "
            "roll, pitch and yaw in ROS are 'sxyz'."
        )


IDENTITY = Pose()
