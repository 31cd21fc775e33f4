"""The trend over several runs."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nino_pose_verify.data.change_results import CompareResult
from nino_pose_verify.report.html import figures
from nino_pose_verify.wording import DEG, MM


def trend_figure(result: CompareResult) -> Figure:
    """Return each run's judged errors, and below them its differences from the first run."""
    units = (MM, DEG) if any(run.orientation_rad is not None for run in result.runs) else (MM,)
    figure, grid = figures.grid_of_axes(4.8, 2, len(units), spacing=0.3, sharex=True)
    numbers = np.arange(1, len(result.runs) + 1)
    for (above, below), unit in zip(grid.T, units, strict=True):
        name, tail = ("position", "m") if unit is MM else ("orientation", "rad")
        errors = np.array([getattr(run, f"{name}_{tail}") for run in result.runs], float)
        sizes, limits = (
            np.array([getattr(change, f"{what}_{tail}") for change in result.changes], float)
            for what in (name, "scatter")
        )
        above.plot(numbers, errors * unit.scale, "-o", color=figures.BLUE)
        above.set(title=f"Judged {name} error", ylabel=unit.name)
        scatter = below.bar(
            numbers[1:], limits * unit.scale, 0.5, color=figures.GREY, label="scatter"
        )
        drawn = below.plot(
            numbers[1:], sizes * unit.scale, "-o", color=figures.BLUE, label="difference"
        )
        below.plot(
            numbers[1:],
            np.where(sizes > limits, sizes, np.nan) * unit.scale,
            "o",
            color=figures.RED,
        )
        below.set(
            title="Difference from run 1",
            ylabel=unit.name,
            xlabel="Run",
            xlim=(0.5, len(numbers) + 0.5),
        )
        below.xaxis.set_major_locator(MaxNLocator(integer=True))
        for axes in (above, below):
            axes.set_ylim(0, 1.15 * axes.get_ylim()[1])
    figure.subplots_adjust(top=0.89)
    figures.add_legend(figure, [*drawn, scatter])
    return figure
