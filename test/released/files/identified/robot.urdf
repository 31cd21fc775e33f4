<?xml version="1.0" encoding="UTF-8"?>
<robot name="robot">
  <link name="base" />
  <joint name="j1" type="continuous">
    <parent link="base" />
    <child link="j1_axis" />
    <origin xyz="0.000107815059 0.000007777668 0.180728087927" rpy="-0.000003079943 -0.000048550966 -0.000004303038" />
    <axis xyz="0 0 1" />
  </joint>
  <link name="j1_axis" />
  <joint name="j1_tail" type="fixed">
    <parent link="j1_axis" />
    <child link="j1" />
    <origin xyz="0 0 0" rpy="1.570796326795 0 0" />
  </joint>
  <link name="j1" />
  <joint name="j2" type="continuous">
    <parent link="j1" />
    <child link="j2_axis" />
    <origin xyz="0.000266436625 0.000028151233 0.00015895627" rpy="0.000612646358 -0.00000073155 0.001010525054" />
    <axis xyz="0 0 1" />
  </joint>
  <link name="j2_axis" />
  <joint name="j2_tail" type="fixed">
    <parent link="j2_axis" />
    <child link="j2" />
    <origin xyz="-0.6127 0 0" rpy="0 0 0" />
  </joint>
  <link name="j2" />
  <joint name="j3" type="continuous">
    <parent link="j2" />
    <child link="j3_axis" />
    <origin xyz="0.000945440009 0.000031044726 0.000158949436" rpy="-0.000925495521 0.000000831161 0.000780103386" />
    <axis xyz="0 0 1" />
  </joint>
  <link name="j3_axis" />
  <joint name="j3_tail" type="fixed">
    <parent link="j3_axis" />
    <child link="j3" />
    <origin xyz="-0.57155 0 0" rpy="0 0 0" />
  </joint>
  <link name="j3" />
  <joint name="j4" type="continuous">
    <parent link="j3" />
    <child link="j4_axis" />
    <origin xyz="0.000371934478 -0.000097471894 0.174308954847" rpy="0.000036954463 0.000126279749 0.000637472976" />
    <axis xyz="0 0 1" />
  </joint>
  <link name="j4_axis" />
  <joint name="j4_tail" type="fixed">
    <parent link="j4_axis" />
    <child link="j4" />
    <origin xyz="0 0 0" rpy="1.570796326795 0 0" />
  </joint>
  <link name="j4" />
  <joint name="j5" type="continuous">
    <parent link="j4" />
    <child link="j5_axis" />
    <origin xyz="-0.000694031069 0.000159185022 0.119618535283" rpy="-0.000780959762 0.000460447238 -0.000252247881" />
    <axis xyz="0 0 1" />
  </joint>
  <link name="j5_axis" />
  <joint name="j5_tail" type="fixed">
    <parent link="j5_axis" />
    <child link="j5" />
    <origin xyz="0 0 0" rpy="-1.570796326795 0 0" />
  </joint>
  <link name="j5" />
  <joint name="j6" type="continuous">
    <parent link="j5" />
    <child link="j6" />
    <origin xyz="0.000070834662 0.000231489574 0.116562250112" rpy="-0.001370205992 0.000047989587 0.000005536677" />
    <axis xyz="0 0 1" />
  </joint>
  <link name="j6" />
  <joint name="tool" type="fixed">
    <parent link="j6" />
    <child link="tool" />
    <origin xyz="-0.000002890114 0.000002339261 0.000012231048" rpy="-0.000000490285 -0.00000243199 0.000000349282" />
  </joint>
  <link name="tool" />
</robot>
