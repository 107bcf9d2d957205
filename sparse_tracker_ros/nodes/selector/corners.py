"""Two corners make a box, whichever program the mouse is in."""

import dataclasses
import math
from typing import Literal

from sparse_tracker_ros.nodes.selector.picture import Picture, Spot
from sparse_tracker_ros.vision.boxes import Box, checked_box

# In picture pixels. On a large frame, a click that slips would otherwise pass as a box.
MIN_DRAWN_SIDE = 2
# No mouse gets this far from the picture. The test for it also catches NaN.
_REACH = 1e5

Gesture = Literal["press", "move", "release", "click"]


@dataclasses.dataclass
class Selection:
    """A box being drawn on a frozen picture."""

    source: str
    picture: Picture
    since: float
    first: Spot
    second: Spot

    @property
    def band(self) -> Box:
        """The rubber band, in picture pixels."""
        (left, right), (top, bottom) = map(sorted, zip(self.first, self.second))
        return Box(left, top, right - left, bottom - top)

    def camera_box(self) -> Box:
        """The band in the camera's pixels, clipped, or ValueError if it is too small."""
        values = [round(value, 2) for value in self.picture.to_camera(self.band)]
        box = checked_box(values, self.picture.camera_size)
        drawn = self.picture.from_camera(box)
        if round(min(drawn.width, drawn.height), 1) < MIN_DRAWN_SIDE:
            raise ValueError(
                f"the box is {drawn.width:.1f}x{drawn.height:.1f} pixels of the picture; "
                f"each side must be at least {MIN_DRAWN_SIDE}"
            )
        return box


class Corners:
    """Holds a first corner until the same source gives a second.

    A source is one way of pointing, such as a drag in one rviz.
    """

    def __init__(self) -> None:
        self.pending: Selection | None = None

    def follow(
        self, gesture: Gesture, source: str, spot: Spot, picture: Picture | None, now: float
    ) -> Selection | None:
        """Take one mouse event, and return the selection that it finishes, if any.

        A press, or a click with no corner before it, freezes `picture` and replaces any other
        first corner. Bad input raises ValueError and changes nothing.
        """
        if not all(abs(value) <= _REACH for value in spot):
            raise ValueError(f"({spot[0]:g}, {spot[1]:g}) is nowhere near the picture")
        own = self.pending if self.pending and self.pending.source == source else None
        if gesture == "press" or (gesture == "click" and own is None):
            if picture is None:
                raise ValueError("there is no picture to draw on yet")
            self.pending = Selection(source, picture, now, spot, spot)
        elif own is not None:
            own.second = spot
            if gesture != "move":
                self.pending = None
                return own
        return None

    def refresh(self, live: Picture | None) -> None:
        """Follow the live picture if its stamp is the frozen one's, as with an unstamped camera.

        The tracker will take that stamp for its newest frame, so the user must draw on that.
        """
        if self.pending and live and live.header.stamp == self.pending.picture.header.stamp:
            self.pending.picture = live

    def cancel(self, placed_before: float = math.inf) -> bool:
        """Forget the first corner. True if there was one that old."""
        if self.pending is None or self.pending.since >= placed_before:
            return False
        self.pending = None
        return True
