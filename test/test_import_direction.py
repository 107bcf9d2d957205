"""Each layer imports only the layers before it, and only the nodes import ROS."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parents[1] / "sparse_tracker_ros"
LAYERS = ["jit", "settings", "vision", "sparse", "algorithms", "tracking", "offline", "nodes"]


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_every_part_of_the_package_has_a_layer():
    parts = {path.relative_to(PACKAGE).with_suffix("").parts[0] for path in PACKAGE.rglob("*.py")}
    assert parts == {"__init__", *LAYERS}


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    for path in [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]:
        for top, *rest in imported_names(path):
            if top == PACKAGE.name:
                # The package's own public names come from the tracking layer.
                source = rest[0] if rest and rest[0] in LAYERS else "tracking"
                assert LAYERS.index(source) <= LAYERS.index(layer), f"{path} imports {source}"
            is_ros = top.startswith(("rcl", "launch")) or top.endswith(("_msgs", "_srvs"))
            assert layer == "nodes" or not is_ros, f"{path} imports {top}"
            assert layer != "sparse" or (top != "cv2" and "vision" not in rest), path
