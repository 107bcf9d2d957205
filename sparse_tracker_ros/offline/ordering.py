"""Files in the order in which a person would count them."""

import re
from collections.abc import Collection
from pathlib import Path


def numbered_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The folder's files of these kinds, 2 before 10, without hidden ones such as `._1.jpg`."""
    files = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in suffixes and not path.name.startswith(".") and path.is_file()
    ]
    names = {path: re.split(r"(\d+)", path.stem.casefold()) for path in files}
    # Names such as 1305031102.5 and 1305031102.25 are times, in which the fraction is no counter.
    if all(re.fullmatch(r"\d{9,}\.\d+", path.stem) for path in files):
        return sorted(files, key=lambda path: (int(names[path][1]), names[path][3]))
    return sorted(
        files, key=lambda path: ([int(p) if p.isdecimal() else p for p in names[path]], path.name)
    )
