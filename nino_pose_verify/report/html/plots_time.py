"""Plots of the errors over time, or posture by posture."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import (
    FixedLocator,
    MaxNLocator,
    MultipleLocator,
    NullLocator,
    StrMethodFormatter,
)

from nino_pose_verify.data.results import Judged, VerificationResult
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.report.html import figures
from nino_pose_verify.report.html.traces import Traces
from nino_pose_verify.wording import DEG, MM, Unit

#: A spike this many times the usual error would flatten the rest of a linear plot.
_TALL_SPIKE = 12
#: More postures than this are drawn as dots.
_MOST_BARS = 60
#: Each posture has its number on the axis, as long as there is room.
_NUMBERS_PER_IN = 3.5


def errors_figure(
    result: VerificationResult, traces: Traces, width_in: float = figures.WIDTH_IN
) -> Figure:
    """Return the position and orientation errors, in red where they are over the limit."""
    panels = [("Position", MM, result.position_error_m, result.judged_position_m)]
    series = [(traces.position_m, traces.judged_position_m)]
    if turns := result.orientation_error_rad:
        panels.append(("Orientation", DEG, turns, result.judged_orientation_rad))
        series.append((traces.orientation_rad, traces.judged_orientation_rad))
    figure, grid = figures.grid_of_axes(
        1.4 + 1.2 * len(panels), len(panels), 1, spacing=0.14, width_in=width_in, sharex=True
    )
    figure.subplots_adjust(right=1 - 0.66 / width_in)
    any_over = False
    for axes, panel, (every, judged_only) in zip(grid[:, 0], panels, series, strict=True):
        name, unit, statistics, judged = panel
        _draw_tolerance(axes, judged, unit)
        _shade(axes, traces.gaps, 0, figures.GREY)
        _draw_dropouts_and_rewinds(axes, traces)
        if result.samples.judged != result.samples.compared:
            _draw_trace(axes, traces, every * unit.scale, figures.PALE_BLUE)
        over = judged_only[:, 1:] > (math.inf if judged.tolerance is None else judged.tolerance)
        any_over |= bool(over.any())
        draw = _draw_bars if _has_bars(traces) else _draw_trace
        draw(axes, traces, judged_only * unit.scale, figures.BLUE)
        draw(axes, traces, np.where(over, judged_only, np.nan) * unit.scale, figures.RED)
        if statistics:
            limit = (judged.tolerance + (judged.margins or [0])[0]) if judged.tolerance else 0.0
            usual, largest = max(limit, statistics.p95) * unit.scale, statistics.max * unit.scale
            axes.set_ylim(0, _fit_scale(axes, usual, largest, most_ticks=4))
        axes.set_ylabel(f"{name} error\n({unit.name})")
    _label_abscissa(grid[-1, 0], traces)
    if traces.is_posture_table and traces.extent[1] < _NUMBERS_PER_IN * width_in:
        grid[-1, 0].xaxis.set_major_locator(MultipleLocator(1))
    figures.add_legend(figure, _legend(result, traces, any_over))
    return figure


def axes_figure(result: VerificationResult, traces: Traces) -> Figure:
    """Return measured minus reported along each axis of the reference frame and the gripper."""
    figure, grid = figures.grid_of_axes(3.7, 3, 2, spacing=0.1, sharex=True, sharey=True)
    frames = (("World axes", traces.in_world_m), ("Gripper axes", traces.in_gripper_m))
    for column, (title, errors_m) in zip(grid.T, frames, strict=True):
        for axes, error_m, colour in zip(column, errors_m, figures.AXIS_COLOURS, strict=True):
            _shade(axes, traces.gaps, 0, figures.GREY)
            axes.axhline(0, color=figures.MUTED, linewidth=0.6)
            _draw_trace(axes, traces, error_m * MM.scale, colour)
        column[0].set_title(title)
        _label_abscissa(column[-1], traces)
    for axes, name in zip(grid[:, 0], "xyz", strict=True):
        axes.set_ylabel(f"{name} (mm)")
    largest_m = float(np.nanmax(np.abs([traces.in_world_m, traces.in_gripper_m])))
    usual_m = result.position_error_m.p95 if result.position_error_m else 0.0
    grid[0, 0].yaxis.set_major_locator(MaxNLocator(4, symmetric=True))
    reach = _fit_scale(grid[0, 0], usual_m * MM.scale, largest_m * MM.scale, most_ticks=2)
    grid[0, 0].set_ylim(-reach, reach)
    return figure


def _has_bars(traces: Traces) -> bool:
    return traces.is_posture_table and len(traces.x) <= _MOST_BARS


def _draw_bars(axes: Axes, traces: Traces, extremes: Floats, colour: str) -> None:
    known = ~np.isnan(extremes[:, 1])
    axes.bar(traces.x[known], extremes[known, 1], 0.6, color=colour, linewidth=0)
    axes.grid(False, axis="x")


def _draw_trace(axes: Axes, traces: Traces, extremes: Floats, colour: str) -> None:
    """Draw a stroke through each column's least and greatest, and dots where none would show."""
    x, known = traces.x, ~np.isnan(extremes[:, 0])
    neighbours = np.pad(known, 1)
    alone = known if traces.is_posture_table else known & ~neighbours[:-2] & ~neighbours[2:]
    if not traces.is_posture_table:
        axes.plot(np.repeat(x, 2), extremes.ravel(), color=colour, linewidth=0.9)
    if alone.any():
        points = np.repeat(x[alone], 2), extremes[alone].ravel()
        size = 3.5 if len(x) < 150 else 2.0
        axes.plot(*points, "o", color=colour, markersize=size, markeredgewidth=0, rasterized=True)


def _draw_tolerance(axes: Axes, judged: Judged, unit: Unit) -> None:
    if judged.tolerance is None:
        return
    limit = judged.tolerance * unit.scale
    below, above = np.multiply(judged.margins or (0, 0), unit.scale)
    axes.axhspan(0, max(limit - above, 0), color=figures.PALE_GREEN, linewidth=0, zorder=0)
    axes.axhspan(limit - above, limit + below, color=figures.PALE_AMBER, linewidth=0, zorder=0)
    axes.axhline(limit, color=figures.INK, linewidth=1.2, linestyle="--")
    label, beside = f"{unit.brief(judged.tolerance)}\nallowed", axes.get_yaxis_transform()
    axes.annotate(
        label,
        (1, limit),
        (4, 0),
        xycoords=beside,
        textcoords="offset points",
        va="center",
        weight="bold",
    )


def _draw_dropouts_and_rewinds(axes: Axes, traces: Traces) -> None:
    _shade(axes, traces.dropouts, 0.95, figures.MUTED)
    x, y = np.repeat(traces.rewinds, 3), np.tile([0, 1, np.nan], len(traces.rewinds))
    axes.plot(x, y, ":", color=figures.INK, transform=axes.get_xaxis_transform())


def _shade(axes: Axes, spans: list[tuple[float, float]], bottom: float, colour: str) -> None:
    """Shade stretches from a share of the height up to the top."""
    if spans:
        transform = axes.get_xaxis_transform()
        axes.broken_barh(spans, (bottom, 1 - bottom), color=colour, lw=0, transform=transform)


def _fit_scale(axes: Axes, usual: float, largest: float, most_ticks: int) -> float:
    """Return how far the scale must reach. Past the usual errors it may turn logarithmic."""
    usual = max(usual, 1e-3)
    if largest <= _TALL_SPIKE * usual:
        return 1.12 * max(usual, largest)
    first, last = math.ceil(math.log10(usual)), math.floor(math.log10(largest))
    powers = np.unique(np.linspace(first, last, most_ticks).round())
    axes.set_yscale("symlog", linthresh=10.0**first, linscale=max(2, last - first))
    axes.yaxis.set_major_locator(FixedLocator([0, *10.0**powers, *-(10.0**powers)]))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    return 2 * largest


def _label_abscissa(axes: Axes, traces: Traces) -> None:
    counts = traces.is_posture_table
    label = "Posture, counted from the first" if counts else "Time since the first sample (s)"
    axes.set(xlim=traces.extent, xlabel=label)
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=counts))


def _legend(result: VerificationResult, traces: Traces, any_over: bool) -> list[Any]:
    samples, judged = result.samples, (result.judged_position_m, result.judged_orientation_rad)
    every_limit = all(j.tolerance for j in judged if j.error is not None)
    entries = (
        (
            samples.judged,
            Patch(color=figures.BLUE, label="within the limit" if every_limit else "error"),
        ),
        (any_over, Patch(color=figures.RED, label="over the limit")),
        (
            samples.judged != samples.compared,
            Patch(color=figures.PALE_BLUE, label="not judged"),
        ),
        (
            any(j.tolerance and j.uncertainty for j in judged),
            Patch(color=figures.PALE_AMBER, label="too close to call"),
        ),
        (traces.gaps, Patch(color=figures.GREY, label="not measured")),
        (
            traces.dropouts,
            Line2D([], [], color=figures.MUTED, marker="|", ls="", label="short gap"),
        ),
        (len(traces.rewinds), Line2D([], [], color=figures.INK, ls=":", label="time ran back")),
    )
    return [handle for shown, handle in entries if shown]
