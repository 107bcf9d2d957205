"""The pictures that cover the built-in scene's surfaces, all BGRA."""

import cv2
import numpy as np

from sparse_tracker_ros.jit import Pixels

Colour = tuple[int, int, int]


def wall(random: np.random.Generator) -> Pixels:
    """Plaster, hung with frames of many sizes."""
    picture = _mottled(random, 2048, 512, (188, 196, 200))
    for _ in range(150):
        left, top = int(random.integers(0, 2048)), int(random.integers(0, 440))
        width, height = (int(side) for side in random.integers(14, 70, 2))
        colour = (random.integers(95, 215) + random.integers(-28, 28, 3)).tolist()
        cv2.rectangle(picture, (left, top, width, height), colour, -1)
        cv2.rectangle(picture, (left, top, width, height), (84, 88, 92), 1)
    return _opaque(picture)


def floor(random: np.random.Generator) -> Pixels:
    picture = _mottled(random, 1024, 1024, (122, 130, 134))
    tiles = random.integers(0, 26, (32, 32, 1), np.uint8).repeat(32, axis=0).repeat(32, axis=1)
    return _opaque(picture + tiles)


def bricks(random: np.random.Generator) -> Pixels:
    picture = _mottled(random, 192, 1024, (150, 160, 165))
    for row in range(32):
        for left in range(-32 * (row % 2), 192, 64):
            colour = (np.array([96, 112, 84]) + random.integers(-22, 22)).tolist()
            cv2.rectangle(picture, (left + 2, 32 * row + 2, 60, 28), colour, -1)
    return _opaque(picture)


def target(random: np.random.Generator) -> Pixels:
    """A toy robot's head. It is rounded, so that its box holds some background too."""
    picture = _mottled(random, 384, 512, (40, 120, 225))
    dark, light, smooth = (48, 36, 30), (240, 244, 246), cv2.LINE_AA
    cv2.rectangle(picture, (0, 110, 384, 130), (130, 70, 30), -1)
    for x in (112, 272):
        cv2.circle(picture, (x, 175), 48, light, -1, smooth)
        cv2.circle(picture, (x + 8, 180), 22, dark, -1, smooth)
    cv2.rectangle(picture, (92, 290, 200, 64), dark, -1)
    for x in range(102, 280, 38):
        cv2.rectangle(picture, (x, 300, 28, 44), light, -1)
    for x, colour in ((122, (60, 200, 245)), (192, (50, 40, 170)), (262, (170, 190, 60))):
        cv2.circle(picture, (x, 425), 26, colour, -1, smooth)
    cv2.circle(picture, (192, 55), 28, (60, 200, 245), -1, smooth)
    down, across = np.ogrid[-1:1:512j, -1:1:384j]
    inside = np.abs(across) ** 3 + np.abs(down) ** 3 <= 1
    return np.dstack([picture, inside * np.uint8(255)])


def _mottled(random: np.random.Generator, width: int, height: int, colour: Colour) -> Pixels:
    picture = np.full((height, width, 3), colour, np.float32)
    for cell, strength in ((64, 7), (8, 4)):
        coarse = random.normal(0, strength, (height // cell, width // cell)).astype(np.float32)
        picture += cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)[..., None]
    return np.clip(picture, 0, 255).astype(np.uint8)


def _opaque(picture: Pixels) -> Pixels:
    return np.dstack([picture, np.full(picture.shape[:2], 255, np.uint8)])
