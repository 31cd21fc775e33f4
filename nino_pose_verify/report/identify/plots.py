"""Plots of the held-out error before and after an identification."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from nino_pose_verify.data.identification_results import IdentificationResult
from nino_pose_verify.report.html import figures
from nino_pose_verify.report.html.plots_space import VIEWS, label_view
from nino_pose_verify.report.identify.names import URDF_FILE
from nino_pose_verify.report.identify.tables import stages
from nino_pose_verify.wording import DEG, MM

_ERRORS = (("Position", MM), ("Orientation", DEG))
#: The colours end at this percentile, so that one large error does not make all others alike.
_DARKEST = 98
#: A scale is never shorter than this, in millimetres or degrees.
_LEAST = 1e-3


def rows_figure(result: IdentificationResult, width_in: float = figures.WIDTH_IN) -> Figure:
    """Return the position error of each row that is no outlier, before and after."""
    rows, usual = result.rows, np.flatnonzero(~result.rows.outlying)
    figure, ((axes,),) = figures.grid_of_axes(2.6, 1, 1, spacing=0, width_in=width_in)
    after = "after" if result.improved else "fitted, and not used"
    models = (("before", rows.before, figures.ORANGE), (after, rows.after, figures.BLUE))
    size = float(np.clip(60 / np.sqrt(len(usual)), 2, 6))
    for _, errors, colour in models:
        errors_mm = errors[0, usual] * MM.scale
        axes.plot(usual + 1, errors_mm, "o", color=colour, ms=size, mew=0, rasterized=True)
    axes.set_ylim(0, max(1.05 * axes.get_ylim()[1], _LEAST))
    axes.set(xlabel="The measurements, in order", ylabel="Position error (mm)")
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    figures.add_legend(
        figure, [Line2D([], [], color=c, label=n, **figures.DOT) for n, _, c in models]
    )
    return figure


def distribution_figure(result: IdentificationResult) -> Figure:
    """Return the share of the rows that is within each error, under each model."""
    rows = result.rows
    models = [("before", rows.before, figures.ORANGE), ("after", rows.after, figures.BLUE)]
    if result.improved:
        models.insert(1, (f"{URDF_FILE} alone", rows.urdf_alone, figures.PALE_BLUE))
    figure, grid = figures.grid_of_axes(2.6, 1, len(rows.before), spacing=0.1, sharey=True)
    for kind, (axes, (name, unit)) in enumerate(zip(grid[0], _ERRORS, strict=False)):
        for _, errors, colour in models:
            ranked = np.append(0, np.sort(errors[kind, ~rows.outlying])) * unit.scale
            shares = np.linspace(0, 100, len(ranked))
            axes.step(ranked, shares, where="post", color=colour, linewidth=1.8)
        axes.set_xlim(0, max(axes.get_xlim()[1], _LEAST))
        axes.set(xlabel=f"{name} error ({unit.name})", ylim=(0, 102))
    grid[0, 0].set_ylabel("Rows within this error (%)")
    figures.add_legend(figure, [Line2D([], [], color=c, label=label) for label, _, c in models])
    return figure


def groups_figure(result: IdentificationResult) -> Figure:
    """Return the RMSE as one group after another is added."""
    steps, kinds = stages(result), len(result.rows.before)
    figure, grid = figures.grid_of_axes(0.7 + 0.24 * len(steps), 1, kinds, spacing=0.1, sharey=True)
    errors = zip(
        *((e.position_error_m, e.orientation_error_rad) for e in steps.values()), strict=True
    )
    colours = [figures.ORANGE, *[figures.PALE_BLUE] * (len(steps) - 2), figures.BLUE]
    for axes, (name, unit), statistics in zip(grid[0], _ERRORS, errors, strict=False):
        axes.barh(list(steps), [s.rmse * unit.scale for s in statistics], 0.6, color=colours)
        axes.set_xlim(0, max(axes.get_xlim()[1], _LEAST))
        axes.set_xlabel(f"{name} rmse ({unit.name})")
        axes.grid(False, axis="y")
    grid[0, 0].invert_yaxis()
    figure.subplots_adjust(left=0.12, top=0.97)
    return figure


def workspace_figure(result: IdentificationResult) -> Figure:
    """Return the position error at each measured place, in three views and on one scale."""
    rows, usual = result.rows, ~result.rows.outlying
    places, errors = (
        rows.position_m * MM.scale,
        np.array([rows.before[0], rows.after[0]]) * MM.scale,
    )
    darkest = max(float(np.percentile(errors[:, usual], _DARKEST, axis=1).max()), _LEAST)
    size = float(np.clip(3000 / usual.sum(), 6, 30))
    figure, grid = figures.grid_of_axes(5.8, 2, len(VIEWS), spacing=0.36)
    for line, when, error in zip(grid, ("Before", "After"), errors, strict=True):
        order = np.flatnonzero(usual)[np.argsort(error[usual])]
        for axes, (title, across, up) in zip(line, VIEWS, strict=True):
            dots = axes.scatter(
                *places[order][:, [across, up]].T, size, error[order], cmap="viridis_r",
                vmin=0, vmax=darkest, linewidths=0.25, edgecolors=figures.MUTED, rasterized=True,
            )  # fmt: skip
            label_view(axes, f"{when}, {title.lower()}", across, up)
    figure.subplots_adjust(right=0.89)
    top, bottom = figure.subplotpars.top, figure.subplotpars.bottom
    scale = figure.add_axes((0.915, bottom, 0.015, top - bottom))
    scale.grid(False)
    figure.colorbar(dots, scale, extend="max", label="Position error (mm)")
    return figure
