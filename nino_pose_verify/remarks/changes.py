"""Whether and how two runs differ."""

_ONE_CALIBRATION = "Verify both recordings with one calibration, and without --fit."
_SAME_MOTION = "Run the same motion again."
_YET = "Yet {before} has become {after}."
_JOINT = "The joint {on_tf:?that moves }{joint}"

TEMPLATES = {
    # The difference
    "errors_differ": (
        "{part}, the errors differ by {sizes:pose} RMS, against a scatter of {limits:pose}."
    ),
    "at_same_poses": "At the same poses",
    "from_row_on": "From {row} on",
    "up_to_row": "Up to {row}",
    "in_region": "Where {of_joint:?the joint }{name} is {above:?above|below} {cut}",
    "now_and_then": (
        "Now and then the gripper is off by {sizes:pose} RMS, against a scatter of {limits:pose}: "
        "in {count} of {total} samples, the first at {first} and the last at {last}."
    ),
    "more_scatter": (
        "The scatter is larger. {typical:?A typical sample strays|The worst samples stray} by "
        "{own:pose}, against {other:pose} in the other run."
    ),
    "gone": "What follows is about {first}, and is gone in {later}. {reason}",
    # Its cause
    "no_single_joint": (
        "No single joint explains that. Check that {@marker} is firm. 'nino-verify identify' on "
        "each recording shows more."
    ),
    "cause_needs_model": (
        "A joint, {@marker} or the base may have moved. To learn which, verify both recordings "
        "again with a robot model."
    ),
    "delay_changed": (
        "{of_mocap:?Mocap|The robot} is {by_s:ms} later, or {of_mocap:?the robot|mocap} that much "
        "earlier."
    ),
    "moved_origin": "The robot's base or {@origin} has moved, it seems.",
    "moved_marker": "{@Marker} has moved, it seems.",
    "joint_shifted": _JOINT + " has shifted by {by}.",
    "joint_loose": _JOINT + " is off by amounts that vary over {by}, as with backlash.",
    "or_a_frame": "It can look the same if {is_first:?the base|{@marker}} has moved.",
    # What keeps it open
    "partly_measured": "But only {coverage:.0%} of {run} was measured, and the rest is unknown.",
    "own_calibrations": (
        "But each run has its own calibration, and without the joints that hides most changes. "
        + _ONE_CALIBRATION
    ),
    "calibrations_disagree": (
        "But each run has its own calibration, and the two disagree. Either {@origin} or {@marker} "
        "was moved, or the base, the first or last joint or the tool has changed. "
        + _ONE_CALIBRATION
    ),
    "errors_too_large": (
        "{@Instrument} and the robot disagree so widely that a change would not show. Correct what "
        "'verify' names as the cause, and verify both recordings again."
    ),
    "errors_where_unvisited": (
        "But at poses that {run} did not visit, the errors reach {unseen:pose}, against "
        "{known:pose} elsewhere. " + _SAME_MOTION
    ),
    "region_unvisited": "But the other run did not go there. " + _SAME_MOTION,
    "one_sample": (
        "One sample, at {row}, is off by {sizes:pose}. That may be the robot or a wrong reading. "
        "Measure it again."
    ),
    "judged_differently": (
        _YET + " The runs were judged differently: {settings:and}. Verify both alike."
    ),
    "setting_went": "{name} went from {before} to {after}",
    "other_check_fails": (
        _YET + " What fails is not these errors, but {checks:and}. See that run's report."
    ),
    "near_the_limit": (
        _YET + " The {statistic} went from {was:pose} to {now:pose}. Either the robot is so near "
        "its limit that a small difference decides, or the poses do. " + _SAME_MOTION
    ),
    # Other tests
    "other_poses": (
        "The runs went through different poses, so a difference could be the poses' and not the "
        "robot's. " + _SAME_MOTION
    ),
    "run_unmeasured": "Nothing was measured in {run}.",
    "run_too_short": "{run} has {count} judged samples, and a comparison needs {needed}.",
    "other_setup": "The runs have different values of {name}: {before!r} and {after!r}.",
    "other_points": "Only one of the runs has orientations, so they track different points.",
    # Notes
    "under_first": "The runs have different calibrations. This holds under that of the first.",
    "may_disguise": (
        "Each run has its own calibration, which can disguise a change. " + _ONE_CALIBRATION
    ),
    "reason_under_first": "Under the first calibration: {reason}",
    "poses_left_out": "This leaves out {share:.0%} of the poses, which {run} did not come near.",
    "settings_differ": "The runs differ in {names:join, }, which may itself be the change.",
    "own_time_offsets": (
        "Each run has its own time offset, which hides a robot that has become late."
    ),
}
