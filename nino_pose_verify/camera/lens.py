"""The lens, the shape of the prints and each view's pose, from the pictures alone.

It minimises ``sum |pixel - projected|^2 / sigma^2 + |z|^2`` for ``lens = mean + spread @ z``. Each
pose is eliminated by its Schur complement, which also gives its covariance and its change with the
lens. This is no fit of the error model: its residuals are pixels, and it knows no robot.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nino_pose_verify.camera.board import Board
from nino_pose_verify.camera.corners import Corners, homographies
from nino_pose_verify.data.pictures import FITTED, LENS_SIZE, OPTICS, PRINTS, CameraInfo
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, norm
from nino_pose_verify.geometry.pose import Pose

#: Weak priors that ordinary lenses meet: of the pixels' shape, and of the centre, in widths.
_ASPECT, _CENTRE, _DISTORTION = 0.01, 0.04, (0.3, 0.5, 0.002, 0.002, 0.5)
#: Of the bows and the twist, as shares of half the size: paper on a card, and taped to a table.
_BOWS = (0.004, 0.001)
#: What a camera_info is trusted to, as it may be from another focus.
_INFO_FOCAL, _INFO_CENTRE = 0.02, 0.01
#: In widths: from a wide lens to a long one.
_FOCAL_STARTS = (0.5, 1.0, 2.0, 4.0)
#: No corner is found better than this.
_LEAST_NOISE_PX = 0.03
#: More corners than this share what is wrong with a picture, and no longer average it away.
_MOST_CORNERS = 50
#: A view's own noise is drawn towards the typical one by so many degrees of freedom.
_POOLED = 10
_OUTLIER_SIGMAS = 4.0
#: The wrong tilt fits better by 12 variances once in 4000 times, at worst. Errors that neighbouring
#: corners share leave no residual, and are taken to be as large again.
_SURELY_BETTER = 24.0
#: The median length of two standard normal values.
_MEDIAN_LENGTH = 1.177
#: The tangent of 76 degrees. Only a wrong guess puts a corner further from the axis.
_WIDEST = 4.0
_HALF_TURN = Pose(quaternion_xyzw=(0, 0, 1, 0))


class Prior(NamedTuple):
    """``lens = mean + spread @ z``, for standard normal z."""

    mean: Floats
    spread: Floats

    @classmethod
    def weak(
        cls, size: tuple[int, int], boards: Sequence[Board], info: CameraInfo | None = None
    ) -> Prior:
        """Return what any lens is like, or one near a ``camera_info``."""
        mean, sigma, width = np.zeros(LENS_SIZE), np.zeros(LENS_SIZE), max(size)
        mean[:4] = info.pinhole if info else (width, width, *(np.array(size) - 1) / 2)
        focal, centre = (_INFO_FOCAL, _INFO_CENTRE) if info else (2.0, _CENTRE)
        sigma[OPTICS] = mean[0] * focal, mean[0] * _ASPECT, *[width * centre] * 2, *_DISTORTION
        for board, own, bow in zip(boards, PRINTS, _BOWS, strict=False):
            mean[own.start], side = board.stretch, board.size_doubt / 1.96
            sigma[own] = np.sqrt(2) * side, bow, bow, bow, side
        spread = np.diag(sigma)
        spread[1, 0] = sigma[0] * mean[1] / mean[0]
        return cls(mean, spread)


@dataclass(frozen=True, eq=False)
class Views:
    """n sightings of a board, padded to m corners each."""

    pixels: Floats
    places_m: Floats
    from_middle: Floats
    """The same from the middle of the board, in ``half_m``."""
    half_m: Floats
    board: Ints
    found: Bools

    @classmethod
    def of(cls, seen: Sequence[tuple[int, Corners]], boards: Sequence[Board]) -> Views:
        """Take the corners of each view, and the number of its board."""
        numbers = np.array([number for number, _ in seen])
        shape = len(seen), max(len(boards[number].corners_m) for number in set(numbers)), 2
        pixels, places_m = np.full(shape, np.nan), np.zeros(shape)
        for row, (number, corners) in enumerate(seen):
            pixels[row, : len(corners.pixels)] = corners.pixels
            places_m[row, : len(corners.pixels)] = boards[number].corners_m
        half_m = np.array([each.half_size_m for each in boards])[numbers]
        origins_m = np.array([each.origin_m for each in boards])[numbers]
        from_middle = (places_m + origins_m[:, None]) / half_m[:, None, None]
        found = ~np.isnan(pixels[..., 0])
        return cls(np.nan_to_num(pixels), places_m, from_middle, half_m, numbers, found)

    def residuals(self, lens: Floats, X_CB: Pose) -> Floats:
        """Return projected minus found pixels as (n, m, 2), and 0 for a corner not found."""
        stretch, bow_x, bow_y, twist, scale = (
            lens[OPTICS.stop :].reshape(2, 5)[self.board].T[..., None]
        )
        (u, v), (x, y) = (np.moveaxis(a, -1, 0) for a in (self.from_middle, self.places_m))
        z = self.half_m[:, None] * (bow_x * (u**2 - 1 / 3) + bow_y * (v**2 - 1 / 3) + twist * u * v)
        p_B = np.stack([x * (1 - stretch / 2), y * (1 + stretch / 2), z], axis=-1)
        p_B *= 1 + scale[..., None]
        p_C = p_B @ quaternion.to_matrix(X_CB.quaternion_xyzw).swapaxes(1, 2)
        return np.asarray(
            (project(lens, p_C + X_CB.position_m[:, None]) - self.pixels) * self.found[..., None]
        )

    def by_pose(self, lens: Floats, X_CB: Pose, r: Floats) -> Floats:
        """Return d(residuals) / d(shift and turn of the board, in C's axes) as (n, 2 m, 6)."""
        moved = (_moved(X_CB, np.tile(step, (len(r), 1))) for step in 1e-7 * np.eye(6))
        return _columns([self.residuals(lens, each) - r for each in moved]) / 1e-7

    def by_lens(self, lens: Floats, X_CB: Pose, r: Floats) -> Floats:
        """Return the same for the lens, as (n, 2 m, 19)."""
        steps = 1e-6 * np.eye(LENS_SIZE)
        return _columns([self.residuals(lens + step, X_CB) - r for step in steps]) / 1e-6


def project(lens: Floats, p_C: Floats) -> Floats:
    """Return the pixels (..., 2) of points (..., 3), by the model that ROS calls plumb_bob."""
    fx, fy, cx, cy, k1, k2, p1, p2, k3 = lens[OPTICS]
    x, y = (np.clip(p_C[..., i] / np.maximum(p_C[..., 2], 1e-3), -_WIDEST, _WIDEST) for i in (0, 1))
    rr = x * x + y * y
    radial, xy = 1 + rr * (k1 + rr * (k2 + rr * k3)), 2 * x * y
    u = x * radial + p1 * xy + p2 * (rr + 2 * x * x)
    v = y * radial + p2 * xy + p1 * (rr + 2 * y * y)
    return np.stack([fx * u + cx, fy * v + cy], axis=-1)


@dataclass(frozen=True, eq=False)
class LensFit:
    """A lens, and under it the pose X_CB of each view. Changes of a pose are in C's axes."""

    lens: Floats
    spread: Floats
    """(19, 19): a factor of the lens's covariance."""
    X_CB: Pose
    covariance: Floats
    """(n, 6, 6), if the lens is right."""
    by_lens: Floats
    """(n, 6, 19)"""
    noise_px: Floats
    """(n,): the sigma of a corner on each axis."""
    focus: Floats
    """(2, n): the share by which each view alone would change the focal length, and its sigma."""
    may_flip: Bools
    """(n,): whether the mirrored tilt is another pose, which fits about as well."""


def fit_lens(views: Views, prior: Prior, *, start: Floats | None = None) -> LensFit:
    """Fit the lens, from ``start`` or else from no guess. A prior without spread holds it."""
    if start is None:
        focal = np.append([1, 1], np.zeros(LENS_SIZE - 2))
        starts = [prior.mean * (1 + (factor - 1) * focal) for factor in _FOCAL_STARTS]
        start = min(
            starts, key=lambda s: _typical_px(views, views.residuals(s, rough_poses(views, s)))
        )
    lens, X_CB = start, rough_poses(views, start)
    for _ in range(3):
        lens, X_CB = _adjusted(views, prior, lens, X_CB)
        weights, _ = _weights(views, views.residuals(lens, X_CB))
        other, worse_by = _mirrored(views, lens, X_CB, weights)
        if not (flips := worse_by < -1).any():
            break
        X_CB = _where(flips, other, X_CB)
    step = _Step(views, lens, X_CB)
    turn = other.minus(X_CB)[1]
    apart = np.einsum("ni,nij,nj->n", turn, np.linalg.inv(step.covariance[:, 3:, 3:]), turn)
    free = prior.spread * FITTED
    information = np.eye(LENS_SIZE) + free.T @ step.H.sum(axis=0) @ free
    spread = prior.spread @ np.linalg.inv(np.linalg.cholesky(information)).T
    focal = np.append(lens[:2], np.zeros(LENS_SIZE - 2))
    precision = np.maximum(step.H @ focal @ focal, 1e-9)
    focus = np.array([-step.g @ focal / precision, precision**-0.5])
    may_flip = (worse_by < _SURELY_BETTER) & (apart > _SURELY_BETTER)
    return LensFit(
        lens, spread, X_CB, step.covariance, step.by_lens, step.noise_px, focus, may_flip
    )


def rough_poses(views: Views, lens: Floats) -> Pose:
    """Return each view's pose under a lens, from its homography and the better of two tilts."""
    rays = (views.pixels - lens[2:4]) / lens[:2]
    H = homographies(views.from_middle, rays, views.found.astype(float))
    U, sizes, V_T = np.linalg.svd(H[..., :2], full_matrices=False)
    x, y = np.moveaxis(U @ V_T, -1, 0)
    turn = quaternion.from_matrix(np.stack([x, y, np.cross(x, y)], axis=-1))
    middle = Pose(H[..., 2] * (views.half_m / sizes.mean(axis=1))[:, None], turn)
    weights = views.found.astype(float)
    X_CB = _settled(views, lens, middle @ _middles(views).inverse(), weights)[0]
    other, worse_by = _mirrored(views, lens, X_CB, weights)
    return _where(worse_by < 0, other, X_CB)


class _Step:
    """The normal equations at a lens and poses, with each pose eliminated."""

    def __init__(self, views: Views, lens: Floats, X_CB: Pose) -> None:
        r = views.residuals(lens, X_CB)
        self.weights, self.noise_px = _weights(views, r)
        roots = np.sqrt(self.weights).repeat(2, axis=1)[..., None]
        A = roots * views.by_pose(lens, X_CB, r)
        B = roots * np.concatenate([views.by_lens(lens, X_CB, r), _columns([r])], axis=-1)
        self.covariance = _inverse(A)
        follows = -self.covariance @ (A.swapaxes(1, 2) @ B)
        left = B + A @ follows
        both = left.swapaxes(1, 2) @ left
        self.by_lens, self.alone = follows[..., :-1], follows[..., -1]
        self.H, self.g = both[:, :-1, :-1], both[:, :-1, -1]


def _adjusted(views: Views, prior: Prior, lens: Floats, X_CB: Pose) -> tuple[Floats, Pose]:
    """Gauss-Newton over the lens and all poses, with steps halved until they gain."""
    L = prior.spread * FITTED
    z = np.linalg.lstsq(L, lens - prior.mean, rcond=1e-12)[0]
    for _ in range(40):
        step = _Step(views, lens, X_CB)
        H, g = L.T @ step.H.sum(axis=0) @ L + np.eye(LENS_SIZE), L.T @ step.g.sum(axis=0) + z
        dz, before = -np.linalg.solve(H, g), _costs(views, lens, X_CB, step.weights).sum() + z @ z
        for share in 0.5 ** np.arange(8):
            new_z, new_lens = z + share * dz, lens + share * L @ dz
            poses = _moved(X_CB, share * (step.alone + step.by_lens @ L @ dz))
            poses, costs = _settled(views, new_lens, poses, step.weights, steps=1)
            if (after := costs.sum() + new_z @ new_z) < before and new_lens[0] > 0:
                z, lens, X_CB = new_z, new_lens, poses
                break
        if before - after < 0.01:
            break
    return lens, X_CB


def _settled(
    views: Views, lens: Floats, X_CB: Pose, weights: Floats, steps: int = 8
) -> tuple[Pose, Floats]:
    """Return the best poses nearby under a fixed lens, and their costs (n,)."""
    roots, costs = np.sqrt(weights).repeat(2, axis=1)[..., None], _costs(views, lens, X_CB, weights)
    share = np.ones(len(costs))
    for _ in range(steps):
        r = views.residuals(lens, X_CB)
        A = roots * views.by_pose(lens, X_CB, r)
        step = -(_inverse(A) @ (A.swapaxes(1, 2) @ (roots * _columns([r]))))[..., 0]
        moved = _moved(X_CB, share[:, None] * step)
        gains = (new := _costs(views, lens, moved, weights)) < costs
        if np.all(np.abs(new - costs) < 1e-4 * costs):
            break
        X_CB, costs = _where(gains, moved, X_CB), np.minimum(new, costs)
        share = np.where(gains, 1.0, share / 3)
    return X_CB, costs


def _mirrored(views: Views, lens: Floats, X_CB: Pose, weights: Floats) -> tuple[Pose, Floats]:
    """Return the poses that are tilted the other way from the line of sight, and their loss."""
    middle = X_CB @ _middles(views)
    about_sight = Pose.from_axis_angle((0, 0, 0), middle.position_m, np.pi)
    start = about_sight @ middle @ _HALF_TURN @ _middles(views).inverse()
    other, costs = _settled(views, lens, start, weights)
    return other, costs - _costs(views, lens, X_CB, weights)


def _weights(views: Views, r: Floats) -> tuple[Floats, Floats]:
    """Return one over each corner's variance (n, m), 0 for an outlier, and each view's sigma."""
    lengths, typical = norm(r), _typical_px(views, r)
    own = np.nanmedian(np.where(views.found, lengths, np.nan), axis=1) / _MEDIAN_LENGTH
    usual = views.found & (lengths <= _OUTLIER_SIGMAS * np.maximum(own, typical)[:, None])
    count = usual.sum(axis=1)
    squares = np.sum(usual * lengths**2, axis=1) + _POOLED * typical**2
    sigma = np.maximum(np.sqrt(squares / (np.maximum(2 * count - 6, 0) + _POOLED)), typical)
    return usual * (np.minimum(_MOST_CORNERS / count, 1) / sigma**2)[:, None], sigma


def _typical_px(views: Views, r: Floats) -> float:
    """Return the sigma of most corners, allowing for the 6 values that each pose has taken."""
    freedom = np.maximum(1 - 3 / views.found.sum(axis=1), 0.1)
    lengths = (norm(r) / np.sqrt(freedom)[:, None])[views.found]
    return max(float(np.median(lengths)) / _MEDIAN_LENGTH, _LEAST_NOISE_PX)


def _costs(views: Views, lens: Floats, X_CB: Pose, weights: Floats) -> Floats:
    return np.asarray(np.sum(weights[..., None] * views.residuals(lens, X_CB) ** 2, axis=(1, 2)))


def _middles(views: Views) -> Pose:
    """Return the middle of each board in its own frame."""
    middles_m = views.places_m[:, 0] - views.from_middle[:, 0] * views.half_m[:, None]
    return Pose(np.pad(middles_m, ((0, 0), (0, 1))))


def _moved(X_CB: Pose, twists: Floats) -> Pose:
    turn = quaternion.from_rotation_vector(twists[:, 3:])
    return Pose(X_CB.position_m + twists[:, :3], quaternion.multiply(turn, X_CB.quaternion_xyzw))


def _where(first: Bools, a: Pose, b: Pose) -> Pose:
    return Pose.from_values(np.where(first[:, None], a.as_values(), b.as_values()))


def _columns(changes: Sequence[Floats]) -> Floats:
    return np.stack(changes, axis=-1).reshape(len(changes[0]), -1, len(changes))


def _inverse(A: Floats) -> Floats:
    """Return ``(A^T A)^-1``, with no doubt above a metre or a radian."""
    H = A.swapaxes(1, 2) @ A
    return np.asarray(np.linalg.inv(H + np.eye(6) * (1 + 1e-12 * H)))
