"""The pages of settings and flags say what the code says."""

import runpy
from pathlib import Path

import pytest

TOOL = "tools/reference_pages.py"
PAGES = runpy.run_path(str(Path(__file__).resolve().parent.parent / TOOL))["PAGES"]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_the_page_is_up_to_date(path):
    assert path.read_text(encoding="utf-8") == PAGES[path](), f"run {TOOL}"
