"""The mocap side: the gripper's marker body and the base's, from topics, a table or tf."""

from dataclasses import replace

import numpy as np

from nino_pose_verify.data.frames import refuse_other_setup
from nino_pose_verify.data.recording import NO_BODY, NO_POSES, PoseStream, Recording, absolute
from nino_pose_verify.data.recording_log import StreamLog
from nino_pose_verify.errors import InputError, for_each
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.geometry.row_log import RowLog
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.pipeline.mocap.on_tf import MocapOnTf
from nino_pose_verify.pipeline.rewinds import Rewinds
from nino_pose_verify.pipeline.selection import pick_mocap
from nino_pose_verify.pipeline.watermark import Watermark
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

#: Live, a body is the only one after this long, or this many frames if its stamps stand still.
_ALONE_NS, _MOST_FRAMES_WAITED = NS_PER_S, 500


class MocapSource:
    """Gathers every body until the choice among them is sure, and then the chosen ones' frames.

    A file is read to its end first. Live, topics and bodies show up one by one, so one counts as
    the only one after a wait, and then stays chosen.
    """

    def __init__(self, settings: Settings, *, live: bool, tree: TfTree | None = None) -> None:
        self.chosen: list[PoseStream] = []
        """The gripper's body and any base body, without their frames."""
        self.passes: list[list[RowLog[PoseStream]]] = []
        """For each chosen body, its frames as they came in each pass over time."""
        self.recording = Recording("", "bag")
        """The latest chunk, without its streams."""
        self.on_tf: MocapOnTf | None = None
        self._tree, self._watermark = tree, Watermark.of(settings, live=live)
        self._offered = StreamLog()
        self._rewinds: Rewinds[tuple[int, str]] = Rewinds()
        self.reset(settings)

    @property
    def offered(self) -> list[PoseStream]:
        """Every body that has been seen, live only with the frames that are new."""
        return [stream for stream in self._offered.streams if stream.body != NO_BODY]

    def frames_of(self, body: PoseStream) -> PoseStream:
        """Return the frames of one of the bodies on offer, as they came."""
        return self._offered.rows_of(body)

    def add(self, chunk: Recording, settings: Settings) -> None:
        """Add the next chunk."""
        self.recording = Recording(
            chunk.path, chunk.kind, topics=chunk.topics, joint_headings=chunk.joint_headings
        )
        if settings.mocap_frame and chunk.kind == "bag":
            self.on_tf = self.on_tf or MocapOnTf(settings, self._watermark, self._tree)
            self._offered.add(self.on_tf.add(chunk.transforms))
        else:
            topics: dict[str, list[PoseStream]] = {}
            for stream in chunk.streams:
                topics.setdefault(stream.topic, []).append(replace(stream, frames=None))
            for_each(topics.values(), self._offered.add)

    def gather(self, settings: Settings, *, final: bool) -> None:
        """Put on offer what has been waiting in tf."""
        if self.on_tf:
            self.on_tf.refuse_robot_link(settings.gripper_frame)
            if final:
                self._offered.add(self.on_tf.add((), final=True))

    def advance(self, settings: Settings, *, final: bool) -> None:
        """Pass the new frames on. Raise while the bodies cannot be chosen or used."""
        watermark = self._watermark.until() if final else self._watermark
        self.gather(settings, final=final)
        if not (self.chosen or self._choose(settings, final=final)):
            return
        streams = {
            (index, body.name or self.recording.path): self.frames_of(body)
            for index, body in enumerate(self.chosen)
        }
        for log in self._offered if watermark.live else ():
            log.take()
        for number, parts in enumerate(self._rewinds.split(streams, watermark)):
            for (index, _), part in parts.items():
                if number:
                    self.passes[index].append(RowLog(part[:0]))
                self.passes[index][-1].append(part)

    def reset(self, settings: Settings) -> None:
        """Drop the frames so far."""
        bodies = self.chosen or [NO_POSES] * (1 + settings.has_base_body)
        self.passes = [[RowLog(body)] for body in bodies]

    def keep_last(self, span_ns: int, chosen_span_ns: int) -> None:
        """Drop what is older. The chosen bodies' frames may be kept for longer."""
        for log in self._offered:
            log.keep_last(span_ns)
        for logs in self.passes:
            logs[-1].keep_last(chosen_span_ns)
        if self.on_tf:
            self.on_tf.tree.keep_last(span_ns)

    def pick(self, settings: Settings) -> list[PoseStream]:
        """Return the gripper's body and any base body among those on offer, or raise."""
        if self.on_tf is None:
            marker, base = pick_mocap(replace(self.recording, streams=self.offered), settings)
            if base is not None and base.quaternion is None:
                raise InputError(
                    f"the base body {base.name!r} has no orientation. Track it as a rigid body."
                )
            return [marker] if base is None else [marker, base]
        found = {stream.body: stream for stream in self.offered}
        for frame in self.on_tf.frames:
            if frame not in found:
                raise InputError(
                    f"{self.recording.path} has no mocap on tf: {self.on_tf.missing_link(frame)}. "
                    "Check mocap_frame and mocap_origin_frame."
                )
        return [found[frame] for frame in self.on_tf.frames]

    def newcomers(self, settings: Settings) -> str:
        """Say which bodies turned up after the choice, if it could not be made among them now."""
        try:
            self.pick(settings)
        except InputError:
            names = {body.name for body in self.chosen}
            return remark("newcomers", names=[e.name for e in self.offered if e.name not in names])
        return ""

    def _choose(self, settings: Settings, *, final: bool) -> bool:
        """Choose the bodies if waiting would not change the choice, and return whether it did."""
        if self._watermark.live and not self._has_heard_all(settings):
            return False
        has_waited = final or any(map(_is_long_enough, self.offered))
        try:
            marker, *base = self.pick(settings)
        except InputError:
            if has_waited:
                raise
            return False
        is_named = settings.mocap_topic and (settings.mocap_body or not marker.body)
        if has_waited or is_named or self.on_tf:
            refuse_other_setup(settings, marker.name, base[0].name if base else "")
            self.chosen = [body[:0] for body in (marker, *base)]
            self.reset(settings)
        return bool(self.chosen)

    def _has_heard_all(self, settings: Settings) -> bool:
        """Return whether anything has come, and something from each source that is named."""
        heard = {stream.topic or stream.body for stream in self.offered}
        topics = map(absolute, filter(None, (settings.mocap_topic, settings.mocap_base_topic)))
        return bool(heard) and heard.issuperset(self.on_tf.frames if self.on_tf else topics)


def _is_long_enough(body: PoseStream) -> bool:
    span_ns = int(np.ptp(body.stamps_ns)) if body else 0
    return len(body) > _MOST_FRAMES_WAITED or span_ns >= _ALONE_NS
