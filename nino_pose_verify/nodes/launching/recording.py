"""A bag of what verification reads, with all that someone else needs to verify it."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from nino_pose_verify.data.pose_types import POSE_TYPES
from nino_pose_verify.data.recording import absolute
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.bags.topics import robot_topics
from nino_pose_verify.formats.messages.decode import info_topic
from nino_pose_verify.formats.output import write_text
from nino_pose_verify.formats.run_folders import copy_files
from nino_pose_verify.live.run_folder import RunFolder
from nino_pose_verify.settings.fields import NEVER_SAVED, Settings
from nino_pose_verify.settings.kinds import TOPIC, specs
from nino_pose_verify.settings.parameter_files import format_parameter_file, read_parameter_files

BAG, SETTINGS_FILE = "bag", "settings.yaml"

#: rosbag2 keeps 10 messages a topic, which loses mocap frames in any pause of 50 ms.
_QUEUED = {"history": "keep_last", "depth": 4000}
LATCHED = {**_QUEUED, "reliability": "reliable", "durability": "transient_local"}
RELIABLE = {**_QUEUED, "reliability": "reliable", "durability": "volatile"}
_BEST_EFFORT = {**_QUEUED, "reliability": "best_effort", "durability": "volatile"}


def recorded_topics(grippers: Sequence[Settings]) -> dict[str, Mapping[str, Any]]:
    """Return the topics that verification reads, each with a QoS that hears any publisher."""
    topics: dict[str, Mapping[str, Any]] = {}
    for settings in grippers:
        tf_static, _, description = robot_topics(settings.tf_topic)
        named = (getattr(settings, n) for n, spec in specs(settings).items() if spec.kind is TOPIC)
        topics |= dict.fromkeys(map(absolute, filter(None, named)), _BEST_EFFORT)
        topics |= dict.fromkeys((tf_static, description), LATCHED)
        if camera := absolute(settings.camera_topic):  # So many pictures would fill the memory.
            topics |= {each: {**_BEST_EFFORT, "depth": 30} for each in (camera, info_topic(camera))}
    return topics


def recorder_qos(grippers: Sequence[Settings]) -> str:
    """Return rosbag2's QoS file, under which the recorder hears what the nodes hear."""
    return yaml.safe_dump({topic: {**qos} for topic, qos in recorded_topics(grippers).items()})


def record_command(
    bag: Path, grippers: Sequence[Settings], qos_file: Path, *, knows_types: bool = True
) -> list[str]:
    """Return the command. Until calibrations prove the pairing, every pose topic is recorded.

    Humble has no --topics and Jazzy deprecates a plain list, so a regex names the topics.
    Humble cannot choose by type either, so there all is recorded if mocap is not named.
    """
    unnamed = any(
        not (each.mocap_topic or each.mocap_frame or each.camera_topic) for each in grippers
    )
    chosen = ["--regex", f"^({'|'.join(recorded_topics(grippers))})$"]
    if knows_types and (unnamed or any(each.calibration.lacks_frames for each in grippers)):
        chosen += ["--topic-types", *POSE_TYPES, "--exclude-regex", "/pose_(sampler|verifier)/"]
    elif unnamed:
        chosen = ["--all"]
    return [
        *("ros2", "bag", "record", "--output", str(bag), *chosen),
        *("--qos-profile-overrides-path", str(qos_file)),
    ]


class RecordingFolder:
    """A new folder that holds the settings and the robot models, and is to hold the bag."""

    def __init__(self, grippers: Sequence[Settings], within: Path | None = None) -> None:
        self._several = len(grippers) > 1
        of_motion = all(each.judged_claim == "motion" for each in grippers)
        self._claim = ["--judged-claim", "motion"] * of_motion
        run_folder = RunFolder(
            grippers[0].replace(namespace="") if self._several else grippers[0],
            "recording",
            within=within,
        )
        try:
            self.path = run_folder.made()
            self._values = {each.namespace: self._portable(each) for each in grippers}
            self._write()
        except OSError as error:
            raise InputError(run_folder.explain(error)) from None

    @property
    def verify_command(self) -> str:
        """The command that verifies the bag."""
        bag, settings = str(self.path / BAG), str(self.path / SETTINGS_FILE)
        return shlex.join(["nino-verify", "verify", bag, "--config", settings, *self._claim])

    def add_calibration(self, namespace: str, file: Path) -> None:
        """Put a calibration that the run made into the settings. May raise OSError."""
        self._values[namespace] |= read_parameter_files([file], specs(Settings))
        self._write()

    def _write(self) -> None:
        comment = (
            "The settings under which the bag beside this file was recorded. To verify it:\n"
            f"  nino-verify verify {BAG} --config {SETTINGS_FILE}"
        )
        sections = [
            format_parameter_file(values, [comment] * (not i), namespace * self._several)
            for i, (namespace, values) in enumerate(self._values.items())
        ]
        write_text(self.path / SETTINGS_FILE, "".join(sections))

    def _portable(self, settings: Settings) -> dict[str, Any]:
        """Return the settings with copies of their files."""
        prefix = f"{settings.namespace.replace('/', '_')}_" * self._several
        values = settings.as_dict() | copy_files(settings, self.path, prefix)
        del values["output_dir"], values[NEVER_SAVED]
        return values
