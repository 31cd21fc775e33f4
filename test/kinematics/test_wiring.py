import numpy as np
import pytest
from corrected_arm import joint, link, robot

from nino_pose_verify.formats.models.urdf import parse_urdf
from nino_pose_verify.formats.models.urdf_writer import format_urdf
from nino_pose_verify.kinematics.wiring import Wiring

NAMES = ("a", "b", "c", "d")
FOLLOWER = """<link name="finger"/><joint name="e" type="continuous"><parent link="4"/>
<child link="finger"/><origin xyz="0.1 0 0"/>
<mimic joint="a" multiplier="2" offset="0.3"/></joint>"""
MODEL = parse_urdf(
    robot(
        *(link(str(i)) for i in range(5)),
        *(
            joint(name, str(i), str(i + 1), xyz="0.1 0.02 0.03", axis=axis)
            for i, (name, axis) in enumerate(
                zip(NAMES, ("0 0 1", "0 1 0", "1 0 0", "0 1 0"), strict=True)
            )
        ),
        FOLLOWER,
    )
)


@pytest.mark.parametrize("seed", range(12))
def test_the_written_model_with_the_mixing_is_the_true_robot(seed):
    rng = np.random.default_rng(seed)
    A = np.diag(rng.choice([-1.0, 1.0], 4))[rng.permutation(4) if seed % 2 else slice(None)]
    A[2] += A[1] * (seed % 3 == 0)
    b = rng.integers(-1, 3, 4) * np.pi / 2
    wiring, feedback = Wiring.of(NAMES, A, b), rng.uniform(-1, 1, (5, 4))
    written = parse_urdf(format_urdf(wiring.rewired(MODEL)))
    mixed = wiring.mixing.true(NAMES, feedback)
    found = written.chain("0", "finger").forward(mixed)
    true = MODEL.chain("0", "finger").forward(feedback @ A.T + b)
    np.testing.assert_allclose(found.as_matrix(), true.as_matrix(), atol=1e-9)
    np.testing.assert_allclose(wiring.mixing.feedback(NAMES, mixed), feedback, atol=1e-12)
    assert [(j.lower, j.upper) for j in written.joints.values()] == [
        (j.lower, j.upper) for j in MODEL.joints.values()
    ]


@pytest.mark.parametrize(
    ("A", "faults"),
    [
        ([[0, 1, 0], [0, 0, 1], [1, 0, 0]], [("swap", "abc")]),
        ([[0, -1, 0], [1, 0, 0], [0, 0, -1]], [("swap", "ab"), ("sign", "a"), ("sign", "c")]),
        ([[1, 0, 0], [1, 1, 0], [0, -1, 1]], [("coupling", "ba"), ("coupling", "cb")]),
        ([[1, 0, 0], [0, 0.5, 0.5], [0, 0.5, -0.5]], [("coupling", "bc")]),
    ],
)
def test_faults_are_named_as_people_would(A, faults):
    found = Wiring.of("abc", np.array(A, float), np.zeros(3)).faults
    assert [(kind, "".join(joints)) for kind, joints in found] == faults


def test_a_blank_spoils_only_the_joints_that_take_from_it():
    wiring = Wiring.of("abc", np.array([[1.0, 0, 0], [1, 1, 0], [0, 0, 1]]), np.zeros(3))
    np.testing.assert_array_equal(
        wiring.true("abc", np.array([[np.nan, 1, 2]])), [[np.nan, np.nan, 2]]
    )
