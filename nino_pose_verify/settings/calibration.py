"""A calibration: the two frames and the delay, where each came from, and how sure it is."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

IDENTITY = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)
FRAME_SETTINGS = ("mocap_in_reference", "gripper_in_body")


@dataclass(frozen=True)
class Frame:
    """One of the two."""

    name: str
    """That of its setting."""
    value: tuple[float, ...]
    source: str
    """``given``, ``surveyed``, ``fitted``, ``pivoted`` or ``pivoted_and_fitted``."""
    spread: tuple[float, ...]
    """Its rows of the factor that `data.spread` describes, or nothing."""

    @property
    def is_fitted(self) -> bool:
        """Whether any part of it was fitted to the robot's own poses."""
        return self.source in ("fitted", "pivoted_and_fitted")

    @property
    def is_missing(self) -> bool:
        """Whether nothing says where it is."""
        return self.source == "given" and self.value == IDENTITY


@dataclass(frozen=True)
class Calibration:
    """What calibrate and survey find. Files hold it under flat keys, as ROS parameters are."""

    origin: Frame
    mount: Frame
    delay_s: float
    delay_spread: tuple[float, ...]
    chain: str | None
    """Where the fit took the robot's joints and links from: ``model``, ``tf`` or ``none``."""
    region: tuple[float, ...]
    """The gripper's poses in the fit, as `verdict.uncertainty.region` has them."""
    marks: tuple[str, ...]
    """What `pipeline.marks` recognises the fit's own data by."""
    matched: tuple[str, ...]
    """The settings that still have a value that was chosen to agree with the robot."""

    @classmethod
    def read(cls, keys: Mapping[str, Any]) -> Calibration:
        """Return the calibration among the values of all settings."""
        usual = "given" if keys["calibration_source"] == "given" else "fitted"
        origin, mount = (
            Frame(name, keys[name], keys[f"{name}_source"] or usual, keys[f"{name}_spread"])
            for name in FRAME_SETTINGS
        )
        chosen = (entry.partition("=")[::2] for entry in keys["matched_to_robot"])
        return cls(
            origin,
            mount,
            delay_s=keys["mocap_delay_s"],
            delay_spread=keys["mocap_delay_spread"],
            chain=keys["calibration_chain"],
            region=keys["calibration_region"],
            marks=keys["calibration_marks"],
            matched=tuple(name for name, value in chosen if str(keys.get(name)) == value),
        )

    @property
    def frames(self) -> tuple[Frame, Frame]:
        """The origin and the mount."""
        return self.origin, self.mount

    @property
    def sources(self) -> dict[str, str]:
        """Where each frame came from, by its setting."""
        return {frame.name: frame.source for frame in self.frames}

    @property
    def has_frames(self) -> bool:
        """Whether either frame is other than the identity."""
        return any(frame.value != IDENTITY for frame in self.frames)

    @property
    def is_fitted(self) -> bool:
        """Whether any part of a frame was fitted to the robot's own poses."""
        return self.origin.is_fitted or self.mount.is_fitted

    @property
    def lacks_frames(self) -> bool:
        """Whether the frames are not given, or a survey has given only a part of them."""
        lacks_both = self.origin.is_missing or self.origin.source == "surveyed"
        return self.mount.source == "pivoted" or (self.mount.is_missing and lacks_both)

    @property
    def needs_fit(self) -> bool:
        """Whether a fit has something left to find: a frame, or after a survey the delay."""
        lacks_delay = not (self.delay_s or self.delay_spread)
        return self.lacks_frames or (lacks_delay and len(self.surveyed) == len(self.frames))

    @property
    def surveyed(self) -> list[str]:
        """The frames for a fit to keep. A mount from rests holds with the origin that it had."""
        origin, mount = self.sources.values()
        kept = (
            origin == "surveyed" or (origin, mount) == ("given", "surveyed"),
            mount not in ("given", "fitted"),
        )
        return [name for name, is_kept in zip(FRAME_SETTINGS, kept, strict=True) if is_kept]

    @property
    def given(self) -> list[str]:
        """The frames that a verdict takes as given, which a fit of the robot must not bend."""
        typed = [] if self.lacks_frames else [f.name for f in self.frames if not f.is_fitted]
        return [name for name in FRAME_SETTINGS if name in (*self.surveyed, *typed)]

    @property
    def bare_fits(self) -> list[str]:
        """The frames that were fitted, and come without what stays unknown about them."""
        return [each.name for each in self.frames if each.source == "fitted" and not each.spread]

    @property
    def knows_flaws(self) -> bool:
        """Whether the frames were fitted together with the robot's flaws."""
        return self.chain in ("model", "tf") and not self.bare_fits
