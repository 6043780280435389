"""Chooses the sources that a period needs. A slice of a long log can need one that lies before it."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate

from analyzer.ingest.archives.parts import FORMAT as ARCHIVE
from analyzer.ingest.formats import FORMATS
from analyzer.model.families import HOUR_MS
from analyzer.programs.reading.source import Source
from analyzer.sizing.report_runs import REPORT_REACH_MS

RUN_MS = HOUR_MS
"""A run makes its first request within this long of its size report."""


def overlapping(sources: Sequence[Source], start: int, end: int) -> list[Source]:
    """The sources that may bear on a request from `start` up to `end`."""
    return with_beginnings([source for source in sources if may_bear_on(source, start, end)], sources)


def may_bear_on(source: Source, start: int, end: int) -> bool:
    reach = 0 if FORMATS[source.format].holds_requests else REPORT_REACH_MS
    return source.may_overlap(start - reach, end + reach)


def holding_runs(runs: Sequence[tuple[str, int]], sources: Sequence[Source]) -> list[Source]:
    """The sources that may hold some runs, each given by its session and the time at which it began."""
    start, end = min(time for _session, time in runs), max(time for _session, time in runs) + RUN_MS
    nearby = [source for source in sources if source.may_overlap(start, end)]
    archived = [source for source in nearby if source.format == ARCHIVE.name]
    near_logs, all_logs = _LiveLogs(nearby), _LiveLogs(sources)
    chosen: dict[int, Source] = {}
    for session, time in runs:
        own = [source for source in (*near_logs.of(session), *archived) if source.may_overlap(time, time + RUN_MS)]
        # An index can date its report after the session's last request.
        own = own or sorted(all_logs.of(session), key=lambda source: source.last or 0)[-1:]
        chosen |= {id(source): source for source in own}
    return with_beginnings(list(chosen.values()), sources)


class _LiveLogs:
    """Finds a session's logs by their names. One search of all names together is far quicker than one of each."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources

    @cached_property
    def _index(self) -> tuple[list[Source], str, list[int]]:
        """The logs, their names as one text, and where each name ends."""
        logs = [each for each in self._sources if each.format != ARCHIVE.name and FORMATS[each.format].holds_requests]
        names = [f"{log.label} {log.part}\n" for log in logs]
        return logs, "".join(names), list(accumulate(map(len, names)))

    def of(self, session: str) -> list[Source]:
        logs, names, ends = self._index
        return [logs[bisect_right(ends, place)] for place in sorted(_places(session, names))]


def _places(word: str, text: str) -> Iterator[int]:
    """From the last to the first, since CPython searches several times faster that way."""
    end = len(text)
    while word and (end := text.rfind(word, 0, end)) >= 0:
        yield end


def with_beginnings(chosen: Sequence[Source], sources: Sequence[Source]) -> list[Source]:
    """The chosen sources, and those of `sources` whose parts run on into a chosen slice.

    The first lines of a slice belong to a part that began in an earlier one, which can lie far back.
    """
    others = {_place(source): source for source in sources if source.slice is not None}
    slices = [source for source in chosen if source.slice is not None]
    for source in slices:
        others.pop(_place(source), None)
    wanted = list(chosen)
    for source in slices:
        while earlier := others.pop(_place(source, back=1), None):
            wanted.append(source := earlier)
            if _begins_part(earlier):
                break
    return wanted


def _place(source: Source, back: int = 0) -> tuple[str, str, int]:
    return source.path, source.part, (source.slice or 0) - back


def _begins_part(source: Source) -> bool:
    known = FORMATS[source.format]
    with suppress(OSError):  # its reader reports it
        return known.windows is None or known.begins_part(source, known.windows)
    return False
