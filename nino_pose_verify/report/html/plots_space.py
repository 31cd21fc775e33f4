"""Plots of where the gripper went, and of how well it came back."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from nino_pose_verify.data.results import Target, VerificationResult
from nino_pose_verify.report.html import figures
from nino_pose_verify.report.html.traces import path_rows
from nino_pose_verify.wording import MM

_PATH_POINTS = 6000
#: A line between points further apart than this would show a path that was never taken.
_LONGEST_LINE_S = 0.3
#: Each view's title, and the axes that run across and up in it.
VIEWS = (("From above", 0, 1), ("From the side", 0, 2), ("From the front", 1, 2))


def paths_figure(result: VerificationResult) -> Figure:
    """Return the reported and measured paths in three views, each with equal scales."""
    rows = result.rows
    chosen = path_rows(rows, _PATH_POINTS)
    steps_s = np.diff(rows.elapsed_s[chosen], prepend=-np.inf)
    as_line = not rows.run_info.is_posture_table and np.median(steps_s) < _LONGEST_LINE_S / 2
    rewound = np.diff(rows.stamps_ns[chosen], prepend=0) < 0
    breaks = np.flatnonzero((steps_s > _LONGEST_LINE_S) | rewound)
    reported_m = rows.reported.position_m[chosen]
    measured_m = np.where(rows.compared[chosen, None], rows.measured.position_m[chosen], np.nan)
    dot = 3.0 if len(chosen) < 1000 else 1.2
    paths = (
        ("reported", reported_m, figures.ORANGE, 2.6, 1.7 * dot),
        ("measured", measured_m, figures.BLUE, 0.8, dot),
    )
    figure, grid = figures.grid_of_axes(3.2, 1, 3, spacing=0.3)
    for axes, (title, across, up) in zip(grid[0], VIEWS, strict=True):
        for _, path_m, colour, width, size in paths:
            path = np.insert(path_m, breaks, np.nan, axis=0)[:, [across, up]].T * MM.scale
            line = {"linewidth": width} if as_line else {"ls": "", "marker": "o", "ms": size}
            axes.plot(*path, color=colour, markeredgewidth=0, rasterized=True, **line)
        label_view(axes, title, across, up)
    figure.subplots_adjust(top=0.85)
    shown = paths if result.samples.compared else paths[:1]
    stroke = {} if as_line else figures.DOT
    handles = [Line2D([], [], color=colour, label=name, **stroke) for name, _, colour, *_ in shown]
    figures.add_legend(figure, handles)
    return figure


def label_view(axes: Axes, title: str, across: int, up: int) -> None:
    """Give one of the `VIEWS` its title and equal scales in millimetres."""
    axes.set_aspect("equal", adjustable="datalim")
    axes.locator_params(nbins=5)
    axes.set(xlabel=f"{'xyz'[across]} (mm)", ylabel=f"{'xyz'[up]} (mm)")
    axes.set_title(title)


def targets_figure(result: VerificationResult, targets: Sequence[Target]) -> Figure:
    """Return each target's accuracy and repeatability, and how far each visit strayed."""
    figure, grid = figures.grid_of_axes(1.25 + 0.22 * len(targets), 1, 2, spacing=0.08, sharey=True)
    left, right = grid[0]
    places = np.arange(len(targets))
    left.barh(places, [t.accuracy_m * MM.scale for t in targets], 0.6, color=figures.PALE_BLUE)
    right.barh(
        places, [t.repeatability_m * MM.scale for t in targets], 0.6, color=figures.PALE_BLUE
    )
    visits = [
        (float(measured.distance_m(target.measured)) * MM.scale, place)
        for place, target in enumerate(targets)
        for index in target.holds
        if (measured := result.holds[index].measured) is not None
    ]
    handles = right.plot(
        *np.reshape(visits, (-1, 2)).T,
        "o",
        color=figures.BLUE,
        markersize=3,
        rasterized=True,
        label="a visit's distance from the centre of all visits",
    )
    if tolerance_m := result.judged_position_m.tolerance:
        limit = tolerance_m * MM.scale
        handles.append(left.axvline(limit, color=figures.RED, lw=1, ls="--", label="limit"))
    for axes, name in ((left, "Accuracy"), (right, "Repeatability")):
        axes.set_xlabel(f"{name} (mm)")
        axes.set_xlim(left=0)
        axes.xaxis.set_major_locator(MaxNLocator(6))
        axes.grid(False, axis="y")
    left.set_yticks(places)
    left.set_yticklabels([figures.plain_label(target.name) for target in targets])
    left.set_ylim(len(targets) - 0.4, -0.6)
    figure.subplots_adjust(left=0.12)
    figures.add_legend(figure, handles)
    return figure
