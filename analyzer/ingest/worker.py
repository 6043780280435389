"""The half of the work that is done for each source by itself: read, count, size."""

from collections.abc import Sequence
from functools import lru_cache

from msgspec.structs import replace

from analyzer.ingest.formats import FORMATS
from analyzer.ingest.problems import dated_problems, read_failure
from analyzer.model.conversation import Conversation
from analyzer.model.counting import TextQueue
from analyzer.model.errors import StoreError, TokentrailError
from analyzer.model.names import safe_name
from analyzer.model.records import (
    Install,
    Part,
    Problem,
    Records,
    RequestFlag,
    Session,
    SessionNote,
    SizeReport,
    StatedTotal,
    WorkspaceFile,
)
from analyzer.model.tokens import Engine, counter
from analyzer.programs.reading.source import Found, Reading, Source
from analyzer.programs.reading.streams import DAMAGED_STREAM
from analyzer.sizing.sizer import size_all


def read_source(source: Source, engine: Engine = "gigatoken", excerpts: bool = False) -> Records:
    return records_of(new_readings([source], engine, excerpts))[0]


def new_readings(sources: Sequence[Source], engine: Engine, excerpts: bool = False) -> list[Reading]:
    texts = TextQueue(counter(engine))
    return [Reading(source, texts, excerpts, FORMATS[source.format].windows) for source in sources]


def records_of(readings: Sequence[Reading]) -> list[Records]:
    """Short sessions are counted and sized far quicker together. Each source's records still depend on it alone."""
    found = [[item for item in _read(reading) if _is_needed(item)] for reading in readings]
    sized = iter(size_all([item for items in found for item in items if isinstance(item, Conversation)]))
    everything = []
    for reading, items in zip(readings, found, strict=True):
        records = Records()
        for item in items:
            if isinstance(item, Conversation):
                records.sessions.append(replace(next(sized), part=reading.source.slice or 0))
            else:
                _add(records, item)
        records.problems = dated_problems(reading, records.problems, records.sessions)
        everything.append(records)
    return everything


def _read(reading: Reading) -> list[Found]:
    """A file that breaks off keeps what was read of it."""
    found: list[Found] = []
    try:
        for item in FORMATS[reading.source.format].read(reading):
            found.append(item)
    except StoreError:
        raise
    except (*DAMAGED_STREAM, TokentrailError) as error:
        found.append(read_failure(error))
    return found


def _is_needed(item: Found) -> bool:
    """A conversation is only if it has a request of its own."""
    if not isinstance(item, Conversation):
        return True
    return bool(item.requests) and not item.requests[-1].flags & RequestFlag.LEAD_IN


def _add(records: Records, item: Found) -> None:
    """Every name passes the gate here, as a conversation's do when it is sized."""
    match item:
        case Session():
            records.sessions.append(item)
        case SessionNote(session=session, channel=channel, job=job, job_id=job_id):
            names = {"session": session, "channel": channel, "job": job, "job_id": job_id}
            records.notes.append(replace(item, **{field: safe_name(name) for field, name in names.items()}))
        case SizeReport(session=session, agent=agent, workspace=workspace):
            names = {"session": session, "agent": agent, "workspace": workspace}
            safe = {field: safe_name(name) for field, name in names.items()}
            records.reports.append(replace(item, parts=_safe_parts(item.parts), **safe))
        case WorkspaceFile():
            records.files.append(replace(item, workspace=safe_name(item.workspace)))
        case StatedTotal():
            records.totals.append(replace(item, session=safe_name(item.session)))
        case Install():
            records.installs.append(replace(item, version=safe_name(item.version)))
        case Problem():
            records.problems.append(item)


@lru_cache(maxsize=64)
def _safe_parts(parts: tuple[Part, ...]) -> tuple[Part, ...]:
    """Most runs repeat the same parts."""
    return tuple(replace(part, name=safe_name(part.name)) for part in parts)
