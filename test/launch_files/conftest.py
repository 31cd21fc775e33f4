import csv
import importlib.util
import json
import shutil

import numpy as np
import pytest
from ros_support import need_ros, ros_system


class Launcher:
    """Runs the installed launch files with the real ``ros2 launch``."""

    def __init__(self, ros):
        self.ros = ros
        self.results = ros.folder / "ros_home" / "nino_results"

    def installed(self, package):
        from ament_index_python.packages import get_packages_with_prefixes

        return package in get_packages_with_prefixes()

    def need(self, *packages):
        for package in packages:
            if not self.installed(package):
                pytest.skip(f"the ROS package {package} is not built or installed here")

    def start(self, name, *options, env=None, **arguments):
        words = [f"{key}:={value}" for key, value in arguments.items()]
        file = ["nino_pose_verify", f"{name}.launch.py"] if isinstance(name, str) else [name]
        return self.ros.run("ros2", "launch", *file, *options, *words, env=env)

    def run(self, name, *options, status=0, **arguments):
        """Return the output of a launch that ends by itself."""
        process = self.start(name, *options, **arguments)
        assert process.popen.wait(240) == status, process.output
        assert "Traceback" not in process.output
        return process.output

    def folders(self, prefix):
        return sorted(self.results.glob(f"{prefix}_*"))

    def result(self):
        return json.loads((self.folders("pose_verifier")[-1] / "result.json").read_text())

    def verify(self, recording):
        """Return the results' folder of ``nino-verify verify`` on what record:=true made."""
        from nino_pose_verify.cli.main import main

        out, config = self.ros.folder / "verified", recording / "settings.yaml"
        main(["verify", str(recording / "bag"), "--config", str(config), "--out", str(out)])
        return out

    def assert_agree(self, a, b, at_least):
        """Two runs compare the same stamps over their common span, with errors within 1e-9."""
        a, b = _errors(a), _errors(b)
        # A run's first sample is the first that it hears, which may be in the middle of a period.
        first, last = max(min(a), min(b)) + 1, min(max(a), max(b))
        stamps = [stamp for stamp in a if first <= stamp <= last]
        assert stamps == [stamp for stamp in b if first <= stamp <= last]
        assert len(stamps) >= at_least
        assert np.abs([np.subtract(a[stamp], b[stamp]) for stamp in stamps]).max() < 1e-9


def _errors(folder):
    rows = csv.DictReader((folder / "errors.csv").read_text().splitlines())
    return {
        int(row["stamp_ns"]): (float(row["position_error_m"]), float(row["orientation_error_rad"]))
        for row in rows
        if row["position_error_m"]
    }


@pytest.fixture
def launcher(tmp_path):
    # Not `launch` itself, for which the checkout's folder of that name would be taken.
    if importlib.util.find_spec("launch_ros") is None or shutil.which("ros2") is None:
        pytest.skip("ROS 2's launch is missing: no launch_ros or no ros2 command")
    need_ros()
    with ros_system(tmp_path) as ros:
        launcher = Launcher(ros)
        launcher.need("nino_pose_verify", "ros2launch")
        yield launcher
