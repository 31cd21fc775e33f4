"""The program joint_corrector, which applies corrections.yaml to joint states."""

import sys

from nino_pose_verify.nodes.process import run_node


def main() -> int:
    """Run the node, and return its exit status."""
    return run_node("nino_pose_verify.nodes.corrector_node:CorrectorNode")


if __name__ == "__main__":
    sys.exit(main())
