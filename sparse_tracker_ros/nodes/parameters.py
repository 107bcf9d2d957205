"""ROS parameters, declared from Settings classes."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple, TypeVar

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
_Checked = TypeVar("_Checked")


class _Group(NamedTuple):
    names: Collection[str]
    check: Callable[[Mapping[str, Any]], Any]
    apply: Callable[[Any], None]


_GROUPS: dict[Node, list[_Group]] = {}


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

    def apply(changed: _Settings) -> None:
        nonlocal settings
        if on_change is not None:
            on_change(changed)
        settings = changed

    on_parameters(node, specs, lambda values: settings.override(values), apply)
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
    node: Node,
    names: Collection[str],
    check: Callable[[Mapping[str, Any]], _Checked],
    apply: Callable[[_Checked], None],
) -> None:
    """Pass changes of these parameters to `check`, and its result to `apply`.

    A ValueError refuses the request with its reason. All of a node's groups are checked before any
    is applied, so that a refused request changes nothing.
    """

    def on_set(parameters: list[Parameter]) -> SetParametersResult:
        try:
            changes = [
                (group.apply, group.check(values))
                for group in groups
                if (values := {p.name: p.value for p in parameters if p.name in group.names})
            ]
            for apply_change, checked in changes:
                apply_change(checked)
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    groups = _GROUPS.setdefault(node, [])
    if not groups:
        node.add_on_set_parameters_callback(on_set)
    groups.append(_Group(names, check, apply))
