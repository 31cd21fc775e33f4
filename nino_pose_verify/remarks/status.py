"""The few words in which a running verifier gives a cause and the next move."""

_IDENTIFY = "Ctrl-C, then nino-verify identify"
_SET = "{settings:?set {settings:and2}|correct the driver}"
_AT = "{joints:? at {joints:and2}}"
_JOINTS = "{joints:?{joints:and2}|a joint}"
_REFIT = "call ~/refit_origin"
_IN_VIEW = ("the gripper is often not seen", "keep {@marker} in view")
_KNOCK = ("a large error came and went", "look for a slip or a knock")
_UNSURE = "survey the frames, or measure better"

#: By the code of a remark, or else by the kind of a finding.
BRIEFS = {
    # Findings
    "units": ("the units or the scale are wrong", _SET),
    "axis_map": ("{@measured} axes are turned", _SET),
    "handedness": ("an axis is mirrored", _SET),
    "quaternion_order": ("the quaternions are in another order", _SET),
    "inverted_transform": ("one side is inverted", _SET),
    "angle_units": ("degrees and radians are mixed up", _SET),
    "euler_order": ("the angles are in another order", _SET),
    "dh_convention": ("the DH convention is wrong", _SET),
    "clock_offset": ("the two sides are out of step", _SET),
    "clock_drift": ("one clock runs faster", "synchronise the computers"),
    "world_offset": ("the base or {@origin} has moved", _REFIT),
    "tool_offset": ("{@marker} has slipped", "fix it, then call ~/reset"),
    "joint_offset": (f"the zero of {_JOINTS} is off", _IDENTIFY),
    "joint_sign": (f"the direction is reversed{_AT}", _IDENTIFY),
    "joints_swapped": (f"the feedback is swapped{_AT}", _IDENTIFY),
    "joint_coupling": (f"joints are coupled{_AT}", _IDENTIFY),
    "joint_drift": (f"the zero of {_JOINTS} drifts", "look for a slipping horn"),
    "stale_feedback": ("the driver repeats old values", "read the joints faster"),
    "backlash": (f"there is backlash{_AT}", _IDENTIFY),
    "compliance": ("the arm sags", _IDENTIFY),
    "link_geometry": (f"the links are not the model's{_AT}", _IDENTIFY),
    "gear_ratio": (f"the gear ratio is off{_AT}", _IDENTIFY),
    "encoder_harmonics": (f"an encoder is off{_AT}", _IDENTIFY),
    "base_motion": ("the base keeps moving", "hold it still, or have it tracked"),
    "robot_frozen": (f"the feedback is frozen{_AT}", "restart the robot's driver"),
    "two_publishers": ("two nodes publish the robot's pose", "stop one"),
    "wrong_body": ("{@marker} is not on this gripper", _SET),
    "other_model": ("the driver's tf is not from this model", "turn the driver's tf off"),
    "unexplained": ("none that is known", "Ctrl-C, and read the report"),
    "zero": ("the zero of {joint} is {size} off", _IDENTIFY),
    "base_shifts": ("the base has moved", _REFIT),
    "joint_slips": ("{joint} has slipped", "tighten it, then call ~/reset"),
    "origin_not_given": ("no calibration is given", "call ~/calibrate"),
    "mount_not_given": ("no calibration is given", "call ~/calibrate"),
    "frames_absorbed": ("the calibration was made without joints", "call ~/calibrate"),
    # Reasons
    "never_settled": ("the robot has not rested yet", "hold each pose for a second"),
    "record_more": ("there are too few samples", "keep moving the gripper"),
    "few_postures": ("there are too few postures", "rest in more of them"),
    "no_poses": ("the robot gives no pose", "check its driver"),
    "other_frames": ("the poses come in another frame", "set reference_frame"),
    "no_mocap_data": ("mocap gives nothing", "check its driver"),
    "clocks_apart": ("the clocks differ", "synchronise them"),
    "skipped_no_mocap": ("mocap has missed much of the run", "go on, or call ~/reset"),
    "skipped_no_robot_pose": ("the robot's poses have gaps", "check its driver"),
    "skipped_mocap_glitch": ("mocap's poses jump", "remove reflections"),
    "skipped_mocap_gap": _IN_VIEW,
    "skipped_marker_lost": _IN_VIEW,
    "skipped_mocap_still": _IN_VIEW,
    "unseen_region": _IN_VIEW,
    "pictures_lacking": ("the camera misses the board", "keep it in view"),
    "too_close": ("it is too close to call", _UNSURE),
    "limit_inconclusive": ("a check is too close to call", _UNSURE),
    "too_uncertain": ("the measurement is too uncertain", _UNSURE),
    "error_brief": _KNOCK,
    "error_lasts": _KNOCK,
    "error_unjudged": ("a tolerance is lacking", "set {setting}"),
    "poses_in_line": ("the poses are too alike", "move the gripper in more directions"),
    "in_metres": ("{name} is in metres", "set it to {meant:g}"),
    "own_tf": ("the driver still publishes its own tf", "turn that off, then call ~/reset"),
    # States of the run
    "sought": ("not clear yet", "keep moving the gripper"),
    "other_reason": ("{said}", "see this status's values"),
    "unproven_frames": ("the frames are fitted", "survey them, or set judged_claim:=motion"),
    "unproven_reading": ("a setting was only suggested", "put it in your own settings"),
    "unproven_timing": ("mocap seems early", "check the clocks"),
    "is_paused": ("the run is paused", "call ~/resume"),
    "uncalibrated": ("no calibration is given", "move the gripper, then call ~/calibrate"),
    "calibrating": ("the frames are yet to be fitted", "move and turn the gripper"),
    "unfitted": ("no frames fit", "see the status of the calibration"),
    "out_of_date": ("newer samples are in doubt", "wait for them to be judged"),
    "source_stopped": ("nothing comes from {name}", "see the status of {name}"),
    "source_troubled": ("{name} is in trouble", "see the status of {name}"),
}
TEMPLATES = {
    f"{part}_{code}": template
    for code, both in BRIEFS.items()
    for part, template in zip(("cause", "move"), both, strict=True)
} | {"either": "{causes:join, or }"}
