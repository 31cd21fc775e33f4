"""Fit what two runs share and how they differ, and hold the difference against their scatter.

Both runs get one error model, as in a calibration. The later one gets more terms, whose widths are
learned, so that they shrink to nothing if the runs agree. Arrays whose first axis is (1 or 2) hold
metres, and then radians if mocap has orientation.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import fdtri

from nino_pose_verify.calibration.flaws import fit_flaws
from nino_pose_verify.diagnosis.changes.effects import (
    Displacement,
    places,
    rigid_motions,
    smooth_field,
)
from nino_pose_verify.diagnosis.changes.pair import RunPair
from nino_pose_verify.estimation.folds import shuffled
from nino_pose_verify.estimation.solver import Estimate, solve
from nino_pose_verify.estimation.terms import FRAMES, ROBOT_FLAWS, Parameter
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, norm

#: Starting priors: of a joint's shift in radians, of other motions in metres, and of a delay.
_SHIFT_RAD, _MOVE_M, _DELAY_S = 0.01, 0.001, 0.005
#: The doubt about a difference counts this many times. In a motion, the residuals of a flawed robot
#: are not independent, and are less so without the chain. Chosen on the seeds 0 to 59 of
#: bench.changes, like the ratios below.
_SIGMAS_OF_POSTURES, _SIGMAS, _SIGMAS_WITHOUT_CHAIN = 2.5, 3.5, 5.0
#: By percentile: how many times larger the residuals of a robot get with another motion alone.
_RATIOS = {50: 2.0, 75: 2.0, 90: 2.0, 97: 2.5, 100: 2.5}
#: Few rows differ by more. They do so by chance once in this many comparisons.
_ODDS = 1000
#: Smaller differences are rounding, in metres and radians.
_LEAST = np.array([1e-5, 1e-4])


@dataclass(frozen=True)
class Difference:
    """A fit of both runs, in which some rows may differ from the rest."""

    pair: RunPair
    during: Bools
    fit: Estimate
    terms: list[Displacement]
    """Those that act on these rows alone, and count as a change."""
    causes: dict[Parameter, Floats]
    """The basis of each single cause."""

    @property
    def rows(self) -> Bools:
        """The rows that may differ, at poses that both runs came near."""
        return self.during & self.pair.near

    @cached_property
    def _basis(self) -> Floats:
        basis = np.concatenate([term.basis for term in self.terms], axis=-1)
        return basis[: len(self.fit.system.r)]

    @cached_property
    def _columns(self) -> Ints:
        return np.concatenate([self.fit.system.columns[term] for term in self.terms])

    @cached_property
    def vectors(self) -> Floats:
        """The fitted difference at every row, (1 or 2, n, 3)."""
        return np.asarray(self._basis @ self.fit.system.values[self._columns])

    @cached_property
    def residuals(self) -> Floats:
        """What the fit leaves of each row when it is held out, (1 or 2, n, 3)."""
        return self.fit.held_out(shuffled(len(self.during)))

    @cached_property
    def steady(self) -> Floats:
        """The fitted difference at `rows`, as far as no new calibration could have made it."""
        return self.beyond_frames(self.vectors[:, self.rows, :, None])[..., 0]

    @cached_property
    def limits(self) -> Floats:
        """The RMS that `steady` needs: the median residual, and the doubt about itself."""
        basis = self.beyond_frames(self._basis[:, self.rows])
        covariance = self.fit.covariance()[np.ix_(self._columns, self._columns)]
        doubt = np.einsum("snik,snik->s", basis @ covariance, basis) / self.rows.sum()
        sigmas = _SIGMAS if self.pair.observations.arm else _SIGMAS_WITHOUT_CHAIN
        # A posture table has no velocities.
        sigmas = sigmas if self.pair.velocity.any() else _SIGMAS_OF_POSTURES
        limits = np.sqrt(np.median(norm(self.residuals), axis=1) ** 2 + sigmas**2 * doubt)
        return np.asarray(
            np.maximum(limits, np.maximum(_LEAST, (self.pair.step_m, 0))[: len(limits)])
        )

    @property
    def shows(self) -> bool:
        """Whether the fitted difference is beyond its limits."""
        return bool(np.any(rms(self.steady) > self.limits))

    @cached_property
    def observed(self) -> Floats:
        """Each row's difference from what the runs share, with its noise, (1 or 2, n, 3)."""
        return self.residuals + self.vectors

    def scatter(self, rows: Bools, percentile: float) -> Floats:
        """Return a percentile of the residuals' lengths in one run, as (1 or 2,)."""
        return np.percentile(norm(self.residuals)[:, rows & self.pair.near], percentile, axis=1)

    @property
    def least_stray(self) -> Floats:
        """No row strays within the noise of ordinary mocap, or a ruler's step on each axis."""
        least = np.maximum(self.pair.observations.least_outlier, (np.sqrt(3) * self.pair.step_m, 0))
        return np.asarray(least[: len(self.residuals)])

    def most_scatter(self, rows: Bools, percentile: int) -> Floats:
        """Return the `scatter` that one run may have if it is like the other."""
        counts = (np.sum(each & self.pair.near) for each in (rows, ~rows))
        ratio = max(_RATIOS[percentile], np.sqrt(fdtri(*counts, 1 - 1 / _ODDS)))
        return np.asarray(np.maximum(ratio * self.scatter(~rows, percentile), self.least_stray))

    def strays(self, rows: Bools) -> int | None:
        """Return the lowest percentile at which one run scatters more than the other, if any."""
        over = (p for p in _RATIOS if np.any(self.scatter(rows, p) > self.most_scatter(rows, p)))
        return next(over, None)

    def gain_over(self, other: Difference) -> float:
        """Return the log of how much likelier the held-out residuals are than in another fit.

        They are taken to have Cauchy's density, which in space is ``(1 + |r / s|^2)^-2``.
        """
        scale = self.fit.model.misfit()[:, None]
        own, others = (np.log1p((norm(each.residuals) / scale) ** 2) for each in (self, other))
        return float(2 * np.sum(others - own))

    def beyond_frames(self, basis: Floats) -> Floats:
        """Take from a basis at `rows` whatever a new calibration could have done as well."""
        if self.pair.same_frames or self.during.sum() < self.pair.later.sum():
            return basis
        model = self.fit.model
        frames = np.concatenate([*rigid_motions(model.predicted).values()], axis=-1)
        frames, scales = frames[: len(basis), self.rows], model.misfit()[:, None, None, None]
        A, B = ((each / scales).reshape(-1, each.shape[-1]) for each in (frames, basis))
        return np.asarray(basis - frames @ np.linalg.lstsq(A, B, rcond=1e-6)[0])


def fit_difference(pair: RunPair, during: Bools) -> Difference:
    """Fit both runs, with the terms of a change on some of the later one's rows."""
    observations, later = pair.observations, pair.later
    start = solve([observations], FRAMES).model
    field, rigid = (
        smooth_field(places(start.predicted), 2 * pair.reach_m),
        rigid_motions(start.predicted),
    )
    shared = [Displacement("the field", _MOVE_M, field)]
    changes = {"the later field": (_MOVE_M, field)}
    causes: dict[Parameter, Floats] = {}
    if not pair.same_frames:
        shared += [Displacement(f"the new {n}", np.inf, b).during(later) for n, b in rigid.items()]
    # No calibration changes within a run.
    if pair.same_frames or during.sum() < later.sum():
        changes |= {name: (_MOVE_M, basis) for name, basis in rigid.items()}
        # Without the chain, a shifted joint cannot be told from a moved frame.
        causes |= {Parameter(name): basis for name, basis in rigid.items() if observations.arm}
    if pair.velocity.any():
        lag = pair.velocity[..., None]
        shared.append(Displacement("the delay", np.inf, lag))
        if pair.same_delay:
            changes["the later delay"], causes[Parameter("delay")] = (_DELAY_S, lag), lag
        else:
            shared.append(Displacement("the new delay", np.inf, lag).during(later))
    if observations.arm:
        changes["the joints"] = _SHIFT_RAD, start.twists
        names = observations.arm.chain.joint_names
        causes |= {Parameter("joint", n): start.twists[..., i : i + 1] for i, n in enumerate(names)}
    terms = [Displacement(name, *each).during(during) for name, each in changes.items()]
    fit = fit_flaws([observations], [*FRAMES, *shared, *terms], ROBOT_FLAWS, start.values, "wide")
    return Difference(pair, during, fit, terms, causes)


def rms(vectors: Floats) -> Floats:
    """Return the root mean square of the lengths of (..., n, 3) vectors."""
    return np.asarray(np.sqrt(np.mean(np.sum(vectors**2, axis=-1), axis=-1)))
