"""Doctor's examination, section by section."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.calibration import motion_shortfall
from nino_pose_verify.data.frames import Frames, refuse_other_setup
from nino_pose_verify.data.recording import PoseStream, Recording, absolute
from nino_pose_verify.doctor import clock_lines, mocap_lines, robot_lines, tf_health
from nino_pose_verify.doctor.lines import Level, Line, LiveFacts, Timing
from nino_pose_verify.doctor.settings_lines import settings_lines
from nino_pose_verify.doctor.starter import Choice, mocap_candidates, open_choices
from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.geometry.timeline import PoseTimeline
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.pipeline.assembly import mocap_side, with_gripper, with_reported
from nino_pose_verify.pipeline.robot.source import RobotSide, robot_side, split_at_rewinds
from nino_pose_verify.settings import Settings


@dataclass(frozen=True)
class Examination:
    """What doctor found."""

    sections: dict[str, list[Line]]
    edges: list[tf_health.EdgeSummary]
    settings: Settings
    choices: list[Choice]

    def count(self, level: Level) -> int:
        """Return how many lines have that level."""
        return sum(line.level == level for lines in self.sections.values() for line in lines)


def examine(
    recording: Recording,
    separate: Recording | None,
    model: RobotModel | None,
    settings: Settings,
    live: LiveFacts | None = None,
) -> Examination:
    """Examine a recording, with mocap from ``separate`` if that is given."""
    passes = split_at_rewinds(recording)
    longest = max(passes, key=_size)
    separate = separate and max(split_at_rewinds(separate), key=_size)
    examiner = _Examiner(longest, separate, settings, live)
    tree = TfTree(longest.transforms)
    try:
        streams = mocap_candidates(separate or longest, settings)
        choices = open_choices(tree, streams, settings, model)
    except InputError:
        choices = []
    edges = tf_health.summarise(longest.transforms)
    robot, mocap = examiner.robot(model, choices), examiner.mocap()
    sections = {
        "Settings": settings_lines(examiner.settings),
        "Input": _input_lines(recording, separate, len(passes)),
        "tf": examiner.tf(edges, tree),
        "Robot": robot,
        "Mocap": mocap,
        "Clocks": examiner.clocks(),
        "Motion": examiner.motion(),
    }
    return Examination({k: v for k, v in sections.items() if v}, edges, settings, choices)


class _Examiner:
    """Finds the two sides as verification would, and turns each refusal into a line."""

    def __init__(
        self,
        recording: Recording,
        separate: Recording | None,
        settings: Settings,
        live: LiveFacts | None,
    ) -> None:
        self.settings = settings
        self._recording, self._separate, self._live = recording, separate, live
        self._is_posture_table = recording.kind == "postures"
        self._side: RobotSide | None = None
        self._marker: PoseStream | None = None

    def robot(self, model: RobotModel | None, choices: list[Choice]) -> list[Line]:
        notes: list[str] = []
        try:
            self.settings = with_gripper(self._recording, self.settings, notes)
            if not self.settings.gripper_frame and (
                undecided := _undecided(choices, "gripper_frame")
            ):
                return undecided
            self._recording = with_reported(
                self._recording, bool(self._separate), model, self.settings
            )
            every_pose = self.settings.replace(sample_rate_hz=None)
            side = robot_side(self._recording, model, every_pose)
            if not np.any(side.samples.frames == self.settings.compared_frame):
                # The wait for the reference frame would hide the first seconds.
                side = robot_side(
                    self._recording, model, every_pose.replace(reference_frame_grace_s=0)
                )
            lines = robot_lines.robot_lines(
                side, self.settings, is_posture_table=self._is_posture_table
            )
            lines += robot_lines.gaze_lines(side.tree, self.settings)
        except InputError as error:
            topic = absolute(self.settings.pose_topic) or "/tf"
            return [self._silent(topic, "the robot's driver") or _refusal(error)]
        self._side = side if side.samples else None
        return [Line("ok", note) for note in notes] + lines

    def mocap(self) -> list[Line]:
        settings, source = self.settings, self._separate or self._recording
        candidates = mocap_candidates(source, settings)
        offered = [
            Line("ok", f"{mocap_lines.overview(s, is_posture_table=self._is_posture_table)}.")
            for s in candidates
        ]
        try:
            tree = self._side.tree if self._side and not self._separate else None
            self._marker, base = mocap_side(source, tree, settings)
            refuse_other_setup(settings, self._marker.name, "" if base is None else base.name)
        except InputError as error:
            for topic in filter(None, (settings.mocap_topic, settings.mocap_base_topic)):
                if silent := self._silent(absolute(topic), "the mocap driver"):
                    return [*offered, silent]
            named = settings.mocap_topic or settings.mocap_frame or settings.mocap_body
            return [
                *offered,
                *self._silent_candidates(),
                _refusal(error, "failure" if named or len(candidates) == 1 else "warning"),
            ]
        used = [self._marker] if base is None else [self._marker, base]
        lines = []
        for stream in used:
            paired = self._has_robot_stamps(stream)
            lines += mocap_lines.stream_lines(
                stream, settings, is_posture_table=self._is_posture_table, paired=paired
            )
        unused = [s for s in candidates if not any(s is each for each in used)]
        if unused:
            lines.append(Line("ok", f"Not used: {listing(s.name for s in unused)}."))
        return lines

    def tf(self, edges: list[tf_health.EdgeSummary], tree: TfTree) -> list[Line]:
        if not edges:
            return []
        settings = self.settings
        try:
            roots = {tree.lineage(edge.child)[-1] for edge in edges}
        except InputError as error:
            return [_refusal(error)]
        chains = [
            tree.chain(settings.compared_frame, settings.gripper_frame)
            or tree.chain(settings.fallback_reference_frame, settings.gripper_frame),
            tree.chain(
                settings.mocap_origin_frame or settings.compared_frame, settings.mocap_frame
            ),
        ]
        needed = {child for chain in chains if chain for child in chain.children}
        # An edge that tf dropped, or that leads to the wrong parent, is on no chain.
        needed |= set(tree.lineage(settings.gripper_frame))
        summary = Line("ok", f"{len(tree.frames)} frames, under {listing(sorted(roots))}.")
        return [summary, *tf_health.edge_lines(edges, needed, settings)]

    def clocks(self) -> list[Line]:
        if self._is_posture_table:
            return []
        robot = Timing.of(self._side.samples.stamps_ns) if self._side else None
        lines = clock_lines.live_clock_lines(self._live, robot) if self._live else []
        if robot and self._marker:
            mocap = Timing.of(self._marker.stamps_ns)
            lines.append(
                clock_lines.overlap_line(robot, mocap, self.settings, separate=bool(self._separate))
            )
        if not self._live and "/clock" in self._recording.topics:
            lines.append(
                Line(
                    "ok", "It has /clock. Header stamps are used, so use_sim_time does not matter."
                )
            )
        return lines

    def motion(self) -> list[Line]:
        if self._side is None:
            return []
        samples = self._side.samples[self._side.samples.frames == self._side.samples.frames[-1]]
        position_only = self._marker is not None and self._marker.quaternion is None
        lacks = motion_shortfall(PoseTimeline(samples.stamps_ns, samples.poses), position_only)
        if not lacks:
            return [Line("ok", "The motion can support a calibration.")]
        cause, _, remedy = lacks.partition(". ")
        return [Line("warning", f"The motion cannot support a calibration: {cause}.", remedy)]

    def _has_robot_stamps(self, stream: PoseStream) -> bool:
        if self._side is None:
            return False
        offset_ns = Frames.of(self.settings, position_only=False).offset_ns
        return bool(np.isin(self._side.samples.stamps_ns + offset_ns, stream.stamps_ns).all())

    def _silent(self, topic: str, driver: str) -> Line | None:
        """Return a line if nothing came on a topic of the live system."""
        heard = self._recording.topics.get(topic)
        if self._live is None or (heard and heard.count):
            return None
        if topic in self._live.unreadable:
            return _refusal(InputError(f"{topic} cannot be read: {self._live.unreadable[topic]}"))
        if heard and topic not in (*self._live.pose_topics, "/tf"):
            return Line("failure", f"{topic} is a {heard.type}.", "Name a topic of stamped poses.")
        if self._live.publishers.get(topic):
            message = f"{topic} has a publisher, but it is silent."
            remedy = f"Check that {driver} is connected and streaming."
        else:
            message = f"{topic} has no publisher."
            remedy = f"Start {driver}, and check the topic's name and ROS_DOMAIN_ID."
        return Line("failure", message, remedy)

    def _silent_candidates(self) -> list[Line]:
        lines = (
            self._silent(topic, "its driver")
            for topic in (self._live.pose_topics if self._live else ())
        )
        return [replace(line, level="warning") for line in lines if line]


def _size(recording: Recording) -> int:
    streams = (*recording.streams, recording.reported or (), recording.joints or ())
    return sum(map(len, streams)) + sum(len(t.stamps_ns) for t in recording.transforms)


def _undecided(choices: list[Choice], setting: str) -> list[Line]:
    return [
        Line("warning", f"{setting} is not set.", f"Set it to one of {listing(choice.candidates)}.")
        for choice in choices
        if choice.setting == setting
    ]


def _refusal(error: InputError, level: Level = "failure") -> Line:
    """Split an error into its cause and its remedy."""
    cause, _, remedy = str(error).partition(". ")
    return Line(level, cause.removesuffix(".") + ".", remedy)


def _input_lines(recording: Recording, separate: Recording | None, passes: int) -> list[Line]:
    lines = []
    for each in filter(None, (recording, separate)):
        if each.incomplete:
            message = f"{each.path} is incomplete. {' '.join(each.notes)}"
            lines.append(
                Line("warning", message, "What survives is used. Record again if you can.")
            )
        else:
            lines += [Line("ok", note) for note in each.notes]
    if passes > 1:
        message = f"Time runs backwards; the longest of the {passes} passes is examined."
        lines.append(
            Line("warning", message, "Record one run to a bag, with every node on one clock.")
        )
    return lines
