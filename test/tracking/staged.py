"""Frames in which a test places every object itself."""

import cv2
import numpy as np

from sparse_tracker_ros import Box

SIDE = (56, 72)


def texture(seed, width, height, grain=8):
    coarse = (height // grain + 2, width // grain + 2, 3)
    blobs = np.random.default_rng(seed).integers(0, 256, coarse, np.uint8)
    return cv2.resize(blobs, (width, height), interpolation=cv2.INTER_CUBIC)


class Stage:
    """A mottled wall, a target, and sensor noise."""

    def __init__(self, seed=0, width=640, height=480):
        self.wall = texture(100 + seed, width, height, 20) // 2 + 60
        self.target = texture(seed, *SIDE)
        self._noise = np.random.default_rng(seed).integers(0, 5, (height + 8, width, 3), np.uint8)
        self._count = 0

    def frame(self, place=None, *in_front):
        """The target with its corner at `place`, then other (picture, place) pairs over it."""
        image = self.wall.copy()
        for picture, (x, y) in ([(self.target, place)] if place else []) + list(in_front):
            shift = np.float32([[1, 0, x], [0, 1, y]])
            size = image.shape[1::-1]
            cv2.warpAffine(picture, shift, size, image, cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT)
        self._count += 1
        return cv2.add(image, self._noise[self._count % 8 :][: len(image)])

    def start(self, tracker, place, *in_front, frames=10):
        tracker.init(self.frame(place, *in_front), box_at(place))
        for _ in range(frames):
            assert is_on(tracker.update(self.frame(place, *in_front)), place)
        return tracker


def box_at(place):
    return Box(*place, *SIDE)


def is_on(result, place, overlap=0.5):
    return result.box is not None and result.box.iou(box_at(place)) > overlap
