"""Results for the report's tests, judged by the real evaluation from rows made by hand."""

from dataclasses import replace

import numpy as np

from nino_pose_verify.data.comparison import Comparison, Outcome, RunInfo
from nino_pose_verify.data.results import Finding
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.evaluation import evaluate

START_NS = 1_700_000_000_123_456_789
PERIOD_NS = 10_000_000
#: 5.385 mm long.
BIAS_M = (0.004, -0.003, 0.002)
CORNERS_M = np.array([(0.4, 0.1, 0.25), (0.5, 0.1, 0.25), (0.5, 0.2, 0.25), (0.5, 0.2, 0.35)])

LATE = Finding(
    "clock_offset",
    "The mocap clock lags by 120 ms.",
    0.0412,
    0.0006,
    settings={"mocap_delay_s": 0.12},
)
MOVED = Finding(
    "world_offset",
    "The mocap origin has moved by 20 mm.",
    settings={"mocap_in_reference": (0.02, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)},
)


def rows(count=1200, error_m=(1e-8, 0.0, 0.0), lost=slice(0), corners=4, **run_info):
    """The gripper, turned 90 degrees about z, rests a second at each corner in turn."""
    index = np.arange(count)
    position_m = CORNERS_M[index // (1 if run_info.get("is_posture_table") else 100) % corners]
    turned = np.tile([0, 0, np.sqrt(0.5), np.sqrt(0.5)], (count, 1))
    outcome = np.zeros(count, dtype=np.int64)
    outcome[lost] = Outcome.MARKER_LOST
    nothing = np.empty((count, 0))
    return Comparison(
        START_NS + index * PERIOD_NS,
        outcome,
        Pose(position_m, turned),
        Pose(position_m + error_m, turned),
        np.zeros(count, dtype=np.int64),
        nothing,
        nothing,
        nothing,
        RunInfo(**run_info),
    )


def with_joints(comparison, feedback, commands):
    """Every row has these joints, and a calculated pose that is the reported one."""
    count = len(comparison)
    return replace(
        comparison,
        calculated=comparison.reported.as_values(),
        joints=np.tile(list(feedback.values()), (count, 1)),
        commands=np.tile(commands, (count, 1)),
        run_info=replace(comparison.run_info, joint_names=tuple(feedback)),
    )


def judge(comparison, labels=(), **settings):
    tolerances = {"position_tolerance_m": 0.005, "orientation_tolerance_deg": 2.0}
    return evaluate(comparison, Settings(**{**tolerances, **settings}), labels=labels)


def biased(*findings):
    return replace(judge(rows(error_m=BIAS_M)), findings=findings)


def rewound():
    comparison = rows()
    return judge(replace(comparison, stamps_ns=START_NS + np.arange(1200) % 600 * PERIOD_NS))


#: Every shape that a result can take.
KINDS = {
    "pass": lambda: judge(rows()),
    "findings": lambda: biased(LATE, MOVED),
    "no samples": lambda: judge(Comparison.concatenate([], RunInfo())),
    "one sample": lambda: judge(rows(1)),
    "nothing compared": lambda: judge(rows(lost=slice(None))),
    "no tolerances": lambda: judge(
        rows(), position_tolerance_m=None, orientation_tolerance_deg=None
    ),
    "too uncertain": lambda: judge(rows(), position_uncertainty_m=0.02),
    "position only": lambda: judge(rows(error_m=BIAS_M, position_only=True)),
    "postures": lambda: judge(rows(12, BIAS_M, lost=[5], is_posture_table=True)),
    "rewound": rewound,
    "far away": lambda: judge(rows(error_m=(1e12, 0, 0))),
}
