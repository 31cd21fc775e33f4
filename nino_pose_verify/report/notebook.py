"""What a notebook shows of each result: its outcome and its main figures."""

from nino_pose_verify.data.calibration_results import CalibrationResult
from nino_pose_verify.data.change_results import CompareResult
from nino_pose_verify.data.identification_results import IdentificationResult
from nino_pose_verify.data.results import VerificationResult
from nino_pose_verify.data.summary import summary_of
from nino_pose_verify.data.survey_results import SurveyResult
from nino_pose_verify.report import calibration, changes, survey, terminal
from nino_pose_verify.report.identify import sentences, tables
from nino_pose_verify.report.tables import statistics_table
from nino_pose_verify.wording import paragraphs

summary_of.register(CompareResult, changes.changes_summary)
summary_of.register(SurveyResult, survey.survey_summary)


@summary_of.register
def _verification(result: VerificationResult) -> str:
    said = [terminal.headline(result), *(f"  {reason}" for reason in result.reasons)]
    findings = terminal.finding_lines(result.findings)
    return paragraphs([said, findings, statistics_table(result).lines()])


@summary_of.register
def _calibration(result: CalibrationResult) -> str:
    said, frames = calibration.calibration_headline(result), calibration.frames_table(result)
    return paragraphs([[said], frames.lines(), calibration.time_lines(result)])


@summary_of.register
def _identification(result: IdentificationResult) -> str:
    return paragraphs([[sentences.headline(result)], tables.models_table(result).lines()])
