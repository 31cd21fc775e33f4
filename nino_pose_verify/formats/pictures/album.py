"""The pictures of a live run on disk as they come, with the posture table that names them."""

import csv
import io
from collections.abc import Callable
from pathlib import Path

import numpy as np

from nino_pose_verify.camera.opencv import opencv
from nino_pose_verify.camera.rests import Rest
from nino_pose_verify.data.recording import Recording
from nino_pose_verify.formats.output import write_whole
from nino_pose_verify.formats.tables.cells import spreadsheet_text
from nino_pose_verify.formats.tables.reader import POSTURES_FILE
from nino_pose_verify.formats.tape import Tape
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.pipeline.robot.side import RobotSide

PICTURES = "pictures"
_REPORTED = [*(f"robot_{axis}_m" for axis in "xyz"), *(f"robot_q{axis}" for axis in "xyzw")]


class Album:
    """``folder`` returns the run's folder, or raises OSError."""

    def __init__(self, folder: Callable[[], Path]) -> None:
        self.error: OSError | None = None
        """Why the latest picture is not on disk, if it is not."""
        self._folder, self._count, self._tables = folder, 0, 0
        self._rows: list[dict[str, object]] = []
        self.tape = Tape(folder)
        """Holds what a table cannot: the robot's description, and where its model stands."""
        self._anchor: Floats | None = None

    def add(self, rest: Rest, robot: RobotSide) -> str:
        """Save a rest, and return its name. A picture in which the board moved gets no cell."""
        self._count += 1
        name, sample = f"picture {self._count}", rest.sample
        row: dict[str, object] = {"name": name, "image": ""}
        row |= dict(zip(_REPORTED, sample.poses.as_values()[0].tolist(), strict=True))
        if (arm := robot.feedback.arm) and sample.joints is not None:
            q, feedback = sample.joints, robot.feedback
            if feedback.corrected_joints:  # Whoever reads the table corrects them.
                q = feedback.uncorrected.at(arm.chain, sample.stamps_ns, robot.settings)
            if self._places(rest, robot):
                for joint, value in zip(arm.chain.joints, q[0].tolist(), strict=True):
                    row[f"{joint.name}_{'rad' if joint.angular else 'm'}"] = value
        self._rows.append(row)
        try:
            if rest.frame and rest.shot:
                file = f"{PICTURES}/{self._count:04}.png"
                (self._folder() / PICTURES).mkdir(exist_ok=True)
                png = opencv().imencode(".png", rest.frame.grey())[1].tobytes()
                write_whole(self._folder() / file, [png])
                row["image"] = "" if rest.shot.moved else file
            write_whole(self._folder() / POSTURES_FILE, [self._table()], durable=True)
            self.error = None
        except OSError as error:
            self.error = error.with_traceback(None)
        return name

    def _places(self, rest: Rest, robot: RobotSide) -> bool:
        """Return whether the model stands where it did at the first rest, which goes on tape."""
        if (X_WA := rest.sample.anchor) is None or (arm := robot.feedback.arm) is None:
            return True
        if self._anchor is None and np.isfinite(X_WA).all():
            self._anchor, link = X_WA, (robot.settings.compared_frame, arm.anchor)
            edge = Transforms(*link, np.zeros(1, np.int64), X_WA[:, :3], X_WA[:, 3:], static=True)
            self.tape.append(Recording("", "bag", [edge]))
        return self._anchor is not None and np.allclose(X_WA, self._anchor)

    def restart(self) -> None:
        """Begin a new table. The one so far gets a number."""
        rows, self._rows = self._rows, []
        self._tables += bool(rows)
        try:
            if rows:
                table = self._folder() / POSTURES_FILE
                table.rename(table.with_stem(f"{table.stem}_{self._tables}"))
        except OSError as error:
            self.error = error.with_traceback(None)

    def _table(self) -> bytes:
        text, names = io.StringIO(), dict.fromkeys(name for row in self._rows for name in row)
        writer = csv.DictWriter(text, names, lineterminator="\n")
        writer.writerow({name: spreadsheet_text(name) for name in names})
        writer.writerows(self._rows)
        return text.getvalue().encode()
