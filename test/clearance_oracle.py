"""How near a robot comes to a plane and to itself, by Pinocchio and by brute force."""

import itertools
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path


def urdf_of(joints, bodies=None):
    """Return a URDF from rows of parent, child, xyz, axis or None, and optionally rpy and limits.

    Each joint is named after its child. ``bodies`` has XML for inside some links.
    """
    links = dict.fromkeys(link for row in joints for link in row[:2])
    text = "".join(f'<link name="{link}">{(bodies or {}).get(link, "")}</link>' for link in links)
    for parent, child, xyz, axis, *rest in joints:
        rpy, (lower, upper) = [*rest, *["0 0 0", (-3.1, 3.1)][len(rest) :]]
        kind = "fixed" if not axis else "prismatic" if axis.startswith("slide ") else "revolute"
        text += f"""<joint name="{child}_joint" type="{kind}"><parent link="{parent}"/>
            <child link="{child}"/><origin xyz="{xyz}" rpy="{rpy}"/>
            <axis xyz="{(axis or "1 0 0").removeprefix("slide ")}"/>
            <limit lower="{lower}" upper="{upper}" effort="1" velocity="3"/></joint>"""
    return f'<robot name="r">{text}</robot>'


def dh_twins(rows):
    """Return a standard DH table of rows a, d, alpha (m, degrees), and a URDF of the same arm."""
    table, joints, parent = "joint,a_m,d_m,alpha_deg\n", [], "base"
    for i, (a, d, alpha) in enumerate(rows):
        table += f"turn{i}_joint,{a},{d},{alpha}\n"
        joints += [
            (parent, f"turn{i}", "0 0 0", "0 0 1"),
            (f"turn{i}", parent := f"link{i}", f"{a} 0 {d}", None, f"{np.radians(alpha)} 0 0"),
        ]
    return table, urdf_of(joints)


def finely(q, count=300):
    """Return postures that are evenly spread along the straight moves through q."""
    gone = np.append(0, np.cumsum(np.abs(np.diff(q, axis=0)).max(axis=1)))
    return np.column_stack([np.interp(np.linspace(0, gone[-1], count), gone, x) for x in q.T])


class Swept:
    """A URDF at postures q of the joints ``names``. Others are at ``still``, or at 0."""

    def __init__(self, urdf, names, q, still=None):
        self._pin = pin = pytest.importorskip("pinocchio")
        root, self._urdf = ElementTree.fromstring(urdf.encode()), urdf
        self.links = [link.get("name") for link in root.findall("link")]
        self._edges = [
            [self.links.index(joint.find(end).get("link")) for end in ("parent", "child")]
            for joint in root.findall("joint")
        ]
        self._model = model = pin.buildModelFromXML(urdf)
        data, frames = model.createData(), [model.getFrameId(n, pin.BODY) for n in self.links]
        self._q, poses = [], []
        for row in q:
            given = {**(still or {}), **dict(zip(names, row, strict=True))}
            travel = np.array([given.get(name, 0.0) for name in model.names[1:]])
            self._q.append(pin.integrate(model, pin.neutral(model), travel))
            pin.framesForwardKinematics(model, data, self._q[-1])
            poses.append([data.oMf[frame].homogeneous for frame in frames])
        self.poses = np.array(poses)
        self.at = self.poses[..., :3, 3]

    def lowest(self, up=(0, 0, 1)):
        """Return the least height of a link's origin, of those whose height changes."""
        heights = self.at @ np.array(up, float)
        return heights[:, np.ptp(heights, axis=0) > 1e-6].min(initial=np.inf)

    def nearest(self, margin_m):
        """Return the least distance between two lines from origin to origin that move apart.

        Neighbours are left out: those with under one and a half margins of links between them.
        """
        lengths, points = np.zeros((len(self.links),) * 2), []
        for a, b in self._edges:
            lengths[a, b] = length = np.linalg.norm(self.at[0, a] - self.at[0, b]) + 1e-6
            shares = np.linspace(0, 1, int(2 * length / margin_m) + 2)
            points += [(b, b, 0.0), *((a, b, s) for s in shares if length > 2e-6)]
        a, b, s = map(np.array, zip(*points, strict=True))
        along = shortest_path(lengths, directed=False)
        between = np.min([along[np.ix_(i, j)] for i, j in itertools.product((a, b), repeat=2)], 0)
        p = self.at[:, a] * (1 - s[:, None]) + self.at[:, b] * s[:, None]
        least = np.inf
        for i in np.flatnonzero(np.ptp(p, axis=0).max(axis=1) > 1e-9):
            gaps = np.linalg.norm(p[:, between[i] >= 1.5 * margin_m] - p[:, [i]], axis=2)
            least = min(least, gaps[:, np.ptp(gaps, axis=0) > 1e-9].min(initial=np.inf))
        return least

    def nearest_shapes(self, one, other):
        """Return the least distance between the collision shapes of two links."""
        pin = self._pin
        shapes = pin.buildGeomFromUrdfString(self._model, self._urdf, pin.COLLISION)
        shapes.addCollisionPair(
            pin.CollisionPair(*(shapes.getGeometryId(f"{link}_0") for link in (one, other)))
        )
        data, found, gaps = self._model.createData(), pin.GeometryData(shapes), []
        for q in self._q:
            pin.computeDistances(self._model, data, shapes, found, q)
            gaps.append(found.distanceResults[0].min_distance)
        return min(gaps)
