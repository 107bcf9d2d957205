"""The DDS profile and allocator settings that large images need."""

import shutil
from collections.abc import Mapping
from pathlib import Path

# Else glibc maps and unmaps every frame's buffer, and pays for its page faults each time.
_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(32 * 2**20), "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20)}
# Fast DDS 2 reads the first name and Fast DDS 3 the second.
PROFILE_NAMES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_PROFILE_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
# The profile takes 32 MiB for each process, and a container has 64 MiB unless it is given more.
_MIN_SHARED_MEMORY = 256 * 2**20


def config_folder() -> Path:
    """The shipped config/, in a checkout or under the prefix that pip or colcon installed to."""
    folders = (
        parent / place
        for parent in Path(__file__).absolute().parents
        for place in ("config", "share/sparse_tracker_ros/config")
    )
    return next(folder for folder in folders if (folder / "large_images.xml").is_file())


def large_image_environment(
    environment: Mapping[str, str], config: Path, shared_memory: Path = Path("/dev/shm")
) -> dict[str, str]:
    """The variables to add to `environment`. Whatever the user has chosen is left alone."""
    added = {}
    has_allocator = "glibc.malloc" in environment.get("GLIBC_TUNABLES", "")
    if not has_allocator:
        added = {name: value for name, value in _ALLOCATOR.items() if name not in environment}
    has_profile = any(
        name in environment for name in (*PROFILE_NAMES, "FASTDDS_BUILTIN_TRANSPORTS")
    )
    has_profile = has_profile or any(Path(name).exists() for name in _PROFILE_FILES)
    has_room = (
        shared_memory.is_dir() and shutil.disk_usage(shared_memory).free >= _MIN_SHARED_MEMORY
    )
    if has_room and not has_profile:
        is_local = environment.get("ROS_LOCALHOST_ONLY") == "1"
        profile = config / ("large_images_localhost.xml" if is_local else "large_images.xml")
        added.update(dict.fromkeys(PROFILE_NAMES, str(profile)))
    return added
