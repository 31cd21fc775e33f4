"""The docs' commands and Python are run. Those that need ROS are in launch_files."""

import re
import runpy

import doc_props
import pytest
from doc_props import PAGES, ROOT, blocks, commands

from nino_pose_verify.cli.main import main


def pages_with(find):
    return pytest.mark.parametrize("page", list(filter(find, PAGES)), ids=lambda page: page.name)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for name in ("nino_pose_verify", "config", "examples"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)


@pages_with(lambda page: blocks(page, "sh"))
def test_the_commands_run_and_say_what_the_page_shows(page, checkout, capsys):
    doc_props.lay_out(page)
    printed = ""
    for (_, *arguments), status in commands(page, "nino-verify", "sh"):
        assert main(arguments) == status, (arguments, *capsys.readouterr())
        printed += capsys.readouterr().out
    for shown in blocks(page, ""):
        if re.match("PASS  |FAIL  |CHANGED", shown):
            assert [line for line in shown.splitlines() if line not in printed + "..."] == []
    names = {}
    for code in blocks(page, "python"):
        exec(code, names)
    assert "result" not in names or names["result"].verdict == "pass"


def test_no_command_is_left_out():
    unrun = [words for page in PAGES for words, _ in commands(page, "nino-verify", r"(?!sh\n)\w*")]
    assert unrun == [doc_props.LIVE_DOCTOR]
    assert all(blocks(page, "sh") for page in PAGES if blocks(page, "python"))


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("typed_table.py", "shoulder rests 0.010"),
        ("from_arrays.py", "PASS"),
        ("correct_a_robot.py", "IDENTIFIED"),
        ("has_it_changed.py", "Look at the elbow: it is +0.05"),
    ],
)
def test_the_examples_run(script, said, checkout, capsys):
    runpy.run_path(str(ROOT / "examples" / script), run_name="__main__")
    assert said in capsys.readouterr().out
    assert f"examples/{script}" in (ROOT / "docs/reference/python.md").read_text()


@pages_with(lambda page: commands(page, "make"))
def test_every_make_target_exists(page):
    for (_, target, *_), _ in commands(page, "make"):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()


@pages_with(lambda page: "](" in page.read_text())
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), flags=re.MULTILINE)
            slugs = [re.sub(r"[^\w\- ]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_manual_needs_no_file_of_the_checkout():
    for page in PAGES[:1] + [each for each in PAGES if each.parent.name == "docs"]:
        words = [word for line, _ in commands(page, "nino-verify") for word in line]
        assert [
            word for word in words if word.startswith(("examples/", "config/", "nino_pose"))
        ] == []
