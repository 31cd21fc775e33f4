"""The files that a verification leaves."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nino_pose_verify.data.results import VerificationResult
from nino_pose_verify.report.document import result_document
from nino_pose_verify.report.suggestion import SUGGESTION_FILE, suggested_settings, suggestion_text
from nino_pose_verify.report.terminal import REPORT_FILE

DOCUMENT_FILE = "result.json"
RESULT_FILES = (DOCUMENT_FILE, "errors.csv", "observations.csv", SUGGESTION_FILE, REPORT_FILE)


def write_results(result: VerificationResult, folder: Path) -> None:
    """Write the files into a folder that exists, the most important first. May raise OSError.

    Each replaces any file of its name, so claim the folder first.
    """
    from nino_pose_verify.report.html.page import report_html
    from nino_pose_verify.report.spreadsheets import errors_csv, observations_csv

    write_document(result, folder)
    write_whole(folder / "errors.csv", errors_csv(result))
    write_text(folder / "observations.csv", observations_csv(result))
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


def write_text(path: Path, text: str) -> None:
    """Write or replace a file, whole or not at all. May raise OSError."""
    # A file name that is not UTF-8 reaches here with surrogates in it.
    write_whole(path, [text.encode(errors="backslashreplace")])


def write_whole(path: Path, pieces: Iterable[bytes]) -> None:
    """Write the file under another name first, so that it is never seen half written."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines(pieces)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
