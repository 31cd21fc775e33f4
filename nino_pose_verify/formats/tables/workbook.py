"""One sheet of an Excel workbook, as the lines of a table with tabs between its cells."""

import datetime
import io
import warnings
import zipfile
from typing import Any

from nino_pose_verify.errors import InputError, did_you_mean, listing

MAGIC = b"PK\x03\x04"
MAX_UNPACKED_BYTES = 200_000_000


def sheet_lines(data: bytes, path: str, wanted: str, setting: str) -> tuple[list[str], str]:
    """Return the lines of the ``wanted`` sheet, or of the only one with numbers, and its name."""
    sheets = _read(data, path, wanted, values=False)
    is_formula = {
        (name, r, c)
        for name, rows in sheets.items()
        for r, row in enumerate(rows)
        for c, cell in enumerate(row)
        if isinstance(cell, str) and cell.startswith("=")
    }
    if is_formula:
        sheets = _read(data, path, wanted, values=True)
        if all(sheets[name][r][c] is None for name, r, c in is_formula):
            raise InputError(
                f"{path} has formulas that have never been calculated. "
                "Open it in a spreadsheet program, and save it."
            )
    tables = [name for name, rows in sheets.items() if any(map(_has_numbers, rows))]
    if len(tables) > 1:
        raise InputError(
            f"{path} has tables on the sheets {listing(tables)}. Set {setting} to one."
        )
    name = next(iter(tables or sheets))
    # A workbook does not store the empty cells at the end of a row.
    width = max(map(len, sheets[name]), default=0)
    lines = ["\t".join(map(_text, row)) + "\t" * (width - len(row)) for row in sheets[name]]
    return [*lines, ""], name


def _read(data: bytes, path: str, wanted: str, *, values: bool) -> dict[str, list[tuple[Any, ...]]]:
    """Return the rows of the wanted sheet or of all, with the formulas or with their values."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about styles, which do not matter here.
            if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6} MB "
                    "for a workbook. Save the sheet as CSV."
                )
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=values)
            sheets = {each.title: each for each in book.worksheets}
            found = {}
            for name in [_named(list(sheets), wanted, path)] if wanted else sheets:
                sheets[name].reset_dimensions()  # Some programs state them wrongly.
                found[name] = list(sheets[name].iter_rows(values_only=True))
            return found
    except (InputError, MemoryError):
        raise
    except Exception:  # openpyxl passes on whatever its ZIP and XML parsers raise.
        raise InputError(
            f"{path} is no .xlsx workbook, or is damaged. Save it again as .xlsx or CSV."
        ) from None


def _named(names: list[str], wanted: str, path: str) -> str:
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    known = numbered | {name.strip().casefold(): name for name in names}
    if (key := wanted.strip().casefold()) not in known:
        hint = did_you_mean(wanted, names)
        raise InputError(f"{path} has no sheet {wanted!r}{hint}. Its sheets are {listing(names)}.")
    return known[key]


def _has_numbers(row: tuple[Any, ...]) -> bool:
    return sum(text.lstrip("-+")[:1].isdigit() for text in map(_text, row)) >= 3


def _text(cell: Any) -> str:
    if isinstance(cell, datetime.timedelta):
        cell = cell.total_seconds()
    if cell is None or isinstance(cell, int | float):
        return "" if cell is None else repr(cell)
    return " ".join(str(cell).replace('"', "'").split())
