"""A verification that goes on while the robot runs. It needs no ROS."""
