"""A mocap system for the trust benchmark, which sees single markers and fits a body to them.

M is the mocap origin and B the marker body, whose origin is the centroid of its markers.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from bench.trust_arm import Floats, matrix

_TETRAHEDRON = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) / np.sqrt(3)
_WARP_WAVES = 6


def _directions(rng: np.random.Generator, count: int) -> Floats:
    vectors = rng.normal(size=(count, 3))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _pose_at(rng: np.random.Generator, distance_m: float) -> Floats:
    return matrix(distance_m * _directions(rng, 1)[0], Rotation.from_quat(rng.normal(size=4)))


def fit_body(markers_m: Floats, seen_m: Floats, visible: NDArray[np.bool_]) -> Floats:
    """Return the poses that best lay ``markers_m`` (4, 3) on the visible of ``seen_m`` (T, 4, 3).

    This is Kabsch's least-squares solution.
    """
    weights = (visible / visible.sum(axis=1, keepdims=True))[:, :, None]
    own_m, centre_m = np.sum(weights * markers_m, axis=1), np.sum(weights * seen_m, axis=1)
    spread = np.swapaxes(weights * (seen_m - centre_m[:, None]), 1, 2)
    U, _, Vt = np.linalg.svd(spread @ (markers_m - own_m[:, None]))
    U[:, :, 2] *= np.linalg.det(U @ Vt)[:, None]
    turns = Rotation.from_matrix(U @ Vt)
    return matrix(centre_m - turns.apply(own_m), turns)


@dataclass(frozen=True)
class Lab:
    """What stays the same from one recording to the next."""

    X_WM: Floats
    X_BG: Floats
    markers_m: Floats
    noise_m: float
    """Of each marker along each axis, 1 sigma. Half of the variance is slow."""
    slow_s: float
    """The correlation time of the slow half."""
    hidden_shares: Floats
    burst_s: float
    warp_m: Floats
    """The displacement of each plane wave of the warp at its crest, (waves, 3)."""
    warp_rad_per_m: Floats
    warp_phases_rad: Floats
    rate_hz: float
    delay_s: float
    jitter_s: float
    """A stamp is up to so much earlier or later than the delay makes it."""

    @classmethod
    def random(cls, rng: np.random.Generator) -> Lab:
        """Return a lab whose origin is 1 to 2 m away, and whose volume is warped 0.1 to 0.4 mm."""
        markers = (_TETRAHEDRON + rng.normal(0, 0.2, (4, 3))) * [1, 1, rng.uniform(0.3, 1)]
        markers -= markers.mean(axis=0)
        warp_m = rng.normal(size=(_WARP_WAVES, 3))
        wavelengths_m = rng.uniform(0.5, 2.0, (_WARP_WAVES, 1))
        return cls(
            X_WM=_pose_at(rng, rng.uniform(1, 2)),
            X_BG=_pose_at(rng, rng.uniform(0.03, 0.08)),
            markers_m=markers / np.linalg.norm(markers, axis=1).mean() * rng.uniform(0.025, 0.05),
            noise_m=rng.uniform(0.00005, 0.00025),
            slow_s=rng.uniform(0.5, 3),
            hidden_shares=rng.uniform(0, 0.06, 4),
            burst_s=rng.uniform(0.1, 0.5),
            warp_m=warp_m / np.sqrt(np.sum(warp_m**2) / 2) * rng.uniform(0.0001, 0.0004),
            warp_rad_per_m=2 * np.pi / wavelengths_m * _directions(rng, _WARP_WAVES),
            warp_phases_rad=rng.uniform(0, 2 * np.pi, _WARP_WAVES),
            rate_hz=rng.uniform(100, 120),
            delay_s=rng.uniform(0.008, 0.03),
            jitter_s=rng.uniform(0, 0.003),
        )

    def observe(
        self, rng: np.random.Generator, time_s: Floats, X_WG: Floats
    ) -> tuple[Floats, Floats]:
        """Return stamps in seconds and X_MB, for the frames that show three markers or more."""
        X_MB = np.linalg.inv(self.X_WM) @ X_WG @ np.linalg.inv(self.X_BG)
        seen_m = np.einsum("tij,mj->tmi", X_MB[:, :3, :3], self.markers_m) + X_MB[:, None, :3, 3]
        seen_m += np.sin(seen_m @ self.warp_rad_per_m.T + self.warp_phases_rad) @ self.warp_m
        seen_m += self._noise(rng, len(time_s))
        visible = self._visible(rng, time_s)
        kept = visible.sum(axis=1) >= 3
        stamps_s = time_s + self.delay_s + self.jitter_s * rng.uniform(-1, 1, len(time_s))
        return stamps_s[kept], fit_body(self.markers_m, seen_m[kept], visible[kept])

    def _noise(self, rng: np.random.Generator, frames: int) -> Floats:
        white, drive = rng.normal(size=(2, frames, 4, 3))
        memory = np.exp(-1 / (self.rate_hz * self.slow_s))
        drive[1:] *= np.sqrt(1 - memory**2)
        slow = lfilter([1], [1, -memory], drive, axis=0)
        return self.noise_m * (white + slow) / np.sqrt(2)

    def _visible(self, rng: np.random.Generator, time_s: Floats) -> NDArray[np.bool_]:
        visible = np.ones((len(time_s), 4), bool)
        for marker, share in enumerate(self.hidden_shares):
            bursts = rng.poisson(share * np.ptp(time_s) / self.burst_s)
            for start_s in rng.uniform(time_s[0], time_s[-1], bursts):
                end_s = start_s + rng.exponential(self.burst_s)
                visible[(start_s <= time_s) & (time_s < end_s), marker] = False
        return visible
