"""Say why a verification does not pass, and which settings would correct it."""

from nino_pose_verify.diagnosis.causes import diagnose, gross_mistakes

__all__ = ["diagnose", "gross_mistakes"]
