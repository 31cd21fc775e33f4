"""The one reader of text tables, which recognises each format by its content."""

from pathlib import Path

from nino_pose_verify.data.recording import Recording
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.tables.cells import read_sheet
from nino_pose_verify.formats.tables.layouts.header_row import find_header
from nino_pose_verify.formats.tables.layouts.motive import is_motive, read_motive
from nino_pose_verify.formats.tables.layouts.plain import read_plain_table
from nino_pose_verify.formats.tables.layouts.qualisys import is_qualisys, read_qualisys
from nino_pose_verify.formats.tables.layouts.sampler import POSES_FILE, is_recording, read_recording
from nino_pose_verify.formats.tables.layouts.vicon import is_vicon, read_vicon
from nino_pose_verify.settings import Settings


def read_table(path: str | Path, settings: Settings) -> Recording:
    """Read a mocap export, a pose or posture table, or a sampler recording or its folder.

    Of the settings, only ``time_units``, ``angle_units`` and ``euler_order`` are applied here.
    """
    if Path(path).is_dir():
        folder, path = path, Path(path) / POSES_FILE
        if not path.exists():
            raise InputError(f"the folder {folder} holds no bag and no {POSES_FILE}. Name a file.")
    sheet = read_sheet(path)
    if is_recording(sheet):
        return read_recording(sheet)
    head = sheet.head()
    if is_motive(head):
        recording = read_motive(sheet, settings)
    elif is_vicon(head):
        recording = read_vicon(sheet, settings)
    elif is_qualisys(head):
        recording = read_qualisys(sheet)
    else:
        recording = read_plain_table(sheet, find_header(sheet), settings)
    if recording.streams and not len(recording.streams[0]):
        raise sheet.error("the export has no frames. Export it again.")
    return recording
