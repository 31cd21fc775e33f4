"""Where the files of one launch go, and what is written and said once its processes have ended."""

import json
from collections.abc import Sequence
from pathlib import Path

from nino_pose_verify.data.results import VerificationResult
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.output import write_text
from nino_pose_verify.formats.result_folder import DOCUMENT_FILE
from nino_pose_verify.formats.run_folders import runs_in
from nino_pose_verify.live.run_folder import LATEST, SHARED_VARIABLE, RunFolder
from nino_pose_verify.nodes.launching.recording import BAG, RecordingFolder
from nino_pose_verify.report.calibration import CALIBRATION_FILE
from nino_pose_verify.report.exit_status import EXIT_BAD_INPUT, worst_status
from nino_pose_verify.report.grippers import GripperResults, overview, write_joint_results
from nino_pose_verify.report.terminal import REPORT_FILE
from nino_pose_verify.settings import Settings


class Visit:
    """Makes folders, so it comes after all other checks. Several grippers share one."""

    def __init__(self, grippers: Sequence[Settings], scratch: Path, *, record: bool) -> None:
        self.grippers = grippers
        self._shared = _shared_folder(grippers) if len(grippers) > 1 else None
        self.environment = {SHARED_VARIABLE: str(self._shared or "")}
        """That of each node."""
        self.recording = RecordingFolder(grippers, self._shared) if record else None
        self.links = {each.namespace: scratch / f"run_{i}" for i, each in enumerate(grippers)}
        """Where each verifier links to its folder."""

    def conclude(self) -> tuple[list[str], int]:
        """Write what the grippers share. Return the last lines, and the verdict's exit status."""
        folders = {name: link.resolve() for name, link in self.links.items()}
        lines, calibration, broken = list[str](), None, False
        try:
            calibration = self._keep_calibrations(folders)
            if self._shared:
                results = _results(folders)
                lines += [f"{name}: {line}" for name, line in overview(results).items()]
                write_joint_results(results, self._shared)
        except OSError as error:
            lines.append(
                f"cannot write {error.filename or 'the results'} ({error.strerror}). Free some "
                "space. 'nino-verify verify' on the run's folder gives the report."
            )
            broken = True
        if calibration:
            lines.append(f"To use this calibration again: calibration:={LATEST}")
        if self.recording and (self.recording.path / BAG).is_dir():
            lines.append(f"To verify the bag again: {self.recording.verify_command}")
            lines.append(f"Bag: {self.recording.path / BAG}")
        if (report := (self._shared or next(iter(folders.values()))) / REPORT_FILE).is_file():
            lines.append(f"Report: {report}")
        return lines, EXIT_BAD_INPUT if broken else worst_status(map(_verdict, folders.values()))

    def _keep_calibrations(self, folders: dict[str, Path]) -> Path | None:
        """Return one file with the calibrations that the run made, and add them to a recording."""
        files = {name: folder / CALIBRATION_FILE for name, folder in folders.items()}
        made = {name: file for name, file in files.items() if file.is_file()}
        if self.recording:
            for name, file in made.items():
                self.recording.add_calibration(name, file)
        if not (made and self._shared):
            return next(iter(made.values()), None)
        texts = (file.read_text("utf-8") for file in made.values())
        write_text(self._shared / CALIBRATION_FILE, "".join(texts))
        return self._shared / CALIBRATION_FILE


def _shared_folder(grippers: Sequence[Settings]) -> Path:
    if len({each.output_dir for each in grippers}) > 1:
        raise InputError("the grippers share one folder. Set output_dir once, in the section /**.")
    folder = RunFolder(grippers[0].replace(namespace=""), "grippers", is_run=True)
    try:
        return folder.made()
    except OSError as error:
        raise InputError(folder.explain(error)) from None


def _results(folders: dict[str, Path]) -> GripperResults:
    from nino_pose_verify.api import verify

    results: dict[str, VerificationResult | str] = {}
    for name, folder in folders.items():
        try:
            results[name] = verify(folder) if runs_in(folder) else "its verifier left no run."
        except InputError as error:
            results[name] = str(error)
    return results


def _verdict(folder: Path) -> str | None:
    """Return the verdict that a verifier wrote, if it did."""
    try:
        return str(json.loads((folder / DOCUMENT_FILE).read_bytes())["verdict"])
    except OSError:
        return None
