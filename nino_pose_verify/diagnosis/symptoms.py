"""The finding for what no fitted cause accounts for. These have a pattern, but no correction."""

from dataclasses import replace
from itertools import compress

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.hypothesis import Hypothesis
from nino_pose_verify.diagnosis.residual_pattern import ResidualPattern
from nino_pose_verify.diagnosis.scoring import typical
from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.linear_system import newton_step
from nino_pose_verify.estimation.terms import MOUNT, ORIGIN, Term
from nino_pose_verify.estimation.terms.joints import Zeros
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.remarks import remark

#: One side turns like this if its angles were multiplied by 57, short of where they alias.
_WILD_RAD_PER_S, _WILD_RATIO = 4.0, 8.0
#: A term has jumped if that leaves less than this share of what a fixed one does, beyond noise.
_LEFT_BY_JUMP, _NOTHING = 0.2, 0.05
#: On either side: more than the three that fit any frame.
_FEWEST_BESIDE_JUMP = 5


def symptom(hypothesis: Hypothesis) -> Finding:
    """Return what the residuals look like."""
    pattern, errors = ResidualPattern(hypothesis), hypothesis.estimated_errors
    if found := _spinning(hypothesis) or jump(hypothesis):
        return found
    if pattern.like_base_motion:
        return Finding("base_motion", remark("base_wanders"))
    if pattern.outlier_share:
        return Finding("unexplained", remark("outliers", share=pattern.outlier_share))
    over = list(compress(("position", "orientation"), errors > hypothesis.subsample.limits))
    if pattern.varies_with in ("noise", "constant"):
        return Finding("unexplained", remark(f"like_{pattern.varies_with}", over=over))
    return Finding("unexplained", remark("varies_with", over=over, variable=pattern.varies_with))


def _spinning(hypothesis: Hypothesis) -> Finding | None:
    """Return a finding if one side turns as no gripper does, and the other does not."""
    before, after = hypothesis.neighbours
    span_s = float(np.median(after.observations.elapsed_s - before.observations.elapsed_s))
    if not hypothesis.observations.has_orientation or span_s <= 0:
        return None
    turns = before.X_WG.angle_rad(after.X_WG), before.X_MB.angle_rad(after.X_MB)
    robot, mocap = np.percentile(turns, 75, axis=1) / span_s
    if max(robot, mocap) < max(_WILD_RAD_PER_S, _WILD_RATIO * min(robot, mocap)):
        return None
    return Finding(
        "angle_units", remark("robot_spins") if robot > mocap else remark("marker_spins")
    )


def jump(hypothesis: Hypothesis) -> Finding | None:
    """Return a finding if a frame or a joint's zero that changed once during the recording fits."""
    given, scales, r = hypothesis.observations, hypothesis.subsample.scales, hypothesis.residuals
    cuts = np.arange(_FEWEST_BESIDE_JUMP, len(given) - _FEWEST_BESIDE_JUMP + 1)
    if not len(cuts):
        return None
    pattern = ResidualPattern(hypothesis)
    if not given.arm and (arm := Arm.of_links(hypothesis.subsample.segment.links, given.robot)):
        given = replace(given, arm=arm.following(given.robot.poses))
        hypothesis = replace(hypothesis, block=given)

    def beyond_noise(residuals: Floats) -> float:
        return pattern.beyond_noise(typical(residuals, scales))

    found, unbroken = [], []
    for term in _may_jump(hypothesis):
        # Robust weights would take the shorter side of the jump for outliers.
        J = term.jacobian(hypothesis)[: len(r)]
        weighted = J / scales[:, None, None, None] ** 2
        H = np.cumsum(np.einsum("knia,knib->nab", weighted, J), axis=0)
        g = np.cumsum(np.einsum("knia,kni->na", weighted, r), axis=0)
        halves = {c: ((H[c - 1], g[c - 1]), (H[-1] - H[c - 1], g[-1] - g[c - 1])) for c in cuts}
        cut = min(halves, key=lambda c: sum(b @ newton_step(A, b) for A, b in halves[c]))
        before = hypothesis.having({term: hypothesis.values.get(term, np.zeros(term.size))})
        steps = (term.stepped(before, newton_step(A, b)) for A, b in halves[cut])
        early, late = (before.having({term: values}).residuals for values in steps)
        found.append((beyond_noise(np.hstack([early[:, :cut], late[:, cut:]])), term, cut))
        unbroken.append(beyond_noise(r + J @ newton_step(H[-1], g[-1])))
    size, term, cut = min(found, key=lambda each: max(each[0], _NOTHING))
    if max(size, _NOTHING) >= _LEFT_BY_JUMP * min(unbroken):
        return None
    at_s = hypothesis.subsample.elapsed_s(given.stamps_ns[cut])
    when = remark("partway", is_table=given.is_posture_table, at_s=at_s)
    # The cut is known to about one observation on either side.
    first_ns, last_ns = given.stamps_ns[[cut - 2, cut + 1]]
    for stamp_ns, frame in hypothesis.subsample.segment.static_changes:
        if first_ns <= stamp_ns <= last_ns:
            said = remark("static_changes", frame=frame, when=when)
            return Finding("world_offset" if term == ORIGIN else "tool_offset", said)
    if isinstance(term, Zeros):
        joint, names = term.joints[0], hypothesis.arm.chain.joint_names
        is_last = joint == names[-1]
        is_first = joint == names[0] and not is_last
        said = remark("joint_slips", joint=joint, is_first=is_first, is_last=is_last, when=when)
        return Finding(term.kind, said)
    if term == MOUNT:
        return Finding("tool_offset", remark("marker_slips", when=when))
    return Finding("base_motion", remark("base_shifts", when=when))


def _may_jump(hypothesis: Hypothesis) -> list[Term]:
    """Of those that fit equally, the first is named."""
    return [*Zeros.candidates(hypothesis.observations), MOUNT, ORIGIN]
