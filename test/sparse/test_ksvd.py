import numpy as np
import pytest
import scipy.linalg

from sparse_tracker_ros.sparse.ksvd import ksvd, unit_rows
from sparse_tracker_ros.sparse.label_consistent import label_consistent_ksvd
from sparse_tracker_ros.sparse.omp import MatchingPursuit


def mixtures(random, atoms, count, sparsity, signed=True):
    """Noisy sums of a few atoms each."""
    chosen = random.random((count, len(atoms))).argsort(axis=1)[:, :sparsity]
    weights = random.uniform(0.4, 1, chosen.shape)
    if signed:
        weights *= random.choice([-1, 1], chosen.shape)
    signals = np.einsum("it,itj->ij", weights, atoms[chosen])
    return (signals + 0.01 * random.standard_normal(signals.shape)).astype(np.float32)


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_planted_dictionary_is_recovered(seed, positive):
    random = np.random.default_rng(seed)
    planted = unit_rows(random.standard_normal((50, 20)))
    signals = mixtures(random, planted, 1500, 3, signed=not positive)

    def recovered(dictionary):
        return np.mean(np.abs(planted @ dictionary.T).max(axis=1) > 0.99)

    wanted = 0.75 if positive else 0.9  # Weights of one sign leave more local minima.
    assert recovered(unit_rows(signals[:50])) < 0.1
    assert recovered(ksvd(signals, signals[:50], 3, 60, positive=positive)) >= wanted


def test_a_lone_atom_becomes_the_leading_singular_vector():
    random = np.random.default_rng(0)
    signals = random.standard_normal((200, 8)) * (3, 1, 1, 1, 1, 1, 1, 1)
    atom = ksvd(signals, np.ones((1, 8)), 1, 2)[0]
    assert abs(atom @ scipy.linalg.svd(signals)[2][0]) == pytest.approx(1, abs=1e-4)


def test_twin_atoms_part():
    signals = np.eye(4, dtype=np.float32).repeat(5, axis=0)
    dictionary = ksvd(signals, signals[:4], 1, 4)
    np.testing.assert_allclose(np.abs(dictionary).max(axis=0), 1, atol=1e-5)


def test_label_consistent_codes_reconstruct_and_classify_new_signals():
    random = np.random.default_rng(0)
    planted = unit_rows(random.standard_normal((30, 24))).reshape(3, 10, 24)
    classes = [mixtures(random, atoms, 300, 2, signed=False) for atoms in planted]
    learnt = label_consistent_ksvd(
        classes, 12, 2, random, alpha=0.04, beta=0.09, iterations=15, positive=True
    )
    np.testing.assert_allclose(np.linalg.norm(learnt.atoms, axis=1), 1, atol=1e-5)
    for label, atoms in enumerate(planted):
        signals = mixtures(random, atoms, 200, 2, signed=False)
        codes = MatchingPursuit(learnt.atoms, 2, positive=True).encode(signals)
        assert np.median(codes.errors) < 0.02
        scores = codes.dense(36) @ learnt.classifier
        assert np.mean(scores.argmax(axis=1) == label) > 0.97
        np.testing.assert_allclose(scores.mean(axis=0), np.eye(3)[label], atol=0.12)
        ideal = np.eye(3)[label].repeat(12) / np.sqrt(12)
        np.testing.assert_allclose(
            codes.dense(36).mean(axis=0) @ learnt.transform, ideal, atol=0.04
        )


def test_classes_that_are_blank_or_smaller_than_the_dictionary_give_finite_atoms():
    random = np.random.default_rng(0)
    classes = [np.zeros((30, 6), np.float32), random.random((2, 6), np.float32)]
    learnt = label_consistent_ksvd(classes, 8, 3, random, alpha=1, beta=1, iterations=3)
    assert [matrix.shape for matrix in learnt] == [(16, 6), (16, 16), (16, 2)]
    assert all(np.isfinite(matrix).all() for matrix in learnt)
