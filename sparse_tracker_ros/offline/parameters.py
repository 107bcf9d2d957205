"""Settings from the node's parameter file and from `--set`."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from sparse_tracker_ros.settings import Value

_FLAGS = {
    **dict.fromkeys(("true", "yes", "y", "on"), True),
    **dict.fromkeys(("false", "no", "n", "off"), False),
}


def parse_assignments(assignments: Iterable[str]) -> dict[str, Value]:
    values = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise ValueError(f"--set takes name=value, not {assignment!r}")
        values[name.rstrip(":").strip()] = _typed(text.strip())  # name:=value is a ROS habit.
    return values


def read_parameters(path: Path, node: str | None = None) -> dict[str, Any]:
    """What a ROS parameter file gives to that node, or to its one tracker, under dotted names."""
    try:
        # Scalars are typed here, because ROS takes 1e-3 for a number and PyYAML does not.
        document = yaml.load(path.read_bytes(), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {error}") from None
    sections = list(_sections(document, ""))
    if not sections:
        raise ValueError(f"{path} is not a ROS parameter file: no node has `ros__parameters`")
    names = list(dict.fromkeys(name for name, _ in sections))
    node = "/" + node.strip("/") if node else _only_tracker(path, names)
    chosen = [values for name, values in sections if _matches(name, node)]
    if not chosen:
        raise ValueError(f"{path} has nothing for {node}; choose with --node: {', '.join(names)}")
    return {name: value for values in chosen for name, value in _flatten(values, "")}


def _only_tracker(path: Path, names: list[str]) -> str:
    trackers = [name for name in names if name.endswith(("/tracker", "/*", "/**"))]
    exact = [name for name in trackers if "*" not in name]
    candidates = exact or [re.sub(r"/\*+$", "/tracker", name) for name in trackers] or names
    # The name that all the other patterns also cover, such as /front/tracker beside /**.
    for candidate in candidates:
        if all(_matches(other, candidate) for other in candidates):
            return candidate
    raise ValueError(f"{path} is for several nodes; choose one with --node: {', '.join(names)}")


def _matches(pattern: str, node: str) -> bool:
    expression = re.escape(pattern).replace(r"/\*\*", "(/[^/]+)*").replace(r"/\*", "/[^/]+")
    return re.fullmatch(expression, node) is not None


def _sections(tree: Any, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, branch in tree.items() if isinstance(tree, dict) else ():
        if key != "ros__parameters":
            yield from _sections(branch, f"{name}/{key.strip('/')}")
        elif name:
            yield name, branch if isinstance(branch, dict) else {}


def _flatten(tree: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, _typed(value) if isinstance(value, str) else value


def _typed(text: str) -> Value:
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    return _FLAGS.get(text.lower(), text)
