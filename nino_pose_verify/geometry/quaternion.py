"""Unit quaternions as arrays (..., 4) in x y z w order, whose leading axes broadcast.

``q = (u, w) = (axis sin(angle / 2), cos(angle / 2))``, and ``-q`` is the same rotation.
``q_AB`` turns a vector in B's axes into A's. Angles are in radians.
"""

import numpy as np

from nino_pose_verify.geometry.arrays import Floats, norm

IDENTITY = np.array([0.0, 0.0, 0.0, 1.0])
#: An angle whose sine is itself. A power of two, so that dividing by it is exact.
_TINY = 2.0**-100


def multiply(a: Floats, b: Floats) -> Floats:
    """Return the Hamilton product: ``q_AC`` for ``a = q_AB`` and ``b = q_BC``."""
    if a.ndim == 1:
        return np.asarray(b @ (a @ _PRODUCTS.swapaxes(0, 1)))
    if b.ndim == 1:
        return np.asarray(a @ (b @ _PRODUCTS))
    ax, ay, az, aw = a[..., 0], a[..., 1], a[..., 2], a[..., 3]
    bx, by, bz, bw = b[..., 0], b[..., 1], b[..., 2], b[..., 3]
    product = np.empty(np.broadcast(ax, bx).shape + (4,))
    product[..., 0] = aw * bx + ax * bw + ay * bz - az * by
    product[..., 1] = aw * by - ax * bz + ay * bw + az * bx
    product[..., 2] = aw * bz + ax * by - ay * bx + az * bw
    product[..., 3] = aw * bw - ax * bx - ay * by - az * bz
    return product


#: (4, 4, 4): the products of the unit quaternions. With one factor fixed, a product is linear.
_PRODUCTS = multiply(np.eye(4)[:, None], np.eye(4)[None])


def conjugate(q: Floats) -> Floats:
    """Return ``(-u, w)``: ``q_BA`` for ``q_AB``."""
    return np.asarray(q * (-1.0, -1.0, -1.0, 1.0))


def rotate(q: Floats, v: Floats) -> Floats:
    """Return ``v_A = v + w t + u x t`` with ``t = 2 u x v``, for ``q_AB`` and ``v_B`` (..., 3)."""
    if q.ndim == 1:
        return np.asarray(v @ to_matrix(q).T)
    x, y, z, w = q[..., 0], q[..., 1], q[..., 2], q[..., 3]
    vx, vy, vz = v[..., 0], v[..., 1], v[..., 2]
    tx, ty, tz = 2 * (y * vz - z * vy), 2 * (z * vx - x * vz), 2 * (x * vy - y * vx)
    rotated = np.empty(np.shape(tx) + (3,))
    rotated[..., 0] = vx + w * tx + y * tz - z * ty
    rotated[..., 1] = vy + w * ty + z * tx - x * tz
    rotated[..., 2] = vz + w * tz + x * ty - y * tx
    return rotated


def angle(q: Floats) -> Floats:
    """Return the angle (...) in [0, pi] as ``2 atan2(|u|, |w|)``, which is precise near zero."""
    return np.asarray(2 * np.arctan2(norm(q[..., :3]), np.abs(q[..., 3])))


def angle_between(a: Floats, b: Floats) -> Floats:
    """Return the angle (...) of ``a^-1 b``, in [0, pi]."""
    return angle(multiply(conjugate(a), b))


def from_rotation_vector(vector: Floats) -> Floats:
    """Return the rotation about ``vector`` (..., 3) by its length: the exponential map."""
    half = norm(vector)[..., None] / 2
    return np.concatenate([vector * (_sinc(half) / 2), np.cos(half)], axis=-1)


def to_rotation_vector(q: Floats) -> Floats:
    """Return the unit axis times the angle in [0, pi], (..., 3): the logarithm."""
    scale = 2 / _sinc(angle(q) / 2)
    return q[..., :3] * np.where(q[..., 3] < 0, -scale, scale)[..., None]


def slerp(a: Floats, b: Floats, fraction: Floats) -> Floats:
    """Return ``a (a^-1 b)^fraction`` along the shorter arc, for ``fraction`` (...)."""
    b = np.where(np.einsum("...i,...i->...", a, b)[..., None] < 0, -b, b)
    arc = np.maximum(2 * np.arctan2(norm(a - b), norm(a + b)), _TINY)
    sine = np.sin(arc)
    weight_a, weight_b = np.sin((1 - fraction) * arc) / sine, np.sin(fraction * arc) / sine
    return np.asarray(weight_a[..., None] * a + weight_b[..., None] * b)


def to_matrix(q: Floats) -> Floats:
    """Return ``R_AB`` (..., 3, 3), whose columns are B's axes in A."""
    squares = np.einsum("...i,...j->...ij", q, q).reshape(-1, 16)
    return np.asarray((squares @ _TURNS).reshape(*q.shape[:-1], 3, 3))


#: (16, 9): the entries of R for each entry of ``q q^T``, from ``v_A = q v_B q*``.
_TURNS = np.einsum("ivk,kjr,j->ijrv", _PRODUCTS[:, :3], _PRODUCTS[..., :3], conjugate(np.ones(4)))
_TURNS = _TURNS.reshape(16, 9)


def from_matrix(R: Floats) -> Floats:
    """Return ``q_AB`` for ``R_AB`` (..., 3, 3), from the largest row of ``4 q q^T``."""
    trace = np.trace(R, axis1=-2, axis2=-1)
    outer = np.empty(R.shape[:-2] + (4, 4))
    outer[..., :3, :3] = R + np.swapaxes(R, -1, -2) + (1 - trace)[..., None, None] * np.eye(3)
    outer[..., 3, :3] = R[..., [2, 0, 1], [1, 2, 0]] - R[..., [1, 2, 0], [2, 0, 1]]
    outer[..., :3, 3] = outer[..., 3, :3]
    outer[..., 3, 3] = 1 + trace
    largest = np.argmax(np.diagonal(outer, axis1=-2, axis2=-1), axis=-1)
    q = np.take_along_axis(outer, np.asarray(largest)[..., None, None], axis=-2)[..., 0, :]
    return np.asarray(q / norm(q)[..., None])


def mean(q: Floats) -> Floats:
    """Return the chordal mean (4,) of (n, 4) rotations: the top eigenvector of ``sum q q^T``."""
    return np.asarray(np.linalg.eigh(q.T @ q)[1][:, -1], dtype=np.float64)


def _sinc(angle_rad: Floats) -> Floats:
    """Return ``sin(x) / x`` of angles that are not negative."""
    angle_rad = np.maximum(angle_rad, _TINY)
    return np.asarray(np.sin(angle_rad) / angle_rad)
