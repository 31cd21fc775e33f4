"""Every remark in the source has a template, and every template a use."""

import ast
import copy
import pickle
from pathlib import Path
from string import Formatter

import pytest

import nino_pose_verify
from nino_pose_verify import remarks
from nino_pose_verify.remarks import TEMPLATES, remark, together, within
from nino_pose_verify.wording import DEG, Amount


def fields_of(template):
    parts = [(name, spec) for _, name, spec, _ in Formatter().parse(template) if name]
    return {name for name, _ in parts if name[0] != "@"}.union(
        *(fields_of(spec) for _, spec in parts)
    )


def codes_of(node):
    """Return the codes that the first argument of a call can be."""
    if isinstance(node, ast.IfExp):
        return codes_of(node.body) + codes_of(node.orelse)
    if isinstance(node, ast.JoinedStr):
        return [code for code in TEMPLATES if code.startswith(node.values[0].value)]
    return [node.value]


@pytest.fixture(scope="module")
def calls():
    return [
        (f"{path.name}:{node.lineno}", node)
        for path in Path(nino_pose_verify.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "remark"
    ]


def test_each_call_gives_the_fields_of_its_template(calls):
    for where, call in calls:
        given, wanted = {each.arg for each in call.keywords}, codes_of(call.args[0])
        if isinstance(call.args[0], ast.JoinedStr):  # Other codes may begin alike.
            assert any(fields_of(TEMPLATES[code]) <= given for code in wanted), where
        else:
            for fields in (fields_of(TEMPLATES[code]) for code in wanted):
                assert given - {None} <= fields if None in given else given == fields, where


def test_no_template_is_unused_or_has_the_code_of_another(calls):
    assert {code for _, call in calls for code in codes_of(call.args[0])} == TEMPLATES.keys()
    modules = [each for each in vars(remarks).values() if hasattr(each, "TEMPLATES")]
    assert sum(len(each.TEMPLATES) for each in modules) + 1 == len(TEMPLATES)


@pytest.mark.parametrize(
    ("template", "value", "text"),
    [
        ("{x:mm} {x:mm.0} {x:.1%}", 0.01234, "12.3 mm 12 1.2%"),
        ("{x:pose}", (0.002, None), "2.00 mm"),
        ("{x:pose}", (0.002, 0.5), "2.00 mm and 28.6 deg"),
        ("{x}", Amount(0.5, DEG, 2), "28.65 deg"),
        ("{x:#row}", 1, "1 row"),
        ("{x:and2}; {x:list}; {x:join or }", "abc", "a, b and 1 more; 'a', 'b', 'c'; a or b or c"),
        ("{x:?by {x:ms}|never}", 0.25, "by 250 ms"),
        ("{x:?by {x:.1f}|never}{x:?!}", None, "never"),
        ("{x:lower}", "The TCP", "the TCP"),
        ("{x:?{x!r}|no} {x}", "{a|b}", "'{a|b}' {a|b}"),
    ],
)
def test_formats(monkeypatch, template, value, text):
    monkeypatch.setitem(TEMPLATES, "trial", template)
    assert remark("trial", x=value) == text


def test_a_remark_keeps_its_code_and_its_parts_when_copied_or_pickled():
    said = together(remark("low_coverage", coverage=0.5, needed=0.8), "", remark("no_poses"))
    for other in (said, copy.deepcopy(said), pickle.loads(pickle.dumps(said))):
        _, first, second = within(other)
        assert (first.code, first.fields["coverage"], second.code) == (
            "low_coverage",
            0.5,
            "no_poses",
        )
        assert other == f"{first} {second}"
