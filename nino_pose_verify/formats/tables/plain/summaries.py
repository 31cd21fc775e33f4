"""Rows of a posture table that a spreadsheet has worked out from the others, whatever their name.

Such a row is the sum, the mean or the like of the rows above it, in every cell that it fills.
"""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from nino_pose_verify.geometry.arrays import Floats

_STATISTICS: dict[str, Callable[..., Any]] = {
    "sum": np.nansum,
    "mean": np.nanmean,
    "standard deviation": partial(np.nanstd, ddof=1),
    "deviation": np.nanstd,
    "variance": partial(np.nanvar, ddof=1),
}
#: A posture at a corner or in the middle is one of these, so they count only beside the others.
_ALSO_POSTURES: dict[str, Callable[..., Any]] = {
    "minimum": np.nanmin,
    "maximum": np.nanmax,
    "median": np.nanmedian,
    "range": lambda rows, axis: np.nanmax(rows, axis) - np.nanmin(rows, axis),
}
#: A posture would come as near by chance once in so many rows, at the most.
_ODDS = 1000
#: People sum up after a group of rows, or at an end of the table in a few rows.
_LONGEST_GROUP, _MOST_TOGETHER = 100, 10
_STEPS = 10.0 ** -np.arange(10)


def summary_rows(values: Floats, names: Sequence[str] | None) -> dict[int, str]:
    """Return each such row of the (rows, columns) ``values``, and which statistic it is."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A column may be blank in a group.
        found = _below(values, names)
        kept = [row for row in range(len(values)) if row not in found]
        # A summary may also stand right under the header.
        for count in range(1, min(_MOST_TOGETHER, len(kept) // 2)):
            if len(top := _run(values, names, kept[:count], kept[count:])) == count:
                return top | found
    return found


def _below(values: Floats, names: Sequence[str] | None) -> dict[int, str]:
    found: dict[int, str] = {}
    postures, start = list[int](), 0
    for row in range(len(values)):
        is_last = row >= len(values) - _MOST_TOGETHER
        groups = [postures[start:]] if len(postures) - start <= _LONGEST_GROUP else []
        groups += [postures] * (is_last and not (groups and start == 0))
        for group in groups if row not in found else ():
            rows = range(row, min(row + _MOST_TOGETHER, len(values)))
            if len(group) > 1 and (is_last or _adds_up(values[row], values[group])):
                found |= _run(values, names, rows, group)
        if row in found:
            start = len(postures)
        else:
            postures.append(row)
    return found


def _adds_up(row: Floats, group: Floats) -> bool:
    """A quick first look: whether the row is within a unit or so of the sum or the mean."""
    near = (np.abs(row - each(group, 0)) > 1 + len(group) for each in (np.nansum, np.nanmean))
    return not all(each.any() for each in near)


def _run(
    values: Floats, names: Sequence[str] | None, rows: Sequence[int], group: list[int]
) -> dict[int, str]:
    """Return the first of the rows that sum up the group, if any of them can be no posture."""
    data, found, is_sure = values[group], {}, False
    statistics = {name: each(data, axis=0) for name, each in (_STATISTICS | _ALSO_POSTURES).items()}
    own_names = {names[i] for i in group} if names else set()
    for row in rows:
        filled, name = np.isfinite(values[row]), names[row] if names else None
        cells, steps = values[row, filled], _steps(values[row, filled])
        # The sum of rounded cells is further from the rounded sum.
        slacks = dict.fromkeys(statistics, steps) | {"sum": steps * len(group) ** 0.5}
        kinds = [k for k, s in statistics.items() if np.all(np.abs(cells - s[filled]) <= slacks[k])]
        if not (len(cells) and kinds) or (name and name in own_names):
            break
        found[row] = kind = kinds[0]
        own, is_nameless = data[:, filled], name == "" and "" not in own_names
        if kind in _STATISTICS and _chance(cells, own, slacks[kind]) < 1 / _ODDS:
            looks_typed = steps.min() >= _steps(own).min() and not is_nameless
            is_sure |= not (looks_typed and _may_be_planned(cells, own, kind))
    return found if is_sure else {}


def _chance(cells: Floats, group: Floats, slacks: Floats) -> float:
    """Return how likely a posture is to be within the slacks. Many numbers are near 0."""
    spans = np.nanmax(np.abs(group - cells), axis=0)
    return float(np.prod(np.fmin(2 * slacks / np.fmin(spans, np.abs(cells)), 1)))


def _may_be_planned(cells: Floats, group: Floats, kind: str) -> bool:
    """A centre is the mean of the postures around it, and a corner the sum of two edges."""
    if kind == "mean":
        return bool(np.sum(np.abs(cells - np.nanmean(group, axis=0)) < _STEPS[-1]) >= 3)
    return bool(np.abs(cells).max() <= 2 * np.nanmax(np.abs(group)))


def _steps(values: Floats) -> Floats:
    """Return the unit of each number's last digit, up to 1."""
    counts = np.nan_to_num(values)[..., None] / _STEPS
    is_whole = np.abs(counts - np.round(counts)) < 1e-5
    is_whole[..., -1] = True
    return np.asarray(_STEPS[is_whole.argmax(axis=-1)])
