"""The part of a run that a change holds for: from some time on, or beyond some place."""

from dataclasses import dataclass

import numpy as np

from nino_pose_verify.diagnosis.changes.difference import Difference, fit_difference
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.remarks import remark
from nino_pose_verify.wording import DEG, MM, Amount

#: Each side of a cut has this many rows, and this share of them.
_FEWEST_ROWS, _LEAST_SHARE = 3, 0.05
#: A part's differences are typically so many times those of the rest, and of the other run. Chosen
#: on the seeds 0 to 59 of bench.changes.
CONTRAST = 1.5
#: What rows are ordered by: whether that is a joint, and its name or the axis.
_TIME = False, ""


@dataclass(frozen=True)
class ChangedPart:
    """A difference that holds on one side of a cut."""

    difference: Difference
    kind: str
    said: str
    """The side in words, to open a sentence."""


def changed_part(whole: Difference) -> ChangedPart | None:
    """Return the part of the later run that has changed, if that fits better than all of it."""
    pair, model = whole.pair, whole.fit.model
    places = {(False, axis): (model.X_WG.position_m[:, i], MM) for i, axis in enumerate("xyz")}
    # On tf alone, a joint's position has no zero that people would know.
    if pair.observations.arm and not pair.on_tf:
        chain = model.arm.chain
        for name, q, angular in zip(chain.joint_names, model.arm.q.T, chain.angular, strict=True):
            places[True, name] = q, DEG if angular else MM
    orders = {_TIME: np.arange(len(pair.later), dtype=np.float64)}
    orders |= {key: values for key, (values, _) in places.items()}
    sizes = np.log1p(norm(norm(whole.observed).T / model.misfit()))[whole.rows]
    cuts = {key: _best_cut(values[whole.rows], sizes) for key, values in orders.items()}
    key = max(cuts, key=lambda each: cuts[each][0])
    _, step, cut = cuts[key]
    if abs(step) < np.log(CONTRAST):
        return None
    difference = fit_difference(pair, pair.later & ((orders[key] > cut) == (step > 0)))
    # The best of so many cuts gains this much by chance.
    if not difference.shows or difference.gain_over(whole) < np.log(len(orders) * len(sizes)):
        return None
    # The other run may have as many rows that are as far off, which the fit takes for outliers.
    usual = difference.scatter(~pair.later, 100 - 50 * difference.rows.sum() / len(sizes))
    typical = np.median(norm(difference.observed[:, difference.rows]), axis=1)
    if np.all(typical < np.maximum(CONTRAST * usual, difference.least_stray)):
        return None
    if key == _TIME:
        first, last = (pair.names[i] for i in np.flatnonzero(difference.rows)[[0, -1]])
        said = remark("from_row_on", row=first) if step > 0 else remark("up_to_row", row=last)
        return ChangedPart(difference, "partway", said)
    (of_joint, name), unit = key, places[key][1]
    said = remark("in_region", of_joint=of_joint, name=name, above=step > 0, cut=Amount(cut, unit))
    seen = np.any(~pair.later & ((orders[key] > cut) == (step > 0)))
    return ChangedPart(difference, "region" if seen else "unseen_poses", said)


def _best_cut(values: Floats, sizes: Floats) -> tuple[float, float, float]:
    """Return the best cut's score, the step in the mean size there, and its value."""
    order, n = np.argsort(values, kind="stable"), len(values)
    values, fewest = values[order], max(_FEWEST_ROWS, int(_LEAST_SHARE * n))
    k = np.arange(fewest, n - fewest + 1)
    k = k[values[k] > values[k - 1]]
    if not len(k):
        return 0.0, 0.0, 0.0
    below = np.cumsum(sizes[order])[k - 1]
    steps = (sizes.sum() - below) / (n - k) - below / k
    scores = np.abs(steps) * np.sqrt(k * (n - k) / n)
    best = np.argmax(scores)
    return float(scores[best]), float(steps[best]), float(values[k[best] - 1 : k[best] + 1].mean())
