import math

import pytest

from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.tables.cells import MAX_LINE_LENGTH, read_sheet, spreadsheet_text


def sheet_of(folder, content):
    path = folder / "cells.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_sheet(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_give_the_same_cells(tmp_path, encoding):
    sheet = sheet_of(tmp_path, "épaule (°);b\r\n1;2\r\n".encode(encoding))
    assert [row.cells for row in sheet.rows()] == [["épaule (°)", "b"], ["1", "2"]]


def test_rows_keep_their_line_numbers(tmp_path):
    sheet = sheet_of(tmp_path, '# remark\na,b,c\n,,\n1,2,"two\nlines"\n\n 3 , 4 ,,\n')
    assert [(row.line, row.cells) for row in sheet.rows()] == [
        (2, ["a", "b", "c"]),
        (4, ["1", "2", "two lines"]),
        (7, ["3", "4"]),
    ]
    assert sheet.comments() == [(1, "remark")]


@pytest.mark.parametrize(
    "line",
    [
        "pose 1,1250.5,-0.25,3",
        'pose 1,"1,250.5","-0.25",3',
        'pose 1,"1250,5","-0,25",3',
        "pose 1;1.250,5;-0,25;3",
        "pose 1;1 250,5;\u22120,25;3",
        "pose 1;1'250.5;-0.25;3",
        "pose 1\t1250,500\t-0,250\t3",
        '"pose 1"   1.2505E+03  -.25  +3',
    ],
)
def test_spellings_of_numbers(tmp_path, line):
    sheet = sheet_of(tmp_path, line)
    (row,) = sheet.rows()
    assert [row[0], *(sheet.number(row, i) for i in (1, 2, 3))] == ["pose 1", 1250.5, -0.25, 3]


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "#N/A", "-"])
def test_missing_values_are_nan(tmp_path, cell):
    sheet = sheet_of(tmp_path, f"{cell},1,2")
    assert math.isnan(sheet.number(sheet.head()[0], 0))


@pytest.mark.parametrize("cell", ["1_000", "inf", "1e999", "0x10", "1.2.3", "12 mm", "#REF!"])
def test_a_bad_cell_is_named_with_its_line(tmp_path, cell):
    sheet = sheet_of(tmp_path, f"1,2,3\n{cell},2,3\n")
    with pytest.raises(InputError, match=f"line 2: '{cell}' in column 1"):
        sheet.number(sheet.head()[1], 0)


@pytest.mark.parametrize("line", ["1.250;0,5;1,5", "1,250\t0.5\t1.5", "1,250\t7\t8"])
def test_a_mark_that_may_separate_thousands_is_refused(tmp_path, line):
    sheet = sheet_of(tmp_path, line)
    with pytest.raises(InputError, match="thousands separator"):
        sheet.number(sheet.head()[0], 0)


def test_a_line_over_the_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 2: longer than the limit of 1,000,000"):
        sheet_of(tmp_path, "a\n" + "1" * (MAX_LINE_LENGTH + 1))


def test_a_workbook_is_refused_with_the_remedy(tmp_path):
    with pytest.raises(InputError, match="Save it again as"):
        sheet_of(tmp_path, b"PK\x03\x04\x14\x00\x06\x00rest")


def test_a_missing_file_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_sheet(tmp_path / "absent.csv")


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", " =a", "\ta"])
def test_a_name_cannot_start_a_formula(name):
    assert spreadsheet_text(name) == "'" + name


def test_an_ordinary_name_is_unchanged():
    assert spreadsheet_text("r_gripper-2") == "r_gripper-2"
