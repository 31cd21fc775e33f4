"""Time that runs backwards, as when a bag loops or a simulator restarts."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from typing import Any, Generic, TypeVar

import numpy as np

from nino_pose_verify.data.recording import JointStream
from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Ints, runs
from nino_pose_verify.geometry.row_log import joined
from nino_pose_verify.pipeline.watermark import REWIND_NS, Watermark

MAX_PASSES = 1000

#: No clock that starts at 0 gives its next stamp this late.
_UNIX_TIME_NS = 10**6 * NS_PER_S
#: Live, a stream with more stamps of 0 in a row has stopped, and is not waited for.
_MOST_UNSET = 10

Key = TypeVar("Key", bound=Hashable)


class Rewinds(Generic[Key]):
    """Cuts streams into passes over time, leaving out stamps that are unset or stray.

    Only the next stamp tells a stray one from a leap, so a row that could be either waits for it.
    A file's streams may run backwards any number of chunks apart, so its later passes wait for its
    end, and then the nth of each come together.
    """

    def __init__(self) -> None:
        self.counts: Counter[Key] = Counter()
        """How often each stream has run backwards."""
        self._waiting: dict[Key, Any] = {}
        self._held: dict[int, dict[Key, list[Any]]] = defaultdict(dict)
        """Each stream's rows that have not been handed out, by their pass."""
        self._last_ns: dict[Key, tuple[list[int], list[int]]] = {}
        """Each stream's last stamp that was set, and its last that was kept, if any."""

    def split(self, streams: Mapping[Key, Any], watermark: Watermark) -> list[dict[Key, Any]]:
        """Return the rows that go on with each stream's pass, and then those after each rewind."""
        for key in dict.fromkeys([*self._waiting, *streams]):
            rows = [each for each in (self._waiting.pop(key, None), streams.get(key)) if each]
            first = 0 if watermark.live else self.counts[key]
            passes = self._passes(key, _joined(rows), watermark) if rows else []
            for number, part in enumerate(passes, first):
                if part:
                    self._held[number].setdefault(key, []).append(part)
        last = max(self._held, default=0) if watermark.live or watermark.final else 0
        due = (self._held.pop(number, {}) for number in range(last + 1))
        return [{key: _joined(parts) for key, parts in each.items()} for each in due]

    def _passes(self, key: Key, stream: Any, watermark: Watermark) -> list[Any]:
        before_ns, kept_ns = self._last_ns.get(key, ([], []))
        stamps_ns = np.append(np.array(before_ns, np.int64), stream.stamps_ns)
        if stamps_ns.all() and np.abs(np.diff(stamps_ns)).max(initial=0) <= REWIND_NS:
            self._last_ns[key] = ([int(stamps_ns[-1])],) * 2
            return [stream]

        skip = len(before_ns)
        rows = np.flatnonzero(~_unset(stamps_ns) | (np.arange(len(stamps_ns)) < skip))
        step_ns = np.diff(stamps_ns[rows])
        far = np.abs(step_ns) > REWIND_NS
        stray = np.zeros(len(rows), dtype=bool)
        stray[1:-1] = far[:-1] & far[1:] & (np.abs(step_ns[:-1] + step_ns[1:]) <= REWIND_NS)
        end = int(np.flatnonzero(stamps_ns).max(initial=-1)) + 1
        if watermark.final or (watermark.live and len(stamps_ns) - end > _MOST_UNSET):
            end = len(stamps_ns)
        elif far[rows[1:] == end - 1].any():
            end -= 1
        if end < len(stamps_ns):
            self._waiting[key] = stream[max(end - skip, 0) :]

        decided = (rows >= skip) & (rows < end)
        kept = rows[decided & ~stray]
        steps_ns = np.diff(stamps_ns[kept], prepend=kept_ns or stamps_ns[kept[:1]])
        cuts = np.flatnonzero(steps_ns < -REWIND_NS).tolist()
        self._last_ns[key] = (
            stamps_ns[rows[decided][-1:]].tolist() or before_ns,
            stamps_ns[kept[-1:]].tolist() or kept_ns,
        )
        self.counts[key] += len(cuts)
        if self.counts[key] >= MAX_PASSES and not watermark.live:
            name = key[-1] if isinstance(key, tuple) else key
            raise InputError(
                f"the stamps of {name!r} run backwards {MAX_PASSES} times or more. "
                "Sort the rows by time, or look for two publishers on different clocks."
            )
        spans = itertools.pairwise([0, *cuts, len(kept)])
        return [stream[_as_slice(kept[start:stop] - skip)] for start, stop in spans]


def _joined(parts: list[Any]) -> Any:
    is_joints = isinstance(parts[0], JointStream)
    return JointStream.concatenate(parts) if is_joints else joined(parts[0], parts[1:])


def _as_slice(rows: Ints) -> Ints | slice:
    """Return consecutive rows as a slice, which selects without a copy."""
    consecutive = len(rows) and rows[-1] - rows[0] == len(rows) - 1
    return slice(rows[0], rows[-1] + 1) if consecutive else rows


def _unset(stamps_ns: Ints) -> Bools:
    """Return the stamps of 0 that a publisher left unset, as against a clock's first tick."""
    unset = np.zeros(len(stamps_ns), dtype=bool)
    for start, end in zip(*runs(stamps_ns == 0), strict=True):
        if end == len(stamps_ns):
            unset[start:] = start > 0 and stamps_ns[start - 1] > _UNIX_TIME_NS
        elif start == 0:
            unset[:end] = stamps_ns[end] > _UNIX_TIME_NS
        else:
            unset[start:end] = stamps_ns[end] >= stamps_ns[start - 1] - REWIND_NS > 0
    return unset
