import numpy as np
import pytest
from scenarios import compare

from bench.calibration_motions import between, segment_of, waves, with_mocap
from nino_pose_verify import Settings
from nino_pose_verify.calibration import fit_calibration


@pytest.fixture(scope="module")
def segment():
    return segment_of(between(waves(), 100, 120), (0, 150))


@pytest.fixture(scope="module")
def folds(segment):
    return fit_calibration(segment, Settings()).folds


def test_every_instant_is_held_out_once(segment, folds):
    stamps_ns = np.concatenate([[0], segment.robot.stamps_ns, [2**62]])
    assert set(sum(fold.holds_out(stamps_ns).astype(int) for fold in folds)) == {1}


def test_blocks_share_the_motion_and_not_the_rest(segment, folds):
    for fold in folds:
        held = fold.holds_out(segment.robot.stamps_ns[10_000:12_000])
        assert 0.1 < held.mean() < 0.3
        assert np.count_nonzero(np.diff(held)) <= 4


def test_a_fold_has_not_seen_what_it_holds_out(segment, folds):
    hidden = folds[1].holds_out(segment.mocap.stamps_ns)
    moved = with_mocap(segment, position=segment.mocap.position + 0.0005 * hidden[:, None])
    blind, seeing = fit_calibration(moved, Settings()).folds[1:3]

    def change_m(a, b):
        errors = [compare(segment, each.settings).position_error_m for each in (a, b)]
        return abs(np.nanmean(errors[0][10_000:12_000] - errors[1][10_000:12_000]))

    assert change_m(blind, folds[1]) < change_m(seeing, folds[2]) / 5
