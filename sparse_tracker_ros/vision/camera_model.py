"""The pinhole camera, with lens distortion: from pixels to lines of sight."""

from typing import NamedTuple


class Pinhole(NamedTuple):
    """Focal lengths and principal point as in a camera matrix, where pixel centres are whole."""

    fx: float
    fy: float
    cx: float
    cy: float
