"""A robot that walks, which no frames make up for."""

import numpy as np

from nino_pose_verify.data.frames import given_offset_ns
from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.sources.every_pose import with_any_frames
from nino_pose_verify.diagnosis.sources.trials import CLEARLY, Trial
from nino_pose_verify.diagnosis.subsample import Subsample
from nino_pose_verify.geometry.arrays import Floats, norm, percentile
from nino_pose_verify.geometry.registration import rotation_between
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings


def walking(segment: Segment, settings: Settings) -> tuple[Finding, ...]:
    """Return a finding if a base that moves may be why no frames fit."""
    subsample = Subsample.of(segment, settings, given_offset_ns(settings))
    if subsample is None or settings.has_base_body or not subsample.moves:
        return ()
    trial = Trial(subsample, with_any_frames(subsample))
    walks = trial.fit.is_poor() and is_level_motion(trial)
    return (Finding("base_motion", remark("base_walks")),) if walks else ()


def is_level_motion(trial: Trial) -> bool:
    """Return whether the two sides agree in what a walk over a level floor leaves alone.

    With ``u`` the direction up, that is the height ``u_M . p_MB = z_WG + u_G . p_GB + constant``
    and the tilt ``u_B = R_BG u_G``. Mocap's ``u_M`` is fitted, since its axes may not be set yet.
    """
    X_WG, X_MB = (X[trial.fit.known] for X in (trial.fit.X_WG, trial.fit.X_MB))
    u_G, z_m = X_WG.inverse().rotate_vectors((0, 0, 1)), X_WG.position_m[:, 2]
    A = np.column_stack([u_G, np.ones(len(u_G))])
    u_M = np.linalg.lstsq(np.column_stack([X_MB.position_m, A]), z_m, rcond=None)[0][:3]
    u_M /= norm(u_M) or 1.0
    height_m = X_MB.position_m @ u_M
    mount = np.linalg.lstsq(A, height_m - z_m, rcond=None)[0]
    sides = [(height_m[:, None], (z_m + A @ mount)[:, None])]
    if len(trial.left) > 1:
        u_B = X_MB.inverse().rotate_vectors(u_M)
        sides.append((u_B, u_G @ rotation_between(u_B, u_G).T))
    left = np.array([_size(measured - reported) for measured, reported in sides])
    motion = np.array([_size(measured - measured.mean(axis=0)) for measured, _ in sides])
    # Mirrored axes and a wrong upright first joint also spare height and tilt. Unlike a walk, they
    # keep the distance from the robot's origin: |p_WB|^2 = |p_MB|^2 + a . p_MB + constant.
    reach_m = norm(X_WG.position_m + X_WG.rotate_vectors(mount[:3]))
    gap_m2 = reach_m**2 - norm(X_MB.position_m) ** 2
    B = np.column_stack([X_MB.position_m, np.ones(len(u_G))])
    gap_m2 -= B @ np.linalg.lstsq(B, gap_m2, rcond=None)[0]
    strays_m = _size((gap_m2 / (2 * reach_m))[:, None])
    return bool(np.all(CLEARLY * left < motion) and CLEARLY * left[0] < strays_m)


def _size(vectors: Floats) -> float:
    return float(percentile(norm(vectors), 75))
