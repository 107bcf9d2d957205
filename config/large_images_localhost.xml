<?xml version="1.0" encoding="UTF-8"?>
<!-- large_images.xml for ROS_LOCALHOST_ONLY=1. There ROS adds UDP on loopback by itself, and a UDP
     transport in this file would open every other interface again. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>this_host</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
        <transport_id>this_host</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
