"""Warnings for a person at a terminal."""

import collections
import logging

_REPEATS_SHOWN = 10


def start_logging() -> None:
    """Warnings go to standard error, and only the first few of each kind."""
    seen: collections.Counter[object] = collections.Counter()

    def is_news(record: logging.LogRecord) -> bool:
        seen[record.msg] += 1
        count = seen[record.msg]
        if count == _REPEATS_SHOWN:
            record.msg = f"{record.msg} (more warnings of this kind are not shown)"
        return count <= _REPEATS_SHOWN

    handler = logging.StreamHandler()
    handler.addFilter(is_news)
    handler.setFormatter(logging.Formatter("sparse-tracker: warning: %(message)s"))
    logging.getLogger(__package__).handlers = [handler]
