"""The reference pages name every check and kind of finding that the code can give."""

import ast
import re
import runpy
from pathlib import Path

from nino_pose_verify.data import results
from nino_pose_verify.data.descriptions import CHECK_RULES
from nino_pose_verify.estimation.terms import TERMS
from nino_pose_verify.settings.fields import CHECKS
from nino_pose_verify.verdict import commanded

ROOT = Path(__file__).resolve().parent.parent
TOOL = runpy.run_path(str(ROOT / "tools/verdict_pages.py"))


def first_column(table):
    return set(re.findall(r"^\| `(\w+)", table, flags=re.MULTILINE))


def literals(node):
    if isinstance(node, ast.IfExp):
        return literals(node.body) | literals(node.orelse)
    return {node.value} if isinstance(node, ast.Constant) else set()


def names_given_to(class_name):
    """Return the texts that the source passes first, directly or by a variable of the function."""
    found = set()
    for path in (ROOT / "nino_pose_verify").rglob("*.py"):
        if f"{class_name}(" not in (source := path.read_text()):
            continue
        for function in ast.walk(ast.parse(source)):
            nodes = list(ast.walk(function)) if isinstance(function, ast.FunctionDef) else []
            calls = [n for n in nodes if isinstance(n, ast.Call) and n.args]
            for first in (n.args[0] for n in calls if ast.unparse(n.func) == class_name):
                found |= literals(first)
                for node in nodes:
                    if isinstance(node, ast.Assign) and same(node.targets[0], first):
                        found |= literals(node.value)
    return found


def same(one, other):
    return ast.unparse(one) == ast.unparse(other)


def test_the_pages_are_up_to_date():
    for page, text in TOOL["pages"]().items():
        assert page.read_text() == text, "Run tools/verdict_pages.py."


def test_every_check_is_described():
    checks = {*CHECKS, commanded.CHECK, *names_given_to("Check")}
    assert first_column(TOOL["checks"]()) == CHECK_RULES.keys() == checks


def test_every_kind_of_finding_is_described():
    kinds = {results.OLD_MODEL, *(term.kind for term in TERMS), *names_given_to("Finding")}
    assert first_column(TOOL["kinds"]()) == kinds


def test_launch_arguments_are_listed_with_their_files_and_without_the_settings():
    table = TOOL["launch_arguments"]()
    for row in ("| `bag` | replay |", "| `record:=false` | demo, lab |", "| `rqt:=false` | all |"):
        assert row in table
    assert not first_column(table) & {"gripper_frame", "fault"}
