"""The convex shapes that links are made of, and the distances between them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, norm
from nino_pose_verify.geometry.pose import Pose

#: A distance is sought to this share of what is needed. Few pairs take more than five steps.
_PRECISION, _MOST_STEPS = 0.01, 40


@dataclass(frozen=True)
class Shape:
    """All that lies within ``radius_m`` of a core, which is a box or a cylinder along z.

    The core of a sphere is a box of no size, and that of a capsule is a line.
    """

    origin: Pose
    """The core's centre and axes, in the link."""
    half_m: tuple[float, ...] = (0.0, 0.0, 0.0)
    radius_m: float = 0.0
    cylinder: bool = False
    guessed: bool = False
    """Whether the real link may be thicker, because the model does not give its outline."""

    @classmethod
    def line(cls, start_m: ArrayLike, end_m: ArrayLike, *, guessed: bool) -> Shape:
        """Return the line between two points, as the z axis of a shape."""
        x, y, z = half = np.subtract(end_m, start_m) / 2
        angles = 0, np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)
        origin = Pose.from_euler(np.add(start_m, half), angles, "sxyz")
        return cls(origin, (0.0, 0.0, float(norm(half))), guessed=guessed)


@dataclass(frozen=True)
class Cores:
    """The cores of some shapes in one frame. All arrays have the same leading axes."""

    centre_m: Floats
    axes: Floats
    """(..., 3, 3), with each core's own axes as columns."""
    half_m: Floats
    cylinder: Bools

    def __getitem__(self, index: Bools | tuple[Ints | slice, Ints]) -> Cores:
        return Cores(
            self.centre_m[index], self.axes[index], self.half_m[index], self.cylinder[index]
        )

    def nearest(self, point_m: Floats) -> Floats:
        """Return each core's point that is nearest to a point (..., 3)."""
        own = self._in_own_axes(point_m - self.centre_m)
        inside = np.minimum(np.maximum(own, -self.half_m), self.half_m)
        if self.cylinder.any():
            across, radius = own[self.cylinder, :2], self.half_m[self.cylinder, 0]
            inside[self.cylinder, :2] = (
                across * (radius / np.maximum(norm(across), radius))[:, None]
            )
        return np.asarray(self.centre_m + np.einsum("...ij,...j->...i", self.axes, inside))

    def lowest(self, up: Floats) -> Floats:
        """Return the least of ``up . p`` over each core's points p, for unit vectors (..., 3)."""
        x, y, z = np.moveaxis(np.abs(self._in_own_axes(up)) * self.half_m, -1, 0)
        across = np.where(self.cylinder, np.hypot(x, y), x + y)
        return np.asarray(np.einsum("...i,...i->...", self.centre_m, up) - across - z)

    def apart(self, a: Ints, b: Ints, enough_m: Floats) -> Floats:
        """Return `distances` (n, pairs) between the cores [:, a] and [:, b].

        The box around all n places of a core settles most pairs, and its ball most of the rest.
        """
        reach_m = np.einsum("...ij,...j->...i", np.abs(self.axes), self.half_m)
        least, most = (self.centre_m - reach_m).min(axis=0), (self.centre_m + reach_m).max(axis=0)
        always_m = norm(np.maximum(least[a] - most[b], least[b] - most[a]).clip(0))
        apart_m, near = np.tile(always_m, (len(reach_m), 1)), np.flatnonzero(always_m < enough_m)
        a, b, balls_m = a[near], b[near], norm(self.half_m)
        x, y, z = (each[:, a] - each[:, b] for each in np.moveaxis(self.centre_m, 2, 0).copy())
        rough_m = np.sqrt(x * x + y * y + z * z) - balls_m[:, a] - balls_m[:, b]
        row, pair = np.nonzero(rough_m < enough_m[near])
        rough_m[row, pair] = distances(self[row, a[pair]], self[row, b[pair]], enough_m[near[pair]])
        apart_m[:, near] = rough_m
        return apart_m

    def _in_own_axes(self, vectors: Floats) -> Floats:
        return np.asarray(np.einsum("...ji,...j->...i", self.axes, vectors))


def distances(a: Cores, b: Cores, enough_m: Floats) -> Floats:
    """Return a lower bound of the distance within each of m pairs, or 0 where they overlap.

    The bound is tight unless it is over ``enough_m``. The nearest points are found by projecting
    on each core in turn, with Nesterov's momentum. Every step gives a plane that touches ``b``, and
    the bound is how far ``a`` stays from it.
    """
    bound, rows = np.zeros(len(enough_m)), np.arange(len(enough_m))
    ahead = before = a.nearest(b.nearest(a.centre_m))
    for step in range(_MOST_STEPS):
        on_b = b.nearest(ahead)
        away = (ahead - on_b) / np.maximum(norm(ahead - on_b), 1e-7)[:, None]
        apart = a.lowest(away) - np.einsum("ij,ij->i", away, on_b)
        bound[rows] = best = np.maximum(bound[rows], apart * (norm(away) > 0.999))
        on_a = a.nearest(on_b)
        open_ = (best < enough_m[rows]) & (norm(on_a - on_b) - best > _PRECISION * enough_m[rows])
        if not open_.any():
            break
        ahead = (on_a + step / (step + 3) * (on_a - before))[open_]
        a, b, rows, before = a[open_], b[open_], rows[open_], on_a[open_]
    return bound
