"""nino-verify verify."""

from __future__ import annotations

import argparse
import contextlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nino_pose_verify.cli import console, options
from nino_pose_verify.cli.help import Help
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.output import all_or_none, claim_folder
from nino_pose_verify.paths import user_path
from nino_pose_verify.report.exit_status import worst_status
from nino_pose_verify.settings import fields as groups

if TYPE_CHECKING:
    from nino_pose_verify.data.results import VerificationResult
    from nino_pose_verify.report.grippers import GripperResults
    from nino_pose_verify.report.next_step import Typed

_SHOWN = (*options.FOR_BOTH_SIDES, groups.VERDICT, *groups.CAPTIONS)

HELP = Help(
    "Compare where the robot says its gripper is with where a ruler, a camera or mocap found it.",
    {
        "Ruler readings that are good to 1 mm, of a robot that may be 5 mm off": (
            "verify postures.xlsx --position-tolerance-m 0.005 --position-uncertainty-m 0.001 "
            "--out report"
        ),
        "Pictures of a printed board": (
            "verify postures.csv --board boards/board.yaml --fit --position-tolerance-m 0.01 "
            "--orientation-tolerance-deg 4 --out report"
        ),
        "A bag, with its settings in a file": (
            "verify run/bag --config run/settings.yaml --out report"
        ),
    },
    "--position-tolerance-m --orientation-tolerance-deg --position-uncertainty-m --out --config "
    "--robot-model --dh-convention --gripper-frame --reference-frame --board --mocap "
    "--mocap-topic --mocap-body --fit --details",
    "Exit status: 0 pass, 1 fail, 2 bad input, 3 inconclusive.",
)


class _Job(NamedTuple):
    """One gripper in one input."""

    path: str
    settings: groups.Settings
    place: Path
    """Where its files go, from the folder of all."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="a table, a bag or a live run's folder; several are compared",
    )
    options.add_mocap_file(parser)
    parser.add_argument("--sync", action="store_true", help="first fit the time offset only")
    parser.add_argument(
        "--fit",
        action="store_true",
        help="first fit the frames and the delay, and judge the motion only",
    )
    options.add_out(parser, "report.html and the other results")
    options.add_details(parser)
    options.add_json(parser)
    parser.add_argument("--junit", metavar="FILE", help="write the checks as JUnit XML, for CI")
    options.add_settings(parser, _SHOWN)


def run(args: argparse.Namespace) -> int:
    """Verify each gripper in each input, and return the worst status."""
    if not args.junit:
        rows = _verify_all(args)
    else:
        from nino_pose_verify.report.junit import claim_junit, write_junit

        claim_junit(path := user_path(args.junit), args.out and user_path(args.out))
        try:
            rows = _verify_all(args)
        except InputError as error:
            write_junit(path, [(" ".join(args.inputs), str(error))])
            raise
        alone = len(args.inputs) == 1
        write_junit(
            path, [(f"{args.inputs[0] * alone} {name}".strip(), each) for name, each in rows]
        )
    return worst_status(None if isinstance(each, str) else each.verdict for _, each in rows)


def _verify_all(args: argparse.Namespace) -> list[tuple[str, VerificationResult | str]]:
    """Write and print the results, and return each with its label."""
    from nino_pose_verify.report.document import result_document
    from nino_pose_verify.report.grippers import joint_document, write_joint_results
    from nino_pose_verify.report.terminal import REPORT_FILE, comparison_table

    out, places = args.out and user_path(args.out), [Path()]
    if compared := len(args.inputs) > 1:
        places = [
            Path(f"{n}_{Path(p).absolute().stem}") for n, p in enumerate(args.inputs, start=1)
        ]
    inputs = [
        (path, place, _jobs(path, args, out, place))
        for path, place in zip(args.inputs, places, strict=True)
    ]
    rows: list[tuple[str, VerificationResult | str]] = []
    documents, text = [], ""
    with all_or_none(out, merge=True) if out else contextlib.nullcontext() as draft:
        for path, place, jobs in inputs:
            results: dict[str, VerificationResult | str] = {}
            for name, job in jobs.items():
                label = " ".join([path] * compared + [name] * (len(jobs) > 1))
                results[name] = result = _verify(job, args, label, draft)
                rows.append((label, result))
            text = _summary(results, jobs, args, out)
            if len(jobs) > 1:
                documents.append(joint_document(results))
                if draft and not all(isinstance(each, str) for each in results.values()):
                    write_joint_results(results, draft / place)
                    text += f"\nReport for all: {out / place / REPORT_FILE}"
            elif isinstance(result, str):
                documents.append({"inputs": {"input": path}, "error": result})
            else:
                documents.append(result_document(result))
    if args.json:
        console.say_json(documents if compared else documents[0])
    elif compared:
        console.say(comparison_table(rows) + (f"\nResults: {args.out}" if args.out else ""))
    else:
        console.say(text)
    return rows


def _jobs(path: str, args: argparse.Namespace, out: Path | None, place: Path) -> dict[str, _Job]:
    """Return the work on an input by namespace, and claim its ``place`` in the folder ``out``."""
    from nino_pose_verify.report.files import RESULT_FILES

    grippers = options.each_gripper(args, path)
    jobs = {}
    for settings in grippers:
        name = settings.namespace
        own = place / name if len(grippers) > 1 else place
        jobs[name] = _Job(path, settings, own)
        if out:
            claim_folder(out, [str(each / file) for each in (place, own) for file in RESULT_FILES])
    return jobs


def _verify(
    job: _Job, args: argparse.Namespace, label: str, draft: Path | None
) -> VerificationResult | str:
    """Return the result. With a ``label`` it is one of several, and an error is returned too."""
    from nino_pose_verify.api import verify
    from nino_pose_verify.report.files import write_results
    from nino_pose_verify.report.reading import brief_notes

    how = {"mocap": args.mocap, "sync": args.sync, "fit": args.fit}
    try:
        with console.progress_bar("Reading") as progress:
            result = verify(job.path, job.settings, **how, progress=progress)
    except InputError as error:
        if label:
            return str(error)
        raise
    if draft:
        (draft / job.place).mkdir(parents=True, exist_ok=True)
        write_results(result, draft / job.place)
    for note in result.notes if args.details else brief_notes(result.notes):
        console.warn(f"{label}: {note}" if label else note)
    return result


def _summary(
    results: GripperResults, jobs: Mapping[str, _Job], args: argparse.Namespace, out: Path | None
) -> str:
    """Return each gripper's summary, and then a line on each if there are several."""
    from nino_pose_verify.report.grippers import overview
    from nino_pose_verify.report.terminal import summary

    verified = {
        n: summary(
            r, out and out / jobs[n].place, typed=_typed(args, jobs[n]), details=args.details
        )
        for n, r in results.items()
        if not isinstance(r, str)
    }
    if len(jobs) == 1:
        return "".join(verified.values())
    lines = "\n".join(f"{name}: {line}" for name, line in overview(results).items())
    return "\n\n".join([*(f"== {name} ==\n{text}" for name, text in verified.items()), lines])


def _typed(args: argparse.Namespace, job: _Job) -> Typed:
    from nino_pose_verify.report.next_step import Typed

    inputs = [job.path, *["--mocap", args.mocap] * bool(args.mocap)]
    fits = ["--fit"] * args.fit + ["--sync"] * args.sync
    return Typed(inputs, fits, partial(options.flags_again, args))
