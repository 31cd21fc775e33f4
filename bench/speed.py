"""Time whole processes side by side, and measure their peak memory.

Run as ``python -m bench.speed``. It needs 2.5 GB in the temporary folder, and evo's programs in
the folder that EVO_BIN names. Exits with 1 if a target is missed.

This process stays small and makes its inputs in others, since a child's peak memory starts at
its parent's.
"""

from __future__ import annotations

import argparse
import compileall
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

Command = list[str | Path]
PYTHON: Command = [sys.executable, "-m"]
NINO: Command = [*PYTHON, "nino_pose_verify.cli"]
LIMITS = ["--position-tolerance-m", "0.005", "--orientation-tolerance-deg", "2"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    most: float
    detail: str = ""


def run(command: Command) -> Cost:
    """Run a command, which must succeed."""
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read()[-2000:].decode()}")
    return Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def side_by_side(rounds: int, *commands: Callable[[int], Command]) -> list[Cost]:
    """Run the commands in turn, and return each one's median time and largest peak."""
    costs = [[run(command(number)) for command in commands] for number in range(rounds)]
    return [
        Cost(statistics.median(c.seconds for c in each), max(c.megabytes for c in each))
        for each in zip(*costs, strict=True)
    ]


def ratio(what: str, ours: Cost, other: Cost, most: float) -> Figure:
    return Figure(
        what, ours.seconds / other.seconds, most, f"{ours.seconds:.2f} s / {other.seconds:.2f} s"
    )


def simulate(folder: Path, duration_s: int) -> Command:
    """Write a bag, and return the arguments that name it and its settings."""
    rates = ["--duration-s", str(duration_s), "--mocap-rate-hz", "240"]
    run([*NINO, "simulate", *rates, "--out", folder])
    return [folder / "bag", "--config", folder / "settings.yaml"]


def bags(folder: Path, rounds: int) -> Iterator[Figure]:
    short, long = simulate(folder / "short", 600), simulate(folder / "long", 6000)
    bare, verify, reported, calibrate, tenfold, doctor, long_doctor = side_by_side(
        rounds,
        lambda _: [*PYTHON, "bench.bare_read", short[0]],
        lambda _: [*NINO, "verify", *short, "--json"],
        lambda n: [*NINO, "verify", *short, "--json", "--out", folder / f"out_{n}"],
        lambda _: [*NINO, "calibrate", *short, "--json"],
        lambda _: [*NINO, "verify", *long, "--json"],
        lambda _: [*NINO, "doctor", *short, "--json"],
        lambda _: [*NINO, "doctor", *long, "--json"],
    )
    size_mb = sum(file.stat().st_size for file in (folder / "short/bag").iterdir()) / 1e6
    yield ratio(f"verify, 10 min ({size_mb:.0f} MB) / bare read", verify, bare, 1.0)
    yield Figure("verify, 10 min: peak MB", verify.megabytes, 400)
    yield ratio("verify, 100 min / 10 min", tenfold, verify, 11)
    for name, less, more in (("verify", verify, tenfold), ("doctor", doctor, long_doctor)):
        growth = (more.megabytes - less.megabytes) / 90
        yield Figure(f"{name}: MB more for each minute", growth, 4.5, f"{more.megabytes:.0f} MB")
    yield ratio("calibrate / verify, 10 min", calibrate, verify, 3)
    yield Figure("report and data files: added s", reported.seconds - verify.seconds, 3)
    yield Figure("report.html: MB", (folder / "out_0/report.html").stat().st_size / 1e6, 3)


def tum_files(folder: Path, rounds: int) -> Iterator[Figure]:
    if "EVO_BIN" not in os.environ:
        print("Not compared with evo: EVO_BIN is not set. 'make bench' installs evo and sets it.")
        return
    robot, mocap = folder / "robot.txt", folder / "mocap.txt"
    run([*PYTHON, "bench.tum_files", robot, mocap])
    evo_ape = Path(os.environ["EVO_BIN"], "evo_ape")
    ours, evo = side_by_side(
        rounds,
        lambda _: [*NINO, "verify", robot, "--mocap", mocap, *LIMITS, "--json"],
        lambda _: [evo_ape, "tum", mocap, robot, "--sync_method", "interpolation"],
    )
    yield ratio("verify, an hour of TUM / evo_ape", ours, evo, 1 / 5)


def start_up(_: Path, rounds: int) -> Iterator[Figure]:
    for words in (["--help"], ["verify", "--help"]):
        [cost] = side_by_side(3 * rounds, lambda _, words=words: [*NINO, *words])
        yield Figure(f"{' '.join(words)}: s", cost.seconds, 0.3)


def show(figures: Iterable[Figure]) -> int:
    """Print each figure as it comes, and return 1 if a target is missed."""
    missed = False
    print(f"{'':<48}{'measured':>9}{'at most':>9}")
    for figure in figures:
        met, numbers = figure.value <= figure.most, f"{figure.value:>9.2f}{figure.most:>9g}"
        missed |= not met
        print(
            f"{figure.what:<48}{numbers}  {'met' if met else 'MISSED':<7}{figure.detail}",
            flush=True,
        )
    return int(missed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="runs of each command")
    rounds = parser.parse_args().rounds
    # An installed package has its bytecode, as evo and rosbags do here.
    compileall.compile_dir(Path(__file__).parent.parent / "nino_pose_verify", quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        parts = (part(Path(folder), rounds) for part in (start_up, bags, tum_files))
        return show(itertools.chain.from_iterable(parts))


if __name__ == "__main__":
    sys.exit(main())
