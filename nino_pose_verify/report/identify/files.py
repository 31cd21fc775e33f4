"""The files that an identification leaves."""

from collections.abc import Mapping
from pathlib import Path

from nino_pose_verify.data.identification_results import IdentificationResult
from nino_pose_verify.formats.models.corrections import format_corrections
from nino_pose_verify.formats.models.dh_table import format_dh_table
from nino_pose_verify.formats.models.urdf import parse_urdf
from nino_pose_verify.formats.models.urdf_writer import corrections_for_urdf, format_urdf
from nino_pose_verify.formats.output import all_or_none, claim_folder, write_text, write_whole
from nino_pose_verify.formats.result_folder import DOCUMENT_FILE
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.paths import user_path
from nino_pose_verify.pipeline.marks import model_mark
from nino_pose_verify.report.calibration import CALIBRATION_FILE, settings_file
from nino_pose_verify.report.files import write_json
from nino_pose_verify.report.identify.document import identification_document
from nino_pose_verify.report.identify.names import CORRECTIONS_FILE, DH_FILE, FILES, URDF_FILE
from nino_pose_verify.report.identify.page import identification_html
from nino_pose_verify.report.identify.sentences import headline
from nino_pose_verify.report.terminal import REPORT_FILE
from nino_pose_verify.settings.fields import CAMERA_FILES, NEVER_SAVED, OUTPUT
from nino_pose_verify.settings.kinds import changed_values, specs

#: These are for a model that the file no longer names, or for one recording. The last two narrow
#: what a PASS means, which is for the user to say each time.
_NOT_CARRIED = (
    *("dh_convention", "xacro_args", "sheet", "mocap_sheet", "mocap_clock_offset_s"),
    *("judged_pose", NEVER_SAVED),
)


def claim(folder: str | Path) -> Path:
    """Create the folder if need be, and refuse it if it holds a file that would be replaced."""
    return claim_folder(folder, FILES)


def write_identification(results: Mapping[str, IdentificationResult], folder: Path) -> None:
    """Write the files for one gripper or several into a claimed folder, all or none.

    May raise OSError.
    """
    first = next(iter(results.values()))
    written = parse_urdf(urdf := format_urdf(first.model))
    corrections = corrections_for_urdf(first.corrections, first.model, written)
    with all_or_none(folder) as draft:
        write_whole(draft / URDF_FILE, [urdf])
        write_text(draft / CORRECTIONS_FILE, format_corrections(corrections, URDF_FILE))
        sections = (_calibration_file(each, written) for each in results.values())
        write_text(draft / CALIBRATION_FILE, "".join(sections))
        if first.dh_table:
            given = first.calibration.settings.robot_model
            write_text(draft / DH_FILE, format_dh_table(first.dh_table, given))
        write_json(draft / DOCUMENT_FILE, identification_document(results))
        write_text(draft / REPORT_FILE, identification_html(results, folder))


def _calibration_file(result: IdentificationResult, model: RobotModel) -> str:
    """Return all that a new recording needs. The model's files are named as its neighbours."""
    written = model.chain(result.chain.target, result.chain.source)
    fitted, mark = result.calibration.settings, model_mark(written)
    kind = mark.partition("=")[0]
    others = [each for each in fitted.calibration.marks if each.partition("=")[0] != kind]
    settings = fitted.replace(
        robot_model=URDF_FILE,
        robot_corrections=CORRECTIONS_FILE if result.improved else "",
        gripper_frame=written.source,
        **{n: user_path(file).absolute() for n in CAMERA_FILES if (file := getattr(fitted, n))},
        calibration_marks=(mark, *others),
    )
    carried = [
        name
        for name in changed_values(settings)
        if name not in _NOT_CARRIED and specs(settings)[name].group != OUTPUT
    ]
    return settings_file(settings, "identify", headline(result), carried)
