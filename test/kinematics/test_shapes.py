import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from nino_pose_verify.formats.models.urdf import parse_urdf
from nino_pose_verify.kinematics.shapes import Cores, distances


def test_distances_are_tight_lower_bounds_of_those_by_coal():
    coal, rng, count = pytest.importorskip("coal"), np.random.default_rng(0), 400

    def draw(seed):
        half_m, cylinder = rng.uniform(0.001, 0.5, (count, 3)) ** 2, rng.random(count) < 0.4
        half_m[cylinder, 1] = half_m[cylinder, 0]
        axes = Rotation.random(count, seed).as_matrix()
        return Cores(rng.uniform(-0.25, 0.25, (count, 3)), axes, half_m, cylinder)

    def solid(cores, i):
        x, y, z = 2 * cores.half_m[i]
        shape = coal.Cylinder(x / 2, z) if cores.cylinder[i] else coal.Box(x, y, z)
        return shape, coal.Transform3s(cores.axes[i], cores.centre_m[i])

    a, b = draw(1), draw(2)
    true_m = np.array(
        [
            coal.distance(*solid(a, i), *solid(b, i), coal.DistanceRequest(), coal.DistanceResult())
            for i in range(count)
        ]
    ).clip(0)
    found_m = distances(a, b, np.full(count, 0.1))
    assert min(np.sum(true_m == 0), np.sum((true_m > 0) & (true_m < 0.1))) > 20
    assert (found_m <= true_m + 1e-5).all()
    assert (found_m >= np.minimum(true_m, 0.1) - 0.005).all()


def shapes_of(inside):
    return parse_urdf(f'<robot name="r"><link name="a">{inside}</link></robot>').shapes().get("a")


def inertial(kg, ixx, iyy, izz):
    return f"""<inertial><origin xyz="0 0 0.1"/><mass value="{kg}"/>
        <inertia ixx="{ixx}" iyy="{iyy}" izz="{izz}"/></inertial>"""


def test_a_link_with_a_mesh_gets_the_box_of_its_inertia():
    # A box of 0.1 by 0.2 by 0.3 m that weighs 12 kg.
    mesh = '<collision><geometry><mesh filename="lost.stl"/></geometry></collision>'
    (box,) = shapes_of(mesh + inertial(12, 0.13, 0.1, 0.05))
    corner_m = np.abs(box.origin.rotate_vectors(box.half_m))
    assert box.guessed
    assert (*corner_m, *box.origin.position_m) == pytest.approx((0.05, 0.1, 0.15, 0, 0, 0.1))


@pytest.mark.parametrize("moment", ["1", "nan", "inf", "0", "many"])
def test_a_placeholder_inertia_gives_no_box(moment):
    assert shapes_of(inertial(1, moment, moment, moment)) is None


@pytest.mark.parametrize("size", ["1 2", "nan 1 1", "-1 1 1", "1e99 1 1"])
def test_a_bad_shape_leaves_the_outline_unknown(size):
    (shape,) = shapes_of(f'<collision><geometry><box size="{size}"/></geometry></collision>')
    assert (shape.guessed, shape.half_m) == (True, (0, 0, 0))


def test_visual_shapes_stand_in_for_missing_collision_shapes():
    (ball,) = shapes_of('<visual><geometry><sphere radius="0.2"/></geometry></visual>')
    assert (ball.guessed, ball.radius_m) == (False, 0.2)
