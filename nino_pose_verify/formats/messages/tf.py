"""Batches of tf messages."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nino_pose_verify.formats.messages.cdr import Cursor, Group, Layouts
from nino_pose_verify.geometry.tf_edge import Transforms

TF_MESSAGE = "tf2_msgs/msg/TFMessage"
TF_TYPES = (TF_MESSAGE, "tf/msg/tfMessage")

#: A parent and a child, as published.
Link = tuple[str, str]


class _Slot(NamedTuple):
    """One transform in a message: which of them it is, and the offsets of its fields."""

    place: int
    link: Link
    stamp: int
    pose: int


def _walk(cursor: Cursor) -> list[_Slot]:
    slots = []
    for place in range(cursor.count()):
        stamp, parent = cursor.header()
        slots.append(_Slot(place, (parent, cursor.string()), stamp, cursor.skip(8, 7)))
    return slots


_LAYOUTS = Layouts(_walk)


def decode_transforms(
    messages: Sequence[bytes], static: bool, *, ros1: bool = False
) -> list[Transforms]:
    """Return each link's transforms in order of arrival.

    Links are in order of first arrival, or of last arrival if static, where the last one holds.
    """
    found: dict[Link, list[tuple[Group[list[_Slot]], _Slot]]] = {}
    for group in sorted(_LAYOUTS.group(messages, ros1), key=lambda group: group.rows[0]):
        for slot in group.layout.fields:
            found.setdefault(slot.link, []).append((group, slot))
    links = list(found)
    if static:
        links.sort(key=lambda link: max((g.rows[-1], slot.place) for g, slot in found[link]))
    edges = []
    for link in links:
        slots = found[link]
        stamps = [group.stamps_ns(slot.stamp) for group, slot in slots]
        values = [group.floats(slot.pose, 7) for group, slot in slots]
        stamps_ns, poses = stamps[0], values[0]
        if len(slots) > 1:
            arrival = np.argsort(np.concatenate([group.rows for group, _ in slots]), kind="stable")
            stamps_ns, poses = np.concatenate(stamps)[arrival], np.concatenate(values)[arrival]
        edges.append(Transforms(*link, stamps_ns, poses[:, :3], poses[:, 3:], static))
    return edges
