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
    as_written: list[str] = []
    order = [0, 1, 2, 3]
    for number, line in enumerate(lines, 1):
        cells = _cells(line)
        if not cells or cells[0] == "#":
            continue
        if not rows and _is_heading(cells):
            order = _column_order(cells) or order
            continue
        values = [value for value in map(_number, cells) if value is not None]
        if not len(values) == len(cells) == 4 or min(values[order[2]], values[order[3]]) < 0:
            raise ValueError(
                f"{path}, line {number}: expected x, y, width, height as four numbers in UTF-8 "
                f"text, with no negative size, not {line[:80]!r}"
            )
        rows.append([values[column] for column in order])
        as_written += cells
    if not rows:
        raise ValueError(f"{path} has no row of x, y, width, height in UTF-8 text")
    for mark in ".,":
        marked = [cell for cell in as_written if mark in cell]
        if marked and all(re.fullmatch(r"[1-8][.,]\d{3}", cell) for cell in marked):
            raise ValueError(
                f"{path}: the mark in {marked[0]} may set off thousands or decimals; "
                "leave it out, or add a fourth decimal"
            )
    boxes = np.array(rows)
    hidden = np.isnan(boxes).any(axis=1)
    boxes[:, :2] -= 1
    boxes[(boxes[:, 2:] == 0).any(axis=1)] = 0
    boxes[hidden] = np.nan
    return boxes


def _cells(line: str) -> list[str]:
    text = line.replace('"', "").rstrip(",; \t").strip()
    # Where something else separates the four, a comma is a decimal mark.
    others = ";" in text or (text.count("\t") == 3 and not re.search(r",\s", text))
    return re.split(r"\s*;\s*|\s+" if others else r"\s*[,|]\s*|\s+", text) if text else []


def _number(cell: str) -> float | None:
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return None
    return None if math.isinf(value) else value


def _is_heading(cells: list[str]) -> bool:
    """A title or the columns' names; not a row of #N/A, nor the names of another kind of box."""
    names = {cell.lower() for cell in cells}
    if len(cells) == 4 and (len(names) == 1 or names & _OTHER_KINDS_OF_BOX):
        return False
    words = [_number(cell) is None for cell in cells]
    return words[0] and 2 * sum(words) >= len(cells)


def _column_order(names: list[str]) -> list[int]:
    found = [i for column in _COLUMNS for i, name in enumerate(names) if name.lower() in column]
    return found if len(found) == len(names) == 4 else []
