"""The one joint, frame or delay that explains a change, if one does."""

from dataclasses import replace

import numpy as np

from nino_pose_verify.data.change_results import Change
from nino_pose_verify.diagnosis.changes.difference import Difference
from nino_pose_verify.geometry.arrays import Bools, Floats
from nino_pose_verify.remarks import remark, together
from nino_pose_verify.wording import DEG, MM, Amount

#: One cause is named if it leaves under this share of the difference's square.
_LEFT_OVER = 0.2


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
