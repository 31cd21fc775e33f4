"""Which tilts and places of the board the pictures still lack, for a good lens."""

from collections.abc import Sequence

import numpy as np

from nino_pose_verify.camera.board import Rig
from nino_pose_verify.camera.lens import Prior, Views, rough_poses
from nino_pose_verify.camera.shots import Shot
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.wording import counted, joined

#: From this tilt on a pose no longer flips, and shows the focal length.
GOOD_TILT_RAD = np.radians(20)
#: In widths of the picture, from where the board is typically: what a small arm can reach.
_GOOD_SHIFT = 0.06
#: A good set has so many pictures. With the second number, the robot has shown what it can.
GOOD_COUNT, _PATIENT_COUNT = 16, 30
_SIDES = ("left", "top", "right", "bottom")


def tilts_rad(X_CB: Pose, *, to_axis: bool = False) -> Floats:
    """Return how far each board faces to the right of the camera, and below it, as (n, 2).

    That is from the line of sight or, ``to_axis``, from the optical axis.
    """
    normal = X_CB.rotate_vectors((0, 0, 1))
    towards = (
        np.array([0, 0, -1.0]) if to_axis else -X_CB.position_m / norm(X_CB.position_m)[:, None]
    )
    along = np.sum(normal * towards, axis=1, keepdims=True)
    aside = (normal - along * towards)[:, :2]
    return np.asarray(aside / np.maximum(norm(aside), 1e-9)[:, None] * np.arccos(along.clip(-1, 1)))


def progress(shots: Sequence[Shot | None], rig: Rig) -> tuple[float, tuple[str, ...]]:
    """Return the share of a good set of pictures that these are, and what to do for the rest."""
    if not (seen := [(shot, shot.still_board) for shot in shots if shot and shot.still_board]):
        return 0.0, ("hold the gripper still for 2 s, with the board in view",)
    size, views = seen[0][0].size, Views.of([(0, corners) for _, corners in seen], rig.boards)
    tilts = tilts_rad(rough_poses(views, Prior.weak(size, rig.boards).mean))
    middles = np.array([np.nanmean(corners.pixels, axis=0) for _, corners in seen]) / size[0]

    def lacking(values: Floats, least: float) -> list[str]:
        reached = np.hstack([-values, values]).max(axis=0)
        return [side for side, far in zip(_SIDES, reached, strict=True) if far < least]

    faces = lacking(tilts, GOOD_TILT_RAD)
    places = lacking(middles - np.median(middles, axis=0), _GOOD_SHIFT)
    more = max(GOOD_COUNT - len(seen), 0)
    requests = {
        f"tilt the board by 30 degrees to face the {joined(faces)} of the picture": faces,
        f"show it further to the {joined(places)} of the picture": places,
        f"rest in {counted(more, 'more posture')}": more,
    }
    if len(seen) >= _PATIENT_COUNT:
        return 1.0, ()
    share = 1 - (len(faces) + len(places)) / len(_SIDES) / 4 - more / GOOD_COUNT / 2
    return share, tuple(request for request, lack in requests.items() if lack)
