import codecs
import logging

import pytest
from bs4 import dammit

from nino_pose_verify.text import decode_text

HEADERS = ["t,x,y,z,roll (°)\n0,1,2,3,4\n", "x (µm)\n", "name\nTür\n", "a\n\u20131\n", "a,b\n"]


@pytest.fixture
def no_guessing(monkeypatch):
    name = "_chardet_dammit" if hasattr(dammit, "_chardet_dammit") else "chardet_dammit"
    monkeypatch.setattr(dammit, name, lambda _: pytest.fail("a detector was asked to guess"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
@pytest.mark.parametrize("text", HEADERS)
def test_a_short_file_with_one_special_character(no_guessing, text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_file_cut_anywhere_gives_its_whole_characters(no_guessing, encoding):
    text, mark = "a°\n手\U0001f916é", "" if encoding == "utf-8" else "\ufeff"
    data = (mark + text).encode(encoding)
    ends = [len((mark + text[: i + 1]).encode(encoding)) for i in range(len(text))]
    for cut in range(ends[0], len(data) + 1):
        assert decode_text(data[:cut]) == text[: sum(end <= cut for end in ends)]


def test_a_utf_8_mark_before_windows_text_is_dropped(no_guessing):
    assert decode_text(codecs.BOM_UTF8 + b"roll (\xb0)\n") == "roll (°)\n"


def test_another_code_page_keeps_its_numbers(no_guessing):
    assert decode_text("手、首,1.5\n".encode("shift_jis")).endswith(",1.5\n")


@pytest.mark.parametrize("data", [b"", codecs.BOM_UTF8])
def test_an_empty_file_is_empty_text_without_a_warning(data, monkeypatch, capsys):
    monkeypatch.setattr(logging.root, "handlers", [])
    assert (decode_text(data), capsys.readouterr().err) == ("", "")
