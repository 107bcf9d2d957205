"""Label-consistent K-SVD (Jiang, Lin and Davis, 2011): a dictionary and its classifier together."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg

from sparse_tracker_ros.jit import Floats
from sparse_tracker_ros.sparse.ksvd import ksvd, unit_rows
from sparse_tracker_ros.sparse.omp import MatchingPursuit


class LabelledDictionary(NamedTuple):
    """D, A and W, each with one row for an atom. A class's atoms lie together."""

    atoms: Floats
    transform: Floats
    """Turns a code into one spread evenly over the atoms of its class."""
    classifier: Floats
    """Turns a code into one score for each class."""


def label_consistent_ksvd(
    classes: Sequence[Floats],
    atoms_per_class: int,
    sparsity: int,
    random: np.random.Generator,
    *,
    alpha: float,
    beta: float,
    iterations: int,
    positive: bool = False,
) -> LabelledDictionary:
    """Minimise |Y - XD|^2 + alpha |Q - XA|^2 + beta |H - XW|^2 over sparse codes X.

    `classes` holds each class's signals as rows; alpha and beta are above 0.
    """
    parts = []
    for members in classes:
        start = members[np.resize(random.permutation(len(members)), atoms_per_class)]
        parts.append(ksvd(members, start, sparsity, iterations, positive=positive))
    atoms, signals = np.concatenate(parts), np.concatenate(classes)

    labels = np.eye(len(classes)).repeat([len(members) for members in classes], axis=0)  # H
    ideal_codes = labels.repeat(atoms_per_class, axis=1) / math.sqrt(atoms_per_class)  # Q
    targets = np.hstack([math.sqrt(alpha) * ideal_codes, math.sqrt(beta) * labels])
    codes = MatchingPursuit(atoms, sparsity, positive=positive).encode(signals).dense(len(atoms))
    # In double precision, so that how BLAS splits a sum among threads is lost on the way back to
    # single. Otherwise a seed's dictionary would depend on the number of threads.
    exact = codes.astype(np.float64)
    ridge = scipy.linalg.solve(
        exact.T @ exact + np.eye(len(atoms)), exact.T @ targets, assume_a="pos"
    )

    # The three terms are one reconstruction error, of the signals stacked with their targets.
    stacked = ksvd(
        np.hstack([signals, targets]),
        np.hstack([atoms, ridge]),
        sparsity,
        iterations,
        positive=positive,
    )
    atoms, transform, classifier = np.split(stacked, [signals.shape[1], -len(classes)], axis=1)
    lengths = np.maximum(np.linalg.norm(atoms, axis=1, keepdims=True), 1e-6)
    return LabelledDictionary(
        unit_rows(atoms),
        transform / (lengths * math.sqrt(alpha)),
        classifier / (lengths * math.sqrt(beta)),
    )
