"""The finding for what no fitted cause accounts for. These have a pattern, but no correction."""

from __future__ import annotations

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis import messages
from nino_pose_verify.diagnosis.fitting import solve, typical
from nino_pose_verify.diagnosis.hypothesis import TOOL, WORLD, Hypothesis, Term
from nino_pose_verify.diagnosis.residual_pattern import ResidualPattern
from nino_pose_verify.diagnosis.slopes import Slopes
from nino_pose_verify.geometry.arrays import Floats

#: One side turns like this if its angles were multiplied by 57, short of where they alias.
_WILD_RAD_PER_S, _WILD_RATIO = 4.0, 8.0
#: A frame has jumped if that leaves less than this share of what a fixed one does, beyond noise.
_LEFT_BY_JUMP, _NOTHING = 0.2, 0.05
_FEWEST_BESIDE_JUMP = 5


def symptom(hypothesis: Hypothesis, decoy: Term | None) -> Finding:
    """Return what the residuals look like, which may be nothing known."""
    pattern = ResidualPattern(hypothesis)
    if side := _spinning_side(hypothesis):
        return Finding("angle_units", messages.spinning(side))
    if decoy is None and (jump := _jump(hypothesis, pattern)):
        kind = "tool_offset" if jump[0] == TOOL else "base_motion"
        return Finding(kind, messages.jumped(hypothesis, *jump))
    if decoy is None and pattern.like_base_motion:
        return Finding("base_motion", messages.base_motion(hypothesis))
    return Finding("unexplained", messages.unexplained(hypothesis, pattern, decoy))


def _spinning_side(hypothesis: Hypothesis) -> str:
    """Return ``robot`` or ``mocap`` if that side turns as no gripper does, and the other not."""
    scene = hypothesis.scene
    before, after = hypothesis.at_neighbours()
    span_s = float(np.median(after.scene.elapsed_s - before.scene.elapsed_s))
    if scene.kinds == 1 or span_s <= 0:
        return ""
    turns = before.posture.X_WG.angle_rad(after.posture.X_WG), before.X_MB.angle_rad(after.X_MB)
    robot, mocap = np.percentile(turns, 75, axis=1) / span_s
    if max(robot, mocap) < max(_WILD_RAD_PER_S, _WILD_RATIO * min(robot, mocap)):
        return ""
    return "robot" if robot > mocap else "mocap"


def _jump(hypothesis: Hypothesis, pattern: ResidualPattern) -> tuple[Term, float] | None:
    """Return a frame that changed once during the recording, and when, if that fits."""
    scene, slopes, r = hypothesis.scene, Slopes(hypothesis), hypothesis.residuals
    cuts = np.arange(_FEWEST_BESIDE_JUMP, len(scene) - _FEWEST_BESIDE_JUMP + 1)
    if not len(cuts):
        return None

    def beyond_noise(residuals: Floats) -> float:
        return pattern.beyond_noise(typical(residuals, scene.scales))

    found, unbroken = [], []
    for frame in (TOOL, WORLD):
        J = slopes(frame)
        weighted = J / scene.scales[:, None, None, None] ** 2
        H = np.cumsum(np.einsum("knia,knib->nab", weighted, J), axis=0)
        g = np.cumsum(np.einsum("knia,kni->na", weighted, r), axis=0)
        halves = [((H[c - 1], g[c - 1]), (H[-1] - H[c - 1], g[-1] - g[c - 1])) for c in cuts]
        best = int(np.argmin([sum(b @ solve(A, b) for A, b in each) for each in halves]))
        early, late = (r + J @ solve(A, b) for A, b in halves[best])
        left = np.concatenate([early[:, : cuts[best]], late[:, cuts[best] :]], axis=1)
        found.append((beyond_noise(left), frame, float(scene.elapsed_s[cuts[best]])))
        unbroken.append(beyond_noise(r + J @ solve(H[-1], g[-1])))
    size, frame, when_s = min(found)
    return (frame, when_s) if max(size, _NOTHING) < _LEFT_BY_JUMP * min(unbroken) else None
