# The nodes of release 0.1.0. Each has a parameter for every setting of the class named.
nino_sim:
  settings:
  - SimSettings
  publishes:
    /joint_states: sensor_msgs/msg/JointState
    /mocap/gripper/pose: geometry_msgs/msg/PoseStamped
    /robot_description: std_msgs/msg/String
    /tf: tf2_msgs/msg/TFMessage
    /tf_static: tf2_msgs/msg/TFMessage
  subscribes: {}
  services: {}
  statuses:
    names: []
pose_sampler:
  settings:
  - Settings
  publishes:
    /diagnostics: diagnostic_msgs/msg/DiagnosticArray
    /pose_sampler/pose: geometry_msgs/msg/PoseStamped
    /pose_sampler/scene_pose: geometry_msgs/msg/PoseStamped
  subscribes:
    /tf: tf2_msgs/msg/TFMessage
    /tf_static: tf2_msgs/msg/TFMessage
  services: {}
  statuses:
    names:
    - 'pose_sampler: files'
    - 'pose_sampler: tf'
pose_verifier:
  settings:
  - Settings
  publishes:
    /diagnostics: diagnostic_msgs/msg/DiagnosticArray
    /pose_verifier/markers: visualization_msgs/msg/MarkerArray
    /pose_verifier/measured_pose: geometry_msgs/msg/PoseStamped
    /pose_verifier/orientation_error_deg: std_msgs/msg/Float64
    /pose_verifier/position_error_mm: std_msgs/msg/Float64
  subscribes:
    /joint_commands: sensor_msgs/msg/JointState
    /joint_states: sensor_msgs/msg/JointState
    /mocap/gripper/pose: geometry_msgs/msg/PoseStamped
    /pose_sampler/pose: geometry_msgs/msg/PoseStamped
    /robot_description: std_msgs/msg/String
    /tf: tf2_msgs/msg/TFMessage
    /tf_static: tf2_msgs/msg/TFMessage
  services:
    /pose_verifier/capture: std_srvs/srv/Trigger
    /pose_verifier/reset: std_srvs/srv/Trigger
    /pose_verifier/write_report: std_srvs/srv/Trigger
  statuses:
    names:
    - 'pose_verifier: files'
    - 'pose_verifier: mocap'
    - 'pose_verifier: orientation error'
    - 'pose_verifier: position error'
    - 'pose_verifier: tf'
    - 'pose_verifier: verdict'
