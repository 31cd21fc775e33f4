"""The entry point of nino-verify. Only the chosen command's module is imported."""

import argparse
import atexit
import errno
import gc
import importlib
import os
import re
import sys
import traceback
from collections.abc import Sequence
from typing import Any, NoReturn

from nino_pose_verify import __version__
from nino_pose_verify.cli.console import warn
from nino_pose_verify.cli.help import Help, add_help, entry
from nino_pose_verify.cli.native_exit import exits_with
from nino_pose_verify.errors import CannotFitError, InputError, did_you_mean
from nino_pose_verify.report.exit_status import EXIT_BAD_INPUT, EXIT_INCONCLUSIVE

COMMANDS = {
    "verify": "compare the reported pose with your measurements, and judge it",
    "template": "write a table of postures to fill in by hand",
    "board": "write boards to print, for measuring with a camera",
    "compare": "tell from result folders whether the robot has changed",
    "calibrate": "fit the instrument's origin, the marker's mount and the delay",
    "identify": "fit the robot's own flaws, and write a corrected model of it",
    "survey": "measure the origin and the mount without trusting the robot",
    "doctor": "check a recording or the live system before trusting it",
    "sample": "record the gripper's pose from a bag, as the sampler does live",
    "convert": "write the valid poses of an export or a bag as poses.csv or TUM",
    "fk": "print forward kinematics from a URDF, xacro or DH table",
    "plan": "make the test motion for a robot model",
    "simulate": "write a bag of a simulated robot and its measurements",
    "demo": "verify a simulated robot, to see how it all works",
}
HELP = Help(
    "Is the gripper where the robot says it is, how sure is that, and if not, why? Measure it "
    "with a ruler, a camera or motion capture (mocap).",
    {
        "See a result, with no robot": "demo",
        "Begin with a ruler: write the table to fill in": "template --out postures.xlsx",
    },
    "--version",
    "Exit status: 0 pass or done, 1 fail, 2 bad input or an error, 3 inconclusive. "
    "'nino-verify COMMAND --help' shows a command's examples and flags.",
)
_EXIT_INTERRUPTED, _EXIT_BROKEN_PIPE = 130, 141


class _Parser(argparse.ArgumentParser):
    """Takes values that begin with a minus, and reports misuse in one line."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, add_help=False, **options)
        self._negative_number_matcher = re.compile(r"-(\.?\d|[xyz]\s*,)")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        parsed, unknown = super().parse_known_args(args, namespace)
        if unknown:
            if unknown[0].lower() in ("mm", "cm", "m"):
                self.error(
                    f"unknown argument {unknown[0]!r}. Give lengths in metres, with no unit: "
                    "for 5 mm, write 0.005"
                )
            hint = did_you_mean(unknown[0].partition("=")[0], self._option_string_actions)
            self.error(f"unknown argument {unknown[0]!r}{hint}")
        return parsed, unknown


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    """Return the parser, with the arguments of the chosen command only."""
    parser = _Parser(prog="nino-verify", usage="nino-verify COMMAND [arguments]")
    add_help(parser, HELP, [entry(name, text, 13) for name, text in COMMANDS.items()])
    parser.add_argument(
        "--version", action="version", version=f"%(prog)s {__version__}", help="print the version"
    )
    commands = parser.add_subparsers(prog=parser.prog, metavar="COMMAND", required=True)
    for name in COMMANDS:
        command = commands.add_parser(name)
        if name == chosen:
            _add_command(command, name)
    return parser


def command_parser(name: str) -> argparse.ArgumentParser:
    """Return the parser of one command, for what describes it."""
    _add_command(parser := _Parser(prog=f"nino-verify {name}"), name)
    return parser


def _add_command(parser: argparse.ArgumentParser, name: str) -> None:
    module = importlib.import_module(f"nino_pose_verify.cli.{name}")
    add_help(parser, module.HELP)
    module.add_arguments(parser)
    parser.set_defaults(run=module.run)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    if argv is None:
        # The process is ours. Further threads for such small matrices would only spin, and
        # searching the imported modules for garbage would take a tenth of a short run.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    try:
        with exits_with(EXIT_BAD_INPUT):
            args = build_parser(arguments[0] if arguments else None).parse_args(arguments)
            status: int = args.run(args)
        sys.stdout.flush()
    except CannotFitError as error:
        warn(str(error), "cannot fit")
        return EXIT_INCONCLUSIVE
    except BrokenPipeError:
        _drop_output()
        return _EXIT_BROKEN_PIPE
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    except Exception as error:  # Python would exit with 1, which here means FAIL.
        if sys.flags.dev_mode and not isinstance(error, InputError):
            traceback.print_exc()
        error.__traceback__ = None  # This frees whatever has filled the memory.
        warn(_cause(error), "error")
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        return EXIT_BAD_INPUT
    return status


def _cause(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return "out of memory. Close other programs, or give a shorter recording."
    if isinstance(error, OSError):
        path = repr(str(error.filename)) if error.filename else "a file or the output"
        return (
            f"cannot read or write {path}: {error.strerror or error}. "
            "Check the path, its permissions and the free space."
        )
    return (
        f"stopped by an unexpected {type(error).__name__}: {' '.join(str(error).split()):.300}. "
        "This is no verdict. To report it, run again with PYTHONDEVMODE=1, which shows where."
    )


def _drop_output() -> None:
    """Keep Python from trying again at exit to write what could not be written."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
