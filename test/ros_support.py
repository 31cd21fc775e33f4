"""What tests over real DDS share: a domain of their own, node processes, and waiting.

@pytest.fixture
def ros(tmp_path):
    with ros_system(tmp_path) as system:
        yield system
"""

import contextlib
import html
import importlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from nino_pose_verify.nodes.demo.domains import private_domain
from nino_pose_verify.settings.parameter_files import format_parameter_file

ROOT = Path(__file__).resolve().parent.parent
OK, WARN, ERROR, STALE = range(4)
#: Generous, since it only ever runs out when a test fails.
PATIENCE_S = 60


def need_ros(*modules):
    """Skip without rclpy, unless NINO_REQUIRE_ROS is set. Skip without any of ``modules``."""
    for name in ("rclpy", "tf2_msgs"):
        try:
            importlib.import_module(name)
        except ImportError:
            if os.environ.get("NINO_REQUIRE_ROS"):
                pytest.fail(f"NINO_REQUIRE_ROS is set, but {name} is missing")
            pytest.skip(f"ROS 2 is missing: no {name}", allow_module_level=True)
    for name in modules:
        pytest.importorskip(name, reason=f"{name} is not installed")


class Process:
    """A child process whose stdout and stderr go to one file."""

    def __init__(self, command, env, log):
        self._log = log
        with log.open("wb") as file:
            self.popen = subprocess.Popen(
                list(map(str, command)),
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    def wait(self):
        """Return the exit status."""
        return self.popen.wait(PATIENCE_S)

    def stop(self, number=signal.SIGINT):
        """Send a signal, and return the exit status."""
        self.popen.send_signal(number)
        return self.wait()

    def end(self):
        """End the process and its children, gently first so that DDS frees its shared memory."""
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            if self.popen.poll() is None:
                os.killpg(self.popen.pid, signal.SIGTERM)
                self.popen.wait(10)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()


class RosSystem:
    """The processes of one test, and a node in the test's own process to talk to them."""

    def __init__(self, folder, env, cleanup):
        self.folder = folder
        self.env = {
            **env,
            "ROS_HOME": str(folder / "ros_home"),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), env.get("PYTHONPATH")])),
        }
        self.processes = []
        self.diagnostics = []
        """Every status heard, with level, name, message (unescaped), text (as sent) and values."""
        self._cleanup = cleanup
        self._node = self._executor = None

    def run(self, *command, env=None):
        """Start any command in this domain. It is ended with the test."""
        log = self.folder / f"process_{len(self.processes)}.log"
        process = Process(command, {**self.env, **(env or {})}, log)
        self.processes.append(process)
        self._cleanup.callback(process.end)
        return process

    def start(self, program, *ros_arguments, prefix=(), env=None, **parameters):
        """Start one of the package's nodes with these parameters."""
        if parameters:
            file = self.folder / f"parameters_{len(self.processes)}.yaml"
            file.write_text(format_parameter_file(parameters))
            ros_arguments = ("--params-file", file, *ros_arguments)
        module = f"nino_pose_verify.nodes.{program}"
        return self.run(
            *prefix, sys.executable, "-m", module, "--ros-args", *ros_arguments, env=env
        )

    @property
    def node(self):
        """The test's own node, made on first use. It spins while the test waits."""
        if self._node is None:
            import rclpy
            from diagnostic_msgs.msg import DiagnosticArray
            from rclpy.executors import SingleThreadedExecutor

            context = rclpy.Context()
            context.init(args=[], domain_id=int(self.env["ROS_DOMAIN_ID"]))
            self._node = rclpy.create_node("test", context=context)
            self._executor = SingleThreadedExecutor(context=context)
            self._executor.add_node(self._node)
            self._cleanup.callback(context.try_shutdown)
            self._cleanup.callback(self._node.destroy_node)
            self._cleanup.callback(self._executor.shutdown)
            self._node.create_subscription(DiagnosticArray, "/diagnostics", self._hear, 100)
        return self._node

    def wait_for(self, condition, what="a condition"):
        """Return the first true value of ``condition()``, or fail and show the processes' logs."""
        deadline = time.monotonic() + PATIENCE_S
        while not (value := condition()):
            if time.monotonic() > deadline:
                latest = {status.name: status for status in self.diagnostics}.values()
                lines = [f"{s.name} [{s.level}] {s.message}" for s in latest]
                logs = [process.output for process in self.processes]
                pytest.fail("\n".join([f"waited in vain for {what}", *lines, *logs]))
            if self._executor:
                self._executor.spin_once(timeout_sec=0.02)
            else:
                time.sleep(0.02)
        return value

    def status(self, name, level=None, saying=""):
        """Wait for a new status of that name, and level if given, whose message holds the text."""
        assert self.node
        heard = len(self.diagnostics)

        def found():
            fitting = (
                s
                for s in self.diagnostics[heard:]
                if s.name == name and level in (None, s.level) and saying in s.message
            )
            return next(fitting, None)

        return self.wait_for(found, f"{name} at level {level}, saying {saying!r}")

    def listen(self, message_class, topic):
        """Return a list that gathers the topic's messages."""
        messages = []
        self.node.create_subscription(message_class, topic, messages.append, 1000)
        return messages

    def call(self, service_class, name, request=None):
        """Send a request once the service is there, and return the future of its answer."""
        client = self.node.create_client(service_class, name)
        self.wait_for(client.service_is_ready, f"the service {name}")
        self._await_answers(name.rpartition("/")[0])
        return client.call_async(request or service_class.Request())

    def _await_answers(self, node):
        """A server drops its answer to a client that it has not yet discovered.

        It discovers clients in order, so a later one asks a harmless question until it is answered.
        """
        from rcl_interfaces.srv import ListParameters

        probe, asked = self.node.create_client(ListParameters, f"{node}/list_parameters"), {}

        def answered():
            if (second := int(time.monotonic())) not in asked and probe.service_is_ready():
                asked[second] = probe.call_async(ListParameters.Request())
            return any(each.done() for each in asked.values())

        self.wait_for(answered, f"an answer of {node}")

    def ask(self, service_class, name, request=None):
        """Return the service's answer."""
        future = self.call(service_class, name, request)
        self.wait_for(future.done, f"the answer of {name}")
        return future.result()

    def _hear(self, array):
        self.diagnostics += [
            SimpleNamespace(
                level=ord(status.level),
                name=status.name,
                message=html.unescape(status.message),
                text=status.message,
                hardware_id=status.hardware_id,
                values={entry.key: entry.value for entry in status.values},
            )
            for status in array.status
        ]


class Driver:
    """Publishes a recording from the test's node while the test waits, at ``speed`` times its pace.

    It starts once each topic in ``listeners`` has that many subscribers.
    """

    def __init__(self, ros, recording, listeners, speed=1.0, **playout_options):
        from formats.bag_samples import channels
        from tf2_msgs.msg import TFMessage

        from nino_pose_verify.nodes.topics.publishers import Playout

        self._ros, self.speed = ros, speed
        self._playout = Playout(ros.node, **playout_options)
        self._playout.announce(channels(recording))
        self._playout.enqueue(channels(recording))
        self.publishers = self._playout.publishers
        for topic, count in listeners.items():
            heard_by = self._playout.publishers[topic].get_subscription_count
            ros.wait_for(lambda n=count, f=heard_by: f() >= n, f"listeners on {topic}")
        if "/tf" in listeners:
            # An acknowledged message shows that the listeners have found this publisher too.
            self._playout.publishers["/tf"].publish(TFMessage())
            self._playout.flush(PATIENCE_S)
        self.now_ns = self._playout.queue[0][0]
        self._ticked_s = time.monotonic()
        self._timer = ros.node.create_timer(0.01, self._tick)

    def finish(self):
        """Wait until everything is published and, where it is reliable, received."""
        self._ros.wait_for(lambda: not self._playout.queue, "the end of the recording")
        self._playout.flush(PATIENCE_S)

    def publish_until(self, stamp_ns):
        """Publish up to a stamp at once, and wait until what is reliable has been received."""
        self._playout.publish_until(stamp_ns)
        self._playout.flush(PATIENCE_S)

    def stop(self):
        """End as a driver's process does, taking the publishers along."""
        self._ros.node.destroy_timer(self._timer)
        for publisher in self._playout.publishers.values():
            self._ros.node.destroy_publisher(publisher)

    def _tick(self):
        # After a stall the recording goes on where it was, since a burst could overflow DDS.
        step_s = min(time.monotonic() - self._ticked_s, 0.1)
        self._ticked_s = time.monotonic()
        self.now_ns += round(step_s * self.speed * 1e9)
        self._playout.publish_until(self.now_ns)


@contextlib.contextmanager
def ros_system(folder):
    """Yield a `RosSystem` on loopback, in a domain that nothing else uses."""
    need_ros()
    with private_domain() as env, contextlib.ExitStack() as cleanup:
        yield RosSystem(folder, env, cleanup)
