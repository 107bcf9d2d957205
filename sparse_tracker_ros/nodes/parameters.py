"""ROS parameters, declared from Settings classes."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from sparse_tracker_ros.settings import Settings, Spec, Value

_Settings = TypeVar("_Settings", bound=Settings)


def declare_settings(
    node: Node,
    defaults: _Settings,
    on_change: Callable[[_Settings], None] | None = None,
    read_only: Collection[str] = (),
) -> _Settings:
    """Declare a parameter for each setting, and return the settings as the user gave them.

    Without `on_change`, all are read-only. With it, it gets the whole new settings at each valid
    change, and may refuse them with a ValueError.
    """
    specs = {spec.name: spec for spec in defaults.specs()}
    given = {name: value for name, value in given_parameters(node).items() if name in specs}
    for name, value in given.items():
        if specs[name].kind is str and type(value) is int:  # `source:=0` is parsed as a number.
            given[name] = str(value)
    settings = defaults.override(given)
    for name, spec in specs.items():
        declare(node, spec, getattr(settings, name), on_change is None or name in read_only)

    def change(values: Mapping[str, Any]) -> None:
        nonlocal settings
        changed = settings.override(values)
        if on_change is not None:
            on_change(changed)
        settings = changed

    on_parameters(node, specs, change)
    return settings


def given_parameters(node: Node) -> dict[str, Any]:
    """What the command line and parameter files hold for this node, declared or not."""
    # rclpy has no public way to tell a given value from a default that happens to equal it.
    return {name: parameter.value for name, parameter in node._parameter_overrides.items()}


def declare(node: Node, spec: Spec, value: Value, read_only: bool) -> None:
    descriptor = ParameterDescriptor(
        description=spec.description,
        additional_constraints=spec.allowed,
        read_only=read_only,
        dynamic_typing=True,  # Lets 1 stand for 1.0. The spec checks the type.
    )
    if spec.minimum is not None and spec.maximum is not None:
        limits = {"from_value": spec.kind(spec.minimum), "to_value": spec.kind(spec.maximum)}
        if spec.kind is int:
            descriptor.integer_range = [IntegerRange(**limits)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(**limits)]
    node.declare_parameter(spec.name, value, descriptor, ignore_override=True)


def on_parameters(
    node: Node, names: Collection[str], apply: Callable[[Mapping[str, Any]], None]
) -> None:
    """Pass changes of these parameters to `apply`, whose ValueError refuses them with a reason."""

    def on_set(parameters: list[Parameter]) -> SetParametersResult:
        values = {each.name: each.value for each in parameters if each.name in names}
        try:
            if values:
                apply(values)
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set)
