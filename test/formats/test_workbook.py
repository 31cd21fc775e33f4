import datetime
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


def test_a_workbook_past_the_limit_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w") as archive:
        archive.writestr("sheet", "")
        archive.filelist[0].file_size = 10**9
    with pytest.raises(InputError, match="limit of 200 MB"):
        read_table(tmp_path / "big.xlsx", Settings())
