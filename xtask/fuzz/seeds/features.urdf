<?xml version="1.0" encoding="utf-8"?>
<robot name="features" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="red"><color rgba="0.8 0.1 0.1 0.5"/></material>
  <link name="world"/>
  <link name="body">
    <inertial>
      <origin xyz="0 0 0.1" rpy="0.1 0.2 0.3"/>
      <mass value="2.5"/>
      <inertia ixx="0.02" ixy="0.001" ixz="0" iyy="0.03" iyz="0" izz="0.04"/>
    </inertial>
    <contact><lateral_friction value="0.7"/></contact>
    <visual name="shell">
      <geometry><box size="0.3 0.2 0.1"/></geometry>
      <material name="red"/>
    </visual>
    <collision><geometry><capsule radius="0.1" length="0.2"/></geometry></collision>
  </link>
  <link name="wheel">
    <visual>
      <geometry><cylinder radius="0.05" length="0.02"/></geometry>
      <material name="wood"><texture filename="planks.png"/></material>
    </visual>
    <collision><origin rpy="1.5708 0 0"/><geometry><cylinder radius="0.05" length="0.02"/></geometry></collision>
  </link>
  <link name="lift"><collision><geometry><sphere radius="0.03"/></geometry></collision></link>
  <link name="puck"/>
  <link name="ball"/>
  <joint name="free" type="floating"><parent link="world"/><child link="body"/><origin xyz="0 0 0.5"/></joint>
  <joint name="spin" type="continuous">
    <parent link="body"/><child link="wheel"/><origin xyz="0.2 0 0"/><axis xyz="0 2 0"/>
    <dynamics damping="0.1" friction="0.01"/>
  </joint>
  <joint name="screw" type="prismatic">
    <parent link="body"/><child link="lift"/><origin xyz="-0.2 0 0"/><axis xyz="0 0.6 0.8"/>
    <limit lower="-0.1" upper="0.1" effort="10" velocity="0.5"/>
    <mimic joint="spin" multiplier="0.01" offset="0.02"/>
  </joint>
  <joint name="slide" type="planar"><parent link="world"/><child link="puck"/><axis xyz="0 0 1"/></joint>
  <joint name="socket" type="spherical"><parent link="lift"/><child link="ball"/></joint>
  <gazebo reference="wheel"><mu1>0.9</mu1></gazebo>
</robot>
