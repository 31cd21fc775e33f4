"""What each check and each kind of finding means, as tools/verdict_pages.py prints it."""

#: By check. T is the tolerance.
CHECK_RULES = {
    "position_error": "The rules above apply.",
    "orientation_error": "The same. A tolerance that cannot be tested is inconclusive.",
    "unseen_poses": "It is inconclusive if losses follow the pose, or may hide a jam.",
    "different_poses": "It is inconclusive without three positions 3 T apart and not in a line.",
    "valid_rotations": (
        "It fails if over 1% of quaternions are not of unit length, or the path is mirrored."
    ),
    "transform_direction": "The error must clearly grow when one side is inverted.",
    "move_world_x": "Moves of 3 T, within 25 degrees of the axis, may differ by 2 T in the median.",
    "move_world_y": "The same.",
    "move_world_z": "The same.",
    "move_gripper_axis": "The same, allowing for the orientation tolerance.",
    "turn_in_place": "It may stray by T in a turn of 15 degrees or more.",
    "origin": "The error's constant part may be T. Fitted frames leave it untested.",
    "repeatability": (
        "The worst RP of three or more visits, less any scatter that the robot reports, is held "
        "against T. If your stated uncertainty explains an excess, it is not tested."
    ),
    "calculated_pose": "The two may differ by T.",
    "commanded_pose": (
        "It exists only with `command_tolerance_m`, counts only holds, and is inconclusive "
        "without commands."
    ),
}

_DRIVER_OR_IDENTIFY = "Correct the driver, or run `identify`."

#: By kind of finding. `remarks.status.BRIEFS` has the cause.
REMEDIES = {
    "units": "Set `mocap_units` or `pose_units`, or correct mocap's scale.",
    "axis_map": "Set `mocap_axes`.",
    "handedness": "Set `mocap_axes`. A reversed first joint can look the same.",
    "quaternion_order": "Set `mocap_quaternion_order`, or correct the driver.",
    "inverted_transform": (
        "Set `mocap_inverted` or `camera_on`, or correct the robot. Only given frames show which."
    ),
    "angle_units": "Set `angle_units` or `joint_units`.",
    "euler_order": "Set `euler_order` or `pose_euler_order`.",
    "dh_convention": "Set `dh_convention`.",
    "clock_offset": "Set `mocap_delay_s`, or beyond 1 s `mocap_clock_offset_s`.",
    "clock_drift": "Synchronise the computers.",
    "world_offset": "Survey or calibrate again.",
    "tool_offset": "Check the mount and `gripper_frame`.",
    "joint_offset": "Run `identify`, or add `joints` to the feedback.",
    "joint_sign": _DRIVER_OR_IDENTIFY,
    "joints_swapped": _DRIVER_OR_IDENTIFY,
    "joint_coupling": _DRIVER_OR_IDENTIFY,
    "joint_drift": "Look for a slipping horn or lost steps.",
    "stale_feedback": "Read the joints faster.",
    "backlash": "Service the joint, or run `identify`.",
    "compliance": "Run `identify`.",
    "link_geometry": "Correct the model, or run `identify`.",
    "gear_ratio": _DRIVER_OR_IDENTIFY,
    "encoder_harmonics": "Centre its magnet or disc, or run `identify`.",
    "base_motion": "Support the base, or track it with `mocap_base_body`.",
    "robot_frozen": "Restart the driver, or check the joint's cable.",
    "two_publishers": "Find them with `ros2 topic info -v`, and stop one.",
    "wrong_body": "Set the suggested `gripper_frame` or `mocap_body`.",
    "other_model": "Run the robot with this model.",
    "unexplained": "Read whether the error follows posture, speed or time.",
}
