"""File names as OpenCV needs them."""

import os
from pathlib import Path


def opencv_name(path: Path) -> str:
    """Absolute, so that it cannot be mistaken for a URL or a GStreamer pipeline."""
    name = os.path.realpath(path)
    try:
        name.encode()
    except UnicodeEncodeError:  # OpenCV would crash the process.
        raise ValueError(f"OpenCV cannot open {name!r}: the name is not UTF-8; rename it") from None
    return name
