"""Whether the robot, the mocap system and the nodes agree on the time."""

from nino_pose_verify.doctor.lines import Line, LiveFacts, Timing
from nino_pose_verify.errors import listing
from nino_pose_verify.geometry.arrays import NS_PER_S, to_ns
from nino_pose_verify.settings import Settings

#: Streams that were recorded together begin and end within this of each other.
_TOGETHER_S = 0.5
#: A live stamp is this close to the present, if it is on the same clock.
_PRESENT_S = 2.0


def overlap_line(robot: Timing, mocap: Timing, settings: Settings, *, separate: bool) -> Line:
    """Compare the two spans. Those of one recording should begin and end together."""
    offset_ns = to_ns(settings.mocap_clock_offset_s) + to_ns(settings.mocap_delay_s)
    starts_s = (mocap.first_ns - offset_ns - robot.first_ns) / NS_PER_S
    ends_s = (mocap.last_ns - offset_ns - robot.last_ns) / NS_PER_S
    length_s = (robot.last_ns - robot.first_ns) / NS_PER_S
    shared_s = length_s - max(starts_s, 0) + min(ends_s, 0)
    spans = (
        f"the robot's stamps run from {robot.first_ns / NS_PER_S:.3f} to "
        f"{robot.last_ns / NS_PER_S:.3f} s, and mocap's from {mocap.first_ns / NS_PER_S:.3f} to "
        f"{mocap.last_ns / NS_PER_S:.3f} s"
    )
    if shared_s < 0 and separate:
        remedy = (
            "That is usual for an export. calibrate finds the offset, and so does verify --sync."
        )
        return Line("warning", f"Mocap is on another clock: {spans}.", remedy)
    shifted = abs(ends_s) > _TOGETHER_S and abs(starts_s - ends_s) < abs(ends_s) / 2
    if shared_s < 0 or (shifted and not separate):
        remedy = (
            "Synchronise the computers (chrony) and give every node the same use_sim_time. "
            "For a recording, use verify --sync."
        )
        message = f"Mocap seems to be on another clock, {ends_s:+.1f} s from the robot's: {spans}."
        return Line("failure", message, remedy)
    if not separate and ends_s > max(_PRESENT_S, length_s / 10):
        message = f"The robot falls silent {ends_s:.1f} s before mocap does."
        return Line("warning", message, "Those periods count against coverage. Check its driver.")
    if shared_s < settings.min_coverage * length_s:
        message = f"Mocap covers only {shared_s:.1f} s of the robot's {length_s:.1f} s: {spans}."
        return Line("warning", message, "Run both for the whole test.")
    return Line("ok", f"The robot's stamps and mocap's overlap for {shared_s:.1f} s.")


def live_clock_lines(live: LiveFacts, robot: Timing | None) -> list[Line]:
    """Hold ``use_sim_time`` against /clock, and the robot's stamps against the clock in force."""
    simulated = live.sim_clock_ns is not None
    odd = sorted(node for node, value in live.use_sim_time.items() if value != simulated)
    if odd and simulated:
        message = f"/clock is published, but use_sim_time is false in {listing(odd)}."
        lines = [Line("warning", message, "Set use_sim_time:=true in each node that stamps data.")]
    elif odd:
        message = f"use_sim_time is true in {listing(odd)}, but nothing comes on /clock."
        lines = [Line("failure", message, "Their time stays 0. Unset it, or play with --clock.")]
    else:
        state = "/clock is published" if simulated else "There is no /clock"
        lines = [Line("ok", f"{state}, and no node's use_sim_time contradicts that.")]
    now_ns = live.wall_clock_ns if live.sim_clock_ns is None else live.sim_clock_ns
    ahead_s = (robot.last_ns - now_ns) / NS_PER_S if robot else 0.0
    if abs(ahead_s) > _PRESENT_S:
        clock = "/clock" if simulated else "this computer's clock"
        message = f"The robot's newest stamp is {ahead_s:+.1f} s from {clock}."
        remedy = (
            "Its driver has stopped or is on another clock. Only mocap needs to share that one."
        )
        lines.append(Line("warning", message, remedy))
    return lines
