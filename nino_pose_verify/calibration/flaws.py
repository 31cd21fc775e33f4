"""Fit the frames again, together with the robot's flaws, so that they do not bend to hide them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.block import Block
from nino_pose_verify.estimation.evidence import Widths
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.solver import Estimate, solve
from nino_pose_verify.estimation.terms import FLAWS, Term
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose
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


def once_corrected(fit: Estimate, terms: Sequence[Term]) -> Estimate:
    """Return the fit that a calibration would make of a robot whose fitted flaws are corrected.

    How large a robot's flaws are says how far the frames may have bent to hide some. That no
    longer holds of those that a model has taken up.
    """
    lab, blocks = {term: fit.stack.values[term] for term in terms}, []
    for flawed, sound in zip(fit.stack.models, fit.stack.under(lab).models, strict=True):
        X_MB = flawed.block.X_MB
        was, now = (flawed.X_WM.inverse() @ each.predicted for each in (flawed, sound))
        turned = X_MB @ was.inverse() @ now if flawed.block.has_orientation else X_MB
        moved_m = X_MB.position_m + now.position_m - was.position_m
        blocks.append(flawed.block.measuring(Pose(moved_m, turned.quaternion_xyzw)))
    return fit_flaws(blocks, terms, FLAWS, lab, "wide")
