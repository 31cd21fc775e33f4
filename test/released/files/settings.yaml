# The simulated run's true frames and calibration. They correct none of its faults.
# The simulated robot is only a stand-in, not a NINO: its dimensions are assumed.
/**:
  ros__parameters:
    reference_frame: "world"
    gripper_frame: "r_gripper"
    mocap_topic: "/mocap/gripper/pose"
    mocap_in_reference: [0.1, 0.2, 0.0, 0.0, 0.0, 0.0, 1.0]
    gripper_in_body: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
    mocap_delay_s: 0.0
    position_tolerance_m: 0.005
    orientation_tolerance_deg: 2.0
    test_conditions: "Simulated."
