"""Whether the base moves unknown to the robot, and which mocap body rides on it.

A body B on the gripper G, and a body S on the link R, obey ``X_RS @ X_MS^-1 @ X_MB @ X_BG = X_RG``
however the robot walks. That is the usual fit, with S for the mocap origin.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from nino_pose_verify.diagnosis.sources.trials import (
    CLEARLY,
    MOST_TRIED,
    Change,
    Trial,
    length_m,
    set_to,
)
from nino_pose_verify.diagnosis.sources.walking import is_level_motion
from nino_pose_verify.doctor.lines import Line
from nino_pose_verify.doctor.pairing import Trials, moves_together, quoted
from nino_pose_verify.doctor.skeleton import Skeleton
from nino_pose_verify.errors import listing
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.wording import MM

_TRACK = "Put a tracked body on the torso, or keep the robot standing."
_MOVE = "Move the head and every limb while the robot walks or sways, and run doctor again."


@dataclass(frozen=True)
class Base:
    """A body that a gripper's body is to be measured from."""

    body: str
    link: str
    """Empty where the robot's pose is no frame's, as in a table."""
    change: Change
    """The settings that say so."""
    trial: Trial
    """How the gripper fits then."""

    @property
    def place(self) -> str:
        """What to call the link."""
        return repr(self.link) if self.link else "the robot's base"


class Found(NamedTuple):
    """What is known of the base. Without lines, it seems to stand, or the robot knows its way."""

    base: Base | None
    """Only if it is needed and sure."""
    lines: list[Line]
    gripper: str
    """The frame whose body showed that."""


class BaseSearch:
    """Tries each moving body as the origin of each other, from each link that can be a base."""

    def __init__(
        self,
        trials: Trials,
        skeleton: Skeleton,
        grippers: Sequence[str],
        as_base: Mapping[str, Change],
    ) -> None:
        self._trials, self._skeleton, self._as_base = trials, skeleton, as_base
        ways = [*map(skeleton.way, grippers)]
        one_a_part = dict.fromkeys(grippers[ways.index(way)] for way in ways)
        pairs = islice(product(one_a_part, as_base), MOST_TRIED)
        self._in_room = {
            pair: trial
            for pair in pairs
            if (trial := trials.kept(*pair)) and trial.subsample.moves and trial.body_moves
        }
        """How each gripper and each body fit without a base body, if both move."""

    def find(self, reference: str | None) -> Found:
        """Look for a base that is needed, on the link ``reference`` if that will do."""
        if not (helpful := self._helpful()):
            return self._untracked()
        left_m = {pair: min(length_m(b.trial.left) for b in helpful[pair]) for pair in helpful}
        frame, body = next(p for p in left_m if left_m[p] < CLEARLY * min(left_m.values()))
        bases = helpful[frame, body]
        bases = [a for a in bases if not any(_beats(b.trial, a.trial) for b in bases)] or bases
        sure, doubts = [], []
        # Of links that fit alike, the last is the nearest to the arm: the torso and not odom.
        for base in {base.body: base for base in bases}.values():
            others = (link for link in self._skeleton.beside(frame) if link != base.link)
            tried = (self._try(frame, body, base.body, link) for link in others)
            rivals = [each for each in tried if each and not _beats(base.trial, each.trial)]
            if doubt := _on_a_limb(base, rivals):
                doubts.append(doubt)
            else:
                sure.append((base, self._skeleton.topmost([each.link for each in rivals])))
        if not sure:
            return Found(None, doubts, frame)
        (base, resting), *more = sure
        if more:
            message = f"The base moves, and {listing(b.body for b, _ in sure)} all ride on it."
            remedy = f"Choose one that is on the torso. For the first: {set_to(base.change)}."
            return Found(None, [Line("warning", message, remedy)], frame)
        way = self._skeleton.way
        if reference and base.link and way(reference) == way(base.link):
            base = self._try(frame, body, base.body, reference) or base
        message = (
            f"The base moves, and {base.body!r} rides on {base.place}. {body!r} is "
            f"{MM.amount(self._in_room[frame, body].left[0])} off without that base body, and "
            f"{MM.amount(base.trial.left[0])} with it. The base's own motion is then not tested."
        )
        lines = [Line("ok", message)]
        if resting:
            message = f"The motion does not tell {base.place} from {listing(resting)}."
            remedy = f"Check that {base.body!r} is fixed to {base.place}, and not to those."
            lines.append(Line("warning", message, remedy))
        return Found(base, lines, frame)

    def _untracked(self) -> Found:
        """Say so if no body follows a gripper, but one does in height and tilt."""
        trials = self._in_room.items()
        if all(is_astray(trial, self._skeleton, frame) for (frame, _), trial in trials):
            for (frame, body), trial in trials:
                if is_level_motion(trial):
                    message = (
                        f"The base seems to move: {body!r} rises and tilts with "
                        f"{quoted(frame)}, but strays {MM.amount(trial.left[0])} from it."
                    )
                    remedy = "If it stood still, 'nino-verify verify' looks for wrong joints."
                    return Found(None, [Line("warning", message, f"{_TRACK} {remedy}")], frame)
        return Found(None, [], "")

    def _helpful(self) -> dict[tuple[str, str], list[Base]]:
        """Return for each gripper and body the bases that take a real part of the error away."""
        moving = dict.fromkeys(body for _, body in self._in_room)
        explained = {
            body
            for (_, body), trial in self._in_room.items()
            if moves_together(trial) and np.all(trial.left < _notable(trial))
        }
        choices = (
            (frame, body, other, link)
            for frame, body in self._in_room
            for other in moving
            if body not in explained and other != body
            for link in self._skeleton.bases(frame) or [""]
        )
        found: dict[tuple[str, str], list[Base]] = {}
        for frame, body, other, link in islice(choices, MOST_TRIED):
            if base := self._try(frame, body, other, link):
                without, left = self._in_room[frame, body], base.trial.left
                # A pair that fits anyway keeps its whole chain, unless most of its error goes.
                least = np.maximum(_notable(without), left * moves_together(without))
                if np.any(without.left - left > least):
                    found.setdefault((frame, body), []).append(base)
        return found

    def _try(self, frame: str, body: str, base: str, link: str) -> Base | None:
        change = self._as_base[base] | ({"reference_frame": link} if link else {})
        trial = self._trials.under(change).trial(frame, body)
        return Base(base, link, change, trial) if trial and moves_together(trial) else None


def is_astray(trial: Trial, skeleton: Skeleton, frame: str) -> bool:
    """Return whether a fit is poor, or out of tolerance where odometry may have drifted."""
    travels = any(step.travels for step in skeleton.way(frame))
    return trial.fit.is_poor() or bool(travels and trial.left[0] > trial.subsample.scales[0])


def _notable(trial: Trial) -> Floats:
    """Return half the tolerances: the errors' p95 may be twice the p75 that a trial leaves."""
    return trial.subsample.scales / 2


def _beats(a: Trial, b: Trial) -> bool:
    is_clear = CLEARLY * length_m(a.left) < length_m(b.left)
    return is_clear or bool(np.any(b.left - a.left > _notable(a)))


def _on_a_limb(base: Base, rivals: Sequence[Base]) -> Line | None:
    """Return a line if another link fits better, or as well and with the body much nearer to it."""

    def away_m(each: Base) -> float:
        return float(norm(each.trial.fit.X_WM.position_m))

    if better := [each for each in rivals if _beats(each.trial, base.trial)]:
        message = f"The base moves, but {base.body!r} rides on {min(better, key=away_m).place}."
        return Line("warning", message, _TRACK)
    if rivals and 2 * away_m(nearest := min(rivals, key=away_m)) < away_m(base):
        message = f"The base moves, but {base.body!r} may ride on {nearest.place}, which rested."
        remedy = f"{_MOVE} If you know that it is on {base.place}: {set_to(base.change)}."
        return Line("warning", message, remedy)
    return None
