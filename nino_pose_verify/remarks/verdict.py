"""The reasons for a verdict, the details of its checks, and what it has not tested."""

_PRECISELY = "Measure more precisely. If the frames were fitted, 'nino-verify survey' helps too."
_SIZE = "The {quantity} error's {statistic} is {error}"
_DIRECTION = "as given it is {as_given} off, and inverted it would be {inverted} off"
_UNCLEAR_DIRECTION = f"These poses do not show which way the transform points: {_DIRECTION}."
_EXTENT = (
    "The two furthest poses are {length} apart, and the others lie up to {height} from the line "
    "between them"
)
_SKIPPED = "{count} samples were skipped as {reason}."
#: Also said of a fitted delay.
EARLY_MOCAP = (
    "Mocap cannot see a motion before it happens, so the robot reports its pose late, or a clock "
    "is wrong."
)

TEMPLATES = {
    # The verdict as a whole
    "check_decides": "The check {name} {fails:?fails|is inconclusive}. {detail}",
    "check_required": "It is required, and was not tested. {detail}{needs:? It needs {needs}.}",
    "nothing_measured": (
        "Nothing was measured. This compares the reported pose with the calculated one, so it "
        "checks the maths and cannot show where the real gripper is. Add the columns measured_x, "
        "measured_y and measured_z to test the robot."
    ),
    "identical_sides": (
        "Measured and reported positions are identical, so nothing has been tested: no instrument "
        "is that exact. Take the measured ones from an instrument, and not from the robot."
    ),
    "in_metres": (
        "{name} is in metres, so {value:g} means {value:mm.0} mm. For {value:g} mm, write "
        "{meant:g}."
    ),
    "incomplete": "The recording is incomplete, so this covers only the part that survives.",
    "cannot_fit": "Cannot fit: {why}",
    "other_motion": "the robot and {@instrument} do not show the same motion ({kind}).",
    "limit_pass": "That is within the limit of {limit}.",
    "limit_fail": "That is over the limit of {limit}.",
    "limit_inconclusive": "That is too close to the limit of {limit} to call. " + _PRECISELY,
    # Too little data
    "few_postures": "A verdict needs {needed} postures, and the table has {total}.",
    "few_compared": (
        "Only {compared} of {total} samples could be compared (coverage {coverage:.0%}), and a "
        "verdict needs {needed}."
    ),
    "never_settled": (
        "Mocap never saw the robot settled, and judged_samples is settled. Hold each pose for "
        "{hold_s:?{hold_s} s or sample faster|a second}, or set judged_samples to all."
    ),
    "low_coverage": "Coverage is {coverage:.1%}, and a pass needs {needed:.0%}.",
    "no_poses": "The robot gave no pose. Check that its driver and the sampler are running.",
    "other_frames": (
        "Poses given in {frames:list} are not compared, since the reference frame is {wanted!r}. "
        "Set reference_frame, or publish the missing link."
    ),
    "no_mocap_data": "No mocap data came. Check the mocap driver, and mocap_topic or mocap_frame.",
    "spans": (
        "The robot's stamps run from {robot_from_s:.3f} to {robot_to_s:.3f} s, and mocap's from "
        "{mocap_from_s:.3f} to {mocap_to_s:.3f} s."
        "{offset_s:? mocap_clock_offset_s takes {offset_s:.3f} s off mocap's.}"
    ),
    "clocks_apart": "{spans} If the clocks differ, use --sync or set mocap_clock_offset_s.",
    "record_more": "{is_table:?Measure more postures|Record for longer}.",
    "blank_rows": (
        "{count} rows lack the {measured:?measured|robot's} pose, and are skipped as {reason}. "
        "Fill them in."
    ),
    "skipped_no_mocap": _SKIPPED + " Keep mocap running for the whole recording.",
    "skipped_mocap_gap": (
        _SKIPPED + " Keep the markers in view, or raise max_gap_s if mocap is that slow."
    ),
    "skipped_marker_lost": _SKIPPED + " Keep the markers in view of the cameras.",
    "skipped_mocap_glitch": (
        _SKIPPED + " Remove reflections, and give the body an asymmetric marker pattern."
    ),
    "skipped_mocap_still": (
        _SKIPPED + " Keep the markers in view, and check that the gripper really moves."
    ),
    "skipped_lost_in_file": (
        _SKIPPED + " The recording is damaged. Copy it again whole, or record anew."
    ),
    "skipped_not_fitted": _SKIPPED + " Record a motion that supports the fit.",
    "skipped_no_robot_pose": (
        _SKIPPED + " Keep the robot's driver running, or raise max_tf_gap_s if tf is that slow."
    ),
    # The errors
    "too_few_to_judge": "There are too few samples to judge.",
    "no_tolerance": "No {quantity} tolerance is set.",
    "no_orientations": "There are no orientations to compare.",
    "orientation_lacking": (
        "{setting} is set, but {of_robot:?the robot|the measurement} gives no orientation to test "
        "it. {of_robot:?Add one|Measure the orientation too}, or unset it (an empty text will do) "
        "to judge positions alone."
    ),
    "error_unjudged": _SIZE + ". Set {setting} to have it judged.",
    "error_over": _SIZE + ", over the limit of {limit}.",
    "error_within": _SIZE + ", within the limit of {limit}.",
    "error_lasts": _SIZE + ", but {excess}, against the limit of {limit}.",
    "gross_row": "row {row} is off by {peak}",
    "gross_stretch": "from {from_s:.1f} s it stays over {gross} for {lasts_s:.1f} s, up to {peak}",
    "error_brief": (
        _SIZE + ", but at {at_s:.1f} s it reaches {peak}, in a way that a gripper can move. Look "
        "for a slip or a knock then, or for markers that were hidden, and record again."
    ),
    "too_uncertain": (
        _SIZE + ", but nothing can pass: the measurement's uncertainty of {uncertainty} is no "
        "smaller than the limit of {limit}. Measure more precisely, or raise {setting}."
    ),
    "too_close": (
        _SIZE + ", which is too close to call: with the measurement's uncertainty it may be from "
        "{low} to {high}, against the limit of {limit}. " + _PRECISELY
    ),
    # Losses
    "losses_random": "There is no sign that measurements are missing in certain poses.",
    "unseen_region": (
        "The gripper is not measured {where}. That is {share:.1%} of the run "
        "({is_table:?{postures:#posture}|{unseen_s:.1f} s}), and an error there would go unseen. "
        "{@To_see}."
    ),
    "region_below": "whenever it is below z = {edge_m:mm.0} mm",
    "region_near": "near {place}",
    "region_between": "whenever {axis} is from {low_m:mm.0} to {high_m:mm.0} mm",
    "region_turned": "when its {axis} axis points within {angle_rad:deg.0} degrees of {towards}",
    "region_far": "when it moves far in the direction {towards}, around {place}",
    "region_beyond": "whenever {axis} is {over:?over|under} {edge_m:mm.0} mm",
    "place": "({x:mm.0}, {y:mm.0}, {z:mm.0}) mm",
    "direction": "({x:.2g}, {y:.2g}, {z:.2g})",
    "mocap_stands_still": (
        "The measured pose stands still for {still_s:.1f} s while the reported one moves away, by "
        "{error} at {at_s:.1f} s. Either the gripper was stuck or mocap had lost it, and this data "
        "has no noise to tell which. Watch both, and record again."
    ),
    # Poses and frames
    "poses_differ": _EXTENT + ".",
    "poses_in_line": (
        _EXTENT + ", which can hide a swapped axis. Move the gripper to three places that are "
        "{needed} apart and not in a line."
    ),
    "non_unit_rotations": (
        "{count} of {total} quaternions are not of unit length, so they are not rotations. Check "
        "their columns and the driver."
    ),
    "mirrored_path": (
        "The measured path is a mirror image of the reported one: one side is left-handed."
    ),
    "flat_path": "There are no orientations, and the path is too flat to show a mirror image.",
    "unit_rotations": (
        "The quaternions are of unit length"
        "{solid:?, and the measured path is no mirror image of the reported one}."
    ),
    "no_mirror": "The measured path is no mirror image of the reported one.",
    "direction_right": f"The transform points the right way: {_DIRECTION}.",
    "direction_wrong": f"The transform points the wrong way: {_DIRECTION}. Invert one side.",
    "direction_untested": _UNCLEAR_DIRECTION,
    "direction_unclear": _UNCLEAR_DIRECTION + " Find the cause of the error, and verify again.",
    "needs_distance": "a move of the gripper further from the origin, by {distance} or more",
    "origin_fitted": "A frame was fitted to this robot, so a constant offset would not show.",
    "origin_needs_poses": (
        "This check needs different poses, to tell a constant offset from one that varies."
    ),
    "constant_offset": (
        "The error varies by {varying} RMS around a constant offset of {offset} "
        "(x {x:mm.1}, y {y:mm.1}, z {z:mm.1}). {standing}"
    ),
    # Moves
    "needs_move": "a move of {length} or more along {axes:and}",
    "needs_body": "a move along one of the gripper's own axes, with its orientation measured",
    "no_move": (
        "No two poses lie {length} or more apart along {axis}, to within {within_rad:deg.0} deg of "
        "that direction."
    ),
    "typical_move": (
        "A typical move along {axis} is measured {difference} and {off_rad:deg.1} deg off the "
        "reported one. Either end may be off by its tolerance, which allows {allowed}."
        "{unclear:? That is too close to call. " + _PRECISELY + "}"
    ),
    "robot_is_point": "The robot gives no orientation.",
    "no_turn": "The gripper never turns by {least_rad:deg.0} deg with the tool centre in place.",
    "turn_in_place": (
        "In turns in place of up to {turn_rad:deg.0} deg, the tool centre strays by {drift}. "
        "{standing}"
    ),
    # Holds
    "no_revisits": "No pose is held {visits} times.",
    "repeatability": (
        "Visits to one target scatter by up to {scatter} (at {target}). This repeatability, RP, is "
        "their mean distance from their centre plus three standard deviations."
    ),
    "scatter_reported": (
        "The robot reports part of that scatter itself, which is no error in its report. The rest "
        "is at most {scatter}, at {target}."
    ),
    "scatter_of_instrument": "The measurements are too uncertain to show the robot's own scatter.",
    "no_commands": (
        "command_tolerance_m is set, but no pose was both commanded and measured at rest. Give "
        "target poses, or commanded joints and a robot model, and hold each pose for a second."
    ),
    "off_command": "The gripper rests {error_m:mm} ({statistic}) from where it was sent.",
    "joint_off_command": (
        "The joint {joint} rests {size} from its command"
        "{has_effect:?, which moves the gripper by about {effect_m:mm}}."
    ),
    "commands_unjudged": (
        "{said} The verdict does not cover that, unless command_tolerance_m is set."
    ),
    # The calculated pose
    "calculated_is_judged": "The calculated pose is judged, and no reported one.",
    "calculated_is_reported": "The calculated pose is the only one that the robot gives.",
    "calculated_needs_model": "This check needs a robot model and joint feedback.",
    "calculated_differs": (
        "The pose calculated from joint feedback is {distance} and {angle} from the reported one."
        "{unclear:? That is too close to the limits to call, given the stated uncertainty. Check "
        "that the model is the one that the robot uses.}"
    ),
    # What the robot's own reports cannot show
    "fitted_frames": (
        "The frames were fitted to this robot, so an error in its first or last joint would not "
        "show."
    ),
    "fitted_origin": (
        "The origin of the measurements was fitted to this robot, so an error in its base or its "
        "first joint would not show."
    ),
    "fitted_mount": (
        "The measured point's place on the gripper was fitted to this robot, so an error in its "
        "last joint would not show."
    ),
    "matched_reading": (
        "{names:and} was chosen to make {@instrument} agree with this robot, which would hide "
        "{hidden:and}."
    ),
    "hidden_by_mocap_axes": "a reversed or turned joint",
    "hidden_by_mocap_inverted": "a robot that reports its pose inverted",
    "hidden_by_mocap_quaternion_order": "a robot whose quaternions are in another order",
    "mocap_early": "Mocap seems {early_s:ms.0} ms early. " + EARLY_MOCAP,
    # Caveats
    "model_is_judged": (
        "This judges the pose calculated from the robot model and the joint feedback, NOT the pose "
        "that the robot reports. It holds for the robot only once that runs with this model and "
        "any corrections. To test that, record its tf then, and judge that."
    ),
    "held_out": "Each sample is judged with frames that were fitted to the other samples.",
    "fit_without_joints": (
        "The frames were fitted without the robot's joints, so the interval is wide. A robot model "
        "would narrow it."
    ),
    "beyond_calibration": (
        "The gripper goes outside the region that was calibrated, where the uncertainty grows. "
        "Calibrate on a motion that covers this one."
    ),
    "fitted_time_offset": (
        "The time offset was fitted to this recording, so this has not tested whether the robot "
        "reports its pose late."
    ),
    "taken_as_exact": (
        "The measurements are taken as exact, since this data shows no noise and no uncertainty is "
        "given. Set position_uncertainty_m to that of your instrument."
    ),
    "positions_only": (
        "{of_robot:?The robot|The measurement} gives positions only, so orientation is not tested."
    ),
    "bare_fits": (
        "The fitted frames come without what is unknown about them, as in the files of the first "
        "release, and may hide much of the robot's error. Calibrate again."
    ),
    # A live run
    "setting_changed": (
        "{name} was changed from {before} to {after} {ended:?after the run|during the run, after "
        "{samples:#sample}}. That applies to the whole run."
    ),
    "settings_of_run": (
        "The run was made with other values of {names:and}, which still hold: its folder has "
        "errors and no raw data. To change them, verify the bag, or make a new run."
    ),
    "calibrated_before": (
        "The calibration was fitted to the motion just before this run. Those {samples:#sample} "
        "are not judged."
    ),
    "own_tf": (
        "The driver still publishes its own tf, beside that of the corrected robot: {frame!r} "
        "comes with two values for one stamp."
    ),
    "paused": (
        "The run was paused {times:#time}, for {paused_s:.0f} s in all. What the robot did "
        "meanwhile is not judged."
    ),
}
