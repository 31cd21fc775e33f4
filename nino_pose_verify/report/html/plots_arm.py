"""The arm and the tested poses in three dimensions."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nino_pose_verify.data.results import VerificationResult
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.report.html import figures
from nino_pose_verify.wording import MM

_MOST_POINTS = 1500


def arm_figure(result: VerificationResult, row: int) -> Figure:
    """Return the reported positions, coloured by their error, and the arm as it was at a row."""
    rows, index = result.rows, np.flatnonzero(result.rows.compared)
    index = np.append(index[:: 1 + len(index) // _MOST_POINTS], row)
    points_mm, errors_mm = (
        rows.reported.position_m[index] * MM.scale,
        rows.position_error_m[index] * MM.scale,
    )
    figure = Figure(figsize=(5.6, 4.9))
    axes: Any = figure.add_axes((0.0, 0.06, 0.82, 0.94), projection="3d")
    shown_mm = points_mm
    if (arm_m := _skeleton(result, row)) is not None:
        style = {"color": figures.MUTED, "lw": 3, "ms": 6, "mfc": "white"}
        axes.plot(*arm_m.T * MM.scale, "-o", markevery=slice(-1), label="arm", **style)
        shown_mm = np.vstack([points_mm, arm_m * MM.scale])
    dots = axes.scatter(
        *points_mm.T,
        c=errors_mm,
        cmap="viridis",
        vmin=0,
        vmax=max(errors_mm.max(), 1e-3),
        s=36 if len(index) < 200 else 5,
        depthshade=False,
        linewidths=0,
        rasterized=len(index) >= 200,
    )
    axes.plot(
        *points_mm[-1:].T, "o", ms=12, mfc="none", mec=figures.RED, label="largest error", zorder=9
    )
    # Equal scales, with room along an axis that the gripper hardly moves along.
    low, high = shown_mm.min(axis=0), shown_mm.max(axis=0)
    sizes = np.maximum(1.1 * (high - low), max(0.5 * (high - low).max(), 10))
    for name, middle, size in zip("xyz", (low + high) / 2, sizes, strict=True):
        axes.set(
            **{f"{name}lim": (middle - size / 2, middle + size / 2), f"{name}label": f"{name} (mm)"}
        )
        getattr(axes, f"{name}axis").set_major_locator(MaxNLocator(4))
    axes.set_box_aspect(sizes, zoom=0.85)
    axes.view_init(elev=22, azim=-55)
    figure.legend(loc="upper left")
    figure.colorbar(dots, cax=figure.add_axes((0.86, 0.2, 0.025, 0.6)), label="position error (mm)")
    return figure


def _skeleton(result: VerificationResult, row: int) -> Floats | None:
    """Return the chain's origin, a point on each joint's axis, and the tool centre."""
    if result.arm is None or not np.isfinite(q := result.arm.joints[row]).all():
        return None
    bodies, X_WP = result.arm.chain.bodies(q), result.rows.reported[row]
    X_WA: Pose = X_WP @ (bodies[-1] @ result.rows.run_info.X_GP).inverse()
    # The legs of a chain that begins at a sole would crowd out the arm, so it starts at its joints.
    moved = np.flatnonzero(np.abs(result.arm.chain.drives) @ result.arm.moves)
    first = int(moved[0]) if len(moved) else 0
    return np.vstack(
        [X_WA.transform_points(bodies.position_m[first + bool(first) :]), X_WP.position_m]
    )
