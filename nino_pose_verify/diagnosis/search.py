"""Look for the simplest explanation that fits, adding and removing one or two terms at a time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from nino_pose_verify.diagnosis.fitting import (
    NEGLIGIBLE,
    Fitted,
    Linear,
    fit,
    misfit,
    solve,
)
from nino_pose_verify.diagnosis.hypothesis import (
    BACKLASH,
    DELAY,
    SCALE,
    TOOL,
    WORLD,
    ZERO,
    ZEROS,
    Hypothesis,
    Term,
)
from nino_pose_verify.diagnosis.misreadings.conventions import InputConvention
from nino_pose_verify.diagnosis.misreadings.screening import Screening
from nino_pose_verify.diagnosis.residual_pattern import ResidualPattern
from nino_pose_verify.diagnosis.slopes import DECOYS, GAIN, LINK, SAG, possible_terms
from nino_pose_verify.geometry.arrays import norm

#: What a cause adds to the misfit: 0.1 is worth residuals that are a tenth smaller in one kind.
_MISTAKE, _RARE_MISTAKE, _TERM, _VALUE, _DECOY = 0.1, 0.02, 0.08, 0.008, 0.03
#: A frame that has moved this far costs more, so that turned axes are not taken for it,
#: and so does a scale that millimetres would give.
_FAR_M, _FAR_RAD, _FAR = 0.15, np.radians(10), 0.25

#: Counts bound a search, and not a clock, so that its result does not depend on the machine.
_EXPANSIONS, _ADDITIONS, _MOST_TERMS = 7, 3, 4
#: Work is counted in steps of a fit.
_MOST_WORK, _FORECAST_WORK, _OUT_OF_THE_RUNNING = 170, 6, 0.5
#: Where the fit of a gap starts if nothing suggests its width, in radians or metres.
_WIDE_GAP = 0.15


class Search:
    """Keeps every explanation that it has fitted.

    With ``refit``, the frames and the delay are fitted in each, and count as no cause.
    """

    def __init__(self, screening: Screening, *, refit: bool) -> None:
        self.scene = scene = screening.scene
        self.free: tuple[Term, ...] = (
            (WORLD, TOOL, DELAY)[: 3 - scene.is_posture_table] if refit else ()
        )
        self._terms = possible_terms(scene) if scene.moves else []
        self._fits: dict[tuple[InputConvention, frozenset[Term]], Fitted | None] = {}
        self._work, self._least_cost = 0, np.inf
        for start in screening.starting_points(frames_given=not refit):
            if scene.moves or not start.values:
                self.fit(self._with(start, [t for t in self.free if t not in start.values]))
        # Frames that have moved far fit almost anything, so the best start without them goes first.
        near = [] if refit else [f for f in self.ranked() if not far_frames(f.hypothesis)]
        expanded = near[:1]
        for each in expanded:
            self._expand(each)
        while self._work < _MOST_WORK and len(expanded) < _EXPANSIONS:
            ranked = self.ranked()
            waiting = [each for each in ranked if each not in expanded]
            if not waiting or (ranked[0] in expanded and self._is_final(ranked[0])):
                break
            expanded.append(waiting[0])
            self._expand(waiting[0])

    def ranked(self) -> list[Fitted]:
        """Return the explanations so far, the best first."""
        return sorted(filter(None, self._fits.values()), key=self.cost)

    def causes(self, hypothesis: Hypothesis) -> list[Term | str]:
        """Return what an explanation blames."""
        return [cause for cause in hypothesis.causes if cause not in self.free]

    def cost(self, fitted: Fitted) -> float:
        """Return the held-out misfit plus the price of the causes."""
        hypothesis, convention = fitted.hypothesis, fitted.hypothesis.convention
        causes = self.causes(hypothesis)
        terms = [cause for cause in causes if isinstance(cause, Term)]
        rare = convention.axes.world_only + ("position_axes" in causes)
        rare += convention.quaternion_order == "yzwx"
        rare += len(convention.reversed_joints)
        far = sum(moved_far(hypothesis, term) for term in terms)
        far += abs(abs(hypothesis.value(SCALE)) - np.log(1000)) < np.log(2)
        mistakes = _MISTAKE * (len(causes) - len(terms)) + _RARE_MISTAKE * rare
        return float(fitted.misfit + mistakes + self._price(terms) + _FAR * far)

    def fit(self, start: Hypothesis) -> Fitted | None:
        """Return the fit of a reading and terms, from this start unless it is already known."""
        key = start.convention, frozenset(start.values)
        if key not in self._fits:
            self._fits[key] = fitted = fit(start, self._least_cost + _OUT_OF_THE_RUNNING)
            self._work += fitted.steps + 1 if fitted else _FORECAST_WORK
            self._least_cost = min(self._least_cost, self.cost(fitted) if fitted else np.inf)
        return self._fits[key]

    def replacements(self, fitted: Fitted, cause: Term | str) -> list[Fitted]:
        """Return the fits in which a term stands in for one cause."""
        rest = fitted.hypothesis.without(cause)
        terms = [added for _, added in self._forecasts(rest) if len(added) == 1][:_ADDITIONS]
        terms += [(frame,) for frame in (WORLD, TOOL) if frame not in rest.values]
        fits = (self.fit(self._with(rest, added)) for added in terms if added != (cause,))
        return list(dict.fromkeys(filter(None, fits)))

    def _is_final(self, fitted: Fitted) -> bool:
        """Return whether a fit leaves only noise, with too few terms to be a roundabout one."""
        terms = [cause for cause in self.causes(fitted.hypothesis) if isinstance(cause, Term)]
        simple = sum(map(self._count, terms)) <= self._count(WORLD)
        return simple and ResidualPattern(fitted.hypothesis).beyond_noise(fitted.size) < NEGLIGIBLE

    def _expand(self, fitted: Fitted) -> None:
        hypothesis = fitted.hypothesis
        for cause in self.causes(hypothesis):
            self.fit(hypothesis.without(cause))
            if cause in (WORLD, TOOL, ZEROS) and far_frames(hypothesis) < 2:
                self.replacements(fitted, cause)
        promising = [added for gain, added in self._forecasts(hypothesis) if gain > 0]
        singles = [added for added in promising if len(added) == 1][:_ADDITIONS]
        for added in (*singles, *(each for each in promising[:_ADDITIONS] if len(each) == 2)):
            self.fit(self._with(hypothesis, added))
        for term in hypothesis.values:
            # A wide gap shortens a joint's swings, much as a lower gear ratio does.
            if term.name in (*BACKLASH, GAIN):
                rest, gap = hypothesis.without(term), hypothesis.value(term) or _WIDE_GAP
                for other in (Term(name, term.joint) for name in BACKLASH):
                    if other in self._terms and (term.name != GAIN or other.name == "play"):
                        self.fit(rest.with_values({**rest.values, other: np.array([gap])}))

    def _forecasts(self, hypothesis: Hypothesis) -> list[tuple[float, tuple[Term, ...]]]:
        """Return what adding one or two terms would gain if all were linear, the most first."""
        own = sorted(hypothesis.values)
        # How a joint crosses its gap is settled later: at no width, all ways look alike.
        new = [t for t in self._terms if t.name != "play" and _compatible(t, own)]
        if not new or len(own) >= _MOST_TERMS or not hypothesis.posture.known.any():
            return []
        self._work += _FORECAST_WORK
        linear = Linear(hypothesis, own + new)
        J = linear.weighted_J.reshape(self.scene.kinds, -1, linear.J.shape[-1])
        r = linear.weighted_r.reshape(self.scene.kinds, -1)
        H, gradient = np.swapaxes(J, 1, 2) @ J, np.einsum("kni,kn->ki", J, r)
        squares, total = np.sum(r * r, axis=1), np.sum(linear.weights**2, axis=1)

        def cost(added: Sequence[Term]) -> float:
            columns = linear.indices([*own, *added])
            H_some, g = H[:, columns[:, None], columns], gradient[:, columns]
            step = solve(H_some.sum(axis=0), g.sum(axis=0))
            left = np.maximum(squares + (2 * g + H_some @ step) @ step, 0)
            return misfit(np.sqrt(left / total), self.scene.scales) + self._price(added)

        costs: dict[tuple[Term, ...], float] = {(term,): cost([term]) for term in new}
        for (first,) in sorted(costs, key=costs.__getitem__)[: _ADDITIONS + 1]:
            for second in new:
                pair = tuple(sorted((first, second)))
                if pair not in costs and _compatible(second, [first]):
                    costs[pair] = cost(pair)
        before = cost([])
        return sorted(((before - each, added) for added, each in costs.items()), reverse=True)

    def _with(self, hypothesis: Hypothesis, terms: Iterable[Term]) -> Hypothesis:
        added = {term: np.zeros(self._count(term)) for term in terms}
        return hypothesis.with_values({**hypothesis.values, **added})

    def _count(self, term: Term) -> int:
        if term.joint < 0 and term.name in (ZEROS.name, *DECOYS) and term != SAG:
            return len(self.scene.arm.chain.joint_names) if self.scene.arm else 0
        return {WORLD.name: 6, TOOL.name: 6, SAG.name: 8, LINK: 3, GAIN: 2}.get(term.name, 1)

    def _price(self, terms: Sequence[Term]) -> float:
        # The second part is what a value gains by chance, which matters in a short table.
        per_value = _VALUE + 0.5 / len(self.scene)
        return sum(_TERM + per_value * self._count(t) + _DECOY * (t.name in DECOYS) for t in terms)


def moved_far(hypothesis: Hypothesis, term: Term | str) -> bool:
    """Return whether a term is a frame that is nowhere near the given one."""
    if not isinstance(term, Term) or term not in {WORLD, TOOL} & set(hypothesis.values):
        return False
    shift_m, turn_rad = norm(hypothesis.values[term].reshape(2, 3))
    return bool(shift_m > _FAR_M or turn_rad > _FAR_RAD)


def far_frames(hypothesis: Hypothesis) -> int:
    """Return how many frames are nowhere near the given ones: both, before a calibration."""
    return moved_far(hypothesis, WORLD) + moved_far(hypothesis, TOOL)


def _compatible(term: Term, others: Sequence[Term]) -> bool:
    """Return whether a term says anything that the others do not."""
    for other in others:
        names, same_joint = {term.name, other.name}, term.joint == other.joint
        if (
            term == other
            or names == {ZERO, ZEROS.name}
            or names <= set(DECOYS)
            or (same_joint and (names <= set(BACKLASH) or names == {ZERO, GAIN}))
        ):
            return False
    return True
