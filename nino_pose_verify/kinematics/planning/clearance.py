"""Whether postures and motions keep a robot clear of the surfaces around it, and of itself.

Each gap, between two parts or between a part and a surface, has a size that it must keep. Every
planner asks here.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import Bools, Floats
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.kinematics.planning.body import Body, parts_of
from nino_pose_verify.kinematics.planning.support import Support, Surface
from nino_pose_verify.kinematics.planning.trajectory import anywhere
from nino_pose_verify.wording import MM

#: The default margin, as a share of the arm's reach: what a joint that is 3 degrees off does. An
#: arm's links have about that radius too. It is rounded to 5 mm, and is 10 mm at least.
_SHARE_OF_REACH, _ROUND_M, _SMALLEST_M = 0.05, 0.005, 0.01
#: A motion is tested at steps of half the margin. What passes by between two steps is then at most
#: 1/32 nearer than at either, which this factor covers.
_BETWEEN_STEPS = 1.05
#: A gap that is already narrow, in a given posture or in most, may shrink to this share.
_NO_NEARER = 0.9
_ROUNDING_M = 1e-6
#: So many gaps are worked out at a time.
_BATCH = 1_000_000
_STRIDE = 12


class BlockedError(InputError):
    """A posture or a motion that is needed cannot be made, or would not keep clear."""


@dataclass(frozen=True)
class Margins:
    """What a plan keeps clear of, and by how much."""

    surfaces: tuple[Surface, ...]
    margin_m: float
    link_radius_m: float | None
    """How far a link of unknown outline is taken to reach beyond its core. None without any."""
    assumed_joints: tuple[str, ...]
    """The still joints whose positions were not given."""


class Clearance:
    """The gaps that the ``moving`` joints of a chain change. q holds all of the chain's joints.

    The model's other joints are at ``still``, or as near 0 as their limits allow. In each array of
    gaps, the heights over the surfaces come first, and then the pairs of parts.
    """

    def __init__(
        self,
        model: RobotModel,
        chain: KinematicChain,
        moving: Collection[str],
        still: Mapping[str, float],
        tool_m: Floats,
        support: Support,
        margin_m: float | None = None,
        link_radius_m: float | None = None,
    ) -> None:
        names = chain.joint_names
        arm = [name for name in names if name not in support.legs]
        support.refuse_to_move(moving, chain)
        self._parts = parts = parts_of(model, chain.source, tool_m, masses=link_radius_m is None)
        self._body, self._surfaces = Body(model, parts, names, still), support.surfaces
        # Postures of the whole arm show its build, and those of the moving joints a plan's choice.
        drawn = anywhere(chain.joints)
        posture = np.array([model.position(joint, still) for joint in chain.joints])
        built, planned = (
            np.where([name in some for name in names], drawn, posture) for some in (arm, moving)
        )
        speeds = self._body.speeds(built)
        self._levers = speeds.max(axis=1)
        lines = np.array([part.is_line for part in parts])
        turns = [joint.angular and joint.name in arm for joint in chain.joints]
        reach_m = speeds[turns][:, lines].max(initial=0)

        usual_m = max(_ROUND_M * round(_SHARE_OF_REACH * reach_m / _ROUND_M), _SMALLEST_M)
        margin_m = usual_m if margin_m is None else margin_m
        link_radius_m = usual_m if link_radius_m is None else link_radius_m
        guessed = np.array([part.shape.guessed for part in parts])

        body, on_chain = self._body.rigid(moving), {step.link for step in chain.steps}
        # A still joint of the arm may be taken to be where it cannot, so its links count too.
        posed = (self._body.rigid(arm) > 0) & lines & [part.link in on_chain for part in parts]
        self._lifted = np.flatnonzero((body > 0) | posed)
        self._heights = len(self._surfaces) * len(self._lifted)
        self._a, self._b = np.nonzero(body[:, None] > body)
        self._radii_m = self._per_gap(np.array([part.shape.radius_m for part in parts]))
        # A box or a cylinder is coarse at a joint, where the real link is cut away.
        self._coarse_m = usual_m * (self._per_gap(~lines) > 0)
        jointed = self._body.jointed(self._a, self._b) & ~(lines[self._a] & lines[self._b])
        self._jointed = np.append(np.zeros(self._heights, dtype=bool), jointed)
        self._stated = stated = self._per_gap(guessed & ~lines) == 0

        counts = self._per_gap(body > 0) > 0
        least_m = np.where(counts, _BETWEEN_STEPS * margin_m, 0.0)
        full_m = least_m + link_radius_m * self._per_gap(guessed) * counts
        # Where the still joints leave less than the margin, half of it will do, and is then stated.
        stated_m = np.where(stated, self._possible_m(built, least_m, least_m), -np.inf)
        self._need_m = np.maximum(self._possible_m(planned, full_m, least_m), stated_m / 2)
        kept_m = self._need_m[counts & (stated_m == least_m)].min(initial=np.inf) / _BETWEEN_STEPS
        others = [j.name for j in model.independent_joints if j.name not in {*moving, *still}]
        self.margins = Margins(
            support.surfaces,
            margin_m if kept_m + _ROUNDING_M > margin_m else math.floor(kept_m * 1000) / 1000,
            link_radius_m if guessed.any() else None,
            tuple(sorted(others, key=lambda name: name not in names)),
        )
        self._least_m = np.minimum(self._need_m, least_m)
        """What is left of the need without the guessed thickness."""
        close = (self._coarse_m > 0) & (self._need_m < min(usual_m, margin_m))
        close &= stated_m < least_m
        touching_m = np.where(stated & ~self._jointed, 2 * _ROUNDING_M, -np.inf)
        self._eased_m = np.where(close, np.minimum(self._need_m, touching_m), self._need_m)
        self._step_m = min(margin_m, usual_m) / 2

    def at(self, q: Floats) -> Bools:
        """Return which of the postures (n, joints) are clear."""
        kept = [(gaps_m >= self._need_m - _ROUNDING_M).all(axis=1) for gaps_m in self._gaps_m(q)]
        return np.concatenate([np.zeros(0, dtype=bool), *kept])

    def blocked_on(self, path: Floats) -> Floats:
        """Return some postures that are not clear, if any, on straight moves through a path."""
        # Between two steps, no point of the robot moves further than ``_step_m``.
        gone_m = np.append(0, np.cumsum(np.abs(np.diff(path, axis=0)) @ self._levers))
        marks_m = np.linspace(0, gone_m[-1], int(gone_m[-1] / self._step_m) + 2)
        q = np.column_stack([np.interp(marks_m, gone_m, each) for each in path.T])
        # A few of the steps find most obstacles.
        for some in (q[::_STRIDE], q) if len(q) > 4 * _STRIDE else (q,):
            if len(blocked := some[~self.at(some)]):
                break
        return np.asarray(blocked)

    def allowing(self, q: Floats, what: str, remedy: str) -> Clearance:
        """Return this with less guessed thickness, where postures that the user chose need that.

        Raises, naming them as ``what``, if they do not keep the margin itself.
        """
        least_m = np.minimum(self._least_m, self._eased_m)
        bare = self._needing(least_m)
        if not bare.at(q).all():
            raise bare.refusal(q, f"{what} is not clear", remedy)
        return self._needing(np.maximum(self._narrowed_m(q), least_m))

    def eased(self) -> Clearance:
        """Return this with less between the shapes that are always close, as at a shoulder.

        The model's own may then come up to each other, and guessed boxes, which are often at fault
        there, do not count. Centre lines and their thickness still do.
        """
        return self._needing(np.minimum(self._need_m, self._eased_m))

    def leaving(self, q: Floats) -> Clearance:
        """Return this for a move away from where the robot is, which may be inside the margin."""
        # A hand that rests on the table is never exactly on it.
        deepest_m = np.full(len(self._need_m), -np.inf)
        lines = np.flatnonzero(self._of_heights([part.is_line for part in self._parts]))
        deepest_m[lines] = np.minimum(self._least_m[lines], 0) - _SMALLEST_M
        if not (sunk := self._needing(deepest_m)).at(q[None]).all():
            problem = "the robot cannot be where its joints say"
            raise sunk.refusal(q[None], problem, "Check the model and joint_units")
        return self._needing(self._narrowed_m(q[None]))

    def refusal(self, q: Floats, problem: str, remedy: str) -> BlockedError:
        """Return an error that names the gap which the postures (n, joints) most fall short of."""
        if not len(q := q[~self.at(q)]):
            return BlockedError(f"{problem}. {remedy}, or lower --clearance-m.")
        gaps_m = np.vstack(list(self._gaps_m(q[:: len(q) // 200 + 1])))
        short = gaps_m < self._need_m - _ROUNDING_M
        # Of the gaps that are short most often, the one that is so by the most.
        shortfall_m = np.where(short, self._need_m - gaps_m, 0).max(axis=0)
        gap = int(np.lexsort((shortfall_m, short.sum(axis=0)))[-1])
        size_m = float(gaps_m[:, gap].min())
        if gap < self._heights:
            surface, lifted = divmod(gap, len(self._lifted))
            link = self._parts[self._lifted[lifted]].link
            other = f"the surface ({self._surfaces[surface]})"
            hit = f"goes {MM.fixed(-size_m, 0)} mm through"
            advice = " If the surface is elsewhere, give --surface."
        else:
            link, name = (self._parts[end[gap - self._heights]].link for end in (self._a, self._b))
            other, hit = repr(name), "runs into"
            advice = " Give any joint that stays still in --posture." * bool(
                self.margins.assumed_joints
            )
        if size_m > 0:
            hit = f"comes within {math.floor(1000 * (size_m + _ROUNDING_M))} mm of"
            other += f", and must keep {math.ceil(1000 * self._need_m[gap])} mm"
            thinner = " or --link-radius-m" * bool(self._need_m[gap] > self._least_m[gap])
            advice += f" To go nearer, lower --clearance-m{thinner}."
        return BlockedError(f"{problem}: {link!r} {hit} {other}. {remedy}.{advice}")

    def _per_gap(self, own: ArrayLike) -> Floats:
        """Return the sum of the parts' own values (parts,) on the two sides of each gap."""
        values = np.asarray(own, np.float64)
        return np.append(self._of_heights(values), values[self._a] + values[self._b])

    def _of_heights(self, values: ArrayLike) -> Floats:
        return np.tile(np.asarray(values, np.float64)[self._lifted], len(self._surfaces))

    def _needing(self, need_m: Floats) -> Clearance:
        other = copy.copy(self)
        other._need_m = need_m
        return other

    def _narrowed_m(self, q: Floats) -> Floats:
        gaps_m = np.vstack(list(self._gaps_m(q))).min(axis=0)
        nearer_m = gaps_m - (1 - _NO_NEARER) * np.abs(gaps_m)
        return np.where(gaps_m < self._need_m, nearer_m, self._need_m)

    def _possible_m(self, q: Floats, wanted_m: Floats, least_m: Floats) -> Floats:
        """Return how much of each gap can be asked for, going by the postures (n, joints).

        Parts that are built close together, as at a joint, cannot have what is wanted. They keep
        about what nine postures in ten give them, or half of what they have when well apart, less
        any coarseness. Shapes that have nothing left overlap by design, and their lines count.
        """
        gaps_m = np.vstack(list(self._gaps_m(q, 2 * wanted_m + self._coarse_m)))
        narrow_m, wide_m = np.quantile(gaps_m, (0.1, 0.9), axis=0)
        heights_m = gaps_m[:, : self._heights]
        wide_m[: self._heights] = heights_m.max(axis=0)
        half_m = np.maximum((wide_m - self._coarse_m) / 2, _NO_NEARER * narrow_m)
        # Across one joint, its limits are the better guide, so such shapes only stay apart.
        tight = self._jointed & (half_m < wanted_m)
        half_m[tight] = np.minimum(half_m, np.maximum(_NO_NEARER * narrow_m, 2 * _ROUNDING_M))[
            tight
        ]
        possible_m = np.where(narrow_m >= wanted_m, np.inf, np.where(half_m > 0, half_m, -np.inf))
        # The margin itself holds wherever the model's own shapes can keep it with some to spare.
        spare_m = np.where(np.arange(len(wide_m)) < self._heights, 0, least_m / 2 + self._coarse_m)
        can = self._stated & ~self._jointed & (wide_m >= least_m + spare_m)
        possible_m[can] = np.maximum(possible_m, least_m)[can]
        # Only the mount may be beyond a surface: what cannot leave it, apart from the tool centre.
        lines = self._of_heights([part.is_line for part in self._parts]) > 0
        sure = self._of_heights([not part.shape.guessed for part in self._parts]) > 0
        tool = self._of_heights(np.arange(len(self._parts)) == len(self._parts) - 1) > 0
        rises = np.ptp(heights_m, axis=0) > _ROUNDING_M
        free = np.flatnonzero(tool | (lines & rises) | (sure & (heights_m.max(axis=0) > 0)))
        possible_m[free] = possible_m[free].clip(0)
        return np.asarray(np.minimum(wanted_m, possible_m))

    def _gaps_m(self, q: Floats, enough_m: Floats | None = None) -> Iterator[Floats]:
        """Yield the gaps, for some postures at a time. Over ``enough_m`` they are lower bounds."""
        enough_m = (self._need_m if enough_m is None else enough_m) + self._radii_m
        rows = _BATCH // (len(self._a) + 10 * len(self._parts)) + 1
        for start in range(0, len(q), rows):
            cores = self._body.at(q[start : start + rows])
            lifted = cores[:, self._lifted]
            heights_m = [lifted.lowest(np.array(s.normal)) - s.offset_m for s in self._surfaces]
            apart_m = cores.apart(self._a, self._b, enough_m[self._heights :])
            yield np.hstack([*heights_m, apart_m]) - self._radii_m
