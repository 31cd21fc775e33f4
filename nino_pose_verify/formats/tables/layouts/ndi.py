"""The CSV of NDI's trackers, which has a section for each port in every row."""

from dataclasses import replace

from nino_pose_verify.formats.tables.cells import Row, Sheet, holds_cells, split_cells

#: The headings that are read, and what the plain reader calls them. Each port's markers repeat
#: some of them, and a row has as many of those as were seen.
_NAMES = {"time [sec]": "time (s)", "state": "tracking state", "q0": "qw"}
_NAMES |= {f"q{axis}": f"q{axis}" for axis in "xyz"} | {f"t{a}": f"t{a} (mm)" for a in "xyz"}


def ndi_header(head: list[Row]) -> Row | None:
    """Return the header, if the first rows are those of such a file."""
    return next((r for r in head if r[0].lower() == "tools" and _ports(r.cells)[:1] == [1]), None)


def as_plain_table(sheet: Sheet, header: Row) -> Sheet:
    """Return the sheet with each port's pose alone, under headings that name the port."""
    starts, lowered = _ports(header.cells), [cell.lower() for cell in header.cells]
    ports = []
    for start, end in zip(starts, [*starts[1:], len(lowered)], strict=True):
        own = lowered[start:end]
        ports.append(dict(sorted((own.index(k), name) for k, name in _NAMES.items() if k in own)))
    lines = [""] * len(sheet.lines)
    lines[header.line - 1] = "\t".join(
        f"{header[start]} {name}"
        for start, names in zip(starts, ports, strict=True)
        for name in names.values()
    )
    for i, line in enumerate(sheet.lines[header.line :], header.line):
        if holds_cells(line) and line != sheet.lines[header.line - 1]:
            cells = split_cells(line, sheet.delimiter)
            own_starts = found if len(found := _ports(cells)) == len(starts) else starts
            places = (s + k for s, names in zip(own_starts, ports, strict=True) for k in names)
            lines[i] = "\t".join(cells[at] for at in places if at < len(cells)) or line
    return replace(sheet, lines=lines, delimiter="\t")


def _ports(cells: list[str]) -> list[int]:
    """Return where each port's section begins. ``Port Disabled`` is a state."""
    return [
        i
        for i, cell in enumerate(cells)
        if cell.lower().startswith("port") and "disabled" not in cell.lower()
    ]
