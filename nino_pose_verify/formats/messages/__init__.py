"""Serialized ROS messages, decoded and encoded in batches."""
