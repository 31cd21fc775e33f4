"""Doctor's examination of one gripper, section by section."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from nino_pose_verify.calibration import fit_frames, motion_shortfall
from nino_pose_verify.data.comparison import RunInfo
from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.recording import PoseStream, Recording, absolute
from nino_pose_verify.data.samples import NO_SAMPLES, SampleBatch
from nino_pose_verify.diagnosis.sources.trials import Change, Excerpt, Reread, Trial, set_to
from nino_pose_verify.doctor import clock_lines, mocap_lines, robot_lines, tf_health
from nino_pose_verify.doctor.lines import Level, Line, LiveFacts, Timing
from nino_pose_verify.doctor.moving_base import BaseSearch, Found, is_astray
from nino_pose_verify.doctor.pairing import BodySearch, FramesOnOffer, Trials, moves_together
from nino_pose_verify.doctor.settings_lines import settings_lines
from nino_pose_verify.doctor.skeleton import Skeleton
from nino_pose_verify.doctor.starter import (
    Choices,
    as_base,
    bodies_on_offer,
    called,
    frames_on_offer,
    grippers_among,
    mocap_candidates,
    model_in_force,
    open_choices,
)
from nino_pose_verify.errors import CannotFitError, InputError, listing
from nino_pose_verify.geometry.arrays import NS_PER_S, blocks, runs, to_ns
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.geometry.timeline import PoseTimeline
from nino_pose_verify.pipeline.notes import robot_notes, static_notes
from nino_pose_verify.pipeline.pairing import bodies_of
from nino_pose_verify.pipeline.pipeline import Pipeline, Side
from nino_pose_verify.pipeline.robot.choice import judged_source
from nino_pose_verify.pipeline.robot.recorder import Recorder
from nino_pose_verify.remarks.camera import CAMERA_FAULTS
from nino_pose_verify.remarks.instruments import Instrument
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.kinds import changed_values

#: With more poses than this, a fit would take longer than the rest of the examination.
_MOST_POSES_FITTED = 5000
#: Of a long bag, so many pieces of this length, from all over it, are used for pairing.
_PIECES, _PIECE_NS = 20, 3 * NS_PER_S


class Examiner:
    """Runs the pipeline as verification would, and turns each refusal into a line."""

    def __init__(self, read: Reread, settings: Settings, live: LiveFacts | None) -> None:
        chunks, mocap_chunks = read()
        self._read, self._live, self._separate = read, live, mocap_chunks is not None
        self._errors: dict[Side, InputError] = {}
        self._input_lines: list[Line] = []
        watch = tf_health.TfWatch()

        def watched(chunks: Iterable[Recording], *, has_robot: bool) -> Iterator[Recording]:
            for chunk in chunks:
                watch.add(chunk.transforms if has_robot and chunk.kind == "bag" else ())
                self._input_lines += _input_lines(chunk)
                yield chunk

        # The wait for the reference frame would hide the first seconds.
        at_once = settings.replace(sample_rate_hz=None, reference_frame_grace_s=0)
        try:
            self.pipeline = self._new_pipeline(at_once)
        except InputError as error:
            self._errors["robot"] = error
            self.pipeline = self._new_pipeline(at_once.replace(gripper_frame="", pose_topic=""))
        self.pipeline.read(
            watched(chunks, has_robot=True), watched(mocap_chunks or (), has_robot=False)
        )
        robot, mocap = self.pipeline.robot, self.pipeline.mocap
        gripper = robot.settings.gripper_frame or settings.gripper_frame
        self.settings = settings.replace(gripper_frame=gripper)
        self.tree = watch.tree
        self.edges, passes = watch.summarise(settings)
        self._passes = max(passes, len(robot.passes), len(mocap.passes[0]) * (not self._separate))
        self.candidates = mocap_candidates(mocap, settings)
        self._topics = robot.recording.topics
        self._is_posture_table = robot.recording.kind == "postures"
        longest = max(robot.passes, key=len)
        self._samples = NO_SAMPLES if "robot" in self._errors else _recorded(longest.rows, settings)
        # Jumps are counted anew, since a fallback pose that is left out hides none.
        robot.sampler.counts.jumps = 0
        recorder = Recorder(at_once.replace(gaze_frame=""), self.tree, robot.sampler.counts)
        for block in blocks(len(self._samples)):
            recorder.record(self._samples[block])
        bodies = [log.rows for log in bodies_of(robot, mocap, robot.passes.index(longest))]
        self._bodies = [] if "mocap" in self._errors else bodies
        self.choices: Choices = {}
        with suppress(InputError):
            self.choices = open_choices(self.tree, self.candidates, settings, robot.feedback.model)

    @property
    def instrument(self) -> Instrument:
        """What measures. A camera is known by its board, also before it has given a pose."""
        if self.settings.has_board:
            return "camera"
        return RunInfo(is_posture_table=self._is_posture_table).instrument

    def sections(self, pairing: list[Line]) -> dict[str, list[Line]]:
        """Return the lines of each section, of which that on pairing is given."""
        return {
            "Settings": [*settings_lines(self.settings, self.instrument), *self.idle()],
            "Input": self.input(),
            "tf": self.tf(),
            "Robot": self.robot(),
            self.instrument.capitalize(): self.mocap(),
            "Pairing": pairing,
            "Clocks": self.clocks(),
            "Motion": self.motion(),
        }

    def pair(self) -> tuple[list[Settings], list[Line]]:
        """Return the settings of each gripper whose open choices the motion settles, and lines."""
        settings, robot = self.settings, self.pipeline.robot
        is_open = "gripper_frame" in self.choices and not settings.gripper_frame
        frame = None if is_open else "" if settings.judged_topic else settings.gripper_frame
        try:
            frames = (
                frames_on_offer(self.tree, settings, robot.feedback.model)
                if frame != ""
                else {"": frozenset[str]()}
            )
            on_tf = bodies_on_offer(self.tree, self.candidates, settings)
            frames = {name: joints for name, joints in frames.items() if name not in on_tf}
            settings = self._rooted(frames)
            bodies = bodies_on_offer(self.tree, self.candidates, settings)
        except InputError:
            return [], []
        # Poses that a table gives are the same from every link.
        tree, model = (TfTree(), None) if robot.given else (self.tree, robot.feedback.model)
        skeleton = Skeleton(tree, model_in_force(tree, settings, model), frames)
        body = called(self._bodies[0]) if self._bodies else None
        chosen = None if frame is None or body is None else (frame, body)
        own = Trial.of(self.pipeline) if chosen and self._samples else None
        if chosen and own and len(bodies) <= 1 and not is_astray(own, skeleton, chosen[0]):
            return [], BodySearch(None, frames, bodies).check(*chosen, own, one_clock=True)
        if not (own or (bodies and frames)):
            return [], []

        trials = Trials(self._excerpt(settings), bodies)
        offered = {} if settings.has_base_body else bodies
        bases = {name: as_base(each, self.tree, settings) for name, each in offered.items()}
        grippers = [*frames.keys() & {frame}, *grippers_among([*frames])]
        given = changed_values(self.settings)
        found = BaseSearch(trials, skeleton, grippers, bases).find(given.get("reference_frame"))
        level: Level = "failure" if chosen and not moves_together(own) else "warning"
        if base := found.base:
            trials = trials.under(base.change)
            bodies = {name: change for name, change in bodies.items() if name != base.body}
            own = trials.trial(*chosen) if chosen and body in bodies else own
        if chosen:
            pairing = BodySearch(trials if own else None, frames, bodies)
            lines = pairing.check(*chosen, own, one_clock=not self._separate) if own else []
            changes: list[Change] = [{}] * bool(base)
        else:
            pairs, lines = BodySearch(trials, frames, bodies).pairs(frame, body)
            changes = [pair.change for pair in pairs if _keeps(given, pair.change)]
        return self._with_base(found, level, [settings.replace(**c) for c in changes], lines)

    def _with_base(
        self, found: Found, level: Level, paired: list[Settings], lines: list[Line]
    ) -> tuple[list[Settings], list[Line]]:
        """Add what was found about the base to what `pair` returns."""
        base, said = found.base, found.lines
        if base is None:
            if found.gripper in (frames := self.choices.get("gripper_frame", ())):
                self.choices["gripper_frame"] = tuple(dict.fromkeys((found.gripper, *frames)))
            # A base that moves is the reason why the bodies fit no frame.
            lines = [line for line in lines if line.level == "ok" or not said]
            return paired, [*lines, *(replace(line, level=level) for line in said)]
        is_calibrated = self.settings.calibration.has_frames
        is_free = _keeps(changed_values(self.settings), base.change) and not is_calibrated
        if not (paired and is_free) or (self.settings.gripper_frame and self._bodies):
            remedy = f"{set_to(base.change)}." + " Then calibrate again." * is_calibrated
            said = [Line(level, said[0].message, remedy), *said[1:]]
        return [s.replace(**base.change) if is_free else s for s in paired], [*said, *lines]

    def _rooted(self, frames: FramesOnOffer) -> Settings:
        """Return the settings with the top of the robot's tf, if the reference frame is open."""
        roots = self.choices.get("reference_frame", ())
        if frame := next((each for each in frames if each in self.tree.edges), ""):
            is_joined = self.tree.chain(self.settings.compared_frame, frame)
            roots = () if is_joined else (self.tree.lineage(frame)[-1],)
        is_open = roots and "reference_frame" not in changed_values(self.settings)
        return self.settings.replace(reference_frame=roots[0]) if is_open else self.settings

    def _excerpt(self, settings: Settings) -> Excerpt:
        timings = [edge.timing for edge in self.edges]
        timings += [Timing.of(stream.stamps_ns) for stream in self.candidates if stream]
        span_s = max((t.distinct / t.rate_hz for t in timings if t and t.rate_hz), default=0)
        stride = 1 + to_ns(span_s) // (_PIECES * _PIECE_NS)
        return Excerpt(self._read, lambda ns: ns // _PIECE_NS % stride == 0, settings)

    def _new_pipeline(self, settings: Settings) -> Pipeline:
        def note(side: Side, error: InputError) -> None:
            self._errors.setdefault(side, error)

        return Pipeline(
            settings, separate_mocap=self._separate, record=lambda *_: None, on_error=note
        )

    def idle(self) -> list[Line]:
        note = "" if self._live or self._errors else self.pipeline.idle_note(self.settings)
        return [Line("ok", note)] if note else []

    def input(self) -> list[Line]:
        lines = [*self._input_lines, *(Line("ok", note) for note in self.pipeline.unused.notes)]
        if self._passes == 1:
            return lines
        message = f"Time runs backwards; the longest of the {self._passes} passes is examined."
        remedy = "Record one run to a bag, with every node on one clock."
        return [*lines, Line("warning", message, remedy)]

    def robot(self) -> list[Line]:
        robot = self.pipeline.robot
        grippers = self.choices.get("gripper_frame")
        if grippers and not self.settings.gripper_frame:
            self._samples = NO_SAMPLES
            return [
                Line(
                    "warning", "gripper_frame is not set.", f"Set it to one of {listing(grippers)}."
                )
            ]
        try:
            if "robot" in self._errors:
                raise self._errors["robot"]
            lines = robot_lines.robot_lines(robot, self._samples, self.tree)
            lines += robot_lines.gaze_lines(self.tree, self.settings)
        except InputError as error:
            topic = absolute(judged_source(self.settings))
            return [self._silent(topic, "the robot's driver") or Line.of("failure", error)]
        return [Line("ok", robot_notes(robot)[0]), *lines] if robot.inferred_gripper else lines

    def mocap(self) -> list[Line]:
        settings, candidates = self.settings, self.candidates
        if self._live and settings.camera_topic:
            return [mocap_lines.live_camera(absolute(settings.camera_topic), self._topics)]
        if error := self._errors.get("mocap"):
            offered = [
                Line("ok", f"{mocap_lines.overview(s, is_posture_table=self._is_posture_table)}.")
                for s in candidates
            ]
            for topic in filter(None, (settings.mocap_topic, settings.mocap_base_topic)):
                if silent := self._silent(absolute(topic), "the mocap driver"):
                    return [*offered, silent]
            named = settings.mocap_topic or settings.mocap_frame or settings.mocap_body
            level: Level = "failure" if named or len(candidates) == 1 else "warning"
            return [*offered, *self._silent_candidates(), Line.of(level, error)]
        used = {
            stream.topic for stream in self._bodies
        }  # Their other bodies are named under Input.
        lines = []
        for stream in self._bodies:
            paired = self._has_robot_stamps(stream)
            lines += mocap_lines.stream_lines(
                stream, settings, is_posture_table=self._is_posture_table, paired=paired
            )
        if unused := [s.name for s in candidates if s.topic not in used]:
            lines.append(Line("ok", f"Not used: {listing(unused)}."))
        return lines

    def tf(self) -> list[Line]:
        edges, tree = self.edges, self.tree
        if not edges:
            return []
        settings, arm = self.settings, self.pipeline.robot.feedback.arm
        # Of a calculated pose, tf gives only the link at which the model takes over.
        end = arm.anchor if arm and settings.judges_calculated else settings.gripper_frame
        try:
            roots = {tree.lineage(edge.child)[-1] for edge in edges}
        except InputError as error:
            return [Line.of("failure", error)]
        origin = settings.mocap_origin_frame or settings.compared_frame
        chains = [
            tree.chain(settings.compared_frame, end)
            or tree.chain(settings.fallback_reference_frame, end),
            tree.chain(origin, settings.mocap_frame),
        ]
        needed = {child for chain in chains if chain for child in chain.children}
        # An edge that tf dropped, or that leads to the wrong parent, is on no chain.
        needed |= set(robot_lines.edges_above(end, tree, settings))
        summary = Line("ok", f"{len(tree.frames)} frames, under {listing(sorted(roots))}.")
        changes = static_notes(self.pipeline.robot, self.pipeline.mocap)
        lines = [summary, *tf_health.edge_lines(edges, needed, settings)]
        return lines + [Line.of("warning", note) for note in changes]

    def clocks(self) -> list[Line]:
        if self._is_posture_table:
            return []
        robot = Timing.of(self._samples.stamps_ns) if self._samples else None
        lines = clock_lines.live_clock_lines(self._live, robot) if self._live else []
        if robot and self._bodies and self._bodies[0]:
            mocap = Timing.of(self._bodies[0].stamps_ns)
            overlap = clock_lines.overlap_line(robot, mocap, self.settings, separate=self._separate)
            lines.append(overlap)
        if not self._live and "/clock" in self._topics:
            message = "It has /clock. Header stamps are used, so use_sim_time does not matter."
            lines.append(Line("ok", message))
        return lines

    def motion(self) -> list[Line]:
        if not self._samples:
            return []
        if not (lacks := self._calibration_lacks()):
            return [Line("ok", "The motion can support a calibration.")]
        cause, _, remedy = lacks.partition(". ")
        return [Line("warning", f"The motion cannot support a calibration: {cause}.", remedy)]

    def _calibration_lacks(self) -> str:
        """Ask the fit itself about a file with both sides, unless it is long and moves enough."""
        samples = self._samples[self._samples.frames == self._samples.frames[-1]]
        position_only = any(body.quaternion is None for body in self._bodies)
        lacks = motion_shortfall(PoseTimeline(samples.stamps_ns, samples.poses), position_only)
        if self._live or not self._bodies or (len(samples) > _MOST_POSES_FITTED and not lacks):
            return lacks
        if not (segment := self.pipeline.longest).robot:
            return lacks
        try:
            fit_frames(segment, self.pipeline.settings)
        except CannotFitError as error:
            return str(error)
        return ""

    def _has_robot_stamps(self, stream: PoseStream) -> bool:
        if not self._samples:
            return False
        offset_ns = Frames.of(self.settings, position_only=False).offset_ns
        return bool(np.isin(self._samples.stamps_ns + offset_ns, stream.stamps_ns).all())

    def _silent(self, topic: str, driver: str) -> Line | None:
        """Return a line if nothing came on a topic of the live system."""
        heard = self._topics.get(topic)
        if self._live is None or (heard and heard.count):
            return None
        if topic in self._live.unreadable:
            return Line.of("failure", f"{topic} cannot be read: {self._live.unreadable[topic]}")
        joints = absolute(self.settings.joint_states_topic)
        tf = absolute(self.settings.tf_topic)
        if heard and topic not in (*self._live.pose_topics, tf, joints):
            return Line("failure", f"{topic} is a {heard.type}.", "Name a topic of stamped poses.")
        if self._live.publishers.get(topic):
            message = f"{topic} has a publisher, but it is silent."
            remedy = f"Check that {driver} is connected and streaming."
        else:
            message = f"{topic} has no publisher."
            remedy = f"Start {driver}, and check the topic's name and ROS_DOMAIN_ID."
        return Line("failure", message, remedy)

    def _silent_candidates(self) -> list[Line]:
        topics = self._live.pose_topics if self._live else ()
        lines = (self._silent(topic, "its driver") for topic in topics)
        return [replace(line, level="warning") for line in lines if line]


def _keeps(given: dict[str, Any], change: Change) -> bool:
    """Return whether a change leaves what the user has set, which is never overruled."""
    return all(
        absolute(given.get(name) or value) == absolute(value) for name, value in change.items()
    )


def _recorded(samples: SampleBatch, settings: Settings) -> SampleBatch:
    """Leave out the fallback poses that a sampler would not record, if it records any others."""
    other = np.asarray(samples.frames != settings.compared_frame)
    if other.all() or not other.any():
        return samples
    starts, ends = runs(other)
    waited_ns = samples.stamps_ns[other] - np.repeat(samples.stamps_ns[starts], ends - starts)
    other[other.copy()] = waited_ns < to_ns(settings.reference_frame_grace_s)
    return samples[~other]


def _input_lines(chunk: Recording) -> list[Line]:
    if not chunk.incomplete:
        is_fault = [getattr(note, "code", "") in CAMERA_FAULTS for note in chunk.notes]
        pairs = zip(chunk.notes, is_fault, strict=True)
        return [Line.of("warning", note) if fault else Line("ok", note) for note, fault in pairs]
    message = f"{chunk.path} is incomplete. {' '.join(chunk.notes)}"
    return [Line("warning", message, "What survives is used. Record again if you can.")]
