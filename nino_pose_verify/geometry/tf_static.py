"""Static transforms in the order in which they were sent."""

from collections.abc import Iterable

import numpy as np

from nino_pose_verify.geometry.tf_edge import Transforms


def static_values(transforms: Iterable[Transforms]) -> list[Transforms]:
    """Return the static transforms one by one in order of arrival, each frame's repeats left out.

    So are those that tf2 drops.
    """
    by_child: dict[str, list[Transforms]] = {}
    for each in transforms:
        if each.static:
            by_child.setdefault(each.link[1], []).append(each[each.acceptable()])
    found = []
    for links in by_child.values():
        rows = np.concatenate([np.arange(len(each)) for each in links])
        owners = np.repeat(np.arange(len(links)), [len(each) for each in links])
        order = np.argsort(np.concatenate([each.sent_ns for each in links]), kind="stable")
        values = np.vstack([np.hstack([each.position, each.quaternion]) for each in links])
        steps = np.diff(np.column_stack([owners, values])[order], axis=0, prepend=np.nan)
        found += [links[owners[i]][rows[i] : rows[i] + 1] for i in order[(steps != 0).any(axis=1)]]
    return sorted(found, key=lambda each: int(each.sent_ns[0]))
