"""Work that must not hold up the executor, nor the end of the process."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

T = TypeVar("T")


def in_background(work: Callable[[], T]) -> Future[T]:
    """Start the work on a thread that, unlike a pool's, the process does not wait for."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


class Repeated(Generic[T]):
    """One job at a time, as often as a share of one core allows.

    It saves up its share for as long as ``saves_s``, and starts with that much. So the first
    answers come soon, and so does one after a quiet stretch.
    """

    def __init__(self, least_pause_s: float, share: float = 1.0, saves_s: float = 0.0) -> None:
        self._least_pause_s, self._share, self._saves_s = least_pause_s, share, saves_s
        self._running: Future[T] | None = None
        self._paid_at_s = self._rested_at_s = -float("inf")

    @property
    def due(self) -> bool:
        """Whether to start the next job."""
        return self._running is None and time.monotonic() >= max(self._paid_at_s, self._rested_at_s)

    def start(self, work: Callable[[], T]) -> None:
        """Start a job."""
        saved_from_s = max(self._paid_at_s, time.monotonic() - self._saves_s)

        def timed() -> T:
            try:
                return work()
            finally:
                self._paid_at_s = saved_from_s + time.thread_time() / self._share
                self._rested_at_s = time.monotonic() + self._least_pause_s

        self._running = in_background(timed)

    def collect(self, *, wait: bool = False) -> T | None:
        """Return a finished job's result, once, or raise what it raised."""
        if self._running is None or not (wait or self._running.done()):
            return None
        finished, self._running = self._running, None
        return finished.result()
