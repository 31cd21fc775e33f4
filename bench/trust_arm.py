"""Random servo arms for the trust benchmark: as they were designed, and as they were built.

This shares no maths with the package or its simulator: poses are 4x4 matrices, made with scipy.
W is the reference frame, whose z axis points up, and G is the gripper frame.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Floats = NDArray[np.float64]

GRAVITY = np.array([0, 0, -9.81])
#: Each joint's axis in the zero posture. A humanoid's arm then hangs, and a table arm stands.
LAYOUTS = {
    "humanoid": ("yxzy", "yxyz", "yxzyz", "yxzyx", "yxyzy", "yxzyzx", "yxzyzy", "xyzyzx"),
    "table": ("zyyy", "zyyz", "zyyyz", "zyyzy", "zyyyx", "zyyzyz", "zyyyxz", "zyzyzy"),
}
#: How long a link takes to cross its gap once gravity overcomes friction.
_FALL_S = 0.05


def matrix(position_m: Floats, turn: Rotation) -> Floats:
    """Return rigid transforms as 4x4 matrices, one for each rotation."""
    R = turn.as_matrix()
    X = np.zeros((*R.shape[:-2], 4, 4))
    X[..., :3, :3], X[..., :3, 3], X[..., 3, 3] = R, position_m, 1
    return X


def values(X: Floats) -> Floats:
    """Return rows of x, y, z, qx, qy, qz, qw."""
    return np.concatenate([X[..., :3, 3], Rotation.from_matrix(X[..., :3, :3]).as_quat()], axis=-1)


def edges(origins: Floats, axes: Floats, q: Floats) -> list[Floats]:
    """Return each link's poses in its parent, (T, 4, 4), from the base to the gripper.

    ``origins`` (n + 2, 4, 4) are of the base, the n joints and the gripper. ``q`` is (T, n).
    """
    turns = np.zeros((len(origins), len(q), 3))
    turns[1:-1] = q.T[:, :, None] * axes[:, None]
    return [
        origin @ matrix(np.zeros(3), Rotation.from_rotvec(turn))
        for origin, turn in zip(origins, turns, strict=True)
    ]


def forward(origins: Floats, axes: Floats, q: Floats) -> Floats:
    """Return the poses in W of the base, the links and the gripper, (n + 2, T, 4, 4)."""
    frames = edges(origins, axes, q)
    for i in range(1, len(frames)):
        frames[i] = frames[i - 1] @ frames[i]
    return np.array(frames)


@dataclass(frozen=True)
class Design:
    """An arm of n revolute joints as its URDF gives it."""

    kind: str
    layout: str
    xyz_m: Floats
    """The origins of the base, each joint and the gripper, each in its parent, (n + 2, 3)."""
    rpy_rad: Floats
    axes: Floats
    masses_kg: Floats
    centres_m: Floats
    """Each moving link's centre of mass in its own frame, (n, 3)."""
    home_rad: Floats
    """The posture that it works around."""

    @classmethod
    def random(cls, rng: np.random.Generator) -> Design:
        """Return an arm of 4 to 6 joints, about 0.3 m and 0.55 kg."""
        kind = str(rng.choice(list(LAYOUTS)))
        layout = str(rng.choice(LAYOUTS[kind]))
        n, hangs = len(layout), kind == "humanoid"
        links_m = rng.normal(0, 0.006, (n, 3)) * (rng.random((n, 3)) < 0.5)
        links_m[:, 2] = rng.dirichlet(np.full(n, 4.0)) * rng.uniform(0.27, 0.33)
        links_m[:, 2] *= -1 if hangs else 1
        mount_m = np.append(rng.uniform(-0.3, 0.3, 2), rng.uniform(0.05, 0.5))
        first_m = [0, rng.choice([-0.08, 0.08]), 0.15] if hangs else [0, 0, 0.04]

        # Half of the arms have link frames that are turned against each other, as CAD exports do.
        rpy_rad = rng.integers(-1, 3, (n + 2, 3)) * np.pi / 2 * rng.integers(2)
        rpy_rad[0] = 0
        R = [np.eye(3)]
        for turn in Rotation.from_euler("xyz", rpy_rad[1:]).as_matrix():
            R.append(R[-1] @ turn.round())
        rpy_rad[0, 2] = rng.uniform(-np.pi, np.pi)

        def in_links(vectors: Floats) -> Floats:
            return np.einsum("nji,nj->ni", R[1:-1], vectors)

        axes = np.eye(3)[["xyz".index(axis) for axis in layout]]
        masses_kg = rng.uniform(0.7, 1.3, n) * np.linspace(1.3, 0.7, n)
        bend_rad = np.where(axes[:, 2], rng.uniform(-0.5, 0.5, n), rng.uniform(0.1, 0.8, n))
        return cls(
            kind=kind,
            layout=layout,
            xyz_m=np.vstack([mount_m, first_m, in_links(links_m)]),
            rpy_rad=rpy_rad,
            axes=in_links(axes * rng.choice([-1, 1], (n, 1))),
            masses_kg=masses_kg / masses_kg.sum() * rng.uniform(0.48, 0.62),
            centres_m=in_links(links_m * rng.uniform(0.4, 0.8, (n, 1))),
            home_rad=bend_rad * rng.choice([-1, 1], n),
        )

    @property
    def origins(self) -> Floats:
        """``xyz_m`` and ``rpy_rad`` as matrices."""
        return matrix(self.xyz_m, Rotation.from_euler("xyz", self.rpy_rad))


@dataclass(frozen=True)
class Arm:
    """An arm as it was built. Its encoders see none of the flaws."""

    design: Design
    origins: Floats
    masses_kg: Floats
    centres_m: Floats
    zeros_rad: Floats
    gaps_rad: Floats
    """The whole play of each joint, from one side to the other."""
    friction_nm: Floats
    compliance_rad_per_nm: Floats
    step_rad: float
    rate_hz: float

    @classmethod
    def random(cls, rng: np.random.Generator, scale: float) -> Arm:
        """Return an arm with every flaw times ``scale``, but for the steps of its feedback."""
        design = Design.random(rng)
        n = len(design.axes)
        shifts_m = rng.normal(0, 0.0003, (n + 2, 3))
        tilts_deg = rng.normal(0, 0.12, (n + 2, 3))
        shifts_m[0], tilts_deg[0] = 0, [*rng.normal(0, 0.04, 2), 0]
        flaws = matrix(scale * shifts_m, Rotation.from_rotvec(scale * np.radians(tilts_deg)))
        return cls(
            design=design,
            origins=design.origins @ flaws,
            masses_kg=design.masses_kg * rng.uniform(0.85, 1.15, n),
            centres_m=design.centres_m + rng.normal(0, 0.004, (n, 3)),
            zeros_rad=scale * np.radians(rng.normal(0, 0.45, n)),
            gaps_rad=scale * np.radians(rng.uniform(0.15, 0.5, n)),
            friction_nm=rng.uniform(0.005, 0.04, n),
            compliance_rad_per_nm=scale * np.radians(rng.uniform(0.4, 1.0, n)),
            step_rad=float(np.radians(rng.choice([0.088, 0.29]))),
            rate_hz=rng.uniform(20, 50),
        )

    def feedback(self, q: Floats) -> Floats:
        """Return what the encoders read when the motors are at ``q``."""
        return np.round(q / self.step_rad) * self.step_rad

    def gravity_torques(self, q: Floats) -> Floats:
        """Return the torque of the links' weight about each joint's axis in N m, (T, n)."""
        links = forward(self.origins, self.design.axes, q)[1:-1]
        R, joints_m = links[..., :3, :3], links[..., :3, 3]
        centres_m = joints_m + np.einsum("ntij,nj->nti", R, self.centres_m)
        torques = []
        for j, axis in enumerate(self.design.axes):
            moment = np.tensordot(self.masses_kg[j:], centres_m[j:] - joints_m[j], axes=1)
            torques.append(np.sum(np.cross(moment, GRAVITY) * (R[j] @ axis), axis=1))
        return np.transpose(torques)

    def link_angles(self, q: Floats, period_s: float) -> Floats:
        """Return the true joint angles for motor angles ``q`` (T, n), one row each period.

        A link falls to the side of its gap that gravity loads. While friction is the stronger,
        the link stays where it is until the motor has crossed the gap and drags it along.
        """
        torques = self.gravity_torques(q + self.zeros_rad)
        falls = np.sign(torques) * self.gaps_rad * period_s / _FALL_S
        dragged = -np.diff(q, axis=0, prepend=q[:1])
        steps = np.where(np.abs(torques) > self.friction_nm, falls, dragged)
        half = self.gaps_rad / 2
        play, now = np.empty_like(q), np.sign(torques[0]) * half
        for row, step in enumerate(steps):
            play[row] = now = np.minimum(np.maximum(now + step, -half), half)
        return q + self.zeros_rad + play + self.compliance_rad_per_nm * torques
