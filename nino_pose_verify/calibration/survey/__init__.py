"""Frames, and mocap's own error, measured without the robot's joints."""
