"""The little Markdown that a report needs."""

import math
import re
from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Padded, so that it also reads well in a terminal."""
    lines = [header, *rows]
    widths = [max(3, *map(len, column)) for column in zip(*lines)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines.insert(1, rule)
    return "\n".join(
        "| " + " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) + " |"
        for first, *rest in lines
    )


def number(value: float, digits: int = 3) -> str:
    """A figure that could not be measured is NaN, and shown as a dash."""
    return "-" if math.isnan(value) else f"{value:.{digits}f}"


def escape(text: str) -> str:
    """A user's words as plain text, whatever they hold."""
    markup = r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(markup, r"\\\g<0>", " ".join(text.split()))
