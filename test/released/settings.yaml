# Every setting of release 0.1.0, with its default and the words that it takes.
Settings:
  defaults:
    reference_frame: world
    fallback_reference_frame: odom
    reference_frame_grace_s: 5.0
    gripper_frame: ''
    sample_rate_hz: null
    pose_convention: null
    gaze_frame: ''
    gaze_frame_convention: auto
    jump_m: 0.5
    jump_deg: 45.0
    max_tf_gap_s: 0.25
    tf_backend: auto
    pose_topic: ''
    robot_model: ''
    dh_convention: null
    tool_in_gripper: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
    joint_states_topic: /joint_states
    joint_commands_topic: /joint_commands
    joint_units: null
    mocap_topic: ''
    mocap_frame: ''
    mocap_origin_frame: ''
    mocap_body: ''
    mocap_base_body: ''
    mocap_base_topic: ''
    max_gap_s: 0.05
    mocap_clock_offset_s: 0.0
    mocap_units: null
    mocap_axes: x,y,z
    mocap_quaternion_order: xyzw
    mocap_inverted: none
    pose_body: ''
    pose_units: null
    time_units: null
    angle_units: null
    euler_order: null
    mocap_in_reference: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
    gripper_in_body: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
    mocap_delay_s: 0.0
    position_uncertainty_m: 0.0
    orientation_uncertainty_deg: 0.0
    calibration_source: given
    calibrated_for: []
    position_tolerance_m: null
    orientation_tolerance_deg: null
    judged_statistic: p95
    judged_samples: all
    min_coverage: 0.8
    output_dir: ''
    test_conditions: ''
    mesh_resource: ''
    mesh_yaw_offset_deg: 0.0
  choices:
    pose_convention: [rep103, gltf, unity, gltf_authored]
    gaze_frame_convention: [auto, body_forward_x, optical_forward_z]
    tf_backend: [auto, tf2_ros, builtin]
    dh_convention: [standard, modified]
    joint_units: [rad, deg]
    mocap_units: [m, mm]
    mocap_quaternion_order: [xyzw, wxyz]
    mocap_inverted: [none, pose, rotation]
    pose_units: [m, mm]
    time_units: [s, ms, us, ns]
    angle_units: [rad, deg]
    euler_order: [sxyx, sxyz, sxzx, sxzy, syxy, syxz, syzx, syzy, szxy, szxz, szyx, szyz, rxyx, rxyz,
      rxzx, rxzy, ryxy, ryxz, ryzx, ryzy, rzxy, rzxz, rzyx, rzyz]
    calibration_source: [given, fitted, suggested]
    judged_statistic: [p95, max, rmse]
    judged_samples: [all, settled]
SimSettings:
  defaults:
    seed: 0
    duration_s: null
    start_stamp_s: 1700000000.0
    motion: varied
    trajectory: ''
    fault: []
    true_model: ''
    true_gripper_link: r_gripper
    moving_joints: []
    tf_rate_hz: 100.0
    feedback_jitter_s: 0.0
    feedback_step_deg: 0.0
    sway_m: 0.001
    position_bias_m: [0.0, 0.0, 0.0]
    mocap_rate_hz: 120.0
    position_noise_m: 0.0002
    orientation_noise_deg: 0.05
    true_mocap_in_reference: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
    true_gripper_in_body: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
    true_mocap_delay_s: 0.0
    occlusions_s: []
    lost_marker: silence
    outlier_share: 0.0
    marker_bodies: gripper
    mocap_output: pose
  choices:
    motion: [varied, rest, single_axis, procedure]
    lost_marker: [silence, zeros, nan, frozen]
    marker_bodies: [gripper, gripper_and_base]
    mocap_output: [pose, position, tf]
