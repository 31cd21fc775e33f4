"""The one reader of tables, which recognises each format by its content."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from nino_pose_verify.data.recording import Recording
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.tables.cells import Sheet, read_sheet
from nino_pose_verify.formats.tables.layouts.motive import is_motive, read_motive
from nino_pose_verify.formats.tables.layouts.ndi import as_plain_table, ndi_header
from nino_pose_verify.formats.tables.layouts.qualisys import is_qualisys, read_qualisys
from nino_pose_verify.formats.tables.layouts.sampler import POSES_FILE, is_recording, read_recording
from nino_pose_verify.formats.tables.layouts.trc import is_trc, read_trc
from nino_pose_verify.formats.tables.layouts.vicon import is_vicon, read_vicon
from nino_pose_verify.formats.tables.plain.header_row import find_header
from nino_pose_verify.formats.tables.plain.reader import read_plain_table
from nino_pose_verify.settings import Settings

POSTURES_FILE = "postures.csv"
#: What recognises each instrument's export by its first rows, and what reads it.
EXPORTS = (
    (is_motive, read_motive),
    (is_vicon, read_vicon),
    (is_qualisys, read_qualisys),
    (is_trc, read_trc),
)


def open_sheet(path: str | Path, settings: Settings, prefix: str = "") -> Sheet:
    """Return the lines of a table, or of the one in the folder of a sampler or of a camera's run.

    With the ``prefix`` ``mocap_``, it goes by ``mocap_sheet`` and ``mocap_columns``.
    """
    if Path(path).is_dir():
        folder = path
        path = max((Path(folder) / name for name in (POSES_FILE, POSTURES_FILE)), key=Path.exists)
        if not path.exists():
            raise InputError(f"the folder {folder} holds no bag and no {POSES_FILE}. Name a file.")
    return read_sheet(path, getattr(settings, f"{prefix}sheet"), prefix)


def read_sheet_as(
    sheet: Sheet, settings: Settings, *, joints: Collection[str] = (), joints_suffice: bool = False
) -> Recording:
    """Read a mocap export, a pose or posture table, or a sampler's recording.

    The sheet stays as it is. ``joints`` are those of the robot's model, and with ``joints_suffice``
    the table need hold no position.
    """
    sheet = replace(sheet, notes=[*sheet.notes], reading=[], applied={*sheet.applied}, units={})
    if is_recording(sheet):
        return read_recording(sheet)
    head = sheet.head()
    if read_export := next((read for is_one, read in EXPORTS if is_one(head)), None):
        recording = read_export(sheet, settings)
    else:
        if ports := ndi_header(head):
            sheet = as_plain_table(sheet, ports)
        header = find_header(sheet, settings, joints, joints_suffice=joints_suffice)
        recording = read_plain_table(sheet, header, settings)
        return replace(recording, applied=recording.applied | {"table_kind"})
    if recording.streams and not len(recording.streams[0]):
        raise sheet.error("the export has no frames. Export it again.")
    return recording
