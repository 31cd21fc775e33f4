"""Checksums by which a run recognises the rows and the robot model that made its calibration."""

from collections.abc import Sequence

import numpy as np

from nino_pose_verify.geometry.arrays import Ints
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.pipeline.mocap.markers import SHAPE
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

#: Enough to say roughly what share of a recording is the same, in a short file.
_ROWS_MARKED = 24
_MODEL = "model="
#: Powers of the multiplier of Knuth's MMIX generator, which spread six coordinates over 64 bits.
_MIXERS = np.array([pow(6364136223846793005, power, 2**63) for power in range(1, 7)])


def marks_of(segments: Sequence[Segment]) -> tuple[str, ...]:
    """Return the value of ``calibration_marks`` for a fit to these segments."""
    rows = np.unique(np.concatenate([_row_marks(segment) for segment in segments]))
    marks = [f"row={mark:08x}" for mark in rows[:: 1 + len(rows) // _ROWS_MARKED]]
    shapes = [body.shape for body in (segments[0].mocap, segments[0].base) if body]
    return (*filter(None, [_model_mark(segments[0]), *shapes]), *marks)


def notes(
    segments: Sequence[Segment], settings: Settings, corrected: KinematicChain | None = None
) -> list[str]:
    """Say if these segments hold the calibration's own rows, or another model than its.

    The model is the same if the run's chain is, or the one that is ``corrected``.
    """
    rows = [mark for mark in settings.calibration.marks if not mark.startswith((_MODEL, SHAPE))]
    said: list[str] = []
    if rows:
        here = np.concatenate([_row_marks(segment) for segment in segments])
        again = np.isin([_number(mark) for mark in rows], here)
        # One mark alone may meet another row by chance, in a table of round numbers.
        if again.sum() > 1:
            said.append(remark("calibration_rows", share=again.mean()))
    made_with = {mark for mark in settings.calibration.marks if mark.startswith(_MODEL)}
    now = {_model_mark(segments[0]), model_mark(corrected) if corrected else ""} - {""}
    if made_with and now and not now & made_with:
        said.append(remark("model_changed"))
    return said


def _number(mark: str) -> int:
    try:
        return int(mark.partition("=")[2][:8], 16)
    except ValueError:
        return -1


def _row_marks(segment: Segment) -> Ints:
    """Return 32 bits for each mocap position and the next, to a tenth of a micrometre."""
    position = segment.mocap.position
    position = position[np.all(np.abs(position) < 1e9, axis=1) & position.any(axis=1)]
    in_mm = segment.mocap.units == "mm"
    counts = np.round(position * (1e4 if in_mm else 1e7)).astype(np.int64)
    return np.asarray((counts[:-1] @ _MIXERS[:3] + counts[1:] @ _MIXERS[3:]) >> 32 & 0xFFFFFFFF)


def _model_mark(segment: Segment) -> str:
    """Return the chain's checksum, or nothing without a model."""
    return model_mark(segment.feedback.chain) if segment.feedback else ""


def model_mark(chain: KinematicChain) -> str:
    """Return the entry of ``calibration_marks`` that stands for a model."""
    return f"{_MODEL}{chain.checksum}"
