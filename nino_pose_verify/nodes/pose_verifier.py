"""The program pose_verifier, which compares the sampler's poses with mocap."""

import sys

from nino_pose_verify.nodes.process import run_node


def main() -> int:
    """Run the node, and return its exit status."""
    return run_node("nino_pose_verify.nodes.verifier.node:VerifierNode")


if __name__ == "__main__":
    sys.exit(main())
