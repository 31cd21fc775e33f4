# Starting values for a NINO V2. This package has not been run on a real one, and no driver, URDF
# or frame names of that robot are public. So copy this file, set the lines marked FILL IN, and
# pass the copy as config:=FILE or --config FILE. 'nino-verify doctor' lists the frames and
# topics of your system, and docs/reference/settings.md describes every setting.
/**:
  ros__parameters:
    # FILL IN: the gripper's tf frame, or its link in robot_model.
    # gripper_frame: "YOUR_GRIPPER"

    # FILL IN unless it is "world": the frame that the gripper's pose is reported in. It must stand
    # still in the room, such as a fixed base or the standing foot, or carry mocap_base_body.
    # reference_frame: "YOUR_BASE"

    # FILL IN if the driver gives joint states but no tf: a URDF, a xacro file or a DH table.
    # robot_model: "/path/to/your/robot.urdf"

    # FILL IN: where the mocap driver gives the gripper's marker body. Either a topic, with the
    # body's name if the topic holds several, or a tf frame.
    # mocap_topic: "/your_mocap/pose"
    # mocap_body: "YOUR_BODY"
    # mocap_frame: "YOUR_BODY_FRAME"

    # FILL IN if mocap is not in metres with z up. Motive streams y up unless told otherwise.
    # mocap_axes: "y_up"
    # mocap_units: "mm"

    # FILL IN: the robot's posture and support, for the report.
    # test_conditions: "Standing on both feet, held at the waist"

    # Where the mocap origin and the markers are comes from 'nino-verify survey'. Pass its file as
    # calibration:=FILE, which also supplies the two frames and the axes, if unset here.
    # auto_calibrate:=true fits the rest. Frames that are fitted test the motion only.

    # The point at which errors are taken, if not the gripper frame's origin: x y z qx qy qz qw.
    # tool_in_gripper: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]

    # An estimate for hobby servos, not a maker's figure: 1 degree of play in each of three joints
    # in line adds up to 3 degrees, and to about 10 mm at the end of a 0.3 m arm.
    position_tolerance_m: 0.01
    # Remove this line if mocap tracks a lone marker, which has no orientation to test.
    orientation_tolerance_deg: 3.0

    # A biped sways, and servo feedback lags while the arm moves. Judge it where it has settled.
    judged_samples: "settled"

    # The axes of the sampler's poses.csv. rep103 keeps ROS's own.
    pose_convention: "rep103"
