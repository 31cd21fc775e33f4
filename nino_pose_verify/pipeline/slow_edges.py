"""The stamps at which a chain of tf is read, when some of its edges come slowly.

A constant is often repeated on /tf about once a second, in place of a static transform. It holds
between its repeats, and leaves the stamps to the edges that move. Each rule goes by the transforms
up to the first one after a stamp, so the cuts between batches do not matter.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from nino_pose_verify.geometry.arrays import Ints
from nino_pose_verify.geometry.tf_tree import TfTree


def clock_edge(tree: TfTree, children: Iterable[str], max_gap_ns: int) -> str:
    """Return the first moving edge that is no repeated constant, else the first, else nothing."""
    moving = tree.moving(children)
    leading = (child for child in moving if not tree.edges[child].is_repeated_constant(max_gap_ns))
    return next(leading, moving[0] if moving else "")


def sample_stamps(
    tree: TfTree, children: Sequence[str], span_ns: tuple[int, int], max_gap_ns: int
) -> Ints:
    """Return the rising stamps after the span's start and up to its end.

    They are those of the first moving edge in ``children``. While a slow edge is constant, the next
    edge's take the place of its own. While it is silent for long, those at which the next edge
    changes are added, so that they are judged or counted.
    """
    edges = [tree.edges[child] for child in tree.moving(children)]
    own_ns = [
        edge.stamps_ns[slice(*np.searchsorted(edge.stamps_ns, span_ns, side="right"))]
        for edge in edges
    ]
    if len(edges) < 2 or not edges[0].is_slow_within(span_ns, max_gap_ns):
        return own_ns[0] if edges else np.empty(0, np.int64)
    stamps_ns = np.unique(np.concatenate(own_ns))
    steps = [edge.steps_to(stamps_ns, max_gap_ns) for edge in edges]
    all_held = np.all([step.held for step in steps], axis=0)
    due = np.zeros(len(stamps_ns), dtype=bool)
    nearer_held, nearer_silent = ~due, ~due
    for step, edge_ns in zip(steps, own_ns, strict=True):
        has_turn = nearer_held | (nearer_silent & ~step.same)
        due |= np.isin(stamps_ns, edge_ns) & has_turn & (all_held | ~step.held)
        nearer_held &= step.held
        nearer_silent &= step.held | step.long
    return np.asarray(stamps_ns[due])


def slow_ends_ns(tree: TfTree, children: Iterable[str], max_gap_ns: int) -> Iterator[int]:
    """Yield how far each of these edges has come, of those that are slow."""
    for child in tree.moving(children):
        if tree.edges[child].is_slow(max_gap_ns):
            yield tree.edges[child].newest_ns
