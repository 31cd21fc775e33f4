"""Rewrite the tables of checks, finding kinds and launch arguments in docs/reference."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from nino_pose_verify.data.descriptions import CHECK_RULES, REMEDIES
from nino_pose_verify.nodes.launching import arguments, drivers
from nino_pose_verify.remarks import remark
from nino_pose_verify.report.html.page import _CHECK_TITLES as CHECK_TITLES
from nino_pose_verify.settings.fields import CHECKS
from nino_pose_verify.verdict import commanded

ROOT = Path(__file__).resolve().parent.parent
REFERENCE = ROOT / "docs" / "reference"
BEGIN, END = "<!-- tools/verdict_pages.py writes this table. -->\n", "<!-- End. -->\n"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(row)} |\n" for row in (headings, *rows))
    return "".join([head, "|---" * len(headings) + "|\n", *body])


def checks() -> str:
    names = (*CHECKS, commanded.CHECK)
    rows = [(f"`{name}`", CHECK_TITLES[name], CHECK_RULES[name]) for name in names]
    return table(("Check", "Question", "Rule"), rows)


def kinds() -> str:
    causes = {kind: remark(f"cause_{kind}", joints=()) for kind in REMEDIES}
    rows = [(f"`{k}`", f"{c[0].upper()}{c[1:]}.", REMEDIES[k]) for k, c in causes.items()]
    return table(("Kind", "Cause", "Remedy"), rows)


def declared(launch_file: Path) -> Sequence[arguments.Argument]:
    """Return a launch file's ARGUMENTS but for the settings. Importing the file would need ROS."""
    (value,) = (
        node.value
        for node in ast.parse(launch_file.read_text(encoding="utf-8")).body
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "ARGUMENTS"
    )
    names = vars(arguments) | {"drivers": drivers, "SimSettings": None}
    return tuple(eval(ast.unparse(value), names | {"setting_arguments": lambda *_: ()}))


def meaning(by_file: dict[str, str]) -> str:
    """Return the sentences that the launch files share once, and then each file's own."""
    sentences = {file: re.split(r"(?<=\.) ", text) for file, text in by_file.items()}
    first = next(iter(sentences.values()))
    said = [s for s in first if all(s in others for others in sentences.values())]
    own = {file: [s for s in each if s not in said] for file, each in sentences.items()}
    return " ".join([*said, *(f"({file}) {' '.join(rest)}" for file, rest in own.items() if rest)])


def launch_arguments() -> str:
    paths = sorted((ROOT / "launch").glob("*.launch.py"))
    helps: dict[str, dict[str, str]] = defaultdict(dict)
    for path in paths:
        for each in declared(path):
            name = f"`{each.name}:={each.default}`" if each.default else f"`{each.name}`"
            helps[name][path.name.removesuffix(".launch.py")] = each.help
    rows = [
        (name, "all" if len(by_file) == len(paths) else ", ".join(by_file), meaning(by_file))
        for name, by_file in helps.items()
    ]
    return table(("Argument and default", "In", "Meaning"), rows)


def pages() -> dict[Path, str]:
    """Return each page with its table up to date."""
    tables = {"verdict.md": checks(), "findings.md": kinds(), "ros.md": launch_arguments()}
    texts = {}
    for name, rows in tables.items():
        before, rest = (REFERENCE / name).read_text(encoding="utf-8").split(BEGIN)
        _, after = rest.split(END)
        texts[REFERENCE / name] = f"{before}{BEGIN}\n{rows}\n{END}{after}"
    return texts


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
