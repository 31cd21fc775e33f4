"""The findings of a diagnosis."""

from nino_pose_verify.remarks.verdict import EARLY_MOCAP

_FRAME_SIZE = "{shift_m:mm}{turns:? and {turn_rad:deg}}"
_ORIGIN = "{of_base:?The base's marker body|{@Origin}}"
_ALONG = "{along:? (the shift is along {along})}"
_NEVER_GIVEN = (
    "{is_far:?and no calibration is given: survey the frames, or run 'nino-verify calibrate'|or "
    "else the robot is that far off. No calibration is given, so check that by hand or with "
    "'nino-verify survey'}."
)
_GIVES_WAY = "The arm gives way under its own weight"
_LIFT = "by up to {lift_m:mm}, depending on where it is."
_MOST_AT = ", most of all at {joints:and}."
_WHICH_SIDE = (
    "Set mocap_inverted only if it is {@instrument}; if it is the robot, correct its driver."
)
_AXES = (
    "{world_only:?, though {@marker} keeps its own}, so mocap_axes should be {axes} and not "
    "{given}."
)
_ERROR_IN = "No known cause fits the error{over:? in {over:and}}, which "

TEMPLATES = {
    # Any finding
    "alternative": "Or, as this motion cannot tell the two apart, {said:lower}",
    "share": "That is about {share:.0%} of the error.",
    "likely_cause": "{why} A likely cause: {causes:join }",
    "effect": "The errors are those of the effect {name!r}.",
    "diagnosis_failed": "A diagnosis failed ({kind}: {error}).",
    # What fails
    "no_cause": "No known cause fits.",
    "rows_over": (
        "The {quantity} error is over its limit in {count:#posture}, up to {peak} in {row}."
        "{is_lone:? The other rows agree, so look for a typing mistake in that one.}"
    ),
    "time_over": (
        "The {quantity} error is over its limit {times:?{times} times, }for {lasts_s:.1f} s"
        "{times:? in all,} from {first_s:.1f} s on, and reaches {peak} at {at_s:.1f} s."
    ),
    "look_at_valid_rotations": (
        "Check the program that makes the rotations, and the axes that it uses."
    ),
    "look_at_repeatability": (
        "Look for play in the joints or a base that shifts, and check that {@marker} is firm."
    ),
    "look_at_calculated_pose": (
        "Check that the model and the joint states are those that tf is made from."
    ),
    "other_model": (
        "The robot does not report the pose that this model gives for its joints, and it is the "
        "model that agrees with the measurements."
    ),
    # The frames
    "origin_moved": (
        f"{_ORIGIN} has moved by {_FRAME_SIZE}{_ALONG} from where mocap_in_reference has it, or "
        "else the robot's base is that far off."
    ),
    "origin_not_given": (
        f"{_ORIGIN} lies {_FRAME_SIZE}{_ALONG} from the reference frame, {_NEVER_GIVEN}"
    ),
    "mount_moved": (
        f"{{@Marker}} is {_FRAME_SIZE} from where gripper_in_body has it: it has slipped, or the "
        "robot reports another point, such as the wrist for the tool centre."
    ),
    "mount_not_given": f"{{@Marker}} lies {_FRAME_SIZE} from the gripper frame, {_NEVER_GIVEN}",
    "frames_are_right": (
        "The frames are right, so the error is the robot's own, from flaws of its joints and "
        "links. Other frames would lower it only by hiding it."
    ),
    "frames_absorbed": (
        "Nothing need have moved. The frames were fitted without the robot's joints and took up "
        "some of its own error, which shows in this motion. Calibrate again, with the robot's "
        "model."
    ),
    # Mocap and the clocks
    "scale": (
        "{@Measured} distances are {factor:.4g} times the robot's{unit:?, as if they were in "
        "{unit}}.{is_near:? A model of a robot of another size looks the same.}"
    ),
    "warp": "{@Measured} positions seem to be distorted, by an amount that depends on the place.",
    "delay": (
        "Mocap stamps run {is_long:?{size_s:.3f} s|{size_s:ms.0} ms} {is_late:?late|early}"
        "{drifts:? at the start}.{seems_early:? " + EARLY_MOCAP + "}"
    ),
    "drift": (
        "The mocap clock {gains:?gains|loses} {per_mille:.3g} ms a second on the robot's, "
        "{whole_s:ms.0} ms over the recording."
    ),
    "no_overlap": (
        "Mocap's stamps begin {apart_s:.1f} s {is_late:?after|before} the robot's and never meet "
        "them, and the motion does not give the exact mocap_clock_offset_s."
    ),
    "rounded_times": (
        "The times of {of:join and of } are rounded to {step_s:g} s{has_speed:?, which at this "
        "speed makes errors of up to {most_m:mm}}. Save them with all their digits."
    ),
    # One joint
    "zero": "The zero of the joint {joint} is off: add {size} to its feedback.",
    "gap": "The joint {joint} has {size} of backlash.",
    "gear_ratio": (
        "The joint {joint} moves {share:.2%} {further:?further|less far} than its feedback says."
    ),
    "link_shift": "The joint {joint} is {shift_m:mm} from where the model has it.",
    "zero_drifts": (
        "The zero of the joint {joint} drifts by {size} in {span_s:.0f} s, as when it slips or "
        "loses steps."
    ),
    "link_lengths": "The model is of a robot of another size: {sizes:and}.",
    "link_length": "the link before {joint} is {size_m:mm} {longer:?longer|shorter}",
    "sag": f"{_GIVES_WAY}: the gripper hangs low {_LIFT}",
    "lift": f"The gripper is higher than the robot says, {_LIFT}",
    "payload": "The arm's sag changes {when}, as when it takes up or puts down a load.",
    # Gross faults of the joints
    "joints_reversed": (
        "The {is_one:?joint|joints} {joints:and} {is_one:?moves|move} the other way than "
        "{is_one:?its|their} feedback says."
    ),
    "joints_swap": "The feedback of the joints {joints:and} is swapped: {true:and}.",
    "joints_coupling": (
        "The joints {joints:and} are coupled, as by a belt or a differential, and their feedback "
        "does not allow for it: {true:and}."
    ),
    "true_position": "{joint} is truly at the feedback of {sum}",
    "quarter_turns": (
        "Zeros are off by quarter turns. In the feedback, add {sizes:and}."
        "{is_first:? A turn of the base or of {@origin} looks the same as the first joint.}"
        "{is_last:? A turn of {@marker} looks the same as the last joint.}"
    ),
    "dh_convention": "The DH table is in the {true} convention, but is read in the other.",
    "stale": (
        "The robot repeats each value{joints:? of {joints:and}} for {period_s:ms} under new "
        "stamps. Read the joints faster, or stamp each value with the time at which it was read."
    ),
    # Groups of flaws
    "flaws_zeros": f"Joint zeros are off{_MOST_AT}",
    "flaws_geometry": f"The links or the joints' axes differ from the model's{_MOST_AT}",
    "flaws_compliance": _GIVES_WAY + _MOST_AT,
    "flaws_backlash": f"Joints have backlash{_MOST_AT}",
    "flaws_gear_ratio": f"Joints move further, or less far, than their feedback says{_MOST_AT}",
    "flaws_harmonics": f"Encoders are off in waves, as eccentric ones are{_MOST_AT}",
    "gaps": "The gap is about {sizes:and}.",
    "zeros": "In the feedback, add {sizes:and}.",
    "size_at_joint": "{size} {added:?to|at} {joint}",
    # Misreadings
    "mocap_units": (
        "{@Measured} positions are in {in_mm:?millimetres|metres} but are read as "
        "{in_mm:?metres|millimetres}, a factor of 1000."
    ),
    "angle_units": (
        "The table's angles are in {in_deg:?degrees|radians} but are read as "
        "{in_deg:?radians|degrees}, a factor of 57.3."
    ),
    "robot_units": "The robot's positions are in millimetres but are read as metres.",
    "joint_units": (
        "The joint angles are in {in_deg:?degrees|radians} but are taken for "
        "{in_deg:?radians|degrees}, a factor of 57.3{harmless:?, though the reported poses are "
        "right}."
    ),
    "euler_order": (
        "The {of_robot:?robot's|measured} Euler angles turn in the order {true}, but are read as "
        "{read}."
    ),
    "robot_angle_units": (
        "The robot's Euler angles are in {in_deg:?degrees|radians}, but are read as "
        "{in_deg:?radians|degrees}."
    ),
    "robot_w_first": (
        "The robot's quaternions hold w, x, y, z but are read as x, y, z, w. Correct its driver, "
        "or the headings of the table."
    ),
    "rotation_axes": (
        "{@Measured} rotations are in other axes ({axes}) but the positions are not, which no "
        "setting undoes. Correct the program that makes them."
    ),
    "quaternion_order": (
        "{@Measured} quaternions hold {true:join, } but are read as {read:join, }{by_source:?: "
        "their source moves a w that is already last}."
    ),
    "inverted_pose": (
        "One side gives the inverse pose: {@origin} as seen from {@marker}, or the robot's "
        "reference frame as seen from the gripper. " + _WHICH_SIDE
    ),
    "inverted_rotation": (
        "One side, {@instrument} or the robot, gives the inverse of the rotation, though its "
        "position is right. " + _WHICH_SIDE
    ),
    "inverted_none": "{@Measured} poses are not inverted, but mocap_inverted is {read}.",
    "position_axes": (
        "{@Measured} positions are {how} but the rotations are not, which no setting undoes."
    ),
    "mirrored_in": "mirrored in {axis}",
    "in_axes": "in {mirrors:?mirrored|other} axes ({axes})",
    "axes_as_in_ros": "{@Measured} poses are in ROS's axes already, but mocap_axes is {given}.",
    "axes_left_handed": f"{{@Measured}} axes are left-handed{_AXES}",
    "axes_y_up": f"{{@Measured}} axes have Y up{_AXES}",
    "axes_turned": f"{{@Measured}} axes are turned{_AXES}",
    "axes_also_turned": (
        "{@Measured} axes are turned as well as mirrored, and one mocap_axes corrects both."
    ),
    "or_a_joint": "Check that, since a joint that is reversed or turned can look the same.",
    # Patterns that have no correction
    "base_wanders": (
        "The gripper wanders whatever the arm does, as it does when the base moves and tf does not "
        "know it."
    ),
    "base_walks": (
        "The base seems to move: {@marker} rises and tilts with the gripper, but strays from it. "
        "{@To_keep_still}."
    ),
    "outliers": (
        "About {share:.0%} of the samples are far off and the rest within tolerance, as when some "
        "measurements are wrong or the arm is knocked."
    ),
    "like_noise": _ERROR_IN + "varies with neither speed, posture nor time, like noise.",
    "like_constant": (
        _ERROR_IN + "is nearly constant, and varies little with speed, posture or time."
    ),
    "varies_with": _ERROR_IN + "varies with {variable}.",
    "robot_spins": (
        "The reported gripper turns many times as fast as the measured one, as when joint angles "
        "in degrees are taken for radians."
    ),
    "marker_spins": (
        "The measured gripper turns many times as fast as the reported one, as when {@measured} "
        "quaternions are made from degrees taken for radians."
    ),
    "partway": "{is_table:?partway through the table|at {at_s:.1f} s}",
    "static_changes": (
        "The static transform of {frame!r} changes {when}, and the robot does not change with it. "
        "Look for who publishes each value."
    ),
    "joint_slips": (
        "The joint {joint}{is_first:?, or else the base,}{is_last:?, or else {@marker},} slips "
        "{when}."
    ),
    "marker_slips": "{@Marker} slips {when}.",
    "base_shifts": (
        "The base moved {when}, or else {@origin} did. That shifts the gripper by {by_m:mm}."
    ),
    # Faults of the sources
    "pose_frozen": (
        "The reported pose is frozen {times:?{times} times, such as }{postures:?for {postures} "
        "postures|from {from_s:.1f} s to {to_s:.1f} s}, while the measured one moves by up to "
        "{moved:pose}. Restart the robot's driver, and check that its joint states change when the "
        "arm moves.{throughout:? If they do, {@marker} is not on gripper_frame, or the whole robot "
        "was moved.}"
    ),
    "joint_frozen": (
        "The feedback of the joint {joint} is frozen at {value}, while the measurements show that "
        "joint move by {travel}. Check its cable and its id, and restart the robot's driver."
    ),
    "robot_inverts_pose": (
        "The robot reports the inverse pose: the reference frame as seen from the gripper. Swap "
        "the two frames where the transform is looked up or published."
    ),
    "robot_inverts_rotation": (
        "The robot reports the inverse of the gripper's rotation, though its position is right. "
        "Correct the program that makes its quaternions."
    ),
    "two_publishers": (
        "{of_joints:?The joint states leap|The reported pose leaps} back and forth {count} times "
        "from {from_s:.1f} s to {to_s:.1f} s, typically by {size} at the gripper, and the marker "
        "does not: there are two publishers. List them with 'ros2 topic info -v {topic}'"
        "{also:?, and the same for {also}}, and stop one."
    ),
    "wrong_frame": "{@Marker} does not move with {chosen!r}, but {fitting!r} fits.",
    "wrong_body": (
        "The measured body {chosen!r} does not move with the gripper, but {fitting!r} fits."
    ),
    "change_to": "{change}{calibrate:?, and calibrate for it}.",
}
