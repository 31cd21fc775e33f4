"""The poses that go into poses.csv: one a period, with the gaze frame and any jump."""

from dataclasses import replace

import numpy as np

from nino_pose_verify.data.samples import (
    NO_SAMPLES,
    TIME_RESET,
    Event,
    SampleBatch,
    first_in_periods,
)
from nino_pose_verify.geometry.arrays import to_ns
from nino_pose_verify.geometry.row_log import joined
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.geometry.timeline import replaced
from nino_pose_verify.pipeline.robot.sampler import SamplerCounts
from nino_pose_verify.settings import Settings


class Recorder:
    """Takes every pose as it is sampled, while the tree still holds its instant."""

    def __init__(self, settings: Settings, tree: TfTree, counts: SamplerCounts) -> None:
        self._settings, self._tree, self._counts = settings, tree, counts
        self._latest = NO_SAMPLES

    def record(self, poses: SampleBatch) -> SampleBatch:
        """Return the first pose of each period of ``sample_rate_hz``, with the events."""
        if any(event.name == TIME_RESET for event in poses.events):
            self._latest = NO_SAMPLES
        rate_hz = self._settings.sample_rate_hz
        batch = poses[first_in_periods(poses.stamps_ns, rate_hz, self._latest.stamps_ns)]
        self._counts.recorded += len(batch)
        events = sorted([*poses.events, *self._jumps(batch)], key=lambda event: event.stamp_ns)
        return replace(self._with_gaze(batch), events=tuple(events))

    def _with_gaze(self, batch: SampleBatch) -> SampleBatch:
        gaze_frame, max_gap_ns = self._settings.gaze_frame, to_ns(self._settings.max_tf_gap_s)
        if not gaze_frame:
            return batch
        gaze, unresolved = batch.poses, np.ones(len(batch), dtype=bool)
        for frame in set(batch.frames):
            rows = np.flatnonzero(batch.frames == frame)
            X, known = self._tree.lookup(frame, gaze_frame, batch.stamps_ns[rows], max_gap_ns)
            gaze = replaced(gaze, rows[known], X[known])
            unresolved[rows[known]] = False
        self._counts.gaze_fallbacks += int(unresolved.sum())
        return replace(batch, gaze=gaze, gaze_is_gripper=unresolved)

    def _jumps(self, batch: SampleBatch) -> list[Event]:
        samples, frame = joined(self._latest, [batch]), self._settings.compared_frame
        self._latest, X_WG = samples[-1:], samples.poses
        distance_m = X_WG[:-1].distance_m(X_WG[1:])
        angle_deg = np.degrees(X_WG[:-1].angle_rad(X_WG[1:]))
        kind = (distance_m > self._settings.jump_m) + 2 * (angle_deg > self._settings.jump_deg)
        preferred = samples.frames == frame
        rows = np.flatnonzero((kind > 0) & preferred[:-1] & preferred[1:])
        self._counts.jumps += len(rows)
        return [
            Event(
                int(samples.stamps_ns[row + 1]),
                "jump",
                {
                    "distance_m": float(distance_m[row]),
                    "angle_deg": float(angle_deg[row]),
                    "kind": ("translation", "rotation", "both")[kind[row] - 1],
                    "frame": frame,
                },
            )
            for row in rows
        ]
