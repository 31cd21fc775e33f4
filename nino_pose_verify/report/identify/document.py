"""result.json of an identification."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from nino_pose_verify import __version__
from nino_pose_verify.data.identification_results import FittedValue, IdentificationResult
from nino_pose_verify.formats.result_folder import FORMAT_VERSION
from nino_pose_verify.report.calibration import errors_entry, frames_entries
from nino_pose_verify.report.document import finding_entry, joint_range_entry, json_ready
from nino_pose_verify.report.grippers import of_grippers
from nino_pose_verify.report.identify import names, sentences, tables

_MODELS = ("before", "frames_alone", "after", "urdf_alone", "dh_alone", "zeros_alone", "at_ends")


def identification_document(results: Mapping[str, IdentificationResult]) -> dict[str, Any]:
    """Return the result for one gripper or several, in the types of strict JSON."""
    each = {name: _document(result) for name, result in results.items()}
    return of_grippers(each, "improved", "files")


def _document(result: IdentificationResult) -> dict[str, Any]:
    models = {name: getattr(result, name) for name in _MODELS}
    document = {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "improved": result.improved,
        "headline": sentences.headline(result),
        "reasons": sentences.reasons(result),
        "caveats": [*filter(None, [sentences.zeros_warning(result)]), *sentences.caveats(result)],
        "notes": result.notes,
        "faults": [finding_entry(each) for each in result.faults],
        "moves": result.moves,
        "gain": result.gain,
        "gain_interval": result.gain_interval,
        "rows": {"fitted": (~result.rows.outlying).sum(), "outlying": len(result.outliers)},
        "held_out": {name: errors and errors_entry(errors) for name, errors in models.items()},
        "groups": [{"group": name, **errors_entry(each)} for name, each in result.groups.items()],
        "zeros": [_value_entry(zero) for zero in result.zeros],
        "values": [_value_entry(value) for value in result.values],
        "inseparable": result.inseparable,
        "outliers": [asdict(outlier) for outlier in result.outliers],
        "joints": [joint_range_entry(joint) for joint in tables.joint_ranges(result)],
        "next_postures": [
            dict(zip(result.joint_names, posture, strict=True)) for posture in result.next_postures
        ],
        "next_gain": result.next_gain,
        **frames_entries(result.calibration),
        "files": names.purposes(result),
        "settings": result.calibration.settings.as_dict(),
        "inputs": result.inputs,
    }
    return {name: json_ready(value) for name, value in document.items()}


def _value_entry(fitted: FittedValue) -> dict[str, Any]:
    return {
        "group": fitted.group,
        "joint": fitted.joint,
        "name": fitted.name,
        "unit": fitted.unit,
        "value": fitted.value,
        "interval": [fitted.value - fitted.uncertainty, fitted.value + fitted.uncertainty],
        "determined": fitted.determined,
    }
