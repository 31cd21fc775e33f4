"""The look that all plots share, and their way into a page."""

import base64
import contextlib
import io
import threading
from collections.abc import Iterator
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

WIDTH_IN = 9.0
#: A page's first plot is drawn again at this width, which a phone shows whole.
NARROW_IN = 3.8
INK, MUTED, GRID = "#1c2430", "#5b6675", "#e3e7ec"
BLUE, PALE_BLUE, ORANGE = "#1f5fa8", "#a9c3e0", "#f2ad4e"
RED, PALE_GREEN, PALE_AMBER = "#b3261e", "#e6f4ea", "#fbe7b5"
GREY = "#d3d7dd"
#: Red, green and blue for x, y and z, as in RViz.
AXIS_COLOURS = ("#c2402f", "#2c8347", BLUE)
#: A legend's sample for what is drawn as dots.
DOT: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 4}

_STYLE: dict[str, Any] = {
    "font.size": 9,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "text.color": INK,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": GRID,
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "nino_pose_verify",
}
# matplotlib keeps its style in one place for all threads.
_DRAWING = threading.Lock()


@contextlib.contextmanager
def plot_style() -> Iterator[None]:
    """Draw in the report's style, whatever the user's matplotlibrc says."""
    with _DRAWING, matplotlib.style.context(["default", _STYLE]):
        yield


def grid_of_axes(
    height_in: float,
    rows: int,
    columns: int,
    *,
    spacing: float,
    width_in: float = WIDTH_IN,
    **sharing: Any,
) -> tuple[Figure, Any]:
    """Return a figure and its axes by row and column. Fixed margins are quicker than a layout."""
    figure = Figure(figsize=(width_in, height_in))
    bottom, top = 0.48 / height_in, 1 - 0.34 / height_in
    figure.subplots_adjust(0.72 / width_in, bottom, 0.985, top, wspace=spacing, hspace=spacing)
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def add_legend(figure: Figure, handles: list[Any]) -> None:
    """Put the legend at the top right: on one line, or in a narrow figure on several."""
    width_in, height_in = figure.get_size_inches()
    if not handles:
        return
    across = len(handles) if width_in > NARROW_IN else 2
    figure.legend(handles=handles, loc="upper right", ncol=across, borderaxespad=0.1)
    more_lines = (len(handles) - 1) // across
    figure.subplots_adjust(top=figure.subplotpars.top - 0.19 * more_lines / height_in)


def plain_label(name: str) -> str:
    """Return a user's name for a plot: short, in glyphs that every font has, and not mathtext."""
    short = name if len(name) <= 14 else name[:12] + ".."
    return "".join(c if " " <= c <= "~" else "?" for c in short).replace("$", r"\$")


def data_address(figure: Figure) -> str:
    """Return the figure as the address of an image that holds it whole."""
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", dpi=200, metadata={"Date": None})
    # matplotlib 3.5 quotes the generic family, which browsers then take for an unknown font.
    image = svg.getvalue().replace(b"'sans-serif'", b"sans-serif")
    return "data:image/svg+xml;base64," + base64.b64encode(image).decode()
