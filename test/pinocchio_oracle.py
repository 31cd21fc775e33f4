"""Forward kinematics by Pinocchio, which shares no code with the package."""

from xml.etree import ElementTree

import numpy as np
import pytest


def link_poses(urdf: bytes, positions):
    """Return each link's 4 x 4 pose. Joints that are not given stand at zero."""
    pin = pytest.importorskip("pinocchio")
    root, positions = ElementTree.fromstring(urdf), dict(positions)
    for joint in root.findall("joint[mimic]"):
        mimic = joint.find("mimic")
        gain, offset = float(mimic.get("multiplier", 1)), float(mimic.get("offset", 0))
        positions[joint.get("name")] = gain * positions.get(mimic.get("joint"), 0) + offset
    model = pin.buildModelFromXML(urdf.decode())
    travel, data = np.array([positions.get(n, 0.0) for n in model.names[1:]]), model.createData()
    pin.framesForwardKinematics(model, data, pin.integrate(model, pin.neutral(model), travel))
    links = [link.get("name") for link in root.findall("link")]
    return {link: data.oMf[model.getFrameId(link, pin.BODY)].homogeneous for link in links}


def assert_same_poses(urdf: bytes, model, target):
    """Check every link of one of the package's models, as seen from ``target``."""
    rng = np.random.default_rng(2)
    for _ in range(3):
        positions = {joint.name: rng.uniform(-2, 2) for joint in model.independent_joints}
        poses = link_poses(urdf, positions)
        for link in model.links:
            chain = model.chain(target, link)
            ours = chain.forward([positions[name] for name in chain.joint_names]).as_matrix()
            theirs = np.linalg.inv(poses[target]) @ poses[link]
            np.testing.assert_allclose(ours, theirs, atol=1e-9, rtol=0)
