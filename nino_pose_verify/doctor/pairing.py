"""Which mocap body moves with which frame of the robot. Names are no evidence of that."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from nino_pose_verify.diagnosis.sources.trials import (
    CLEARLY,
    MOST_TRIED,
    Change,
    Excerpt,
    Trial,
    length_m,
    set_to,
)
from nino_pose_verify.doctor.lines import Level, Line
from nino_pose_verify.doctor.starter import grippers_among
from nino_pose_verify.errors import listing
from nino_pose_verify.estimation.motion import spread
from nino_pose_verify.wording import MM

#: The frames to try, the likeliest first, each with the joints that carry it. The name is empty
#: where the robot's pose is no frame's, as in a table.
FramesOnOffer = Mapping[str, frozenset[str]]

_MOVE = "Move and turn one arm at a time while it is measured, and run doctor again."
_WALKING = "If the robot walks, it needs a body on its torso, and that link as reference_frame."


@dataclass(frozen=True)
class Trials:
    """Fits any frame to any of the bodies on offer."""

    excerpt: Excerpt
    bodies: Mapping[str, Change]
    base: Change = field(default_factory=dict)
    """The settings for a base body, if one is being tried."""
    _kept: dict[tuple[str, str], Trial | None] = field(default_factory=dict)

    def under(self, base: Change) -> Trials:
        """Return the trials with a base body."""
        return Trials(self.excerpt, self.bodies, base)

    def trial(self, frame: str, body: str) -> Trial | None:
        """Return how a frame and a body fit, unless they cannot be compared."""
        if (frame, body) in self._kept:
            return self._kept[frame, body]
        return self.excerpt.trial(_change(frame, self.bodies[body]) | self.base)

    def kept(self, frame: str, body: str) -> Trial | None:
        """Return the same, and keep it for the next search."""
        return self._kept.setdefault((frame, body), self.trial(frame, body))


@dataclass(frozen=True)
class BodyOnFrame:
    """A frame, and the only body that moves with it."""

    frame: str
    body: str
    change: Change


def moves_together(trial: Trial | None) -> bool:
    """Return whether fixed frames explain a motion that is too large to fit by chance."""
    if trial is None or trial.fit.is_poor():
        return False
    distance_m, angle_rad = spread(trial.fit.X_WG, 75)
    motion = [distance_m, angle_rad][: len(trial.left)]
    return trial.subsample.moves and CLEARLY * length_m(trial.left) < length_m(np.array(motion))


class BodySearch:
    """Tries every body against every frame."""

    def __init__(
        self, trials: Trials | None, frames: FramesOnOffer, bodies: Mapping[str, Change]
    ) -> None:
        self._frames, self._bodies = frames, bodies
        self._fitting: dict[str, dict[str, Trial]] = {}
        """For each body, the frames that it moves with."""
        self._copies: dict[str, str] = {}
        self._is_whole = trials is None or self._try_all(trials)

    def pairs(self, frame: str | None, body: str | None) -> tuple[list[BodyOnFrame], list[Line]]:
        """Return the pairs that are sure, with the frame or the body if one is given, and lines."""
        lines = [
            Line(
                "warning",
                f"{name!r} repeats the pose of {quoted(copied)}, so it is no measurement.",
                "Do not use it as the measured pose.",
            )
            for name, copied in self._copies.items()
        ]
        carried: dict[str, list[str]] = {}
        for name in self._fitting if body is None else self._fitting.keys() & {body}:
            if frame is not None and frame not in self._closest(name):
                continue
            if (carrier := self._carrier(name, frame)) is None:
                lines.append(self._alike(name))
            else:
                carried.setdefault(carrier, []).append(name)
        pairs = []
        for carrier, (name, *others) in sorted(carried.items()):
            if others:
                message = f"{listing([name, *others])} all move with {quoted(carrier)}."
                remedy = f"Name the one that is measured on the gripper. {_MOVE}"
                lines.append(Line("warning", message, remedy))
            else:
                lines.append(_together(name, carrier, self._fitting[name][carrier]))
                pairs.append(BodyOnFrame(carrier, name, _change(carrier, self._bodies[name])))
        if not self._is_whole:
            message = f"Only {MOST_TRIED} pairs of a frame and a body were tried."
            return [], [*lines, Line("warning", message, "Set gripper_frame or the body first.")]
        if not lines:
            said = "No measured body" if body is None else repr(body)
            said += " was seen" if body is None else " was not seen"
            said += f" to move with {'any frame' if frame is None else quoted(frame)}."
            lines.append(Line("warning", said, f"{_MOVE} {_WALKING}"))
        grippers = grippers_among([pair.frame for pair in pairs])
        return [pair for pair in pairs if pair.frame in grippers], lines

    def check(self, frame: str, body: str, own: Trial, *, one_clock: bool) -> list[Line]:
        """Say whether the chosen body moves with the chosen frame, given how the two fit."""
        closest = self._closest(body) if body in self._fitting else [frame]
        if not own.fit.is_poor() and any(self._in_line(frame, other) for other in closest):
            if body in self._fitting and self._carrier(body, frame) is None:
                return [self._alike(body)]
            if moves_together(own):
                return [_together(body, frame, own)]
            message = f"The motion is too small to tell whether {body!r} is on {quoted(frame)}."
            return [Line("warning", message, _MOVE)] * (len(self._bodies) > 1)
        message = f"{body!r} does not move with {quoted(frame)}"
        if body in self._fitting and (carrier := self._carrier(body, None)):
            message += f", but with {carrier!r}"
        message += f": no fixed frames bring the two closer than {MM.amount(own.left[0])}."
        level: Level = "failure"
        if right := [name for name in self._fitting if frame in self._closest(name)]:
            named = {key: value for key, value in self._bodies[right[0]].items() if value}
            remedy = f"{set_to(named)}, which does."
        elif body in self._fitting:
            remedy = "Change gripper_frame, or measure a body on this gripper."
        else:
            level = "failure" if one_clock else "warning"
            remedy = (
                f"Check that the body is on this gripper. {_WALKING} "
                "Otherwise 'nino-verify verify' looks for wrong units, axes, clocks and joints."
            )
        return [Line(level, message, remedy)]

    def _try_all(self, trials: Trials) -> bool:
        """Return whether all pairs were tried. What proves still, or a copy, is tried no more."""
        frames, bodies, count = set(self._frames), set(self._bodies), 0
        for body, frame in product(self._bodies, self._frames):
            if body not in bodies or frame not in frames:
                continue
            if (count := count + 1) > MOST_TRIED:
                return False
            if (trial := trials.trial(frame, body)) is None:
                continue
            if not trial.subsample.moves:
                frames.remove(frame)
            elif not trial.body_moves:
                bodies.remove(body)
            elif trial.is_copy:
                bodies.remove(body)
                self._copies[body] = frame
                self._fitting.pop(body, None)
            elif moves_together(trial):
                self._fitting.setdefault(body, {})[frame] = trial
        return True

    def _closest(self, body: str) -> list[str]:
        """Return the frames that no other beats clearly, the likeliest first."""
        left_m = {frame: length_m(trial.left) for frame, trial in self._fitting[body].items()}
        return [frame for frame in left_m if left_m[frame] < CLEARLY * min(left_m.values())]

    def _carrier(self, body: str, wanted: str | None) -> str | None:
        """Return the frame that a body is on, unless frames of two limbs fit it equally."""
        closest = grippers_among(self._closest(body))
        on_all = [a for a in closest if all(self._in_line(a, b) for b in closest)]
        return (on_all[0] if wanted is None else wanted) if on_all else None

    def _in_line(self, a: str, b: str) -> bool:
        """Return whether one of two frames is carried by every joint that carries the other."""
        return self._frames[a] <= self._frames[b] or self._frames[b] <= self._frames[a]

    def _alike(self, body: str) -> Line:
        frames = listing(grippers_among(self._closest(body)))
        return Line("warning", f"{frames} moved alike, so {body!r} may be on any of them.", _MOVE)


def _change(frame: str, body: Change) -> Change:
    return ({"gripper_frame": frame} if frame else {}) | body


def quoted(frame: str) -> str:
    """Return what to call a frame in a line."""
    return repr(frame) if frame else "the robot's pose"


def _together(body: str, frame: str, trial: Trial) -> Line:
    return Line("ok", f"{body!r} moves with {quoted(frame)}, to {MM.amount(trial.left[0])}.")
