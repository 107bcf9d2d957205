"""OSF's frame loop (the paper's section 5)."""

from collections import deque
from collections.abc import Mapping
from typing import ClassVar

import cv2
import numpy as np

from sparse_tracker_ros.algorithms.base import Algorithm, Estimate
from sparse_tracker_ros.algorithms.colour_model import ColourModel, colour_bins
from sparse_tracker_ros.algorithms.osf import bayes
from sparse_tracker_ros.algorithms.osf.haar import HaarFeatures
from sparse_tracker_ros.algorithms.osf.picture import draw_model
from sparse_tracker_ros.algorithms.osf.selection import Bags, select
from sparse_tracker_ros.algorithms.osf.settings import PAPER, OsfSettings
from sparse_tracker_ros.algorithms.osf.window import Grid, Window
from sparse_tracker_ros.jit import Floats, Pixels
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame

_COLOUR_RATE = 0.03
_STILL = 0.02


class Osf(Algorithm):
    presets: ClassVar[Mapping[str, OsfSettings]] = {"tuned": OsfSettings(), "paper": PAPER}

    def __init__(
        self, settings: OsfSettings, random: np.random.Generator, frame: Frame, region: Region
    ) -> None:
        self._settings, self._random = settings, random
        self._grid = grid = Grid(settings, region, frame.colour)
        self._pool = HaarFeatures.draw(settings, grid, random)
        searched = grid.distances <= settings.search_radius
        self._prior = np.where(searched, -settings.motion_penalty * grid.distances**2, -np.inf)
        self._positives = grid.starts[grid.distances <= settings.positive_radius]
        self._outside = grid.distances > settings.negative_radius
        self._negatives = grid.starts[self._outside]
        self._window = window = grid.look(frame, region)
        self._colours = ColourModel(colour_bins(window.cells), grid.target)
        self._template = self._resting = grid.patch(window)
        self._first = self._sample(window)
        self._memory = deque([self._first], settings.memory_frames)
        self._sets: deque[int] = deque()
        self._chosen = np.empty(0, np.int64)
        self._gaussians = self._first_gaussians = np.empty((0, 2, 2), np.float32)
        self._age = 0
        self._reselect(self._first)
        for _ in range(settings.feature_sets - 1):
            self._reselect(self._sample(window, hard=True))
        self._response = self._respond(window)

    def locate(self, frame: Frame, around: Region) -> Estimate:
        grid = self._grid
        window = grid.look(frame, around)
        self._response = response = self._respond(window)
        belief = response + self._prior
        row, column = divmod(int(belief.argmax()), len(belief))
        strength = float(np.tanh(max(response[row, column], 0)))
        if belief[row, column] - belief[grid.radius, grid.radius] < 1e-4:
            row = column = grid.radius
        if not self._outside[row, column] and self._at_rest(grid.patch(window)):
            return Estimate(around, strength)
        across, down = float(column - grid.radius), float(row - grid.radius)
        if self._settings.interpolate:
            across += _vertex(response[row], column)
            down += _vertex(response[:, column], row)
        return Estimate(grid.moved(around, across, down), strength)

    def learn(self, frame: Frame, region: Region) -> None:
        settings = self._settings
        self._age += 1
        self._window = window = self._grid.look(frame, region)
        patch = self._grid.patch(window)
        if not self._at_rest(patch):
            self._resting = patch
        if settings.colour_weight:
            self._colours.learn(colour_bins(window.cells), self._grid.target, _COLOUR_RATE)
        remembered = self._age % settings.memory_step == 0
        bags = self._sample(window, hard=remembered)
        if remembered:
            self._memory.append(bags)
        fresh = _fit(self._features, bags)
        self._gaussians = bayes.blend(self._gaussians, fresh, settings.learning_rate)
        due = settings.reselect_every and self._age % settings.reselect_every == 0
        if due or _correlation(patch, self._template) < settings.reselect_below:
            self._reselect(bags)
            self._template = patch

    def draw(self) -> Pixels:
        return draw_model(self._grid, self._window, self._features, self._gaussians, self._response)

    def _at_rest(self, patch: Floats) -> bool:
        change = cv2.norm(patch, self._resting, cv2.NORM_L2SQR)
        return change <= _STILL * cv2.norm(patch[1:, 1:], patch[:-1, :-1], cv2.NORM_L2SQR) / 2

    def _respond(self, window: Window) -> Floats:
        settings, grid = self._settings, self._grid
        gaussians = bayes.blend(self._first_gaussians, self._gaussians, settings.first_frame_weight)
        side = len(grid.distances)
        limits = settings.spread_floor, settings.vote_limit
        response = bayes.respond(window.integrals, self._features, gaussians, side, *limits)
        if settings.colour_weight:
            likelihood = self._colours.likelihood(colour_bins(window.cells))
            inside = cv2.blur(likelihood, (grid.width, grid.height), anchor=(0, 0))
            response += settings.colour_weight * inside[:side, :side]
        return response

    def _sample(self, window: Window, hard: bool = False) -> Bags:
        settings = self._settings
        drawn = self._random.integers(len(self._negatives), size=settings.negatives)
        if hard and settings.hard_negatives:
            ranked = np.argsort(-self._respond(window)[self._outside])
            hardest = self._random.choice(
                ranked[: 8 * settings.hard_negatives], settings.hard_negatives
            )
            drawn = np.concatenate([drawn, hardest])
        starts = np.concatenate([self._positives, self._negatives[drawn]])
        return Bags(window.integrals, starts, len(self._positives))

    def _reselect(self, bags: Bags) -> None:
        settings = self._settings
        earlier = [old for old in self._memory if old is not bags]
        others = [earlier[i] for i in self._random.permutation(len(earlier))]
        frames = [bags, self._first, *others] if self._age else [bags]
        chosen = select(self._pool, frames[: settings.selection_frames], settings.sparsity)
        features = self._pool.subset(chosen)
        gaussians, *later = (_fit(features, old) for old in self._memory)
        for fresh in later:
            gaussians = bayes.blend(gaussians, fresh, settings.learning_rate**settings.memory_step)
        retired = self._sets.popleft() if len(self._sets) == settings.feature_sets else 0
        self._sets.append(len(chosen))
        self._chosen = np.concatenate([self._chosen[retired:], chosen])
        self._gaussians = np.concatenate([self._gaussians[retired:], gaussians])
        first = _fit(features, self._first)
        self._first_gaussians = np.concatenate([self._first_gaussians[retired:], first])
        self._features = self._pool.subset(self._chosen)


def _fit(features: HaarFeatures, bags: Bags) -> Floats:
    return bayes.fit(features.measure(bags.integrals, bags.starts), bags.positives)


def _correlation(patch: Floats, template: Floats) -> float:
    """Equation 7, on zero-mean patches."""
    patch, template = patch - patch.mean(), template - template.mean()
    return float((patch * template).sum() / (cv2.norm(patch) * cv2.norm(template) + 1e-6))


def _vertex(line: Floats, peak: int) -> float:
    """How far from `peak` the parabola through it and its neighbours tops out."""
    if not 0 < peak < len(line) - 1:
        return 0.0
    before, top, after = line[peak - 1 : peak + 2].tolist()
    bend = 2 * top - before - after
    return min(max((after - before) / (2 * bend), -0.5), 0.5) if bend > 1e-4 else 0.0
