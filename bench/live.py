"""The live targets, with tf at 100 Hz, mocap at 240 Hz and sampling at 100 Hz. Linux only.

Run as ``python -m bench.live [--seconds N] [--hours N]``. Exits with 1 if a target is missed.
The first part runs the real nodes. The second feeds a day of simulated messages, faster than they
would come and without DDS, through the pipeline and files that the nodes use.
"""

from __future__ import annotations

import argparse
import contextlib
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.data.samples import NO_SAMPLES, SampleBatch
from nino_pose_verify.formats.tables.layouts.sampler import RecordingWriter
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats
from nino_pose_verify.geometry.row_log import joined
from nino_pose_verify.live.run_folder import RunFolder
from nino_pose_verify.live.verification import Verification
from nino_pose_verify.nodes.demo.domains import private_domain
from nino_pose_verify.pipeline.pipeline import RECENT_NS, Pipeline
from nino_pose_verify.pipeline.robot.side import RobotSide
from nino_pose_verify.report.tables import Table
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.parameter_files import format_parameter_file
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator

SIMULATED = {"tf_rate_hz": 100.0, "mocap_rate_hz": 240.0}
JUDGED = {
    **Simulator().true_settings(),
    "sample_rate_hz": 100.0,
    "pose_convention": "rep103",
    "position_tolerance_m": 0.005,
    "orientation_tolerance_deg": 2.0,
}
LEAST_COMPARED, MOST_CPU_RATIO, MOST_GROWTH_MB, MOST_DIFFERENCE_M = 0.999, 1.3, 20, 1e-12
MOST_VERIFIER_CPU, MOST_PEAK_MB = 0.12, 400
_DAY_BATCH_NS = 4 * NS_PER_S
#: DDS repeats a missed announcement after 3 s. Until then the verifier does not hear the sampler.
_DISCOVERY_S = 4.0

#: What was measured, the figure, the target and whether it is met.
Row = tuple[str, str, str, bool | None]


def real_nodes(seconds: float, folder: Path) -> list[Row]:
    """Run the nodes and a bare listener side by side, and compare their processor time."""
    shares, samples, kind, backend = _run_nodes(seconds, folder / "healthy", {})
    failing = _run_nodes(seconds, folder / "failing", {"fault": ["joint_offset"]})[0][2]
    due = max(samples["total"], round(seconds * 100))
    share, ratio = samples["compared"] / due, shares[1] / shares[0]
    return [
        (f"Compared, of {due} samples", f"{share:.2%}", ">= 99.9%", share >= LEAST_COMPARED),
        *((f"Skipped as {why}", str(count), "", None) for why, count in samples["skipped"].items()),
        ("Before the first sample", str(due - samples["total"]), "", None),
        (f"CPU of a bare {kind}", f"{shares[0]:.1%}", "", None),
        (f"CPU of the sampler ({backend})", f"{shares[1]:.1%}", "", None),
        ("Sampler against listener", f"{ratio:.2f}", "<= 1.3", ratio <= MOST_CPU_RATIO),
        *(
            (f"CPU of the verifier, {robot}", f"{cpu:.1%}", "<= 12%", cpu <= MOST_VERIFIER_CPU)
            for robot, cpu in (("healthy robot", shares[2]), ("failing robot", failing))
        ),
    ]


def _run_nodes(
    seconds: float, folder: Path, simulated: Mapping[str, Any]
) -> tuple[Floats, dict[str, Any], str, str]:
    """Return the load of listener, sampler and verifier, the samples, and the two kinds of tf."""
    folder.mkdir()
    file = folder / "parameters.yaml"
    parameters = {**SIMULATED, **JUDGED, "duration_s": seconds, "output_dir": str(folder)}
    file.write_text(format_parameter_file({**parameters, **simulated}))
    with private_domain() as domain, contextlib.ExitStack() as stack:
        env = {**domain, "ROS_LOG_DIR": str(folder)}

        def start(module: str, ready: str) -> tuple[subprocess.Popen[str], str]:
            return stack.enter_context(_started(module, file, env, ready))

        listener, kind = start("bench.tf_listener", "")
        verifier, _ = start("nino_pose_verify.nodes.pose_verifier", "results go to")
        sampler, line = start("nino_pose_verify.nodes.pose_sampler", "tf_backend")
        time.sleep(_DISCOVERY_S)
        sim, _ = start("nino_pose_verify.nodes.nino_sim", "publishing for")
        measured = (listener, sampler, verifier)
        before_s = np.array([_cpu_s(each.pid) for each in measured])
        sim.wait()
        shares = (np.array([_cpu_s(each.pid) for each in measured]) - before_s) / seconds
    result = json.loads(next(folder.glob("pose_verifier_*/result.json")).read_text())
    if simulated and result["verdict"] != "fail":
        raise SystemExit("the robot with a fault did not fail, so its load says nothing")
    return shares, result["samples"], kind, line.split()[-1]


def simulated_day(hours: float, folder: Path) -> list[Row]:
    """Watch memory over a long run, and hold its result against the errors as they came."""
    simulator = Simulator(SimSettings(**SIMULATED, duration_s=hours * 3600))
    settings = Settings(**JUDGED, output_dir=str(folder))
    pipeline, sampled = Pipeline(settings, live=True), []
    work = Verification(settings, RunFolder(settings, "day"), pipeline)
    memory_mb = []
    with RecordingWriter(folder, settings) as writer, (folder / "errors").open("wb") as errors:

        def record(every: SampleBatch, recorded: SampleBatch) -> None:
            sampled.append(every)
            writer.write(recorded)

        sampler = RobotSide(settings, live=True, record=record)
        for start_ns in range(simulator.start_ns, simulator.end_ns, _DAY_BATCH_NS):
            part = simulator.between(start_ns, start_ns + _DAY_BATCH_NS)
            sampler.add(part)
            sampler.keep_last(RECENT_NS)
            every, sampled[:] = joined(NO_SAMPLES, sampled), []
            X_WG = every.poses
            reported = PoseStream(every.stamps_ns, X_WG.position_m, X_WG.quaternion_xyzw)
            work.add(replace(part, reported=reported))
            work.advance().position_error_m.tofile(errors)
            work.tidy()
            memory_mb.append(_memory_mb("VmRSS"))
        last = pipeline.advance(final=True)
        work.journal.append(last)
        last.position_error_m.tofile(errors)
    started_s, cpu_s = time.time(), time.process_time()
    result, error = work.conclude()
    cpu_s = time.process_time() - cpu_s
    peak_mb = _memory_mb("VmHWM")
    if error:
        raise error
    written = next(folder.glob("day_*/result.json"))
    stated = json.loads(written.read_text())["position_error_m"]
    e = np.fromfile(folder / "errors")
    e = e[~np.isnan(e)]
    wanted = {"rmse": np.sqrt(np.mean(e**2)), "p95": np.percentile(e, 95), "max": e.max()}
    off_m = max(abs(stated[name] - value) for name, value in wanted.items())
    exact = off_m <= MOST_DIFFERENCE_M and result.samples.compared == len(e)
    eighths = np.array_split(memory_mb, 8)
    early_mb, late_mb = np.median(eighths[1]), np.median(eighths[-1])
    flat = late_mb - early_mb <= MOST_GROWTH_MB
    return [
        (
            f"Memory early and late in {hours:g} h",
            f"{early_mb:.0f}, {late_mb:.0f} MB",
            "flat",
            flat,
        ),
        (f"Statistics of {len(e)} samples are off by", f"{off_m:.0e} m", "exact", exact),
        ("Time to result.json", f"{written.stat().st_mtime - started_s:.1f} s", "", None),
        ("CPU for all the results", f"{cpu_s:.1f} s", "", None),
        ("Peak memory for the results", f"{peak_mb:.0f} MB", "<= 400", peak_mb <= MOST_PEAK_MB),
    ]


@contextlib.contextmanager
def _started(
    module: str, file: Path, env: Mapping[str, str], ready: str
) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """Yield a process and its first line that holds ``ready``, and then stop it."""
    command = [sys.executable, "-m", module, "--ros-args", "--params-file", str(file)]
    with subprocess.Popen(
        command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            line = next((line for line in process.stdout or () if ready in line), None)
            if line is None:
                raise SystemExit(f"{module} ended with status {process.wait()} before it started")
            yield process, line.strip()
        finally:
            process.terminate()
            process.communicate()


def _cpu_s(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _memory_mb(name: str) -> float:
    return int(Path("/proc/self/status").read_text().partition(f"{name}:")[2].split()[0]) / 1024


def main() -> int:
    """Print a row for each figure."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60.0, help="of real nodes; 0 for none")
    parser.add_argument("--hours", type=float, default=8.0, help="of simulated day; 0 for none")
    args = parser.parse_args()
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as folder:
        if args.seconds and not importlib.util.find_spec("rclpy"):
            rows.append(("The real nodes", "not run: no ROS 2", "", False))
        elif args.seconds:
            rows += real_nodes(args.seconds, Path(folder))
        if args.hours:
            rows += simulated_day(args.hours, Path(folder))
    said = {True: "met", False: "MISSED", None: ""}
    cells = [[*row[:3], said[row[3]]] for row in rows]
    print("\n".join(Table(["Measured", "figure", "target", ""], cells).lines()))
    return int(any(row[-1] == "MISSED" for row in cells))


if __name__ == "__main__":
    raise SystemExit(main())
