"""The state of one part of a node, and the faults that its sources give."""

import contextlib
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from nino_pose_verify.errors import InputError

#: A fault stays in diagnostics this long, so that at least one message carries it.
_FAULT_SHOWN_S = 2.0


class Level(IntEnum):
    """The levels of a DiagnosticStatus."""

    OK = 0
    WARN = 1
    ERROR = 2
    STALE = 3


LEVEL_OF_VERDICT = {"pass": Level.OK, "inconclusive": Level.WARN, "fail": Level.ERROR}


@dataclass(frozen=True)
class Status:
    """One entry of /diagnostics."""

    level: Level
    message: str
    values: Mapping[str, object] = field(default_factory=dict)


class Problem:
    """Bad input that a running node reports and outlives."""

    def __init__(self) -> None:
        self._message, self._until_s = "", 0.0

    @property
    def message(self) -> str:
        """The latest error, or nothing if there has been none of late."""
        return self._message if time.monotonic() < self._until_s else ""

    def note(self, message: str) -> None:
        """Show an error for a while."""
        self._message, self._until_s = message, time.monotonic() + _FAULT_SHOWN_S

    @contextlib.contextmanager
    def caught(self) -> Iterator[None]:
        """Note an InputError instead of passing it on."""
        try:
            yield
        except InputError as error:
            self.note(str(error))
