"""The launch files' arguments, and how the text that users type becomes checked values."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nino_pose_verify.errors import InputError, did_you_mean
from nino_pose_verify.live.run_folder import LATEST, latest_calibration
from nino_pose_verify.paths import user_path
from nino_pose_verify.report.calibration import CALIBRATION_FILE
from nino_pose_verify.report.identify.names import URDF_FILE
from nino_pose_verify.settings import Settings, fields
from nino_pose_verify.settings.kinds import TEXTS, Spec, specs
from nino_pose_verify.settings.parameter_files import grippers_in, read_parameter_files

#: ``ros2 launch`` passes these on from its own options, or reads them itself.
LAUNCH_OPTIONS = (
    "emulate_tty",
    "launch-prefix",
    "launch-prefix-filter",
    "sigkill_timeout",
    "sigterm_timeout",
)
#: What belongs to the model that identify has made, so that no config may change it.
_OF_A_CORRECTED_ROBOT = (
    *("robot_model", "robot_corrections", "dh_convention", "xacro_args"),
    *fields.names_in(fields.CALIBRATION, fields.RECORD),
)
_SWITCH_WORDS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class Argument:
    """A launch argument. An empty value means that it is not given."""

    name: str
    help: str
    default: str = ""

    @property
    def is_switch(self) -> bool:
        """Whether it takes true or false."""
        return self.default in ("true", "false")


def config_argument(unset: str) -> Argument:
    """Return ``config``, whose default differs between the launch files."""
    return Argument("config", f"Parameter files, with commas between; later ones win. {unset}")


SHARED = (
    Argument(
        "calibration",
        f"A calibration.yaml, or {LATEST} for the newest that a launch has made under output_dir. "
        "It wins over config.",
    ),
    Argument("rqt", "Open rqt with the robot monitor and the error plots.", "false"),
    Argument("rviz", "Open RViz with the verifier's markers.", "false"),
    Argument("aggregator", "Start the diagnostic aggregator, which rqt's monitor needs.", "true"),
    Argument(
        "exit_with_verdict",
        "End with status 0 for PASS, 1 for FAIL, 2 for an error and 3 for INCONCLUSIVE.",
        "false",
    ),
)
CORRECTED = Argument(
    "corrected",
    "The folder that 'nino-verify identify' wrote. Its robot is run and judged, with its "
    "calibration. Its other settings hold where config sets nothing.",
)
RECORD = Argument("record", "Record a bag under output_dir, with the settings beside it.", "false")


def setting_arguments(*settings_classes: type) -> list[Argument]:
    """Return an argument for each setting of the classes."""
    return [Argument(name, _help(spec)) for name, spec in specs(*settings_classes).items()]


def refuse_unknown(names: Iterable[str], declared: Sequence[Argument]) -> None:
    """Raise for a name that is no argument, which launch itself would pass over in silence."""
    known = [argument.name for argument in declared]
    for name in names:
        if name not in (*known, *LAUNCH_OPTIONS):
            raise InputError(
                f"unknown launch argument {name!r}{did_you_mean(name, known)}. "
                "--show-args lists them all."
            )


@dataclass(frozen=True)
class Given:
    """The text of each argument, and the words of the command line."""

    texts: Mapping[str, str]
    command_line: Sequence[str] = ()

    def text(self, name: str) -> str:
        """Return an argument as it was typed."""
        return self.texts.get(name, "")

    def switch(self, name: str) -> bool:
        """Return an argument that is true or false."""
        word = self.text(name).strip().lower()
        if word not in _SWITCH_WORDS:
            raise InputError(f"{name} must be true or false, not {self.text(name)!r}.")
        return _SWITCH_WORDS[word]

    def files(self, name: str) -> list[str]:
        """Return the files of an argument, also those of its repeats, which launch drops."""
        prefix = f"{name}:="
        typed = [word.removeprefix(prefix) for word in self.command_line if word.startswith(prefix)]
        texts = typed if typed[-1:] == [self.text(name)] else [self.text(name)]
        return [path for text in texts for path in _paths(text)]

    def grippers(
        self, default_config: Path | None, *settings_classes: type
    ) -> list[dict[str, Any]]:
        """Return what config, then corrected, calibration and the arguments give each one."""
        known, corrected = specs(*settings_classes), _identified(self.text("corrected"))
        usual = [default_config] if default_config and not corrected else []
        config = [*corrected, *(self.files("config") or usual)]
        typed = {n: _converted(spec, self.text(n)) for n, spec in known.items() if self.text(n)}
        calibrations = self.files("calibration")
        files = [*config, *(each for each in calibrations if each != LATEST)]
        grippers = []
        for name in grippers_in(files, known, typed.get("namespace", "")):
            own = typed | ({"namespace": name} if name else {})
            values = read_parameter_files(config, known, name)
            if corrected:
                of_robot = read_parameter_files(corrected, known, name)
                values = {n: v for n, v in values.items() if n not in _OF_A_CORRECTED_ROBOT}
                values |= {n: v for n, v in of_robot.items() if n in _OF_A_CORRECTED_ROBOT}
            later = [_latest(values | own) if each == LATEST else each for each in calibrations]
            grippers.append(values | read_parameter_files(later, known, name) | own)
        return grippers


def _identified(folder: str) -> list[Path]:
    """Return the parameter file in a folder of identify, if one is given."""
    if not folder:
        return []
    path = user_path(folder)
    if lacking := [n for n in (URDF_FILE, CALIBRATION_FILE) if not (path / n).is_file()]:
        raise InputError(
            f"corrected: there is no {path / lacking[0]}. Give the folder that "
            "'nino-verify identify --out' wrote."
        )
    return [path / CALIBRATION_FILE]


def _latest(values: Mapping[str, Any]) -> Path:
    place = {name: values[name] for name in ("output_dir", "namespace") if name in values}
    if not (file := latest_calibration(Settings.from_values(place))).is_file():
        raise InputError(
            f"calibration:={LATEST}: there is no {file}. Give the output_dir of the launch that "
            "calibrated, or make a calibration with auto_calibrate:=true."
        )
    return file


def _help(spec: Spec) -> str:
    default = list(spec.default) if isinstance(spec.default, tuple) else spec.default
    otherwise = "" if default in (None, "", []) else f" If nothing sets it: {default}."
    return f"{spec.help} Takes {spec.kind.description}.{otherwise}"


def _paths(text: str) -> list[str]:
    try:
        whole = user_path(text).is_file()
    except (OSError, RuntimeError):
        whole = False
    return [text] if whole else list(filter(None, map(str.strip, text.split(","))))


def _converted(spec: Spec, text: str) -> Any:
    text = _unquoted(text)
    if not text and not isinstance(spec.default, str):
        return spec.default
    if spec.kind is TEXTS:
        # A comma separates entries, except between the single letters of an axis map.
        words = re.split(r"\s+|,(?![-+]?[xyz]\b)", text.strip("[] "))
        return spec.convert([_unquoted(word) for word in words if word])
    return spec.convert(text)


def _unquoted(text: str) -> str:
    """Drop enclosing quotes: ``''`` is the only way to type an empty value for ros2 launch."""
    quoted = re.fullmatch(r"'([^']*)'|\"([^\"]*)\"", text)
    return text[1:-1] if quoted else text
