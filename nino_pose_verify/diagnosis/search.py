"""Look for the simplest hypothesis that fits, adding and removing one or two terms at a time."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from nino_pose_verify.diagnosis.hypothesis import Cause, Hypothesis
from nino_pose_verify.diagnosis.misreadings.conventions import InputConvention
from nino_pose_verify.diagnosis.misreadings.screening import Screening
from nino_pose_verify.diagnosis.residual_pattern import ResidualPattern
from nino_pose_verify.diagnosis.scoring import Fitted, fit, misfit
from nino_pose_verify.diagnosis.subsample import NEGLIGIBLE
from nino_pose_verify.estimation.linear_system import LinearSystem
from nino_pose_verify.estimation.stack import Stack
from nino_pose_verify.estimation.starting_values import closed_form
from nino_pose_verify.estimation.terms import DELAY, FRAMES, ORIGIN, TERMS, Term

#: The evidence for a hypothesis is ``-N log(size of its residuals) - surprise of its causes``, in
#: nats. Any cause has this surprise, which is odds of about 1 to 4. A rare mistake has the second
#: more, and a term that has gone far the third, so that no misreading is taken for it.
_ANY_CAUSE, _RARE, _FAR = 1.3, 0.5, 6.25
#: A mistake in reading is mostly a choice of one in two, and has no value to fit.
MISTAKE = _ANY_CAUSE + float(np.log(2))
#: The residuals of a fit count as so many independent values N. N and the surprises were not tuned
#: themselves. They match prices for each kind of cause that were chosen, like the other thresholds
#: of a diagnosis, on the seeds of bench.diagnosis below FIRST_SEED.
_VALUES = 25

#: Counts bound a search, and not a clock, so that its result does not depend on the machine.
_EXPANSIONS, _ADDITIONS, _MOST_TERMS = 7, 3, 4
#: Work is counted in steps of a fit.
_MOST_WORK, _FORECAST_WORK, _OUT_OF_THE_RUNNING = 170, 6, 0.5


class Search:
    """Keeps every hypothesis that it has fitted.

    With ``refit``, the frames and the delay are fitted in each, and count as no cause.
    """

    def __init__(self, screening: Screening, *, refit: bool) -> None:
        self.subsample = subsample = screening.subsample
        self.wirings = screening.wirings
        block = screening.best.hypothesis.block
        possible = [term for each in TERMS if each.tried_alone for term in each.candidates(block)]
        self._alike = Counter(map(type, possible))
        self._barred = {*FRAMES} - {*possible}
        self.free = [term for term in (*FRAMES, DELAY) if refit and term in possible]
        self._terms = possible if subsample.moves else []
        self._fits: dict[tuple[InputConvention, frozenset[Term]], Fitted | None] = {}
        self._work, self._least_cost = 0, np.inf
        for start in screening.starting_points(frames_given=not refit):
            for frame in self._barred & {*start.values}:
                start = start.without(frame)
            if subsample.moves or not start.values:
                self.fit(_with(start, [t for t in self.free if t not in start.values]))
        # Frames that have moved far fit almost anything, so the best start without them goes first.
        near = [] if refit else [f for f in self.ranked() if not f.hypothesis.far_frames]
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
        """Return the hypotheses so far, the best first."""
        return sorted(filter(None, self._fits.values()), key=self.cost)

    def causes(self, hypothesis: Hypothesis) -> list[Cause]:
        """Return what a hypothesis blames."""
        return [cause for cause in hypothesis.causes if cause not in self.free]

    def surprise(self, cause: Cause) -> float:
        """Return minus the log of a cause's prior, before its values are known.

        Its kind's chance is shared among the joints that can have it, and each value that is
        fitted gains half a nat by chance.
        """
        if isinstance(cause, str):
            return MISTAKE
        return _ANY_CAUSE + float(np.log(self._alike[type(cause)] or 1)) + cause.size / 2

    def cost(self, fitted: Fitted) -> float:
        """Return minus the evidence for a fit, over N: its held-out misfit, and its surprise."""
        hypothesis, convention = fitted.hypothesis, fitted.hypothesis.convention
        causes = self.causes(hypothesis)
        rare = convention.axes.world_only + ("position_axes" in causes)
        rare += convention.quaternion_order == "yzwx"
        rare += len(faults := convention.wiring.faults)
        more = MISTAKE * len(faults[1:])
        far = sum(cause.is_far(hypothesis) for cause in causes if isinstance(cause, Term))
        return float(
            fitted.misfit + self._price(causes) + (_RARE * rare + _FAR * far + more) / _VALUES
        )

    def fit(self, start: Hypothesis) -> Fitted | None:
        """Return the fit of a convention and terms, from this start unless it is already known."""
        key = start.convention, frozenset(start.values)
        if key not in self._fits:
            self._fits[key] = fitted = fit(start, self._least_cost + _OUT_OF_THE_RUNNING)
            self._work += fitted.steps + 2 if fitted else _FORECAST_WORK
            self._least_cost = min(self._least_cost, self.cost(fitted) if fitted else np.inf)
        return self._fits[key]

    def replacements(self, fitted: Fitted, cause: Cause) -> list[Fitted]:
        """Return the fits in which a term stands in for one cause."""
        rest = fitted.hypothesis.without(cause)
        terms = [added for _, added in self._forecasts(rest) if len(added) == 1][:_ADDITIONS]
        terms += [(frame,) for frame in FRAMES if frame not in {*rest.values, *self._barred}]
        fits = (self.fit(_with(rest, added)) for added in terms if added != (cause,))
        return list(dict.fromkeys(filter(None, fits)))

    def _is_final(self, fitted: Fitted) -> bool:
        """Return whether a fit leaves only noise, with too few terms to be a roundabout one."""
        terms = [cause for cause in self.causes(fitted.hypothesis) if isinstance(cause, Term)]
        simple = sum(term.size for term in terms) <= ORIGIN.size
        return simple and ResidualPattern(fitted.hypothesis).beyond_noise(fitted.size) < NEGLIGIBLE

    def _expand(self, fitted: Fitted) -> None:
        hypothesis = fitted.hypothesis
        for cause in self.causes(hypothesis):
            self.fit(hypothesis.without(cause))
            # A term with many values may have taken up what one with fewer does.
            roomy = isinstance(cause, Term) and cause.size > 1
            if roomy and hypothesis.far_frames < 2:
                self.replacements(fitted, cause)
        # The wirings were ranked without the terms, which may have hidden the right one.
        if hypothesis.convention.wiring and not all(term.is_frame for term in hypothesis.values):
            for wiring in self.wirings[:_ADDITIONS]:
                start = hypothesis.read_with(wiring=wiring)
                self.fit(closed_form(start, start.values))
        promising = [added for gain, added in self._forecasts(hypothesis) if gain > 0]
        singles = [added for added in promising if len(added) == 1][:_ADDITIONS]
        for added in (*singles, *(each for each in promising[:_ADDITIONS] if len(each) == 2)):
            self.fit(_with(hypothesis, added))
        for term in hypothesis.values:
            for other, values in term.look_alikes(hypothesis).items():
                if other in self._terms:
                    self.fit(hypothesis.without(term).having({other: values}))

    def _forecasts(self, hypothesis: Hypothesis) -> list[tuple[float, tuple[Term, ...]]]:
        """Return what adding one or two terms would gain if all were linear, the most first."""
        own = list(hypothesis.values)
        new = [t for t in self._terms if t.starts_at_zero and all(_differ(t, o) for o in own)]
        if not new or len(own) >= _MOST_TERMS or not hypothesis.known.any():
            return []
        self._work += _FORECAST_WORK
        system = LinearSystem(Stack((hypothesis,)), own + new, faulty=True)
        whole_H, whole_g = system.normal_equations()
        squares, total = np.einsum("kn,kni->k", system.W, system.r**2), system.W.sum(axis=1)

        def cost(added: Sequence[Term]) -> float:
            columns = np.array([i for term in (*own, *added) for i in system.columns[term]], int)
            H, g = whole_H[:, columns[:, None], columns], whole_g[:, columns]
            step = system.step(H, g, columns)
            left = np.maximum(squares + (2 * g + H @ step) @ step, 0)
            return misfit(np.sqrt(left / total), self.subsample.scales) + self._price(added)

        costs: dict[tuple[Term, ...], float] = {(term,): cost([term]) for term in new}
        for (first,) in sorted(costs, key=costs.__getitem__)[: _ADDITIONS + 1]:
            for second in new:
                if (second, first) not in costs and _differ(first, second):
                    costs[first, second] = cost((first, second))
        before = cost([])
        return [(before - costs[added], added) for added in sorted(costs, key=costs.__getitem__)]

    def _price(self, causes: Sequence[Cause]) -> float:
        # The second part is what a value gains by chance, which matters in a short table.
        values = sum(cause.size for cause in causes if isinstance(cause, Term))
        return sum(map(self.surprise, causes)) / _VALUES + values / 2 / len(self.subsample)


def _with(hypothesis: Hypothesis, terms: Iterable[Term]) -> Hypothesis:
    return hypothesis.having({term: np.zeros(term.size) for term in terms})


def _differ(a: Term, b: Term) -> bool:
    """Return whether each of two terms says something that the other does not."""
    return not (a.overlaps(b) or b.overlaps(a))
