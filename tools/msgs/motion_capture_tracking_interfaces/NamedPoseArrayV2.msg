std_msgs/Header header
uint64 timestamp
LatencyInfo[] latencies
NamedPose[] poses
