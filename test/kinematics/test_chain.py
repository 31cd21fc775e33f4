import numpy as np
import pytest
from pinocchio_oracle import link_poses

from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.models.reader import load_model, parse_urdf

SLIDER = """<robot name="r">
<link name="a"/><link name="b"/><link name="c"/><link name="d"/><link name="e"/><link name="f"/>
<joint name="turn" type="continuous"><parent link="a"/><child link="b"/><axis xyz="0 0 2"/></joint>
<joint name="slide" type="prismatic"><parent link="b"/><child link="c"/><origin xyz="1 0 0"/>
  <limit lower="0" upper="1" effort="1" velocity="1"/></joint>
<joint name="copy" type="continuous"><parent link="c"/><child link="d"/><axis xyz="0 0 1"/>
  <mimic joint="turn" multiplier="-2" offset="0.5"/></joint>
<joint name="copy2" type="continuous"><parent link="d"/><child link="e"/><axis xyz="0 0 1"/>
  <mimic joint="copy" multiplier="3" offset="0.1"/></joint>
<joint name="side" type="continuous"><parent link="a"/><child link="f"/><axis xyz="0 1 0"/>
  <origin xyz="0 0.3 0.1" rpy="0.3 0.2 0.1"/></joint>
</robot>"""


def test_turning_sliding_and_chained_mimic_joints_by_hand():
    chain = parse_urdf(SLIDER).chain("a", "e")
    X = chain.forward([0.1, 0.25])
    assert chain.joint_names == ("turn", "slide")
    assert chain.angular.tolist() == [True, False]
    assert X.position_m == pytest.approx([1.25 * np.cos(0.1), 1.25 * np.sin(0.1), 0])
    assert X.as_rotation_vector_rad() == pytest.approx([0, 0, 0.1 + 0.3 + 1.0])


@pytest.mark.parametrize(("target", "source"), [("a", "e"), ("e", "a"), ("f", "e"), ("d", "f")])
def test_jacobian_is_the_derivative_of_forward(target, source):
    chain = parse_urdf(SLIDER).chain(target, source)
    q = np.random.default_rng(0).uniform(-1, 1, (2, 5, len(chain.joint_names)))
    J = chain.jacobian(q)
    for column, step in enumerate(np.eye(q.shape[-1]) * 1e-6):
        before, after = chain.forward(q - step), chain.forward(q + step)
        turn = (after @ before.inverse()).as_rotation_vector_rad()
        change = np.concatenate([after.position_m - before.position_m, turn], axis=-1)
        np.testing.assert_allclose(J[..., column], change / 2e-6, atol=1e-7)


def test_a_chain_without_joints_keeps_the_batch_shape():
    chain = parse_urdf(SLIDER).chain("c", "c")
    assert chain.forward(np.empty((4, 0))).shape == (4,)
    assert chain.jacobian(np.empty((4, 0))).shape == (4, 6, 0)


@pytest.mark.parametrize(("q", "words"), [([0.1], "depends on 2"), ([0, np.nan], "NaN")])
def test_bad_postures_are_refused(q, words):
    with pytest.raises(InputError, match=words):
        parse_urdf(SLIDER).chain("a", "e").forward(q)


@pytest.mark.parametrize(
    "file", ["urdf/nao/nao.urdf", "urdf/op3/robotis_op3.urdf", "talos/talos_full_v2.urdf"]
)
def test_every_link_agrees_with_pinocchio(shared_data, file):
    rng, model = np.random.default_rng(1), load_model(shared_data / file)
    angles = {joint.name: rng.uniform(-2, 2) for joint in model.independent_joints}
    poses = link_poses((shared_data / file).read_bytes(), angles)
    for source in model.links:
        for target in (model.root, model.links[rng.integers(len(model.links))]):
            chain = model.chain(target, source)
            ours = chain.forward([angles[name] for name in chain.joint_names]).as_matrix()
            theirs = np.linalg.inv(poses[target]) @ poses[source]
            np.testing.assert_allclose(ours, theirs, atol=1e-9, rtol=0)
