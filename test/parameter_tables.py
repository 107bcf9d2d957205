"""The generated part of docs/parameters.md. Run as a script, it rewrites that part."""

from pathlib import Path

from markdown_table import table

from sparse_tracker_ros.algorithms import ALGORITHMS
from sparse_tracker_ros.nodes.camera_settings import CameraSettings
from sparse_tracker_ros.nodes.follower import FollowerSettings
from sparse_tracker_ros.nodes.launch_plan import ARGUMENTS
from sparse_tracker_ros.nodes.pose_publisher import PoseSettings
from sparse_tracker_ros.nodes.roi_selector import SelectorSettings
from sparse_tracker_ros.tracking.configuration import NodeSettings

PAGE = Path(__file__).parents[1] / "docs" / "parameters.md"
MARKER = "<!-- scripts/document-parameters writes everything below. -->\n"


def literal(value):
    return (
        f"`{str(value).lower() if isinstance(value, bool) else value}`" if value != "" else "empty"
    )


def settings_table(columns, prefix=""):
    """`columns` maps each heading to the settings whose values stand under it."""
    specs = next(iter(columns.values())).specs()
    rows = [
        [
            f"`{prefix}{spec.name}`",
            *(literal(getattr(settings, spec.name)) for settings in columns.values()),
            spec.allowed.removeprefix("a number ").removeprefix("one of "),
            spec.description,
        ]
        for spec in specs
    ]
    return table(["Parameter", *columns, "Values", "Meaning"], rows)


def sections():
    rows = [[f"`{name}`", literal(default), text] for name, (default, text) in ARGUMENTS.items()]
    yield "## Launch arguments", table(["Argument", "Default", "Meaning"], rows)
    yield "## tracker_node", settings_table({"Default": NodeSettings()})
    yield "### Pose", settings_table({"Default": PoseSettings()})
    for name, algorithm in ALGORITHMS.items():
        presets = {f"`{preset}`": settings for preset, settings in algorithm.presets.items()}
        yield f"### {name}", settings_table(presets, f"{name}.")
    yield "## roi_selector", settings_table({"Default": SelectorSettings()})
    yield "## follower", settings_table({"Default": FollowerSettings()})
    yield "## camera", settings_table({"Default": CameraSettings()})


def current_page():
    tables = "".join(f"\n{heading}\n\n{text}\n" for heading, text in sections())
    return PAGE.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER + tables


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
