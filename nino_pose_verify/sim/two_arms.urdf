<?xml version="1.0"?>
<!-- Two arms on a torso, with assumed dimensions, for the simulator. It is not a model of the NINO V2. -->
<robot name="stand_in_biped_two_arms">
  <link name="base_link"/>

  <link name="waist"/>
  <joint name="waist_yaw" type="revolute">
    <parent link="base_link"/><child link="waist"/><origin xyz="0 0 0.04"/>
    <axis xyz="0 0 1"/><limit lower="-0.8" upper="0.8" effort="1.5" velocity="4"/>
  </joint>
  <link name="belly"/>
  <joint name="waist_roll" type="revolute">
    <parent link="waist"/><child link="belly"/><origin xyz="0 0 0.02"/>
    <axis xyz="1 0 0"/><limit lower="-0.4" upper="0.4" effort="1.5" velocity="4"/>
  </joint>
  <link name="torso"/>
  <joint name="waist_pitch" type="revolute">
    <parent link="belly"/><child link="torso"/><origin xyz="0 0 0.02"/>
    <axis xyz="0 1 0"/><limit lower="-0.3" upper="0.7" effort="1.5" velocity="4"/>
  </joint>

  <link name="r_shoulder"/>
  <joint name="r_shoulder_pitch" type="revolute">
    <parent link="torso"/><child link="r_shoulder"/><origin xyz="0 -0.09 0.12"/>
    <axis xyz="0 1 0"/><limit lower="-2.2" upper="1.2" effort="1.5" velocity="4"/>
  </joint>
  <link name="r_upper_arm"/>
  <joint name="r_shoulder_roll" type="revolute">
    <parent link="r_shoulder"/><child link="r_upper_arm"/><origin xyz="0 -0.02 0"/>
    <axis xyz="1 0 0"/><limit lower="-1.4" upper="0.4" effort="1.5" velocity="4"/>
  </joint>
  <link name="r_forearm"/>
  <joint name="r_elbow" type="revolute">
    <parent link="r_upper_arm"/><child link="r_forearm"/><origin xyz="0 0 -0.13"/>
    <axis xyz="0 1 0"/><limit lower="-2.5" upper="-0.1" effort="1.5" velocity="4"/>
  </joint>
  <link name="r_wrist"/>
  <joint name="r_wrist_roll" type="revolute">
    <parent link="r_forearm"/><child link="r_wrist"/><origin xyz="0 0 -0.08"/>
    <axis xyz="0 0 1"/><limit lower="-1.6" upper="1.6" effort="1.5" velocity="4"/>
  </joint>
  <link name="r_gripper"/>
  <joint name="r_gripper_mount" type="fixed">
    <parent link="r_wrist"/><child link="r_gripper"/><origin xyz="0.02 0 -0.09"/>
  </joint>

  <link name="l_shoulder"/>
  <joint name="l_shoulder_pitch" type="revolute">
    <parent link="torso"/><child link="l_shoulder"/><origin xyz="0 0.09 0.12"/>
    <axis xyz="0 1 0"/><limit lower="-2.2" upper="1.2" effort="1.5" velocity="4"/>
  </joint>
  <link name="l_upper_arm"/>
  <joint name="l_shoulder_roll" type="revolute">
    <parent link="l_shoulder"/><child link="l_upper_arm"/><origin xyz="0 0.02 0"/>
    <axis xyz="1 0 0"/><limit lower="-0.4" upper="1.4" effort="1.5" velocity="4"/>
  </joint>
  <link name="l_forearm"/>
  <joint name="l_elbow" type="revolute">
    <parent link="l_upper_arm"/><child link="l_forearm"/><origin xyz="0 0 -0.13"/>
    <axis xyz="0 1 0"/><limit lower="-2.5" upper="-0.1" effort="1.5" velocity="4"/>
  </joint>
  <link name="l_wrist"/>
  <joint name="l_wrist_roll" type="revolute">
    <parent link="l_forearm"/><child link="l_wrist"/><origin xyz="0 0 -0.08"/>
    <axis xyz="0 0 1"/><limit lower="-1.6" upper="1.6" effort="1.5" velocity="4"/>
  </joint>
  <link name="l_gripper"/>
  <joint name="l_gripper_mount" type="fixed">
    <parent link="l_wrist"/><child link="l_gripper"/><origin xyz="0.02 0 -0.09"/>
  </joint>
</robot>
