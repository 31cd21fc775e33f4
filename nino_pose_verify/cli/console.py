"""What commands print: results on stdout; progress, notes and errors on stderr."""

import contextlib
import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from nino_pose_verify.wording import printable

_PROGRESS_AFTER_S = 0.3


def say(text: str = "") -> None:
    """Print part of the result. What the terminal cannot show is escaped, as on stderr."""
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding))


def warn(text: str, label: str = "note") -> None:
    """Print something that is not part of the result."""
    print(printable(f"{label}: {text}"), file=sys.stderr)


def say_json(document: Any) -> None:
    """Print the result as JSON."""
    print(json.dumps(document, indent=2, allow_nan=False))


@contextlib.contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None] | None]:
    """Yield a function of (done, total) that draws a bar, if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    task = bar.add_task(description)
    shown_from_s = time.monotonic() + _PROGRESS_AFTER_S

    def update(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if done >= total:
            bar.stop()
        elif time.monotonic() >= shown_from_s:
            bar.start()

    try:
        yield update
    finally:
        bar.stop()


def warn_of_each(notes: Mapping[str, Iterable[str]]) -> None:
    """Print each gripper's notes, with its name unless all of them have the note."""
    each = {name: dict.fromkeys(own) for name, own in notes.items()}
    for note in dict.fromkeys(note for own in each.values() for note in own):
        names = [name for name, own in each.items() if note in own]
        warn(note if len(names) == len(each) else f"{', '.join(names)}: {note}")
