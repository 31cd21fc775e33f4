"""Notes on how a file was read, and on what is wrong with it."""

_SURVIVES = ", so the recording is incomplete. What survives was read."
_LEFT_OUT = ", and are left out: {count} of them, from line {line}."
_NUMBERED = "The columns {first} and those after it are read as x, y, z and "
_TIME = "the time from {given} "

TEMPLATES = {
    # How a table is read
    "read_as": "{file} is read as {form}, {rows:#row}: {how:join; }{more:?; and more}.",
    "read_in_short": "{file} is read as {form}, {rows:#row}{units:?, in {units:and}}.",
    "export_holds": "the {turns:?poses|positions} of {bodies:list}{unit:? in {unit}}",
    "position_from": (
        "the position{body:? of {body!r}} from {given}{unit:? in {unit}}{turned:?, with {turned}}"
    ),
    "quaternion_from": "a quaternion's x, y, z and w from {given}",
    "matrix_from": "a matrix, row by row, from {given}",
    "rotation_vector_from": "a rotation vector from {given} in {unit}",
    "euler_from": "Euler angles ({order}) from {given} in {unit}",
    "joints_from": "joints from among {names:list}",
    "names_from": "each row's name from {column!r}",
    "bodies_from": "each row's body from {column!r}: {bodies:list}",
    "rows_in_turns": "each row as one topic's, so that a blank is no lost frame",
    "time_of_day": _TIME + "as a time of day, in UTC unless it names an offset",
    "time_in": _TIME + "in {unit}",
    "time_as_set": _TIME + "in {unit}, as time_units says",
    "time_guessed": _TIME + "in {unit}, going by its values",
    "sheet_read": "Of the workbook {file}, the sheet {sheet!r} is read.",
    "no_header": "With no header, the columns are read as {names:join }.",
    "motive_euler": "Motive's Euler angles are read in {unit}, in the order {order}.",
    "vicon_euler": "Vicon's Euler angles are read in the order {order}.",
    "one_section": "Only the section {section!r} from line {line} is read, and not {others:list}.",
    # Its times
    "no_time_column": "The table has no time column, so each row is read as one still posture.",
    "time_column": "The column {column!r} is read as the time of each row.",
    "time_units_overruled": (
        "time_units is {setting}, which cannot be true of times that advance by {step:g} a row "
        "from {first:g}. They are read in {unit}."
    ),
    "taken_for_postures": (
        "Each row of {file} is taken for a still posture, and its times are not used: {why}. If it "
        "holds motion, set table_kind to motion."
    ),
    "rows_far_apart": "its rows are about {step_s:.2g} s apart",
    "paired_in_order": (
        "The rows of {file} and {other} are paired in order{named:?, since their names differ}."
    ),
    "paired_by_name": "The rows of {file} and {other} are paired by name.",
    "no_row_for": "{file} has no row for {names:list}.",
    # Its columns
    "columns_unread": (
        "Columns of {file} that are not read: {named:?{named:list40}{bare:?; }}"
        "{bare:?{bare} without a name, from column {first_bare}}."
    ),
    "body_empty": "The columns of {body!r} are empty, and are left out.",
    "marked_lost": "The column {column!r} marks {count} of {total} rows as lost.",
    "unit_elsewhere": (
        "The file mentions {unit}, but the positions have no unit, so they are read as m. If that "
        "is wrong, name their columns x_{unit} and so on."
    ),
    "commands_stand_in": (
        "The table has no joint feedback, so the joints are taken to be where they were sent."
    ),
    "numbered_quaternion": "{given} are read as a quaternion, of which number 0 is w.",
    "numbered_pose": (
        _NUMBERED + "a quaternion with w last. Set mocap_quaternion_order if w is first."
    ),
    "numbered_rotation_vector": (
        _NUMBERED + "a rotation vector.{is_sure:?| Set euler_order if they are Euler angles.}"
    ),
    "uncertainties": (
        "{given} are small and never negative, so they are taken for uncertainties. If {body!r} is "
        "a body, name it in mocap_body."
    ),
    "orientation_partial": "{given} is no whole orientation, so only the position is used.",
    "orientation_empty": "{given} are empty, so only the position is used.",
    "orientation_unclear": "Only the position of {body!r} is used: {cause}",
    "angles_overruled": "{given} are read in {unit}, as angle_units says, and not in {stated}.",
    "angles_in_degrees": "{given} reach {reach:g}, so they are read as degrees.",
    "roll_pitch_yaw": (
        "Roll, pitch and yaw are read as in ROS: about the fixed x, y and z, in that order. Set "
        "euler_order if they are not."
    ),
    # Its rows
    "line_left_out": (
        "Line {line} ({start!r}) is {summary:?the {summary} of other rows|no measurement}, and is "
        "left out."
    ),
    "skipped_remarks": "More rows are no measurements" + _LEFT_OUT,
    "skipped_comments": "Rows that begin with #, % or // are comments" + _LEFT_OUT,
    "skipped_logs": "Lines among the data are messages from ROS" + _LEFT_OUT,
    "skipped_blanks": "Rows among the data are blank" + _LEFT_OUT,
    "named_like_comments": (
        "Rows whose name begins with # count like any other: {count} of them, from line {line}. To "
        "leave one out, delete it."
    ),
    "line_cut": "{file} ends in the middle of line {line}, which is left out.",
    # Bags
    "parts_missing": "metadata.yaml lists files that are missing: {names:list}.",
    "parts_unlisted": "metadata.yaml leaves out {names:list}, which were read too.",
    "parts_renamed": (
        "metadata.yaml lists {listed:list}, but the folder holds {names:list}, read instead."
    ),
    "no_metadata": (
        "metadata.yaml {exists:?cannot be read|is missing}, so the recording may be incomplete. "
        "Read {names:list}."
    ),
    "one_part": (
        "{file} is one part of a split bag, and /tf_static may be in another. Give its folder to "
        "read every part."
    ),
    "no_own_metadata": (
        "{file} has no metadata.yaml of its own, so the recording may be incomplete."
    ),
    "numbers_missing": "Parts of this split bag are missing: {numbers:list}.",
    "part_left_out": "A part was left out: {error}",
    "count_differs": "metadata.yaml counts {stated} messages, but {found} were found.",
    "undecodable": (
        "{count} of the {total} messages on {topic} cannot be decoded as {type}, and were left out."
    ),
    "part_damaged": "{file} is damaged" + _SURVIVES,
    "part_cut": "{file} is cut short" + _SURVIVES,
    "part_packed": "{file} cannot be unpacked to its end" + _SURVIVES,
    "part_topicless": "{file} has messages whose topic is lost" + _SURVIVES,
    "part_oversized": "{file} is damaged, or has a chunk over the limit of {limit} GiB" + _SURVIVES,
    "zero_stamps": (
        "Every header stamp of {frames:?the tf of {frames:list}|{topic}} is zero. Have its "
        "publisher set header.stamp."
    ),
    "tf_in_namespaces": (
        "The bag has no /tf, and tf in several namespaces, which was not read: {topics:list}. Set "
        "tf_topic to the robot's."
    ),
    "tf_in_namespace": "The bag has no /tf, so tf was read from {topic}.",
    "other_type": "{topic} was not read: it is a {type}, not a {wanted}.",
    # Other recordings
    "c3d_read": "{file} is read as a C3D file: {holds}.",
    "c3d_cut": "{file} ends after {count} of its {declared} frames.",
    "c3d_in_mm": "{file} states no unit, so it is read in mm, which is C3D's own.",
    "c3d_undeclared": (
        "{file} holds more than the {declared} frames that it declares: about {more} more, which "
        "are not read. Export it again if you need them."
    ),
    "journal_zeroed": "{file} turns to zeros after {kept} of its {count} samples.",
    "raw_cut": "{file} is cut short or damaged, and only its first {share:.0%} can be read.",
    "raw_paused": "The run was paused. What the robot did meanwhile is not in its folder.",
    # Robot models
    "stand_in": "The simulated robot is only a stand-in, not a NINO: its dimensions are assumed.",
    "description_unused": "/robot_description is not used: {error}",
    "in_the_model": "In the robot model, {oddities:join; }{more:?; and {more} more}.",
    "quat_xyzw": 'quat_xyzw is used, but ROS may pass it over: give <robot> version="1.1"',
    "joint_unusable": "the joint {joint!r} is unusable: {flaw}",
    "stray_mimic": "the joint {joint!r} cannot mimic {leader!r}, so it moves by itself",
    "loose_joints": "the joints {joints:list} lead to no link, and are left out",
    "loose_links": "the links {links:list} have no joint, and are left out",
}
