"""The measures. A track has one box a frame, NaN where the tracker reported a loss."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.offline.ground_truth import Boxes

IOU_THRESHOLDS = np.linspace(0, 1, 21)
PIXEL_THRESHOLDS = np.arange(51)
_SUCCESS_IOU, _HIT_IOU, PRECISION_PIXELS = 0.5, 0.25, 20

PAINTED_OUT, GHOST_FRAMES, RECOVERY_FRAMES = range(30, 60), slice(33, 60), slice(70, 100)


class Accuracy(NamedTuple):
    auc: float
    precision: float
    success: float
    mean_iou: float
    centre_error: float
    f: float


def accuracy(track: Boxes, truth: Boxes) -> Accuracy:
    overlaps, errors = _overlaps_and_errors(track, truth)
    return Accuracy(
        auc=float(success_curve(track, truth).mean()),
        precision=float(np.mean(errors <= PRECISION_PIXELS)),
        success=float(np.mean(overlaps > _SUCCESS_IOU)),
        mean_iou=float(overlaps.mean()),
        centre_error=float(errors.mean()),
        f=_f_measure(track, truth),
    )


def success_curve(track: Boxes, truth: Boxes) -> NDArray[np.float64]:
    overlaps, _ = _overlaps_and_errors(track, truth)
    return np.mean(overlaps[:, None] > IOU_THRESHOLDS, axis=0)


def precision_curve(track: Boxes, truth: Boxes) -> NDArray[np.float64]:
    _, errors = _overlaps_and_errors(track, truth)
    return np.mean(errors[:, None] <= PIXEL_THRESHOLDS, axis=0)


def ghost(track: Boxes) -> float:
    """The share of frames with a box reported while the target is painted out."""
    return float(reported(track)[GHOST_FRAMES].mean())


def recovery(track: Boxes, truth: Boxes) -> float:
    """The share of frames with the target held again, some time after it came back."""
    track, truth = track[RECOVERY_FRAMES], truth[RECOVERY_FRAMES]
    return float(np.mean(_iou(track, truth)[visible(truth)] > _SUCCESS_IOU))


def reported(track: Boxes) -> NDArray[np.bool_]:
    return ~np.isnan(track[:, 0])


def visible(truth: Boxes) -> NDArray[np.bool_]:
    return truth[:, 2] > 0


def latest(boxes: Boxes, known: NDArray[np.bool_]) -> Boxes:
    """For each frame, the last known box."""
    return boxes[np.maximum.accumulate(np.where(known, np.arange(len(boxes)), 0))]


def _overlaps_and_errors(
    track: Boxes, truth: Boxes
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """On frames with the target visible. The last box counts while a loss is reported."""
    track, truth = latest(track, reported(track))[visible(truth)], truth[visible(truth)]
    offsets = track[:, :2] + track[:, 2:] / 2 - truth[:, :2] - truth[:, 2:] / 2
    return _iou(track, truth), np.linalg.norm(offsets, axis=1)


def _f_measure(track: Boxes, truth: Boxes) -> float:
    labelled = truth[:, 2] != 0
    hits = np.sum(_iou(track, truth) > _HIT_IOU)
    return float(2 * hits / (np.sum(reported(track) & labelled) + np.sum(visible(truth))))


def _iou(a: Boxes, b: Boxes) -> NDArray[np.float64]:
    """Row by row; 0 where either is missing or empty."""
    far = np.minimum(a[:, :2] + a[:, 2:], b[:, :2] + b[:, 2:])
    shared = np.maximum(far - np.maximum(a[:, :2], b[:, :2]), 0).prod(axis=1)
    union = a[:, 2:].prod(axis=1) + b[:, 2:].prod(axis=1) - shared
    # Rounding must not lift a perfect match above the last threshold.
    return np.minimum(np.divide(shared, union, out=np.zeros(len(a)), where=shared > 0), 1)
