"""Fit the frames again, together with the robot's flaws, so that they do not bend to hide them."""

from dataclasses import replace

import numpy as np

from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.solver import Estimate, solve
from nino_pose_verify.estimation.terms import FLAWS
from nino_pose_verify.pipeline.segment import Segment

#: A real robot's residuals agree with their neighbours', so more observations would add little.
_MOST_OBSERVATIONS = 1000
#: In metres and radians: no instrument is better, and exact data would swamp the priors.
_NOISE_FLOOR = np.array([5e-6, 2e-5])
_MOST_STEPS, _SETTLED = 12, 0.02


def with_flaws(alone: Estimate, segment: Segment) -> tuple[Estimate, str]:
    """Return the fit that goes on from one of the frames alone, and its ``calibration_chain``.

    Without a chain from a model or from tf, that is the given fit.
    """
    some = alone.model.observations.thinned(_MOST_OBSERVATIONS)
    (arm, robot), chain = Arm.of(segment.feedback, some.robot), "model"
    if arm is None:
        arm, chain = Arm.of_links(segment.links, robot), "tf"
    if arm is None:
        return alone, "none"
    some = replace(some, robot=robot, arm=arm.following(robot.poses), noise_floor=_NOISE_FLOOR)
    terms = [*alone.system.columns, *(term for each in FLAWS for term in each.candidates(some))]
    estimate = solve(
        some, terms, alone.model.values, learns=True, most_steps=_MOST_STEPS, settled=_SETTLED
    )
    return estimate, chain
