"""Doctor's examination as text, as JSON, and as a parameter file to start from."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from nino_pose_verify.doctor import Examination
from nino_pose_verify.doctor.tf_health import EdgeSummary
from nino_pose_verify.errors import listing
from nino_pose_verify.settings.kinds import changed_values
from nino_pose_verify.settings.parameter_files import format_parameter_file
from nino_pose_verify.wording import counted

STARTER_FILE = "settings.yaml"

#: What the starter file proposes for the settings that have no default.
_PROPOSED = {
    "pose_convention": "rep103",
    "position_tolerance_m": 0.01,
    "orientation_tolerance_deg": 3.0,
}


def doctor_text(examination: Examination) -> str:
    """Return every section, then the count of what needs attention."""
    out = []
    for section, lines in examination.sections.items():
        out.append(section)
        if section == "tf":
            out += [f"  {row}" for row in tree_drawing(examination.edges)]
        for line in lines:
            out.append(f"  {line.level:<8} {line.message}")
            out += [f"  {'':<8} {line.remedy}"] * bool(line.remedy)
        out.append("")
    failures, warnings = examination.count("failure"), examination.count("warning")
    return "\n".join([*out, f"{counted(failures, 'failure')}, {counted(warnings, 'warning')}."])


def doctor_document(examination: Examination) -> dict[str, Any]:
    """Return what ``doctor --json`` prints."""
    return {
        "format_version": 1,
        "lines": [
            {"section": section, **asdict(line)}
            for section, lines in examination.sections.items()
            for line in lines
        ],
        "frames": {
            edge.child: {"parents": edge.parents, "rate_hz": edge.timing and edge.timing.rate_hz}
            for edge in examination.edges
        },
        "candidates": examination.choices,
        "settings": examination.settings.as_dict(),
    }


def starter_file(examination: Examination) -> str:
    """Return the settings given so far, with a first candidate for each open choice."""
    values = changed_values(examination.settings)
    comments = ["A parameter file to start from. Check each value before you rely on it."]
    for setting, candidates in examination.choices.items():
        # Any end of the tree could be a marker body, so none is proposed.
        if setting != "mocap_frame":
            values[setting] = candidates[0]
        if len(candidates) > 1 or setting == "mocap_frame":
            comments.append(f"Candidates for {setting}: {listing(candidates, 30)}.")
    if "position_tolerance_m" not in values:
        comments.append("The tolerances suit hobby servos. Set the ones that your task needs.")
    proposed = {name: value for name, value in _PROPOSED.items() if name not in values}
    return format_parameter_file(values | proposed, comments)


def tree_drawing(edges: Sequence[EdgeSummary]) -> list[str]:
    """Return the tree, a frame a line, each under its first parent and with its rate."""
    children: dict[str, list[EdgeSummary]] = {}
    for edge in edges:
        children.setdefault(edge.parents[0], []).append(edge)
    roots = sorted(children.keys() - {edge.child for edge in edges}, reverse=True)
    rows, pending = [], [(root, root, "") for root in roots]
    while pending:
        frame, row, indent = pending.pop()
        rows.append(row)
        for number, edge in enumerate(reversed(children.get(frame, []))):
            branch, below = ("|- ", "|  ") if number else ("`- ", "   ")
            rate = f"{edge.timing.rate_hz:.3g} Hz" if edge.timing else "static"
            pending.append((edge.child, f"{indent}{branch}{edge.child}  ({rate})", indent + below))
    return rows
