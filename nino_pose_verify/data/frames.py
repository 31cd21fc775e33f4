"""The frames and the time offset that turn mocap into a measurement of the gripper."""

from __future__ import annotations

import re
from dataclasses import dataclass

from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings.fields import CALIBRATION_CONTEXT, Settings


@dataclass(frozen=True)
class Frames:
    """W is the reference frame, M mocap's origin, B the marker body, G the gripper, T the tool."""

    X_WM: Pose
    X_BG: Pose
    X_GT: Pose
    offset_ns: int
    """A mocap stamp minus the robot's stamp for the same instant."""
    position_only: bool
    lens: tuple[float, ...] = ()
    """A camera's, if it is not to be that of the pictures alone."""

    @classmethod
    def of(cls, settings: Settings, position_only: bool) -> Frames:
        """Return the frames that the settings give."""
        return cls(
            Pose.from_values(settings.mocap_in_reference),
            Pose.from_values(settings.gripper_in_body),
            Pose.from_values(settings.tool_in_gripper),
            given_offset_ns(settings),
            position_only,
            settings.camera_lens[2:],
        )

    @property
    def X_GP(self) -> Pose:
        """The point P at which errors are taken: the tool centre, or a lone marker."""
        return Pose(self.X_BG.inverse().position_m) if self.position_only else self.X_GT

    def measured(self, X_MB: Pose) -> Pose:
        """Return X_WP as the mocap system sees it. A lone marker's rotation means nothing."""
        return (
            self.X_WM @ X_MB if self.position_only else self.X_WM @ X_MB @ (self.X_BG @ self.X_GT)
        )

    def marker(self, X_WP: Pose) -> Pose:
        """Return the X_MB that `measured` takes to these poses."""
        return self.X_WM.inverse() @ X_WP @ (self.X_BG @ self.X_GP).inverse()


def given_offset_ns(settings: Settings) -> int:
    """Return a mocap stamp minus the robot's stamp for the same instant, by the settings."""
    return to_ns(settings.mocap_delay_s) + to_ns(settings.mocap_clock_offset_s)


def calibrated_for(settings: Settings, body: str, base_body: str) -> tuple[str, ...]:
    """Return the value of ``calibrated_for`` for a calibration made with these settings."""
    return tuple(f"{name}={value}" for name, value in _context(settings, body, base_body).items())


def refuse_other_setup(settings: Settings, body: str, base_body: str) -> None:
    """Raise if the calibration was made for other frames, bodies or axes."""
    in_use = _context(settings, body, base_body)
    for name, made_for in settings.made_for.items():
        if name not in in_use:
            raise InputError(f"calibrated_for names {name!r}. It takes {', '.join(in_use)}.")
        if not _agree(name, made_for, in_use[name]):
            raise InputError(
                f"the calibration was made for {name} {made_for or None!r}, but this run has "
                f"{in_use[name] or None!r}. Calibrate for this set-up; if only a name differs, "
                "change it under calibrated_for."
            )


def refuse_unfinished(settings: Settings) -> None:
    """Raise if a survey has left the marker body's rotation open."""
    if settings.calibration.mount.source == "pivoted":
        raise InputError(
            "gripper_in_body comes from pivoting, which gives no rotation. Complete it with "
            "'nino-verify calibrate --keep gripper_in_body', and use that file."
        )


def same_body(a: str, b: str) -> bool:
    """Return whether two names are equal, or one is a body that the other names as its topic."""
    short, long = sorted((a.strip("/").casefold(), b.strip("/").casefold()), key=len)
    return short == long or ("/" not in short and short in re.split(r"[/.:]", long))


def _context(settings: Settings, body: str, base_body: str) -> dict[str, str]:
    context = {name: getattr(settings, name) for name in CALIBRATION_CONTEXT}
    bodies = {"mocap_body": body, "mocap_base_body": base_body}
    return {**context, "reference_frame": settings.compared_frame, **bodies}


def _agree(name: str, made_for: str, in_use: str) -> bool:
    # Plain tables name neither their body nor the gripper, so there is nothing to hold them to.
    if name in ("mocap_body", "gripper_frame") and not (made_for and in_use):
        return True
    return same_body(made_for, in_use) if name.endswith("_body") else made_for == in_use
