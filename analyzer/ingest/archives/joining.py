"""Live logs and archives side by side: which machine each is of, and what would otherwise count twice."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from analyzer.ingest.archives.machines import LiveLogs, label, live_logs, this_machine, unused_name
from analyzer.ingest.archives.parts import part_of
from analyzer.ingest.homes import is_own_install
from analyzer.model.limits import LATEST_MS
from analyzer.model.names import printable
from analyzer.model.records import UNDATED, Problem, Records, earliest
from analyzer.model.tables import Ints
from analyzer.programs.reading.source import Source
from analyzer.store.archive.manifest import ArchivePart
from analyzer.store.archive.merging import request_times, without_outdated
from analyzer.store.archive.settings_history import DatedSettings, extended, is_config

Found = Sequence[tuple[Source, Records]]


class _Holding:
    """What one archive, or one group of live logs, has of one machine."""

    def __init__(self) -> None:
        self.records: list[Records] = []
        self.first = self.last = self.settings_time = UNDATED

    def covers(self, first: int | None, last: int | None) -> None:
        self.first = earliest(self.first, first)
        self.last = max(self.last, last or UNDATED)

    @property
    def sessions(self) -> set[tuple[str, int]]:
        return {(session.id, session.started) for records in self.records for session in records.sessions}

    @cached_property
    def request_times(self) -> Ints:
        return request_times(session for records in self.records for session in records.sessions)

    @property
    def settings(self) -> DatedSettings:
        installs = [install for records in self.records for install in records.installs]
        # Live logs with no configuration must not claim the time that another's configuration covers.
        says_nothing = self.settings_time == LATEST_MS and not any(map(is_config, installs))
        return DatedSettings(installs) if says_nothing else DatedSettings(installs, self.first, self.settings_time)


def log_mark(label: str, part: str = "") -> str:
    """Stands for one log, wherever it is read from and after it has been given a suffix such as `.reset`."""
    name = re.sub(r"(?<=\.jsonl)\..*", "", label.rpartition("/")[2])
    return xxh3_64_hexdigest(f"{name}\n{part}".encode(errors="replace"))


def source_mark(source: Source) -> str:
    return log_mark(source.label, f"{source.part}{source.slice or ''}")


def join_machines(
    found: Found, unread: Sequence[Source], inputs: Sequence[Path], problems: Sequence[Problem], window: tuple[int, int]
) -> dict[str, int]:
    """Names the machine in all the records, in place, and returns the time of each machine's newest request.

    `problems` are those of the files that gave no source, and `window` is the time that the report covers.
    """
    read = {id(source): records for source, records in found}
    sources = [*(source for source, _records in found), *unread]
    parts = {id(source): part for source in sources if (part := part_of(source))}
    machines = defaultdict[str, dict[str, _Holding]](dict)
    for source in sources:
        if part := parts.get(id(source)):
            holding = machines[part.machine].setdefault(source.path, _Holding())
            holding.covers(part.first, part.last)
            holding.settings_time = max(holding.settings_time, part.settings_time)
            holding.records += [read[id(source)]] if id(source) in read else []
    archived = {name: list(holdings.values()) for name, holdings in machines.items()}

    reported = {(machine, log_mark(problem.file)) for machine in archived for problem in problems}
    for group in live_logs([source for source in sources if id(source) not in parts], inputs):
        holding = _live_holding(group, read)
        machine = _machine_of(group, holding, archived)
        machines[machine][str(group.root)] = holding
        for records in holding.records if machine else ():
            label(records, machine)
        if machine in archived:
            reported |= {(machine, source_mark(source)) for source in group.sources}

    for machine in archived:
        _join_holdings(sorted(machines[machine].values(), key=lambda holding: holding.settings_time))
    stored = [(part, read[key]) for key, part in parts.items() if key in read]
    for part, records in sorted(stored, key=lambda pair: -pair[0].settings_time):
        records.problems = list(_skipped(part, reported, window))
        reported |= {(part.machine, skipped.log) for skipped in part.skipped}
    newest = {name: max(holding.last for holding in holdings.values()) for name, holdings in machines.items()}
    return {name: time for name, time in newest.items() if time != UNDATED}


def _live_holding(group: LiveLogs, read: dict[int, Records]) -> _Holding:
    holding = _Holding()
    holding.settings_time = LATEST_MS  # what is on disk now is the newest
    holding.records = [read[id(source)] for source in group.sources if id(source) in read]
    unread = [source for source in group.sources if id(source) not in read]
    holding.covers(
        earliest(*[source.first for source in unread]), max([source.last or UNDATED for source in unread], default=None)
    )
    if len(times := holding.request_times):
        holding.covers(int(times.min()), int(times.max()))
    return holding


def _machine_of(group: LiveLogs, live: _Holding, archived: dict[str, list[_Holding]]) -> str:
    """The archived machine that it shares most sessions with, so that each side's size reports serve the other."""
    if not archived:
        return group.name
    sessions = live.sessions
    shared = {name: sum(len(sessions & each.sessions) for each in archived[name]) for name in sorted(archived)}
    if any(shared.values()):
        return max(shared, key=shared.__getitem__)
    name = this_machine() if is_own_install(group.root) else group.name
    # If this were the archived machine, the archive would hold the requests from before its last export.
    times = live.request_times
    others = [
        other
        for other, holdings in archived.items()
        if any(((times >= each.first) & (times <= each.last)).any() for each in holdings)
    ]
    return name and unused_name(name, others)


def _join_holdings(oldest_first: Sequence[_Holding]) -> None:
    """Leaves one dated list of the machine's settings, and the newest of what is noted about each session."""
    settings = DatedSettings()
    everything: list[Records] = []
    for holding in oldest_first:
        settings = extended(settings, holding.settings)
        notes = [note for records in holding.records for note in records.notes]
        for records in everything:
            records.notes = without_outdated(records.notes, notes)
        everything += holding.records
    for records in everything:
        records.installs = list(settings.installs) if records is everything[0] else []


def _skipped(part: ArchivePart, reported: set[tuple[str, str]], window: tuple[int, int]) -> Iterator[Problem]:
    for skipped in part.skipped:
        in_window = skipped.last == UNDATED or (skipped.last >= window[0] and skipped.first < window[1])
        if in_window and (part.machine, skipped.log) not in reported:
            yield Problem(
                skipped.cause,
                skipped.count,
                printable(skipped.detail),
                first=skipped.first,
                last=skipped.last,
                holds_requests=skipped.holds_requests,
                machine=part.machine,
            )
