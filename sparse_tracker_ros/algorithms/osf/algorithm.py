"""OSF's search and its updates (the paper's section 5)."""

import math
from collections import deque
from collections.abc import Mapping
from typing import ClassVar

import cv2
import numpy as np

from sparse_tracker_ros.algorithms.base import Algorithm, Estimate
from sparse_tracker_ros.algorithms.osf.bayes import NaiveBayes
from sparse_tracker_ros.algorithms.osf.colour_vote import ColourVote
from sparse_tracker_ros.algorithms.osf.haar import Bags, HaarFeatures, random_features
from sparse_tracker_ros.algorithms.osf.picture import draw_model
from sparse_tracker_ros.algorithms.osf.selection import select
from sparse_tracker_ros.algorithms.osf.settings import PAPER, TUNED, OsfSettings
from sparse_tracker_ros.algorithms.osf.window import Grid, Window
from sparse_tracker_ros.jit import Floats, Pixels
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame
from sparse_tracker_ros.vision.matching import peak_offset

# A patch is at rest if it has changed less than a shift by this many cells would change it.
_REST_SHIFT = 0.1
# Responses closer than this differ by rounding alone.
_TIE = 1e-4
# The side over which equation 7's patches lose their mean, as a share of theirs.
_LOCAL_MEAN = 0.42


class Osf(Algorithm):
    presets: ClassVar[Mapping[str, OsfSettings]] = {"tuned": TUNED, "paper": PAPER}

    def __init__(
        self, settings: OsfSettings, random: np.random.Generator, frame: Frame, region: Region
    ) -> None:
        self._settings, self._random = settings, random
        self._grid = grid = Grid(settings, region)
        self._positives = grid.starts[grid.distances <= settings.positive_radius]
        self._negatives = grid.starts[grid.distances > settings.negative_radius]
        searched = grid.distances <= settings.search_radius
        self._prior = np.where(searched, -settings.motion_penalty * grid.distances**2, -np.inf)

        self._window = window = grid.look(frame, region)
        self._template = self._resting = window.patch
        self._colours = ColourVote(grid, window) if settings.colour_weight else None
        self._pool = self._draw_pool()
        self._first = self._draw_bags(window)
        self._recent = deque([self._first], settings.memory_frames)
        self._classifiers: deque[NaiveBayes] = deque(maxlen=settings.feature_sets)
        self._frames = self._updates_since_selection = 0
        for _ in range(settings.feature_sets):
            self._select([self._draw_bags(window)])
        self._response = self._respond(window)

    def locate(self, frame: Frame, around: Region) -> Estimate:
        grid = self._grid
        window = grid.look(frame, around)
        self._response = response = self._respond(window)
        belief = response + self._prior
        row, column = divmod(int(belief.argmax()), len(belief))
        if belief[row, column] < belief[grid.radius, grid.radius] + _TIE:
            row = column = grid.radius
        strength = math.tanh(max(response[row, column], 0))
        # The peak is never exactly where the samples were taken. Learning from it on a still
        # scene would repeat that small error every frame, and the box would creep away.
        if grid.distances[row, column] <= self._settings.negative_radius and self._at_rest(window):
            return Estimate(around, strength)
        across, down = peak_offset(response, row, column)
        return Estimate(grid.region_at(around, column + across, row + down), strength)

    def learn(self, frame: Frame, region: Region) -> None:
        settings = self._settings
        self._frames += 1
        if self._frames % settings.learning_step:
            return
        self._window = window = self._grid.look(frame, region)
        if not self._at_rest(window):
            self._resting = window.patch
        if self._colours:
            self._colours.learn(window, settings.learning_step)
        bags = self._draw_bags(window)
        self._recent.append(bags)
        for classifier in self._classifiers:
            classifier.update(bags, settings.learning_rate**settings.learning_step)

        self._updates_since_selection += 1
        due = self._updates_since_selection == settings.reselect_every
        if due or _correlation(window.patch, self._template) < settings.reselect_below:
            earlier = [self._recent[i] for i in self._random.permutation(len(self._recent) - 1)]
            self._select([bags, self._first, *earlier][: settings.selection_frames])
            self._template, self._updates_since_selection = window.patch, 0

    def draw(self) -> Pixels:
        return draw_model(self._grid, self._window, self._classifiers, self._response)

    def _respond(self, window: Window) -> Floats:
        """The mean log ratio of the features, for each candidate.

        The window is scored as one long row. That wastes the places where a candidate wraps round
        the edge, but it vectorises.
        """
        starts = self._grid.starts
        votes = np.zeros(starts[-1, -1] + 1, np.float32)
        for classifier in self._classifiers:
            classifier.add_votes(window.integrals, votes)
        voters = sum(len(classifier.features.weights) for classifier in self._classifiers)
        response: Floats = votes.take(starts)
        response /= max(voters, 1)
        if self._colours:
            response += self._settings.colour_weight * self._colours.respond(window)
        return response

    def _select(self, frames: list[Bags]) -> None:
        """Replace the oldest classifier with one on the features that suit these frames."""
        pool = self._draw_pool() if self._settings.redraw_pool else self._pool
        features = select(pool, frames, self._settings.sparsity)
        self._classifiers.append(NaiveBayes(self._settings, features, self._first, self._recent))

    def _draw_pool(self) -> HaarFeatures:
        channels = len(self._window.integrals)
        return random_features(self._settings, self._grid, channels, self._random)

    def _draw_bags(self, window: Window) -> Bags:
        negatives = self._random.choice(self._negatives, self._settings.negatives)
        starts = np.concatenate([self._positives, negatives])
        return Bags(window.integrals, starts, len(self._positives))

    def _at_rest(self, window: Window) -> bool:
        patch = window.patch
        across, down = cv2.norm(patch[:, 1:], patch[:, :-1]), cv2.norm(patch[1:], patch[:-1])
        return cv2.norm(patch, self._resting) <= _REST_SHIFT * min(across, down)


def _correlation(patch: Floats, template: Floats) -> float:
    """Equation 7, on patches less their local mean. On raw pixels it would never fall to r0."""
    side = round(_LOCAL_MEAN * math.sqrt(patch.size))
    new, old = (image - cv2.blur(image, (side, side)) for image in (patch, template))
    return float((new * old).sum() / (cv2.norm(new) * cv2.norm(old) + 1e-6))
