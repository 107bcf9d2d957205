import logging
import os
import signal
from types import SimpleNamespace

import pytest

from sparse_tracker_ros.offline.cli import main


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Call `sparse-tracker` in this process, from an empty folder, and undo what it sets up."""
    environment, on_terminate = dict(os.environ), signal.getsignal(signal.SIGTERM)
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    yield call
    os.environ.clear()
    os.environ.update(environment)
    signal.signal(signal.SIGTERM, on_terminate)
    logging.getLogger("sparse_tracker_ros.offline").handlers.clear()
