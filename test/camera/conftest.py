import shutil
from dataclasses import replace

import pytest
from camera.takes import LAB, Take

from bench.camera_lab import SHEET


@pytest.fixture(scope="session")
def takes(tmp_path_factory):
    """Two takes of a good arm beside a sheet. Tests that change one work on `take`."""
    lab, folder = replace(LAB, sheet=SHEET), tmp_path_factory.mktemp("takes")
    return [Take.of(lab, folder / str(seed), 20, seed) for seed in (0, 1)]


@pytest.fixture
def take(takes, tmp_path):
    return replace(takes[0], folder=shutil.copytree(takes[0].folder, tmp_path / "take"))
