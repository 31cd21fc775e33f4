"""A bag of what verification reads, with all that someone else needs to verify it."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import yaml

from nino_pose_verify.data.recording import absolute
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.bags.topics import DESCRIPTION, TF, TF_STATIC
from nino_pose_verify.formats.models.reader import load_urdf_text
from nino_pose_verify.nodes.run_folder import RunFolder
from nino_pose_verify.paths import user_path
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.parameter_files import format_parameter_file

BAG, SETTINGS_FILE = "bag", "settings.yaml"

#: rosbag2 keeps 10 messages a topic, which loses mocap frames in any pause of 50 ms.
_QUEUED = {"history": "keep_last", "depth": 4000}
LATCHED = {**_QUEUED, "reliability": "reliable", "durability": "transient_local"}
RELIABLE = {**_QUEUED, "reliability": "reliable", "durability": "volatile"}
_BEST_EFFORT = {**_QUEUED, "reliability": "best_effort", "durability": "volatile"}


def recorded_topics(settings: Settings) -> list[str]:
    """Return the topics that verification reads under these settings."""
    if not (settings.mocap_topic or settings.mocap_frame):
        raise InputError(
            "record:=true has to know where mocap is. Set mocap_topic, or mocap_frame if it is "
            "on tf. 'nino-verify doctor' lists the candidates."
        )
    named = (
        settings.joint_states_topic,
        settings.joint_commands_topic,
        settings.pose_topic,
        settings.mocap_topic,
        settings.mocap_base_topic,
    )
    return list(dict.fromkeys([TF, TF_STATIC, DESCRIPTION, *map(absolute, filter(None, named))]))


def recorder_qos(topics: Iterable[str]) -> str:
    """Return rosbag2's QoS file, under which the recorder hears what the nodes hear."""
    fixed = {TF: RELIABLE, TF_STATIC: LATCHED, DESCRIPTION: LATCHED}
    return yaml.safe_dump({topic: dict(fixed.get(topic, _BEST_EFFORT)) for topic in topics})


def record_command(bag: Path, topics: Iterable[str], qos_file: Path) -> list[str]:
    """Return the command. Humble has no --topics and Jazzy deprecates a plain list: so a regex."""
    return [
        *("ros2", "bag", "record", "--output", str(bag)),
        *("--regex", f"^({'|'.join(topics)})$"),
        *("--qos-profile-overrides-path", str(qos_file)),
    ]


def new_recording(settings: Settings) -> Path:
    """Return a new folder that holds the settings and the robot model, and is to hold the bag."""
    run_folder = RunFolder(settings, "recording")
    try:
        folder = run_folder.made()
        values = {**settings.as_dict(), "robot_model": _save_model(settings, folder)}
        if settings.robot_corrections:
            copy = folder / "corrections.yaml"
            values["robot_corrections"] = shutil.copyfile(
                user_path(settings.robot_corrections), copy
            ).name
        del values["output_dir"]
        comment = (
            "The settings under which the bag beside this file was recorded. To verify it:\n"
            f"  nino-verify verify {BAG} --config {SETTINGS_FILE}"
        )
        (folder / SETTINGS_FILE).write_text(format_parameter_file(values, [comment]), "utf-8")
    except OSError as error:
        raise InputError(run_folder.explain(error)) from None
    return folder


def _save_model(settings: Settings, folder: Path) -> str:
    """Return the name of the model's copy. xacro is expanded, as its includes stay behind."""
    if not settings.robot_model:
        return ""
    urdf = load_urdf_text(settings.robot_model)
    if urdf is not None:
        (folder / "robot.urdf").write_text(urdf, "utf-8")
        return "robot.urdf"
    table = user_path(settings.robot_model)
    return shutil.copyfile(table, folder / f"robot{table.suffix}").name
