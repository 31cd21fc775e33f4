"""Doctor's examination as text, as JSON, and as a parameter file to start from."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from nino_pose_verify.doctor import Examination, Gripper
from nino_pose_verify.doctor.tf_health import EdgeSummary
from nino_pose_verify.errors import listing
from nino_pose_verify.settings.fields import NEVER_SAVED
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
    drawn_in = next((title for title in examination.sections if title.split()[0] == "tf"), "")
    for section, lines in examination.sections.items():
        out.append(section)
        if section == drawn_in:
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
        **_gripper_document(examination.grippers[0]),
        "grippers": list(map(_gripper_document, examination.grippers)),
    }


def _gripper_document(gripper: Gripper) -> dict[str, Any]:
    return {"candidates": gripper.choices, "settings": gripper.settings.as_dict()}


def starter_file(examination: Examination) -> str:
    """Return the settings given so far and what was found, with a section for each gripper."""
    comments = ["A parameter file to start from. Check each value before you rely on it."]
    drafts = {each.settings.namespace: _draft(each) for each in examination.grippers}
    (first, _), *_ = drafts.values()
    shared = {k: v for k, v in first.items() if all(d.get(k) == v for d, _ in drafts.values())}
    if any("position_tolerance_m" not in values for values, _ in drafts.values()):
        comments.append("The tolerances suit hobby servos. Set the ones that your task needs.")
    proposed = {name: value for name, value in _PROPOSED.items() if name not in shared}
    if len(drafts) == 1:
        return format_parameter_file(shared | proposed, [*comments, *drafts.popitem()[1][1]])
    text = format_parameter_file(shared | proposed, comments)
    for namespace, (values, remarks) in drafts.items():
        own = {k: v for k, v in values.items() if k not in (*shared, "namespace")}
        text += format_parameter_file(own, remarks, namespace)
    return text


def _draft(gripper: Gripper) -> tuple[dict[str, Any], list[str]]:
    """Return a gripper's values and remarks. One of several bodies is never chosen by its name."""
    values, choices = changed_values(gripper.settings), gripper.choices
    values.pop(NEVER_SAVED, None)
    if gripper.is_paired:
        remarks = ["The frame and the measured body were paired by their motion."]
        if gripper.settings.has_base_body:
            remarks.append("The base body must stay fixed to reference_frame. The robot may walk.")
        return values, remarks
    is_sole = all(len(choices.get(name, ())) <= 1 for name in ("mocap_topic", "mocap_body"))
    remarks = []
    for setting, candidates in choices.items():
        # Any end of the tree could be a marker body.
        if not setting.startswith("mocap_") or (is_sole and setting != "mocap_frame"):
            values[setting] = candidates[0]
        if len(candidates) > 1 or setting not in values:
            remarks.append(f"Candidates for {setting}: {listing(candidates, 30)}.")
    return values, remarks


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
