"""Search for gross faults of the joints, several at once.

It is a beam search, which adds one fault at a time to the wirings that fit best so far. Its
measure of misfit needs no frames, and holds in any units and axes of mocap.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, Ints, blocks, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.wiring import Wiring

#: These bound the time: postures compared, faults at once, and wirings tried for each fault more.
_POSTURES, _MOST_FAULTS, _MOST_TRIED = 24, 4, 15_000
#: Belts and differentials join joints that are at most so far apart. Longer chains than the second
#: have only such couplings, as there would be too many others.
_NEIGHBOURS, _SHORT_CHAIN = 2, 8
#: What a fault adds to a misfit. It has to remove about a tenth of what is left.
_PRICE = 0.1
#: A wiring that needs mocap to be mirrored comes after any four faults that do not.
_MIRROR_PRICE = 5 * _PRICE
#: A sound robot leaves less than this share of its motion, and a smaller share is as good as none.
_SOUND, _NOTHING = 0.05, 0.003
#: So many of the best go on to a fit. Some arms have several wirings that only frames tell apart.
_KEPT = 8
#: So many of one wiring's children go on before any other's do.
_CHILDREN = 3
_TURNS_RAD = (np.pi / 2, -np.pi / 2, np.pi)


#: M (k, k), c (k,) and a price. It takes a wiring's A to ``M A``, and its b to ``b + c``.
_Fault = tuple[Floats, Floats, float]


@dataclass(frozen=True)
class _Wirings:
    A: Floats
    b: Floats
    price: Floats

    def __getitem__(self, rows: Ints | slice) -> _Wirings:
        return _Wirings(self.A[rows], self.b[rows], self.price[rows])

    def with_each(self, faults: list[_Fault]) -> tuple[_Wirings, Ints]:
        """Return every different wiring with one more fault, and the row that each comes from."""
        M, c, price = map(np.array, zip(*faults, strict=True))
        every = _Wirings(
            (M @ self.A[:, None]).reshape(-1, *M.shape[1:]),
            np.pi - (np.pi - self.b[:, None] - c).reshape(-1, c.shape[1]) % (2 * np.pi),
            (self.price[:, None] + price).ravel(),
        )
        values = np.column_stack([every.A.reshape(len(every.A), -1), every.b])
        marks = (values @ np.random.default_rng(0).normal(size=values.shape[1])).round(9)
        order = np.argsort(every.price, kind="stable")
        rows = order[np.unique(marks[order], return_index=True)[1]]
        return every[rows], rows // len(faults)


def likely_wirings(given: ErrorModel) -> list[Wiring]:
    """Return the few wirings that fit clearly better than the feedback does as it is."""
    model = given.only(given.known)
    model = model.only(_far_apart(model.feedback))
    chain, count = model.arm.chain, len(model.arm.chain.joints)
    faults = [*_single_faults(chain)]
    beam = _Wirings(np.eye(count)[None], np.zeros((1, count)), np.zeros(1))
    (before,), (left_as_given,) = _misfits(model, beam).tolist()
    best = before
    found: dict[Wiring, float] = {}
    for level in range(1, _MOST_FAULTS + 1):
        tried, parents = beam.with_each([*faults, *_several_signs(count)] if level == 1 else faults)
        misfits, left = np.hstack([_misfits(model, tried[i]) for i in _batches(len(parents))])
        ranked = np.argsort(costs := misfits + tried.price, kind="stable")
        for i in ranked[:_KEPT]:
            found.setdefault(Wiring.of(chain.joint_names, tried.A[i], tried.b[i]), costs[i])
        gains, best, rest = costs.min() < best, min(best, costs.min()), left[ranked[0]]
        # Two faults may undo most of a third, so a level that gains nothing is no end by itself.
        is_sound = left_as_given < _SOUND and best >= before
        if rest < _NOTHING or is_sound or (level == _MOST_FAULTS - 1 and not gains):
            break
        # The children of one near miss would fill the beam, so each parent's best come first.
        by_parent = ranked[np.argsort(parents[ranked], kind="stable")]
        places = np.arange(len(ranked)) - np.searchsorted(parents[by_parent], parents[by_parent])
        order = by_parent[np.lexsort((costs[by_parent], places // _CHILDREN))]
        beam = tried[order[: max(_MOST_TRIED // len(faults), _KEPT)]]
    return [each for each in sorted(found, key=found.__getitem__)[:_KEPT] if found[each] < before]


def with_end_turns(wiring: Wiring, chain: KinematicChain) -> Iterator[Wiring]:
    """Yield the wiring with quarter turns of the first and last joints, which free frames hide."""
    A, b = wiring.arrays(chain.joint_names)
    options = ((0.0, *_TURNS_RAD) if chain.angular[end] else (0.0,) for end in (0, -1))
    for b[0], b[-1] in itertools.product(*options):
        yield Wiring.of(chain.joint_names, A, b)


def _several_signs(count: int) -> Iterator[_Fault]:
    """Signs are the commonest fault, and often come together, so a short chain tries them all."""
    for signs in itertools.product((1.0, -1.0), repeat=count * (count <= _SHORT_CHAIN)):
        if -1 in signs:
            yield np.diag(signs), np.zeros(count), signs.count(-1) * _PRICE


def _single_faults(chain: KinematicChain) -> Iterator[_Fault]:
    count = len(chain.joints)

    def mixing(joints: list[int], values: object, price: float) -> _Fault:
        M = np.eye(count)
        M[np.ix_(joints, joints)] = np.reshape(np.array(values), (len(joints), -1))
        return M, np.zeros(count), price * _PRICE

    for i in range(count):
        yield mixing([i], -1, 1)
        for turn_rad in _TURNS_RAD if chain.angular[i] and 0 < i < count - 1 else ():
            yield np.eye(count), turn_rad * np.eye(count)[i], 1.2 * _PRICE
    for i, j in itertools.combinations(range(count), 2):
        if chain.angular[i] != chain.angular[j]:
            continue
        yield mixing([i, j], (0, 1, 1, 0), 1.2)
        for sign in (1, -1) if j - i <= _NEIGHBOURS or count <= _SHORT_CHAIN else ():
            yield mixing([i, j], (1, 0, sign, 1), 1.2)
            yield mixing([i, j], (1, sign, 0, 1), 1.4)
        for signs in itertools.product((1, -1), repeat=4) if j - i <= _NEIGHBOURS else ():
            if np.prod(signs) < 0:
                yield mixing([i, j], signs, 1.6)
                yield mixing([i, j], np.divide(signs, 2), 1.6)


def _misfits(model: ErrorModel, wirings: _Wirings) -> Floats:
    """Return (2, m) for m wirings: the misfit, and the share of the motion that is unexplained.

    The marker's path, ``p_WG + R_WG p_GB``, is held against any affine map of the measured one.
    The angles between postures are the same in every frame.
    """
    A = wirings.A
    q = model.feedback @ A.swapaxes(1, 2) + wirings.b[:, None]
    X_WG: Pose = model.arm.anchor_at(model.where) @ model.arm.chain.forward(q)
    p_MB, count = model.X_MB.position_m, len(model.block)
    paths = np.concatenate(
        [quaternion.to_matrix(X_WG.quaternion_xyzw), X_WG.position_m[..., None]], axis=-1
    )
    paths -= paths.mean(axis=1, keepdims=True)
    p_MB = p_MB - p_MB.mean(axis=0)
    followed = np.linalg.svd(p_MB, full_matrices=False)[0]
    rest = (np.eye(count) - followed @ followed.T) @ paths.reshape(len(A), count, -1)
    rest = rest.reshape(len(A), -1, 4)
    H = rest.swapaxes(1, 2) @ rest
    # The ridge keeps a marker far from the gripper from standing in for the whole motion.
    p_GB = np.linalg.solve(H[:, :3, :3] + 1e-6 * count * np.eye(3), -H[:, :3, 3:])
    point = np.concatenate([p_GB, np.ones((len(A), 1, 1))], axis=1)
    left, p_WB = (
        (each.reshape(rest.shape) @ point).reshape(-1, count, 3) for each in (rest, paths)
    )
    shares = [norm(left).mean(axis=1) / np.maximum(norm(p_WB).mean(axis=1), 1e-9)]
    if model.block.has_orientation:
        own, seen = _half_angles(X_WG), _half_angles(model.X_MB)
        shares.append(np.abs(own - seen).mean(axis=(1, 2)) / max(seen.mean(), 1e-9))
    mirrored = np.linalg.det(p_MB.T @ p_WB) < 0
    misfit = np.log(np.hypot(shares, _NOTHING)).sum(axis=0) + _MIRROR_PRICE * mirrored
    return np.array([misfit, np.maximum(np.max(shares, axis=0), mirrored)])


def _half_angles(X: Pose) -> Floats:
    """Return half the angle between each two of (..., n) poses, as (..., n, n)."""
    q = X.quaternion_xyzw.astype(np.float32)
    return np.asarray(np.arccos(np.minimum(np.abs(q @ q.swapaxes(-1, -2)), 1)))


def _batches(count: int) -> list[slice]:
    """Return slices of the wirings whose poses stay in the processor's cache."""
    return [slice(s.start // _POSTURES, s.stop // _POSTURES) for s in blocks(count * _POSTURES)]


def _far_apart(q: Floats) -> Ints:
    """Return some rows of q (n, joints), each as far as can be from those before it."""
    rows, nearest = [0], np.full(len(q), np.inf)
    while len(rows) < min(_POSTURES, len(q)):
        nearest = np.minimum(nearest, np.linalg.norm(q - q[rows[-1]], axis=1))
        rows.append(int(np.argmax(nearest)))
    return np.unique(rows)
