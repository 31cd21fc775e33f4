from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scenarios import SETTINGS, at_rest, bag, chunks, edge, mocap, ns, static, wander

from nino_pose_verify.data.samples import NO_SAMPLES
from nino_pose_verify.geometry.row_log import joined
from nino_pose_verify.pipeline.robot.side import RobotSide

SECOND = 10**9


class Live:
    """The robot's side as the sampler node runs it."""

    def __init__(self, *transforms, **changes):
        self.batches = []
        self.robot = RobotSide(
            SETTINGS.replace(**{"sample_rate_hz": 10, **changes}),
            live=True,
            record=lambda _, batch: self.batches.append(batch),
        )
        self.sampler = self.robot.sampler
        self.add(*transforms)

    def add(self, *transforms, streams=(), now_ns=None):
        """Return what is recorded of one more batch."""
        before = len(self.batches)
        self.robot.add(bag(transforms, *streams), now_ns)
        return self.recorded(before)

    def recorded(self, start=0):
        found = [event for batch in self.batches[start:] for event in batch.events]
        return replace(joined(NO_SAMPLES, self.batches[start:]), events=tuple(found))


def sample(*transforms, **changes):
    live = Live(*transforms, **changes)
    live.robot.finish()
    return live.recorded(), live.sampler


def times(start, end, rate=100):
    return np.arange(round(start * rate), round(end * rate)) / rate


def events(batch):
    return [(event.name, event.details) for event in batch.events]


def seconds(stamps_ns):
    return (stamps_ns - ns(0)) / 1e9


@pytest.mark.parametrize("rate_hz", [10, 30, 0.5, 7.5, 500])
def test_the_first_stamp_of_each_period_counted_from_zero(rate_hz):
    t = np.cumsum(np.random.default_rng(0).uniform(0.002, 0.02, 900))
    first = {}
    for stamp in ns(t).tolist():
        first.setdefault(stamp * Fraction(rate_hz) // SECOND, stamp)
    batch, _ = sample(edge(wander, t), sample_rate_hz=rate_hz)
    assert batch.stamps_ns.tolist() == list(first.values())


def test_the_clock_is_the_moving_edge_nearest_the_gripper():
    wrist = times(0, 2, 20) + 0.013
    batch, _ = sample(
        edge(wander, times(0, 3), "world", "base"),
        edge(wander, wrist, "base", "wrist"),
        static("wrist", "hand"),
        sample_rate_hz=None,
    )
    assert batch.stamps_ns.tolist() == ns(wrist).tolist()


@pytest.mark.parametrize("seed", range(4))
def test_any_batching_gives_the_same_samples_and_events(seed):
    world = np.concatenate([times(7, 12, 20), times(19, 25, 20)])
    edges = [
        edge(at_rest, world, "world", "odom"),
        edge(wander, times(0, 25, 50), "odom", "base"),
        edge(wander, times(0, 25) + 0.004, "base", "hand"),
    ]
    whole, _ = sample(*edges)
    node, cuts_s = Live(), np.sort(np.random.default_rng(seed).uniform(0, 25, 300))
    for chunk in chunks(bag(edges), ns(cuts_s), {"odom": 0.3, "base": 0.05}):
        node.add(*chunk.transforms)
        node.robot.keep_last(10 * SECOND)
    node.robot.finish()
    live = node.recorded()
    assert live.stamps_ns.tolist() == whole.stamps_ns.tolist()
    assert live.frames.tolist() == whole.frames.tolist()
    np.testing.assert_allclose(live.poses.as_values(), whole.poses.as_values(), atol=1e-12)
    assert live.events == whole.events
    assert events(whole) == [
        ("reference_frame_unavailable", {"wanted": "world", "using": "odom"}),
        ("reference_frame_changed", {"from": "odom", "to": "world"}),
        ("reference_frame_changed", {"from": "world", "to": "odom"}),
        ("reference_frame_changed", {"from": "odom", "to": "world"}),
    ]


def test_nothing_is_recorded_during_the_grace_time():
    batch, sampler = sample(edge(wander, times(0, 8), "odom"))
    assert seconds(batch.stamps_ns[0]) == 5
    assert sampler.counts.awaiting_reference == 50
    assert "no frame 'world'" in sampler.missing_link


def test_a_reference_that_comes_within_the_grace_time_leaves_no_event():
    batch, _ = sample(edge(wander, times(0, 8), "odom"), edge(at_rest, times(3, 8), child="odom"))
    assert (seconds(batch.stamps_ns[0]), set(batch.frames), batch.events) == (3, {"world"}, ())


def test_an_empty_reference_takes_the_fallback_at_once():
    batch, _ = sample(edge(wander, times(0, 2), "odom"), reference_frame="")
    assert (len(batch), set(batch.frames), batch.events) == (20, {"odom"}, ())


def test_with_a_base_body_there_is_no_fallback():
    batch, _ = sample(edge(wander, times(0, 8), "odom"), mocap_base_body="waist")
    assert not batch


@pytest.mark.parametrize(
    ("step_m", "quaternion", "kind"),
    [
        (0.6, (0, 0, 0, 1), "translation"),
        (0, (0, 0, 1, 0), "rotation"),
        (0.6, (1, 0, 0, 0), "both"),
    ],
)
def test_a_jump_is_an_event_and_the_pose_is_still_recorded(step_m, quaternion, kind):
    def leaping(t):
        later = (t >= 1)[:, None]
        return later * (step_m, 0.0, 0.0), np.where(later, quaternion, (0.0, 0.0, 0.0, 1.0))

    batch, _ = sample(edge(leaping, times(0, 2)))
    angle_deg = pytest.approx(0 if kind == "translation" else 180)
    details = {"distance_m": step_m, "angle_deg": angle_deg, "kind": kind, "frame": "world"}
    assert (len(batch), events(batch)) == (20, [("jump", details)])
    in_fallback, _ = sample(edge(leaping, times(0, 2), "odom"), reference_frame_grace_s=0)
    assert [event.name for event in in_fallback.events] == ["reference_frame_unavailable"]


@pytest.mark.parametrize(("rate_hz", "after_s"), [(10, 5), (0.5, 20)])
def test_a_stamp_that_stops_is_stale_once_and_recovers(rate_hz, after_s):
    live = Live(edge(wander, times(0, 1)), sample_rate_hz=rate_hz)
    sampler = live.sampler
    sampler.watch(0)
    assert not sampler.watch(after_s * SECOND - 1)
    assert [event.name for event in sampler.watch(after_s * SECOND)] == ["stale"]
    assert sampler.stale
    live.add(edge(wander, times(60, 61)))
    sampler.watch(60 * SECOND)
    assert (sampler.stale, sampler.counts.stale) == (False, 1)


def test_an_all_static_chain_is_sampled_by_the_clock_and_never_stale():
    live = Live(static("world", "hand", (1, 2, 3)))
    sampler = live.sampler
    live.add(now_ns=int(ns(0.05)))
    assert seconds(live.add(now_ns=int(ns(0.35))).stamps_ns).tolist() == [0.1, 0.2, 0.3]
    assert sampler.watch(0) + sampler.watch(100 * SECOND) == []


def test_failed_lookups_are_counted_and_the_link_named():
    _, sampler = sample(edge(wander, times(0, 1), child="base"), edge(wander, times(0, 3), "base"))
    assert (sampler.counts.recorded, sampler.counts.failed_lookups) == (10, 20)
    assert "'world' -> 'base'" in sampler.missing_link
    idle = Live().sampler
    idle.watch(0)
    idle.watch(2 * SECOND)
    assert idle.counts.failed_lookups == 20


def test_gaze_falls_back_to_the_gripper_and_is_marked():
    head = edge(at_rest, times(1, 2), child="head")
    batch, sampler = sample(edge(wander, times(0, 2)), head, gaze_frame="head")
    assert batch.gaze_is_gripper.tolist() == [True] * 10 + [False] * 10
    assert sampler.counts.gaze_fallbacks == 10
    np.testing.assert_allclose(batch.gaze.position_m[:10], batch.poses.position_m[:10])
    np.testing.assert_allclose(batch.gaze.position_m[10:], head.position[:10])


def test_time_that_runs_backwards_resets_and_keeps_the_statics():
    live = Live(static("wrist", "hand"), edge(wander, times(99, 100), child="wrist"))
    batch = live.add(edge(wander, times(80, 82), child="wrist"))
    assert (len(batch), seconds(batch.stamps_ns[0])) == (20, 80)
    assert [event.name for event in batch.events] == ["time_reset"]


def test_a_pose_topic_is_sampled_like_tf():
    batch = Live(pose_topic="/tool").add(streams=[mocap(wander, times(0, 1), topic="/tool")])
    np.testing.assert_allclose(batch.poses.position_m, wander(times(0, 1, 10))[0])


def test_a_static_chain_skips_the_periods_that_a_live_clock_leaps_over():
    live = Live(static("world", "hand"))
    live.add(now_ns=10**9)
    assert live.add(now_ns=int(ns(0))).stamps_ns.tolist() == [ns(0)]
