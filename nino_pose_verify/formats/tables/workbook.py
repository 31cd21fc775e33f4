"""One sheet of an Excel workbook, as the lines of a table with tabs between its cells."""

import contextlib
import datetime
import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from nino_pose_verify.errors import InputError, did_you_mean, listing
from nino_pose_verify.formats.tables.units import unit_named

MAGIC = b"PK\x03\x04"
MAX_UNPACKED_BYTES = 200_000_000

#: A program that writes formulas without working them out asks for that, and may store 0 for each.
_ASKS_TO_CALCULATE = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")


@dataclass
class _Cells:
    """What a sheet holds, by row and then by column, both from 1. Empty cells take no room."""

    texts: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    formulas: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    """The columns of each row that a formula fills."""

    @property
    def has_numbers(self) -> bool:
        return any(
            sum(t.lstrip("-+")[:1].isdigit() for t in row.values()) + len(self.formulas.get(r, ()))
            >= 3
            for r, row in self.texts.items()
        )


def sheet_lines(data: bytes, path: str, wanted: str, setting: str) -> tuple[list[str], str]:
    """Return the lines of the ``wanted`` sheet, or of the only one with numbers, and its name."""
    with _opened(data, path, values=False) as sheets:
        names = [_named(list(sheets), wanted, path)] if wanted else list(sheets)
        found = {name: _cells_of(sheets[name]) for name in names}
        tables = [name for name in names if found[name].has_numbers]
        name = (tables or names)[0]
    if len(tables) > 1:
        raise InputError(
            f"{path} has tables on the sheets {listing(tables)}. Set {setting} to one."
        )
    if found[name].formulas:
        _put_results(found[name], data, path, name)
    return _lines(found[name], path), name


@contextlib.contextmanager
def _opened(data: bytes, path: str, *, values: bool) -> Iterator[dict[str, Any]]:
    """Yield the sheets by name, with the formulas or with their values."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about styles, which do not matter here.
            if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise _too_large(path)
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=values)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Some programs state them wrongly.
            yield {sheet.title: sheet for sheet in book.worksheets}
    except (InputError, MemoryError):
        raise
    except Exception:  # openpyxl passes on whatever its ZIP and XML parsers raise.
        raise InputError(
            f"{path} is no .xlsx workbook, or is damaged. Save it again as .xlsx or CSV."
        ) from None


def _cells_of(sheet: Any) -> _Cells:
    from openpyxl.cell.read_only import EMPTY_CELL
    from openpyxl.utils import range_boundaries

    cells, spills = _Cells(), dict[int, int]()
    for row in filter(None, sheet.iter_rows()):
        for cell in [each for each in row if each is not EMPTY_CELL]:
            r, c, is_formula = cell.row, cell.column, cell.data_type == "f"
            if is_formula and (spill := getattr(cell.value, "ref", None)):
                left, _, right, bottom = range_boundaries(spill)
                spills |= dict.fromkeys(range(left, right + 1), bottom)
            if is_formula or (r <= spills.get(c, 0) and cell.value is not None):
                cells.formulas[r].add(c)
                cells.texts[r][c] = ""
            elif text := _text(cell):
                cells.texts[r][c] = text
    return cells


def _put_results(cells: _Cells, data: bytes, path: str, name: str) -> None:
    """Fill in what the formulas gave, or raise if any was never worked out."""
    columns = defaultdict(list)
    with _opened(data, path, values=True) as sheets:
        for r, row in enumerate(sheets[name].iter_rows(max_row=max(cells.formulas)), 1):
            for c in cells.formulas.get(r, ()):
                columns[c].append(row[c - 1])
                cells.texts[r][c] = _text(row[c - 1])
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            books = (each for each in archive.namelist() if each.endswith("workbook.xml"))
            asks = any(_ASKS_TO_CALCULATE.search(archive.read(each)) for each in books)
    for column in columns.values():
        # An empty text is a result too, and has a type of its own.
        lacking = [cell for cell in column if cell.value is None and cell.data_type == "n"]
        are_zeros = asks and all(cell.value == 0 for cell in column)
        if lacking or are_zeros:
            why = " The workbook stores 0 for it, and asks to be recalculated." * are_zeros
            raise InputError(
                f"{path}: the formula in {(lacking or column)[0].coordinate} of the sheet {name!r} "
                f"has never been calculated.{why} Open it in a spreadsheet program, recalculate "
                "(F9, or Ctrl+Shift+F9 in LibreOffice), and save it."
            )


def _lines(cells: _Cells, path: str) -> list[str]:
    """A workbook does not store the empty cells at a row's end, so each is as wide as any above."""
    lines, width, size = [""] * (max(cells.texts, default=0) + 1), 0, 0
    for r, row in sorted(cells.texts.items()):
        width = max(width, *row)
        if (size := size + width) > MAX_UNPACKED_BYTES:
            raise _too_large(path)
        texts = [""] * width
        for c, text in row.items():
            texts[c - 1] = text
        lines[r - 1] = "\t".join(texts)
    return lines


def _too_large(path: str) -> InputError:
    return InputError(
        f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6} MB for a "
        "workbook. Save the sheet as CSV."
    )


def _named(names: list[str], wanted: str, path: str) -> str:
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    known = numbered | {name.strip().casefold(): name for name in names}
    if (key := wanted.strip().casefold()) not in known:
        hint = did_you_mean(wanted, names)
        raise InputError(f"{path} has no sheet {wanted!r}{hint}. Its sheets are {listing(names)}.")
    return known[key]


def _text(cell: Any) -> str:
    """Return a cell's value, and any unit that its format shows, as ``0.0 "mm"`` does."""
    value = cell.value
    if isinstance(value, datetime.timedelta):
        return repr(value.total_seconds())
    if isinstance(value, int | float):
        shown = re.sub(r"[^\w°]|[\d_]", "", cell.number_format.partition(";")[0])
        return f"{value!r} {unit_named(shown.removeprefix('General')) or ''}".rstrip()
    return "" if value is None else " ".join(str(value).replace('"', "'").split())
