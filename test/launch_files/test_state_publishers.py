import pytest

from nino_pose_verify.errors import InputError
from nino_pose_verify.nodes.launching.state_publishers import published_models
from nino_pose_verify.settings import Settings

ARM = """<robot name="{0}"><link name="base"/><link name="{1}"/>
<joint name="j" type="continuous"><parent link="base"/><child link="{1}"/></joint></robot>"""


@pytest.fixture
def gripper(tmp_path):
    def make(namespace, robot, hand, **more):
        (tmp_path / namespace).write_text(ARM.format(robot, hand))
        return Settings(namespace=namespace, robot_model=tmp_path / namespace, **more)

    return make


def publishers(*grippers):
    return [settings.namespace for settings, _ in published_models(grippers)]


def test_one_robot_is_published_once_and_two_robots_twice(gripper):
    left = gripper("left", "a", "hand")
    assert publishers(left, gripper("right", "a", "hand")) == ["left"]
    assert publishers(left, gripper("right", "b", "claw")) == ["left", "right"]
    assert publishers(left, gripper("right", "b", "hand", tf_topic="/b/tf")) == ["left", "right"]


def test_two_models_may_not_publish_one_frame(gripper):
    with pytest.raises(InputError, match=r"the frame 'hand' on /tf.*state_publisher:=false"):
        publishers(gripper("left", "a", "hand"), gripper("right", "b", "hand"))
