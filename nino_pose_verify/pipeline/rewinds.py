"""Time that runs backwards, as when a bag loops or a simulator restarts."""

from __future__ import annotations

import itertools

import numpy as np

from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Ints, runs
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.geometry.tf_tree import TfTree

#: A stamp this far behind the one before it is a rewind. Less is a late message.
REWIND_NS = NS_PER_S
MAX_PASSES = 1000
#: No clock that starts at 0 gives its next stamp this late.
_UNIX_TIME_NS = 10**6 * NS_PER_S


def passes(stamps_ns: Ints, previous_ns: int | None = None) -> list[slice]:
    """Split stamps in order of arrival at each rewind. The first part may be empty."""
    before = stamps_ns[:1] if previous_ns is None else [previous_ns]
    cuts = np.flatnonzero(np.diff(stamps_ns, prepend=before) < -REWIND_NS).tolist()
    return list(itertools.starmap(slice, itertools.pairwise([0, *cuts, len(stamps_ns)])))


def recorded_passes(stamps_ns: Ints, name: str) -> list[Ints | slice]:
    """Split a recorded stream at each rewind, leaving out stamps that are unset or stray."""
    rows = np.flatnonzero(~_unset(stamps_ns))
    if len(passes(stamps_ns[rows])) == 1:
        return [slice(None) if len(rows) == len(stamps_ns) else rows]
    step_ns = np.diff(stamps_ns[rows])
    far = np.abs(step_ns) > REWIND_NS
    across_ns = step_ns[:-1] + step_ns[1:]
    stray = far[:-1] & far[1:] & (np.abs(across_ns) <= REWIND_NS)
    rows = rows[~np.concatenate([[False], stray, [False]])]
    parts = passes(stamps_ns[rows])
    if len(parts) > MAX_PASSES:
        raise InputError(
            f"the stamps of {name!r} run backwards {len(parts) - 1} times. "
            "Sort the rows by time, or look for two publishers on different clocks."
        )
    return [rows[part] for part in parts]


def _unset(stamps_ns: Ints) -> Bools:
    """Return the stamps of 0 that a publisher left unset, as against a clock's first tick."""
    unset = np.zeros(len(stamps_ns), dtype=bool)
    for start, end in zip(*runs(stamps_ns == 0), strict=True):
        if end == len(stamps_ns):
            unset[start:] = start > 0 and stamps_ns[start - 1] > _UNIX_TIME_NS
        elif start == 0:
            unset[:end] = stamps_ns[end] > _UNIX_TIME_NS
        else:
            unset[start:end] = stamps_ns[end] >= stamps_ns[start - 1] - REWIND_NS > 0
    return unset


def add_live(tree: TfTree, transforms: Transforms) -> None:
    """Add transforms as they arrive. An edge whose time runs backwards starts afresh."""
    child = transforms.child.removeprefix("/")
    if not transforms.static:
        edge = tree.edges.get(child)
        parts = passes(transforms.stamps_ns, edge.newest_ns if edge else None)
        if len(parts) > 1:
            tree.forget(child)
            transforms = transforms[parts[-1]]
    tree.add(transforms)
