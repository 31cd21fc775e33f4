"""One result for several grippers. A text in place of a gripper's result is its error."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nino_pose_verify import __version__
from nino_pose_verify.data.results import VerificationResult
from nino_pose_verify.formats.output import write_text
from nino_pose_verify.formats.result_folder import DOCUMENT_FILE, FORMAT_VERSION
from nino_pose_verify.report.document import result_document
from nino_pose_verify.report.files import write_json
from nino_pose_verify.report.terminal import REPORT_FILE, headline

GripperResults = Mapping[str, VerificationResult | str]


def joint_verdict(results: GripperResults) -> str:
    """Return the worst verdict. A gripper that could not be verified is inconclusive."""
    verdicts = {"inconclusive" if isinstance(r, str) else r.verdict for r in results.values()}
    return next(each for each in ("fail", "inconclusive", "pass") if each in verdicts)


def overview(results: GripperResults) -> dict[str, str]:
    """Return a line on each gripper."""
    return {n: f"ERROR  {r}" if isinstance(r, str) else headline(r) for n, r in results.items()}


def joint_document(results: GripperResults) -> dict[str, Any]:
    """Return the content of their result.json."""
    return {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "verdict": joint_verdict(results),
        "grippers": {
            name: {"error": result} if isinstance(result, str) else result_document(result)
            for name, result in results.items()
        },
    }


def write_joint_results(results: GripperResults, folder: Path) -> None:
    """Write their result.json and report.html into a folder that exists. May raise OSError."""
    from nino_pose_verify.report.html.page import joint_report_html

    write_json(folder / DOCUMENT_FILE, joint_document(results))
    verified = {name: result for name, result in results.items() if not isinstance(result, str)}
    page = joint_report_html(joint_verdict(results), overview(results), verified)
    write_text(folder / REPORT_FILE, page)


def of_grippers(documents: Mapping[str, dict[str, Any]], *shared: str) -> dict[str, Any]:
    """Return the document of a fit's only gripper, or one for all with the keys that they share."""
    first, *others = documents.values()
    keys = ("format_version", "version", *shared)
    return {**{key: first[key] for key in keys}, "grippers": dict(documents)} if others else first


def in_turn(texts: Mapping[str, str]) -> str:
    """Return each gripper's text under its name, unless there is only one."""
    return "\n\n".join(f"== {n} ==\n" * (len(texts) > 1) + text for n, text in texts.items())
