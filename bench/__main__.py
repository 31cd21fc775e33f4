"""Run the benchmarks named, or all of them. Exits with 1 if a target is missed."""

import argparse
import subprocess
import sys

BENCHMARKS = (
    "speed",
    "live",
    "calibration",
    "diagnosis",
    "trust",
    "trust_faults",
    "identify",
    "joint_faults",
    "changes",
    "camera",
    "ruler",
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    names = parser.parse_args().names or BENCHMARKS
    if not set(names) <= set(BENCHMARKS):
        parser.error(f"the benchmarks are {', '.join(BENCHMARKS)}")
    statuses = []
    for name in names:
        print(f"\n== {name}", flush=True)
        statuses.append(subprocess.call([sys.executable, "-m", f"bench.{name}"]))
    return int(any(statuses))


sys.exit(main())
