import numpy as np
import pytest
from sklearn.linear_model import Lasso

from sparse_tracker_ros.sparse.feature_sign import feature_sign_search


def problem(seed, count, length, shared=0.0):
    """Unit atoms, alike in proportion to `shared`, and a signal of length about sqrt(length)."""
    random = np.random.default_rng(seed)
    atoms = random.normal(size=(count, length))
    atoms += shared * random.normal(size=(count, 3)) @ random.normal(size=(3, length))
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    return atoms.astype(np.float32), random.normal(size=length)


def assert_optimal(atoms, signal, penalty, solution):
    slopes = atoms.astype(float) @ (signal - solution @ atoms)
    slack = 1e-5 * np.linalg.norm(signal) * np.linalg.norm(atoms, axis=1).max()
    used = solution != 0
    np.testing.assert_allclose(slopes[used], penalty * np.sign(solution[used]), rtol=0, atol=slack)
    assert np.all(np.abs(slopes[~used]) <= penalty + slack)


@pytest.mark.parametrize("shared", [0, 5])
@pytest.mark.parametrize("penalty", [0.001, 0.1, 1.0])
@pytest.mark.parametrize("shape", [(1, 1), (5, 40), (40, 5), (60, 60), (2000, 228)])
def test_meets_the_optimality_conditions(shape, penalty, shared):
    for seed in range(1 if shape[0] > 100 else 20):
        atoms, signal = problem(seed, *shape, shared)
        assert_optimal(atoms, signal, penalty, feature_sign_search(atoms, signal, penalty))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("shape", [(30, 80), (300, 50)])
def test_agrees_with_scikit_learn(shape, seed):
    atoms, signal = problem(seed, *shape, shared=0.5)
    oracle = Lasso(0.2 / len(signal), fit_intercept=False, tol=1e-12, max_iter=100_000)
    expected = oracle.fit(atoms.T.astype(float), signal).coef_
    solution = feature_sign_search(atoms, signal, 0.2)
    assert np.count_nonzero(expected) > 10
    np.testing.assert_allclose(solution, expected, atol=1e-3)


@pytest.mark.parametrize("seed", range(20))
def test_copes_with_repeated_dependent_empty_and_unequal_atoms(seed):
    base, signal = problem(seed, 12, 20)
    atoms = np.vstack([base, base, -3 * base[:4], base[:6] + base[6:], np.zeros((2, 20))])
    atoms = atoms.astype(np.float32)
    assert_optimal(atoms, signal, 0.05, feature_sign_search(atoms, signal, 0.05))


def test_finds_the_atoms_of_a_planted_signal():
    atoms, _ = problem(0, 500, 100)
    planted = np.zeros(500)
    planted[[3, 77, 210, 499]] = 4, -3, 5, -6
    solution = feature_sign_search(atoms, planted @ atoms, 0.01)
    np.testing.assert_allclose(solution, planted, atol=0.03)


def test_uses_nothing_for_a_large_penalty_or_an_empty_signal():
    atoms, signal = problem(0, 50, 20)
    steepest = np.abs(atoms @ signal).max()
    assert not feature_sign_search(atoms, signal, 1.01 * steepest).any()
    assert np.count_nonzero(feature_sign_search(atoms, signal, 0.999 * steepest)) == 1
    assert not feature_sign_search(atoms, 0 * signal, 0.1).any()


def test_refuses_a_bad_problem():
    atoms, signal = problem(0, 5, 8)
    with pytest.raises(ValueError, match="shape"):
        feature_sign_search(atoms, signal[:-1], 0.1)
    for penalty in (0, -1, np.nan):
        with pytest.raises(ValueError, match="penalty"):
            feature_sign_search(atoms, signal, penalty)


def test_stops_at_the_most_atoms_with_the_optimum_on_those():
    atoms, signal = problem(0, 200, 50)
    solution = feature_sign_search(atoms, signal, 0.05, most_atoms=10)
    used = np.flatnonzero(solution)
    assert len(used) == 10
    assert_optimal(atoms[used], signal, 0.05, solution[used])
