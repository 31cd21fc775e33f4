"""From the best explanation to the causes that the data bears out and that matter."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.diagnosis.fitting import Fitted
from nino_pose_verify.diagnosis.hypothesis import (
    DELAY,
    DRIFT,
    TOOL,
    WORLD,
    ZERO,
    Hypothesis,
    Term,
)
from nino_pose_verify.diagnosis.residual_pattern import ResidualPattern
from nino_pose_verify.diagnosis.scene import GROSS_ERROR
from nino_pose_verify.diagnosis.search import Search, far_frames, moved_far
from nino_pose_verify.diagnosis.slopes import DECOYS
from nino_pose_verify.estimation.motion import spread
from nino_pose_verify.geometry.arrays import norm

Cause = Term | str

#: A cause is believed if it leaves less than this share of the error beyond noise. Little
#: resembles a wrong clock or a gross mistake, and much resembles a frame.
_LEFT_BY_CLOCK, _LEFT_BY_MISTAKE, _LEFT_BY_FRAME, _LEFT_BY_OTHERS = 0.55, 0.5, 0.25, 0.3
#: The same for a cause whose decoy has been taken away, and for one beside a moving base.
_LEFT_BESIDE_DECOY, _LEFT_BESIDE_SWAY = 0.85, 0.85
#: A fit that leaves this share of the motion explains nothing.
_LEFT_OF_MOTION = 0.6
#: A joint does what a frame does if they differ by this share of the frame's effect.
_SAME_EFFECT = 0.1
#: In tolerances: less than this is as good as nothing left.
_NOTHING, _NOTHING_BESIDE_DECOY = 0.015, 0.08
#: A cause that moves the gripper by less than this share of the tolerance is not worth naming.
_MINOR = 0.6
#: Two explanations whose misfits are this close cannot be told apart.
_AS_GOOD = 0.04


@dataclass(frozen=True)
class Choice:
    """The explanation to report."""

    hypothesis: Hypothesis
    causes: tuple[Cause, ...]
    """The largest first."""
    alternatives: tuple[tuple[Cause, Term, Hypothesis], ...] = ()
    """A cause, a term that would do as well, and the explanation with that in its place."""
    decoy: Term | None = None
    """What accounts for the errors that are left, though there is no finding for it."""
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
        given = Hypothesis.as_given(search.scene)
        return Choice(given, given.causes)
    if not search.scene.moves and np.any(fitted.hypothesis.judged_errors > search.scene.limits):
        return _at_one_pose(fitted.hypothesis)
    beside_sway = False
    if fitted is not ranked[0] and not _decoy(ranked[0]) and pattern.like_base_motion:
        # A base moves whatever the arm does, so it imitates no other cause on held-out blocks.
        lenient = _believable(search, ranked[0], pattern, _LEFT_BESIDE_SWAY)
        fitted, beside_sway = lenient, lenient is not fitted
    plain, decoy = fitted, _decoy(fitted)
    if decoy:
        plain = search.fit(fitted.hypothesis.without(decoy)) or fitted
        plain = _believable(search, plain, pattern, _LEFT_BESIDE_DECOY)
        if pattern.beyond_noise(fitted.size) >= _LEFT_BY_OTHERS * pattern.beyond_noise(plain.size):
            decoy = None
    for frame in (WORLD, TOOL):
        plain = _joint_for_frame(search, plain, frame, pattern)
    hypothesis, causes = _causes_that_matter(search, plain.hypothesis)
    alternatives = [each for cause in causes for each in _alternatives(search, plain, cause)]
    return Choice(hypothesis, causes, tuple(alternatives), decoy, beside_sway)


def _at_one_pose(best: Hypothesis) -> Choice:
    """Many readings bring one pose nearer, but only another unit does so a hundredfold."""
    given = Hypothesis.as_given(best.scene)
    other = given.with_convention(replace(given.convention, units=best.convention.units))
    sure = 100 * other.judged_errors[0] < given.judged_errors[0]
    return Choice(other, other.causes) if sure else Choice(given, ())


def _decoy(fitted: Fitted) -> Term | None:
    return next((term for term in fitted.hypothesis.values if term.name in DECOYS), None)


def _unrelated(fitted: Fitted) -> bool:
    """Return whether even the best fit leaves most of the motion, as for the wrong body."""
    scene = fitted.hypothesis.scene
    motion_m = min(spread(X_WB)[0] for X_WB in fitted.hypothesis.at_marker)
    # Errors that are not gross mean as much only if one side stands all but still.
    least_m = scene.scales[0] if fitted.size[0] > 10 * motion_m else GROSS_ERROR[0]
    return bool(scene.moves and fitted.size[0] > max(_LEFT_OF_MOTION * motion_m, least_m))


def _believable(
    search: Search, fitted: Fitted, pattern: ResidualPattern, share: float = 0.0
) -> Fitted:
    """Drop causes, the weakest first, until each one accounts for most of what the rest leave.

    A cause may leave ``share``, if that is more than its kind usually may.
    """
    while True:
        hypothesis = fitted.hypothesis
        nothing = _NOTHING_BESIDE_DECOY if _decoy(fitted) else _NOTHING
        left, doubts = max(pattern.beyond_noise(fitted.size), nothing), []
        for cause in search.causes(hypothesis):
            simpler = None if cause == _decoy(fitted) else search.fit(hypothesis.without(cause))
            # A frame that has turned far to make up for a cause is no simpler than that cause.
            if simpler and far_frames(simpler.hypothesis) <= far_frames(hypothesis):
                # The middle of a sway, or of a sag, passes for the mocap origin.
                may_leave = max(_may_leave(hypothesis, cause, left), share - 0.2 * (cause == WORLD))
                allowed = may_leave * pattern.beyond_noise(simpler.size)
                doubts.append((left / max(allowed, 1e-9), simpler))
        doubt, simpler = max(doubts, key=lambda each: each[0], default=(0.0, fitted))
        if doubt <= 1:
            return fitted
        fitted = simpler


def _joint_for_frame(
    search: Search, fitted: Fitted, frame: Term, pattern: ResidualPattern
) -> Fitted:
    """Prefer one joint's zero to a frame that differs from it only by the robot's small errors."""
    hypothesis = fitted.hypothesis
    if frame not in search.causes(hypothesis) or far_frames(hypothesis) > 1:
        return fitted
    if not (search.scene.arm and (without := search.fit(hypothesis.without(frame)))):
        return fitted
    left = pattern.beyond_noise(fitted.size)
    enough = np.hypot(left, min(_SAME_EFFECT * pattern.beyond_noise(without.size), 0.1 + left))
    for other in sorted(search.replacements(fitted, frame), key=search.cost):
        if _added(other, fitted).name == ZERO and pattern.beyond_noise(other.size) < enough:
            return other
    return fitted


def _causes_that_matter(
    search: Search, hypothesis: Hypothesis
) -> tuple[Hypothesis, tuple[Cause, ...]]:
    """Leave out small causes that the run would pass with. The largest comes first."""
    effects = {cause: _effect(hypothesis, cause) for cause in search.causes(hypothesis)}
    for cause in sorted(effects, key=effects.__getitem__):
        simpler = hypothesis.without(cause)
        allowed = np.maximum(0.8 * search.scene.limits, 1.1 * hypothesis.judged_errors)
        if effects[cause] < _MINOR and np.all(simpler.judged_errors < allowed):
            hypothesis = simpler
    causes = sorted(search.causes(hypothesis), key=effects.__getitem__, reverse=True)
    return hypothesis, tuple(causes)


def _added(other: Fitted, fitted: Fitted) -> Term:
    (term,) = set(other.hypothesis.values) - set(fitted.hypothesis.values)
    return term


def _may_leave(hypothesis: Hypothesis, cause: Cause, left: float) -> float:
    if isinstance(cause, str):
        return _LEFT_BY_MISTAKE
    if cause in (WORLD, TOOL):
        if moved_far(hypothesis, cause):
            return _LEFT_BY_MISTAKE
        # A frame that would not make the run pass either must do more.
        return _LEFT_BY_FRAME if left < 1 else _LEFT_BY_FRAME / 2
    return _LEFT_BY_CLOCK if cause in (DELAY, DRIFT) else _LEFT_BY_OTHERS


def _effect(hypothesis: Hypothesis, cause: Cause) -> float:
    """Return how far a cause moves the residuals, in tolerances."""
    change = norm(hypothesis.without(cause).residuals - hypothesis.residuals)
    return float(np.max(np.percentile(change, 95, axis=1) / hypothesis.scene.limits))


def _alternatives(
    search: Search, fitted: Fitted, cause: Cause
) -> list[tuple[Cause, Term, Hypothesis]]:
    """Return, for each other kind of term, the best one if it fits as well as the cause."""
    if isinstance(cause, str) or far_frames(fitted.hypothesis) > 1:
        return []
    found: dict[str, tuple[Cause, Term, Hypothesis]] = {}
    for other in sorted(search.replacements(fitted, cause), key=search.cost):
        term = _added(other, fitted)
        sizes = len(other.hypothesis.values[term]), len(fitted.hypothesis.values[cause])
        # A joint's zeros or a decoy can do all that one joint can, which makes neither a rival.
        rival = term in (WORLD, TOOL) or (sizes[0] == 1 and term.name not in DECOYS)
        if rival and other.misfit < fitted.misfit + _AS_GOOD + sizes[0] / len(search.scene):
            found.setdefault(term.name, (cause, term, other.hypothesis))
    return list(found.values())
