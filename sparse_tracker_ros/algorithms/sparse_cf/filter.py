"""A correlation filter that may use only a few cells, chosen by a group lasso.

It is trained on every shift of the window at once, as in Galoogahi et al. (BACF, ICCV 2017), with
the spatial selection of Xu et al. (LADCF, TIP 2019).
"""

import numpy as np
import scipy.fft

from sparse_tracker_ros.algorithms.sparse_cf.settings import SparseCfSettings
from sparse_tracker_ros.algorithms.sparse_cf.window import CELLS, Spectrum
from sparse_tracker_ros.jit import Floats, kernel

_PENALTIES = (1.0, 10.0)
_EARLY_LESSONS = 10
_DOWN = np.fft.fftfreq(CELLS)[:, None]
_ACROSS = np.fft.rfftfreq(CELLS)


class SparseFilter:
    def __init__(
        self, settings: SparseCfSettings, width: float, height: float, spectrum: Spectrum
    ) -> None:
        """Train on a window with a target of `width` by `height` cells at its centre."""
        self._settings = settings
        # The support is stored at the origin, so that its transforms can skip the empty rows.
        self._columns, self._rows = (
            min(2 * round(side * settings.support_size / 2), CELLS) for side in (width, height)
        )
        sigma = CELLS / settings.window_size * settings.label_width
        offsets = np.fft.fftfreq(CELLS, 1 / CELLS)
        label = scipy.fft.rfft2(np.exp(-0.5 * (offsets[:, None] ** 2 + offsets**2) / sigma**2))
        corner = _advance((self._columns - CELLS) / 2, (self._rows - CELLS) / 2)
        self._label = (label * corner).astype(np.complex64)
        self._to_centre = 4 * _advance(-self._columns / 2, -self._rows / 2)
        self._to_centre[CELLS // 2], self._to_centre[:, -1] = 0, 0  # Nyquist has no direction.
        self._weights = np.zeros_like(spectrum)
        self._weights = self._train(spectrum, self._label)
        # The slow filter resists drift; the fast one keeps up with a change of pose.
        self._slow, self._fast = self._weights.copy(), self._weights.copy()
        self._lessons = 1

    def respond(self, spectrum: Spectrum) -> Floats:
        """The response, two pixels to a cell. An unmoved target peaks at (CELLS, CELLS)."""
        product, half = _correlate(self._weights, spectrum) * self._to_centre, CELLS // 2
        padded = np.zeros((2 * CELLS, half + 1), np.complex64)
        padded[:half], padded[-half:] = product[:half], product[half:]
        response: Floats = scipy.fft.irfft(scipy.fft.ifft(padded, axis=0), 2 * CELLS)
        return response

    def learn(self, spectrum: Spectrum, shift: tuple[float, float]) -> None:
        """Adapt to a window whose target is `shift` cells off centre."""
        self._lessons += 1
        settings = self._settings
        step = settings.learning_step if self._lessons > _EARLY_LESSONS else 1
        if self._lessons % step:
            return
        fresh = self._train(spectrum, self._label * _advance(-shift[0], -shift[1]))
        for memory, rate in (
            (self._slow, settings.learning_rate),
            (self._fast, settings.fast_learning_rate),
        ):
            # One frame makes a poor filter, so the next few count for more.
            kept = 1 - max(rate, 1 / (self._lessons + 3)) if rate else 1.0
            _blend(memory, fresh, 1 - kept**step, memory)
        _blend(self._slow, self._fast, settings.fast_share, self._weights)

    def energy(self) -> Floats:
        """How much each cell of the support counts."""
        return np.linalg.norm(self._to_cells(self._weights), axis=0)

    def _train(self, spectrum: Spectrum, label: Spectrum) -> Spectrum:
        """Two steps of ADMM from the current filter: fit the label, then select cells."""
        first, second = _PENALTIES
        dense = _fit(spectrum, label, self._weights, np.zeros_like(spectrum), first * CELLS**2)
        sparse = self._select(dense)
        multiplier = (dense - sparse) * np.float32(first / second)
        return self._select(_fit(spectrum, label, sparse, multiplier, second * CELLS**2))

    def _select(self, dense: Spectrum) -> Spectrum:
        """Keep the support's strongest cells, each in all of its channels or in none."""
        cells = self._to_cells(dense)
        energy = np.einsum("cyx,cyx->yx", cells, cells)
        dropped = int(energy.size * (1 - self._settings.support_share))
        cells *= energy >= np.partition(energy.ravel(), dropped)[dropped]
        sparse: Spectrum = scipy.fft.fft(scipy.fft.rfft(cells, CELLS), CELLS, axis=1)
        return np.ascontiguousarray(sparse)

    def _to_cells(self, spectrum: Spectrum) -> Floats:
        rows = scipy.fft.ifft(spectrum, axis=1)[:, : self._rows]
        cells: Floats = scipy.fft.irfft(rows, CELLS)[:, :, : self._columns]
        return cells


def _advance(across: float, down: float) -> Spectrum:
    """The phases that bring the value at (across, down) to the origin."""
    phases = np.exp(2j * np.pi * down * _DOWN) * np.exp(2j * np.pi * across * _ACROSS)
    return phases.astype(np.complex64)


@kernel
def _correlate(weights: Spectrum, spectrum: Spectrum) -> Spectrum:
    product = np.zeros(spectrum.shape[1:], np.complex64)
    total = product.reshape(-1)
    for channel in range(len(spectrum)):
        weight, value = weights[channel].reshape(-1), spectrum[channel].reshape(-1)
        for i in range(len(total)):
            total[i] += weight[i].conjugate() * value[i]
    return product


@kernel
def _fit(
    spectrum: Spectrum, label: Spectrum, sparse: Spectrum, multiplier: Spectrum, penalty: float
) -> Spectrum:
    """The filter near `sparse - multiplier` whose response is the label, plus the multiplier.

    In each frequency this is a rank-one ridge regression, which Sherman and Morrison solve.
    """
    error = label.reshape(-1).copy()
    power = np.full(len(error), np.float32(penalty))
    for channel in range(len(spectrum)):
        value, near = spectrum[channel].reshape(-1), sparse[channel].reshape(-1)
        offset = multiplier[channel].reshape(-1)
        for i in range(len(error)):
            error[i] -= (near[i] - offset[i]).conjugate() * value[i]
            power[i] += value[i].real * value[i].real + value[i].imag * value[i].imag
    for i in range(len(error)):
        error[i] = error[i].conjugate() * (np.float32(1) / power[i])
    dense = np.empty_like(spectrum)
    for channel in range(len(spectrum)):
        value, near = spectrum[channel].reshape(-1), sparse[channel].reshape(-1)
        result = dense[channel].reshape(-1)
        for i in range(len(error)):
            result[i] = near[i] + value[i] * error[i]
    return dense


@kernel
def _blend(first: Spectrum, second: Spectrum, share: float, result: Spectrum) -> None:
    old, new = first.reshape(-1).view(np.float32), second.reshape(-1).view(np.float32)
    mixed = result.reshape(-1).view(np.float32)
    for i in range(len(old)):  # The tiny addend keeps values from decaying into denormals.
        mixed[i] = old[i] + np.float32(share) * (new[i] + np.float32(1e-20) - old[i])
