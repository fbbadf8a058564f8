<?xml version="1.0"?>
<package format="3">
  <name>picker_description</name>
  <description>A small arm with a gripper, for the manual and the tests.</description>
</package>
