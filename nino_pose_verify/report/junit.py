"""Results as JUnit XML, which CI servers show as tests."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from nino_pose_verify.data.results import VerificationResult
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.output import write_whole
from nino_pose_verify.report.files import RESULT_FILES
from nino_pose_verify.report.terminal import headline
from nino_pose_verify.wording import printable

_NAME = "nino_pose_verify"
#: An inconclusive check is no pass, so a server must not show it as one.
_TAGS = {"fail": "failure", "inconclusive": "failure", "not_tested": "skipped", "error": "error"}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def claim_junit(path: Path, out: Path | None) -> None:
    """Remove an earlier run's file, which would pass for this one's.

    Any other file is refused, and so is a name that the results in the folder ``out`` may take.
    """
    whole, folder = path.resolve(), out and out.resolve()
    # Results go into subfolders too, whose names have no suffix.
    is_result = whole.name.lower() in RESULT_FILES or not whole.suffix
    if folder and (folder.is_relative_to(whole) or (is_result and whole.is_relative_to(folder))):
        raise InputError(
            f"--junit names {path}, which the results in --out may need. Choose another name, "
            "such as checks.xml."
        )
    if path.exists():
        with path.open("rb") as file:
            start = file.read(200)
        if start and f'<testsuites name="{_NAME}"'.encode() not in start:
            raise InputError(f"{path} exists, and is no JUnit file of nino-verify. Choose another.")
        path.unlink()
    path.parent.mkdir(parents=True, exist_ok=True)


def write_junit(path: Path, results: Sequence[tuple[str, VerificationResult | str]]) -> None:
    """Write a suite for each named result: its verdict, and its checks. A text is an error."""
    root = ElementTree.Element("testsuites", name=_NAME)
    for name, result in results:
        suite = ElementTree.SubElement(root, "testsuite", name=printable(name))
        if isinstance(result, str):
            _add_case(suite, "verdict", "error", result, "")
            continue
        more = [*result.reasons, *(finding.message for finding in result.findings)]
        _add_case(suite, "verdict", result.verdict, headline(result), "\n".join(more))
        for check in result.checks:
            _add_case(suite, check.name, check.outcome, check.detail, "")
    for each in (*root, root):
        each.set("tests", str(len(each.findall(".//testcase"))))
        for count, tag in _COUNTS.items():
            each.set(count, str(len(each.findall(f".//{tag}"))))
    ElementTree.indent(root)
    write_whole(path, [ElementTree.tostring(root, "utf-8", xml_declaration=True), b"\n"])


def _add_case(suite: ElementTree.Element, name: str, outcome: str, said: str, more: str) -> None:
    case = ElementTree.SubElement(suite, "testcase", classname=suite.attrib["name"], name=name)
    text = printable(f"{said}\n{more}".rstrip())
    if tag := _TAGS.get(outcome):
        kind = {} if tag == "skipped" else {"type": outcome}
        ElementTree.SubElement(case, tag, kind, message=printable(said)).text = text
    else:
        ElementTree.SubElement(case, "system-out").text = text
