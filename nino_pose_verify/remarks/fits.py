"""Notes on a calibration, an identification or a survey."""

TEMPLATES = {
    # Calibration
    "robot_tilted": (
        "The robot is tilted by {tilt_rad:deg} against {@instrument}, which is more than "
        "level_within_deg allows. Look at its base and its first joint."
    ),
    "origin_tilted": (
        "The fitted origin is tilted by {tilt_rad:deg}, just as if the zero of the joint {joint} "
        "were off by {zero_rad:deg}. If {@origin} and the robot's base are both level, it is: set "
        "level_within_deg, and fit again."
    ),
    "delay_left_over": (
        "The delay is what the given mocap_clock_offset_s leaves over, and is only as right as "
        "that."
    ),
    "no_time_offset": (
        "The two motions agree at no time offset, so the stamps are taken as they are. Check that "
        "the recordings are of one run."
    ),
    "noise_unseen": (
        "No posture is measured several times in a row, so the instrument's noise is not known. "
        "The uncertainty {from_fit:?is taken from what the fit leaves unexplained, which includes "
        "the robot's own scatter|leaves it out}. Give your instrument's uncertainty as "
        "position_uncertainty_m."
    ),
    # Identification
    "of_recording": "{path}: {note}",
    "frames_used": "The fit uses {used} mocap frames, spread over the motion.",
    "rows_used": (
        "The fit uses {used} of {count} rows. The others lack a measurement or a joint, or are "
        "beyond the {most} that a fit takes."
    ),
    "unmoved": (
        "{joints:and} never moved, so the model is proven only with {is_one:?that joint where it|"
        "those joints where they} stood. For more, record postures that move each through its "
        "range."
    ),
    "gravity": (
        "The arm sags as if gravity pointed along {along} of {link!r}, so that is taken. Check "
        "that the robot is mounted so."
    ),
    "along_axis": "{plus:?plus|minus} {axis}",
    "along_slant": "the direction ({parts:join, })",
    "places": (
        "{@Origin} or the robot was moved between the recordings, so these have an origin of their "
        "own: {moved:and}. The saved origin is that of {saved:and}."
    ),
    "own_origin": "{path} ({by:pose} away)",
    "gripper_not_in": "One recording is used only for the other grippers. {why}",
    "sides_disagree": (
        "in {path} the measured and the reported poses disagree more than a robot's flaws can "
        "explain."
    ),
    "groups_left_out": "The fit predicts better without {groups:and}, so those are left out.",
    "no_flaws_explain": (
        "no flaws of a robot explain the measurements: the best model is still {left:pose} off. "
        "Check the units, the names of the body and the gripper frame, and any frame that is kept. "
        "'nino-verify verify --fit' looks for the cause."
    ),
    "all_outliers": (
        "no model of the robot explains the measurements of {link!r} together with the others. "
        "Identify each gripper by itself, with --namespace."
    ),
    "corrections_refitted": "The given robot_corrections are left out, and fitted anew.",
    "mixes_with_origin": "The data cannot tell {@origin} from {flaws:join, nor from }.",
    "mixes_with_mount": "The data cannot tell the place of {@marker} from {flaws:join, nor from }.",
    "mixes_with_clock": "The data cannot tell mocap's delay from {flaws:join, nor from }.",
    "flaw_at": "the {flaw} at {joints:and4}",
    "flaws_mix": (
        "The data cannot tell {other:?{flaw} from {other}|one part of the {flaw} from another}, at "
        "{joints:and4}."
    ),
    # Survey
    "frames_unusable": (
        "{count} of the {total} frames of {whose} are left out: lost, frozen or glitched."
    ),
    "pivot_outliers": (
        "{share:.1%} of the pivoting is left out as outliers.{unusual:? The tip slipped or lifted "
        "then, or was measured badly.}"
    ),
    "columns_unused": "The columns {names:list} of {path} are not used.",
    "probe_is_body": "The probe is a rigid body, so its origin is taken to be on each point.",
    "rows_unmeasured": "Left out, as the measured {what} is blank or all zeros: {labels:list}.",
    "known_in_metres": "The known positions have no unit in the header, and are read as metres.",
    "spare_rests": "The marker also rests at {times:and}, which is taken for no point.",
}
