"""The built-in scene: a target in a room, with its ground truth and a camera that can drive."""

import dataclasses
import functools
import math
from collections.abc import Sequence

import numpy as np

from sparse_tracker_ros.jit import Floats, Pixels
from sparse_tracker_ros.vision import scene_textures
from sparse_tracker_ros.vision.boxes import Box
from sparse_tracker_ros.vision.camera_model import Pinhole
from sparse_tracker_ros.vision.frame import check_image_size
from sparse_tracker_ros.vision.scene_renderer import Panel, Point, Viewpoint, draw, outline, pyramid

TARGET_WIDTH, TARGET_HEIGHT = 0.45, 0.6

Waypoint = tuple[float, float, float, float]
"""Seconds, then the target's centre in metres: ahead of, left of and above the camera's start."""

PATHS: dict[str, Sequence[Waypoint]] = {
    # In the clear for six seconds, then behind the pillar, out again, and back the same way.
    "tour": (
        (0, 3.0, 0.2, 0.0),
        (2.5, 2.2, 0.7, -0.1),
        (5.5, 3.6, -0.1, 0.15),
        (9, 3.7, -1.8, 0.0),
        (12.5, 3.6, -0.1, -0.1),
        (15, 3.0, 0.2, 0.0),
    ),
    # Slow enough for a follower, and away from the pillar.
    "walk": ((0, 2.4, 0.6, 0.0), (8, 3.0, 1.3, 0.0), (60, 3.0, 1.3, 0.0), (70, 2.4, 0.6, 0.0)),
    "still": ((0, 2.2, 0.6, 0.0),),
}
_ROOM, _FLOOR, _CEILING = 7.0, -0.6, 3.4


@dataclasses.dataclass(frozen=True)
class View:
    """One rendered frame and the truth about it."""

    image: Pixels
    box: Box | None
    """The target's box within the image, hidden or not. None when it is out of view."""
    visible: float
    """The share of the target that shows, 0 to 1."""
    position: Point
    """The target's centre in the optical frame, in metres."""
    _nearness: Floats

    @property
    def depth(self) -> Floats:
        """Metres along the optical axis. Infinite where there is only sky."""
        with np.errstate(divide="ignore"):
            return np.reciprocal(self._nearness)


class Scene:
    """The same time and viewpoint always give the same picture. A path repeats when it ends."""

    def __init__(
        self,
        width: int = 640,
        height: int = 480,
        path: Sequence[Waypoint] = PATHS["tour"],
        *,
        pillar: bool = True,
    ) -> None:
        check_image_size(width, height)
        self.size = (width, height)
        self.pinhole = Pinhole(0.82 * width, 0.82 * width, (width - 1) / 2, (height - 1) / 2)
        self.viewpoint = Viewpoint()
        self._path = np.array(path, float)
        self._pillars = [_upright("bricks", (1.8, -0.5, 1.4), 0.36, 4.0)] if pillar else []
        self._backdrop: tuple[Viewpoint, Pixels, Floats] | None = None

    def drive(self, speed: float, turn_rate: float, seconds: float) -> None:
        """Move the camera as a wheeled base would, at m/s forward and rad/s to the left."""
        x, y, heading = self.viewpoint
        turn = turn_rate * seconds
        chord, along = speed * seconds * float(np.sinc(turn / math.tau)), heading + turn / 2
        self.viewpoint = Viewpoint(
            x + chord * math.cos(along), y + chord * math.sin(along), heading + turn
        )

    def render(self, seconds: float, *, hidden: bool = False) -> View:
        """The frame at this time. `hidden` stands a screen just in front of the target."""
        image, nearness = self._render_room()
        x, y, z = centre = self._target_centre(seconds)
        if hidden:
            screen = _upright("bricks", (x - 0.15, y, 1.4), 2 * TARGET_WIDTH, 4.0)
            draw(screen, self.viewpoint, self.pinhole, image, nearness)
        target = _upright("target", centre, TARGET_WIDTH, TARGET_HEIGHT)
        shown = draw(target, self.viewpoint, self.pinhole, image, nearness)
        whole = outline(target.corners(self.viewpoint), self.pinhole)
        right, down, ahead = self.viewpoint.to_optical(np.array([x, y, z])).tolist()
        box, visible = None, 0.0
        if whole is not None and whole.clipped(*self.size).area > 0:
            box = whole.clipped(*self.size)
            visible = min(shown / (whole.area * _target_fill()), 1.0)
        return View(image, box, visible, (right, down, ahead), nearness)

    def _target_centre(self, seconds: float) -> Point:
        times, places = self._path[:, 0], self._path[:, 1:]
        legs = np.arange(len(times))
        progress = np.interp(seconds % times[-1] if times[-1] else 0, times, legs)
        leg, part = divmod(float(progress), 1)
        eased = leg + part * part * (3 - 2 * part)
        x, y, z = (float(np.interp(eased, legs, axis)) for axis in places.T)
        return x, y, z

    def _render_room(self) -> tuple[Pixels, Floats]:
        """All that stands still, drawn again only when the camera has moved."""
        if self._backdrop is None or self._backdrop[0] != self.viewpoint:
            image = np.full((*self.size[::-1], 3), 215, np.uint8)
            nearness = np.zeros(self.size[::-1], np.float32)
            for panel in _room() + self._pillars:
                draw(panel, self.viewpoint, self.pinhole, image, nearness)
            self._backdrop = (self.viewpoint, image, nearness)
        return self._backdrop[1].copy(), self._backdrop[2].copy()


@functools.cache
def _texture(name: str) -> list[Pixels]:
    return pyramid(getattr(scene_textures, name)(np.random.default_rng(0)))


@functools.cache
def _target_fill() -> float:
    return float(_texture("target")[0][..., 3].mean() / 255)


def _upright(texture: str, centre: Point, width: float, height: float) -> Panel:
    """A panel that faces the camera's start."""
    x, y, z = centre
    left, right, top, bottom = y + width / 2, y - width / 2, z + height / 2, z - height / 2
    return Panel(_texture(texture), (x, left, top), (x, right, top), (x, left, bottom))


def _room() -> list[Panel]:
    ends = [(_ROOM, _ROOM), (_ROOM, -_ROOM), (-_ROOM, -_ROOM), (-_ROOM, _ROOM)]
    # Walls reach a little under the floor, so that no seam shows.
    walls = [
        Panel(_texture("wall"), (*left, _CEILING), (*right, _CEILING), (*left, _FLOOR - 0.05))
        for left, right in zip(ends, ends[1:] + ends[:1])
    ]
    floor = Panel(_texture("floor"), (*ends[0], _FLOOR), (*ends[1], _FLOOR), (*ends[3], _FLOOR))
    return [floor, *walls]
