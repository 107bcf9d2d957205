"""Real nodes in their own processes, reached over real DDS on loopback."""

import contextlib
import itertools
import os
import signal
import subprocess
import sys
import time

import rclpy
import yaml
from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter, parameter_value_to_python

# Long enough for kernels to compile on a busy machine. Only a failing test waits this long.
TIMEOUT = float(os.environ.get("ROS_TEST_TIMEOUT", 180))
_numbers = itertools.count()


class NodeProcess(subprocess.Popen):
    def __init__(self, command, log_path, env=None):
        self._log_path = log_path
        self.stopped = False
        with log_path.open("wb") as log:
            environment = {**os.environ, "ROS_LOG_DIR": str(log_path.parent), **(env or {})}
            super().__init__(command, stdout=log, stderr=subprocess.STDOUT, env=environment)

    @property
    def log(self):
        return self._log_path.read_text(errors="replace")

    @contextlib.contextmanager
    def paused(self):
        """As if the machine had no time for it."""
        self.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.send_signal(signal.SIGCONT)

    def stop(self, how=signal.SIGINT):
        """Send a signal, wait for the end, and return the exit status."""
        self.stopped = True
        self.send_signal(how)
        try:
            return self.wait(30)
        finally:
            self.kill()


class Ros:
    """A probe node, and the processes under test, in a namespace of their own.

    Relative names are in that namespace. Callbacks run only inside `wait_for` and `spin_for`.
    """

    def __init__(self, folder, quiet=False):
        self._quiet = quiet
        self.namespace = f"/test_{os.getpid()}_{next(_numbers)}"
        self.node = rclpy.create_node("probe", namespace=self.namespace)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._folder, self._processes, self._clients = folder, [], {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.stop()
            if not self._quiet:
                print(process.log)
        self._executor.shutdown()
        self.node.destroy_node()
        for process in self._processes:
            assert "Traceback" not in process.log

    def start(self, executable, parameters=None, remap=None, env=None, arguments=()):
        """Run one of the package's executables, without waiting for it."""
        code = f"from sparse_tracker_ros.nodes.start import {executable}; {executable}()"
        command = [sys.executable, "-c", code, "--ros-args", *arguments]
        for old, new in {"__ns": self.namespace, **(remap or {})}.items():
            command += ["-r", f"{old}:={new}"]
        if parameters:
            path = self._folder / f"{next(_numbers)}.yaml"
            path.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
            command += ["--params-file", str(path)]
        return self.run(command, env)

    def run(self, command, env=None):
        """Start any command, to be stopped when the test ends."""
        self._processes.append(NodeProcess(command, self._folder / f"{next(_numbers)}.log", env))
        return self._processes[-1]

    def wait_for(self, condition, what="the condition", timeout=TIMEOUT):
        """Spin until `condition()` is true, and return its value. Fails early if a node crashes."""
        deadline = time.monotonic() + timeout
        while True:
            crashed = [each for each in self._processes if each.poll() and not each.stopped]
            if value := condition():
                return value
            assert not crashed, f"a node died while waiting for {what}:\n{crashed[0].log}"
            assert time.monotonic() < deadline, f"timed out waiting for {what}"
            self._executor.spin_once(timeout_sec=0.02)

    def spin_for(self, seconds):
        """For pacing a camera, or for showing that something does not happen."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)

    def listen(self, kind, topic, qos=1000, wait=True):
        """Return a list that fills with the topic's messages. Waits for a publisher."""
        messages = []
        subscription = self.node.create_subscription(kind, topic, messages.append, qos)
        # Humble's subscriptions cannot count the publishers that they have matched.
        count = getattr(subscription, "get_publisher_count", None) or (
            lambda: self.node.count_publishers(subscription.topic_name)
        )
        if wait:
            self.wait_for(count, f"a publisher of {topic}")
        return messages

    def publisher(self, kind, topic, qos=10, wait=True):
        """Waits for a subscriber."""
        publisher = self.node.create_publisher(kind, topic, qos)
        if wait:
            self.wait_for(publisher.get_subscription_count, f"a subscriber of {topic}")
        return publisher

    def call(self, kind, service, request=None):
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        client = self._clients[service]
        self.wait_for(client.service_is_ready, service)
        future = client.call_async(request or kind.Request())
        self.wait_for(future.done, f"an answer from {service}")
        return future.result()

    def set_parameters(self, node, values):
        """Set them all or none, and return the SetParametersResult."""
        parameters = [Parameter(name, value=value) for name, value in values.items()]
        request = SetParametersAtomically.Request(
            parameters=[parameter.to_parameter_msg() for parameter in parameters]
        )
        service = f"{node}/set_parameters_atomically"
        return self.call(SetParametersAtomically, service, request).result

    def get_parameter(self, node, name):
        request = GetParameters.Request(names=[name])
        (value,) = self.call(GetParameters, f"{node}/get_parameters", request).values
        return parameter_value_to_python(value)
