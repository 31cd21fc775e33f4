import pytest
from scenarios import (
    SETTINGS,
)

from nino_pose_verify.live.run_folder import RunFolder
from nino_pose_verify.live.verification import Verification
from nino_pose_verify.pipeline.pipeline import Pipeline


@pytest.fixture
def start(tmp_path):
    runs = []

    def started(**changes):
        settings = SETTINGS.replace(
            **{"mocap_topic": "/mocap", "output_dir": str(tmp_path)} | changes
        )
        folder = RunFolder(settings, "pose_verifier", is_run=True)
        runs.append(Verification(settings, folder, Pipeline(settings, live=True)))
        return runs[-1]

    yield started
    for run in runs:
        run.verdict.wait()
        run.journal.close()


@pytest.fixture
def run(start):
    return start()
