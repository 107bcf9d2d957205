"""The tracker, and on request a bag player, rviz with the selector, and the follower."""

import subprocess
from pathlib import Path

from ament_index_python.packages import get_package_prefix, get_package_share_directory
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    OpaqueFunction,
    RegisterEventHandler,
)
from launch.event_handlers import OnProcessIO
from launch.events.process import ProcessExited, ProcessIO
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import Action, LaunchContext, LaunchDescription
from sparse_tracker_ros.nodes.environment import large_image_environment
from sparse_tracker_ros.nodes.launch_plan import ARGUMENTS, READY, make_plan

PACKAGE = "sparse_tracker_ros"


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])


def start(context: LaunchContext) -> list[Action]:
    arguments = {name: context.launch_configurations[name] for name in ARGUMENTS}
    config = Path(get_package_share_directory(PACKAGE), "config")
    plan = make_plan(arguments, config, list_topics)
    environment = large_image_environment(context.environment, config)

    nodes = {}
    for executable, values in plan.parameters.items():
        is_rviz = executable == "rviz2"
        # With its type stated, text is not parsed as YAML.
        typed = {name: ParameterValue(each, value_type=type(each)) for name, each in values.items()}
        nodes[executable] = Node(
            package="rviz2" if is_rviz else PACKAGE,
            executable=executable,
            # A full name puts the arguments above a file's entry for that name, not just `/**`.
            name=None if is_rviz else executable.removesuffix("_node"),
            namespace=arguments["namespace"] or None,
            arguments=["-d", str(config / "tracker.rviz")] if is_rviz else [],
            parameters=[*map(str, plan.parameter_files), *([typed] if typed else [])],
            remappings=[] if is_rviz else list(plan.remappings.items()),
            additional_env=environment,
            on_exit=None if is_rviz else fail_if_refused,
            output="screen",
        )
    actions: list[Action] = list(nodes.values())
    if plan.play_command:
        player = ExecuteProcess(cmd=plan.play_command, additional_env=environment, output="screen")
        actions.insert(0, once_ready(nodes["tracker_node"], player))
    return actions


def list_topics(bag: Path) -> dict[str, str]:
    """Asks the installed command, which runs on the Python that has the bag library."""
    command = Path(get_package_prefix(PACKAGE), "lib", PACKAGE, "sparse-tracker")
    listing = subprocess.run([command, "topics", bag], capture_output=True, text=True)
    if listing.returncode:
        raise ValueError(listing.stderr.strip())
    return dict(line.split() for line in listing.stdout.splitlines())


def once_ready(tracker: Node, action: Action) -> Action:
    waiting = [action]

    def on_output(output: ProcessIO) -> Action | None:
        return waiting.pop() if waiting and READY.encode() in output.text else None

    return RegisterEventHandler(
        OnProcessIO(target_action=tracker, on_stdout=on_output, on_stderr=on_output)
    )


def fail_if_refused(event: ProcessExited, _: LaunchContext) -> None:
    """A bad parameter ends the launch. A crash does not: this may be part of a robot's launch."""
    if event.returncode == 2:
        raise ValueError(f"{event.process_name} refused its parameters; its reason is above")
