"""The `sparse-tracker` command. Needs no ROS."""
