"""The folder of a verification, read back for a comparison. arm.json is written for that."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nino_pose_verify.data.change_results import Run, RunRows, spread_rows
from nino_pose_verify.data.comparison import NO_ROWS, Comparison, Outcome, RunInfo
from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.recording import row_number
from nino_pose_verify.data.results import ArmTrack, ErrorStatistics, VerificationResult
from nino_pose_verify.data.summary import POSE_COLUMNS
from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.formats.models.chain_document import chain_document, chain_from
from nino_pose_verify.formats.tables.block import find_block
from nino_pose_verify.formats.tables.cells import read_sheet
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.calibration import FRAME_SETTINGS
from nino_pose_verify.wording import row_name

DOCUMENT_FILE, ERRORS_FILE, ARM_FILE = "result.json", "errors.csv", "arm.json"
FORMAT_VERSION = 1
_FRAMES = (*FRAME_SETTINGS, "tool_in_gripper")
_AGAIN = "Copy the folder again, whole, or verify the recording again."
#: In metres and radians: errors.csv may have been through a spreadsheet, which rounds it.
_ROUNDING = 1e-6


def arm_document(result: VerificationResult) -> dict[str, Any] | None:
    """Return the chain, and its joints at the rows that a comparison takes, if they are known."""
    if result.arm is None:
        return None
    known = result.judged_rows & np.isfinite(result.arm.joints).all(axis=1)
    rows = spread_rows(result.rows, np.flatnonzero(known))
    return {
        "format_version": FORMAT_VERSION,
        "source": result.arm.source,
        "chain": chain_document(result.arm.chain),
        "rows": rows.tolist(),
        "joints": result.arm.joints[rows].tolist(),
    }


def read_run(folder: Path) -> Run:
    """Read the folder that ``verify --out`` wrote, in this release or an earlier one."""
    folder = folder.parent if folder.name == DOCUMENT_FILE else folder
    if not all((folder / name).is_file() for name in (DOCUMENT_FILE, ERRORS_FILE)):
        within = [str(file.parent) for file in sorted(folder.glob(f"*/{ERRORS_FILE}"))]
        remedy = f"Name one of {listing(within)}." if within else "Give what 'verify --out' wrote."
        raise InputError(f"{folder} is no folder with {DOCUMENT_FILE} and {ERRORS_FILE}. {remedy}")
    try:
        document = json.loads((folder / DOCUMENT_FILE).read_bytes())
        if document["format_version"] != FORMAT_VERSION:
            raise InputError(f"{folder} is from a later release. Update this package to read it.")
        arm = (
            json.loads((folder / ARM_FILE).read_bytes()) if (folder / ARM_FILE).is_file() else None
        )
        return run_of(str(folder), document, *_read_errors(folder / ERRORS_FILE, document), arm)
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError):
        raise InputError(f"the files in {folder} are not as verify wrote them. {_AGAIN}") from None


def run_of(
    name: str, document: dict[str, Any], rows: Comparison, judged: Bools, arm: dict[str, Any] | None
) -> Run:
    """Return a run from what result.json, errors.csv and arm.json hold."""
    holds = {hold["stamp_ns"]: hold for hold in document["holds"]}
    # Only a posture table has a hold at every row.
    is_table = len(holds) >= len(rows) and holds.keys() >= {*rows.stamps_ns.tolist()}
    rows = replace(rows, run_info=replace(rows.run_info, is_posture_table=is_table))
    track, index = None, spread_rows(rows, np.flatnonzero(judged))
    if arm and arm["rows"]:
        known, q = np.array(arm["rows"]), np.array(arm["joints"], dtype=np.float64)
        # arm.json may lack the joints at the worst rows, which must count all the same.
        errors = np.nan_to_num([rows.position_error_m, rows.orientation_error_rad])
        worse = np.any(errors[:, index] > errors[:, known].max(axis=1, keepdims=True), axis=0)
        index = np.union1d(known, index[worse])
        q = np.column_stack([np.interp(index, known, each) for each in q.T])
        track = ArmTrack(chain_from(arm["chain"]), q, arm["source"])
    names = [
        row_name(row_number(ns), holds[ns]["label"]) if is_table else f"{at_s:.1f} s"
        for ns, at_s in zip(rows.stamps_ns[index].tolist(), rows.elapsed_s[index], strict=True)
    ]
    position_only = document["orientation_error_rad"] is None
    settings, position = document["settings"], document["judged"]["position"]
    frames = Frames.of(Settings(**{key: settings[key] for key in _FRAMES}), position_only)
    velocity = rows.velocity(index) if len(index) else np.zeros((2, 0, 3))
    interval = position.get("interval_m")
    has_board = settings.get("board") or settings.get("reference_board")
    return Run(
        name=name,
        verdict=str(document["verdict"]),
        motion_verdict=str(document.get("motion_verdict", document["verdict"])),
        failed_checks=tuple(c["name"] for c in document["checks"] if c["outcome"] == "fail"),
        coverage=float(document["samples"]["coverage"]),
        statistic=str(document["judged"]["statistic"]),
        position_m=position["error_m"],
        orientation_rad=document["judged"]["orientation"]["error_rad"],
        position_interval_m=interval and (float(interval[0]), float(interval[1])),
        recorded_ns=int(rows.stamps_ns[0]) if len(rows) else 0,
        nothing_measured=bool(document.get("nothing_measured")),
        instrument="camera" if has_board else rows.run_info.instrument,
        settings=settings,
        rows=RunRows(
            rows.reported[index],
            rows.measured[index],
            velocity,
            tuple(names),
            track,
            frames,
        ),
    )


def _read_errors(path: Path, document: dict[str, Any]) -> tuple[Comparison, Bools]:
    """Return the rows and which are judged, if they are those that result.json sums up."""
    if not path.read_bytes().endswith(b"\n"):
        raise InputError(f"{path} is cut short: it ends in the middle of a line. {_AGAIN}")
    (rows, judged), samples = _rows_in(path), document["samples"]
    count = samples["compared"] + sum(samples["skipped"].get(o.name.lower(), 0) for o in Outcome)
    if len(rows) != count:
        fault = "is cut short, or of another run" if len(rows) < count else "is of another run"
        raise InputError(
            f"{path} {fault}: it has {len(rows)} rows, and {DOCUMENT_FILE} counts {count}. {_AGAIN}"
        )
    agree = [judged.sum() == samples["judged"]]
    for name in ("position_error_m", "orientation_error_rad"):
        if stated := document[name]:
            errors = ErrorStatistics.of(getattr(rows, name))
            agree += [
                errors and abs(getattr(errors, key) - stated[key]) < _ROUNDING
                for key in ("mean", "median", "max")
            ]
    if not all(agree):
        raise InputError(
            f"{path} is of another run, or was edited: its errors are not those that "
            f"{DOCUMENT_FILE} states. {_AGAIN}"
        )
    return rows, judged


def _rows_in(path: Path) -> tuple[Comparison, Bools]:
    sheet = read_sheet(path)
    header = next(sheet.rows(), None)
    names = header.cells if header else []
    stamp, judged = names.index("stamp_ns"), names.index("judged")
    sides = [
        [names.index(f"{side}_{c}") for c in POSE_COLUMNS] for side in ("reported", "measured")
    ]
    block = find_block(sheet, header.line if header else 0, ends_with_newline=True)
    if not block.line_numbers:
        return NO_ROWS, np.zeros(0, dtype=bool)
    columns = block.read(len(names), [judged, *sides[0], *sides[1]], times=[stamp], ragged=True)
    stamps_ns: Ints = columns.exact[stamp].scaled(0)
    reported = _poses(columns.stack(sides[0]), np.append(np.zeros(3), quaternion.IDENTITY))
    measured = _poses(columns.stack(sides[1]), reported.as_values())
    zeros, none = np.zeros(len(columns), np.int64), np.empty((len(columns), 0))
    missing = np.isnan(columns.stack(sides[1]))
    outcome = np.where(missing[:, 0], Outcome.NO_MOCAP, Outcome.COMPARED)
    run_info = RunInfo(position_only=bool(missing[:, 3].all()))
    rows = Comparison(stamps_ns, outcome, reported, measured, zeros, none, none, none, run_info)
    return rows, columns.values[judged] == 1


def _poses(values: Floats, otherwise: Floats) -> Pose:
    return Pose.from_values(np.where(np.isnan(values), otherwise, values))
