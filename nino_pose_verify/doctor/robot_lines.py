"""Which frames resolve, and whether the pose that they give can be trusted."""

from itertools import takewhile

import numpy as np

from nino_pose_verify.data.samples import SampleBatch
from nino_pose_verify.doctor.lines import Line, Timing
from nino_pose_verify.errors import listing
from nino_pose_verify.geometry.axes import resolve_gaze_convention
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.pipeline.idle_settings import idle_corrections
from nino_pose_verify.pipeline.notes import applied_corrections, passed_over, unused_model
from nino_pose_verify.pipeline.robot.side import RobotSide
from nino_pose_verify.settings import Settings

#: Slower than this, and robot_state_publisher's default throttle is the likely reason.
_THROTTLED_HZ = 21


def robot_lines(robot: RobotSide, samples: SampleBatch, tree: TfTree) -> list[Line]:
    """Describe the reported poses: their frame, their rate and what they leave out."""
    settings, from_tf = robot.settings, robot.on_tf and not robot.given
    wanted, missing = settings.compared_frame, robot.sampler.missing_link if from_tf else ""
    if not samples:
        message = f"The gripper's pose does not resolve: {missing or 'there is no valid pose'}."
        return [Line("failure", message, "Set reference_frame and gripper_frame to frames above.")]
    lines = [_rate(robot, samples, from_tf)]
    others = sorted(set(samples.frames) - {wanted})
    if others:
        share = float(np.mean(samples.frames != wanted))
        why = f" ({missing})" if missing else ""
        lines.append(
            Line(
                "warning",
                f"The frame in force is {listing(others)}, not {wanted!r}, "
                f"for {share:.0%} of the poses{why}.",
                "The sampler records those, but the verifier does not compare them. "
                f"Publish the missing link, or set reference_frame to {others[0]!r}.",
            )
        )
    else:
        lines.append(Line("ok", f"The reference frame in force is {wanted!r}."))
    lines += [Line("ok", n) for n in (*passed_over(robot), applied_corrections(robot)) if n]
    if note := idle_corrections(robot):
        lines.append(Line.of("warning", note))
    if note := unused_model(robot):
        lines.append(Line("warning", note, "Check robot_model and the joint names."))
    if from_tf and robot.sampler.counts.jumps:
        message = f"The reported pose jumps {robot.sampler.counts.jumps} times."
        lines.append(Line("warning", message, "Use a reference frame that does not relocalise."))
    if planar := _planar(samples, tree, settings):
        remedy = (
            "Sway and crouching will show as error. Use a frame that follows the body in 3D, "
            "or a marker body on the base (mocap_base_body)."
        )
        lines.append(Line("warning", f"{planar} is planar: it carries no height or tilt.", remedy))
    return lines


def gaze_lines(tree: TfTree, settings: Settings) -> list[Line]:
    """Check that the gaze frame resolves, and that its name agrees with its convention."""
    frame = settings.gaze_frame
    if not frame:
        return []
    targets = (settings.compared_frame, settings.fallback_reference_frame)
    if not any(tree.chain(target, frame) for target in targets):
        message = f"The gaze frame does not resolve: {tree.missing_link(targets[0], frame, 0)}."
        return [Line("warning", message, "The gripper's pose would stand in. Correct gaze_frame.")]
    by_name = resolve_gaze_convention(frame)
    in_force = resolve_gaze_convention(frame, settings.gaze_frame_convention)
    if by_name != in_force:
        message = (
            f"The gaze frame's name {frame!r} suggests {by_name}, but it is set to {in_force}."
        )
        remedy = "The view would be turned by 90 degrees. Check gaze_frame_convention."
        return [Line("warning", message, remedy)]
    return [Line("ok", f"The gaze frame {frame!r} resolves, and is read as {in_force}.")]


def edges_above(frame: str, tree: TfTree, settings: Settings) -> list[str]:
    """Return a frame and its ancestors, short of the link that carries any base body."""
    base = settings.reference_frame if settings.has_base_body else None
    return list(takewhile(lambda name: name != base, tree.lineage(frame)))


def _rate(robot: RobotSide, samples: SampleBatch, from_tf: bool) -> Line:
    message = f"{len(samples)} poses come from {robot.source.origin}"
    if robot.recording.kind == "postures":
        return Line("ok", f"{message}.")
    rate_hz = Timing.of(samples.stamps_ns).rate_hz
    message += f", at {rate_hz:.3g} Hz."
    if from_tf and not robot.sampler.clock:
        message = f"Every link of {robot.source.origin} is static, so the gripper can never move."
        return Line("warning", message, "Start the robot's driver and robot_state_publisher.")
    if from_tf and 0 < rate_hz < _THROTTLED_HZ:
        remedy = (
            "That is slow for judging motion. Raise robot_state_publisher's publish_frequency, "
            "or set judged_samples to settled."
        )
        return Line("warning", message, remedy)
    return Line("ok", message)


def _planar(samples: SampleBatch, tree: TfTree, settings: Settings) -> str:
    """Name the pose, or the base, that slides and turns but never rises or tilts, if one does."""
    if _slides_flat(samples.poses):
        return "The gripper's pose"
    moving = tree.moving(edges_above(settings.gripper_frame, tree, settings))
    edges = {child: tree.edges[child].poses for child in moving}
    flat = [child for child, poses in edges.items() if _slides_flat(poses)]
    rises = any(np.ptp(poses.position_m[:, 2]) > 1e-9 for poses in edges.values())
    return f"The pose of {flat[0]!r}" if flat and not rises else ""


def _slides_flat(poses: Pose) -> bool:
    x_m, y_m, z_m = np.ptp(poses.position_m, axis=0)
    tilt = np.ptp(poses.inverse().rotate_vectors((0, 0, 1)), axis=0).max()
    return bool(max(x_m, y_m) > 1e-3 and z_m < 1e-9 and tilt < 1e-9)
