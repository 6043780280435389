"""Timestamps as logs write them."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import accumulate, islice

from analyzer.model.families import HOUR_MS
from analyzer.model.limits import EARLIEST_MS, LATEST_MS
from analyzer.model.records import UNDATED, Cause

Bounds = tuple[int | None, int | None]
"""The earliest and the latest time. None leaves that end open."""

_TIMESTAMP = re.compile(rb'"t(?:imestamp|s)": ?(?:"([^"\\]{10,40})"|(\d{10,19}))')
_UNITS_PER_MS = (1e-3, 1, 1e3, 1e6)
"""Seconds, milliseconds, microseconds and nanoseconds."""
_SAMPLE_SLACK_MS = HOUR_MS
"""A line is written when its call ends and dated when it began, so the lines near a sample are not quite in order."""


def epoch_ms(value: object, faults: Counter[Cause] | None = None) -> int:
    """Reads ISO 8601 or HTTP dates (UTC if they name no zone), and seconds down to nanoseconds since 1970.

    Anything else, and any time outside 2020 to 2100, is UNDATED; it is counted in `faults` unless it is empty.
    """
    if type(value) is int and EARLIEST_MS <= value < LATEST_MS:
        return value
    if not value:
        return UNDATED
    try:
        number = _number(value) if isinstance(value, str) else float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        number = 0
    for per_ms in _UNITS_PER_MS:
        if EARLIEST_MS <= number / per_ms < LATEST_MS:
            return round(number / per_ms)
    if faults is not None:
        faults["bad_time"] += 1
    return UNDATED


def _number(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text.replace("/", "-").upper())
    except ValueError:
        if text.replace(".", "", 1).isdigit():
            return float(text)
        moment = parsedate_to_datetime(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def stated_times(content: bytes, most: int | None = None) -> list[int]:
    """The first times that some JSON text holds, found without decoding it."""
    times = []
    for found in islice(_TIMESTAMP.finditer(content), most):
        text = found[1]
        if (time := epoch_ms(text.decode("ascii", "replace") if text else int(found[2]))) != UNDATED:
            times.append(time)
    return times


def around(sampled: Sequence[int]) -> Bounds:
    """Given some times from both ends of a log, its bounds."""
    return min(sampled) - _SAMPLE_SLACK_MS, max(sampled)


def enclosing(samples: Sequence[Sequence[int]]) -> list[Bounds]:
    """Given some times at each edge of a log's slices, the bounds of each slice.

    A slice begins no later than any sample after its start, and ends no earlier than any sample before its end.
    """
    earliest = list(accumulate(map(min, reversed(samples)), min))[::-1]
    latest = list(accumulate(map(max, samples), max))
    return [(first - _SAMPLE_SLACK_MS, last) for first, last in zip(earliest[:-1], latest[1:], strict=True)]
