"""The program nino_sim, which publishes a stand-in robot and mocap system."""

import sys

from nino_pose_verify.nodes.process import run_node


def main() -> int:
    """Run the node, and return its exit status."""
    return run_node("nino_pose_verify.nodes.sim_node:SimNode")


if __name__ == "__main__":
    sys.exit(main())
