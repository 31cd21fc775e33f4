import subprocess
import sys

import pytest


@pytest.mark.parametrize("command", ["convert", "fk", "identify", "plan", "simulate"])
def test_help_does_not_load_numpy(command):
    program = (
        "import sys; from nino_pose_verify.cli.main import build_parser; "
        f"build_parser({command!r}); sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
