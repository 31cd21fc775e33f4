"""Three public recordings, identified on four fifths of their rows and verified on the rest."""

from __future__ import annotations

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from bench.trust_arm import Floats
from nino_pose_verify import Settings, identify, verify

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data"
FOLDS = 5


@dataclass(frozen=True)
class PublicSet:
    """Joints in radians, and then a marker's position in metres."""

    joints: list[str]
    rows: Floats
    settings: dict[str, str]
    target_mm: float

    def write(self, path: Path, rows: Floats) -> Path:
        """Write some of the rows as a posture table."""
        np.savetxt(path, rows, "%.9g", ",", header=",".join([*self.joints, *"xyz"]), comments="")
        return path


def public_sets() -> dict[str, PublicSet]:
    """Return the sets, with positions only, as the published figures take them."""
    names, rows = _read("talos/left_arm_postures.csv")
    hand_m = Rotation.from_quat(rows[:, 13:17]).inv().apply(rows[:, 17:20] - rows[:, 10:13])
    model = _urdf("talos/talos_full_v2.urdf", "arm_left_7_link")
    sets = {"TALOS": PublicSet(names[1:10], np.hstack([rows[:, 1:10], hand_m]), model, 1.05)}

    names, rows = _read("motoman/updated_leica.csv")
    model = {"robot_model": str(FOLDER / "motoman/dh_right_arm.csv"), "dh_convention": "standard"}
    sets["Motoman"] = PublicSet(names[1:8], np.delete(rows[:, 1:11], 12, axis=0), model, 1.55)

    names, rows = _ur10e("postures.csv")
    sets["UR10e"] = PublicSet(names, rows, _urdf("ur10e/robot.urdf", "wrist_3_link"), 0.40)
    return sets


def held_out_mm(data: PublicSet, scratch: Path) -> Floats:
    """Return the RMSE with the corrections and with robot.urdf alone. Fold i is rows i mod 5."""
    folds, squares = np.arange(len(data.rows)) % FOLDS, np.zeros(2)
    for fold in range(FOLDS):
        seen = data.write(scratch / "seen.csv", data.rows[folds != fold])
        unseen = data.write(scratch / "unseen.csv", data.rows[folds == fold])
        identify(seen, Settings(**data.settings), out=scratch / str(fold))
        full = Settings.load(scratch / str(fold) / "calibration.yaml")
        for i, settings in enumerate((full, full.replace(robot_corrections=""))):
            result = verify(unseen, settings)
            assert result.samples.compared == np.sum(folds == fold)
            squares[i] += result.samples.compared * result.position_error_m.rmse**2
    return 1000 * np.sqrt(squares / len(folds))


def other_side_mm(data: PublicSet, scratch: Path) -> list[float]:
    """Return the UR10e's RMSE on its other side, and back from there, with the corrections."""
    paths = [
        data.write(scratch / name, _ur10e(name)[1]) for name in ("postures.csv", "other_side.csv")
    ]
    found = []
    for seen, unseen in (paths, paths[::-1]):
        identify(seen, Settings(**data.settings), out=(out := scratch / seen.stem))
        found.append(
            1000 * verify(unseen, Settings.load(out / "calibration.yaml")).position_error_m.rmse
        )
    return found


def _ur10e(name: str) -> tuple[list[str], Floats]:
    names, rows = _read(f"ur10e/{name}", ";")
    return names[7:13], np.hstack([rows[:, 7:13], rows[:, 14:20:2] / 1000])


def _urdf(name: str, gripper: str) -> dict[str, str]:
    frames = {"reference_frame": "base_link", "gripper_frame": gripper}
    return {"robot_model": str(FOLDER / name), **frames}


def _read(name: str, delimiter: str = ",") -> tuple[list[str], Floats]:
    header, *rows = csv.reader((FOLDER / name).read_text().splitlines(), delimiter=delimiter)
    return header, np.array([[cell.replace(",", ".") for cell in row] for row in rows], float)
