"""Reads what is to be archived: live logs under one machine's name, and archives under their own."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from analyzer.ingest.archives.joining import Found, log_mark, source_mark
from analyzer.ingest.archives.machines import WITH_SETTINGS, label, live_logs
from analyzer.ingest.archives.memo import Memo, Memos, mark
from analyzer.ingest.archives.parts import part_of
from analyzer.ingest.discovery import discover
from analyzer.ingest.homes import combine
from analyzer.ingest.loading import nothing_found
from analyzer.ingest.pool import ReadOptions, Workers
from analyzer.ingest.slices import overlapping
from analyzer.model.errors import TokentrailError
from analyzer.model.i18n import _
from analyzer.model.period import Period
from analyzer.model.records import UNDATED, Problem, Records, Session
from analyzer.model.tables import Ints
from analyzer.programs.reading.source import Source
from analyzer.store.archive.files import holds_archive
from analyzer.store.archive.manifest import Skipped
from analyzer.store.archive.merging import History, request_times
from analyzer.store.archive.writing import Exported, merge_into
from analyzer.store.cache import Cache


class Collected(NamedTuple):
    arrivals: list[tuple[str, History]]
    """By machine. The live logs come last."""
    memo: Memo
    """For the next export, once these are in the archive."""


def export_archive(paths: Sequence[Path], target: Path, machine: str, period: Period, options: ReadOptions) -> Exported:
    """Merges into `target` the sessions that have a request in the period."""
    holds_archive(target)  # a wrong place should not wait for the logs to be read
    cache = Cache(options.tokenizer) if options.use_cache else None
    memos = Memos(cache, target, (machine, period.start, period.end, *map(str, paths)))
    collected = collect(paths, machine, period, options, memos.recall())
    exported = merge_into(target, collected.arrivals)
    memos.keep(collected.memo)
    return exported


def collect(paths: Sequence[Path], machine: str, period: Period, options: ReadOptions, known: Memo) -> Collected:
    with ExitStack() as stack, Workers(options) as workers:
        inventory = stack.enter_context(discover(paths, workers.survey))
        sources = overlapping(inventory.sources, period.start, period.end)
        marks = _version_marks(workers, sources if known.marks else [])
        changed = [source for source in sources if marks.get(id(source)) not in known.marks]
        found = sorted(workers.read(changed), key=lambda pair: pair[0].order)
        marks |= _version_marks(workers, changed)
    for _source, records in found:
        records.sessions = [session for session in records.sessions if _is_in(session, period)]
    if len(changed) == len(sources) and not any(records.sessions for _source, records in found):
        raise _nothing_to_export(paths, period, inventory.problems, found)

    memo = Memo(marks=set(marks.values()))
    arrivals = _archived(found)
    problems = inventory.problems
    for name, live in _by_install(found, inventory.sources, paths, machine).items():
        history = _history(live, problems, name)
        memo.marks.update(map(mark, (*history.records.notes, *history.records.reports)))
        history.repeated_notes = known.drop_repeats(history.records)
        history.settings_time = max(history.settings_time, known.settings_times.get(name, UNDATED))
        memo.settings_times[name] = history.settings_time
        arrivals.append((name, history))
        problems = []
    return Collected(arrivals, memo)


def _version_marks(workers: Workers, sources: Sequence[Source]) -> dict[int, int]:
    """By each source's id. One with no dates may be an index or a configuration, which the others need beside them."""
    dated = [source for source in sources if source.last]
    versions = zip(dated, workers.versions(dated), strict=True)
    return {id(source): mark((ascii(source.order), version)) for source, version in versions if version}


def _is_in(session: Session, period: Period) -> bool:
    return period.takes_undated or bool(period.holds(request_times([session])).any())


def _nothing_to_export(paths: Sequence[Path], period: Period, problems: list[Problem], found: Found) -> TokentrailError:
    if period.first or period.last:
        message = _("No requests from {first} to {last}. Choose another period, or none.")
        return TokentrailError(message.format(first=period.first or _("the start"), last=period.last or _("the end")))
    in_logs = [replace(problem, file=source.label) for source, records in found for problem in records.problems]
    return nothing_found(paths, problems + in_logs)


def _archived(found: Found) -> list[tuple[str, History]]:
    histories = defaultdict[tuple[str, str], History](History)
    for source, records in found:
        if part := part_of(source):
            histories[source.path, part.machine].add(part, records)
    arrivals = [(machine, history) for (_path, machine), history in histories.items()]
    return sorted(arrivals, key=lambda arrival: arrival[1].settings_time)


def _by_install(found: Found, sources: Sequence[Source], paths: Sequence[Path], machine: str) -> dict[str, Found]:
    """Several installs on one machine each get a name of their own under the machine's."""
    read = {id(source): records for source, records in found}
    installs = defaultdict[str, list[tuple[Source, Records]]](list)
    for group in live_logs([source for source in sources if not part_of(source)], paths):
        if own := [(source, read[id(source)]) for source in group.sources if id(source) in read]:
            installs[f"{machine}/{group.name}" if group.name else machine] += own
    return {name: sorted(own, key=lambda pair: pair[0].order) for name, own in installs.items()}


def _ends(times: Ints) -> tuple[int, int]:
    return (int(times.min()), int(times.max())) if len(times) else (UNDATED, UNDATED)


def _history(live: Found, problems: Sequence[Problem], machine: str) -> History:
    everything = Records()
    for _source, records in live:
        everything.extend(records)
    combine(everything)
    # Once its files are weighed a report has no use for its workspace, which is part of a path.
    everything.reports = [replace(report, workspace="") for report in everything.reports]
    label(everything, machine)

    skipped = [_skipped(log_mark(problem.file), problem, (UNDATED, UNDATED)) for problem in problems]
    for source, records in live:
        for problem in records.problems:
            ends = (
                (source.first, source.last) if source.first and source.last else _ends(request_times(records.sessions))
            )
            skipped.append(_skipped(source_mark(source), problem, ends))

    # A request dated in the future would keep today's settings for ever.
    times = request_times(session for session in everything.sessions if session.product in WITH_SETTINGS)
    first, last = _ends(times[times < time.time() * 1000])
    return History(everything, first, last, skipped, {source_mark(source) for source, _records in live})


def _skipped(log: str, problem: Problem, ends: tuple[int, int]) -> Skipped:
    first, last = (problem.first, problem.last) if problem.first or problem.last else ends
    return Skipped(log, problem.cause, problem.detail, problem.count, first, last, problem.holds_requests)
