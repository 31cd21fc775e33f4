"""pose_sampler: the robot's side of the pipeline on what arrives, published and recorded."""

import time
from dataclasses import asdict, replace

from rclpy.duration import Duration

from nino_pose_verify.data.samples import DEFAULT_RATE_HZ, NO_SAMPLES, SampleBatch
from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.formats.inputs import STAND_IN_NOTE
from nino_pose_verify.formats.tables.layouts.sampler import RecordingWriter
from nino_pose_verify.geometry.axes import CONVENTIONS, resolve_gaze_convention
from nino_pose_verify.live.run_folder import RunFolder
from nino_pose_verify.live.status import Level, Problem, Status
from nino_pose_verify.nodes.base import TickingNode
from nino_pose_verify.nodes.tf_backend import backend_of, new_tree
from nino_pose_verify.nodes.topics.diagnostics import Diagnostics
from nino_pose_verify.nodes.topics.listener import (
    EVERY_POSE,
    LIVE_SYSTEM,
    Listener,
    doubled_samplers,
)
from nino_pose_verify.nodes.topics.publishers import PosePublisher
from nino_pose_verify.nodes.topics.subscriptions import resolved, why_quiet
from nino_pose_verify.pipeline.notes import static_notes
from nino_pose_verify.pipeline.pipeline import RECENT_NS
from nino_pose_verify.pipeline.robot.side import RobotSide
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import printable


class SamplerNode(TickingNode):
    """docs/reference/ros.md lists its topics and statuses."""

    def __init__(self) -> None:
        super().__init__("pose_sampler")
        given = Settings.from_values(self.given_values(Settings))
        if given.pose_convention is None:
            raise InputError(
                f"pose_convention has no default. Set it to one of {', '.join(CONVENTIONS)}; "
                "rep103 keeps ROS's own axes."
            )
        settings = given.replace(sample_rate_hz=given.sample_rate_hz or DEFAULT_RATE_HZ)
        self.declare_settings(settings)
        self._settings, self._axes = settings, CONVENTIONS[given.pose_convention]
        if not (settings.gripper_frame or settings.judged_topic or settings.has_model):
            raise InputError("set gripper_frame to the gripper's tf frame, or set pose_topic.")
        self._listener = Listener(self, settings)
        tree = new_tree(settings.tf_backend)
        self._robot = RobotSide(self._listener.settings, live=True, tree=tree, record=self._put_out)
        self._sampler = self._robot.sampler
        self._fault = Problem()
        # This one first: a verifier that has found ~/pose has then found both.
        self._every_pose = PosePublisher(self, resolved(self, "~/pose") + EVERY_POSE)
        self._pose = PosePublisher(self, "~/pose")
        self._scene_pose = PosePublisher(self, "~/scene_pose")
        self._diagnostics = Diagnostics(self, settings.gripper_frame or self._topic)
        self._counted = replace(self._sampler.counts)
        self._notes: tuple[str, ...] = ()
        self._changes: set[str] = set()
        self._has_begun = False
        """Whether any driver has sent more than what is latched."""
        self._folder = RunFolder(settings, "pose_sampler")
        self._writer: RecordingWriter | None = None
        self._write_error, self._unwritten = "", 0
        self._log_settings()
        self._record(NO_SAMPLES)
        self.start_ticking()

    def tick(self) -> None:
        """Sample what has arrived."""
        self._sample(final=False)
        if self._diagnostics.due:
            self._robot.keep_last(RECENT_NS)
            changes = set(static_notes(self._robot))
            for note in changes - self._changes:
                self.get_logger().warning(printable(note))
            self._changes = changes
            counts, in_force = self._sampler.counts, self._sampler.reference.in_force
            tf = Status(*self._tf_state(), {"reference_frame": in_force, **asdict(counts)})
            self._counted = replace(counts)
            self._diagnostics.publish({"tf": tf, "files": self._files_status()}, ("tf", "files"))

    def finish(self) -> int:
        """Sample and record what is still waiting."""
        self._sample(final=True)
        for each in (self._pose, self._every_pose):
            each.publisher.wait_for_all_acked(Duration(seconds=0.5))
        if self._writer:
            self._writer.close()
        recorded = self._sampler.counts.recorded - self._unwritten
        self.get_logger().info(printable(f"recorded {recorded} poses in {self._folder}"))
        return 0

    @property
    def _topic(self) -> str:
        """The topic that the poses come from."""
        calculates = self._robot.stands_in or self._settings.judges_calculated
        joints_topic = calculates and self._settings.joint_states_topic
        return self._listener.settings.judged_topic or joints_topic or self._listener.tf_topic

    def _sample(self, final: bool) -> None:
        # Under a simulated clock the time is 0 until the first tick of /clock.
        now_ns = self.get_clock().now().nanoseconds or None
        chunk = self._listener.take()
        self._notes += tuple(note for note in chunk.notes if note != STAND_IN_NOTE)
        moving = (each for each in chunk.transforms if not each.static)
        self._has_begun |= any((*moving, *chunk.streams, chunk.joints))
        with self._fault.caught():
            self._robot.add(chunk, now_ns)
        for obstacle in self._listener.obstacles.values():
            self._fault.note(obstacle)
        if self._robot.on_tf:
            self._listener.ignore_model()
        with self._fault.caught():
            if final:
                self._robot.finish(now_ns)
            if events := self._sampler.watch(time.monotonic_ns()):
                self._put_out(NO_SAMPLES, replace(NO_SAMPLES, events=tuple(events)))

    def _put_out(self, every: SampleBatch, batch: SampleBatch) -> None:
        for publisher, samples in ((self._every_pose, every), (self._pose, batch)):
            if samples and publisher.wanted:
                publisher.publish(samples.stamps_ns, samples.poses, samples.frames)
        if batch and self._scene_pose.wanted:
            self._scene_pose.publish(batch.stamps_ns, self._axes.apply(batch.poses), batch.frames)
        if batch or batch.events:
            self._record(batch)
        for event in batch.events:
            details = ", ".join(f"{name} {value}" for name, value in event.details.items())
            line = printable(f"{event.name}: {details}")
            self.get_logger().warning(line, throttle_duration_sec=1)

    def _obstacles(self) -> list[str]:
        """Return what has arrived but could not be used, in case that explains a lack of poses."""
        found = []
        if dropped := self._robot.tree.rejected_ns:
            found.append(f"transforms of {listing(dropped)} had NaN or no unit quaternion")
        if not self._robot.on_tf:
            found += [*self._notes[-1:], self._robot.feedback.obstacle(LIVE_SYSTEM)]
        return list(filter(None, found))

    def _record(self, batch: SampleBatch) -> None:
        try:
            if self._writer is None:
                self._writer = RecordingWriter(self._folder.made(), self._settings)
                self.get_logger().info(printable(f"recording in {self._folder}"))
            self._writer.write(batch)
            self._write_error = ""
        except OSError as error:
            self._write_error = self._folder.explain(error)
            self._unwritten += len(batch)

    def _log_settings(self) -> None:
        settings, choice = self._settings, self._sampler.reference
        source = settings.judged_topic or repr(settings.gripper_frame or "the model's tip")
        fallback = f" (fallback {choice.fallback!r})" if choice.fallback else ""
        line = (
            f"sampling {source} in {choice.preferred!r}{fallback} "
            f"at {settings.sample_rate_hz:g} Hz; pose_convention {settings.pose_convention}; "
            f"tf_backend {backend_of(self._robot.tree)}"
        )
        if settings.gaze_frame:
            gaze = resolve_gaze_convention(settings.gaze_frame, settings.gaze_frame_convention)
            line += f"; gaze {settings.gaze_frame!r} as {gaze}"
        self.get_logger().info(printable(line))

    def _tf_state(self) -> tuple[Level, str]:
        sampler, before = self._sampler, self._counted
        counts, choice = sampler.counts, sampler.reference
        if fault := doubled_samplers(self, self._pose.publisher.topic_name) or self._fault.message:
            return Level.ERROR, fault
        if sampler.stale:
            obstacle = not self._robot.on_tf and self._robot.feedback.obstacle(LIVE_SYSTEM)
            why = obstacle or why_quiet(self, self._topic)
            return Level.STALE, f"the stamps have stopped: {why}"
        if sampler.missing_link:
            if choice.in_force and choice.in_force == choice.fallback:
                return Level.WARN, f"recording in {choice.fallback!r}: {sampler.missing_link}"
            reasons = [f"no pose: {sampler.missing_link}", *self._obstacles()]
            if not self.count_publishers(self._topic):
                reasons.append(why_quiet(self, self._topic))
            waiting = counts.awaiting_reference > before.awaiting_reference
            level = Level.ERROR if self._has_begun else Level.STALE
            return Level.WARN if waiting else level, "; ".join(reasons)
        if not counts.recorded:
            return Level.WARN, "no pose yet"
        if failed := counts.failed_lookups - before.failed_lookups:
            return Level.WARN, f"{failed} lookups failed in the last second"
        if counts.jumps > before.jumps:
            return Level.WARN, "the pose jumped: see events.jsonl"
        if counts.gaze_fallbacks > before.gaze_fallbacks:
            gaze = self._settings.gaze_frame
            return Level.WARN, f"the gaze frame {gaze!r} does not resolve, so the gripper stands in"
        corrected = "corrected " * bool(self._robot.feedback.corrected_joints)
        how = f", calculated from {corrected}joint states" if self._robot.stands_in else ""
        return Level.OK, f"sampling in {choice.in_force!r}{how}"

    def _files_status(self) -> Status:
        values = {"folder": self._folder, "poses_not_written": self._unwritten}
        if self._write_error:
            return Status(Level.ERROR, self._write_error, values)
        if self._unwritten:
            return Status(Level.WARN, f"recording again, {self._unwritten} poses short", values)
        return Status(Level.OK, f"recording in {self._folder}", values)
