"""Expand xacro in a process of its own, since a small file can ask for endless work."""

import json
import signal
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from nino_pose_verify.errors import InputError

#: The CPU time that a model may take: this much, and more for each byte of the files that it reads.
#: Universal Robots' description takes under a tenth of the latter.
_FIRST_S, _S_PER_BYTE = 0.8, 2e-5
#: Where the system has no timer of CPU time, and for a file that never comes.
_LONGEST_S = 60
_CHILD = (
    "import json, sys; sys.path[:], *given = json.load(sys.stdin); "
    f"from {__name__} import expand_here; expand_here(*given)"
)


def expanded(path: Path, arguments: Sequence[str]) -> str:
    """Return the URDF. ``arguments`` are like ``ur_type:=ur10e``."""
    if find_spec("xacro") is None:
        raise InputError(
            "the file uses xacro, which is not installed. "
            "Expand it with 'xacro FILE > robot.urdf' where its packages are sourced."
        )
    given = [list(map(str, sys.path)), str(path), dict(each.split(":=", 1) for each in arguments)]
    try:
        child = subprocess.run(
            [sys.executable, "-I", "-c", _CHILD],
            input=json.dumps(given).encode(),
            capture_output=True,
            timeout=_LONGEST_S,
            check=True,
        )
    except subprocess.SubprocessError:
        raise InputError(
            "xacro did not finish in the time that a model of this size may take. Look for a macro "
            "that calls itself, or expand it yourself with 'xacro FILE > robot.urdf'."
        ) from None
    urdf, cause = json.loads(child.stdout.splitlines()[-1])
    if urdf is None:
        raise InputError(
            f"xacro cannot expand the file: {cause}. Give any arguments that it needs as "
            "xacro_args, such as ur_type:=ur10e, and source the packages that it names."
        )
    return str(urdf)


def expand_here(path: str, mappings: dict[str, str]) -> None:
    """Print the URDF or else the cause, as JSON. The system ends a process that takes too long."""
    try:
        import xacro

        _limit_time()
        answer = xacro.process_file(path, mappings=mappings).toxml(), ""
    except Exception as error:  # xacro passes on whatever an expression in the file raises.
        answer = None, " ".join(str(error).split())[:300] or type(error).__name__
    print("\n" + json.dumps(answer))


def _limit_time() -> None:
    seen = set()

    def allow_for_file(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str) and Path(arguments[0]).is_file():
            file = Path(arguments[0]).resolve()
            if file not in seen and file.suffix not in (".py", ".pyc"):
                seen.add(file)
                left_s = signal.getitimer(signal.ITIMER_PROF)[0]
                signal.setitimer(signal.ITIMER_PROF, left_s + _S_PER_BYTE * file.stat().st_size)

    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_PROF, _FIRST_S)
        sys.addaudithook(allow_for_file)
