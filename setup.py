"""Build the package, for colcon and for pip."""

import sys
from pathlib import Path

from setuptools import find_packages, setup

PACKAGE = "nino_pose_verify"

LIBRARIES = [
    "beautifulsoup4>=4.10",
    "c3d>=0.5.2",
    "Jinja2>=3.0",
    "lz4",
    "matplotlib>=3.5",
    "mcap>=1.1",
    "numpy>=1.21",
    "openpyxl>=3.0.9",
    "Pillow>=9.0",
    "PyYAML>=5.4",
    "rich>=11.2",
    "rosbags>=0.11",
    "scipy>=1.8",
    "transforms3d>=0.3.1",
    "xacro>=2.0",
    "zstandard",
]

# Found in every subpackage and one folder below it: Humble's setuptools has no `**`.
DATA_PATTERNS = ["*.css", "*.html", "*.j2", "*.urdf", "*.yaml"]

# Only colcon runs these two commands, and there rosdep supplies the libraries. The scripts they
# write hold pkg_resources to install_requires, which would stop the nodes for want of rosbags.
built_by_colcon = "install" in sys.argv or "develop" in sys.argv

setup(
    name=PACKAGE,
    version="0.2.0",
    description="Check a robot's reported gripper pose against motion capture, live or recorded",
    maintainer="Ninoposeverify maintainers",
    maintainer_email="maintainers@users.noreply.ninoposeverify.example",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={"": ["py.typed", *DATA_PATTERNS, *(f"*/{pattern}" for pattern in DATA_PATTERNS)]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        (f"share/{PACKAGE}/hook", ["resource/commands_on_path.dsv"]),
        (f"share/{PACKAGE}/launch", [*map(str, Path("launch").glob("*.launch.py"))]),
        (f"share/{PACKAGE}/config", [*map(str, Path("config").glob("*.*"))]),
    ],
    install_requires=[] if built_by_colcon else LIBRARIES,
    extras_require={
        "camera": ["opencv-python-headless>=4.8"],
        "test": ["hypothesis", "pytest", "pytest-timeout", "pytest-xdist"],
    },
    entry_points={
        "console_scripts": [
            f"nino-verify = {PACKAGE}.cli.main:main",
            f"joint_corrector = {PACKAGE}.nodes.joint_corrector:main",
            f"nino_sim = {PACKAGE}.nodes.nino_sim:main",
            f"pose_sampler = {PACKAGE}.nodes.pose_sampler:main",
            f"pose_verifier = {PACKAGE}.nodes.pose_verifier:main",
        ]
    },
)
