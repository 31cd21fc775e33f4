"""How often the diagnosis names the right cause: ``python -m bench.diagnosis``."""

from __future__ import annotations

import argparse
import itertools
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.diagnosis_cases import TOLERANCE_DEG, TOLERANCE_M, Case
from bench.diagnosis_faults import FLAWS, GROSS, OUTSIDE, SIZED
from nino_pose_verify.data.results import Finding, VerificationResult
from nino_pose_verify.diagnosis import diagnose
from nino_pose_verify.report.suggestion import suggestion_text
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.parameter_files import format_parameter_file
from nino_pose_verify.verdict.evaluation import evaluate

KINDS = (*GROSS, *SIZED)
#: A table has no quaternions to put in the wrong order.
PAIRS = [p for p in itertools.combinations(KINDS, 2) if p != ("quaternion_order", "euler_order")]
#: The seeds below this were used to choose the thresholds of the diagnosis.
FIRST_SEED = 10_000


@dataclass(frozen=True)
class Outcome:
    """What the diagnosis made of one case."""

    kinds: tuple[str, ...]
    findings: tuple[Finding, ...]
    seconds: float
    fixed: bool | None
    """Whether the run passes with suggested.yaml, if settings can correct it."""

    @property
    def right(self) -> bool:
        """Whether a single fault is first, both of two are named, or no wrong cause is given."""
        wanted, named = self.kinds, [finding.kind for finding in self.findings]
        if not wanted or wanted[0] in OUTSIDE:
            own = FLAWS.get(wanted[0]) if wanted else None
            return named == ["unexplained"] * len(wanted) or named[:1] == [own]
        return named[:1] == list(wanted) if len(wanted) == 1 else set(wanted) <= set(named)

    @property
    def tied(self) -> bool:
        """Whether a single fault is named as one that the motion cannot tell from the first."""
        rivals = [each.kind for each in self.findings if "cannot tell" in each.message]
        return not self.right and len(self.kinds) == 1 and self.kinds[0] in rivals


def run(case: Case) -> Outcome:
    """Diagnose a case, and verify it again with the suggested file."""
    data = case.load()
    start_s = time.process_time()
    findings = diagnose(data.segments, data.settings)
    seconds, fixed = time.process_time() - start_s, None
    if case.kinds and case.correctable:
        with tempfile.TemporaryDirectory() as folder:
            own, suggested = Path(folder, "own.yaml"), Path(folder, "suggested.yaml")
            own.write_text(format_parameter_file(case.values, []))
            suggested.write_text(suggestion_text(findings))
            fixed = verified(case, Settings.load(own, suggested)).motion_verdict == "pass"
    return Outcome(case.kinds, findings, seconds, fixed)


def verified(case: Case, settings: Settings | None = None) -> VerificationResult:
    """Return the verification of a case."""
    data = case.load(settings)
    return evaluate(data.compare(data.settings), data.settings)


def cases(kinds: Sequence[str], count: int, first_seed: int) -> Iterator[Case]:
    """Yield cases, passing over those that a fault leaves within twice the tolerance."""
    every = (Case(seed, kinds) for seed in itertools.count(first_seed))
    return itertools.islice(filter(_is_fair, every), count)


def _is_fair(case: Case) -> bool:
    result = verified(case)
    if not case.kinds:
        return result.verdict == "pass"
    position_m, angle_rad = result.judged_position_m.error, result.judged_orientation_rad.error
    return (
        position_m is None
        or position_m > 1.9 * TOLERANCE_M
        or (angle_rad or 0) * 57.3 > 1.9 * TOLERANCE_DEG
    )


def _row(name: str, outcomes: Sequence[Outcome]) -> None:
    right, tied = sum(o.right for o in outcomes), sum(o.tied for o in outcomes)
    fixes = [o.fixed for o in outcomes if o.fixed is not None]
    fixed = f"{sum(fixes)} of {len(fixes)}" if fixes else ""
    print(f"| {name} | {right} of {len(outcomes)} | {tied or ''} | {fixed} |", flush=True)


def _outcomes(kinds: Sequence[str], count: int, first_seed: int) -> list[Outcome]:
    return [run(case) for case in cases(kinds, max(count, 1), first_seed)]


def main(arguments: Sequence[str] | None = None) -> int:
    """Print the table, and return 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=26, help="for each single fault")
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="the first seed")
    parser.add_argument("--jobs", type=int, default=1, help="processes to use")
    options = parser.parse_args(arguments)

    print("| Fault | Right | Named as a tie | Passes with suggested.yaml |\n|---|---|---|---|")
    with ProcessPoolExecutor(options.jobs) as pool:

        def each_of(faults: Sequence[Sequence[str]], count: int) -> Iterator[list[Outcome]]:
            return pool.map(partial(_outcomes, count=count, first_seed=options.seed), faults)

        singles, outside = [], []
        for some in each_of([[kind] for kind in KINDS], options.runs):
            _row(f"`{some[0].kinds[0]}`", some)
            singles += some
        _row("**All single faults**", singles)
        doubles = list(itertools.chain(*each_of(PAIRS, options.runs // 13)))
        _row("**Two faults, both named**", doubles)
        (healthy,) = each_of([[]], 2 * options.runs)
        _row("**Healthy, no finding**", healthy)
        for some in each_of([[kind] for kind in OUTSIDE], options.runs // 2):
            _row(f"Outside the table: {some[0].kinds[0].replace('_', ' ')}", some)
            outside += some
        _row("**Outside the table, its own kind or only `unexplained`**", outside)

    every = [*singles, *doubles, *healthy, *outside]
    for each in every:
        if not each.right:
            named = ", ".join(finding.kind for finding in each.findings) or "nothing"
            print(f"{' and '.join(each.kinds) or 'healthy'}: named {named}", file=sys.stderr)
    seconds = sorted(each.seconds for each in every if each.findings)
    print(f"\nCPU time: median {seconds[len(seconds) // 2]:.2f} s, longest {seconds[-1]:.2f} s")
    targets = {
        "95% of single faults": sum(o.right for o in singles) >= 0.95 * len(singles),
        "85% of double faults": sum(o.right for o in doubles) >= 0.85 * len(doubles),
        "no finding on a healthy run": all(o.right for o in healthy),
        "90% of faults outside the table": sum(o.right for o in outside) >= 0.9 * len(outside),
        "95% of fixes pass": sum(o.fixed is False for o in every)
        <= 0.05 * sum(o.fixed is not None for o in every),
        "under 5 s": seconds[-1] < 5,
    }
    for name, met in targets.items():
        print(f"{'met' if met else 'MISSED'}: {name}")
    return int(not all(targets.values()))


if __name__ == "__main__":
    sys.exit(main())
