"""Finds a session by the start of its id, and reads it again for the excerpts that no record keeps."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from analyzer.analysis import Analysis
from analyzer.ingest.discovery import discover
from analyzer.ingest.worker import read_source
from analyzer.intake import log_paths, take_in
from analyzer.model.errors import TokentrailError, not_found
from analyzer.model.i18n import _
from analyzer.model.names import safe_name
from analyzer.model.period import Choice, local
from analyzer.model.records import KINDS, UNDATED, Blocks, Kind, RequestFlag, Requests, Session, Spans
from analyzer.options import Options
from analyzer.programs.reading.source import Source
from analyzer.report.sections.wording import short_id

_MOST_LOGS = 20
"""If more logs than this may hold a session, it is quicker to go through the cache than to read them all again."""
_TELLING_CHARS = 6
"""A shorter start of an id could well be another session's too, in a file of any name."""


class FoundSession(NamedTuple):
    analysis: Analysis
    id: str
    excerpts: dict[str, str]
    """By request key."""


def find_session(given: Sequence[Path], options: Options, typed: str) -> FoundSession:
    """Looks through all the logs unless a period is named. Most files are named by their session, which is quicker."""
    paths, choice, start = log_paths(given, options), options.choice(), safe_name(typed.strip()).lower()
    copies: list[Session] = []
    if not (choice.first or choice.last):
        if len(start) >= _TELLING_CHARS:
            copies = _read(paths, options, start, lambda source: start in f"{source.label} {source.part}".lower())
        choice = _days_of(copies, choice)
    analysis = Analysis(take_in(paths, options, replace(choice, compares=False)))
    ledger = analysis.bill.ledger
    session = _only_match(start, {ledger.sessions[copy].id for copy in np.unique(ledger.session[analysis.bill.calls])})
    if not copies:
        origins = set(map(_place, analysis.logs.origins[session]))
        copies = _read(paths, options, start, lambda source: _place(source) in origins)
    excerpts = {key: text for copy in copies if copy.id == session for key, text in _excerpts(copy)}
    return FoundSession(analysis, session, excerpts)


def _place(source: Source) -> tuple[str, str, int | None]:
    """Leaves out the path, since a bundle is unpacked to a new one each time."""
    return source.label, source.part, source.slice


def _days_of(copies: Sequence[Session], choice: Choice) -> Choice:
    """Narrows the search to the days of these sessions' requests, if all of them are dated."""
    times = [time for copy in copies for time in Requests.unpack(copy.requests).time.tolist()]
    if not times or UNDATED in times:
        return Choice(choice.zone, None, None, all_time=True)
    return Choice(choice.zone, local(min(times), choice.zone).date(), local(max(times), choice.zone).date())


def _only_match(start: str, ids: set[str]) -> str:
    matches = sorted(each for each in ids if each.lower().startswith(start))
    if not matches:
        raise not_found(_("session"), start, sorted(map(short_id, ids)))
    if exact := [each for each in matches if each.lower() == start]:
        return exact[0]
    if len(matches) > 1:
        message = _("{count} sessions start with '{start}', such as {one} and {other}. Give more of the id.")
        raise TokentrailError(message.format(count=len(matches), start=start, one=matches[0], other=matches[1]))
    return matches[0]


def _read(paths: Sequence[Path], options: Options, start: str, wanted: Callable[[Source], bool]) -> list[Session]:
    with discover(paths) as inventory:
        sources = list(filter(wanted, inventory.sources))
        if len({(source.path, source.part) for source in sources}) > _MOST_LOGS:
            return []
        sessions = (session for source in sources for session in read_source(source, options.tokenizer, True).sessions)
        return [session for session in sessions if session.id.lower().startswith(start)]


def _excerpts(session: Session) -> Iterable[tuple[str, str]]:
    """Gives for each request the user's message if it added one, and otherwise the largest thing that it added."""
    if not session.excerpts:
        return
    blocks, spans = Blocks.unpack(session.blocks), Spans.unpack(session.spans)
    requests = Requests.unpack(session.requests)
    first_sent = spans.take(np.unique(spans.block, return_index=True)[1])
    added = blocks.take(first_sent.block)
    # The most telling block of each request comes last, and so is the one that the dictionary keeps.
    rank = np.lexsort((added.size, added.kind == Kind.RESULT, added.kind == Kind.USER))
    for request, block in dict(zip(first_sent.first[rank], first_sent.block[rank], strict=True)).items():
        if requests.flags[request] & RequestFlag.LEAD_IN:
            continue
        name = session.names[blocks.tool[block]] or KINDS[blocks.kind[block]]
        text = session.excerpts[blocks.call[block] if blocks.call[block] >= 0 else block]
        pattern = _("{name} failed: {text}") if blocks.outcome[block] else _("{name}: {text}")
        yield f"{requests.key[request]:016x}", pattern.format(name=name, text=text)
