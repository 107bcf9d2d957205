"""The one way in which a function becomes a compiled kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Pixels = NDArray[np.uint8]

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Lets sums vectorise, and unlike fastmath=True keeps the meaning of NaN and infinity.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: _Function) -> _Function:
    """Compile on first call and cache on disk, in the user's cache if the install is read-only.

    The cache notices edits to a kernel's own file only, so a kernel calls none in another file.
    """
    options = {"fastmath": _FAST_MATH, "error_model": "numpy", "nogil": True}
    try:
        return cast(_Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No folder is writable, not even the home: compile at every start.
        return cast(_Function, numba.njit(**options)(function))
