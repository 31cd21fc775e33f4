"""What a hypothesis leaves: how much of it is noise, and what the rest varies with."""

import itertools
from functools import cached_property, partial

import numpy as np

from nino_pose_verify.diagnosis.hypothesis import Hypothesis
from nino_pose_verify.diagnosis.scoring import typical
from nino_pose_verify.estimation.folds import held_out
from nino_pose_verify.estimation.outliers import outlier_limit
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Bools, Floats, norm

#: Noise is only known roughly, so this many times its variance counts as noise.
_NOISE_ALLOWANCE = 1.3
#: From hardly any to as much as the data weighs. The best on held-out rows counts.
_RIDGES = (1e-4, 1e-2, 1.0)
#: A variable accounts for the error if it leaves less than this share of it.
_ACCOUNTS, _TIME_FIRST = 0.55, 0.8
#: A base sways more slowly than this, and not just up and down.
_FASTEST_SWAY_HZ, _MOST_VERTICAL = 1.5, 0.9


class ResidualPattern:
    """The residuals of a hypothesis."""

    def __init__(self, hypothesis: Hypothesis) -> None:
        self._of, self._subsample = hypothesis, hypothesis.subsample
        self._known, self._is_table = hypothesis.known, hypothesis.observations.is_posture_table
        self._r = hypothesis.residuals[:, self._known]
        self.size = typical(self._r, self._subsample.scales)

    @cached_property
    def noise(self) -> Floats:
        """The size of what changes from frame to frame or, in a table, follows no posture."""
        if self._is_table:
            return self._left_by(self._postures)
        before, after, apart_s = self._beside
        if not apart_s.any():
            return self.size
        bends = (self._r - (before + after) / 2)[:, apart_s > 0] / np.sqrt(1.5)
        return typical(bends, self._subsample.scales)

    def beyond_noise(self, size: Floats) -> float:
        """Return how much of residuals of some size is no noise, in tolerances."""
        squares = np.maximum(size**2 - _NOISE_ALLOWANCE * self.noise**2, 0)
        return float(np.sqrt(np.sum(squares / self._subsample.scales**2)))

    @cached_property
    def outlier_share(self) -> float:
        """The share of frames that are far off, if the others are within tolerance, or else 0."""
        errors, gross = self._of.errors[:, self._known], self._subsample.gross
        far = errors > outlier_limit(errors, gross[:, 0])
        others = errors[:, ~far.any(axis=0)]
        fine = others.size and (np.percentile(others, 97, axis=1) <= self._subsample.limits).all()
        return float(far.any(axis=0).mean()) if fine else 0.0

    @cached_property
    def varies_with(self) -> str:
        """``speed``, ``posture`` or ``time``; ``constant``; or ``noise``."""
        velocity = self._of.velocity[:, self._known]
        speed = norm(velocity)
        lengths = np.sqrt(np.sum((norm(self._r) / self._subsample.scales[:, None]) ** 2, axis=0))
        grows = not self._is_table and max(_correlation(lengths, each) for each in speed) > 0.6
        whole = self.beyond_noise(self.size)
        if whole < 0.5 * norm(self.size / self._subsample.scales):
            return "speed" if grows else "noise"
        if self.beyond_noise(self._left_by(np.empty((len(lengths), 0)))) < 0.25 * whole:
            return "constant"
        if self._is_table:
            return "posture"
        p_WG = self._of.X_WG.position_m[self._known]
        places = (self._postures, _waves(p_WG, 6), _waves(p_WG, 12), _bumps(p_WG))
        left = {"posture": min(self.beyond_noise(self._left_by(each)) for each in places)}
        speeds = np.column_stack([*velocity, *speed, *(velocity * speed[..., None])])
        left["speed"] = self.beyond_noise(self._left_by(speeds))
        times_s = self._of.observations.elapsed_s[self._known, None]
        slow = min(self.beyond_noise(self._left_by(_waves(times_s, n))) for n in (3, 5, 8))
        # The posture changes with time too, and has more ways to follow a slow error by chance.
        left["time"] = _TIME_FIRST * slow if slow < _ACCOUNTS * whole else slow
        best = min(left, key=left.__getitem__)
        return best if left[best] < _ACCOUNTS * whole else "speed" if grows else "time"

    @property
    def like_base_motion(self) -> bool:
        """Whether the gripper is carried about slowly, whatever the arm does."""
        subsample = self._subsample
        if self._is_table or subsample.base is not None or self.outlier_share:
            return False
        if self._of.estimated_errors[0] <= subsample.limits[0] or self.varies_with != "time":
            return False
        shift_m = self._r[0] - self._r[0].mean(axis=0)
        vertical = np.sum(shift_m[:, 2] ** 2) / np.sum(shift_m**2)
        return bool(vertical < _MOST_VERTICAL and self._frequency_hz < _FASTEST_SWAY_HZ)

    @property
    def _frequency_hz(self) -> float:
        """The RMS frequency of the position residual."""
        before, after, apart_s = self._beside
        change = typical((after - before)[:1], self._subsample.scales[:1])[0]
        change = np.sqrt(max(change**2 - 2 * self.noise[0] ** 2, 0))
        return float(change / max(np.median(apart_s), 1e-3) / self.size[0] / (2 * np.pi))

    @cached_property
    def _beside(self) -> tuple[Floats, Floats, Floats]:
        """The residuals before and after each, and the seconds between those two."""
        before, after = (each.only(self._known) for each in self._of.neighbours)
        apart_s = after.observations.elapsed_s - before.observations.elapsed_s
        return before.residuals, after.residuals, apart_s

    @cached_property
    def _postures(self) -> Floats:
        X_WG = self._of.X_WG[self._known]
        R_WG = quaternion.to_matrix(X_WG.quaternion_xyzw).reshape(-1, 9)
        q = self._of.q[self._known] if self._of.observations.arm else np.empty((len(R_WG), 0))
        return np.column_stack([_products(X_WG.position_m), R_WG, np.sin(q), np.cos(q)])

    def _left_by(self, variables: Floats) -> Floats:
        """Return the size of what ridge regression on the variables leaves of held-out blocks."""
        A = variables - variables.mean(axis=0)
        A = np.column_stack([A / np.maximum(A.std(axis=0), 1e-6), np.full(len(A), 100.0)])
        lengths = np.maximum(norm(self._r), 1e-12)
        folds, scales = self._subsample.folds[self._known], self._subsample.scales
        r = self._r * np.minimum(outlier_limit(lengths, scales / 2) / lengths, 1)[..., None]

        def left(unseen: Bools, ridge: float) -> Floats:
            seen = A[~unseen]
            H = seen.T @ seen + ridge * len(A) * np.eye(A.shape[1])
            return np.asarray(r[:, unseen] - A[unseen] @ np.linalg.solve(H, seen.T @ r[:, ~unseen]))

        sizes = [typical(held_out(folds, partial(left, ridge=each)), scales) for each in _RIDGES]
        return np.asarray(np.min([self.size, *sizes], axis=0))


def _products(variables: Floats) -> Floats:
    """Return the variables, and their products in twos."""
    centred = (variables - variables.mean(axis=0)).T
    pairs = itertools.combinations_with_replacement(centred, 2)
    return np.column_stack([*centred, *(a * b for a, b in pairs)])


def _waves(variables: Floats, count: int) -> Floats:
    """Return so many cosines over the range of each variable."""
    shares = (variables - variables.min(axis=0)) / np.maximum(np.ptp(variables, axis=0), 1e-9)
    angles = np.pi * shares[..., None] * np.arange(1, count + 1)
    return np.asarray(np.cos(angles).reshape(len(shares), -1))


def _bumps(points: Floats) -> Floats:
    """Return smooth bumps around some of the points, for an error that depends on the place."""
    distances = norm(points[:, None] - points[::4])
    return np.exp(-((distances / max(0.6 * float(np.median(distances)), 1e-9)) ** 2))


def _correlation(a: Floats, b: Floats) -> float:
    a, b = a - a.mean(), b - b.mean()
    return float(a @ b / max(np.sqrt((a @ a) * (b @ b)), 1e-30))
