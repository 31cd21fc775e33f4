"""Signs of an autofocus. It changes the focal length, and so every distance, by the same share."""

import numpy as np

from nino_pose_verify.camera.lens import LensFit, Prior, Views, fit_lens
from nino_pose_verify.data.pictures import LENS_SIZE
from nino_pose_verify.geometry.arrays import Floats, Ints, norm

#: A steady focus seems so many sigmas off in fewer than one recording of a thousand.
_SIGMAS = 3.5
#: A lens that is modelled imperfectly makes views differ too, by up to this many sigmas or this
#: share. That is twice what real pictures from a wide lens with a fixed focus gave.
_IMPERFECT, _IMPERFECT_SHARE = 2.0, 0.004
#: A board that has only seemed to move has done so along the line of sight, by at least this ratio.
_ALONG = 3.0
#: The prior of a change: a webcam's focal length differs by a few percent from near to far.
_RANGE = 0.05


def breathing(fit: LensFit, own: Ints, sheets: Ints) -> float:
    """Return the RMS share by which the focal length differs between pictures, or 0 if unseen.

    ``own`` are the views of the board, and ``sheets`` those of the reference board beside each.
    """
    return max(_by_perspective(*fit.focus[:, own]), _by_sheet(fit, sheets))


def change_since(saved: Prior, views: Views) -> float:
    """Return the share by which the focal length differs from a saved one, or 0 if unseen."""
    variances, axes = np.linalg.eigh(saved.spread[:9] @ saved.spread[:9].T + _loose(saved.mean))
    spread = np.zeros((LENS_SIZE, LENS_SIZE))
    spread[:9, :9] = axes * np.sqrt(np.maximum(variances, 0))
    fit = fit_lens(views, Prior(saved.mean, spread), start=saved.mean)
    change, sigma = (
        fit.lens[0] - saved.mean[0],
        np.hypot(norm(fit.spread[0]), norm(saved.spread[0])),
    )
    return float(change / saved.mean[0]) if abs(change) > _SIGMAS * sigma else 0.0


def _loose(lens: Floats) -> Floats:
    focal = _RANGE * np.append(lens[:2], np.zeros(7))
    return np.outer(focal, focal)


def _by_perspective(shares: Floats, sigmas: Floats) -> float:
    """Each view shows its own focal length, roughly. This is their excess scatter."""
    weights, freedom = sigmas**-2, len(shares) - 1
    squares = weights @ (shares - np.average(shares, weights=weights)) ** 2
    if freedom < 2 or squares < _IMPERFECT**2 * (freedom + _SIGMAS * np.sqrt(2 * freedom)):
        return 0.0
    share = np.sqrt((squares - freedom) / (weights.sum() - weights @ weights / weights.sum()))
    return float(share) if share > _IMPERFECT_SHARE else 0.0


def _by_sheet(fit: LensFit, sheets: Ints) -> float:
    """A board that lies still seems to come and go."""
    if len(np.unique(sheets)) < 2:
        return 0.0
    moves_m = fit.X_CB.position_m[sheets] - fit.X_CB.position_m[sheets].mean(axis=0)
    per_share_m = (fit.by_lens[sheets, :3, :2] @ fit.lens[:2]).mean(axis=0)
    shares = moves_m @ per_share_m / (per_share_m @ per_share_m)
    along_m = np.std(shares) * norm(per_share_m)
    across_m = np.sqrt(np.mean(norm(moves_m - np.outer(shares, per_share_m)) ** 2))
    noise_m = np.sqrt(fit.covariance[sheets, 2, 2].mean())
    return float(np.std(shares)) if along_m > _ALONG * max(across_m, noise_m) else 0.0
