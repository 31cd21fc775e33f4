"""A webcam in place of mocap: ``python -m bench.camera``.

The arms and their pictures come from `bench.camera_lab`, which shares no maths with the package.
"""

import argparse
import multiprocessing
import os
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

import nino_pose_verify as nino
from bench import camera_lab
from bench.identify_public import FOLDER
from bench.speed import NINO, Figure, show, side_by_side

#: Nothing was chosen or mended on the seeds from here on.
FIRST_SEED = 2000
PICTURES, LIMITS = 40, np.array([0.005, np.radians(2)])
JUDGED = {"position_tolerance_m": 0.005, "orientation_tolerance_deg": 2.0}
ROUTES = ("calibrate, then verify", "verify --fit", "from paper")


def true_p95(true, reported):
    turns = Rotation.from_matrix(true[:, :3, :3] @ reported[:, :3, :3].swapaxes(1, 2)).magnitude()
    return np.percentile([np.linalg.norm((true - reported)[:, :3, 3], axis=1), turns], 95, axis=1)


def placed(X, rng, sigma_m, sigma_deg):
    """Return where a person would say that something is."""
    return X @ camera_lab.pose(rng.normal(0, sigma_m, 3), rng.normal(0, np.radians(sigma_deg), 3))


def run_arm(seed):
    """Return the true p95, each route's verdict and intervals, and what identify leaves."""
    cv2.setNumThreads(1)
    rng = np.random.default_rng(seed)
    lab = camera_lab.drawn_lab(seed, np.exp(rng.uniform(np.log(0.15), np.log(4))))
    with tempfile.TemporaryDirectory() as name:
        first, second = Path(name) / "a", Path(name) / "b"
        lab.record(first, PICTURES, 0)
        lengths_m = 0.14 * lab.board.scale + rng.normal(0, 5e-5, 2)
        lines = {"line_m": 0.14, "measured_x_m": lengths_m[0], "measured_y_m": lengths_m[1]}
        true, reported = lab.record(second, PICTURES, 1, **lines)
        tables = first / "postures.csv", second / "postures.csv"
        given = nino.Settings(
            board=first / "board.yaml",
            robot_model=first / "robot.urdf",
            gripper_frame="hand",
            **JUDGED,
        )
        paper = given.replace(
            board=second / "board.yaml",
            reference_board=second / "reference_board.yaml",
            mocap_in_reference=camera_lab.values(placed(lab.X_WS, rng, 3.5e-4, 0.15)),
            gripper_in_body=camera_lab.values(np.linalg.inv(placed(lab.X_GB, rng, 3.5e-4, 0.15))),
        )
        fitted = nino.calibrate(tables[0], given).settings.replace(judged_claim="motion")
        results = (
            nino.verify(tables[1], fitted),
            nino.verify(tables[1], given, fit=True),
            nino.verify(tables[1], paper),
        )
        truth, left_m = true_p95(true, reported), None
        if truth[0] > LIMITS[0]:
            nino.identify(tables[0], given, out=Path(name) / "new")
            new = nino.Settings.load(Path(name) / "new/calibration.yaml", judged_pose="calculated")
            left_m = nino.verify(tables[1], new).position_error_m.rmse
    intervals = [(r.judged_position_m.interval, r.judged_orientation_rad.interval) for r in results]
    return truth, [r.verdict for r in results], intervals, left_m


def arm_figures(seeds):
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        truths, verdicts, intervals, lefts_m = zip(*pool.map(run_arm, seeds), strict=True)
    truths, verdicts, intervals = map(np.array, (truths, verdicts, intervals))
    sizes = np.max(truths / LIMITS, axis=1)
    for i, route in enumerate(ROUTES):
        own, good, bad = verdicts[:, i], sizes < 0.5, sizes > 2
        wrong = np.where(sizes > 1, own == "pass", own == "fail")
        detail = f"of {len(own)}; {np.sum(own == 'inconclusive')} inconclusive"
        detail += f"; {np.sum(own[bad] == 'fail')} of {bad.sum()} over twice the limit fail"
        yield Figure(
            f"{route}: wrong verdicts",
            wrong.sum(),
            0,
            f"{detail} {[seeds[k] for k in np.flatnonzero(wrong)] or ''}",
        )
        detail = f"{np.sum(own[good] == 'pass')} of {good.sum()} under half the limit pass"
        most = 100 if route == "from paper" else 25  # The target is for the motion.
        yield Figure(
            "  good arms that do not pass: %", 100 * np.mean(own[good] != "pass"), most, detail
        )
        outside = (truths < intervals[:, i, :, 0]) | (truths > intervals[:, i, :, 1])
        detail = f"position {outside[:, 0].sum()}, orientation {outside[:, 1].sum()}"
        yield Figure(
            "  intervals that miss the truth: %", 100 * outside.mean(axis=0).max(), 15, detail
        )
    if lefts_m := [each for each in lefts_m if each is not None]:
        what = "After identify, median held-out RMSE: mm"
        yield Figure(what, 1e3 * statistics.median(lefts_m), 2, f"{len(lefts_m)} arms over 5 mm")


def speed_figures(folder):
    lab = camera_lab.drawn_lab(0, 1.0)
    replace(lab, camera=camera_lab.Webcam(size=(1920, 1080)), sheet=None).record(folder, 40, 0)
    ours, peer = side_by_side(
        5,
        lambda _: [*NINO, "calibrate", folder / "postures.csv", "--board", folder / "board.yaml"],
        lambda _: [sys.executable, Path(__file__).with_name("camera_peer.py"), folder],
    )
    detail = f"{ours.seconds:.2f} s against {peer.seconds:.2f}"
    yield Figure(
        "Forty 1080p pictures: times the peer's time", ours.seconds / peer.seconds, 2, detail
    )
    yield Figure("Its peak MB", ours.megabytes, 400)


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.camera", description=__doc__)
    parser.add_argument("arms", nargs="?", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    args = parser.parse_args()

    def figures(scratch):
        if (public := FOLDER / "charuco").is_dir():
            found = nino.calibrate(
                public / "postures.csv", nino.Settings(board=public / "board.yaml")
            )
            detail = f"{np.degrees(found.expected.orientation_error_rad.rmse):.2f} deg"
            yield Figure(
                "Public pictures: held-out RMSE in mm",
                1e3 * found.expected.position_error_m.rmse,
                1.9,
                detail,
            )
        yield from speed_figures(scratch)
        yield from arm_figures(range(args.first_seed, args.first_seed + args.arms))

    with tempfile.TemporaryDirectory() as scratch:
        return show(figures(Path(scratch)))


if __name__ == "__main__":
    raise SystemExit(main())
