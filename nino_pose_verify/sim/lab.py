"""A realistic mocap system, which fits each body's pose to markers that it sees imperfectly."""

import numpy as np

from nino_pose_verify.geometry.arrays import Bools, Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.sim.randomness import Waves, generator

# The sizes are assumed for a small optical system, and measured on none.
# A lab's own values are drawn uniformly between these ends.
_MARKER_NOISE_M = (0.00005, 0.00025)
_HIDDEN_SHARE = (0.0, 0.06)
_WARP_M = (0.0001, 0.0004)
_DELAY_S = (0.008, 0.030)
_JITTER_S = (0.0, 0.003)
#: The warp changes over about the reach of an arm, so that no rigid frame takes it out.
_WARP_WAVELENGTH_M = (0.5, 1.5)
#: Slow noise lasts for seconds, so that averaging over one hold does not remove it.
_SLOW_NOISE_HZ = (0.02, 0.3)
#: These hide a marker for a few tenths of a second at a time.
_HIDING_HZ = (0.1, 1.0)
#: A cluster that fits on a small hand, centred on the body's origin. No three are in a line.
MARKERS_M = np.array([[45, 5, -8], [-10, 40, 10], [-35, -10, -12], [0, -35, 10]]) / 1000
_FEWEST_MARKERS = 3
#: (4, 3, 6): how each marker moves for a small shift and then turn of the body, in its own axes.
_JACOBIANS = np.array([np.hstack([np.eye(3), np.cross(np.eye(3), p).T]) for p in MARKERS_M])


class Lab:
    """The cameras. ``robot_seed`` draws what stays the same from one recording to the next."""

    def __init__(self, robot_seed: int) -> None:
        rng = generator(robot_seed, "lab")
        self.marker_noise_m = rng.uniform(*_MARKER_NOISE_M)
        """The standard deviation on each axis. Half of the variance is slow."""
        self.hidden_shares = rng.uniform(*_HIDDEN_SHARE, len(MARKERS_M))
        """The share of the time for which each of a body's markers is hidden."""
        self.warp_m = rng.uniform(*_WARP_M)
        """The root mean square, over the room, of the distance by which the warp moves a point."""
        self.delay_s = rng.uniform(*_DELAY_S)
        self.jitter_s = rng.uniform(*_JITTER_S)
        """How far a stamp strays to either side."""
        directions = rng.normal(size=(3, 3))
        directions /= np.linalg.norm(directions, axis=0)
        self._rad_per_m = 2 * np.pi * directions / rng.uniform(*_WARP_WAVELENGTH_M, 3)
        self._phase = rng.uniform(0, 2 * np.pi, 3)

    def warp(self, p_W: Floats) -> Floats:
        """Return how far off the cameras place points (..., 3): one plane wave for each axis."""
        # Three sines of amplitude a have a mean square length of 3 a^2 / 2.
        return np.asarray(
            self.warp_m * np.sqrt(2 / 3) * np.sin(p_W @ self._rad_per_m + self._phase)
        )


class MarkerBody:
    """The markers of one body B in one recording, whose noise and hiding ``seed`` draws."""

    def __init__(self, lab: Lab, seed: int, name: str) -> None:
        self._lab = lab
        rng = generator(seed, f"markers of {name}")
        self._slow_noise = Waves(rng, MARKERS_M.size, *_SLOW_NOISE_HZ)
        self._cover = Waves(rng, len(MARKERS_M), *_HIDING_HZ)
        # A marker is hidden while its wave is above the level that it passes for the wanted share.
        covers = self._cover.at(rng.uniform(0, 1e4, 10_000)).T
        self._levels = list(map(np.quantile, covers, 1 - lab.hidden_shares))

    def visible(self, times_s: Floats) -> Bools:
        """Return which markers the cameras see, (n, 4)."""
        return np.asarray(self._cover.at(times_s) <= self._levels)

    def is_lost(self, times_s: Floats) -> Bools:
        """Return when too few markers are seen to give a pose."""
        return np.asarray(self.visible(times_s).sum(axis=1) < _FEWEST_MARKERS)

    def measured(self, X_WB: Pose, times_s: Floats, rng: np.random.Generator) -> Pose:
        """Return X_WB (n,) as fitted to the visible markers. Lost frames are fitted to all.

        The markers' errors e are tiny beside their spacing, so one linear step is the fit:
        ``(shift, turn) = (J^T J)^-1 J^T e``.
        """
        X = X_WB[:, None]
        p_W = X.transform_points(MARKERS_M)
        slow = self._slow_noise.at(times_s).reshape(p_W.shape) / Waves.RMS
        noise_m = self._lab.marker_noise_m * (slow + rng.normal(size=p_W.shape)) / np.sqrt(2)
        errors_B = X.inverse().rotate_vectors(self._lab.warp(p_W) + noise_m)
        used = self.visible(times_s) | self.is_lost(times_s)[:, None]
        J = (used[:, :, None, None] * _JACOBIANS).reshape(len(times_s), -1, 6)
        J_T = J.transpose(0, 2, 1)
        step = np.linalg.solve(J_T @ J, J_T @ errors_B.reshape(len(times_s), -1, 1))[..., 0]
        return X_WB @ Pose.from_rotation_vector(step[:, :3], step[:, 3:])
