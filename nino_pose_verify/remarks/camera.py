"""Notes and reasons that come with a camera."""

TEMPLATES = {
    "pictures_read": (
        "The camera gives a pose in {used} of {count:#posture}, with corners good to "
        "{noise_px:.2f} pixels. {lens} The printed size is taken to be right to {size_doubt:.2%}."
    ),
    "lens_fitted": "These pictures give a focal length of {focal_px:.0f} pixels, to {doubt:.1%}.",
    "lens_saved": "The lens is the calibration's.",
    "camera_info_wrong": "The pictures contradict the camera_info, so it is not used.",
    "pictures_not_taken": "There is no picture of {names:list}.",
    "pictures_without_board": "The board is not found in {names:list}.{hint:? {hint}}",
    "pictures_without_sheet": "The reference board is not found in {names:list}.{hint:? {hint}}",
    "pictures_moved": (
        "The board moved while the robot said that it was at rest, in {names:list}. Those pictures "
        "are left out. Let it settle for longer, and fix the camera firmly."
    ),
    "pictures_blurred": (
        "The board is far more blurred than usual in {names:list}: the robot moved during the "
        "picture, or the focus changed. Those pictures are left out."
    ),
    "pictures_bent": (
        "The corners fit no rigid board in {names:list}: the robot moved during the picture, or "
        "the board was bent. Those pictures are left out."
    ),
    "pictures_flipping": (
        "A board faces the camera so squarely in {names:list} that its pose may be flipped. Those "
        "pictures are left out. Tilt it by 20 degrees or more."
    ),
    "pictures_vague": (
        "A board is too far, too small or too covered in {names:list} for a pose like the others. "
        "Those pictures are left out."
    ),
    "board_symmetric": (
        "This chessboard looks the same when it is turned round, so {by_robot:?the robot's own "
        "turns tell its ends apart|it is taken to turn as little as it can}."
    ),
    "symmetric_board": (
        "The robot had to say which way round the board is, so a half turn of the gripper would "
        "not show. Use a ChArUco board, or a chessboard with one odd and one even side."
    ),
    "focus_breathes": (
        "The focus seems to change between pictures, by {share:.1%} of the focal length. That is "
        "in the uncertainty. Switch the camera's autofocus off, and take the pictures again."
    ),
    "refocused": (
        "The focus seems to have changed since the calibration, by {share:.1%} of the focal "
        "length. That is in the uncertainty. Lock the focus, and calibrate again."
    ),
    "focus_or_robot": (
        "The errors scatter by {scatter_m:mm} along the camera's line of sight, and hardly across "
        "it. So the focus seems to change between pictures, unless the robot has play in just that "
        "direction. Switch the autofocus off, or look from another side."
    ),
    "camera_side": (
        "The camera is {on_gripper:?on the gripper|in the room}, and the board "
        "{on_gripper:?in the room|on the gripper}. camera_on says the opposite."
    ),
    "board_or_robot_size": (
        "The camera's distances are {factor:.3f} times the robot's. Either the board was not "
        "printed at the size that its file says, or the robot's links differ from its model. "
        "Measure the print with calipers."
    ),
    "lens_matters": (
        "Most of the uncertainty is the lens and the printed size. Measure the print with "
        "calipers, and show the board in every part of the picture that matters{sheet:?, also "
        "where the reference board lies}."
    ),
    "pictures_lacking": (
        "The pictures of {count:#posture} gave no pose. The notes name them, and say why."
    ),
    "no_camera_poses": "The camera gives no poses yet: {why}",
    "album_full": (
        "A run takes {most} pictures at most, so later rests are not judged. Start a new one."
    ),
    "idle_no_pictures": "the input has no pictures",
}
#: The notes that ask for something to be done.
CAMERA_FAULTS = {code for code in TEMPLATES if code.startswith("pictures_")} - {"pictures_read"}
CAMERA_FAULTS |= {"camera_info_wrong", "focus_breathes", "refocused"}
