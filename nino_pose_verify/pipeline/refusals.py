"""What cannot be compared: a side that is missing, or a robot with itself."""

from dataclasses import replace

import numpy as np

from nino_pose_verify.data.recording import PoseStream, Recording, absolute
from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.geometry.tf_edge import Edge
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.geometry.timeline import bracket
from nino_pose_verify.pipeline.mocap.faults import noise_onset, present
from nino_pose_verify.pipeline.mocap.source import MocapSource
from nino_pose_verify.pipeline.robot.feedback import TWO_MODELS
from nino_pose_verify.pipeline.robot.side import RobotSide
from nino_pose_verify.settings import Settings

#: Over a minute of frames tells a copy as surely as all of them.
_FRAMES_FOR_COPY = 20_000


def as_mocap_file(separate: Recording, robot: RobotSide) -> Recording:
    """Return a separate file with its poses as mocap's, or raise if it cannot go with the robot."""
    recording = robot.recording
    if separate.reported is not None and not separate.streams:
        separate = replace(separate, streams=[separate.reported], reported=None)
    elif separate.reported is not None:
        streams = [*separate.streams, replace(separate.reported, role="calculated")]
        separate = replace(separate, streams=streams, reported=None)
    if (separate.kind == "postures") != (recording.kind == "postures"):
        timeless = separate if separate.kind == "postures" else recording
        raise InputError(
            f"{timeless.path} has no time column that tells its rows apart, so they cannot be "
            "paired with timed poses. Add one, or put joints and measurements in one posture table."
        )
    return separate


def refuse_lone_rewind(robot: RobotSide, separate: MocapSource) -> None:
    """Raise if a separate file has more passes over time than the robot's."""
    if len(separate.passes[0]) > len(robot.passes):
        raise InputError(
            f"time runs backwards in {separate.recording.path}, but not in {robot.recording.path}. "
            "Sort its rows by time, or export one recording at a time."
        )


def refuse_no_robot(robot: RobotSide) -> None:
    """Raise if neither a table, nor a topic, nor tf, nor joints hold the robot's pose."""
    recording, settings = robot.recording, robot.settings
    if settings.judged_topic and not robot.given:
        robot.topic.check(recording)
    if not (robot.given or robot.on_tf):
        obstacle = robot.feedback.obstacle(recording.path)
        # A model that merely came with the bag is passed over if it does not serve.
        is_meant = settings.has_model or settings.judges_calculated or obstacle == TWO_MODELS
        if obstacle and (is_meant or not robot.tree.edges):
            raise InputError(obstacle)
        if obstacle or robot.feedback.model is None:
            raise InputError(_no_robot(recording, settings, robot.tree))


def refuse_no_samples(robot: RobotSide) -> None:
    """Raise, naming the missing link, if the robot's side gave no pose at all."""
    refuse_no_robot(robot)
    if not any(map(len, robot.passes)):
        why = (robot.on_tf and robot.sampler.missing_link) or "it has no valid pose"
        raise InputError(
            f"{robot.recording.path} gives no pose of the gripper: {why}. "
            "Check reference_frame and gripper_frame with 'nino-verify doctor'."
        )


def refuse_same_topic(settings: Settings) -> None:
    """Raise if the settings name one body for both sides."""
    same_topic = settings.mocap_topic and absolute(settings.mocap_topic) == absolute(
        settings.pose_topic
    )
    if same_topic and len({settings.pose_body, settings.mocap_body} - {""}) < 2:
        raise InputError(
            f"pose_topic and mocap_topic are both {settings.pose_topic!r}, so the robot would be "
            "compared with itself. Change one."
        )


def copy_of_mocap(robot: RobotSide, mocap: MocapSource) -> str:
    """Say so if the robot's side repeats mocap's very noise, as a driver's own tf frame does."""
    child, markers = robot.sampler.clock, filter(len, mocap.passes[0])
    edge = robot.longest_own_edge
    if not (edge and robot.on_tf and any(_is_copy(edge, log.rows) for log in markers)):
        return ""
    return (
        f"{robot.settings.pose_topic or child!r} holds the same poses as {mocap.chosen[0].name!r}, "
        "noise and all, so mocap would be compared with itself. Name the robot's own frame or "
        "topic, and give the mocap body a name that the robot does not use."
    )


def _is_copy(edge: Edge, marker: PoseStream) -> bool:
    seen = present(marker.position, marker.quaternion)
    seen &= (marker.stamps_ns >= edge.stamps_ns[0]) & (marker.stamps_ns <= edge.newest_ns)
    rows = np.flatnonzero(seen)[-_FRAMES_FOR_COPY:]
    nearest = bracket(edge.stamps_ns, marker.stamps_ns[rows]).before
    copied = (edge.poses.position_m[nearest] == marker.position[rows]).all(axis=1)
    return bool(copied.sum() > 0.9 * len(copied) and noise_onset(marker.position[rows], copied))


def _no_robot(recording: Recording, settings: Settings, tree: TfTree) -> str:
    """Say why neither tf, nor a topic, nor joints give the robot's pose."""
    path = recording.path
    if recording.kind != "bag":
        return (
            f"{path} has no reported pose. Fill in columns such as reported_x, name the robot's "
            "body with pose_body, or set robot_model if it has joint columns. A file of "
            "measurements alone goes after --mocap."
        )
    if not tree.edges and (tf := absolute(settings.tf_topic)) in recording.topics:
        return f"{path} has no transform on {tf!r} that can be read. Record it again."
    if not tree.edges:
        return (
            f"{path} has no tf; its topics are {listing(recording.topics)}. "
            "Set pose_topic, or robot_model if it has joint states."
        )
    if settings.gripper_frame:
        missing = tree.missing_link(settings.compared_frame, settings.gripper_frame, 0)
        return (
            f"{path}: {missing}. Set gripper_frame to one of the {len(tree.frames)} frames "
            "that 'nino-verify doctor' draws."
        )
    return f"set gripper_frame. The ends of the tf tree in {path} are {listing(tree.leaves)}."
