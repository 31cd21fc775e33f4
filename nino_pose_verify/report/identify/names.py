"""The files of an identification: their names, what each is for, and how to use them."""

import shlex
from pathlib import Path

from nino_pose_verify.data.identification_results import IdentificationResult
from nino_pose_verify.formats.models.reader import is_xacro
from nino_pose_verify.formats.result_folder import DOCUMENT_FILE
from nino_pose_verify.formats.run_folders import OWN_SETTINGS_FILE
from nino_pose_verify.report.calibration import CALIBRATION_FILE, verify_command
from nino_pose_verify.report.next_step import LAB_LAUNCH
from nino_pose_verify.report.terminal import REPORT_FILE

URDF_FILE, DH_FILE, CORRECTIONS_FILE = "robot.urdf", "robot_dh.csv", "corrections.yaml"
FILES = (URDF_FILE, DH_FILE, CORRECTIONS_FILE, CALIBRATION_FILE, DOCUMENT_FILE, REPORT_FILE)


def purposes(result: IdentificationResult) -> dict[str, str]:
    """Return what each file that is written holds, by its name."""
    improved, given = result.improved, result.calibration.settings.robot_model
    change = "with corrected joints" if improved else "unchanged"
    source = "Your URDF" if given else "The recording's robot description"
    if result.calibration.settings.dh_convention and not isinstance(result.model.document, str):
        source = "Your DH table as a URDF"
    elif given and is_xacro(given):
        source = "Your xacro file expanded to a plain URDF"
    said = {URDF_FILE: f"{source}, {change}"}
    if table := result.dh_table:
        said[DH_FILE] = f"Your {table.convention} DH table, {'corrected' if improved else change}"
    return said | {
        CORRECTIONS_FILE: "What a URDF cannot hold, for the node joint_corrector"
        if improved
        else "Empty, since there is nothing to apply",
        CALIBRATION_FILE: "The frames, the model's files and your settings, for verify",
        DOCUMENT_FILE: "Every figure, for programs",
        REPORT_FILE: "The plots, and every fitted value with its interval",
    }


def is_of_live_run(result: IdentificationResult) -> bool:
    """Return whether the last input was a verifier's folder."""
    return (Path(str(result.inputs[-1]["input"])) / OWN_SETTINGS_FILE).is_file()


def next_command(result: IdentificationResult, folder: Path) -> str:
    """Return the command that tests the model in ``folder`` on a new recording."""
    if is_of_live_run(result):
        claim = ["judged_claim:=motion"] * (result.calibration.settings.judged_claim == "motion")
        return " ".join([LAB_LAUNCH, shlex.quote(f"corrected:={folder}"), *claim])
    export = any(each.get("mocap") for each in result.inputs)
    config = ["--config", str(folder / CALIBRATION_FILE)]
    return verify_command(result.calibration, config, export=export)
