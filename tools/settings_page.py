"""Write docs/settings.md from the definitions in nino_pose_verify/settings/fields.py."""

import itertools
from pathlib import Path

from nino_pose_verify.settings.calibration import IDENTITY
from nino_pose_verify.settings.fields import Settings
from nino_pose_verify.settings.kinds import Spec, specs
from nino_pose_verify.settings.parameter_files import format_value

PAGE = Path(__file__).resolve().parent.parent / "docs" / "settings.md"

INTRODUCTION = """\
# Settings

<!-- Written by tools/settings_page.py. Change nino_pose_verify/settings/fields.py instead. -->

One name serves as ROS parameter, YAML key, launch argument and flag: `gripper_frame` is
`--gripper-frame`. A file of settings is an ordinary ROS parameter file, and so are a calibration
and a suggested fix.

```yaml
/**:
  ros__parameters:
    gripper_frame: r_gripper
    tool_in_gripper: [0.0, 0.0, 0.05, 0.0, 0.0, 0.0, 1.0]
    position_tolerance_m: 0.01
```

- `--config FILE` may be repeated. Later files win, and flags win over all of them.
- The settings that [calibrate and survey write](#written-by-calibrate-and-survey), and the two that
  begin with `own_`, have no flags.
- An unknown key is an error. Sections for other nodes are passed over.
- A pose is seven values after its flag.
- ROS itself refuses a list that mixes `0` and `0.1`. Write every number with a point in a file
  that goes straight to a node. `nino-verify` and the launch files take either.
- A file may have 1 MB, 20,000 keys and values, 16 levels and 100 YAML aliases, with no alias inside
  another's anchor.

The [simulator's settings](simulator.md#settings) are listed apart.

## Several grippers

Give each gripper a section under a namespace. `/**` holds what they share, and a gripper's own
section wins over it.

```yaml
/**:
  ros__parameters:
    position_tolerance_m: 0.01
/left/**:
  ros__parameters:
    gripper_frame: l_gripper
    mocap_topic: /mocap/left/pose
/right/**:
  ros__parameters:
    gripper_frame: r_gripper
    mocap_topic: /mocap/right/pose
```

`verify`, `doctor` and the lab and replay launch files then take all of them. `namespace` chooses
one, which every other command needs. A calibration made under a namespace is for that gripper
alone, so those of several can be given together.
"""


def row(spec: Spec) -> str:
    default = f"`{format_value(spec.default)}`".replace('"', "")
    if spec.default in (None, "", ()):
        default = ""
    elif spec.default == IDENTITY:
        default = "identity"
    return f"| `{spec.name}` | {default} | {spec.kind.description} | {spec.help} |"


def page() -> str:
    lines = [INTRODUCTION]
    for group, members in itertools.groupby(specs(Settings).values(), lambda spec: spec.group):
        lines += [f"## {group}", "", "| Setting | Default | Takes | Meaning |", "|---|---|---|---|"]
        lines += [*map(row, members), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
