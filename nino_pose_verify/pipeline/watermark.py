"""Up to which stamp a stage decides, and no longer waits for data that has not come."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from nino_pose_verify.geometry.arrays import NEVER_NS, NS_PER_S, to_ns
from nino_pose_verify.geometry.tf_edge import LONGEST_REPEAT_NS
from nino_pose_verify.settings import Settings

#: A stamp this far behind the one before it is a rewind. Less is a late message.
REWIND_NS = NS_PER_S

#: Live, a slow edge is given the time for two more transforms, since only the second shows that
#: the first is no stray stamp.
SLOW_WAIT_NS = 2 * LONGEST_REPEAT_NS


@dataclass(frozen=True)
class Watermark:
    """A stamp is decided once every stream that it needs has reached it.

    A file can wait for as long as that takes, and for late messages too. A live system gives up on
    a stream once another is ``look_ahead_ns`` further. Both go by stamps and never by the time of
    arrival, so that the cuts between batches do not matter.
    """

    live: bool
    look_ahead_ns: int
    forced_ns: int = -NEVER_NS
    """Stamps up to this are decided now, since their stream ends here."""
    exact: bool = False
    """Whether no later ones are, since their chain is about to change."""

    @classmethod
    def of(cls, settings: Settings, *, live: bool) -> Watermark:
        """Return the watermark while data keeps coming."""
        return cls(live, max(REWIND_NS, 2 * to_ns(settings.max_tf_gap_s)))

    def until(self, stamp_ns: int = NEVER_NS) -> Watermark:
        """Return the watermark that waits no longer for stamps up to this one, or for any."""
        return Watermark(self.live, self.look_ahead_ns, max(stamp_ns, self.forced_ns))

    def exactly_until(self, stamp_ns: int) -> Watermark:
        """Return the watermark that decides the stamps up to this one, and no others."""
        return Watermark(self.live, self.look_ahead_ns, stamp_ns, exact=True)

    @property
    def final(self) -> bool:
        """Whether nothing is waited for."""
        return self.forced_ns == NEVER_NS

    def ready_ns(self, newest_ns: int, complete_ns: int, slow_ends_ns: Iterable[int] = ()) -> int:
        """Return the last stamp to decide, of a stream whose needs are met to ``complete_ns``.

        ``slow_ends_ns`` says how far the slow edges among them have come.
        """
        if self.exact:
            return self.forced_ns
        if self.live:
            given_up_ns = newest_ns - self.look_ahead_ns
            awaited = (end for end in slow_ends_ns if end + SLOW_WAIT_NS > given_up_ns)
            return max(min([max(complete_ns, given_up_ns), *awaited]), self.forced_ns)
        return max(min(complete_ns, newest_ns) - REWIND_NS, self.forced_ns)
