"""Set up one of the project's environments under .venv, then run a command in it."""

import argparse
import fcntl
import os
import shutil
import signal
import sys
from pathlib import Path

import ros
from venvs import PYTHON_NAME, REQUIREMENTS, ROOT, SetupError, Venv, say

HOME = ROOT / ".venv"
TEST_MESSAGES = ["control_msgs", "mocap4r2_msgs", "motion_capture_tracking_interfaces"]
DEFAULT_DOMAIN_ID = "87"

# What a sourced ROS 2 leaves in the shell, to the harm of an environment that does not use it.
SOURCED_VARIABLES = [
    "AMENT_PREFIX_PATH",
    "CMAKE_PREFIX_PATH",
    "PYTHONPATH",
    "RMW_IMPLEMENTATION",
    "ROS_DISTRO",
    "ROS_VERSION",
]

# Each of these can lead DDS to other hosts, whatever the discovery range.
NETWORK_VARIABLES = [
    "CYCLONEDDS_URI",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS_STATIC_PEERS",
]


def variables_for(folder: Path, distro: str | None) -> dict[str, str]:
    """Return the process environment for the venv in `folder`, on top of `distro` if given."""
    # The wheels set up their libraries' path when Python starts, unless this says it is done.
    dropped = ["_ROS_WHEELS_BOOTSTRAP_COMPLETE", "PYTHONHOME", *NETWORK_VARIABLES]
    if distro is None:
        dropped += SOURCED_VARIABLES
    variables = {name: value for name, value in os.environ.items() if name not in dropped}
    if distro is None and ros.sourced_distro():
        variables.pop("LD_LIBRARY_PATH", None)

    for name, path in [("PATH", "bin"), ("LD_LIBRARY_PATH", "lib"), ("AMENT_PREFIX_PATH", "")]:
        variables[name] = os.pathsep.join(filter(None, [str(folder / path), variables.get(name)]))
    variables["VIRTUAL_ENV"] = str(folder)

    variables["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if distro == "humble":
        variables["ROS_LOCALHOST_ONLY"] = "1"
    variables.setdefault("ROS_DOMAIN_ID", DEFAULT_DOMAIN_ID)
    return variables


def prepare(kind: str) -> Venv:
    """Bring the environment of this kind up to date. `dev` adds to the one that `demo` makes."""
    if kind == "floor" and sys.version_info[:2] != (3, 10):
        raise SetupError(f"the floor is Python 3.10, not {PYTHON_NAME}. Give PYTHON=python3.10")
    distro = ros.sourced_distro() if kind in ("demo", "dev") else None
    name = kind if kind in ("floor", "evo") else "-".join(filter(None, [PYTHON_NAME, distro]))
    env = Venv(HOME / name, variables_for(HOME / name, distro))

    HOME.mkdir(exist_ok=True)
    (HOME / "COLCON_IGNORE").touch()
    with (HOME / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        env.create()
        if kind == "evo":
            env.pip_install("evo", "-r", REQUIREMENTS / "evo.txt")
            return env
        if distro:
            ros.link_sourced(env)
        install_libraries(env, kind, distro)
        install_ros(env, kind, distro)
    return env


def install_libraries(env: Venv, kind: str, distro: str | None) -> None:
    """Install the package, editable, and what this kind of environment needs beside it."""
    manifest = [ROOT / "setup.py"]
    if kind == "demo":
        env.pip_install("the package", "-e", f"{ROOT}[camera]", watch=manifest)
        return
    lists = ["floor.txt"] if kind == "floor" else ["lint.txt"]
    # Pinocchio would replace the numpy that a sourced ROS 2 was built against.
    if kind == "dev" and distro is None:
        lists.append("oracles.txt")
    # Before 4.7 only the contrib build of OpenCV has markers, and floor.txt names that.
    arguments: list[str | Path] = ["-e", f"{ROOT}[{'camera,' * (kind != 'floor')}test]"]
    for name in lists:
        arguments += ["-r", REQUIREMENTS / name]
    env.pip_install("the package and its test tools", *arguments, watch=manifest)


def install_ros(env: Venv, kind: str, distro: str | None) -> None:
    """Add whatever of ROS 2 is missing, or say why this machine must do without."""
    obstacle = ros.why_no_messages() if distro else ros.why_no_wheels()
    if obstacle:
        missing = "the message packages that ROS 2 lacks" if distro else "ROS 2"
        say(f"going on without {missing}: {obstacle}")
        return
    if distro is None:
        ros.install_wheels(env)
    for package in ["tf2_msgs"] if kind == "demo" else ["tf2_msgs", *TEST_MESSAGES]:
        ros.generate_messages(env, package)


def main() -> int:
    """Replace this process with the command, or return 2 if that cannot be done."""
    parser = argparse.ArgumentParser(prog="tools/run", description=__doc__)
    parser.add_argument("--env", choices=["dev", "demo", "floor", "evo"], default="dev")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if not options.command:
        parser.error("give a command to run")
    program = options.command[0]
    try:
        env = prepare(options.env)
        if shutil.which(program, path=env.variables["PATH"]) is None:
            raise SetupError(f"no command '{program}' in {env.folder} or on the PATH")
        # Python ignores SIGPIPE, and the command would inherit that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execvpe(program, options.command, env.variables)
    except (SetupError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 2


if __name__ == "__main__":
    sys.exit(main())
