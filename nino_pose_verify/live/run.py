"""What a verifier's run has with any instrument, and what its node and statuses ask of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from nino_pose_verify.data.calibration_results import CalibrationResult
from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.recording import Recording
from nino_pose_verify.data.results import OWN_TF, Finding, VerificationResult
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.run_folders import copy_files, save_settings
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.live.own_tf import OwnTf
from nino_pose_verify.live.pauses import Pauses
from nino_pose_verify.live.run_folder import RunFolder
from nino_pose_verify.live.status import Level, Status
from nino_pose_verify.live.verdict import Judgement
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.remarks import remark
from nino_pose_verify.remarks.instruments import Instrument
from nino_pose_verify.settings.fields import VERDICT_SETTINGS, Settings
from nino_pose_verify.verdict.live_run import change_note

#: Is told whether a service has done its work, and what to say.
Answer = Callable[[bool, str], None]
#: The share of a good motion that has been made, and what to do for the rest.
Progress = tuple[float, tuple[str, ...]]


class Run(ABC):
    """A method that returns work returns it for another thread, with the data as it is now."""

    instrument: Instrument
    """``mocap`` or ``camera``, which is also the name of its status."""
    first_step: str
    """What to do for a calibration."""

    def __init__(
        self,
        settings: Settings,
        folder: RunFolder,
        pipeline: Pipeline,
        on_reset: Callable[[], None] = lambda: None,
    ) -> None:
        self.settings, self.folder, self.pipeline = settings, folder, pipeline
        self.pauses = Pauses()
        self.inputs: dict[str, str] = {}
        """Where the data comes from."""
        self.obstacles: dict[str, str] = {}
        """Why samples are or were refused or not judged, by the part that says so."""
        self._on_reset, self._calibration_note = on_reset, ""
        self._changes: list[str] = []
        self.refits_origin = False
        """Whether the origin is being fitted anew, to the motion since that was asked for."""
        self._copies: dict[str, Any] | None = None
        self._saved: Settings | None = None
        self._own_tf = OwnTf()
        self._save_settings()

    @property
    def awaits_calibration(self) -> bool:
        """Whether nothing is judged, because the frames or the delay are yet to be fitted."""
        return self.refits_origin or (
            self.settings.auto_calibrate
            and self.settings.calibration.needs_fit
            and not self._calibration_note
        )

    @property
    def kept(self) -> list[str]:
        """What a fit leaves as it is."""
        if self.refits_origin:
            return ["gripper_in_body", "mocap_delay_s"]
        return self.settings.calibration.surveyed

    def add(self, chunk: Recording) -> None:
        """Take what has arrived."""
        self.pipeline.add(chunk := self.pauses.admit(chunk))
        self._keep_raw(chunk)
        robot = self.pipeline.robot
        if robot.feedback.corrector and (model := robot.feedback.model) and not robot.judges_model:
            links = robot.edges.above(self.settings.gripper_frame) & {*model.links}
            if frame := self._own_tf.frame(chunk.transforms, links):
                self.obstacles.setdefault(OWN_TF, remark("own_tf", frame=frame))

    def change_settings(self, values: Mapping[str, Any]) -> None:
        """Judge the whole run by other verdict settings. Raises InputError for a bad value."""
        old, self.settings = self.settings, self.settings.replace(**values)
        for name in values:
            if (value := getattr(self.settings, name)) != getattr(old, name):
                self._changes.append(change_note(name, old, value, len(self)))
        self._save_settings()
        self._judge_afresh()

    def reset(self, *, keep_raw: bool = False) -> int:
        """Drop the samples so far, and return how many there were."""
        dropped = len(self)
        self._restart(keep_raw)
        self.pipeline.reset()
        self.pauses.forget()
        self._changes, self.obstacles = [], {}
        self._judge_afresh()
        self._on_reset()
        return dropped

    def refit_origin(self) -> None:
        """Start the run again, and judge nothing until the origin has been fitted to new motion."""
        if self.settings.calibration.lacks_frames:
            raise InputError("there is no calibration to keep the rest of. Call ~/calibrate.")
        self.refits_origin = True
        self.reset()

    def recalibrate(self, fitted: Settings) -> None:
        """Start the run again with a new calibration. Only a first one leaves nothing in doubt."""
        is_first = self.awaits_calibration or self.settings.calibration.needs_fit
        self.settings = fitted.replace(**{n: getattr(self.settings, n) for n in VERDICT_SETTINGS})
        self.pipeline.recalibrate(self.settings)
        self.refits_origin = False
        self._calibration_note = remark("calibrated_before", samples=self.reset(keep_raw=is_first))
        self._save_settings()

    def files_status(self) -> Status:
        """Make the folder, and return whether the results could be written there now."""
        error = self.folder.write_error() or self._save_settings() or self._write_error
        values = {"folder": self.folder, "samples_kept": len(self)}
        if error:
            message = f"{self.folder.explain(error)} Verification goes on in memory."
            return Status(Level.ERROR, message, values)
        return Status(Level.OK, f"results go to {self.folder}", values)

    def _save_settings(self) -> OSError | None:
        """Keep the settings in the folder, so that commands need no others. Return any error."""
        try:
            if self._saved is not self.settings:
                self._copies = self._copies or copy_files(self.settings, self.folder.made())
                save_settings(self.settings, self._copies, self.folder.made())
                self._saved = self.settings
        except OSError as error:
            return error
        return None

    @property
    def _own_notes(self) -> tuple[str, ...]:
        return tuple(filter(None, (self._calibration_note, self.pauses.note, *self._changes)))

    @abstractmethod
    def __len__(self) -> int:
        """The count of samples so far."""

    @property
    @abstractmethod
    def judgement(self) -> Judgement | None:
        """The verdict so far."""

    @property
    @abstractmethod
    def is_outdated(self) -> bool:
        """Whether samples that may overturn a pass have long been waiting to be judged."""

    @property
    @abstractmethod
    def findings(self) -> tuple[Finding, ...]:
        """The likely causes so far."""

    @abstractmethod
    def advance(self) -> Comparison:
        """Return the rows that can now be decided, and keep the background work going."""

    @abstractmethod
    def tidy(self) -> None:
        """Do what is due about once a second."""

    @abstractmethod
    def at_rest(self, rows: Comparison) -> tuple[Floats, Floats]:
        """Return the position and orientation error of each hold among the newest rows."""

    @abstractmethod
    def capture(self, answer: Answer) -> None:
        """Measure the next posture that the robot holds."""

    @abstractmethod
    def progress(self) -> Callable[[], Progress]:
        """Return the work of telling how near a calibration is."""

    @abstractmethod
    def calibration(self) -> Callable[[], CalibrationResult]:
        """Return the work of a fit, which leaves what is `kept`."""

    @abstractmethod
    def interim_report(self) -> Callable[[], tuple[VerificationResult, Path]]:
        """Return the work of writing the results so far into a new folder."""

    @abstractmethod
    def conclude(self) -> tuple[VerificationResult, OSError | None]:
        """Judge the whole run and write the results. Return them, and why they are not written."""

    @property
    @abstractmethod
    def _write_error(self) -> OSError | None:
        """Why the latest samples are not on disk, if they are not."""

    @abstractmethod
    def _keep_raw(self, chunk: Recording) -> None:
        """Save what a later fit needs of a chunk."""

    @abstractmethod
    def _restart(self, keep_raw: bool) -> None:
        """Leave the samples so far out of the run. Their raw data may stay for later fits."""

    @abstractmethod
    def _judge_afresh(self) -> None:
        """Forget the verdict so far."""
