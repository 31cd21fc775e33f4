"""A frame, a joint's zero or the arm's load that changes once during the recording."""

from dataclasses import replace

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.hypothesis import Hypothesis
from nino_pose_verify.diagnosis.residual_pattern import ResidualPattern
from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.linear_system import jacobian, newton_step
from nino_pose_verify.estimation.solver import solve
from nino_pose_verify.estimation.starting_values import closed_form
from nino_pose_verify.estimation.terms import MOUNT, ORIGIN, Term
from nino_pose_verify.estimation.terms.gravity import Compliance
from nino_pose_verify.estimation.terms.joints import Zeros
from nino_pose_verify.geometry.arrays import Floats, norm, percentile
from nino_pose_verify.remarks import remark

#: A term has jumped if that leaves less than this share of what a fixed one does, beyond noise.
_LEFT_BY_JUMP, _NOTHING = 0.2, 0.05
#: On either side: more than the three that fit any frame.
_FEWEST_BESIDE_JUMP = 5
#: The rest of the rows may be outliers, or lie within the jump. A median would miss its short side.
_COUNTED_PERCENT = 95
#: By chance, each value of a term takes away about this share of a robot's smooth error.
_BY_CHANCE = 0.04
#: A step takes seconds, so more of the rows beside it lie within it. So many cuts are tried first.
_COUNTED_BESIDE_STEP, _STEP_CUTS = 75, 12


def jump(hypothesis: Hypothesis) -> Finding | None:
    """Return a finding if one such change leaves little of the residuals."""
    given, scales = hypothesis.observations, hypothesis.subsample.scales
    if len(given) < 2 * _FEWEST_BESIDE_JUMP:
        return None
    pattern = ResidualPattern(hypothesis)
    if not given.arm and (arm := Arm.of_links(hypothesis.subsample.segment.links, given.robot)):
        given = replace(given, arm=arm.following(given.robot.poses))
        hypothesis = replace(hypothesis, block=given)

    def left(*parts: ErrorModel) -> float:
        lengths = np.hstack([norm(each.residuals) for each in parts])
        lengths = np.minimum(lengths, percentile(lengths, _COUNTED_PERCENT)[:, None])
        return pattern.beyond_noise(np.sqrt(np.mean(lengths**2, axis=1)))

    # Of those that fit equally, the first is named.
    terms = [*Zeros.candidates(given), MOUNT, ORIGIN, *Compliance.shared_by([given])]
    scans = {term: _scan(hypothesis, term, scales) for term in terms}
    term = min(terms, key=lambda t: max(left(*scans[t][2:]), _NOTHING) * (1 + _BY_CHANCE * t.size))
    cut, _, *sides = scans[term]
    free = [*dict.fromkeys((term, *(each for each in hypothesis.values if each.is_frame)))]
    if term == ORIGIN:  # A robot that walks turns too far for a linear scan.
        sides = _fitted_apart(sides, free)
    unbroken = min(left(whole) for _, whole, *_ in scans.values())
    if max(left(*sides), _NOTHING) >= _LEFT_BY_JUMP * unbroken:
        return None
    return _finding(hypothesis, term, cut, *sides)


def long_step(hypothesis: Hypothesis) -> Finding | None:
    """Return a finding if the base has once moved too far for `jump`, whose scan is linear."""
    model = ErrorModel(hypothesis.block, hypothesis.values).only(hypothesis.known)
    count, scales = len(model.block), hypothesis.subsample.scales[:, None]
    if count < 2 * _FEWEST_BESIDE_JUMP:
        return None

    def lengths(fit: ErrorModel) -> Floats:
        return np.asarray(norm((norm(fit.residuals) / scales).T))

    def apart(term: Term, cut: int) -> list[ErrorModel]:
        return [closed_form(model.only(rows), [term]) for rows in (slice(cut), slice(cut, None))]

    def left(*fits: ErrorModel) -> float:
        return max(float(percentile(lengths(each), _COUNTED_BESIDE_STEP)) for each in fits)

    cuts = np.linspace(_FEWEST_BESIDE_JUMP, count - _FEWEST_BESIDE_JUMP, _STEP_CUTS).astype(int)
    early, late = (
        model.having(each.values)
        for each in min((apart(ORIGIN, cut) for cut in cuts), key=lambda sides: left(*sides))
    )
    cut = int(np.clip(np.argmin(np.cumsum(lengths(early) - lengths(late))) + 1, *cuts[[0, -1]]))
    sides = apart(ORIGIN, cut)
    before, after = model.only(slice(cut)), model.only(slice(cut, None))
    swapped = left(before.having(sides[1].values)), left(after.having(sides[0].values))
    if left(*sides) >= _LEFT_BY_JUMP * min(*swapped, left(*apart(MOUNT, cut))):
        return None
    return _finding(hypothesis, ORIGIN, int(np.flatnonzero(hypothesis.known)[cut]), *sides)


def _scan(
    model: ErrorModel, term: Term, scales: Floats
) -> tuple[int, ErrorModel, ErrorModel, ErrorModel]:
    """Return the best row to cut at, and the term as fitted to all rows, and to each side.

    The model's own terms are fitted anew, since they have taken up some of any jump.
    """
    terms = [*dict.fromkeys((term, *model.values))]
    model = ErrorModel(model.block, {term: np.zeros(term.size), **model.values})
    # Robust weights would take the shorter side of the jump for outliers.
    Jr = np.concatenate([jacobian(model, terms), model.residuals[..., None]], axis=-1)
    products = np.einsum("knia,knib,k->nab", Jr, Jr, scales**-2.0)
    after = np.cumsum(products[::-1], axis=0)[::-1]
    # The first values are the term's further step on the later side.
    own, count = slice(term.size), Jr.shape[-1] - 1

    def best(cut: int) -> tuple[float, Floats]:
        late = after[cut]
        Hg = np.block([[late[own, own], late[own]], [late[:count, own], after[0, :count]]])
        step = newton_step(Hg[:, :-1], Hg[:, -1])
        return float(Hg[:, -1] @ step), step

    def moved(step: Floats) -> ErrorModel:
        parts = np.split(step, np.cumsum([each.size for each in terms])[:-1])
        return model.having({t: t.stepped(model, s) for t, s in zip(terms, parts, strict=True)})

    cuts = range(_FEWEST_BESIDE_JUMP, len(after) - _FEWEST_BESIDE_JUMP + 1)
    cut = min(cuts, key=lambda each: best(each)[0])
    more, step = np.split(best(cut)[1], [term.size])
    whole = moved(newton_step(after[0, :count, :count], after[0, :count, -1]))
    late = moved(step + np.pad(more, (0, count - term.size)))
    return cut, whole, moved(step).only(slice(cut)), late.only(slice(cut, None))


def _fitted_apart(sides: list[ErrorModel], terms: list[Term]) -> list[ErrorModel]:
    """Fit an origin to each side, and any mount to both."""
    early, late = sides
    later = replace(ORIGIN, owner="later")
    blocks = [early.block, replace(late.block, names=late.block.names._replace(origin=later.owner))]
    start = {**early.values, later: late.values[ORIGIN]}
    return list(solve(blocks, [*terms, later], start).stack.models)


def _finding(
    hypothesis: Hypothesis, term: Term, cut: int, early: ErrorModel, late: ErrorModel
) -> Finding:
    given = hypothesis.observations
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
    if isinstance(term, Compliance):
        return Finding(term.kind, remark("payload", when=when))
    if term == MOUNT:
        return Finding("tool_offset", remark("marker_slips", when=when))
    by_m = float(np.median((early.X_WM @ late.X_MB).distance_m(late.measured)))
    return Finding("base_motion", remark("base_shifts", when=when, by_m=by_m))
