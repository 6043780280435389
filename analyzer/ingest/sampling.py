"""Tells the period of a log from a few of its lines, so that one outside the period need not be read."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

from analyzer.model.families import HOUR_MS
from analyzer.programs.reading import file_log
from analyzer.programs.reading.times import Bounds, around, enclosing, stated_times

_SAMPLE_BYTES = 1 << 13
_MOST_SAMPLE_BYTES = 1 << 24
_WITNESSES = 3
"""Lines looked at on each end, so that one stray time cannot hide a file."""
_ONE_SITTING_MS = 20 * HOUR_MS
"""A short file whose samples are further apart may have had other logs added to it, so all its times are looked at."""
_SESSION_ID = re.compile(rb'"(?:id|sessionId|agentId)": ?"([\w.-]{1,200})"')


def is_named_for_its_session(name: str, start: bytes) -> bool:
    """Only such a file is as its program wrote it. Any other may have been joined from several logs, or sorted."""
    words = _dashed(name)
    return any(_dashed(found[1].decode()) in words for found in _SESSION_ID.finditer(start))


def _dashed(name: str) -> str:
    return f"-{name}-".replace("_", "-").replace(".", "-")


def slice_bounds(file: IO[bytes], size: int, start: bytes, can_be_cut: bool) -> list[Bounds]:
    """The times that enclose each slice of a file, or the whole of one that is not cut.

    Samples that are out of order widen the bounds of every slice that could be affected.
    """
    first, last = stated_times(start, _WITNESSES), _last_times(file, size)
    if not last:
        return []
    if edges := range(file_log.SLICE_BYTES, size, file_log.SLICE_BYTES):
        inner = [_times_after(file, edge, _WITNESSES) for edge in edges]
        bounds = enclosing([times or last for times in (first, *inner, last)])
    else:
        times = first + last + (_times_after(file, size // 2, 1) if size > _SAMPLE_BYTES else [])
        if max(times) - min(times) > _ONE_SITTING_MS:
            file.seek(0)
            times = stated_times(file.read(size))
        bounds = [around(times)]
    if len(first) < _WITNESSES:
        bounds[0] = (None, bounds[0][1])
    return bounds if edges and can_be_cut else [(bounds[0][0], bounds[-1][1])]


def widened(file: IO[bytes], sampled: list[Bounds]) -> list[Bounds]:
    """The bounds of each slice, made to enclose every time that it states."""
    log, bounds = file_log.FileLog(file), []
    length = log.slice_length if len(sampled) > 1 else log.end
    for number, (first, last) in enumerate(sampled):
        chunks = log.chunks(number * length, (number + 1) * length)
        if times := [time for chunk in chunks for time in stated_times(chunk)]:
            first, last = first and min(first, *times), last and max(last, *times)
        bounds.append((first, last))
    return bounds


def _times_after(file: IO[bytes], position: int, count: int) -> list[int]:
    """The first times that are stated from a position on."""
    reach = _SAMPLE_BYTES
    while reach < _MOST_SAMPLE_BYTES:
        file.seek(position)
        sample = file.read(reach)
        if len(times := stated_times(sample, count)) == count or len(sample) < reach:
            return times
        reach *= 4
    return []


def _last_times(file: IO[bytes], size: int) -> list[int]:
    """The times in the last few whole lines that have one."""
    reach = _SAMPLE_BYTES
    while reach < _MOST_SAMPLE_BYTES:
        file.seek(max(size - reach, 0))
        lines = _lines_backwards(file.read(reach), begins_with_line=size <= reach)
        dated = list(islice(filter(None, map(stated_times, lines)), _WITNESSES))
        if len(dated) == _WITNESSES or size <= reach:
            return [time for times in dated for time in times]
        reach *= 4
    return []


def _lines_backwards(text: bytes, begins_with_line: bool) -> Iterator[bytes]:
    """This is much quicker than splitting all of a text, when only its last lines are wanted."""
    end = len(text) - text.endswith(b"\n")
    while (start := text.rfind(b"\n", 0, end)) >= 0:
        yield text[start + 1 : end]
        end = start
    if begins_with_line:
        yield text[:end]
