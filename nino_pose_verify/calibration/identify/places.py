"""Which recordings share a mocap origin, where the tracker or the robot may have been moved."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.calibration.flaws import fit_flaws
from nino_pose_verify.calibration.frames_alone import fit_alone
from nino_pose_verify.calibration.support import LEAST_POINTS, fit_shortfall
from nino_pose_verify.calibration.together import origins_of
from nino_pose_verify.errors import CannotFitError
from nino_pose_verify.estimation.block import Names
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.solver import SIX_VALUES_DIFFER, Estimate
from nino_pose_verify.estimation.stack import Stack
from nino_pose_verify.estimation.starting_values import closed_form
from nino_pose_verify.estimation.terms import MOUNT, ORIGIN, Flaw, Term
from nino_pose_verify.estimation.terms.frames import MarkerMount, Move
from nino_pose_verify.estimation.terms.lens import Lens
from nino_pose_verify.geometry.pose import Pose

#: Of each recording. This bounds the time.
_MOST_ROWS = 300
#: The first gripper that has an origin, and the number of an input.
_Key = tuple[int, int]


def with_places(
    grippers: Sequence[dict[int, Observations]], terms: Sequence[Term], flaws: Sequence[type[Flaw]]
) -> list[dict[int, Observations]]:
    """Give a place of its own to each recording that clearly has another origin.

    Each gripper has its observations by the input's number. The origin stays with the first of
    them or, if it is not among the ``terms``, with those that agree best with it.
    """
    if len({number for each in grippers for number in each}) == 1:
        return list(grippers)
    origins = origins_of([next(iter(each.values())).settings for each in grippers])
    blocks, mounts = _guessed(grippers, origins, terms)
    if not blocks:
        return list(grippers)
    fit = fit_flaws(blocks, [*Move.shared_by(blocks), *mounts, *Lens.shared_by(blocks)], flaws, {})
    models = {model.block.names.place: model for model in reversed(fit.stack.models)}
    found: dict[_Key, tuple[str, Pose]] = {}
    for origin in dict.fromkeys(origins):
        own = [key for each in grippers for n in each if _name(key := (origin, n)) in models]
        own = [*dict.fromkeys(own)]
        if ORIGIN not in terms:
            kept = next(iter(grippers[origin].values())).frames.X_WM
            own.sort(key=lambda key: _apart_m(models[_name(key)], kept))
        firsts: list[ErrorModel] = []
        for key in own:
            model = models[_name(key)]
            first = next((each for each in firsts if not _has_moved(fit, each, model)), model)
            firsts += [model] * (first is model)
            if first is not firsts[0]:
                place = first.block.names.place.partition(" ")[2]
                found[key] = place, firsts[0].X_WM.inverse() @ first.X_WM
    return [
        {
            n: _at(block, *found[origin, n]) if (origin, n) in found else block
            for n, block in each.items()
        }
        for each, origin in zip(grippers, origins, strict=True)
    ]


def _guessed(
    grippers: Sequence[dict[int, Observations]], origins: Sequence[int], terms: Sequence[Term]
) -> tuple[list[Observations], list[Term]]:
    """Return the recordings that can show an origin, each near its own, and the mounts to fit."""
    blocks, mounts, guesses = [], list[Term](), dict[_Key, Pose]()
    frames = [ORIGIN, *(term for term in terms if isinstance(term, MarkerMount))]
    for gripper, (recordings, origin) in enumerate(zip(grippers, origins, strict=True)):
        some = {number: each.thinned(_MOST_ROWS) for number, each in recordings.items()}
        try:
            X_BG = fit_alone([max(some.values(), key=len)], frames).model.frames.X_BG
        except CannotFitError:
            X_BG = fit_alone([*some.values()], frames).model.frames.X_BG
        for number, block in some.items():
            if len(block) < LEAST_POINTS:
                continue
            guess = closed_form(
                ErrorModel(replace(block, frames=replace(block.frames, X_BG=X_BG))), [ORIGIN]
            )
            if not fit_shortfall(Stack((guess,)), [ORIGIN]):
                X_WM = guesses.setdefault((origin, number), guess.X_WM)
                names = Names(mount=str(gripper), place=_name((origin, number)))
                blocks.append(replace(block, frames=replace(guess.frames, X_WM=X_WM), names=names))
        mounts += [replace(MOUNT, owner=str(gripper))] * (MOUNT in frames)
    return blocks, mounts


def _has_moved(fit: Estimate, first: ErrorModel, other: ErrorModel) -> bool:
    """Return whether two origins differ by more than is unknown, and than the fit leaves anyway."""
    pivot = Pose(first.pivot_m)
    change = (other.X_WM @ first.X_WM.inverse() @ pivot).minus(pivot).ravel()
    a, b = (fit.system.columns[Move(each.block.names.place)] for each in (first, other))
    difference = np.eye(len(fit.system.values))[b] - np.eye(len(fit.system.values))[a]
    covariance = difference @ fit.covariance(correlated=True) @ difference.T
    is_sure = change @ np.linalg.solve(covariance, change) > SIX_VALUES_DIFFER
    return bool(is_sure and _apart_m(other, first.X_WM) > other.misfit()[0])


def _apart_m(model: ErrorModel, X_WM: Pose) -> float:
    """Return how far another origin typically moves the measurements."""
    return float(np.median((X_WM @ model.X_MB).distance_m(model.measured)))


def _at(block: Observations, place: str, X_MP: Pose) -> Observations:
    frames = replace(block.frames, X_WM=block.frames.X_WM @ X_MP)
    return replace(block, frames=frames, names=block.names._replace(place=place))


def _name(key: _Key) -> str:
    return "{} {}".format(*key)
