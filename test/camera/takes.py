"""Rendered takes, and what is true of them."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.camera_lab import Arm, Lab, Print, values
from nino_pose_verify import Settings
from nino_pose_verify.remarks import within

LAB = Lab(Arm(0.2), board=Print(bow_m=0.0002))
LIMITS = {"position_tolerance_m": 0.005, "orientation_tolerance_deg": 2.0}


@dataclass
class Take:
    lab: Lab
    folder: Path
    true: np.ndarray
    reported: np.ndarray

    @classmethod
    def of(cls, lab, folder, count=16, seed=0, **more):
        more = {"square_uncertainty_m": 0.000015, "placed_within_deg": 0.2} | more
        return cls(lab, folder, *lab.record(folder, count, seed, **more))

    @property
    def table(self):
        return self.folder / "postures.csv"

    @property
    def true_p95_m(self):
        return np.percentile(np.linalg.norm((self.true - self.reported)[:, :3, 3], axis=1), 95)

    def settings(self, **more):
        side = {"camera_on": "gripper"} if self.lab.on_gripper else {}
        return Settings(**{"board": self.folder / "board.yaml", **LIMITS, **side, **more})

    def with_model(self, **more):
        return self.settings(robot_model=self.folder / "robot.urdf", gripper_frame="hand", **more)

    def from_paper(self, **more):
        """Return settings with the true frames."""
        sheet = {"reference_board": self.folder / "reference_board.yaml"} if self.lab.sheet else {}
        frames = {"mocap_in_reference": values(self.lab.X_WS)}
        frames["gripper_in_body"] = values(np.linalg.inv(self.lab.X_GB))
        return self.settings(**sheet | frames | more)

    def edit(self, change):
        """Write the table anew, after a change to its rows, of which the first is the header."""
        rows = [*csv.reader(self.table.read_text().splitlines())]
        with self.table.open("w", newline="") as file:
            csv.writer(file).writerows(change(rows) or rows)


def said(result):
    """Return the fields of each note and reason, by its code."""
    return {r.code: r.fields for r in within([*result.notes, *getattr(result, "reasons", ())])}
