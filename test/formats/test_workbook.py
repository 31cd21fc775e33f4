import datetime
import re
import zipfile

import openpyxl
import pytest
from formats.table_samples import POSITIONS, read_table
from formats.test_postures import ARM, HAND, HEADER, JOINTS, ROWS

from nino_pose_verify import InputError, Settings, verify

TABLE = [["x", "y", "z"], *POSITIONS]


def book(folder, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(folder / "book.xlsx")
    return folder / "book.xlsx"


@pytest.mark.parametrize(
    "rows",
    [
        TABLE,
        [["Run 3"], [], *([None, None, *row] for row in TABLE)],
        [
            [str(cell).replace(".", ",") if cell != 310.125 else cell for cell in row]
            for row in [*TABLE[:2]]
        ]
        + TABLE[2:],
        [["x\n(mm)", "y\n(mm)", "z\n(mm)"], *POSITIONS],
    ],
    ids=["plain", "away from A1", "numbers as text", "line breaks"],
)
def test_the_only_table_is_read(tmp_path, rows):
    recording = read_table(book(tmp_path, Notes=[["By the door"]], Data=rows), Settings())
    assert recording.streams[0].position.tolist() == POSITIONS
    assert "the sheet 'Data'" in recording.notes[0]


def test_dates_are_times(tmp_path):
    start = datetime.datetime(2023, 11, 14, 22, 13, 20)
    rows = [[start + datetime.timedelta(seconds=i / 4), 1, 2, 3] for i in range(2)]
    (stream,) = read_table(book(tmp_path, A=[["time", *"xyz"], *rows]), Settings()).streams
    assert stream.stamps_ns.tolist() == [17 * 10**17, 17 * 10**17 + 250_000_000]


def test_one_of_several_sheets_must_be_chosen(tmp_path):
    path = book(tmp_path, Left=TABLE, Right=TABLE[:2])
    with pytest.raises(InputError, match=r"'Left', 'Right'\. Set sheet"):
        read_table(path, Settings())
    with pytest.raises(InputError, match="did you mean 'Right'"):
        read_table(path, Settings(sheet="Rigt"))
    assert [len(read_table(path, Settings(sheet=s)).streams[0]) for s in ("right", 1)] == [1, 3]


def test_two_sheets_are_two_sides_and_one_is_not(tmp_path):
    joints, hand = ([[row[i] for i in part] for row in [HEADER, *ROWS]] for part in (JOINTS, HAND))
    path = book(tmp_path, Joints=joints, Hand=hand)
    assert (
        verify(path, ARM.replace(sheet="Joints", mocap_sheet="Hand"), mocap=path).verdict == "pass"
    )
    with pytest.raises(InputError, match="compared with itself"):
        verify(path, Settings(sheet="2", mocap_sheet="Hand"), mocap=path)


def test_formulas_without_values_are_not_taken_for_blanks(tmp_path):
    with pytest.raises(InputError, match="never been calculated"):
        read_table(book(tmp_path, A=[*TABLE, ["=A2+1", 2, 3]]), Settings())


def rewritten(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, re.sub(old, new, data))
    return path


def test_a_formula_may_give_zero_or_nothing(tmp_path):
    path = book(tmp_path, A=[[*"xyz", "notes"], [1, 2, "=A2-1", '=""']])
    rewritten(path, rb'"D2"><f>""</f><v ?(/>|></v>)', rb'"D2" t="str"><f>""</f><v></v>')
    rewritten(path, rb"-1</f><v ?(/>|></v>)", rb"-1</f><v>0</v>")
    with pytest.raises(InputError, match=r"C2 .* asks to be recalculated"):
        read_table(path, Settings())
    (stream,) = read_table(rewritten(path, rb'fullCalcOnLoad="1"', b""), Settings()).streams
    assert stream.position.tolist() == [[1, 2, 0]]


def test_formulas_on_another_sheet_do_not_matter(tmp_path):
    path = book(tmp_path, Data=TABLE, Sums=[["mean", "=AVERAGE(Data!A2:A4)"]])
    assert read_table(path, Settings()).streams[0].position.tolist() == POSITIONS


def test_a_cells_format_may_give_its_unit_and_far_cells_cost_nothing(tmp_path):
    workbook = openpyxl.load_workbook(path := book(tmp_path, A=TABLE))
    for row in workbook.active["A2:C4"]:
        for cell in row:
            cell.number_format = '0.0" mm"'
    workbook.active["XFD2"].number_format = "0.00"
    workbook.active["J1048576"] = "the end"
    workbook.save(path)
    (stream,) = read_table(path, Settings()).streams
    assert (stream.units, stream.position.tolist()) == ("mm", POSITIONS)


def test_a_workbook_past_the_limit_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w") as archive:
        archive.writestr("sheet", "")
        archive.filelist[0].file_size = 10**9
    with pytest.raises(InputError, match="limit of 200 MB"):
        read_table(tmp_path / "big.xlsx", Settings())
