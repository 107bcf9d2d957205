"""Ground truth in OTB's format: one row a frame, of x, y, width and height, counted from 1."""

import math
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Boxes = NDArray[np.float64]
"""One box a row: x, y, width, height, counted from 0."""

_COLUMNS = (("x", "x1", "left"), ("y", "y1", "top"), ("w", "width"), ("h", "height"))
_OTHER_KINDS_OF_BOX = {"x2", "xmax", "right", "cx", "xc"}


def read_ground_truth(path: Path) -> Boxes:
    """A frame's row is all NaN if the target is not visible, and all 0 if it is not labelled."""
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    rows: list[list[float]] = []
    order = [0, 1, 2, 3]
    for number, line in enumerate(lines, 1):
        cells = _cells(line)
        if not cells or cells[0].startswith("#"):
            continue
        values = [_number(cell) for cell in cells]
        is_heading = not rows and values[0] is None and values.count(None) * 2 >= len(values)
        if is_heading and not (len(cells) == 4 and _OTHER_KINDS_OF_BOX & {*map(str.lower, cells)}):
            order = _column_order(cells) or order
            continue
        numbers = [value for value in values if value is not None and not math.isinf(value)]
        if not len(numbers) == len(cells) == 4 or min(numbers[order[2]], numbers[order[3]]) < 0:
            raise ValueError(
                f"{path}, line {number}: expected x, y, width, height as four numbers in UTF-8 "
                f"text, with no negative size, not {line[:80]!r}"
            )
        rows.append([numbers[column] for column in order])
    if not rows:
        raise ValueError(f"{path} has no row of x, y, width, height in UTF-8 text")
    boxes = np.array(rows)
    hidden = np.isnan(boxes).any(axis=1)
    boxes[:, :2] -= 1
    boxes[(boxes[:, 2:] == 0).any(axis=1)] = 0
    boxes[hidden] = np.nan
    return boxes


def _cells(line: str) -> list[str]:
    text = line.replace('"', "").strip().rstrip(",;").strip()
    if ";" in text or ("\t" in text and not re.search(r",\s", text) and text.count("\t") == 3):
        text = text.replace(",", ".")  # Where commas do not separate, they are decimal marks.
    return re.split(r"\s*[,;|]\s*|\s+", text) if text.strip(",; \t") else []


def _number(cell: str) -> float | None:
    try:
        return float(cell)
    except ValueError:
        return None


def _column_order(names: list[str]) -> list[int]:
    found = [i for column in _COLUMNS for i, name in enumerate(names) if name.lower() in column]
    return found if len(found) == len(names) == 4 else []
