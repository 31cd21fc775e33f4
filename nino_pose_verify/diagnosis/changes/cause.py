"""The one joint, frame or delay that explains a change, if one does."""

from dataclasses import replace

import numpy as np

from nino_pose_verify.data.change_results import Change
from nino_pose_verify.diagnosis.changes.difference import Difference
from nino_pose_verify.geometry.arrays import Bools, Floats
from nino_pose_verify.wording import DEG, MM, MS

#: One cause is named if it leaves under this share of the difference's square.
_LEFT_OVER = 0.2
_NO_JOINT = (
    "No single joint explains that. Check that the marker is firm. 'nino-verify identify' on each "
    "recording shows more."
)
_NO_CHAIN = (
    "A joint, the marker or the base may have moved. To learn which, verify both recordings "
    "again with a robot model."
)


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
        if name.startswith("joint "):
            # The same with a shift of its own at each row.
            along, square = (np.sum(A[..., 0] * each, axis=(0, 2)) for each in (wanted, A[..., 0]))
            if np.sum(along**2 / (square + 1e-12)) > (1 - _LEFT_OVER) * np.sum(wanted**2):
                loose[name] = along / (square + 1e-12)

    def saying(said: str, cause: str, joint: str | None = None, by: float | None = None) -> Change:
        reason = f"{change.reason} {said}"
        return replace(change, reason=reason, cause=cause, joint=joint, joint_shift=by)

    # A frame has six values to a joint's one, so it must fit clearly better.
    good = {
        name: left + _LEFT_OVER / 2 * (len(values) > 1)
        for name, (left, values) in fits.items()
        if left < _LEFT_OVER and len(values) < wanted.size / 2
    }
    if not good and len(loose) != 1:
        return saying(_NO_JOINT if pair.observations.arm else _NO_CHAIN, "unknown")
    name = min(good, key=good.__getitem__) if good else next(iter(loose))
    value = float(fits[name][1][0])
    if name == "delay":
        later, earlier = ("Mocap", "the robot") if value < 0 else ("The robot", "mocap")
        return saying(
            f"{later} is {MS.amount(abs(value))} later, or {earlier} that much earlier.", name
        )
    if name in ("origin", "marker"):
        what = "The robot's base or the mocap origin has" if name == "origin" else "The marker has"
        return saying(f"{what} moved, it seems.", name)
    chain, joint = model.arm.chain, name.removeprefix("joint ")
    index = chain.joint_names.index(joint)
    unit, said = (
        DEG if chain.angular[index] else MM,
        f"The joint {'that moves ' * pair.on_tf}{joint}",
    )
    if good:
        said += f" has shifted by {unit.amount(abs(value))}."
    else:
        low, high = np.percentile(loose[name], [10, 90])
        said += f" is off by amounts that vary over {unit.amount(high - low)}, as with backlash."
    if index in (0, len(chain.joint_names) - 1):
        said += f" A {'marker' if index else 'base'} that has moved can look the same."
    return saying(said, "joint", joint, value if good else None)
