"""What a live verifier knows of its run beside the rows."""

from dataclasses import dataclass, field

from nino_pose_verify.data.comparison import RunInfo
from nino_pose_verify.data.results import Finding, Hold
from nino_pose_verify.settings import Settings


@dataclass(frozen=True)
class LiveRun:
    """With the rows, this gives the result: at the end, meanwhile, or after a power cut."""

    settings: Settings
    run_info: RunInfo = field(default_factory=RunInfo)
    inputs: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    obstacles: tuple[str, ...] = ()
    """Why samples were refused or not judged, a sentence each."""
    findings: tuple[Finding, ...] = ()
    captures: tuple[Hold, ...] = ()
    ended: bool = False
    """Whether the verifier came to its end, so that no rows are missing."""
    is_void: bool = False
    """Whether one of the obstacles rules out a pass."""
