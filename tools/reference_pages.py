"""Write the reference pages of settings and of commands, from their definitions in the package."""

import itertools
import re
from collections import defaultdict
from pathlib import Path

from nino_pose_verify.cli.help import arguments, as_typed, meaning, usage
from nino_pose_verify.cli.main import COMMANDS, command_parser
from nino_pose_verify.settings import kinds
from nino_pose_verify.settings.calibration import IDENTITY
from nino_pose_verify.settings.fields import MOST_USUAL_M, Settings
from nino_pose_verify.settings.kinds import Spec, specs
from nino_pose_verify.settings.parameter_files import (
    MAX_ALIASES,
    MAX_BYTES,
    MAX_NESTING,
    MAX_VALUES,
    format_value,
)
from nino_pose_verify.sim.settings import SimSettings

FOLDER = Path(__file__).resolve().parent.parent / "docs" / "reference"

SETTINGS = f"""\
# Settings

<!-- Written by tools/reference_pages.py. -->

One name serves as ROS parameter, YAML key, launch argument and flag: `gripper_frame` is
`--gripper-frame`. A file of settings is a ROS parameter file, and so is a calibration.
[The simulator](simulator.md) has further settings.

- `--config FILE` may be repeated. Later files win, and flags win over all of them.
- Lengths are in metres, with no unit: 5 mm is `0.005`. A tolerance above {MOST_USUAL_M:g} gets a
  hint about that, and gives no pass if it is larger than the gripper's whole motion.
- A pose is seven numbers: x, y, z, qx, qy, qz, qw.
- A file that a setting names is first looked for beside the parameter file.
- An unknown key is an error. Sections for other nodes are passed over.
- In a file that goes straight to a node, write every number with a point: ROS refuses a list that
  mixes `0` and `0.1`.
- A file may have {MAX_BYTES / 1e6:g} MB, {MAX_VALUES:,} keys and values, {MAX_NESTING} levels and \
{MAX_ALIASES} YAML aliases, none inside another.

## Several grippers

`/**` holds what all grippers share. With several, each also has its own section, which wins.

```yaml
/**:
  ros__parameters:
    position_tolerance_m: 0.01
/left/**:
  ros__parameters:
    gripper_frame: l_gripper
/right/**:
  ros__parameters:
    gripper_frame: r_gripper
```

`verify`, `calibrate`, `identify`, `doctor` and the lab and replay launch files take all of them.
Other commands need `namespace`, which chooses one. A calibration made under a namespace is for that
gripper alone, so several can be given together.
"""

COMMAND_FLAGS = """\
# Commands

<!-- Written by tools/reference_pages.py. -->

These are the flags that are not [settings](settings.md) or [the simulator's](simulator.md). `--out`
says where files are written. `nino-verify COMMAND --help` shows examples, and `--help-all` every
flag and setting that the command uses.
"""

#: The name and the meaning of such a setting say what it takes.
_PLAIN = (kinds.TEXT, kinds.FRAME, kinds.TOPIC, kinds.FILE, kinds.PATH, kinds.NAMESPACE)
_SHORTER = {
    r"^(a number( from)?|one of) ": "",
    r"^a list of (?=\d)": "",
    r"^a pose .*": "pose",
    r"1e\+06": "1e6",
    r"e\+09": "e9",
}


def takes(spec: Spec) -> str:
    """Return what a setting takes, with the default in bold."""
    text = "" if spec.kind in _PLAIN else spec.kind.description
    for pattern, shorter in _SHORTER.items():
        text = re.sub(pattern, shorter, text)
    if spec.default in (None, "", ()):
        return text
    default = "identity" if spec.default == IDENTITY else format_value(spec.default).strip('"')
    if default in re.split(r", | or ", text):
        return re.sub(rf"\b{default}\b", f"**{default}**", text)
    return f"**{default}**; {text}" if text else f"**{default}**"


def table(headings: list[str], rows: list[list[str]]) -> list[str]:
    """Return the lines of a table, and an empty one."""
    lines = [f"| {' | '.join(row)} |" for row in (headings, *rows)]
    return [*lines[:1], "|---" * len(headings) + "|", *lines[1:], ""]


def settings_page() -> str:
    """Return a table for each group of settings."""
    lines = [SETTINGS, "Below, defaults are bold. A setting without one is unset. Those that"]
    lines += ["calibrate and survey write, and those that begin with `own_`, have no flags.\n"]
    for group, members in itertools.groupby(specs(Settings).values(), lambda spec: spec.group):
        rows = [[f"`{spec.name}`", takes(spec), spec.help] for spec in members]
        lines += [f"## {group}", "", *table(["Setting", "Takes", "Meaning"], rows)]
    return "\n".join(lines)


def own_flags(name: str) -> list[tuple[str, str]]:
    """Return a command's flags that are no settings, each with its meaning, but for --out."""
    parser = command_parser(name)
    others = {"out", *specs(SimSettings if name in ("simulate", "demo") else Settings)}
    flags = (a for a in arguments(parser) if a.option_strings and a.dest not in others)
    return [(f"`{as_typed(parser, each)}`", meaning(each)) for each in flags]


def commands_page() -> str:
    """Return how each command is typed, and a list of flags for each set of commands."""
    users, lists = defaultdict(list), defaultdict(list)
    for name in COMMANDS:
        for flag in own_flags(name):
            users[flag].append(name)
    for (flag, text), names in users.items():
        lists[", ".join(names)].append(f"- {flag}: {text}.")
    lines = [COMMAND_FLAGS, "```text"]
    lines += [usage(command_parser(name)).removeprefix("nino-verify ") for name in COMMANDS]
    lines += ["```", ""]
    for names in sorted(lists, key=lambda names: names.count(",")):
        lines += [f"## {names}", "", *lists[names], ""]
    return "\n".join(lines)


PAGES = {FOLDER / "settings.md": settings_page, FOLDER / "commands.md": commands_page}

if __name__ == "__main__":
    for path, page in PAGES.items():
        path.write_text(page(), encoding="utf-8")
