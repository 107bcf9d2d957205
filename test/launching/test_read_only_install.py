import os
import subprocess
import sys

MODULE = """
from sparse_tracker_ros.jit import kernel

@kernel
def double(value):
    return 2 * value

assert double(2) == 4
print(sum(double.stats.cache_hits.values()))
"""


def test_kernels_are_cached_in_the_users_folder_when_the_install_cannot_be_written(tmp_path):
    (tmp_path / "installed.py").write_text(MODULE)
    (tmp_path / "__pycache__").touch()  # Unlike permissions, a file in the way stops root too.
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "home"), "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, tmp_path / "installed.py"]
    hits = [int(subprocess.check_output(command, env=environment)) for _ in range(2)]
    assert hits == [0, 1]
    assert list((tmp_path / "home").rglob("*.nbc"))
