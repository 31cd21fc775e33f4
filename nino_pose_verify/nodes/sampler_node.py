"""pose_sampler: the sampling stage on what arrives, published and recorded."""

from __future__ import annotations

import time
from dataclasses import asdict, replace

from rclpy.duration import Duration

from nino_pose_verify.data.samples import DEFAULT_RATE_HZ, SampleBatch
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.tables.layouts.sampler import RecordingWriter
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.geometry.axes import CONVENTIONS, resolve_gaze_convention
from nino_pose_verify.nodes.base import TickingNode
from nino_pose_verify.nodes.run_folder import RunFolder
from nino_pose_verify.nodes.topics.diagnostics import Diagnostics
from nino_pose_verify.nodes.topics.pose_publisher import PosePublisher
from nino_pose_verify.nodes.topics.reported_feed import ReportedFeed
from nino_pose_verify.nodes.topics.status import Fault, Level, Status
from nino_pose_verify.nodes.topics.subscriptions import why_quiet
from nino_pose_verify.nodes.topics.tf_feed import backend_of
from nino_pose_verify.pipeline.robot.sampler import Sampler, look_ahead_ns
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import printable

_KEPT_NS = 10 * NS_PER_S


class SamplerNode(TickingNode):
    """docs/nodes.md lists its topics, statuses and files."""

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
        self._feed = ReportedFeed(self, settings)
        self._sampler = Sampler(settings, self._feed.tree)
        self._fault = Fault()
        self._pose = PosePublisher(self, "~/pose")
        self._scene_pose = PosePublisher(self, "~/scene_pose")
        self._diagnostics = Diagnostics(self, settings.gripper_frame or self._feed.topic)
        self._counted = replace(self._sampler.counts)
        self._folder = RunFolder(settings, "pose_sampler")
        self._writer: RecordingWriter | None = None
        self._write_error, self._unwritten = "", 0
        self._log_settings()
        self._record(SampleBatch.concatenate([]))
        self.start_ticking()

    def tick(self) -> None:
        """Sample what has arrived."""
        self._sample(final=False)
        if self._diagnostics.due:
            self._feed.keep_last(_KEPT_NS + look_ahead_ns(self._settings))
            statuses = {"tf": self._tf_status(), "files": self._files_status()}
            self._diagnostics.publish(statuses)
            for part, status in statuses.items():
                self._diagnostics.log(part, status)

    def finish(self) -> int:
        """Sample and record what is still waiting."""
        self._sample(final=True)
        self._pose.publisher.wait_for_all_acked(Duration(seconds=0.5))
        if self._writer:
            self._writer.close()
        recorded = self._sampler.counts.recorded - self._unwritten
        self.get_logger().info(printable(f"recorded {recorded} poses in {self._folder}"))
        return 0

    def _sample(self, final: bool) -> None:
        with self._fault.caught():
            self._feed.poll(final=final)
        with self._fault.caught():
            # Under a simulated clock the time is 0 until the first tick of /clock.
            now_ns = self.get_clock().now().nanoseconds or None
            batch = self._sampler.advance(now_ns, final=final)
            batch = replace(
                batch, events=(*batch.events, *self._sampler.watch(time.monotonic_ns()))
            )
            if batch and self._pose.wanted:
                self._pose.publish(batch.stamps_ns, batch.poses, batch.frames)
            if batch and self._scene_pose.wanted:
                self._scene_pose.publish(
                    batch.stamps_ns, self._axes.apply(batch.poses), batch.frames
                )
            if batch or batch.events:
                self._record(batch)
            for event in batch.events:
                details = ", ".join(f"{name} {value}" for name, value in event.details.items())
                self.get_logger().warning(
                    printable(f"{event.name}: {details}"), throttle_duration_sec=1
                )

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
        source = settings.pose_topic or repr(settings.gripper_frame or "the model's tip")
        fallback = f" (fallback {choice.fallback!r})" if choice.fallback else ""
        line = (
            f"sampling {source} in {choice.preferred!r}{fallback} "
            f"at {settings.sample_rate_hz:g} Hz; pose_convention {settings.pose_convention}; "
            f"tf_backend {backend_of(self._feed.tree)}"
        )
        if settings.gaze_frame:
            gaze = resolve_gaze_convention(settings.gaze_frame, settings.gaze_frame_convention)
            line += f"; gaze {settings.gaze_frame!r} as {gaze}"
        self.get_logger().info(printable(line))

    def _tf_status(self) -> Status:
        counts, in_force = self._sampler.counts, self._sampler.reference.in_force
        level, message = self._tf_state()
        self._counted = replace(counts)
        return Status(level, message, {"reference_frame": in_force, **asdict(counts)})

    def _tf_state(self) -> tuple[Level, str]:
        sampler, before = self._sampler, self._counted
        counts, choice = sampler.counts, sampler.reference
        if self._fault.message:
            return Level.ERROR, self._fault.message
        if sampler.stale:
            return Level.STALE, f"the stamps have stopped: {why_quiet(self, self._feed.topic)}"
        if sampler.missing_link:
            if choice.in_force and choice.in_force == choice.fallback:
                return Level.WARN, f"recording in {choice.fallback!r}: {sampler.missing_link}"
            reasons = [f"no pose: {sampler.missing_link}", *self._feed.obstacles]
            if not self.count_publishers(self._feed.topic):
                reasons.append(why_quiet(self, self._feed.topic))
            waiting = counts.awaiting_reference > before.awaiting_reference
            return Level.WARN if waiting else Level.ERROR, "; ".join(reasons)
        if not counts.recorded:
            return Level.WARN, "no pose yet"
        if failed := counts.failed_lookups - before.failed_lookups:
            return Level.WARN, f"{failed} lookups failed in the last second"
        if counts.jumps > before.jumps:
            return Level.WARN, "the pose jumped: see events.jsonl"
        if counts.gaze_fallbacks > before.gaze_fallbacks:
            gaze = self._settings.gaze_frame
            return Level.WARN, f"the gaze frame {gaze!r} does not resolve, so the gripper stands in"
        how = ", calculated from joint states" if self._feed.calculated_stands_in else ""
        return Level.OK, f"sampling in {choice.in_force!r}{how}"

    def _files_status(self) -> Status:
        values = {"folder": self._folder, "poses_not_written": self._unwritten}
        if self._write_error:
            return Status(Level.ERROR, self._write_error, values)
        if self._unwritten:
            return Status(Level.WARN, f"recording again, {self._unwritten} poses short", values)
        return Status(Level.OK, f"recording in {self._folder}", values)
