"""The executables. Each prepares its process, then imports its node and calls its `main`."""

import functools
import importlib
import os
import signal


def limit_threads() -> None:
    """Call before NumPy loads. Matrices here are small: a pool would only spin on other cores."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")


def _start(module: str) -> None:
    # Imports take a second or so. Ctrl-C in that time has nothing to clean up.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    limit_threads()
    importlib.import_module(f"{__package__}.{module}").main()


tracker_node = functools.partial(_start, "tracker_node")
roi_selector = functools.partial(_start, "roi_selector")
follower = functools.partial(_start, "follower")
camera = functools.partial(_start, "camera")
