"""Several grippers in one fit. Each has its own mount and clock, and they share the rest."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.calibration.frames_alone import FramesAlone, folds_in
from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.estimation.arm import Beside, joints_between
from nino_pose_verify.estimation.block import AnyBlock, Block, Names
from nino_pose_verify.estimation.evidence import Widths
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.solver import Estimate, solve
from nino_pose_verify.estimation.stack import Values
from nino_pose_verify.estimation.terms import Term
from nino_pose_verify.estimation.terms.term import LabTerm
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.timeline import bracket
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.limbs import Limbs, that_share
from nino_pose_verify.pipeline.robot.joints import JointTrack
from nino_pose_verify.settings import Settings

#: Grippers share an origin if they agree in these.
_OF_THE_ORIGIN = (
    *("compared_frame", "mocap_origin_frame", "mocap_base_body", "mocap_base_topic"),
    *("mocap_axes", "mocap_inverted"),
)


def origins_of(grippers: Sequence[Settings]) -> list[int]:
    """Return for each gripper the first that has the same origin."""
    keys = [[getattr(each, name) for name in _OF_THE_ORIGIN] for each in grippers]
    return [*map(keys.index, keys)]


def from_one_origin(grippers: Sequence[Settings], keep: Collection[str]) -> list[Settings]:
    """Return the settings with the same start for each origin that is to be fitted."""
    if "mocap_in_reference" in keep:
        return list(grippers)
    return [
        each.replace(mocap_in_reference=grippers[first].mocap_in_reference)
        for each, first in zip(grippers, origins_of(grippers), strict=True)
    ]


def gripper_of(block: Block) -> int:
    """Return whose block of a `Together` this is."""
    return int(block.names.mount.partition(":")[0] or 0)


class Together:
    """A gripper's own names get its number in front, but for the first gripper's."""

    def __init__(self, alones: Sequence[FramesAlone]) -> None:
        self.alones = alones
        self._origins = origins_of([each.takes[0].observations.settings for each in alones])
        self.start: dict[Term, Floats] = {}
        """The values of the frames alone. One that is shared is its first gripper's."""
        for gripper, alone in enumerate(alones):
            for term in alone.terms:
                self.start.setdefault(self.term(gripper, term), alone.estimate.stack.values[term])
        self.terms = [*self.start]

    def term(self, gripper: int, term: Term) -> Term:
        """Return one of a gripper's terms under its name in the fit of all."""
        if not isinstance(term, LabTerm):
            return term
        return replace(term, owner=self._named(gripper, term.belongs_to, term.owner))

    def block(self, gripper: int, block: AnyBlock) -> AnyBlock:
        """Do the same for a block."""
        names = (self._named(gripper, *each) for each in block.names._asdict().items())
        return replace(block, names=Names(*names))

    def lab(self, values: Values) -> Values:
        """Return the values of the frames and the delays alone."""
        return {term: values[term] for term in self.terms}

    def own(self, gripper: int, values: Values) -> Values:
        """Return those of one gripper, under its own names."""
        return {term: values[self.term(gripper, term)] for term in self.alones[gripper].terms}

    def with_one_origin(self) -> list[FramesAlone]:
        """Return each gripper's frames alone, from one fit to all that has no flaws."""
        models = [each.estimate.model for each in self.alones]
        blocks = [self.block(gripper, model.block) for gripper, model in enumerate(models)]
        fit, found = solve(blocks, self.terms, self.start), []
        fold_of = np.concatenate(
            [folds_in(each.estimate.stack, each.stretches) for each in self.alones]
        )
        for gripper, alone in enumerate(self.alones):
            own = solve(
                [models[gripper].block],
                alone.terms,
                self.own(gripper, fit.stack.values),
                most_steps=0,
            )
            folds = [
                self.own(gripper, fit.without(fold_of == i).values) for i in range(len(alone.folds))
            ]
            found.append(replace(alone, estimate=own, folds=folds))
        return found

    def seen_by(
        self, gripper: int, fit: Estimate, learns: Widths | None, *, others: bool = True
    ) -> Estimate:
        """Return a fit of all with one gripper's blocks first, and under its own names."""

        def name(kind: str, joint: str) -> str:
            own = self._prefix(gripper, kind)
            if not own or (kind, joint) == ("place", ""):
                return joint
            return joint.removeprefix(own) if ":" in joint else f"0:{joint}"

        def term(each: Term) -> Term:
            if isinstance(each, LabTerm):
                return replace(each, owner=name(each.belongs_to, each.owner))
            return each

        blocks = []
        for block in sorted(fit.stack.blocks, key=lambda each: gripper_of(each) != gripper):
            if (is_own := gripper_of(block) == gripper) or others:
                names = Names(*(name(*each) for each in block.names._asdict().items()))
                blocks.append(replace(block, names=names, recording=block.recording * is_own))
        values = {term(each): value for each, value in fit.stack.values.items()}
        terms = [t for t in map(term, fit.terms) if others or any(map(t.applies_to, blocks))]
        return solve(blocks, terms, values, learns=learns, most_steps=0)

    def _prefix(self, gripper: int, kind: str) -> str:
        number = self._origins[gripper] if kind in ("origin", "place") else gripper
        return f"{number}:" if number else ""

    def _named(self, gripper: int, kind: str, name: str) -> str:
        return "" if (kind, name) == ("place", "") else self._prefix(gripper, kind) + name


def with_limbs(
    own: Observations, gripper: int, chains: Sequence[KinematicChain], tracks: Sequence[JointTrack]
) -> Observations:
    """Return a gripper's observations with the joints of the chains that share any of its own.

    ``tracks`` are the joints that the same recording has.
    """
    group = next(each for each in that_share(chains) if gripper in each)
    if len(group) == 1 or own.arm is None:
        return own
    limbs, stamps_ns = Limbs([chains[i] for i in group]), own.robot.stamps_ns
    found: dict[str, Floats] = {}
    for track in tracks:
        assert track.samples.joints is not None
        if len(
            known := track.samples[np.flatnonzero(np.isfinite(track.samples.joints).all(axis=1))]
        ):
            assert known.joints is not None
            q = joints_between(
                known.joints, track.chain.angular, bracket(known.stamps_ns, stamps_ns)
            )
            found |= dict(zip(track.chain.joint_names, q.T, strict=True))
    found |= dict(zip(own.arm.chain.joint_names, own.arm.q.T, strict=True))
    if missing := [name for name in limbs.joint_names if name not in found]:
        raise InputError(
            f"a recording of {own.arm.chain.source!r} has no positions of {listing(missing)}, "
            f"whose weight bears on the joints that the grippers share. Record those too."
        )
    q = np.column_stack([found[name] for name in limbs.joint_names])
    return replace(own, arm=replace(own.arm, beside=Beside(limbs.chains, group.index(gripper), q)))
