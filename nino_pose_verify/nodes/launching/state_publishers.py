"""Which robot_state_publishers a lab launch needs for its grippers."""

from collections.abc import Sequence

from nino_pose_verify.data.recording import absolute
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.bags.topics import robot_topics
from nino_pose_verify.formats.models.reader import load_urdf_text
from nino_pose_verify.formats.models.urdf import parse_urdf
from nino_pose_verify.settings import Settings


def published_models(grippers: Sequence[Settings]) -> list[tuple[Settings, str]]:
    """Return each URDF that is to give tf, with the settings of the first gripper that has it."""
    found: dict[tuple[str, ...], tuple[Settings, str]] = {}
    owners: dict[tuple[str, str], tuple[str, str, str]] = {}
    for each in grippers:
        urdf = load_urdf_text(each.robot_model, each.xacro_args) if each.robot_model else None
        if urdf is None or not each.joint_states_topic:
            continue
        tf, model = absolute(each.tf_topic), (urdf, each.robot_corrections)
        found.setdefault((tf, absolute(each.joint_states_topic), *model), (each, urdf))
        for joint in parse_urdf(urdf).joints.values() if len(grippers) > 1 else ():
            owner, *owned = owners.setdefault((tf, joint.child), (each.namespace, *model))
            if tuple(owned) != model:
                raise InputError(
                    f"{owner} and {each.namespace} have different robot models, and both would "
                    f"publish the frame {joint.child!r} on {tf}. Give them one model, or set "
                    "state_publisher:=false."
                )
    return list(found.values())


def tf_remappings(settings: Settings) -> list[tuple[str, str]]:
    """Return what makes a node of ROS's use the gripper's topics of tf and of the model."""
    usual = ("/tf_static", "/tf", "robot_description")
    return list(zip(usual, robot_topics(settings.tf_topic), strict=True))
