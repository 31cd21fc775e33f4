"""Three or more loose markers as one rigid body, named as in ``thumb+index+wrist``."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.data.recording import (
    METRES_PER_UNIT,
    PoseStream,
    Recording,
    row_number,
)
from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, norm
from nino_pose_verify.geometry.registration import rotation_between
from nino_pose_verify.pipeline.mocap.faults import present
from nino_pose_verify.pipeline.selection import pick_body
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

#: Begins the entries of ``calibration_marks`` that hold the shape of such a body.
SHAPE = "shape="

#: A good system's errors change by this much across its volume, which no noise shows.
_WARP_M = 0.0005
#: Normal noise goes this far once in a million frames.
_SIGMAS = 5
#: The noise is taken from so many pairs of frames, which are this share of the way apart.
_PAIRS, _APART = 400, 1 / 8
#: Markers hide each other in up to this share of the frames.
_BRIEF = 0.05
#: The shape is that of the first frames, as a marker may be knocked at any time after them.
_FIRST_FRAMES = 9


def marker_names(body: str) -> list[str]:
    """Return the markers that a body's name joins, or nothing if it joins none."""
    names = [name.strip() for name in re.split("[+,]", body)]
    return names if len(names) > 1 and all(names) else []


def with_marker_bodies(recording: Recording, settings: Settings) -> Recording:
    """Put a rigid body in place of the markers that ``mocap_body`` or ``mocap_base_body`` joins."""
    for setting in ("mocap_body", "mocap_base_body"):
        body = getattr(settings, setting) or settings.made_for.get(setting, "")
        names, offered = marker_names(body), [each.body for each in recording.streams]
        if not names or body in offered or len(offered) < 2:
            continue
        markers = [pick_body(recording.streams, n, setting, recording.path) for n in names]
        if len({each.body for each in markers}) < max(len(names), 3):
            raise InputError(f"{setting} is {body!r}. Join three or more different markers.")
        stream, notes = _rigid_body(markers, body, settings, recording.kind == "postures")
        others = [each for each in recording.streams if all(each is not m for m in markers)]
        recording = replace(recording, streams=[*others, stream], notes=(*recording.notes, *notes))
    return recording


def _rigid_body(
    markers: Sequence[PoseStream], body: str, settings: Settings, is_posture_table: bool
) -> tuple[PoseStream, list[str]]:
    first = markers[0]
    if any(
        m.units != first.units or not np.array_equal(m.stamps_ns, first.stamps_ns) for m in markers
    ):
        raise InputError(f"the markers {body!r} must have the same times and the same unit.")
    unit_m = METRES_PER_UNIT[settings.mocap_units or first.units or "m"]
    seen = np.column_stack([present(each.position, None) for each in markers])
    points_m = np.where(seen[..., None], np.stack([m.position for m in markers], 1), 0) * unit_m
    if not (whole := seen.all(axis=1)).any():
        raise InputError(f"the markers {body!r} are never all seen at once. Leave one out.")
    own_m = _shape(points_m[whole][:_FIRST_FRAMES])
    limit_m = _WARP_M + _SIGMAS * _noise_m(own_m, points_m[whole]) / 2
    shape_m = _calibrated_shape(body, settings, own_m.shape)
    shape_m = own_m if shape_m is None else shape_m
    if _width_m(shape_m, seen[whole][:1])[0] < _SIGMAS * limit_m:
        raise InputError(
            f"the markers {body!r} lie nearly on one line, or do not move as one body, so they "
            "give no orientation. Choose others."
        )
    used, suspects = _without_moved(shape_m, points_m, seen, limit_m)
    R, origin_m, _ = _fit(shape_m, points_m, used)
    usable = (_width_m(shape_m, used) >= _SIGMAS * limit_m)[:, None]
    stream = PoseStream(
        first.stamps_ns,
        np.where(usable, origin_m / unit_m, np.nan),
        np.where(usable, quaternion.from_matrix(R), np.nan),
        body=body,
        units=first.units,
        shape=f"{SHAPE}{body}={' '.join(f'{value:.6f}' for value in shape_m.ravel())}",
    )
    names = [each.body for each in markers]
    moved = suspects.any(axis=1)
    within_m = None if moved.any() else limit_m
    said = remark(
        "markers_as_body", names=names, first=names[0], second=names[1], within_m=within_m
    )
    if not moved.any():
        return stream, [said]
    start_ns, counts = int(first.stamps_ns[np.argmax(moved)] - first.stamps_ns[0]), suspects.sum(0)
    lasts = suspects[whole][-1].any() or moved.mean() > _BRIEF  # As a knock does.
    strays = remark(
        "marker_strays",
        markers=[repr(n) for n, c in zip(names, counts, strict=True) if 2 * c > max(counts)],
        lasts=lasts,
        since_calibration=lasts and shape_m is not own_m,
        count=moved.sum(),
        total=len(seen),
        row=row_number(start_ns) if is_posture_table else None,
        from_s=start_ns / NS_PER_S,
        by_m=_distance_error_m(shape_m, points_m[moved], seen[moved]),
        lost=int(np.sum(moved & ~usable[:, 0])),
    )
    return stream, [said, strays]


def _noise_m(shape_m: Floats, points_m: Floats) -> float:
    """Return the usual change of a marker's residual between two frames of (frames, markers, 3).

    Mocap's error drifts with the place, so the frames are a share of the way apart. A knock is one
    step, which lies between too few of these pairs to move their median.
    """
    residuals_m = _fit(shape_m, points_m, np.ones(points_m.shape[:2], dtype=bool))[2]
    way_m = np.append(0, np.cumsum(norm(np.diff(points_m, axis=0)).mean(axis=1)))
    marks = np.linspace(0, (1 - _APART) * way_m[-1], _PAIRS)
    first = np.searchsorted(way_m, marks, "right") - 1
    second = np.searchsorted(way_m, marks + _APART * way_m[-1]).clip(max=len(way_m) - 1)
    return float(np.median(norm(residuals_m[second] - residuals_m[first]).max(axis=1)))


def _shape(points_m: Floats) -> Floats:
    """Return the (markers, 3) places on the body, from (frames, markers, 3) points."""
    centred = points_m - points_m.mean(axis=1, keepdims=True)
    everything = np.ones(centred.shape[:2], dtype=bool)
    shape_m = np.median(centred @ _fit(centred[0], centred, everything)[0], axis=0)
    # The first two columns of Q are the first two markers, made orthonormal.
    Q, R = np.linalg.qr(shape_m[:2].T, mode="complete")
    Q[:, :2] *= np.copysign(1, np.diag(R))
    Q[:, 2] = np.cross(Q[:, 0], Q[:, 1])
    return np.asarray(shape_m @ Q)


def _calibrated_shape(body: str, settings: Settings, size: tuple[int, ...]) -> Floats | None:
    for mark in settings.calibration.marks:
        name, _, values = mark.rpartition("=")
        if name == SHAPE + body:
            try:
                return np.asarray_chkfinite(values.split(), dtype=np.float64).reshape(size)
            except ValueError:
                raise InputError(
                    f"calibration_marks holds a damaged shape of {body!r}. Calibrate again."
                ) from None
    return None


def _fit(shape_m: Floats, points_m: Floats, used: Bools) -> tuple[Floats, Floats, Floats]:
    """Return each frame's R and origin by Kabsch's method, and the residuals in the body's axes."""
    weights = used / np.maximum(used.sum(axis=1, keepdims=True), 1)
    on_body, centre = weights @ shape_m, np.einsum("nk,nki->ni", weights, points_m)
    a, b = shape_m - on_body[:, None], points_m - centre[:, None]
    R = rotation_between(b * weights[..., None], a)
    return R, centre - np.einsum("nij,nj->ni", R, on_body), (b @ R - a) * used[..., None]


def _misfit_m(shape_m: Floats, points_m: Floats, used: Bools) -> Floats:
    return np.asarray(norm(_fit(shape_m, points_m, used)[2]).max(axis=1))


def _without_moved(
    shape_m: Floats, points_m: Floats, seen: Bools, limit_m: float
) -> tuple[Bools, Bools]:
    """Return the markers to use in each frame, and those that may have moved.

    A marker is left out if the others fit without it, and fit far better than without any other.
    A frame that this does not settle uses none.
    """
    bad = np.flatnonzero(_misfit_m(shape_m, points_m, seen) > limit_m)
    others = ~np.eye(len(shape_m), dtype=bool)
    misfits_m = np.column_stack([_misfit_m(shape_m, points_m[bad], seen[bad] & o) for o in others])
    best_m = misfits_m.min(axis=1, keepdims=True)
    used, suspects = seen.copy(), np.zeros_like(seen)
    suspects[bad] = seen[bad] & (misfits_m <= best_m + limit_m / 2)
    is_settled = (best_m <= limit_m) & (suspects[bad].sum(axis=1, keepdims=True) == 1)
    used[bad] &= ~suspects[bad] & is_settled
    return used, suspects


def _width_m(shape_m: Floats, used: Bools) -> Floats:
    """Return how far the used markers of each frame are from lying on one line."""
    patterns, which = np.unique(used, axis=0, return_inverse=True)
    widths_m = [
        np.linalg.svd(shape_m[p] - shape_m[p].mean(axis=0), compute_uv=False)[1]
        if p.sum() > 2
        else 0
        for p in patterns
    ]
    return np.array(widths_m, dtype=np.float64)[which.ravel()]


def _distance_error_m(shape_m: Floats, points_m: Floats, seen: Bools) -> float:
    a, b = np.triu_indices(len(shape_m), 1)
    errors_m = norm(points_m[:, a] - points_m[:, b]) - norm(shape_m[a] - shape_m[b])
    return float(np.max(np.abs(errors_m) * (seen[:, a] & seen[:, b])))
