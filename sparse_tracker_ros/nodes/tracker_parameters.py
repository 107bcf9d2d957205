"""The tracker node's parameters, kept in step with its Configuration."""

from collections.abc import Callable, Mapping
from typing import Any

from rclpy.node import Node
from rclpy.parameter import Parameter

from sparse_tracker_ros.nodes.parameters import declare, given_parameters, on_parameters
from sparse_tracker_ros.tracking.configuration import READ_ONLY, Configuration


class TrackerParameters:
    """Calls `on_change` with the old and the new configuration."""

    def __init__(
        self, node: Node, on_change: Callable[[Configuration, Configuration], None]
    ) -> None:
        self.configuration = Configuration(given_parameters(node))
        self._node, self._on_change = node, on_change
        self._is_mirroring = False
        # A parameter cannot be set from inside the callback that checks another.
        self._mirror_soon = node.create_guard_condition(self._mirror)
        parameters = self.configuration.parameters()
        for spec, value in parameters.items():
            declare(node, spec, value, read_only=spec.name in READ_ONLY)
        on_parameters(node, {spec.name for spec in parameters}, self._check, self._apply)

    def _check(self, values: Mapping[str, Any]) -> Configuration:
        return self.configuration.changed(values)

    def _apply(self, new: Configuration) -> None:
        if not self._is_mirroring:
            old, self.configuration = self.configuration, new
            self._on_change(old, self.configuration)
            self._mirror_soon.trigger()

    def _mirror(self) -> None:
        """Show the values that a new preset has brought, without counting them as the user's."""
        stale = [
            Parameter(spec.name, value=value)
            for spec, value in self.configuration.parameters().items()
            if self._node.get_parameter(spec.name).value != value
        ]
        if stale:
            self._is_mirroring = True
            self._node.set_parameters_atomically(stale)
            self._is_mirroring = False
