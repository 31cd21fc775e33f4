"""From the best hypothesis to the causes that the data bears out and that matter."""

from dataclasses import dataclass

import numpy as np

from nino_pose_verify.diagnosis.hypothesis import Cause, Hypothesis
from nino_pose_verify.diagnosis.misreadings.conventions import MIRRORS, Axes
from nino_pose_verify.diagnosis.residual_pattern import ResidualPattern
from nino_pose_verify.diagnosis.scoring import LEFT_OF_MOTION, Fitted
from nino_pose_verify.diagnosis.search import MISTAKE, Search
from nino_pose_verify.estimation.error_model import GROSS_ERROR
from nino_pose_verify.estimation.motion import spread
from nino_pose_verify.estimation.starting_values import closed_form
from nino_pose_verify.estimation.terms import Term
from nino_pose_verify.geometry.arrays import norm

#: What is left beyond noise is the robot's own smooth error, which is as good as so many
#: independent values. A cause is believed if the evidence is for it even then. So a clock or a
#: gross mistake must remove about half of it, one joint's zero 70%, and a frame three quarters.
_OWN_VALUES = 3
#: Beside a moving base, a cause is believed if it leaves this share of that.
_LEFT_BESIDE_OTHER = 0.85
#: A joint does what another term does if they differ by this share of that term's effect.
_SAME_EFFECT = 0.1
#: In tolerances: less than this is as good as nothing left.
_NOTHING = 0.015
#: A cause that moves the gripper by less than this share of the tolerance is not worth naming.
_MINOR = 0.6
#: Two hypotheses whose misfits are this close cannot be told apart.
_AS_GOOD = 0.04


@dataclass(frozen=True)
class Choice:
    """The hypothesis to report."""

    hypothesis: Hypothesis
    causes: tuple[Cause, ...]
    """The largest first."""
    alternatives: tuple[tuple[Cause, Cause, Hypothesis], ...] = ()
    """A cause, another that would do as well, and the hypothesis with that in its place."""
    beside_sway: bool = False
    """Whether a cause is believed only because the rest is a moving base."""


def choose(search: Search) -> Choice | None:
    """Return what to report of a search, or None if nothing could be fitted."""
    ranked = search.ranked()
    if not ranked:
        return None
    pattern = ResidualPattern(ranked[0].hypothesis)
    fitted = _believable(search, ranked[0], pattern)
    if _unrelated(fitted):
        given = Hypothesis.as_given(search.subsample)
        return Choice(given, tuple(search.causes(given)))
    if not search.subsample.moves and np.any(
        fitted.hypothesis.estimated_errors > search.subsample.limits
    ):
        return _at_one_pose(fitted.hypothesis)
    beside_sway = False
    pliant = any(term.size > 1 and not term.is_frame for term in ranked[0].hypothesis.values)
    if fitted is not ranked[0] and not pliant and pattern.like_base_motion:
        # A base moves whatever the arm does, so it imitates no other cause on held-out blocks.
        # A term with many values takes up part of any sway, and then this says nothing.
        lenient = _believable(search, ranked[0], pattern, _LEFT_BESIDE_OTHER)
        if lenient is not fitted and ResidualPattern(lenient.hypothesis).like_base_motion:
            fitted, beside_sway = lenient, True
    for term in [term for term in fitted.hypothesis.values if term.size > 1]:
        fitted = _joint_instead(search, fitted, term, pattern)
    hypothesis, causes = _causes_that_matter(search, fitted.hypothesis)
    alternatives = [each for cause in causes for each in _alternatives(search, fitted, cause)]
    return Choice(hypothesis, causes, tuple(alternatives), beside_sway)


def _at_one_pose(best: Hypothesis) -> Choice:
    """Many conventions bring one pose nearer, but only another unit does so a hundredfold."""
    given = Hypothesis.as_given(best.subsample)
    other = given.read_with(units=best.convention.units)
    sure = 100 * other.estimated_errors[0] < given.estimated_errors[0]
    return Choice(other, other.causes) if sure else Choice(given, ())


def _unrelated(fitted: Fitted) -> bool:
    """Return whether even the best fit leaves most of the motion, as for the wrong body."""
    hypothesis, subsample = fitted.hypothesis, fitted.hypothesis.subsample
    motion_m = min(spread(X_WB)[0] for X_WB in (hypothesis.measured, hypothesis.predicted))
    # Errors that are not gross mean as much only if one side stands all but still.
    least_m = subsample.scales[0] if fitted.size[0] > 10 * motion_m else GROSS_ERROR[0]
    return bool(subsample.moves and fitted.size[0] > max(LEFT_OF_MOTION * motion_m, least_m))


def _believable(
    search: Search, fitted: Fitted, pattern: ResidualPattern, share: float = 0.0
) -> Fitted:
    """Drop causes, the weakest first, until each one accounts for most of what the rest leave.

    A cause may leave ``share``, if that is more than its kind usually may.
    """
    while True:
        hypothesis = fitted.hypothesis
        left, doubts = max(pattern.beyond_noise(fitted.size), _NOTHING), []
        for cause in search.causes(hypothesis):
            simpler = search.fit(hypothesis.without(cause))
            # A term that has gone far to make up for a cause is no simpler than that cause.
            if simpler and simpler.hypothesis.far_terms <= hypothesis.far_terms:
                without = pattern.beyond_noise(simpler.size)
                allowed = _may_leave(search, hypothesis, cause, share) * without
                doubts.append((left / max(allowed, 1e-9), simpler))
        doubt, simpler = max(doubts, key=lambda each: each[0], default=(0.0, fitted))
        if doubt <= 1:
            return fitted
        fitted = simpler


def _joint_instead(search: Search, fitted: Fitted, term: Term, pattern: ResidualPattern) -> Fitted:
    """Prefer one joint's zero to a term that differs from it only by the robot's small errors."""
    hypothesis = fitted.hypothesis
    if term not in search.causes(hypothesis) or hypothesis.far_frames > 1:
        return fitted
    if not (hypothesis.observations.arm and (without := search.fit(hypothesis.without(term)))):
        return fitted
    left = pattern.beyond_noise(fitted.size)
    enough = np.hypot(left, min(_SAME_EFFECT * pattern.beyond_noise(without.size), 0.1 + left))
    for other in sorted(search.replacements(fitted, term), key=search.cost):
        if _added(other, fitted).resembles_frame and pattern.beyond_noise(other.size) < enough:
            return other
    return fitted


def _causes_that_matter(
    search: Search, hypothesis: Hypothesis
) -> tuple[Hypothesis, tuple[Cause, ...]]:
    """Leave out small causes that the run would pass with. The largest comes first."""
    effects = {cause: _effect(hypothesis, cause) for cause in search.causes(hypothesis)}
    for cause in sorted(effects, key=effects.__getitem__):
        simpler = hypothesis.without(cause)
        allowed = np.maximum(0.8 * search.subsample.limits, 1.1 * hypothesis.estimated_errors)
        if effects[cause] < _MINOR and np.all(simpler.estimated_errors < allowed):
            hypothesis = simpler
    causes = sorted(search.causes(hypothesis), key=effects.__getitem__, reverse=True)
    return hypothesis, tuple(causes)


def _added(other: Fitted, fitted: Fitted) -> Term:
    (term,) = set(other.hypothesis.values) - set(fitted.hypothesis.values)
    return term


def _may_leave(search: Search, hypothesis: Hypothesis, cause: Cause, share: float) -> float:
    """Return the share of the error beyond noise at which the evidence for a cause is even."""
    surprise = search.surprise(cause)
    if isinstance(cause, Term) and cause.is_frame:
        # The middle of a sway, or of a sag, passes for the mocap origin.
        share -= 0.3 * cause.acts_on("origin")
        # A far frame resembles nothing else, so it is as believable as a mistake.
        surprise = MISTAKE if cause.is_far(hypothesis) else surprise
    return max(float(np.exp(-surprise / _OWN_VALUES)), share)


def _effect(hypothesis: Hypothesis, cause: Cause) -> float:
    """Return how far a cause moves the residuals, in tolerances."""
    change = norm(hypothesis.without(cause).residuals - hypothesis.residuals)
    # A joint that is wired wrongly matters even if no tolerance is set.
    limits = hypothesis.subsample.scales if cause == "wiring" else hypothesis.subsample.limits
    return float(np.max(np.percentile(change, 95, axis=1) / limits))


def _alternatives(
    search: Search, fitted: Fitted, cause: Cause
) -> list[tuple[Cause, Cause, Hypothesis]]:
    """Return, for each other kind of term, the best one if it fits as well as the cause."""
    if cause in ("axes", "wiring"):
        return _other_side(search, fitted, str(cause))
    if isinstance(cause, str) or fitted.hypothesis.far_frames > 1:
        return []
    found: dict[type, tuple[Cause, Cause, Hypothesis]] = {}
    for other in sorted(search.replacements(fitted, cause), key=search.cost):
        term = _added(other, fitted)
        # A term with many values can do all that one with few can, so it is no rival.
        rival = term.is_frame or term.size == 1
        if rival and other.misfit < fitted.misfit + _AS_GOOD + term.size / len(search.subsample):
            found.setdefault(type(term), (cause, term, other.hypothesis))
    return list(found.values())


def _other_side(
    search: Search, fitted: Fitted, cause: str
) -> list[tuple[Cause, Cause, Hypothesis]]:
    """Return the faults of the joints that fit as well as other axes of mocap, or the reverse."""
    rest, fits = fitted.hypothesis.without(cause), []
    other = "wiring" if cause == "axes" else "axes"
    if other in rest.causes:
        return []
    for value in search.wirings if cause == "axes" else map(Axes, MIRRORS):
        start = rest.read_with(**{other: value})
        fits.append(search.fit(closed_form(start, start.values)))
    best = min(filter(None, fits), key=search.cost, default=None)
    is_rival = best and best.misfit < fitted.misfit + _AS_GOOD
    return [(cause, other, best.hypothesis)] if best and is_rival else []
