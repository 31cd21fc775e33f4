"""Say why a verification does not pass, and which settings would correct it."""

from nino_pose_verify.diagnosis.causes import correctable_wiring, diagnose, gross_mistakes
from nino_pose_verify.diagnosis.sources.faults import SOURCE_KINDS

__all__ = ["SOURCE_KINDS", "correctable_wiring", "diagnose", "gross_mistakes"]
