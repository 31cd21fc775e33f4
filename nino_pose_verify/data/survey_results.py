"""The result of a survey, and its parts. Every uncertainty is at 95%."""

from dataclasses import dataclass
from typing import Any

from nino_pose_verify.data.summary import Summarised
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings import Settings

#: How well a known point is taken to be known, unless the user says: a steel rule, read with care.
POINTS_UNCERTAINTY_M = 0.001
#: The same for a rest's orientation: a hand of 60 mm that is seated to half a millimetre.
RESTS_UNCERTAINTY_DEG = 0.5


@dataclass(frozen=True, eq=False)
class OriginSurvey:
    """The mocap origin, from known points."""

    mocap_in_reference: Pose
    covariance: Floats
    """(6, 6): a shift in metres, then a turn in radians about the origin, in the reference axes."""
    labels: tuple[str, ...]
    residuals_m: Floats
    """(n,): how far each point is from where it is known to be."""
    points_uncertainty_m: float
    distances_m: tuple[float, ...]
    """From the middle of the points."""
    uncertainties_m: tuple[float, ...]
    """Of a position at each of those distances, in the worst direction."""
    is_flat: bool
    """Whether the points lie in a plane, so that their mirror image would fit too."""


@dataclass(frozen=True, eq=False)
class PivotSurvey:
    """The tool centre, from pivoting on it."""

    tool_in_body_m: Floats
    covariance: Floats
    """(3, 3), in metres and the axes of the marker body."""
    frames: int
    tilt_rad: float
    """RMS, about the axis that was tilted about least."""
    wander_m: float
    """The tip stayed this near its socket in 95% of the frames."""


@dataclass(frozen=True, eq=False)
class RestsSurvey:
    """The marker's mount, from poses in which the gripper rested at a known place."""

    gripper_in_body: Pose
    covariance: Floats
    """(6, 6): a shift in metres, then a turn in radians, in the axes of the marker body."""
    with_origin: Floats
    """(6, 6): its covariance with a surveyed origin, whose error it makes up for at the rests."""
    labels: tuple[str, ...]
    residuals_m: Floats
    """(n,): how far each rest's mount is from their mean."""
    residuals_rad: Floats | None
    """None for a lone marker."""
    rests_uncertainty_m: float
    rests_uncertainty_rad: float


@dataclass(frozen=True, eq=False)
class BarSurvey:
    """The error of one mocap measurement, from a rigid bar."""

    position_uncertainty_m: float
    orientation_uncertainty_rad: float | None
    """None unless both ends have an orientation."""
    frames: int
    length_m: float
    """As mocap measures it."""
    scale_error: float | None
    """The measured length over the true one, less 1. None if no true length is given."""
    box_m: Floats
    """(2, 3): the lowest and the highest corner of what was swept, in mocap's frame."""


@dataclass(frozen=True)
class SurveyResult(Summarised):
    """What was surveyed. A part that was not is None."""

    settings: Settings
    """The given ones, with the surveyed values."""
    saved: dict[str, Any]
    """The settings that survey.yaml holds."""
    origin: OriginSurvey | None
    pivot: PivotSurvey | None
    bar: BarSurvey | None
    notes: tuple[str, ...]
    rests: RestsSurvey | None = None
