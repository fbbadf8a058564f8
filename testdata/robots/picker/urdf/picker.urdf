<?xml version="1.0"?>
<!-- A small arm with a gripper. The forearm's inertia is impossible on purpose. -->
<robot name="picker">
  <material name="steel"><color rgba="0.35 0.37 0.4 1"/></material>
  <material name="orange"><color rgba="0.95 0.5 0.1 1"/></material>

  <link name="world"/>
  <link name="base">
    <inertial>
      <origin xyz="0 0 0.029"/>
      <mass value="3"/>
      <inertia ixx="0.0053" ixy="0" ixz="0" iyy="0.0053" iyz="0" izz="0.0073"/>
    </inertial>
    <visual>
      <geometry><mesh filename="package://picker_description/meshes/base.stl" scale="0.001 0.001 0.001"/></geometry>
      <material name="steel"/>
    </visual>
    <collision>
      <geometry><mesh filename="package://picker_description/meshes/base.stl" scale="0.001 0.001 0.001"/></geometry>
    </collision>
  </link>
  <link name="yoke">
    <inertial>
      <origin xyz="0 0 0.029"/>
      <mass value="0.6"/>
      <inertia ixx="0.00077" ixy="0" ixz="0" iyy="0.00064" iyz="0" izz="0.0006"/>
    </inertial>
    <visual>
      <geometry><mesh filename="package://picker_description/meshes/yoke.dae"/></geometry>
    </visual>
    <collision>
      <geometry><mesh filename="package://picker_description/meshes/yoke.dae"/></geometry>
    </collision>
  </link>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0 0.125" rpy="0 1.5707963 0"/>
      <mass value="0.8"/>
      <inertia ixx="0.00018" ixy="0" ixz="0" iyy="0.0075" iyz="0" izz="0.0075"/>
    </inertial>
    <visual>
      <geometry><mesh filename="package://picker_description/meshes/arm.stl" scale="0.001 0.001 0.001"/></geometry>
      <material name="orange"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.125"/>
      <geometry><box size="0.052 0.04 0.302"/></geometry>
    </collision>
  </link>
  <link name="forearm">
    <inertial>
      <origin xyz="0 0 0.1"/>
      <mass value="0.5"/>
      <inertia ixx="0.0001" ixy="0" ixz="0" iyy="0.0001" iyz="0" izz="0.002"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.1"/>
      <geometry><cylinder radius="0.016" length="0.2"/></geometry>
      <material name="orange"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.1"/>
      <geometry><cylinder radius="0.016" length="0.2"/></geometry>
    </collision>
  </link>
  <link name="palm">
    <inertial>
      <origin xyz="0 0 0.012"/>
      <mass value="0.2"/>
      <inertia ixx="0.00018" ixy="0" ixz="0" iyy="0.00004" iyz="0" izz="0.00019"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.012"/>
      <geometry><box size="0.04 0.1 0.024"/></geometry>
      <material name="steel"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.012"/>
      <geometry><box size="0.04 0.1 0.024"/></geometry>
    </collision>
  </link>
  <link name="left_finger">
    <inertial>
      <origin xyz="0 0.0066 0.028"/>
      <mass value="0.04"/>
      <inertia ixx="1.8e-5" ixy="0" ixz="0" iyy="1.8e-5" iyz="0" izz="2.7e-6"/>
    </inertial>
    <visual>
      <geometry><mesh filename="../meshes/finger.stl" scale="0.001 0.001 0.001"/></geometry>
      <material name="white"><color rgba="0.9 0.9 0.9 1"/></material>
    </visual>
    <collision>
      <geometry><mesh filename="../meshes/finger.stl" scale="0.001 0.001 0.001"/></geometry>
    </collision>
  </link>
  <link name="right_finger">
    <inertial>
      <origin xyz="0 -0.0066 0.028"/>
      <mass value="0.04"/>
      <inertia ixx="1.8e-5" ixy="0" ixz="0" iyy="1.8e-5" iyz="0" izz="2.7e-6"/>
    </inertial>
    <visual>
      <geometry><mesh filename="../meshes/finger.stl" scale="0.001 -0.001 0.001"/></geometry>
      <material name="white"/>
    </visual>
    <collision>
      <geometry><mesh filename="../meshes/finger.stl" scale="0.001 -0.001 0.001"/></geometry>
    </collision>
  </link>
  <link name="tool"/>

  <joint name="mount" type="fixed">
    <parent link="world"/>
    <child link="base"/>
  </joint>
  <joint name="waist" type="continuous">
    <parent link="base"/>
    <child link="yoke"/>
    <origin xyz="0 0 0.08"/>
    <axis xyz="0 0 1"/>
    <dynamics damping="0.2" friction="0.05"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="yoke"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.07" rpy="0 0.4 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.9" upper="1.1" effort="20" velocity="2"/>
    <dynamics damping="0.5"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0 0 0.25" rpy="0 1.2 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-1.2" upper="2.4" effort="10" velocity="3"/>
    <dynamics damping="0.2"/>
  </joint>
  <joint name="wrist" type="fixed">
    <parent link="forearm"/>
    <child link="palm"/>
    <origin xyz="0 0 0.2" rpy="0 0 0.5"/>
  </joint>
  <joint name="grip" type="prismatic">
    <parent link="palm"/>
    <child link="left_finger"/>
    <origin xyz="0 0.008 0.024"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.025" effort="30" velocity="0.1"/>
  </joint>
  <joint name="grip_mirror" type="prismatic">
    <parent link="palm"/>
    <child link="right_finger"/>
    <origin xyz="0 -0.006 0.024"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.027" upper="-0.002" effort="30" velocity="0.1"/>
    <mimic joint="grip" multiplier="-1" offset="-0.002"/>
  </joint>
  <joint name="tool_frame" type="fixed">
    <parent link="palm"/>
    <child link="tool"/>
    <origin xyz="0 0 0.08"/>
  </joint>

  <gazebo reference="forearm"><selfCollide>true</selfCollide></gazebo>
  <transmission name="elbow_drive">
    <type>transmission_interface/SimpleTransmission</type>
    <joint name="elbow"><hardwareInterface>EffortJointInterface</hardwareInterface></joint>
    <actuator name="elbow_motor"><mechanicalReduction>50</mechanicalReduction></actuator>
  </transmission>
</robot>
