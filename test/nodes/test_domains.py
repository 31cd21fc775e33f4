from nino_pose_verify.nodes.demo.domains import private_domain


def test_each_caller_gets_its_own_domain_on_loopback_whatever_the_environment(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", "231")
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    monkeypatch.setenv("ROS_STATIC_PEERS", "localhost")
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_zenoh_cpp")
    with private_domain() as first, private_domain() as second:
        assert len({"231", first["ROS_DOMAIN_ID"], second["ROS_DOMAIN_ID"]}) == 3
    assert first["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert first["RMW_IMPLEMENTATION"] == "rmw_fastrtps_cpp"
    assert "ROS_STATIC_PEERS" not in first
