import numpy as np
import pytest
from sklearn.linear_model import orthogonal_mp

from sparse_tracker_ros.sparse.ksvd import unit_rows
from sparse_tracker_ros.sparse.omp import MatchingPursuit


def problem(atom_count, length, signal_count):
    random = np.random.default_rng(0)
    dictionary = unit_rows(random.standard_normal((atom_count, length)))
    return dictionary, unit_rows(random.standard_normal((signal_count, length)))


@pytest.mark.parametrize(
    ("atom_count", "length", "sparsity"),
    [(100, 36, 1), (100, 36, 3), (20, 11, 2), (128, 20, 5), (300, 41, 8)],
)
def test_codes_are_those_of_scikit_learn(atom_count, length, sparsity):
    dictionary, signals = problem(atom_count, length, 77)
    codes = MatchingPursuit(dictionary, sparsity).encode(signals)
    expected = orthogonal_mp(
        dictionary.T.astype(float), signals.T.astype(float), n_nonzero_coefs=sparsity
    ).T
    np.testing.assert_allclose(codes.dense(atom_count), expected, atol=1e-4)
    errors = np.square(signals - expected @ dictionary).sum(axis=1)
    np.testing.assert_allclose(codes.errors, errors, atol=1e-4)


def test_positive_pursuit_takes_the_atom_most_like_each_residual():
    dictionary, signals = problem(60, 24, 40)
    codes = MatchingPursuit(dictionary, 4, positive=True).encode(signals)
    for signal, atoms, weights in zip(signals, codes.atoms.T, codes.weights.T):
        residual = signal
        for step, atom in enumerate(atoms):
            assert atom == (dictionary @ residual).argmax()
            chosen = dictionary[atoms[: step + 1]]
            fitted = np.linalg.lstsq(chosen.T, signal, rcond=None)[0]
            residual = signal - fitted @ chosen
        np.testing.assert_allclose(weights, fitted, atol=1e-4)


def test_a_signal_opposed_to_every_atom_has_no_positive_code():
    codes = MatchingPursuit(np.eye(3, dtype=np.float32), 2, positive=True).encode(-np.ones((1, 3)))
    assert not codes.weights.any()
    assert codes.errors[0] == pytest.approx(3)


@pytest.mark.parametrize("positive", [False, True])
def test_repeated_and_empty_atoms_and_signals_need_no_further_steps(positive):
    dictionary = np.array([[1, 0, 0], [1, 0, 0], [0, 0, 0], [0, 1, 0]], np.float32)
    signals = np.array([[2, 0, 0], [0, 0, 0], [0, 0, 3], [1, 2, 0]], np.float32)
    codes = MatchingPursuit(dictionary, 6, positive=positive).encode(signals)
    assert np.count_nonzero(codes.weights, axis=0).tolist() == [1, 0, 0, 2]
    np.testing.assert_allclose(codes.dense(4) @ dictionary, signals * (1, 1, 0), atol=1e-6)
    np.testing.assert_allclose(codes.errors, [0, 0, 9, 0], atol=1e-5)


def test_signals_of_the_wrong_length_are_refused():
    dictionary, signals = problem(10, 8, 3)
    with pytest.raises(ValueError, match=r"N x 8, not \(3, 7\)"):
        MatchingPursuit(dictionary, 2).encode(signals[:, :7])
