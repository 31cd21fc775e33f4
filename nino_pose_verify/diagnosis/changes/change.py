"""Whether a later run differs from the first, and why. Unchanged means that a change would show.

Both runs are fitted together, and the later one gets terms of its own (`difference`). It has
changed if those terms exceed the runs' scatter, in all of the run or on one side of a cut (`part`),
or if the fit leaves clearly more of it than of the first.

A new calibration takes up all of a change in the first or the last joint, and without the joints
most other changes too. So if the calibrations differ, whatever new frames could do is left out of
the difference, and the later run is also tried under the first one's frames.
"""

from dataclasses import replace

import numpy as np

from nino_pose_verify.data.change_results import Change, Run
from nino_pose_verify.diagnosis.changes.difference import Difference, fit_difference, rms
from nino_pose_verify.diagnosis.changes.pair import RunPair, pair_of, under_calibration_of
from nino_pose_verify.diagnosis.changes.part import CONTRAST, ChangedPart, changed_part
from nino_pose_verify.errors import CannotFitError
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.geometry.arrays import Bools, Floats, norm
from nino_pose_verify.remarks import Remark, remark, together
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import DEG, MM, Amount

#: A smaller share of the poses is not worth a note.
_FEW = 0.05
#: The settings that can turn a verdict while the errors stay as they are.
_OF_THE_VERDICT = (
    "position_tolerance_m",
    "orientation_tolerance_deg",
    "command_tolerance_m",
    "judged_statistic",
    "judged_samples",
)

#: One cause is named if it leaves under this share of the difference's square.
_LEFT_OVER = 0.2


def change_between(first: Run, later: Run) -> Change:
    """Return whether, where and why the later run's errors differ from the first one's."""
    try:
        pair = pair_of(first, later)
    except CannotFitError as error:
        return Change(later.name, "not_comparable", error.args[0], kind="other_test")
    change = _judge(pair, first, later)
    if not pair.same_frames:
        change = _across_calibrations(change, pair, first, later)
    if change.outcome != "unchanged":
        return change
    least = later.settings.get("min_coverage", Settings().min_coverage)
    if later.coverage < least:
        return _open(
            change, "coverage", remark("partly_measured", coverage=later.coverage, run=later.name)
        )
    if {first.standing, later.standing} == {"pass", "fail"}:
        return _open(change, "verdict", _why_verdicts_differ(first, later))
    return change


def _across_calibrations(change: Change, pair: RunPair, first: Run, later: Run) -> Change:
    """New frames may have taken up a change, which then shows under the old ones."""
    arm = pair.observations.arm
    if not arm and change.outcome == "unchanged":
        return _open(change, "calibration", remark("own_calibrations"))
    if change.joint_shift or change.kind not in ("", "throughout", "scatter", "intermittent"):
        return change
    other = _judge(pair_of(first, under_calibration_of(first, later)), first, later)
    # A marker or an origin that was really moved between the runs looks like the first or the last
    # joint, but like no other, and like nothing that begins partway.
    is_inner = arm and other.joint in arm.chain.joint_names[1:-1]
    if is_inner or (other.outcome == change.outcome and other.kind in ("", "partway")):
        return replace(other, notes=(*other.notes, remark("under_first")))
    if change.outcome == "changed":
        return replace(change, notes=(*change.notes, remark("may_disguise")))
    change = _open(change, "calibration", remark("calibrations_disagree"))
    return replace(change, notes=(*change.notes, remark("reason_under_first", reason=other.reason)))


def _judge(pair: RunPair, first: Run, later: Run) -> Change:
    whole = fit_difference(pair, pair.later)
    if found := _found(whole, later.name):
        return found
    if whole.strays(~pair.later):
        gone = _found(fit_difference(replace(pair, later=~pair.later), ~pair.later), later.name)
        if gone and gone.outcome == "changed":
            said = remark("gone", first=first.name, later=later.name, reason=gone.reason)
            shift = gone.joint_shift and -gone.joint_shift
            return replace(gone, reason=said, joint_shift=shift, in_first=True)
    sizes = rms(whole.steady)
    change = _sized(later.name, whole, sizes, whole.limits)
    if whole.fit.model.is_poor():
        return Change(later.name, "not_comparable", remark("errors_too_large"), kind="poor_fit")
    # The fit may take anything at poses that one run has alone, so the errors themselves must do.
    errors = ErrorModel(pair.observations).errors
    unseen = errors[:, pair.later & ~pair.near].max(axis=1, initial=0)
    known = errors[:, ~pair.later | pair.near].max(axis=1)
    if np.any(unseen > known + whole.most_scatter(pair.later, 100)):
        said = remark("errors_where_unvisited", run=first.name, unseen=unseen, known=known)
        return _open(change, "unseen_poses", said)
    if (share := np.mean(~pair.near[pair.later])) > _FEW:
        said = remark("poses_left_out", share=share, run=first.name)
        return replace(change, notes=(said, *change.notes))
    return change


def _found(whole: Difference, name: str) -> Change | None:
    """Return the change, if the fit shows one in all or a part of the run, or leaves one over."""
    part, later = changed_part(whole), whole.pair.later
    difference = part.difference if part else whole
    percentile, rows = difference.strays(later), difference.rows
    scales = difference.fit.model.misfit()[:, None, None]
    fitted, left = (
        np.sum((v / scales) ** 2) for v in (difference.steady, difference.residuals[:, rows])
    )
    if difference.shows and not (percentile and left > fitted):
        change = _sized(name, difference, rms(difference.steady), difference.limits, part)
        kind = part.kind if part else "throughout"
        if kind == "unseen_poses":
            return _open(change, kind, remark("region_unvisited"))
        if percentile:
            change = replace(change, notes=(_scatter(difference, percentile), *change.notes))
        return _changed(change, kind, difference, rows, difference.steady)
    return _strayed(whole, name)


def _strayed(whole: Difference, name: str) -> Change | None:
    """Return the change, if the later run's residuals are larger: all of them, or some."""
    later = whole.pair.later
    if not (percentile := whole.strays(later)):
        return None
    # Rows that are as far off as those that gave it away belong with them, even if not the worst.
    limits = whole.most_scatter(later, min(percentile, 90))
    rows = whole.rows & np.any(norm(whole.residuals) > limits[:, None], axis=0)
    sizes, names = rms(whole.residuals[:, rows]), [whole.pair.names[i] for i in rows.nonzero()[0]]
    change, kind = _sized(name, whole, sizes, limits), "intermittent"
    if len(names) == 1:
        said = remark("one_sample", row=names[0], sizes=sizes)
        return replace(change, outcome="not_comparable", kind="one_sample", reason=said)
    said = remark(
        "now_and_then",
        sizes=sizes,
        limits=limits,
        count=len(names),
        total=whole.rows.sum(),
        first=names[0],
        last=names[-1],
    )
    if np.any(whole.scatter(later, 50) > CONTRAST * whole.scatter(~later, 50)):
        said, kind, rows = _scatter(whole, 50), "scatter", whole.rows
    return _changed(replace(change, reason=said), kind, whole, rows, whole.residuals[:, rows])


def _scatter(difference: Difference, percentile: int) -> Remark:
    later = difference.pair.later
    own, other = (difference.scatter(rows, percentile) for rows in (later, ~later))
    return remark("more_scatter", typical=percentile == 50, own=own, other=other)


def _sized(
    name: str,
    difference: Difference,
    sizes: Floats,
    limits: Floats,
    part: ChangedPart | None = None,
) -> Change:
    (size_m, size_rad), (most_m, most_rad) = ([*v.tolist(), None][:2] for v in (sizes, limits))
    where = part.said if part else remark("at_same_poses")
    said = remark("errors_differ", part=where, sizes=sizes, limits=limits)
    notes = difference.pair.notes
    return Change(name, "unchanged", said, size_m, size_rad, most_m, most_rad, notes=notes)


def _changed(
    change: Change, kind: str, difference: Difference, rows: Bools, vectors: Floats
) -> Change:
    """Add where the (1 or 2, m, 3) vectors at the m rows are largest, and their cause."""
    pair, index, lengths = difference.pair, np.flatnonzero(rows), norm(vectors)
    # The position, unless the orientation alone has changed.
    turned = len(lengths) > 1 and (change.position_m or 0) <= (change.scatter_m or 0)
    worst = int(np.argmax(lengths[int(turned)]))
    largest_m, largest_rad = [*lengths[:, worst].tolist(), None][:2]
    X_WP = pair.observations.X_WG[index[worst]] @ pair.observations.frames.X_GP
    change = replace(
        change,
        outcome="changed",
        kind=kind,
        since=pair.names[index[0]] if kind in ("partway", "intermittent") else "",
        share=float(len(index) / np.sum(pair.later & pair.near)),
        where=pair.names[index[worst]],
        where_m=tuple(X_WP.position_m.tolist()),
        largest_m=largest_m,
        largest_rad=largest_rad,
    )
    return with_cause(change, difference, rows, vectors)


def _open(change: Change, kind: str, why: str) -> Change:
    return replace(change, outcome="not_comparable", kind=kind, reason=together(change.reason, why))


def _why_verdicts_differ(first: Run, later: Run) -> Remark:
    yet = {"before": first.standing.upper(), "after": later.standing.upper()}
    if differing := [
        remark("setting_went", name=name, before=a, after=b)
        for name in _OF_THE_VERDICT
        if (a := first.settings.get(name)) != (b := later.settings.get(name))
    ]:
        return remark("judged_differently", settings=differing, **yet)
    failed = first.failed_checks + later.failed_checks
    if failed and not {"position_error", "orientation_error"} & {*failed}:
        return remark("other_check_fails", checks=failed, **yet)
    was, now = ((run.position_m, run.orientation_rad) for run in (first, later))
    return remark("near_the_limit", statistic=later.statistic, was=was, now=now, **yet)


def with_cause(change: Change, difference: Difference, rows: Bools, vectors: Floats) -> Change:
    """Name what gives most of the (1 or 2, m, 3) vectors, which are the change at the m rows."""
    pair, model = difference.pair, difference.fit.model
    scales = model.misfit()[:, None, None]
    wanted = vectors / scales
    fits, loose = {}, {}
    for name, basis in difference.causes.items():
        basis = basis[: len(vectors), rows]
        A = difference.beyond_frames(basis) if change.kind == "throughout" else basis
        A = A / scales[..., None]
        values = np.linalg.lstsq(A.reshape(wanted.size, -1), wanted.ravel(), rcond=1e-6)[0]
        fits[name] = np.sum((wanted - A @ values) ** 2) / np.sum(wanted**2), values
        if name.kind == "joint":
            # The same with a shift of its own at each row.
            along, square = (np.sum(A[..., 0] * each, axis=(0, 2)) for each in (wanted, A[..., 0]))
            if np.sum(along**2 / (square + 1e-12)) > (1 - _LEFT_OVER) * np.sum(wanted**2):
                loose[name] = along / (square + 1e-12)

    def saying(said: str, cause: str, joint: str | None = None, by: float | None = None) -> Change:
        reason = together(change.reason, said)
        return replace(change, reason=reason, cause=cause, joint=joint, joint_shift=by)

    # A frame has six values to a joint's one, so it must fit clearly better.
    good = {
        name: left + _LEFT_OVER / 2 * (len(values) > 1)
        for name, (left, values) in fits.items()
        if left < _LEFT_OVER and len(values) < wanted.size / 2
    }
    if not good and len(loose) != 1:
        has_chain = pair.observations.arm
        return saying(
            remark("no_single_joint") if has_chain else remark("cause_needs_model"), "unknown"
        )
    name = min(good, key=good.__getitem__) if good else next(iter(loose))
    value = float(fits[name][1][0])
    if name.kind == "delay":
        return saying(remark("delay_changed", of_mocap=value < 0, by_s=abs(value)), name.kind)
    if name.kind != "joint":
        return saying(remark(f"moved_{name.kind}"), name.kind)
    chain, joint = model.arm.chain, name.owner
    index = chain.joint_names.index(joint)
    size = abs(value) if good else float(np.ptp(np.percentile(loose[name], [10, 90])))
    by = Amount(size, DEG if chain.angular[index] else MM)
    said = remark("joint_shifted" if good else "joint_loose", on_tf=pair.on_tf, joint=joint, by=by)
    if index in (0, len(chain.joint_names) - 1):
        said = together(said, remark("or_a_frame", is_first=not index))
    return saying(said, "joint", joint, value if good else None)
