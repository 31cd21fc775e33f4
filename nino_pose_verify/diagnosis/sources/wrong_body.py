"""Another frame of the robot, or another mocap body, that fits where the chosen one does not."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nino_pose_verify.data.frames import given_offset_ns
from nino_pose_verify.data.recording import NO_BODY, Recording
from nino_pose_verify.data.recording_log import join_chunks
from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.findings import with_errors
from nino_pose_verify.diagnosis.hypothesis import Hypothesis
from nino_pose_verify.diagnosis.misreadings.clocks import busiest
from nino_pose_verify.diagnosis.scene import GROSS_ERROR, NEGLIGIBLE, Scene
from nino_pose_verify.diagnosis.sources.sides import Sides, with_any_frames
from nino_pose_verify.errors import InputError
from nino_pose_verify.estimation.motion import LEVER_M, steps_m
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats
from nino_pose_verify.geometry.timeline import PoseTimeline
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.pipeline.selection import candidate_topics
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import MM

#: Reads the input once more with all of its topics: its chunks, and those of any mocap file.
Reread = Callable[[], tuple[Iterable[Recording], Iterable[Recording] | None]]

#: So much of a bag is tried, with so many frames and bodies at most.
_EXCERPT_NS, _MOST_TRIED = 20 * NS_PER_S, 200
#: The right body leaves this many times less than the chosen one, under any frames.
_CLEARLY = 4
#: Nothing that was measured agrees with the robot this well, so it is a copy of the robot's pose.
_COPY_M = 1e-5


class _Trial(NamedTuple):
    change: dict[str, str]
    as_given: Floats
    """The judged errors, (1 or 2,)."""
    left: Floats
    """What the best frames leave."""


def wrong_body(scene: Scene, sides: Sides, reread: Reread) -> Finding | None:
    """Return a finding if the errors are gross, and another choice from the input removes them."""
    settings, given = scene.observations.settings, Hypothesis.as_given(scene)
    gross = np.array(GROSS_ERROR[: len(scene.scales)])
    if np.all(given.judged_errors < gross) or len(sides) < 2:
        return None
    left = with_any_frames(scene).misfit(75)
    if scene.moves and np.all(left < scene.scales):
        return None
    both = (PoseTimeline(sides.stamps_ns, X) for X in (sides.reported, sides.measured))
    livelier = max(both, key=lambda each: float(steps_m(each.poses[::10]).sum()))
    first_ns, last_ns = busiest(livelier, _EXCERPT_NS).stamps_ns[[0, -1]].tolist()
    excerpts = [
        _excerpt(each, first_ns, last_ns, settings) for each in reread() if each is not None
    ]
    if _trial(excerpts, scene, {}):  # It fits here, so something else goes wrong at other times.
        return None
    trials = [
        trial
        for change, _ in zip(_changes(excerpts, settings), range(_MOST_TRIED), strict=False)
        if (trial := _trial(excerpts, scene, change))
        and (not scene.moves or _CLEARLY * _length_m(trial.left) < _length_m(left))
    ]
    if not trials:
        return None
    # The frames of one rigid part fit equally well under free frames, but not under the given ones.
    least = min(_length_m(each.left) for each in trials)
    trials = [
        each for each in trials if _length_m(each.left) < 2 * least + NEGLIGIBLE * scene.scales[0]
    ]
    return _finding(min(trials, key=lambda each: _length_m(each.as_given)), given, settings)


def _length_m(errors: Floats) -> float:
    return float(errors[0] + LEVER_M * errors[1:].sum())


def _finding(best: _Trial, given: Hypothesis, settings: Settings) -> Finding:
    name = next(filter(None, reversed(best.change.values())))
    if best.change.keys() & {"gripper_frame", "pose_topic", "pose_body"}:
        chosen = next(filter(None, (getattr(settings, each) for each in reversed(best.change))), "")
        said = f"The markers do not move with {chosen or 'the chosen pose'!r}, but {name!r} fits."
    else:
        chosen = given.scene.stream.name
        said = f"The mocap body {chosen!r} does not move with the gripper, but {name!r} fits."
    in_use = vars(settings) | {"mocap_topic": given.scene.stream.topic}
    fix = {key: value for key, value in best.change.items() if value != in_use[key]}
    said += " Set " + " and ".join(f"{key} to {value!r}" for key, value in fix.items())
    if np.all(best.as_given < GROSS_ERROR[: len(best.as_given)]) and not settings.calibrated_for:
        finding = Finding("wrong_body", f"{said}.", settings=fix)
        return with_errors(finding, given.judged_errors, best.as_given)
    said += f", and calibrate for it: that leaves about {MM.amount(best.left[0])}."
    return Finding("wrong_body", said, settings={} if settings.calibrated_for else fix)


def _excerpt(
    chunks: Iterable[Recording], first_ns: int, last_ns: int, settings: Settings
) -> Recording:
    """Return a table whole, and of a bag a span on the robot's clock and on mocap's."""

    def cut(rows: Any) -> Any:
        if rows is None or getattr(rows, "static", False):
            return rows
        on_clocks = rows.stamps_ns - np.array([[0], [given_offset_ns(settings)]])
        return rows[((on_clocks >= first_ns) & (on_clocks <= last_ns)).any(axis=0)]

    parts = [
        replace(
            chunk,
            transforms=list(filter(None, map(cut, chunk.transforms))),
            streams=list(filter(None, map(cut, chunk.streams))),
            joints=cut(chunk.joints),
            joint_commands=None,
        )
        if chunk.kind == "bag"
        else chunk
        for chunk in chunks
    ]
    return join_chunks(parts) if len(parts) > 1 else parts[0]


def _changes(excerpts: Sequence[Recording], settings: Settings) -> Iterator[dict[str, str]]:
    """Yield the settings for each other choice, of one side at a time."""
    robot, mocap = excerpts[0], excerpts[-1]
    frames = dict.fromkeys(each.link[1] for each in robot.transforms)
    if settings.mocap_frame:
        origin = settings.mocap_origin_frame
        parents = {t.link[0] for t in mocap.transforms if t.link[1] == settings.mocap_frame}
        markers = {t.link[1] for t in mocap.transforms if t.link[0] in {origin, *parents}}
        yield from ({"mocap_frame": name} for name in sorted(markers))
    else:
        types = {name: topic.type for name, topic in mocap.topics.items()}
        topics = {"", *candidate_topics(types, settings)}
        for each in mocap.streams:
            if each.topic in topics and each.role == "measured" and each.body != NO_BODY:
                yield {"mocap_topic": each.topic, "mocap_body": each.body}
    if (settings.pose_topic or settings.pose_body) and not settings.judges_calculated:
        yield from ({"pose_topic": s.topic, "pose_body": s.body} for s in robot.streams)
    elif robot.reported is None or settings.judges_calculated:
        frames |= dict.fromkeys(robot.model.links if robot.model else ())
        yield from ({"gripper_frame": name} for name in frames if name != settings.mocap_frame)


def _trial(excerpts: Sequence[Recording], given: Scene, change: dict[str, str]) -> _Trial | None:
    """Return how well another choice fits, unless that shows nothing."""
    settings = given.observations.settings
    with suppress(InputError, np.linalg.LinAlgError):
        other = settings.replace(**change, calibrated_for=(), calibration_marks=())
        data = Pipeline.of(excerpts[:1], other, excerpts[1:] or None)
        scene = Scene.of(data.longest, data.settings, given_offset_ns(other))
        if scene and scene.moves:
            fit = with_any_frames(scene)
            if not (
                fit.is_poor() or (scene.stream.topic != given.stream.topic and _is_copy(scene))
            ):
                return _Trial(change, Hypothesis.as_given(scene).judged_errors, fit.misfit(75))
    return None


def _is_copy(scene: Scene) -> bool:
    """Return whether a topic repeats the robot's poses, which would pass whatever the robot did."""
    marker, robot = scene.observations.marker, scene.observations.robot
    return bool(np.median(marker.poses.distance_m(robot.at(marker.stamps_ns)[0])) < _COPY_M)
