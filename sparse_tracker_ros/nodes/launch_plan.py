"""What tracker.launch.py starts for a set of arguments.

`ros2 launch` runs on the system's Python, which may lack numba, so this imports none of the rest.
"""

import dataclasses
import posixpath
from collections.abc import Callable, Mapping
from pathlib import Path

READY = "Ready to track"
"""The tracker logs this when a bag may start."""

_UNSET = " Empty leaves it to the parameter file."
ARGUMENTS = {
    "image": ("", "The camera's topic. Empty is `image`, or a bag's only image topic."),
    "image_transport": ("", "`raw` or `compressed`." + _UNSET),
    "algorithm": ("", "`osf`, `lc_ksvd` or `sparse_cf`." + _UNSET),
    "preset": ("", "`tuned` or `paper`." + _UNSET),
    "params_file": ("", "A YAML file of parameters, laid over the shipped config/tracker.yaml."),
    "namespace": ("", "The namespace of every node."),
    "initial_roi": ("", "A box to track from the first frame, as x,y,width,height." + _UNSET),
    "use_sim_time": ("", "`true` to take the time from /clock." + _UNSET),
    "rviz": ("false", "`true` to start rviz and roi_selector, to choose the target with a drag."),
    "bag": ("", "A ROS 2 bag to play on simulated time. Only its camera topics and TF are played."),
    "camera_info": ("", "The calibration's topic. Empty is `camera_info` beside the image topic."),
    "depth": ("depth", "The topic of a depth image that is aligned with the camera's."),
    "target_height": ("", "The target's height in metres, for a range without depth." + _UNSET),
    "pose": ("~/pose", "The topic for the target's pose, such as Nav2's `goal_update`."),
    "follow": ("false", "`true` to start the follower, which drives the robot."),
    "cmd_vel": ("cmd_vel", "The follower's output topic."),
    "stamped": ("", "`true` for TwistStamped from the follower, `false` for Twist." + _UNSET),
}
"""Each launch argument's default and description."""

_IMAGE, _COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
# DDS may take 3.5 s to connect the player, and initial_roi belongs to the bag's first frame.
_PLAYER_DELAY = "4"

Parameters = dict[str, str | bool | float]


@dataclasses.dataclass
class Plan:
    parameter_files: list[Path]
    """The shipped one comes first. ROS applies sections in the order in which their names first
    appear, so its `/**` keeps a late `/**` in the user's file from overriding the arguments."""
    parameters: dict[str, Parameters]
    """For each executable to start, what the user's arguments lay over the files."""
    remappings: dict[str, str]
    play_command: list[str]
    """Empty without a bag."""


def make_plan(
    arguments: Mapping[str, str], config: Path, list_topics: Callable[[Path], Mapping[str, str]]
) -> Plan:
    """`list_topics` gives a bag's camera and TF topics with their types. Raises ValueError."""
    given = {name: arguments.get(name, "").strip() or each[0] for name, each in ARGUMENTS.items()}
    flags = {
        name: _flag(name, given[name]) for name in ("use_sim_time", "rviz", "follow", "stamped")
    }
    if flags["follow"] and given["preset"] == "paper":
        raise ValueError("follow:=true is refused with preset:=paper, which never reports a loss")
    if flags["follow"] and given["bag"]:
        raise ValueError(
            "follow:=true is refused with bag:=, as a recording must not drive a robot"
        )
    files = [config / "tracker.yaml"]
    if given["params_file"]:
        files.append(Path(given["params_file"]).expanduser())
        if not files[-1].is_file():
            raise ValueError(f"params_file: there is no file {files[-1]}")

    bag, topics = Path(given["bag"]).expanduser().absolute(), dict[str, str]()
    if given["bag"]:
        if flags["use_sim_time"] is False:
            raise ValueError("bag:= plays on simulated time, so use_sim_time cannot be false")
        flags["use_sim_time"] = True
        topics = dict(list_topics(bag))
        given["image"] = _image_in_bag(given, topics)
        given["image_transport"] = "raw" if topics[given["image"]] == _IMAGE else "compressed"
    elif given["image"].endswith("/compressed") and not given["image_transport"]:
        given["image_transport"] = "compressed"
    remappings = _remappings(given, is_exact=bool(topics))

    play_command = []
    if topics:
        wanted = [
            given["image"],
            remappings["camera_info"],
            remappings["depth"],
            "/tf",
            "/tf_static",
        ]
        played = [name for each in wanted if (name := _absolute(each, given)) in topics]
        play_command = ["ros2", "bag", "play", str(bag), "--clock", "--delay", _PLAYER_DELAY]
        play_command += ["--disable-keyboard-controls", "--topics", *played]
    return Plan(files, _parameters(given, flags), remappings, play_command)


def _flag(name: str, text: str) -> bool | None:
    try:
        return {"true": True, "1": True, "false": False, "0": False, "": None}[text.lower()]
    except KeyError:
        raise ValueError(f"{name} must be true or false, not {text!r}") from None


def _absolute(topic: str, given: Mapping[str, str]) -> str:
    return posixpath.join("/", given["namespace"], topic)


def _image_in_bag(given: Mapping[str, str], topics: Mapping[str, str]) -> str:
    images = [name for name, kind in topics.items() if kind in (_IMAGE, _COMPRESSED)]
    candidates = [name for name in images if name != _absolute(given["depth"], given)]
    if given["image"]:
        raw = _absolute(given["image"], given)
        candidates = [name for name in (raw, f"{raw}/compressed") if name in images]
    if given["image_transport"]:
        kind = _COMPRESSED if given["image_transport"] == "compressed" else _IMAGE
        candidates = [name for name in candidates if topics[name] == kind]
    if len(candidates) == 1 or (candidates and given["image"]):
        return candidates[0]
    if not images:
        raise ValueError(f"the bag {given['bag']} has no image topic")
    listed = ", ".join(f"{name} ({topics[name].rpartition('/')[2]})" for name in images)
    raise ValueError(f"choose one of the bag's image topics with image:=TOPIC: {listed}")


def _remappings(given: Mapping[str, str], is_exact: bool) -> dict[str, str]:
    image = given["image"] or "image"
    beside_image = posixpath.join(
        posixpath.dirname(image.removesuffix("/compressed")), "camera_info"
    )
    remappings = {
        "image": image,
        "camera_info": given["camera_info"] or beside_image,
        "depth": given["depth"],
        "~/pose": given["pose"],
        "cmd_vel": given["cmd_vel"],
    }
    if is_exact and not image.endswith("/compressed"):
        remappings[f"{image}/compressed"] = image  # A bag's compressed topic may have any name.
    return remappings


def _parameters(
    given: Mapping[str, str], flags: Mapping[str, bool | None]
) -> dict[str, Parameters]:
    def pick(*names: str) -> Parameters:
        values = {name: flags.get(name, given[name]) for name in names}
        return {name: value for name, value in values.items() if value is not None and value != ""}

    camera = ("use_sim_time", "image_transport")
    tracker = pick(*camera, "algorithm", "preset", "initial_roi")
    if height := given["target_height"]:
        try:
            tracker["target_height"] = float(height)
        except ValueError:
            raise ValueError(f"target_height must be a number of metres, not {height!r}") from None
    parameters = {"tracker_node": tracker}
    if flags["rviz"]:
        parameters.update(roi_selector=pick(*camera), rviz2=pick("use_sim_time"))
    if flags["follow"]:
        tracker["require_loss_detection"] = True
        parameters["follower"] = pick(*camera, "stamped")
    return parameters
