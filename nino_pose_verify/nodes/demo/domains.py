"""A DDS domain on loopback that nothing else uses, for the demo, the tests and the benchmarks."""

import contextlib
import os
import socket
from collections.abc import Iterator

from nino_pose_verify.errors import InputError

#: Domains that labs seldom choose, and whose ports lie outside Linux's ephemeral range.
_DOMAINS = (*range(231, 214, -1), *range(101, 87, -1))
_FIRST_PORT, _PORTS_PER_DOMAIN, _FIRST_PARTICIPANT = 7400, 250, 10

#: Each of these can lead DDS to other hosts, whatever the discovery range.
_NETWORK_VARIABLES = (
    "CYCLONEDDS_URI",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_ENVIRONMENT_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "ROS2_EASY_MODE",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS_STATIC_PEERS",
    "ROS_SUPER_CLIENT",
)


@contextlib.contextmanager
def private_domain() -> Iterator[dict[str, str]]:
    """Yield the environment for processes that are to hear each other and nobody else."""
    for domain in _DOMAINS:
        if str(domain) == os.environ.get("ROS_DOMAIN_ID"):
            continue
        first_port = _FIRST_PORT + _PORTS_PER_DOMAIN * domain
        with socket.socket(type=socket.SOCK_DGRAM) as claim:
            try:
                # Holding the domain's last port tells other callers that it is taken.
                claim.bind(("127.0.0.1", first_port + _PORTS_PER_DOMAIN - 1))
                with socket.socket(type=socket.SOCK_DGRAM) as participant:
                    participant.bind(("127.0.0.1", first_port + _FIRST_PARTICIPANT))
            except OSError:
                continue
            yield _environment(domain)
            return
    raise InputError("no DDS domain is free on this machine. Stop some of its ROS 2 programs.")


def _environment(domain: int) -> dict[str, str]:
    variables = {k: v for k, v in os.environ.items() if k not in _NETWORK_VARIABLES}
    variables.update(ROS_DOMAIN_ID=str(domain), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    # Fast DDS would load a profile from the working directory.
    variables["SKIP_DEFAULT_XML"] = "1"
    if variables.get("ROS_DISTRO") == "humble":
        variables["ROS_LOCALHOST_ONLY"] = "1"
    # Zenoh and other middlewares take no notice of the discovery range.
    if variables.get("RMW_IMPLEMENTATION") != "rmw_cyclonedds_cpp":
        variables["RMW_IMPLEMENTATION"] = "rmw_fastrtps_cpp"
    return variables
