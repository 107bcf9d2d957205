"""OSF's debug picture."""

from collections.abc import Iterable

import cv2
import numpy as np

from sparse_tracker_ros.algorithms.osf.bayes import NaiveBayes
from sparse_tracker_ros.algorithms.osf.window import Grid, Window
from sparse_tracker_ros.jit import Floats, Pixels

_SIDE = 240
_FEATURES_SHOWN = 15
_ADDED, _SUBTRACTED = (80, 220, 80), (80, 80, 240)


def draw_model(
    grid: Grid, window: Window, classifiers: Iterable[NaiveBayes], response: Floats
) -> Pixels:
    """The target under its most telling features, beside the response over the search area."""
    return np.hstack([_draw_features(grid, window, list(classifiers)), _draw_response(response)])


def _draw_features(grid: Grid, window: Window, classifiers: list[NaiveBayes]) -> Pixels:
    zoom = _SIDE / max(grid.width, grid.height)
    margin = (_SIDE - zoom * np.array([grid.width, grid.height])) / 2
    placing = np.column_stack([zoom * np.eye(2), margin - zoom * (grid.radius - 0.5) - 0.5])
    planes = np.broadcast_to(window.cells, (3, grid.rows, grid.columns)).astype(np.uint8)
    picture = cv2.warpAffine(cv2.merge(list(planes)), placing, (_SIDE, _SIDE))

    means, variances = np.concatenate([each.gaussians for each in classifiers]).T
    separation = (means[0] - means[1]) ** 2 / variances.sum(axis=0)
    shown = np.argsort(separation)[-_FEATURES_SHOWN:]
    corners = np.concatenate([each.features.corners for each in classifiers])[shown]
    weights = np.concatenate([each.features.weights for each in classifiers])[shown]
    _, ys, xs = np.unravel_index(corners[weights != 0], window.integrals.shape)
    rectangles = np.rint(np.dstack([xs, ys]) * zoom + margin).astype(int).tolist()
    for (top_left, _, _, bottom_right), weight in zip(rectangles, weights[weights != 0]):
        cv2.rectangle(picture, top_left, bottom_right, _ADDED if weight > 0 else _SUBTRACTED)
    return np.asarray(picture, np.uint8)


def _draw_response(response: Floats) -> Pixels:
    floor = np.median(response)
    heat = np.clip((response - floor) / (response.max() - floor + 1e-6), 0, 1)
    levels = cv2.resize((255 * heat).astype(np.uint8), (_SIDE, _SIDE))
    return np.asarray(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), np.uint8)
