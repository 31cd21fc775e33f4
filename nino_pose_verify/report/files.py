"""The files that a verification leaves."""

import json
from pathlib import Path
from typing import Any

from nino_pose_verify.data.results import VerificationResult
from nino_pose_verify.formats.output import write_text, write_whole
from nino_pose_verify.formats.result_folder import (
    ARM_FILE,
    DOCUMENT_FILE,
    ERRORS_FILE,
    arm_document,
)
from nino_pose_verify.report.document import result_document
from nino_pose_verify.report.suggestion import SUGGESTION_FILE, suggested_settings, suggestion_text
from nino_pose_verify.report.terminal import REPORT_FILE

RESULT_FILES = (
    DOCUMENT_FILE,
    ERRORS_FILE,
    "observations.csv",
    ARM_FILE,
    SUGGESTION_FILE,
    REPORT_FILE,
)


def write_results(result: VerificationResult, folder: Path) -> None:
    """Write the files into a folder that exists, the most important first. May raise OSError.

    Each replaces any file of its name, so claim the folder first.
    """
    from nino_pose_verify.report.html.page import report_html
    from nino_pose_verify.report.spreadsheets import errors_csv, observations_csv

    write_document(result, folder)
    write_whole(folder / ERRORS_FILE, errors_csv(result))
    write_text(folder / "observations.csv", observations_csv(result))
    if arm := arm_document(result):
        write_text(folder / ARM_FILE, json.dumps(arm, allow_nan=False) + "\n")
    else:
        (folder / ARM_FILE).unlink(missing_ok=True)
    if suggested_settings(result.findings):
        write_text(
            folder / SUGGESTION_FILE, suggestion_text(result.findings, result.settings.namespace)
        )
    else:
        (folder / SUGGESTION_FILE).unlink(missing_ok=True)
    write_text(folder / REPORT_FILE, report_html(result))


def write_document(result: VerificationResult, folder: Path) -> None:
    """Write result.json alone. May raise OSError."""
    write_json(folder / DOCUMENT_FILE, result_document(result))


def write_json(path: Path, document: Any) -> None:
    """Write or replace a file of strict JSON. May raise OSError."""
    write_text(path, json.dumps(document, indent=2, allow_nan=False) + "\n")
