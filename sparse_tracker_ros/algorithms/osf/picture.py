"""OSF's debug picture."""

import cv2
import numpy as np

from sparse_tracker_ros.algorithms.osf.haar import HaarFeatures
from sparse_tracker_ros.algorithms.osf.window import Grid, Window
from sparse_tracker_ros.jit import Floats, Pixels

_SIDE = 240
_FEATURES_SHOWN = 24
_ADDED, _SUBTRACTED = (80, 220, 80), (80, 80, 240)


def draw_model(
    grid: Grid, window: Window, features: HaarFeatures, gaussians: Floats, response: Floats
) -> Pixels:
    """The target under its most telling features, beside the response over the search area."""
    pixels = np.dstack(list(np.broadcast_to(window.planes, (3, *window.planes.shape[1:]))))
    zoom = _SIDE / max(grid.width, grid.height)
    margin = (_SIDE - zoom * np.array([grid.width, grid.height])) / 2
    scale = zoom * grid.columns / pixels.shape[1]
    placing = np.column_stack([scale * np.eye(2), margin - zoom * grid.radius + (scale - 1) / 2])
    target = cv2.warpAffine(pixels.astype(np.uint8), placing, (_SIDE, _SIDE))

    separation = np.diff(gaussians[:, :, 0])[:, 0] ** 2 / gaussians[:, :, 1].sum(1)
    shown = features.subset(np.argsort(separation)[-_FEATURES_SHOWN:])
    _, ys, xs = np.unravel_index(shown.corners[shown.weights != 0], window.integrals.shape)
    points = np.rint(np.dstack([xs, ys]) * zoom + margin).astype(int).tolist()
    for corners, weight in zip(points, shown.weights[shown.weights != 0]):
        cv2.rectangle(target, corners[0], corners[3], _ADDED if weight > 0 else _SUBTRACTED)

    floor = np.median(response)
    heat = np.clip((response - floor) / (response.max() - floor + 1e-6), 0, 1)
    levels = cv2.resize((255 * heat).astype(np.uint8), (_SIDE, _SIDE))
    return np.hstack([target, cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)]).astype(np.uint8)
