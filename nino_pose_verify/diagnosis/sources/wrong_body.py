"""Another frame of the robot, or another mocap body, that fits where the chosen one does not."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.recording import NO_BODY, Recording
from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.hypothesis import Hypothesis
from nino_pose_verify.diagnosis.misreadings.clocks import busiest
from nino_pose_verify.diagnosis.quoting import Candidate
from nino_pose_verify.diagnosis.sources.every_pose import with_any_frames
from nino_pose_verify.diagnosis.sources.trials import (
    CLEARLY,
    MOST_TRIED,
    Change,
    Excerpt,
    Reread,
    length_m,
    set_to,
)
from nino_pose_verify.diagnosis.subsample import NEGLIGIBLE, Subsample
from nino_pose_verify.estimation.error_model import GROSS_ERROR
from nino_pose_verify.estimation.motion import steps_m
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats
from nino_pose_verify.geometry.timeline import PoseTimeline
from nino_pose_verify.pipeline.selection import candidate_topics
from nino_pose_verify.remarks import remark, together
from nino_pose_verify.settings import Settings

#: So much of a bag is tried.
_EXCERPT_NS = 20 * NS_PER_S


class _Fitting(NamedTuple):
    change: Change
    as_given: Floats
    """The judged errors, (1 or 2,)."""
    left: Floats
    """What the best frames leave."""


def wrong_body(subsample: Subsample, samples: Comparison, reread: Reread) -> Finding | None:
    """Return a finding if the errors are gross, and another choice from the input removes them."""
    settings, given = subsample.observations.settings, Hypothesis.as_given(subsample)
    gross = np.array(GROSS_ERROR[: len(subsample.scales)])
    if np.all(given.estimated_errors < gross) or len(samples) < 2:
        return None
    left = with_any_frames(subsample).misfit(75)
    if subsample.moves and np.all(left < subsample.scales):
        return None
    both = (PoseTimeline(samples.stamps_ns, X) for X in (samples.reported, samples.measured))
    livelier = max(both, key=lambda each: float(steps_m(each.poses[::10]).sum()))
    first_ns, last_ns = busiest(livelier, _EXCERPT_NS).stamps_ns[[0, -1]].tolist()
    excerpt = Excerpt(reread, lambda ns: (ns >= first_ns) & (ns <= last_ns), settings)
    if _fitting(excerpt, subsample, {}):
        return None  # It fits here, so something else goes wrong at other times.
    trials = [
        trial
        for change, _ in zip(
            _changes(excerpt.recordings, settings), range(MOST_TRIED), strict=False
        )
        if (trial := _fitting(excerpt, subsample, change))
        and (not subsample.moves or CLEARLY * length_m(trial.left) < length_m(left))
    ]
    if not trials:
        return None
    # The frames of one rigid part fit equally well under free frames, but not under the given ones.
    least = min(length_m(each.left) for each in trials)
    trials = [
        each
        for each in trials
        if length_m(each.left) < 2 * least + NEGLIGIBLE * subsample.scales[0]
    ]
    return _finding(min(trials, key=lambda each: length_m(each.as_given)), given, settings)


def _finding(best: _Fitting, given: Hypothesis, settings: Settings) -> Finding:
    name = next(filter(None, reversed(best.change.values())))
    if best.change.keys() & {"gripper_frame", "pose_topic", "pose_body"}:
        chosen = next(filter(None, (getattr(settings, each) for each in reversed(best.change))), "")
        said = remark("wrong_frame", chosen=chosen or "the chosen pose", fitting=name)
    else:
        said = remark("wrong_body", chosen=given.subsample.stream.name, fitting=name)
    in_use = vars(settings) | {"mocap_topic": given.subsample.stream.topic}
    fix = {key: value for key, value in best.change.items() if value != in_use[key]}
    is_near = np.all(best.as_given < GROSS_ERROR[: len(best.as_given)])
    suffices = is_near and not settings.calibrated_for
    said = together(said, remark("change_to", change=set_to(fix), calibrate=not suffices))
    if suffices:
        finding = Finding("wrong_body", said, settings=fix)
        return Candidate.of(finding, given.estimated_errors, best.as_given, by_settings=True)
    return Finding("wrong_body", said, settings={} if settings.calibrated_for else fix)


def _changes(excerpts: Sequence[Recording], settings: Settings) -> Iterator[Change]:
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


def _fitting(excerpt: Excerpt, given: Subsample, change: Change) -> _Fitting | None:
    """Return how well another choice fits, if it does."""
    trial = excerpt.trial(change)
    if trial is None or not trial.subsample.moves or trial.fit.is_poor():
        return None
    if trial.subsample.stream.topic != given.stream.topic and trial.is_copy:
        return None
    return _Fitting(change, Hypothesis.as_given(trial.subsample).estimated_errors, trial.left)
