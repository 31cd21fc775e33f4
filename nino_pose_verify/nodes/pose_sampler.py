"""The program pose_sampler, which records the gripper's pose from tf."""

import sys

from nino_pose_verify.nodes.process import run_node


def main() -> int:
    """Run the node, and return its exit status."""
    return run_node("nino_pose_verify.nodes.sampler_node:SamplerNode")


if __name__ == "__main__":
    sys.exit(main())
