"""The life of a node's process: one line if it cannot start, and a quiet end on a signal."""

import os
import pkgutil
import signal
import sys
from collections.abc import Callable

from nino_pose_verify.errors import InputError
from nino_pose_verify.report.exit_status import EXIT_BAD_INPUT


def run_node(node_class: str) -> int:
    """Spin a node until it is done or told to stop, let it finish, and return the exit status.

    ``node_class`` is ``module:Class``, imported late so that a signal meanwhile is already caught.
    """
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda caught, _: signals.append(caught))
    # On batches this short, further threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        return _spin(node_class, stopped=lambda: bool(signals))
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return EXIT_BAD_INPUT


def _spin(node_class: str, stopped: Callable[[], bool]) -> int:
    try:
        import rclpy
        from rclpy.executors import SingleThreadedExecutor
        from rclpy.signals import SignalHandlerOptions
    except ImportError as error:
        raise InputError(f"the nodes need ROS 2 ({error}). Source its setup.bash first.") from None
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        cause = " ".join(str(error).partition(", at ")[0].split())
        raise InputError(
            f"ROS cannot read its arguments: {cause}. Check that each parameter file exists, "
            "and write every number in a list with a point."
        ) from None
    try:
        node = pkgutil.resolve_name(node_class)()
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        try:
            while not (stopped() or node.done):
                executor.spin_once()
        finally:
            status: int = node.finish()
            executor.shutdown()
            node.destroy_node()
        return status
    finally:
        rclpy.try_shutdown()
