"""A first look at a file: its format, told by content, and the period that samples of it show."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from analyzer.ingest.bundles import is_bundle
from analyzer.ingest.formats import FORMATS
from analyzer.ingest.problems import read_failure
from analyzer.ingest.sampling import is_named_for_its_session, slice_bounds, widened
from analyzer.model.errors import TokentrailError
from analyzer.model.families import MINUTE_MS
from analyzer.model.limits import MIB
from analyzer.model.records import Problem
from analyzer.programs.reading.source import Format, Survey
from analyzer.programs.reading.streams import DAMAGED_STREAM, head

BUNDLE = "bundle"

_GLANCE_BYTES = 1 << 11
_HEAD_BYTES = 1 << 15
_WRITING_DELAY_MS = 10 * MINUTE_MS
"""A program writes a line within this long of the time that the line states."""
_MOST_SCANNED_BYTES = 16 * MIB
"""Scanning this much takes a few hundredths of a second."""
_LOG_NAME = re.compile(r"\.(jsonl|ndjson|har)\b", re.IGNORECASE)
_SIGN_OF_CALLS = re.compile(
    rb'"usage": ?\{|"role": ?"assistant"|"(?:input|prompt|output|completion)_?[tT]okens?(?:Count)?": ?[1-9]'
)
_APPENDED = [known for known in FORMATS.values() if known.in_time_order]


def survey_all(paths: Sequence[str]) -> list[Survey]:
    return list(map(_survey, paths))


def _survey(name: str) -> Survey:
    path = Path(name)
    try:
        with FileIO(name) as file:
            return _survey_open(path, file)
    except (*DAMAGED_STREAM, TokentrailError) as error:
        vital = next((known for known in FORMATS.values() if known.is_vital(path)), None)
        if vital:
            return Survey(vital.name)
        by_name = _first_to_recognise(FORMATS.values(), path, b"")
        return Survey(problem=replace(read_failure(error), holds_requests=not by_name or by_name.holds_requests))


def _survey_open(path: Path, file: IO[bytes]) -> Survey:
    status, glance = os.fstat(file.fileno()), file.read(_GLANCE_BYTES)
    size = status.st_size
    # A history is mostly plain session logs, which their first line gives away.
    is_lines = glance.startswith(b'{"')
    first_line = glance[: glance.find(b"\n") + 1]
    known = None
    if is_lines:
        known = _first_to_recognise(_APPENDED, path, first_line) or _first_to_recognise(_APPENDED, path, glance)
    start = glance
    if not (known and is_named_for_its_session(path.name, glance)):
        start = head(path, _HEAD_BYTES)
        if is_bundle(start):
            return Survey(BUNDLE, size)
        known = known or _first_to_recognise(FORMATS.values(), path, start)
        if not known:
            problem = Problem("unknown_format", holds_requests=_may_hold_requests(path, start))
            return Survey(problem=problem if start.strip() else None)
        is_plain = start.startswith(glance)
        if not (known.in_time_order and is_plain and is_named_for_its_session(path.name, start)):
            return Survey(known.name, size)
    slices = slice_bounds(file, size, start, can_be_cut=is_lines and known.windows is not None)
    return Survey(known.name, size, slices, written=round(status.st_mtime * 1000))


def look_closer(paths: Sequence[str], surveys: Sequence[Survey]) -> None:
    """Widens, in place, the bounds of logs that were written to well after their last line.

    Another log may have been added to such a file, and samples can miss where the two meet. In a copy all files look
    like that, so only those that were written last are scanned.
    """
    late = [(seen, path) for seen, path in zip(surveys, paths, strict=True) if _is_written_late(seen)]
    allowance = _MOST_SCANNED_BYTES
    for seen, path in sorted(late, key=lambda pair: -pair[0].written):
        if seen.size <= allowance:
            allowance -= seen.size
            with suppress(OSError, TokentrailError), Path(path).open("rb") as file:  # its reader reports them
                seen.slices = widened(file, seen.slices)


def _is_written_late(seen: Survey) -> bool:
    return bool(seen.slices) and seen.written - (seen.slices[-1][1] or 0) > _WRITING_DELAY_MS


def _may_hold_requests(path: Path, start: bytes) -> bool:
    """A file of no known format may if it shows model calls, or if it is named like a log and shows nothing at all."""
    is_json = start.lstrip().startswith((b"{", b"["))
    return bool(_SIGN_OF_CALLS.search(start) or (_LOG_NAME.search(path.name) and not is_json))


def _first_to_recognise(formats: Iterable[Format], path: Path, start: bytes) -> Format | None:
    for known in formats:
        if known.recognises(path, start):
            return known
    return None
