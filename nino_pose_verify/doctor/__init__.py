"""Check a recording, or a few seconds of the live system, before a lab trusts it."""

from nino_pose_verify.doctor.examination import Examination, Gripper, examine
from nino_pose_verify.doctor.lines import Line, LiveFacts

__all__ = ["Examination", "Gripper", "Line", "LiveFacts", "examine"]
