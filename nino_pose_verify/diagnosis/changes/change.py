"""Fit what two runs share and how they differ, and hold the difference against their scatter.

Both runs get one error model, as in a calibration. The later one gets more terms, whose widths are
learned, so that they shrink to nothing if the runs agree.
"""

from dataclasses import replace

import numpy as np

from nino_pose_verify.calibration.flaws import fit_flaws
from nino_pose_verify.data.change_results import Change, Run
from nino_pose_verify.diagnosis.changes.effects import (
    Motion,
    motion,
    places,
    rigid_motions,
    smooth_field,
)
from nino_pose_verify.diagnosis.changes.pair import Pair, pair_of, under_calibration_of
from nino_pose_verify.errors import CannotFitError
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.solver import Estimate, solve
from nino_pose_verify.estimation.terms import FRAMES, ROBOT_FLAWS
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.wording import DEG, MM

#: Starting priors: of a joint's shift in radians, and of other motions in metres.
_SHIFT_RAD, _MOVE_M = 0.01, 0.001
#: The doubt about a difference counts this many times, with the chain and without it. The residuals
#: of a flawed robot are not independent, and are less so without. Chosen on the seeds 0 to 32 of
#: bench.changes.
_SIGMAS, _SIGMAS_WITHOUT_CHAIN = 3.5, 5.0
#: One cause is named if it leaves under this share of the difference's square.
_LEFT_OVER = 0.2
#: Smaller differences are rounding, in metres and radians.
_LEAST = np.array([1e-5, 1e-4])
_UNDER_FIRST = "The runs have different calibrations. This holds under that of the first."


def change_between(first: Run, later: Run) -> Change:
    """Return whether, where and why the later run's errors differ from the first one's."""
    try:
        pair = pair_of(first, later)
    except CannotFitError as error:
        return Change(later.name, "not_comparable", str(error))
    change, arm = _judge(pair, later), pair.observations.arm
    if arm and not (pair.same_frames or change.joint):
        # New frames may only have taken up the change. Under the old ones, a marker or an origin
        # that has really moved looks like the first or the last joint, but like no other.
        other = _judge(pair_of(first, under_calibration_of(first, later)), later)
        if other.joint in arm.chain.joint_names[1:-1]:
            return replace(other, notes=(*other.notes, _UNDER_FIRST))
    return change


def _judge(pair: Pair, later: Run) -> Change:
    fit, counted, causes = _fit(pair)
    difference, limits = _difference(fit, pair, counted)
    sizes = _rms(difference)
    (size_m, size_rad), (most_m, most_rad) = ([*v.tolist(), None][:2] for v in (sizes, limits))
    change = Change(
        later.name, "unchanged", "", size_m, size_rad, most_m, most_rad, notes=pair.notes
    )
    amounts, allowed = (
        " and ".join(unit.amount(v) for unit, v in zip((MM, DEG), values, strict=False))
        for values in (sizes, limits)
    )
    said = f"At the same poses, the errors differ by {amounts} RMS, against a scatter of {allowed}."
    if np.any(sizes > limits):
        worst = int(np.argmax(norm(difference[0])))
        row = int(np.flatnonzero(pair.near[pair.later])[worst])
        change = replace(
            change,
            outcome="changed",
            reason=said,
            where=later.rows.names[row],
            where_m=tuple(later.rows.reported.position_m[row].tolist()),
            largest_m=float(norm(difference[0, worst])),
        )
        return _with_cause(change, fit, pair, difference, causes)
    if fit.model.is_poor():
        reason = (
            "Mocap and the robot disagree so widely that a change would not show. Correct what "
            "'verify' names as the cause, and verify both recordings again."
        )
        return Change(later.name, "not_comparable", reason)
    return replace(change, reason=said)


def _fit(pair: Pair) -> tuple[Estimate, list[Motion], dict[str, Floats]]:
    """Return the fit, those of its terms that are changes, and each single cause's basis."""
    observations, later = pair.observations, pair.later
    start = solve(observations, FRAMES).model
    field = smooth_field(places(start.predicted), 2 * pair.reach_m)
    shared = [motion("the field", _MOVE_M, field)]
    if pair.velocity.any():
        lags = np.stack([pair.velocity * rows[:, None] for rows in (~later, later)], axis=-1)
        shared.append(motion("the delay", np.inf, lags))
    rigid = rigid_motions(start.predicted)
    changes = [motion("the later field", _MOVE_M, field, later)]
    for name, basis in rigid.items():
        each = motion(name, _MOVE_M if pair.same_frames else np.inf, basis, later)
        (changes if pair.same_frames else shared).append(each)
    causes = {}
    # Without the chain, a shifted joint cannot be told from a moved frame.
    if observations.arm:
        changes.append(motion("the joints", _SHIFT_RAD, start.twists, later))
        names = observations.arm.chain.joint_names
        causes = {f"joint {n}": start.twists[..., i : i + 1] for i, n in enumerate(names)}
        causes |= rigid if pair.same_frames else {}
    fit = fit_flaws(observations, [*FRAMES, *shared, *changes], ROBOT_FLAWS, start.values, "wide")
    return fit, changes, causes


def _difference(fit: Estimate, pair: Pair, changes: list[Motion]) -> tuple[Floats, Floats]:
    """Return the fitted difference at the near rows, (1 or 2, n, 3), and the RMS that it needs."""
    system, kinds = fit.system, len(fit.system.r)
    columns = np.concatenate([system.columns[term] for term in changes])
    basis = np.concatenate([term.basis for term in changes], axis=-1)[:kinds, pair.near]
    basis = _beyond_frames(basis, fit.model, pair)
    covariance = fit.covariance()[np.ix_(columns, columns)]
    doubt = np.einsum("snik,snik->s", basis @ covariance, basis) / pair.near.sum()
    # The fit has used up some of the rows, and a stray row is no scatter of the robot's.
    folds = np.arange(len(pair.later)) % 5
    scatter = np.median(norm(fit.held_out(folds)), axis=1)
    sigmas = _SIGMAS if pair.observations.arm else _SIGMAS_WITHOUT_CHAIN
    limits = np.sqrt(scatter**2 + sigmas**2 * doubt)
    return basis @ system.values[columns], np.maximum(limits, _LEAST[:kinds])


def _beyond_frames(basis: Floats, model: ErrorModel, pair: Pair) -> Floats:
    """Take from a basis at the near rows whatever a new calibration could have done as well."""
    if pair.same_frames:
        return basis
    frames = np.concatenate([*rigid_motions(model.predicted).values()], axis=-1)
    frames, scales = frames[: len(basis), pair.near], model.misfit()[:, None, None, None]
    A, B = ((each / scales).reshape(-1, each.shape[-1]) for each in (frames, basis))
    return np.asarray(basis - frames @ np.linalg.lstsq(A, B, rcond=1e-6)[0])


def _rms(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.mean(np.sum(vectors**2, axis=-1), axis=-1)))


def _with_cause(
    change: Change, fit: Estimate, pair: Pair, difference: Floats, causes: dict[str, Floats]
) -> Change:
    """Name the one joint, or else the one frame, that gives most of the difference."""
    scales, kinds = fit.model.misfit()[:, None, None], len(difference)
    wanted, fits = (difference / scales).ravel(), {}
    for name, basis in causes.items():
        basis = _beyond_frames(basis[:kinds, pair.near], fit.model, pair)
        A = (basis / scales[..., None]).reshape(len(wanted), -1)
        values = np.linalg.lstsq(A, wanted, rcond=1e-6)[0]
        fits[name] = float(np.sum((wanted - A @ values) ** 2) / np.sum(wanted**2)), values
    good = [name for name, (left, _) in fits.items() if left < _LEFT_OVER]
    if not good:
        return replace(change, cause="unknown", reason=f"{change.reason} {_no_cause(pair)}")
    # A frame has six values to a joint's one, so it must fit clearly better.
    name = min(good, key=lambda each: fits[each][0] + _LEFT_OVER / 2 * (len(fits[each][1]) > 1))
    if name in ("origin", "marker"):
        what = "The robot's base or the mocap origin has" if name == "origin" else "The marker has"
        return replace(change, cause=name, reason=f"{change.reason} {what} moved, it seems.")
    chain, joint, shift = fit.model.arm.chain, name.removeprefix("joint "), float(fits[name][1][0])
    index = chain.joint_names.index(joint)
    amount = (DEG if chain.angular[index] else MM).amount(abs(shift))
    said = f"The joint {'that moves ' * pair.on_tf}{joint} has shifted by {amount}."
    if index in (0, len(chain.joint_names) - 1):
        said += f" A {'marker' if index else 'base'} that has moved can look the same."
    return replace(
        change, cause="joint", joint=joint, joint_shift=shift, reason=f"{change.reason} {said}"
    )


def _no_cause(pair: Pair) -> str:
    if pair.observations.arm:
        return "No single joint explains that. 'nino-verify identify' on each recording shows more."
    return (
        "A joint, the marker or the base may have moved. To learn which, verify both recordings "
        "again with a robot model."
    )
