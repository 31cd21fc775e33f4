"""Verdicts on five postures, each measured three times with a ruler. No bad arm may pass."""

import sys
from collections import Counter

import numpy as np

from nino_pose_verify import PoseSeries, Settings, VerificationResult, verify

TARGETS_M = np.array([[200, 0, 150], [280, 0, 150], [200, 80, 150], [200, 0, 230], [120, -110, 90]])
TARGETS_M = TARGETS_M / 1000
ROUNDS = np.tile(np.arange(5), 3)


def result_of(
    seed: int, off_m: float, sigma_m: float = 0.001, stated_m: float = 0.003, order=ROUNDS
) -> VerificationResult:
    """Verify an arm that is ``off_m`` off in each posture, against a tolerance of 5 mm."""
    rng = np.random.default_rng(seed)
    errors_m = rng.normal(size=(5, 3))
    errors_m *= np.reshape(off_m, (-1, 1)) / np.linalg.norm(errors_m, axis=1, keepdims=True)
    measured_m = (TARGETS_M + errors_m)[order] + rng.normal(0, sigma_m, (len(order), 3))
    settings = Settings(position_tolerance_m=0.005, position_uncertainty_m=stated_m)
    return verify(PoseSeries(None, TARGETS_M[order]), settings, mocap=PoseSeries(None, measured_m))


def main() -> int:
    wrong = 0
    print("True error  pass  inconclusive  fail")
    for off_mm in (0.7, 2, 4, 6, 8, 12):
        said = Counter(result_of(seed, off_mm / 1000).verdict for seed in range(1000, 1200))
        print(f"{off_mm:7} mm {said['pass']:5} {said['inconclusive']:13} {said['fail']:5}")
        wrong += said["pass"] if off_mm > 5 else 0
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
