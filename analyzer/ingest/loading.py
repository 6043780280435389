"""Reads what a period needs from the given paths, and leaves the rest unread."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from heapq import nlargest
from pathlib import Path

from msgspec.structs import replace

from analyzer.ingest.archives.joining import join_machines
from analyzer.ingest.discovery import Inventory, discover
from analyzer.ingest.homes import combine
from analyzer.ingest.pool import ReadOptions, Workers
from analyzer.ingest.slices import RUN_MS, holding_runs, may_bear_on, with_beginnings
from analyzer.model.errors import TokentrailError
from analyzer.model.i18n import _
from analyzer.model.limits import LATEST_MS
from analyzer.model.period import STRAY_EVIDENCE, Choice, Period, newest_time
from analyzer.model.records import UNDATED, Problem, Records, Session
from analyzer.programs.reading.source import Source
from analyzer.programs.registry import programs
from analyzer.sizing.report_runs import REPORT_REACH_MS, runs_to_load
from analyzer.store.archive.merging import distinct_reports, request_times, time_spans

_NAMED_PROBLEMS = 3


@dataclass
class Logs:
    """The records that bear on a period and on the one it is compared with."""

    records: Records
    period: Period
    previous: Period | None
    newest: int
    """The time of the newest request in the logs, in the period or not."""
    stray: int
    """The time of a lone request long after that, or UNDATED."""
    goes_back_further: bool
    """There are logs from before both periods."""
    read: list[Source] = field(default_factory=list)
    unread: list[Source] = field(default_factory=list)
    origins: dict[str, list[Source]] = field(default_factory=dict)
    """By session id."""
    newest_by_machine: dict[str, int] = field(default_factory=dict)
    """The time of each named machine's newest request, in the period or not."""


class _Loader:
    """Reads in rounds, since the default period depends on the newest request, which only reading can find."""

    def __init__(self, inventory: Inventory, choice: Choice, workers: Workers) -> None:
        self.found: list[tuple[Source, Records]] = []
        self.unread = inventory.sources
        self.latest: list[int] = []
        """The latest few times of requests, in order."""
        self.ends: dict[int, tuple[int, int]] = {}
        """The first and last time of each session's requests, by the id of its record. An undated one has none."""
        self._sources, self._choice, self._workers = inventory.sources, choice, workers

    def window(self, newest: int | None = None) -> tuple[int, int]:
        """The time that both periods cover, if that is the newest request."""
        periods = [period for period in self._choice.periods(newest or newest_time(self.latest)) if period]
        return min(period.start for period in periods), max(period.end for period in periods)

    def read_periods(self) -> list[Session]:
        """Returns the sessions that bear on the periods. What else happened to be read must not change a result."""
        while wanted := self._next_sources():
            self._read(wanted)
        start, end = self.window()
        sessions = [session for _source, records in self.found for session in records.sessions]
        spans = (self.ends.get(id(session), (start, start)) for session in sessions)
        return [each for each, (first, last) in zip(sessions, spans, strict=True) if last >= start and first < end]

    def read_reported_runs(self, sessions: Collection[str]) -> list[Session]:
        """Returns the sessions outside the periods whose bills measure a size report that these sessions may use."""
        start, end = self.window()
        runs = {
            (session, time)
            for _source, records in self.found
            for session, time in (runs_to_load(records.reports, sessions, start, end) if records.reports else ())
            if session and not start <= time < end - RUN_MS
        }
        if not runs:
            return []
        holding = set(map(id, holding_runs(sorted(runs), self._sources)))
        self._read([source for source in self.unread if id(source) in holding])
        named = {session for session, _time in runs}
        held = (records.sessions for source, records in self.found if id(source) in holding)
        return [session for sessions in held for session in sessions if session.id in named]

    def _next_sources(self) -> list[Source]:
        """Those in the periods as far as these are known, and those that may hold a request later than any seen."""
        choice, unread = self._choice, self.unread
        ends = nlargest(STRAY_EVIDENCE, [source.last for source in unread if source.last])
        start, end = self.window(ends[0] if ends and not self.found else None)
        if len(self.latest) == STRAY_EVIDENCE:
            horizon = self.latest[0]
        else:
            horizon = ends[-1] if ends else LATEST_MS
            if self.found and not self.latest and not (choice.first or choice.last or choice.all_time):
                start = end  # the default period is not known yet
        chosen = [each for each in unread if (each.last or LATEST_MS) >= horizon or may_bear_on(each, start, end)]
        return with_beginnings(chosen, unread)

    def _read(self, wanted: list[Source]) -> None:
        found = list(self._workers.read(wanted))
        self.found += found
        self._note_times([session for _source, records in found for session in records.sessions])
        taken = set(map(id, wanted))
        self.unread = [source for source in self.unread if id(source) not in taken]

    def _note_times(self, sessions: list[Session]) -> None:
        ends = {id(session): span for session, span in zip(sessions, time_spans(sessions), strict=True) if span}
        self.ends |= ends
        # The latest few times lie in the sessions with the latest few ends.
        late_ends = nlargest(STRAY_EVIDENCE, {last for _first, last in ends.values()})
        late = [session for session in sessions if id(session) in ends and ends[id(session)][1] in late_ends]
        self.latest = sorted({*self.latest, *request_times(late).tolist()})[-STRAY_EVIDENCE:]


def load(paths: Sequence[Path], choice: Choice, options: ReadOptions) -> Logs:
    with ExitStack() as stack:
        workers = Workers(options)
        with workers:  # closed first, so that no worker is still in a scratch folder when that is removed
            inventory = stack.enter_context(discover(paths, workers.survey))
            loader = _Loader(inventory, choice, workers)
            needed = loader.read_periods()
            if needed:
                needed += loader.read_reported_runs({session.id for session in needed})
    found, unread, (start, end) = sorted(loader.found, key=lambda pair: pair[0].order), loader.unread, loader.window()
    newest_by_machine = join_machines(found, unread, paths, inventory.problems, (start, end))
    records, origins = _joined(found, inventory.problems)
    if not records.sessions:
        raise nothing_found(paths, records.problems)
    _keep_only(records, needed, start, end)

    newest = newest_time(loader.latest)
    beginnings = [*(first for first, _last in loader.ends.values()), *(source.last for source in unread if source.last)]
    return Logs(
        records,
        *choice.periods(newest),
        newest=newest,
        stray=loader.latest[-1] if loader.latest and loader.latest[-1] != newest else UNDATED,
        goes_back_further=min(beginnings, default=start) < start,
        read=[source for source, _records in found],
        unread=unread,
        origins=origins,
        newest_by_machine=newest_by_machine,
    )


def _joined(found: list[tuple[Source, Records]], problems: list[Problem]) -> tuple[Records, dict[str, list[Source]]]:
    """All the records as one, and the sources of each session."""
    everything, origins = Records(problems=list(problems)), dict[str, list[Source]]()
    for source, records in found:
        records.problems = [replace(problem, file=source.label) for problem in records.problems]
        everything.extend(records)
        for session in records.sessions:
            origins.setdefault(session.id, []).append(source)
    return everything, origins


def _keep_only(records: Records, sessions: list[Session], start: int, end: int) -> None:
    """Leaves these sessions in their order, and the size reports that can bear on them."""
    kept, near = set(map(id, sessions)), range(start - REPORT_REACH_MS, end + REPORT_REACH_MS)
    records.sessions = [session for session in records.sessions if id(session) in kept]
    records.reports = [report for report in records.reports if not report.per_run or report.time in near]
    combine(records)
    records.reports = distinct_reports(records.reports)


def _cause_words(problem: Problem) -> str:
    usual = {
        "unknown_format": _("unknown format"),
        "damaged_line": _("damaged line"),
        "unfinished_line": _("unfinished line"),
        "unknown_entry": _("unknown entry"),
        "missing_wal": _("copied without its -wal file"),
    }
    return problem.detail or usual.get(problem.cause, problem.cause)


def nothing_found(paths: Sequence[Path], problems: list[Problem]) -> TokentrailError:
    causes = [_("{name}: {text}").format(name=problem.file, text=_cause_words(problem)) for problem in problems]
    if len(causes) > _NAMED_PROBLEMS:
        causes[_NAMED_PROBLEMS:] = [_("and {count} more").format(count=len(causes) - _NAMED_PROBLEMS)]
    seen = _(" ({causes})").format(causes=_("; ").join(causes)) if causes else ""
    titles = _(", ").join(program.title for program in programs().values())
    return TokentrailError(
        _(
            "No model requests found in {paths}{seen}. Give a folder or file of logs ({programs}),"
            " or a tokentrail archive."
        ).format(paths=_(", ").join(map(str, paths)), seen=seen, programs=titles)
    )
