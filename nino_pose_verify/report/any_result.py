"""The files of any result, for users of Python."""

from pathlib import Path
from typing import Any, TypeVar

from nino_pose_verify.data.calibration_results import CalibrationResult
from nino_pose_verify.data.change_results import CompareResult
from nino_pose_verify.data.identification_results import IdentificationResult
from nino_pose_verify.data.results import VerificationResult
from nino_pose_verify.data.survey_results import SurveyResult
from nino_pose_verify.errors import InputError, WrongTypeError
from nino_pose_verify.formats.output import all_or_none, claim_folder, save_text
from nino_pose_verify.report import calibration, changes, survey
from nino_pose_verify.report.files import RESULT_FILES, write_results
from nino_pose_verify.report.identify import files as identified
from nino_pose_verify.report.terminal import REPORT_FILE

Result = TypeVar("Result")


def write_any(result: object, folder: str | Path) -> Path:
    """Claim the folder, write the files, and return the main one. May raise OSError."""
    if isinstance(result, VerificationResult):
        with all_or_none(path := claim_folder(folder, RESULT_FILES)) as draft:
            write_results(result, draft)
    elif isinstance(result, CompareResult):
        with all_or_none(path := claim_folder(folder, changes.FILES)) as draft:
            changes.write_changes(result, draft)
    elif fits := _grippers(result, IdentificationResult):
        identified.write_identification(fits, path := identified.claim(folder))
    elif frames := _grippers(result, CalibrationResult):
        if not all(map(calibration.is_usable, frames.values())):
            raise InputError("this calibration fits too poorly to be used. See its findings.")
        text = "".join(map(calibration.calibration_file, frames.values()))
        return _saved(folder, calibration.CALIBRATION_FILE, text)
    elif isinstance(result, SurveyResult):
        return _saved(folder, survey.SURVEY_FILE, survey.survey_file(result))
    else:
        wanted = "what verify, calibrate, identify, survey or compare returns"
        raise WrongTypeError("result", result, wanted)
    return path / REPORT_FILE


def _grippers(result: object, kind: type[Result]) -> dict[str, Result]:
    """Return a fit of one gripper or several by namespace, if it is of that kind."""
    each: dict[str, Any] = result if isinstance(result, dict) else {"": result}
    return each if all(isinstance(one, kind) for one in each.values()) else {}


def _saved(folder: str | Path, name: str, text: str) -> Path:
    save_text(path := claim_folder(folder, [name]) / name, text)
    return path
