"""Verify a robot's gripper pose against motion capture.

The names in ``__all__`` are public. Subpackages are internal.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nino_pose_verify.api import calibrate, compare, identify, survey, verify, write_report
    from nino_pose_verify.data.calibration_results import CalibrationResult
    from nino_pose_verify.data.change_results import CompareResult
    from nino_pose_verify.data.identification_results import IdentificationResult
    from nino_pose_verify.data.results import VerificationResult
    from nino_pose_verify.data.series import PoseSeries
    from nino_pose_verify.data.survey_results import SurveyResult
    from nino_pose_verify.errors import CannotFitError, InputError
    from nino_pose_verify.geometry.pose import Pose
    from nino_pose_verify.settings import Settings

__version__ = "0.2.0"
__all__ = [
    "CalibrationResult",
    "CannotFitError",
    "CompareResult",
    "IdentificationResult",
    "InputError",
    "Pose",
    "PoseSeries",
    "Settings",
    "SurveyResult",
    "VerificationResult",
    "calibrate",
    "compare",
    "identify",
    "survey",
    "verify",
    "write_report",
]

_MODULES = {
    "CalibrationResult": "data.calibration_results",
    "CannotFitError": "errors",
    "CompareResult": "data.change_results",
    "IdentificationResult": "data.identification_results",
    "InputError": "errors",
    "Pose": "geometry.pose",
    "PoseSeries": "data.series",
    "Settings": "settings",
    "SurveyResult": "data.survey_results",
    "VerificationResult": "data.results",
    "calibrate": "api",
    "compare": "api",
    "identify": "api",
    "survey": "api",
    "verify": "api",
    "write_report": "api",
}


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that ``nino-verify --help`` starts at once."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    importlib.import_module(f"{__name__}.report.notebook")  # It gives each result its summary.
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
