"""What a notebook shows of a result: its outcome and its main figures."""

from html import escape
from typing import Any

from nino_pose_verify.data.calibration_results import CalibrationResult
from nino_pose_verify.data.change_results import CompareResult
from nino_pose_verify.data.identification_results import IdentificationResult
from nino_pose_verify.data.results import VerificationResult
from nino_pose_verify.report import calibration, changes, survey, terminal
from nino_pose_verify.report.identify import sentences, tables
from nino_pose_verify.report.tables import statistics_table
from nino_pose_verify.wording import paragraphs, printable


def short_summary(result: Any) -> str:
    """Return a few lines on any result."""
    if isinstance(result, VerificationResult):
        said = [terminal.headline(result), *(f"  {reason}" for reason in result.reasons)]
        blocks = [said, terminal.finding_lines(result.findings), statistics_table(result).lines()]
    elif isinstance(result, CalibrationResult):
        said = [calibration.calibration_headline(result)]
        blocks = [said, calibration.frames_table(result).lines(), calibration.time_lines(result)]
    elif isinstance(result, IdentificationResult):
        blocks = [[sentences.headline(result)], tables.models_table(result).lines()]
    elif isinstance(result, CompareResult):
        blocks = [[changes.changes_summary(result)]]
    else:
        blocks = [[survey.survey_summary(result)]]
    return printable(paragraphs(blocks))


def summary_html(result: Any) -> str:
    """Return the same as HTML, with the first line in bold."""
    first, _, rest = escape(short_summary(result)).partition("\n")
    return f'<pre style="white-space: pre-wrap"><strong>{first}</strong>\n{rest}</pre>'
