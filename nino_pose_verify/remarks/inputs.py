"""Notes on what was chosen from the inputs, and on what became of the rest."""

_POSITIONS = "The positions{bodies:? of {bodies:list}} in {file}"
_ONE_BODY = (
    "The markers {names:list} are taken as one rigid body: its origin is their centre, its x axis "
    "points to {first!r}, and {second!r} is in its xy plane."
)

TEMPLATES = {
    # The robot's side
    "gripper_inferred": "The gripper is taken to be {frame!r}, the only end of the tf tree.",
    "calculated_stands_in": (
        "The pose calculated from joint feedback stands in for a reported one"
        "{link:?, from the model's link {link!r}}."
    ),
    "corrections_applied": "The joint feedback is corrected by {path}, as joint_corrector would.",
    "corrections_of_other_chain": (
        "The corrections were made for the pose of {source!r} in {target!r}, which takes other "
        "joints than this run's."
    ),
    "outside_ranges": (
        "The robot goes beyond the joint ranges that robot_corrections were made for: "
        "{joints:and}. They are not proven there. Record those postures too, and identify again."
    ),
    "joint_by": "{joint} by {by}",
    "corrections_not_reported": (
        "robot_corrections do not change the pose that the robot reports, which is the one that is "
        "used here. Unless joint_corrector ran on the robot, set judged_pose to calculated to test "
        "them."
    ),
    "corrections_idle": (
        "robot_corrections have no effect: they are for the joints from {target!r} to {source!r}, "
        "none of which moves the gripper."
    ),
    "passed_over": (
        "judged_pose is calculated, so the pose of {source!r} in {anchor!r} comes from joint "
        "feedback and the robot model.{topic:? The poses on {topic!r} are passed over.}"
        "{on_tf:? Its pose on tf is passed over.}"
    ),
    "model_unused": "No pose is calculated from the robot model: {obstacle}",
    "own_euler_order": "The robot's Euler angles are then taken as {order}, by pose_euler_order.",
    "orientation_calculated": (
        "The robot reports positions only, so its orientation is calculated from the joints."
    ),
    "several_parents": (
        "{frame!r} has several parents in tf ({parents:list}), and the reported pose switches "
        "between them. Stop one broadcaster, unless that is meant."
    ),
    "static_changed": (
        "The static transform of {frame!r} changed {changes:and}. Each value holds from when it "
        "was sent. Unless that is meant, look for a second publisher of it."
    ),
    "static_change": (
        "{new_parent:?from the parent {old_parent!r} to {new_parent!r}, and }by {sizes:pose}"
        "{new_parent:?,} {when}"
    ),
    "at_stamp": "at the stamp {stamp_s:.1f} s",
    "before_first_pose": "before the first pose",
    "after_seconds": "after {elapsed_s:.1f} s",
    "more_times": "{count:#more time}",
    # Mocap's side
    "mocap_by_other_name": (
        "{body!r} is taken for the measured pose, though by its name it is {role}. Unless it was "
        "measured, this does not test the real robot."
    ),
    "only_candidate": "The measured pose is taken from {source}, the only candidate.",
    "only_body": "The measured pose is that of {source}.",
    "newcomers": "{names:list} turned up after mocap was chosen. Set mocap_topic and mocap_body.",
    "never_turns": (
        "{body!r} never turns. If it is a single marker, take it from the driver's topic, or its "
        "orientation is judged too."
    ),
    "non_unit": (
        "{count} of {total} quaternions have a length of about {length:.3g}, and a rotation's is "
        "1. They are scaled to 1, but may be no orientations at all."
    ),
    "markers_as_body": (
        _ONE_BODY + "{within_m:? They keep their places to within {within_m:mm.1} mm.}"
    ),
    "marker_strays": (
        "The marker {markers:join or } {lasts:?has moved on the body|was measured badly}"
        "{since_calibration:? since the calibration}: in {count} of {total} frames, from "
        "{row:?row {row}|{from_s:.1f} s}, the markers' distances are off by up to {by_m:mm.1} mm. "
        "It is left out there{lost:?, which loses {lost} of them}. "
        "{lasts:?Fix it firmly, and calibrate again|Another marker may have hidden it}."
    ),
    # Both sides
    "several_passes": (
        "Time runs backwards in the recording; its {count} passes are judged together."
    ),
    "robot_begins_late": "The robot's poses begin {by_s:.0f} s after mocap's.",
    "robot_ends_early": "The robot's poses end {by_s:.0f} s before mocap's.",
    "calibration_rows": (
        "About {share:.0%} of the rows that made the calibration are in this recording, so it is "
        "no independent test. Verify on a new recording, or use --fit."
    ),
    "model_changed": (
        "The robot model has changed since the calibration, whose frames were fitted with the "
        "earlier one. Calibrate again."
    ),
    # Units
    "positions_bare": (
        _POSITIONS + " have no unit, and are taken to be in m. Set {setting} if not."
    ),
    "positions_overruled": (
        _POSITIONS + " are read in {unit}, as {setting} says, and not in {stated}."
    ),
    "joints_overruled": (
        "The joints {joints:list} are read in {unit}, as joint_units says, and not as their "
        "headings say."
    ),
    "joints_bare": (
        "The joints {joints:list} have no unit, and are taken to be in {unit}. Set joint_units if "
        "not."
    ),
    # What takes no part
    "rows_fates": (
        "Rows of {what} in {file}: {fates:join; }."
        "{clashing:? If the times are rounded, save them with all their digits.}"
    ),
    "fate_blank": "{count} blank or lost",
    "fate_copies": "{count} left out for repeating an earlier row",
    "fate_clashing": "{count} left out for repeating an earlier row's time with other values",
    "fate_stray": "{count} left out for a time that is zero or far from its neighbours'",
    "fate_unordered": "{count} out of order and sorted in",
    "unused": (
        "Not used from {file}: {bodies:?the poses of {bodies:list}{columns:?; }}"
        "{columns:?the columns {columns:list40}}.{may_be_angles:? If they hold an orientation, "
        "name them as in docs/reference/inputs.md, such as hand_roll_deg, in the file or with the "
        "setting columns.}"
    ),
    "idle_settings": "Set, but without effect on this input: {settings:join; }.",
    "idle_setting": "{names:join, } ({reason})",
    "idle_no_workbook": "that input is no workbook",
    "idle_no_headings": "that input is no table with plain headings",
    "idle_no_plain_table": "no table with plain headings is read",
    "idle_no_times": "no table's times need it",
    "idle_no_angles": "no table's orientation needs it",
    "idle_no_euler": "no Euler angles are read",
    "idle_no_dh": "no DH table is read",
    "idle_no_xacro": "no xacro file is read",
    "idle_bag": "the input is a bag",
    "idle_no_robot_body": "the robot's poses are not those of a named body",
    "idle_no_joints": "it gives no joints of a robot model",
    "idle_table": "the input is a table",
    "idle_postures": "the rows of a posture table have no times",
    "idle_no_reported": "the table has no reported pose",
    "idle_passed_over": "the table's reported pose is passed over",
    "idle_nameless": "the robot's poses have no name",
    "idle_no_frames": "the table names no frames",
    "idle_no_joint_angles": "no joint angles are used",
    "idle_mocap_table": "the measured poses come from a table",
    "idle_not_on_tf": "the measured poses are not on tf",
    "idle_no_mocap_body": "the measured poses are not those of a named body",
    "idle_positions_only": "only positions are measured",
    # Converting
    "reading_applied": "The poses have {names:join, } applied. Do not set that for them again.",
    "postures_stamped": "Postures are given stamps {apart_s:g} s apart.",
    "frames_left_out": "Frames left out: {fates:join, }.",
    "frames_lost": "{count} lost",
    "frames_frozen": "{count} frozen",
    "frames_glitched": "{count} glitched",
    "frames_unstamped": "{count} with a repeated or stray stamp",
    "poses_in_other_frame": "{count} poses are not in {frame!r}, and are left out.",
}
