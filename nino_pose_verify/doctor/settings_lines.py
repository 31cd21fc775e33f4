"""The settings and conventions in force."""

from collections.abc import Iterator

from nino_pose_verify.doctor.lines import Line
from nino_pose_verify.remarks import worded
from nino_pose_verify.remarks.instruments import Instrument, words_for
from nino_pose_verify.settings.calibration import IDENTITY
from nino_pose_verify.settings.fields import Settings
from nino_pose_verify.verdict.claims import calibration_notes
from nino_pose_verify.verdict.limits import Limit
from nino_pose_verify.wording import MM, words


def settings_lines(settings: Settings, instrument: Instrument) -> Iterator[Line]:
    """Say what is in force, and what is still to be set."""
    called = words_for(instrument)
    yield Line(
        "ok",
        f"Frames: reference {settings.reference_frame!r}, fallback "
        f"{settings.fallback_reference_frame!r}, gripper {settings.gripper_frame!r}. "
        "Errors are in ROS axes (REP 103).",
    )
    if not settings.has_board:
        yield Line(
            "ok",
            f"{called['@Measured']} poses are read with axes {settings.mocap_axes}, units "
            f"{settings.mocap_units or 'as stated or m'}, quaternions "
            f"{settings.mocap_quaternion_order}, inverted: {settings.mocap_inverted}.",
        )
    if settings.pose_convention:
        yield Line("ok", f"The sampler records as {settings.pose_convention}.")
    else:
        remedy = "The sampler needs it: rep103 keeps ROS axes."
        yield Line("warning", "pose_convention is not set.", remedy)
    position_m, angle_deg = settings.position_tolerance_m, settings.orientation_tolerance_deg
    if position_m is None:
        remedy = (
            "Nothing can pass until position_tolerance_m and orientation_tolerance_deg are set."
        )
        yield Line("warning", "No position tolerance is set.", remedy)
    else:
        angle = f" and {angle_deg:g} deg" if angle_deg else ""
        judged = f"{settings.judged_statistic} of {settings.judged_samples} samples"
        yield Line("ok", f"The {judged} is held to {MM.brief(position_m)}{angle}.")
    for limit in (Limit.position(settings), Limit.orientation(settings)):
        if limit.tolerance is not None and limit.uncertainty >= limit.tolerance:
            message = f"Nothing can pass: the {limit.quantity} uncertainty reaches the tolerance."
            yield Line("failure", message, f"Calibrate better, or raise {limit.setting}.")
    if (settings.mocap_in_reference, settings.gripper_in_body) == (IDENTITY, IDENTITY):
        remedy = (
            f"Run 'nino-verify survey', unless {called['@measured']} poses are in the robot's "
            "frames already. To test the motion only, launch with auto_calibrate:=true or run "
            "'nino-verify calibrate'."
        )
        yield Line("warning", "There is no calibration: both frames are the identity.", remedy)
    else:
        origin, mount = map(words, settings.calibration.sources.values())
        said = f"{called['@Origin']} is {origin}, and the place of {called['@marker']} is {mount}."
        yield Line("ok", said + " That tests the motion only." * settings.calibration.is_fitted)
    yield from (Line("warning", worded(note, instrument)) for note in calibration_notes(settings))
