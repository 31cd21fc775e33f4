"""nino-verify verify."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nino_pose_verify.cli import console, options
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.output import claim_folder
from nino_pose_verify.settings import fields as groups

if TYPE_CHECKING:
    from nino_pose_verify.data.results import VerificationResult

_SHOWN = (
    *("reference_frame", "gripper_frame", "sample_rate_hz", "max_tf_gap_s", "test_conditions"),
    *(groups.ROBOT, groups.SOURCE, groups.READING, groups.TABLES),
    *(groups.CALIBRATION, groups.VERDICT),
)
_FROM_BEST_TO_WORST = (
    console.EXIT_DONE,
    console.EXIT_INCONCLUSIVE,
    console.EXIT_BAD_INPUT,
    console.EXIT_FAIL,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="a bag, a pose table, a posture table or a sampler recording; several are compared",
    )
    options.add_mocap_file(parser)
    parser.add_argument("--sync", action="store_true", help="first fit the time offset only")
    parser.add_argument(
        "--fit", action="store_true", help="first fit the frames and the delay; judge held-out data"
    )
    options.add_out(parser, "result.json, errors.csv and report.html")
    options.add_json(parser)
    options.add_settings(parser, _SHOWN)


def run(args: argparse.Namespace) -> int:
    """Verify each input, and return the worst status."""
    from nino_pose_verify.report.document import result_document
    from nino_pose_verify.report.terminal import comparison_table, summary

    settings = options.settings_from(args)
    if len(args.inputs) == 1:
        folder = _claim(args.out)
        result = _verify(args.inputs[0], args, settings, folder)
        if args.json:
            console.say_json(result_document(result))
        else:
            console.say(summary(result, folder))
        return console.EXIT_STATUS[result.verdict]

    folders = [
        _claim(args.out and Path(args.out, f"{number}_{Path(path).absolute().stem}"))
        for number, path in enumerate(args.inputs, start=1)
    ]
    rows: list[tuple[str, VerificationResult | str]] = []
    documents: list[dict[str, Any]] = []
    statuses = []
    for path, folder in zip(args.inputs, folders, strict=True):
        try:
            result = _verify(path, args, settings, folder)
        except InputError as error:
            rows.append((path, str(error)))
            documents.append({"inputs": {"input": path}, "error": str(error)})
            statuses.append(console.EXIT_BAD_INPUT)
        else:
            rows.append((path, result))
            documents.append(result_document(result))
            statuses.append(console.EXIT_STATUS[result.verdict])
    if args.json:
        console.say_json(documents)
    else:
        console.say(comparison_table(rows) + (f"\nResults: {args.out}" if args.out else ""))
    return max(statuses, key=_FROM_BEST_TO_WORST.index)


def _claim(out: str | Path | None) -> Path | None:
    from nino_pose_verify.report.files import RESULT_FILES

    return claim_folder(out, RESULT_FILES) if out else None


def _verify(
    path: str, args: argparse.Namespace, settings: groups.Settings, folder: Path | None
) -> VerificationResult:
    from nino_pose_verify.api import verify
    from nino_pose_verify.report.files import write_results

    with console.progress_bar("Reading") as progress:
        result = verify(
            path, settings, mocap=args.mocap, sync=args.sync, fit=args.fit, progress=progress
        )
    if folder:
        write_results(result, folder)
    for note in result.notes:
        console.warn(f"{path}: {note}" if len(args.inputs) > 1 else note)
    return result
