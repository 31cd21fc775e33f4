"""The package as users get it: installed, and run far from the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import nino_pose_verify

ROOT = Path(__file__).resolve().parent.parent
SHIPPED = ("nino_pose_verify", "launch", "config", "resource")


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_version_is_the_same_everywhere():
    in_setup = re.search(r'version="(.*)"', (ROOT / "setup.py").read_text())[1]
    in_manifest = ElementTree.parse(ROOT / "package.xml").findtext("version")
    assert nino_pose_verify.__version__ == in_setup == in_manifest


def package_files(site):
    files = (path for path in site.rglob("*") if path.is_file())
    return {
        str(path.relative_to(site)): path.read_bytes()
        for path in files
        if path.suffix != ".pyc" and path.name not in ("RECORD", "direct_url.json")
    }


def test_an_installed_copy_does_the_main_job(tmp_path):
    pytest.importorskip("pip", reason="pip is not installed")
    copy, site = tmp_path / "copy", tmp_path / "site"
    for name in SHIPPED:
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for file in filter(Path.is_file, ROOT.iterdir()):
        if file.name != ".git":
            shutil.copy(file, copy)
    pip = (sys.executable, "-m", "pip")
    install = (*pip, "install", "--no-deps", "--no-compile", "--target")
    if has_git := shutil.which("git"):
        author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        for step in (["init"], ["add", "."], [*author, "commit", "-m", "Copy"]):
            call("git", *step, cwd=copy)
        call(*install, tmp_path / "from_git", f"git+{copy.as_uri()}")
    call(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, copy)
    call(*install, site, *tmp_path.glob("*.whl"))
    shutil.rmtree(copy)
    if has_git:
        assert package_files(tmp_path / "from_git") == package_files(site)

    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    elsewhere = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": path}}
    where = "import nino_pose_verify; print(nino_pose_verify.__file__)"
    assert call(sys.executable, "-c", where, **elsewhere).startswith(str(site))
    program = site / "bin" / "nino-verify"
    call(program, "simulate", "--duration-s", "8", "--out", "run", **elsewhere)
    call(program, "verify", "run/bag", "--config", "run/settings.yaml", "--out", "run", **elsewhere)
    assert json.loads((tmp_path / "run/result.json").read_text())["verdict"] == "pass"
    assert "<title>" in (tmp_path / "run/report.html").read_text()
