"""The debug picture: the latest particles over the scene, beside the dictionary's atoms."""

import math

import cv2
import numpy as np

from sparse_tracker_ros.algorithms.lc_ksvd.codebook import Codebook
from sparse_tracker_ros.algorithms.lc_ksvd.particles import Cloud
from sparse_tracker_ros.jit import Pixels
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame

_SIDE = 320
_TARGET, _BORDER, _ESTIMATE = (0, 200, 0), (0, 0, 220), (255, 255, 255)


def draw_model(codebook: Codebook, frame: Frame, cloud: Cloud) -> Pixels:
    target, border = np.split(codebook.patches.pictures(codebook.dictionary.atoms), 2)
    atoms = np.vstack([_sheet(target, _TARGET), _sheet(border, _BORDER)])
    return np.hstack([_particles(frame, cloud), atoms])


def _particles(frame: Frame, cloud: Cloud) -> Pixels:
    """Outlines from blue, the least likely, to red; the estimate is white."""
    side = 2 * max(cloud.estimate.width, cloud.estimate.height)
    view = Region(cloud.estimate.x, cloud.estimate.y, side, side)
    planes = np.broadcast_to(frame.sample(view, _SIDE, _SIDE), (3, _SIDE, _SIDE))
    picture = np.ascontiguousarray(planes.transpose(1, 2, 0), np.uint8)
    order = cloud.likelihoods.argsort()
    ranks = np.linspace(0, 255, len(order)).astype(np.uint8)
    colours = cv2.applyColorMap(ranks[:, None], cv2.COLORMAP_JET)[:, 0].tolist()
    regions = [Region(*particle) for particle in cloud.particles[order].tolist()]
    for region, colour in zip([*regions, cloud.estimate], [*colours, _ESTIMATE]):
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * region[2:4] / 2
        points = np.array([region.moved(x + region.shear * y, y)[:2] for x, y in corners])
        outline = ((points - view[:2]) / side + 0.5) * _SIDE
        cv2.polylines(picture, [outline.round().astype(np.int32)], True, colour)
    return picture


def _sheet(pictures: Pixels, colour: tuple[int, int, int]) -> Pixels:
    """One class's atoms, as tiles on that class's colour."""
    sheet = np.full((_SIDE // 2, _SIDE, 3), colour, np.uint8)
    rows = math.ceil(math.sqrt(len(pictures) / 2))
    pitch = len(sheet) // rows
    for index, picture in enumerate(pictures):
        top, left = (pitch * place + 1 for place in divmod(index, 2 * rows))
        tile = cv2.resize(picture, (pitch - 2, pitch - 2), interpolation=cv2.INTER_NEAREST)
        sheet[top : top + pitch - 2, left : left + pitch - 2] = tile
    return sheet
