"""Every setting, its kind, and parameter files."""

from nino_pose_verify.settings.fields import Settings

__all__ = ["Settings"]
