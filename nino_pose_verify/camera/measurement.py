"""From the shots of some postures to poses X_MB, with all that is unknown about them.

camera             M                      B
in the room        the camera             the board
... with a sheet   the reference board    the board
on the gripper     the board              the camera
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.camera import focus
from nino_pose_verify.camera.board import Rig
from nino_pose_verify.camera.corners import Corners
from nino_pose_verify.camera.coverage import GOOD_TILT_RAD, tilts_rad
from nino_pose_verify.camera.lens import LensFit, Prior, Views, fit_lens
from nino_pose_verify.camera.shots import Shot
from nino_pose_verify.camera.symmetry import turned_as
from nino_pose_verify.data.pictures import FITTED, CameraInfo, Pictures
from nino_pose_verify.data.recording import POSTURE_SPACING_NS, PoseStream
from nino_pose_verify.data.spread import LENS_ROWS, spread_of
from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import RADIUS_SIGMAS, Bools, Floats, Ints, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.twists import frame_jacobian
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import DEG, counted

#: Fewer views leave the lens to its priors, and none over to show a bad one.
FEWEST_VIEWS = 6
#: At 95%: a focal length that is less sure puts the board centimetres off.
_MOST_FOCAL_DOUBT = 0.05
#: A board whose corners have shifted less has not moved: several times their noise.
_SAME_VIEW_PX = 0.5
#: A picture is spoilt if its blur or its misfit is so many times the typical one. In the public
#: pictures of docs/figures.md, which are sound, neither reaches half of this.
_SPOILT = 3.2
#: The corners of real pictures are no better than this.
_GOOD_PX = 0.1
#: A pose that is far less sure than the others would fail checks on its own, if it is this unsure.
_VAGUE_M = 0.0015
#: A camera_info is wrong if the pictures pull its values this many sigmas away.
_WRONG_INFO_SIGMAS = 3.0


@dataclass(frozen=True)
class Sitting:
    """The pictures of one recording: a shot or None for each posture."""

    path: str
    rig: Rig
    names: Sequence[str]
    shots: Sequence[Shot | None]
    info: CameraInfo | None = None
    hint: str = ""
    """Why a board was not found, if that is known."""
    spare: frozenset[int] = frozenset()
    """The rows that are no postures: pictures of the reference board, taken for the lens."""


def measure(
    sitting: Sitting, settings: Settings, turns: Floats | None = None
) -> tuple[PoseStream, list[str]]:
    """Return a row for each posture, NaN where it has no pose, and notes.

    ``turns`` are the gripper's quaternions (n, 4) by the robot, which tell apart the ends of a
    board that looks the same from both. Raises `InputError` if the pictures cannot give a lens.
    """
    rig, size, notes = sitting.rig, _size(sitting, settings), list[str]()
    fates = _first_fates(sitting)
    sheets, sheet_of = _sheets(sitting)
    for _ in range(2):
        rows = _usable(sitting, fates)
        seen = [(0, shot.board) for row in rows if (shot := sitting.shots[row]) and shot.board]
        views = Views.of([*seen, *((1, each) for each in sheets)], rig.boards)
        fit, refocused, said = _fitted(sitting, views, size, settings)
        spoilt = fit.noise_px[: len(rows)] > _SPOILT * max(np.median(fit.noise_px), _GOOD_PX)
        fates |= dict.fromkeys(rows[spoilt].tolist(), "bent")
        if not spoilt.any():
            break
    own, of_sheet = np.arange(len(rows)), len(rows) + sheet_of[rows]
    for flips in (fit.may_flip[own], fit.may_flip[of_sheet] & (sheet_of[rows] >= 0)):
        fates |= dict.fromkeys(rows[flips].tolist(), "flipping")
    if rig.reference:
        fates = dict.fromkeys(rows[sheet_of[rows] < 0].tolist(), "without_sheet") | fates
    sides = (own, None) if rig.on_gripper else (of_sheet if rig.reference else None, own)
    doubt_m = np.sqrt(np.trace(_relative(fit, *sides)[1][:, :3, :3], axis1=1, axis2=2))
    fates = (
        dict.fromkeys(rows[doubt_m > max(_SPOILT * np.median(doubt_m), _VAGUE_M)].tolist(), "vague")
        | fates
    )
    kept = np.isin(rows, _usable(sitting, fates))
    rows, own, of_sheet = rows[kept], own[kept], of_sheet[kept]
    if rig.board.look_alikes > 1:
        fit = turned_as(fit, own, rig, None if turns is None else turns[rows], settings)
        notes.append(remark("board_symmetric", by_robot=turns is not None))

    X_MB, covariance, by_lens = _relative(fit, *(v if v is None else v[kept] for v in sides))
    shots = [shot for row in rows if (shot := sitting.shots[row])]
    covariance[:, :3, :3] += np.array([each.wander_m**2 * np.eye(3) for each in shots])
    placed = np.zeros((2, 2))
    for frame, board in enumerate([rig.board] if rig.on_gripper else [rig.reference, rig.board]):
        if board:
            placed[frame] = board.placed_within_m, np.radians(board.placed_within_deg)
    pictures = Pictures(
        f"{sitting.path} {rig}",
        rows * POSTURE_SPACING_NS,
        [sitting.names[row] for row in rows],
        [each.preview for each in shots],
        size,
        fit.lens,
        fit.spread,
        by_lens,
        covariance,
        placed / RADIUS_SIGMAS,
        refocused,
        focus_is_steady=len(sheets) == 1,
        is_symmetric=rig.board.look_alikes > 1,
    )
    if breathing := focus.breathing(fit, own, of_sheet if rig.reference else own[:0]):
        doubt = breathing * pictures.by_focus[..., None]
        pictures = replace(pictures, covariance=covariance + doubt @ doubt.swapaxes(1, 2))
        notes.append(remark("focus_breathes", share=breathing))
    values = np.full((len(sitting.shots), 7), np.nan)
    values[rows] = X_MB.as_values()
    stamps_ns = np.arange(len(values)) * POSTURE_SPACING_NS
    stream = PoseStream(
        stamps_ns, values[:, :3], values[:, 3:], body=rig.name, units="m", pictures=pictures
    )
    return stream, [
        _summary(sitting, pictures, fit, settings),
        *said,
        *notes,
        *_lost(sitting, fates),
    ]


def _size(sitting: Sitting, settings: Settings) -> tuple[int, int]:
    named = {n: s.size for n, s in zip(sitting.names, sitting.shots, strict=True) if s}
    if not named:
        raise InputError(f"{sitting.path} has no picture. {sitting.hint}".strip())
    size = Counter(named.values()).most_common(1)[0][0]
    if others := [name for name in named if named[name] != size]:
        raise InputError(
            "the pictures differ in size: most have {} by {} pixels, and {} has {} by {}. One lens "
            "has to serve all, so take them with one camera, and do not crop or turn any.".format(
                *size, listing(others[:1]), *named[others[0]]
            )
        )
    if (saved := settings.camera_lens[:2]) and saved != size:
        raise InputError(
            "the calibration is for pictures of {:g} by {:g} pixels, and these have {} by {}. Set "
            "the camera as it was, or calibrate again.".format(*saved, *size)
        )
    return size


def _first_fates(sitting: Sitting) -> dict[int, str]:
    """Return why each of some postures has no pose, as far as that shows without a lens."""
    blurs_px = [shot.board.blur_px for shot in sitting.shots if shot and shot.board]
    usual_px, fates = np.median(blurs_px or [0]), {}
    for row, shot in enumerate(sitting.shots):
        if not (shot and shot.board):
            fates[row] = "without_board" if shot else "not_taken"
        elif shot.moved or shot.board.blur_px > _SPOILT * usual_px:
            fates[row] = "moved" if shot.moved else "blurred"
    return fates


def _usable(sitting: Sitting, fates: dict[int, str]) -> Ints:
    rows = np.setdiff1d(np.arange(len(sitting.shots)), list(fates))
    if len(rows):
        return rows
    if set(fates.values()) <= {"without_board", "not_taken"}:
        hint = sitting.hint or (
            "Check that it is in view, sharp and evenly lit, with squares of 20 pixels or more, "
            "and that its file is the right one."
        )
        raise InputError(
            f"the board, {sitting.rig.board.name}, is in none of the pictures of {sitting.path}. "
            + hint
        )
    raise InputError(
        f"no picture of {sitting.path} gives a pose. " + " ".join(_lost(sitting, fates))
    )


def _lost(sitting: Sitting, fates: dict[int, str]) -> list[str]:
    fates = {row: fate for row, fate in fates.items() if row not in sitting.spare}
    return [
        remark(
            f"pictures_{fate}",
            names=[sitting.names[row] for row in sorted(fates) if fates[row] == fate],
            hint=sitting.hint,
        )
        for fate in dict.fromkeys(fates.values())
    ]


def _sheets(sitting: Sitting) -> tuple[list[Corners], Ints]:
    """Return the different views of the reference board, and which of them each posture has or -1.

    Pictures in which it has not moved are one view, whose errors do not average away. That view
    also holds in between, where the arm has covered it.
    """
    groups: list[dict[int, Corners]] = []
    for row, shot in enumerate(sitting.shots):
        if corners := shot.reference if shot else None:
            earlier = [*groups[-1].values()] if groups else []
            fullest = max(earlier, key=lambda each: int(each.found.sum()), default=None)
            if not (fullest and corners.shift_px(fullest) < _SAME_VIEW_PX):
                groups.append({})
            groups[-1][row] = corners
    sheets, sheet_of = [], np.full(len(sitting.shots), -1)
    for number, group in enumerate(groups):
        sheet_of[min(group) : max(group) + 1] = number
        pixels = np.ma.masked_invalid([each.pixels for each in group.values()])
        sheets.append(Corners(np.ma.filled(pixels.mean(axis=0), np.nan)))
    return sheets, sheet_of


def _fitted(
    sitting: Sitting, views: Views, size: tuple[int, int], settings: Settings
) -> tuple[LensFit, float, list[str]]:
    """Return the fit, the share by which a saved lens has been refocused, and notes."""
    weak = Prior.weak(size, sitting.rig.boards)
    if settings.camera_lens:
        saved = Prior(np.array(settings.camera_lens[2:]), spread_of(settings, lens=True)[LENS_ROWS])
        fit = fit_lens(views, Prior(saved.mean, 0 * weak.spread), start=saved.mean)
        share = focus.change_since(saved, views)
        return fit, share, [remark("refocused", share=abs(share))] if share else []
    info = sitting.info if sitting.info and sitting.info.size == size else None
    prior, notes = Prior.weak(size, sitting.rig.boards, info), list[str]()
    fit = fit_lens(views, prior)
    if info and np.any(
        (np.abs(fit.lens - prior.mean) > _WRONG_INFO_SIGMAS * norm(prior.spread))[:4]
    ):
        fit, notes = fit_lens(views, weak), [remark("camera_info_wrong")]
    _refuse_open_lens(sitting, fit, views.board == 0)
    return fit, 0.0, notes


def _refuse_open_lens(sitting: Sitting, fit: LensFit, own: Bools) -> None:
    count, tilt_rad = int(own.sum()), norm(tilts_rad(fit.X_CB[own], to_axis=True)).max()
    found = f"the board is usable in {counted(count, 'picture')} of {len(sitting.shots)}"
    if count < FEWEST_VIEWS:
        raise InputError(
            f"too few views to find the lens: {found} in {sitting.path}, and it takes "
            f"{FEWEST_VIEWS} at least. Take about 30, with the board tilted in all directions. "
            f"{sitting.hint}".strip()
        )
    is_open = 1.96 * norm(fit.spread[0]) > _MOST_FOCAL_DOUBT * fit.lens[0]
    if is_open or tilt_rad < GOOD_TILT_RAD / 2:
        raise InputError(
            f"the board does not tilt enough in {sitting.path} to show the lens, and with it the "
            f"distances: {found}, at most {DEG.fixed(tilt_rad, 0)} degrees from facing the camera. "
            "Take pictures with it tilted by 30 degrees to the left, right, up and down, and "
            "nearer to the camera."
        )


def _relative(fit: LensFit, M: Ints | None, B: Ints | None) -> tuple[Pose, Floats, Floats]:
    """Return X_MB, its covariance and its change with the lens. None stands for the camera."""
    count = next(len(views) for views in (M, B) if views is not None)
    X_CM, X_CB = (Pose(np.zeros((count, 3))) if v is None else fit.X_CB[v] for v in (M, B))
    R_MC = quaternion.to_matrix(X_CM.inverse().quaternion_xyzw)
    covariance, by_lens = np.zeros((count, 6, 6)), np.zeros((count, *fit.by_lens.shape[1:]))
    for views, X, sign in ((M, X_CM, -1), (B, X_CB, 1)):
        if views is not None:
            A = sign * np.hstack([*(R_MC @ frame_jacobian(X_CB.position_m - X.position_m))])
            covariance += A @ fit.covariance[views] @ A.swapaxes(1, 2)
            by_lens += A @ fit.by_lens[views]
    return X_CM.inverse() @ X_CB, covariance, by_lens


def _summary(sitting: Sitting, pictures: Pictures, fit: LensFit, settings: Settings) -> str:
    doubt = 1.96 * float(norm(fit.spread[0, FITTED])) / fit.lens[0]
    lens = remark("lens_fitted", focal_px=fit.lens[0], doubt=doubt)
    return remark(
        "pictures_read",
        used=len(pictures.stamps_ns),
        count=len(sitting.shots) - len(sitting.spare),
        noise_px=float(np.median(fit.noise_px)),
        lens=remark("lens_saved") if settings.camera_lens else lens,
        size_doubt=max(board.size_doubt for board in sitting.rig.boards),
    )
