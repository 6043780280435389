"""What an archive keeps when it meets newer logs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import asdict, astuple, replace

from analyzer.model.limits import LATEST_MS
from analyzer.model.records import UNDATED, Records, RequestFlag, Requests, Session, SessionNote, SizeReport, earliest
from analyzer.model.tables import Ints, Mask
from analyzer.store.archive.manifest import ArchivePart, Skipped
from analyzer.store.archive.settings_history import DatedSettings, extended

_NOTED_FACTS = ("trigger", "channel", "job", "job_id", "window", "every_ms")


@dataclass
class History:
    """What is kept of one machine, or what has just been read of it."""

    records: Records = field(default_factory=Records)
    first: int = UNDATED
    settings_time: int = UNDATED
    """With `first`, the requests that its installs were found with."""
    skipped: list[Skipped] = field(default_factory=list)
    logs_read: set[str] = field(default_factory=set)
    """Logs that were just read, so that a fault that one of them no longer has is forgotten."""
    repeated_notes: set[SessionNote] = field(default_factory=set)
    """Those of its notes that the archive is known to have already."""

    def add(self, part: ArchivePart, records: Records) -> None:
        self.records.extend(records)
        self.first = earliest(self.first, part.first)
        self.settings_time = max(self.settings_time, part.settings_time)
        self.skipped += part.skipped

    @property
    def settings(self) -> DatedSettings:
        return DatedSettings(self.records.installs, self.first, self.settings_time)


def _column(sessions: Iterable[Session], name: str) -> tuple[Ints, Mask]:
    """One column of the sessions' requests. The mask leaves out those that are there only as the context of a part."""
    # There can be many sessions, and this makes no table.
    tables = [np.frombuffer(session.requests, Requests.dtype) for session in sessions] or [np.zeros(0, Requests.dtype)]
    values, flags = (np.concatenate([rows[column] for rows in tables]) for column in (name, "flags"))
    return values, flags & RequestFlag.LEAD_IN == 0


def request_times(sessions: Iterable[Session]) -> Ints:
    """The times of those requests that have one."""
    times, is_own = _column(sessions, "time")
    return times.compress(is_own & (times != UNDATED))


def time_spans(sessions: Sequence[Session]) -> list[tuple[int, int] | None]:
    """The first and last of those times in each session, if it has any."""
    times, is_own = _column(sessions, "time")
    is_dated = is_own & (times != UNDATED)
    starts = np.cumsum([0, *(len(session.requests) // Requests.dtype.itemsize for session in sessions)])[:-1]
    firsts = np.minimum.reduceat(np.where(is_dated, times, LATEST_MS), starts).tolist()
    lasts = np.maximum.reduceat(times * is_dated, starts).tolist()
    return [(first, last) if last else None for first, last in zip(firsts, lasts, strict=True)]


def request_keys(sessions: Iterable[Session]) -> Ints:
    keys, is_own = _column(sessions, "key")
    return keys.compress(is_own)


def merged(old: History, new: History) -> History:
    earlier, later = (old, new) if new.settings_time >= old.settings_time else (new, old)
    settings = extended(old.settings, new.settings)
    records = Records(
        sessions=_merged_sessions(old.records.sessions, new.records.sessions),
        reports=distinct_reports(old.records.reports + new.records.reports),
        notes=without_outdated(earlier.records.notes, later.records.notes) + later.records.notes,
        installs=list(settings.installs),
        totals=sorted({*old.records.totals, *new.records.totals}, key=astuple),
    )
    read_again = new.logs_read | {skipped.log for skipped in new.skipped}
    still_skipped = [skipped for skipped in old.skipped if skipped.log not in read_again]
    return History(records, settings.first, settings.last, sorted(still_skipped + new.skipped))


def without_outdated(earlier: Sequence[SessionNote], later: Sequence[SessionNote]) -> list[SessionNote]:
    """The earlier notes, less each fact about a session that a later note states anew."""
    stated = defaultdict[str, set[str]](set)
    for note in later:
        if note.session:
            stated[note.session].update(fact for fact in _NOTED_FACTS if getattr(note, fact))
    blank, repeated, kept = asdict(SessionNote("")), set(later), []
    for note in earlier:
        if note not in repeated:
            rest = replace(note, **{fact: blank[fact] for fact in stated.get(note.session, ())})
            if any(getattr(rest, fact) for fact in _NOTED_FACTS):
                kept.append(rest)
    return kept


class _Copy:
    """One record of a session: all of its log, or one part."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.keys = set(request_keys([session]).tolist())
        self._fullness = (len(self.keys), len(session.blocks), bool(session.agent))

    def covers(self, other: "_Copy") -> bool:
        return self._fullness >= other._fullness and self.keys >= other.keys


def _merged_sessions(old: Sequence[Session], new: Sequence[Session]) -> list[Session]:
    by_id = defaultdict[str, tuple[list[Session], list[Session]]](lambda: ([], []))
    for side, sessions in enumerate((old, new)):
        for session in sessions:
            by_id[session.id][side].append(session)
    return [session for _, (stored, found) in sorted(by_id.items()) for session in _merged_copies(stored, found)]


def _merged_copies(stored: list[Session], found: list[Session]) -> list[Session]:
    """A copy goes only if those that stay hold all its requests. The ledger counts what copies share once."""
    if not stored or not found or stored == found:
        return found or stored
    arrivals = [_Copy(session) for session in found]
    arriving_keys = set().union(*(copy.keys for copy in arrivals))

    def is_replaced(copy: _Copy) -> bool:
        holders = [other for other in arrivals if other.keys >= copy.keys]
        # With no single holder, the log may since have been cut into parts.
        return any(other.covers(copy) for other in holders) if holders else arriving_keys >= copy.keys

    staying = [copy for copy in map(_Copy, stored) if not is_replaced(copy)]
    staying += [copy for copy in arrivals if not any(other.covers(copy) for other in staying)]
    return [copy.session for copy in staying]


def _identity(report: SizeReport) -> tuple[int, str, str, str, int, bool]:
    return report.time, report.machine, report.session, report.agent, report.trigger, report.per_run


def distinct_reports(reports: Iterable[SizeReport]) -> list[SizeReport]:
    """Each report once, in order of time.

    Copies can differ, as a file is weighed against its text on the day. The best counted stays, or else the first.
    """

    def shape(report: SizeReport) -> list[tuple[int, str, int]]:
        return [(part.component, part.name, part.chars) for part in report.parts]

    def counted(report: SizeReport) -> int:
        return sum(part.counted for part in report.parts)

    found = defaultdict[tuple[int, str, str, str, int, bool], list[SizeReport]](list)
    for report in reports:
        same = found[_identity(report)]
        if any(report.parts == other.parts for other in same):
            continue
        at = next((at for at, other in enumerate(same) if shape(other) == shape(report)), None)
        if at is None:
            same.append(report)
        elif counted(report) > counted(same[at]):
            same[at] = report
    return [report for _, same in sorted(found.items()) for report in (sorted(same, key=shape) if same[1:] else same)]
