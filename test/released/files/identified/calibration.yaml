# Made by nino-verify identify 0.1.0.
# IDENTIFIED  held-out rmse 1.24 mm before, 0.11 mm after
# Poses are x, y, z in metres, then the quaternion x, y, z, w.
/**:
  ros__parameters:
    gripper_frame: "tool"
    robot_model: "robot.urdf"
    robot_corrections: "corrections.yaml"
    judged_pose: "calculated"
    own_position_uncertainty_m: 0.0
    own_orientation_uncertainty_deg: 0.0
    mocap_in_reference: [3.65e-05, 1.74e-05, -0.0008003, 4.3396e-06, -4.0768e-06, 0.001128803, 0.9999993629]
    gripper_in_body: [-0.0500161, 7.07e-05, -0.069715, 0.0, 0.0, 0.0, 1.0]
    mocap_delay_s: 0.0
    position_uncertainty_m: 0.000149
    orientation_uncertainty_deg: 0.0
    calibration_source: "fitted"
    calibrated_for: ["reference_frame=world", "gripper_frame=", "mocap_axes=x,y,z", "mocap_quaternion_order=xyzw", "mocap_inverted=none", "mocap_body=measured", "mocap_base_body="]
    mocap_in_reference_source: "fitted"
    gripper_in_body_source: "fitted"
    mocap_in_reference_spread: [0.000520344, 1.02172e-06, 0.000518711, -3.22412e-07, -3.64558e-07, 0.000705521, 3.42888e-07, 0.000231526, -7.35048e-08, 0.000778591, -0.000233012, -1.21961e-07, 8.27386e-09, 4.48908e-08, 0.000778833, -6.55315e-07, -1.79544e-07, 5.71679e-07, 5.2126e-08, -4.32313e-07, 0.00173421]
    gripper_in_body_spread: [8.35888e-08, -4.38428e-08, -4.95651e-08, 1.81039e-09, -1.13781e-08, -4.70172e-08, 0.000500147, 4.01224e-08, 2.78069e-08, 3.63622e-09, 2.76812e-08, -1.4841e-08, -3.69919e-08, 2.45499e-08, 0.000507468, -1.14985e-07, -2.60795e-08, 2.53523e-07, -5.52266e-08, 1.54131e-07, 1.1316e-07, -4.61452e-06, 8.46421e-09, 0.000706126, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    calibration_chain: "model"
    calibration_region: [-1.0869, -0.9234, -0.0435, 0.3395, 0.6675, 1.4229, -0.6479, -0.755, 0.1006, 0.0097, 3.0157]
    calibration_marks: ["model=868aff10", "row=0117c7dc", "row=09833d34", "row=1951d158", "row=241d8d9b", "row=388105b4", "row=48a428ee", "row=55e2d3fc", "row=6a06620b", "row=782edf64", "row=80cb32a3", "row=857f15ae", "row=8c3ae2f5", "row=9344e056", "row=a646911c", "row=b4c91321", "row=bdd8de3a", "row=ca0b4d7f", "row=d3dd344e", "row=df989ed1", "row=e6a4cf98"]
