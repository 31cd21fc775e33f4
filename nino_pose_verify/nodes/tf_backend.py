"""The tf tree that ``tf_backend`` names."""

from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.tf_tree import TfTree


def new_tree(backend: str) -> TfTree:
    """Return an empty tree for a value of ``tf_backend``."""
    if backend != "builtin":
        try:
            from nino_pose_verify.nodes.topics.tf2_tree import Tf2Tree
        except ImportError as error:
            if backend == "tf2_ros":
                raise InputError(
                    f"tf_backend is tf2_ros, which cannot be loaded ({error}). "
                    "Install it, or set tf_backend to auto."
                ) from None
        else:
            return Tf2Tree()
    return TfTree()


def backend_of(tree: TfTree) -> str:
    """Return the value of ``tf_backend`` that gives such a tree."""
    return "builtin" if type(tree) is TfTree else "tf2_ros"
