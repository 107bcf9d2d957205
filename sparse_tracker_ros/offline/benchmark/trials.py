"""What is to be run on each sequence."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

from sparse_tracker_ros.offline.benchmark import metrics, published
from sparse_tracker_ros.offline.benchmark.contenders import PEERS
from sparse_tracker_ros.offline.benchmark.sequences import Sequence, is_long_term, is_short_term
from sparse_tracker_ros.settings import Value

ONE_PASS, VANISH, THIRD_FRAMES, PAPER = "one pass", "vanish", "every third frame", "paper"
SCENE_SIZES = ((640, 480), (3840, 2160))
PAPER_SEEDS = 5
LEARNING_RATES = (0.7, 0.8, 0.85, 0.9, 0.95, 0.99)
SEEDED = ("osf", "lc_ksvd")
"""The trackers that are run with several seeds: the others draw no random number, or are run
once for their speed."""

Overrides = tuple[tuple[str, Value], ...]


class Trial(NamedTuple):
    """One tracker's single pass over one sequence."""

    tracker: str
    test: str = ONE_PASS
    seed: int = 0
    overrides: Overrides = ()
    stop: int | None = None

    @property
    def frames(self) -> slice:
        return slice(0, self.stop, 3 if self.test == THIRD_FRAMES else 1)


def mu_overrides(mu: float | None) -> Overrides:
    """A constant mu, or the adaptive one for None."""
    return (("adaptive_mu", True),) if mu is None else (("adaptive_mu", False), ("mu", mu))


@dataclasses.dataclass(frozen=True)
class Plan:
    trackers: list[str]
    seeds: int
    papers: bool = False
    quick: bool = False

    def trials(self, sequence: Sequence) -> list[Trial]:
        trials = list(self._comparison(sequence))
        if self.papers:
            for seed in range(PAPER_SEEDS):
                trials += _paper_trials(sequence.name, seed)
        return trials

    def scene_trials(self) -> list[Trial]:
        return [Trial(name) for name in self.trackers if name not in PEERS and not self.quick]

    def _comparison(self, sequence: Sequence) -> Iterator[Trial]:
        short_term = is_short_term(sequence.name)
        if not short_term and not is_long_term(sequence.name):
            return
        can_vanish = len(sequence.truth) >= metrics.RECOVERY_FRAMES.stop
        for name in self.trackers:
            for seed in range(self.seeds if name in SEEDED else 1):
                yield Trial(name, ONE_PASS, seed)
                if short_term and not self.quick and not name.endswith(":paper"):
                    yield Trial(name, THIRD_FRAMES, seed)
                    if can_vanish:
                        yield Trial(name, VANISH, seed, stop=metrics.RECOVERY_FRAMES.stop)


def _paper_trials(name: str, seed: int) -> Iterator[Trial]:
    if name in published.OSF:
        yield Trial("osf:paper", PAPER, seed)
        for rate in LEARNING_RATES:
            yield Trial("osf:paper", PAPER, seed, (("learning_rate", rate),))
    if name in published.LC_KSVD:
        yield Trial("lc_ksvd:paper", PAPER, seed)
    if name in published.MU_ABLATION:
        frames = published.MU_ABLATION_FRAMES[name]
        for mu in published.MU_ABLATION[name]:
            yield Trial("lc_ksvd:paper", PAPER, seed, mu_overrides(mu), frames)
