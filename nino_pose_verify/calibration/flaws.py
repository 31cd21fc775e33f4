"""Fit the frames again, together with the robot's flaws, so that they do not bend to hide them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.block import Block
from nino_pose_verify.estimation.evidence import Widths
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.solver import Estimate, solve
from nino_pose_verify.estimation.terms import Term
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.pipeline.segment import Segment

#: A real robot's residuals agree with their neighbours', so more observations would add little.
MOST_OBSERVATIONS = 1000
#: In metres and radians: no instrument is better, and exact data would swamp the priors.
_NOISE_FLOOR = np.array([5e-6, 2e-5])
#: These bound the time. A fit has settled once a step moves it by this share of its noise.
_MOST_STEPS, _SETTLED = 12, 0.02


def with_arm(observations: Observations, segment: Segment) -> tuple[Observations, str]:
    """Return the observations with an arm, and where that is from: model, tf or none."""
    (arm, robot), chain = Arm.of(segment.feedback, observations.robot), "model"
    if arm is None:
        arm, chain = Arm.of_links(segment.links, robot), "tf"
    if arm is None:
        return observations, "none"
    return replace(observations, robot=robot, arm=arm.following(robot.poses)), chain


def fit_flaws(
    blocks: Sequence[Block],
    terms: Sequence[Term],
    flaws: Iterable[type[Term]],
    start: Mapping[Term, Floats],
    widths: Widths = "likely",
) -> Estimate:
    """Fit some terms together with flaws, whose widths are learned."""
    some = [replace(block, noise_floor=_NOISE_FLOOR) for block in blocks]
    terms = [*terms, *(term for each in flaws for term in each.shared_by(some))]
    start = {term: start[term] for term in terms if term in start}
    return solve(some, terms, start, learns=widths, most_steps=_MOST_STEPS, settled=_SETTLED)
