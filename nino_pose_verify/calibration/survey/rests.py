"""The marker's mount from rests at known poses: ``X_WM X_MB X_BG = X_WG + noise``."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri

from nino_pose_verify.calibration.survey import intervals
from nino_pose_verify.calibration.survey.bodies import offered, read_body
from nino_pose_verify.calibration.survey.points import known_rows
from nino_pose_verify.data.pictures import Pictures
from nino_pose_verify.data.recording import Recording
from nino_pose_verify.data.spread import LENS_ROWS, ROWS, spread_of, spread_with
from nino_pose_verify.data.survey_results import RestsSurvey
from nino_pose_verify.errors import CannotFitError, InputError, listing
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import RADIUS_SIGMAS, Floats, Ints, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.twists import frame_jacobian
from nino_pose_verify.pipeline.mocap.faults import count_non_unit, present
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.limits import Limit
from nino_pose_verify.wording import DEG, MM, joined

#: Markers sit on the hand or the forearm. A body further off shows a wrong origin or unit.
_FURTHEST_MOUNT_M = 0.5
#: How far off one frame of a body a few centimetres wide is, unless the user says.
_MOCAP_M, _MOCAP_RAD = 0.0005, np.radians(0.5)
_ORIGIN = (
    "Check the units, and that the measurements have the reference frame's origin and axes. If "
    "they do not, survey the origin too, with --points."
)
_NO_SHEET = "A camera needs a reference_board at the robot's origin, or at mocap_in_reference."


@dataclass(frozen=True, eq=False)
class Rests:
    """n poses of the gripper that are known in W, and its marker body as mocap saw it there."""

    labels: tuple[str, ...]
    X_WG: Pose
    X_MB: Pose
    has_orientation: bool
    """Whether mocap gives one. The known poses always do."""
    body_name: str
    pictures: Pictures | None = None
    rows: Ints | None = None
    """Which of the pictures they are."""


def read_rests(table: Recording, settings: Settings, notes: list[str]) -> Rests:
    """Pair the bodies ``known`` and ``measured`` of each row."""
    known, labels, others = known_rows(table, notes, "rest")
    if known.quaternion is None:
        raise InputError(
            f"{table.path} has no known orientation. Add the columns known_roll_deg, "
            "known_pitch_deg and known_yaw_deg, or known_qx to known_qw."
        )
    if blank := list(itertools.compress(labels, ~present(known.quaternion, known.quaternion))):
        raise InputError(f"{table.path} has no known orientation for {listing(blank)}. Fill it in.")
    if any(count_non_unit(s.quaternion) for s in (known, *others) if s.quaternion is not None):
        raise InputError(f"a quaternion in {table.path} is not of unit length. Look for a typo.")
    recording = replace(table, kind="postures", streams=others, reported=None)
    bodies = [each.body for each in offered(recording, settings) if each.role == "measured"]
    if not bodies:
        raise InputError(
            f"{table.path} has no measured poses. Add the columns measured_x to measured_qw, with "
            "what you measure for the gripper's marker body at each rest."
        )
    chosen = settings.replace(mocap_body="") if len(bodies) == 1 else settings
    body = read_body(recording, chosen.replace(mocap_topic="", mocap_frame=""), notes, rests=True)
    seen = np.isin(known.stamps_ns, body.track.stamps_ns)
    if not seen.all():
        unseen = [*itertools.compress(labels, ~seen)]
        notes.append(remark("rows_unmeasured", what="pose", labels=unseen))
    X_WG, labels = (
        Pose(known.position, known.quaternion)[seen],
        tuple(np.array(labels)[seen].tolist()),
    )
    # A table's headings are not the names that the bodies have in a recording.
    name = settings.mocap_frame or settings.mocap_body * (settings.mocap_body != "measured")
    if pictures := next((each.pictures for each in others if each.pictures), None):
        rows = pictures.rows_at(body.track.stamps_ns)
        return Rests(labels, X_WG, body.track.poses, True, body.name, pictures, rows)
    return Rests(labels, X_WG, body.track.poses, body.has_orientation, name)


def survey_rests(rests: Rests, stated: tuple[float, float], settings: Settings) -> RestsSurvey:
    """Return the mean X_BG, given the 95% uncertainty of a known pose in metres and radians."""
    if settings.calibration.origin.source == "fitted":
        raise InputError(
            "mocap_in_reference was fitted to the robot, so the rests would inherit its error. "
            "Leave that calibration out. Measure from the robot's origin, or add --points."
        )
    X_WM = Pose.from_values(settings.mocap_in_reference)
    X_WB = X_WM @ rests.X_MB
    if not rests.has_orientation:
        X_WB = Pose(X_WB.position_m, rests.X_WG.quaternion_xyzw)
    each = X_WB.inverse() @ rests.X_WG
    X_BG = Pose(each.position_m.mean(axis=0), quaternion.mean(each.quaternion_xyzw))
    if (lever_m := float(norm(X_BG.position_m))) > _FURTHEST_MOUNT_M:
        raise CannotFitError(
            f"the markers would be {lever_m:.3g} m from the gripper. "
            f"{_NO_SHEET if rests.pictures else _ORIGIN}"
        )
    # Moving the origin by a small shift and turn in W moves each X_BG by minus that, seen from B.
    R_BW = quaternion.to_matrix(X_WB.inverse().quaternion_xyzw)
    turns = np.repeat([1.0, rests.has_orientation], 3)
    moved = -R_BW @ frame_jacobian(rests.X_WG.position_m - X_WM.position_m)
    from_origin = turns[:, None] * np.hstack(list(moved))
    spread = spread_with(rests.pictures, settings)
    from_origin = from_origin @ spread[ROWS["mocap_in_reference"]]
    if rests.pictures:  # A change of X_MB, about B and in M's axes, acts as one of the origin does.
        R_WM = quaternion.to_matrix(X_WM.quaternion_xyzw)
        moved = np.hstack(
            [*(-R_BW @ frame_jacobian(rests.X_WG.position_m - X_WB.position_m, R_WM))]
        )
        from_origin = from_origin + moved @ rests.pictures.by_lens[rests.rows] @ spread[LENS_ROWS]
        noise = np.diagonal(
            moved @ rests.pictures.covariance[rests.rows] @ moved.swapaxes(1, 2), 0, 1, 2
        )
    shared = from_origin.mean(axis=0)

    own = settings.with_own_uncertainty()
    mocap = (
        Limit.position(own).uncertainty or _MOCAP_M,
        Limit.orientation(own).uncertainty or _MOCAP_RAD,
    )
    if rests.pictures:
        mocap = tuple(RADIUS_SIGMAS * np.sqrt(noise.reshape(-1, 2, 3).max(axis=(0, 2))))
    sigmas = np.hypot(stated, mocap) / RADIUS_SIGMAS
    # The body's measured turn, or for a lone marker the known one, acts over the lever.
    turn_rad = mocap[1] if rests.has_orientation else stated[1]
    sigmas[0] = np.hypot(sigmas[0], lever_m * turn_rad / RADIUS_SIGMAS)
    residuals, count = norm(each.minus(X_BG)), len(each)
    if count > 1:
        unshared = np.sum((from_origin - shared).reshape(count, 2, -1) ** 2, axis=(0, 2))
        freedom = 3 * (count - 1)
        squares = np.sum(residuals**2, axis=1)
        allowed = chdtri(freedom, intervals.FALSE_ALARM) * (sigmas**2 + unshared / freedom)
        if np.any(squares > allowed):
            raise CannotFitError(_disagreement(rests, residuals / sigmas[:, None], residuals))
        sigmas = np.maximum(sigmas, np.sqrt(squares / freedom))
    # What is stated may be common to all rests, such as the block's height, and is not averaged.
    whole = np.hstack([shared, np.diag(np.repeat(sigmas, 3) * turns)])
    return RestsSurvey(
        gripper_in_body=X_BG,
        covariance=whole @ whole.T,
        with_origin=shared[:, :6] @ spread_of(settings)[ROWS["mocap_in_reference"], :6].T,
        labels=rests.labels,
        residuals_m=residuals[0],
        residuals_rad=residuals[1] if rests.has_orientation else None,
        rests_uncertainty_m=stated[0],
        rests_uncertainty_rad=stated[1],
    )


def _disagreement(rests: Rests, in_sigmas: Floats, residuals: Floats) -> str:
    worst = int(np.argmax(in_sigmas.max(axis=0)))
    sizes = [MM.amount(residuals[0].max()), DEG.amount(residuals[1].max())]
    which = f", most of all {rests.labels[worst]!r}" * (len(rests.labels) > 2)
    return (
        f"the rests disagree on the marker's mount by up to "
        f"{joined(sizes[: 1 + rests.has_orientation])}{which}. Look for a typo, or seat the "
        f"gripper again. {_ORIGIN} If the rests are known less well than stated, say so with "
        "--rests-uncertainty-m and --rests-uncertainty-deg."
    )
