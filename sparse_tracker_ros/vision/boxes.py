"""Boxes as users give and get them, and regions as the trackers follow them."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

MIN_BOX_SIDE = 4


class Box(NamedTuple):
    """An upright rectangle. (0, 0) is the top-left corner of the top-left pixel."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, centre_x: float, centre_y: float, width: float, height: float) -> "Box":
        return cls(centre_x - width / 2, centre_y - height / 2, width, height)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def area(self) -> float:
        return self.width * self.height

    def intersection(self, other: "Box") -> "Box":
        left, top = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Box(left, top, max(right - left, 0.0), max(bottom - top, 0.0))

    def clipped(self, width: float, height: float) -> "Box":
        """The part inside an image of this size."""
        return self.intersection(Box(0.0, 0.0, float(width), float(height)))

    def iou(self, other: "Box") -> float:
        shared = self.intersection(other).area
        return shared / (self.area + other.area - shared) if shared > 0 else 0.0


class Region(NamedTuple):
    """A rectangle about its centre (x, y), sheared, then turned clockwise by `angle` radians."""

    x: float
    y: float
    width: float
    height: float
    angle: float = 0.0
    shear: float = 0.0

    @classmethod
    def of(cls, box: Box) -> "Region":
        return cls(*box.centre, box.width, box.height)

    @property
    def size(self) -> float:
        """The side of a square with the same area."""
        return math.sqrt(self.width * self.height)

    @property
    def box(self) -> Box:
        """The upright box of the inscribed ellipse: objects seldom fill their corners."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        width = math.hypot(self.width * cos, self.height * sin)
        height = math.hypot(self.width * sin, self.height * cos)
        return Box.around(self.x, self.y, width, height)

    @property
    def stretch(self) -> float:
        """Width over `size`, bounded so that a very thin region still gets a few rows of cells."""
        return min(max(math.sqrt(self.width / self.height), 1 / 3), 3.0)

    def grid(self, side: float) -> tuple[int, int]:
        """Columns and rows of about `side` squared cells."""
        return round(side * self.stretch), round(side / self.stretch)

    def scaled(self, across: float, down: float | None = None) -> "Region":
        height = self.height * (across if down is None else down)
        return Region(self.x, self.y, self.width * across, height, self.angle, self.shear)

    def moved(self, across: float, down: float) -> "Region":
        """Shifted by image pixels along the region's own axes."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        x, y = self.x + cos * across - sin * down, self.y + sin * across + cos * down
        return Region(x, y, self.width, self.height, self.angle, self.shear)


def checked_box(values: Iterable[float], image_size: tuple[int, int] | None = None) -> Box:
    """Order the corners and clip to the image's (width, height), or raise ValueError."""
    try:
        if isinstance(values, str | bytes):
            raise TypeError
        x, y, width, height = (float(value) for value in values)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"a box is four numbers, x, y, width, height, not {values!r}") from None
    given = f"box ({x:g}, {y:g}, {width:g}, {height:g})"
    limit = f"at least {MIN_BOX_SIDE} pixels a side"
    box = Box(min(x, x + width), min(y, y + height), abs(width), abs(height))
    finite = all(map(math.isfinite, (x, y, width, height, *box)))
    if not finite or min(box.width, box.height) < MIN_BOX_SIDE:
        raise ValueError(f"{given} must be finite and {limit}")
    if image_size is not None:
        box = box.clipped(*image_size)
        if min(box.width, box.height) < MIN_BOX_SIDE - 1e-9:
            raise ValueError(
                f"{given} must have {limit} inside the {image_size[0]}x{image_size[1]} image"
            )
    return box


def parse_box(text: str) -> Box:
    """Read "x,y,width,height". Semicolons, spaces and surrounding brackets are fine too."""
    try:
        values = [float(part) for part in re.split(r"\s*[,;]\s*|\s+", text.strip("()[] \t\r\n"))]
    except ValueError:
        values = []
    if len(values) != 4:
        raise ValueError(f"a box is four numbers, x,y,width,height, not {text!r}")
    return checked_box(values)
