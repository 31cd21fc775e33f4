"""Array types, and the conversion of seconds to integer nanoseconds."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

NS_PER_S = 1_000_000_000
#: Later than any stamp, with room to add to it.
NEVER_NS = 2**62

_BLOCK = 8192
#: 95% of the lengths of three standard normal values are below this.
RADIUS_SIGMAS = 2.7955


def to_ns(seconds: float) -> int:
    """Return ``seconds`` in nanoseconds, without losing digits on a Unix time."""
    whole = int(seconds)
    return whole * NS_PER_S + round((seconds - whole) * NS_PER_S)


def norm(vectors: Floats) -> Floats:
    """Return the length of each vector along the last axis."""
    return np.asarray(np.sqrt(np.einsum("...i,...i->...", vectors, vectors)))


def cross(a: Floats, b: Floats) -> Floats:
    """Return ``a x b`` along the last axis. On few vectors, numpy's takes four times as long."""
    ax, ay, az, bx, by, bz = a[..., 0], a[..., 1], a[..., 2], b[..., 0], b[..., 1], b[..., 2]
    product = np.empty(np.broadcast(ax, bx).shape + (3,))
    product[..., 0] = ay * bz - az * by
    product[..., 1] = az * bx - ax * bz
    product[..., 2] = ax * by - ay * bx
    return product


def percentile(values: Floats, percent: float) -> Floats:
    """Return numpy's percentile along the last axis, in a sixth of its time on few values."""
    ranked = np.sort(values)
    low, share = divmod(percent / 100 * (ranked.shape[-1] - 1), 1)
    below, above = ranked[..., int(low)], ranked[..., int(low) + (share > 0)]
    return np.asarray(below + share * (above - below))


def shorter_way(step: Floats, angular: Bools | bool) -> Floats:
    """Return steps between joint positions, with those of angles wrapped to within pi radians."""
    return np.asarray(step - angular * 2 * np.pi * np.round(step / (2 * np.pi)))


def runs(mask: Bools) -> tuple[Ints, Ints]:
    """Return the start and the exclusive end of each run of true values."""
    edges = np.flatnonzero(np.diff(np.concatenate([[False], mask, [False]])))
    return edges[::2], edges[1::2]


def blocks(count: int) -> list[slice]:
    """Cut rows into at least one block, whose arrays stay in the processor's cache."""
    return [slice(start, start + _BLOCK) for start in range(0, max(count, 1), _BLOCK)]
