"""The SQLite store (2026.8.1 on).

The units of work are each session or slice of a long one, each session's trajectory, each archived session, and the
index tables together.
"""

import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from analyzer.model import limits
from analyzer.model.errors import StoreError
from analyzer.model.i18n import _
from analyzer.model.names import safe_path
from analyzer.model.records import UNDATED, Install, Problem
from analyzer.programs.openclaw import index
from analyzer.programs.openclaw.cold import FORMAT as COLD
from analyzer.programs.openclaw.cold import cold_entries
from analyzer.programs.openclaw.database import beside
from analyzer.programs.openclaw.entries import ENTRY
from analyzer.programs.openclaw.landmarks import WINDOWS
from analyzer.programs.openclaw.layout import STORE_NAME, agent_of
from analyzer.programs.openclaw.queries import EVENTS, RUNS, EventTable, SessionLog, columns, query, select, text
from analyzer.programs.openclaw.trajectory import EVENT, read_events
from analyzer.programs.openclaw.transcript import read_entries
from analyzer.programs.openclaw.triggers import key_agent
from analyzer.programs.reading.json_records import decode_piece, line_records, records
from analyzer.programs.reading.source import Evidence, Format, Found, Reading, Source
from analyzer.programs.reading.times import enclosing, epoch_ms
from analyzer.programs.reading.windows import END, Stretch, Windows, find_cut

_NEWEST_SCHEMA = 23
_FIRST_SCHEMA_WITH_TRANSCRIPTS = 4
_COLD_NAME = re.compile(r"\w+\.jsonl\.zst")
_MOST_ROWS = 10**8
"""A larger row number is damage, and is not worth a slice for every row that it skips."""
_USUAL_ROW_BYTES = 1500
_USUAL_BLOB_BYTES = limits.MIB // 8
_BLOB_TABLES = {"archive": "session_transcript_archives", "cold": "session_transcript_cold_archives"}


def _plan(files: Sequence[Source]) -> Iterator[Source]:
    for file in files:
        sidecars = [str(beside(Path(file.path), suffix)) for suffix in ("-wal", "-journal")]
        yield from query(file, partial(_parts, replace(file, companions=sidecars)))


def _parts(file: Source, database: sqlite3.Connection) -> list[Source]:
    events, runs = EventTable(database, EVENTS), EventTable(database, RUNS)
    if not events.exists():
        return _without_transcripts(file, database)
    cold_folder = _cold_folder(Path(file.path))
    parts = [replace(file, part="index", size=0, companions=[*file.companions, str(cold_folder)])]
    for session in events.sessions():
        parts += _slices(replace(file, part=f"session:{session}"), events, session)
    for session in runs.sessions() if runs.exists() else ():
        last = max(runs.ending(session, END)[1], default=None)
        parts.append(replace(file, format=RUNS_FORMAT.name, part=f"runs:{session}", size=_USUAL_BLOB_BYTES, last=last))
    for kind, table in _BLOB_TABLES.items():
        for row, time in select(database, table, "rowid archived_at" if kind == "cold" else "rowid created_at"):
            parts.append(replace(file, part=f"{kind}:{row}", size=_USUAL_BLOB_BYTES, last=epoch_ms(time) or None))
    for path, time in _cold_files(database, cold_folder):
        if path.is_file():
            label = safe_path(f"{cold_folder.name}/{path.name}")
            parts.append(Source(COLD.name, str(path), label, path.stat().st_size, last=time, in_bundle=file.in_bundle))
    return parts


def _without_transcripts(file: Source, database: sqlite3.Connection) -> list[Source]:
    version = database.execute("PRAGMA user_version").fetchone()[0]
    if not _is_named_as_store(Path(file.path)):
        return [replace(file, part="foreign", size=0)]
    if version < _FIRST_SCHEMA_WITH_TRANSCRIPTS and (version or columns(database, "schema_meta")):
        return []
    message = _(
        "The database {file} (schema {version}) has no transcripts in a form that tokentrail knows."
        " If it was copied, copy its -wal file too; otherwise upgrade tokentrail."
    )
    raise StoreError(message.format(file=file.label, version=version))


def _slices(whole: Source, events: EventTable, session: str) -> list[Source]:
    """A row is made no earlier than its entry, so it bounds a session's end. Only entries tell where slices begin."""
    end, last = events.ending(session, END)
    log = SessionLog(events, session, end)
    edges = range(0, end, log.slice_length) if log.slice_length < end <= _MOST_ROWS else ()
    samples = [log.times_from(edge) for edge in edges]
    if not (last and samples and all(samples)):
        return [replace(whole, size=end * _USUAL_ROW_BYTES, last=max(last, default=None))]
    bounds = enclosing([*samples, last])
    size = log.slice_length * _USUAL_ROW_BYTES
    return [
        replace(whole, size=size, first=first, last=last, slice=number) for number, (first, last) in enumerate(bounds)
    ]


def _cold_folder(path: Path) -> Path:
    return (path.parent.with_name("sessions") if path.parent.name == "agent" else path.parent) / "cold"


def _cold_files(database: sqlite3.Connection, folder: Path) -> Iterator[tuple[Path, int | None]]:
    """The files that hold cold sessions, and when each was made."""
    for name, storage, time in select(database, _BLOB_TABLES["cold"], "archive_name storage archived_at"):
        if storage != b"sqlite" and _COLD_NAME.fullmatch(text(name)):
            yield folder / text(name), epoch_ms(time) or None


def _session(source: Source) -> str:
    return source.part.partition(":")[2]


def _log(database: sqlite3.Connection, source: Source) -> SessionLog:
    events = EventTable(database, EVENTS)
    return SessionLog(events, _session(source), events.ending(_session(source), END)[0])


def _agent(database: sqlite3.Connection, path: Path, key: object) -> str:
    if agent := key_agent(text(key)) or agent_of(path):
        return agent
    return text(next(iter(select(database, "schema_meta", "agent_id")), [None])[0])


def _session_agent(database: sqlite3.Connection, source: Source) -> str:
    keys = select(database, "session_windows", "session_key", "WHERE session_id = ?", _session(source))
    return _agent(database, Path(source.path), next(iter(keys), [None])[0])


def _read_part(reading: Reading, database: sqlite3.Connection) -> Iterator[Found]:
    kind, _colon, name = reading.source.part.partition(":")
    if kind == "foreign":
        yield Problem("unknown_format", holds_requests=False)
    elif kind == "index":
        yield from _read_index(reading, database)
    elif kind == "session":
        log = _log(database, reading.source)
        chunks = (log.chunks(*stretch) for stretch in reading.stretches(log))
        entries = (entry for stretch in chunks for entry in line_records(stretch, ENTRY, reading.faults))
        yield from read_entries(reading, entries, name, _session_agent(database, reading.source))
    else:
        wanted = "session_id session_key archive_blob"
        for session, key, blob in select(database, _BLOB_TABLES[kind], wanted, "WHERE rowid = ?", int(name)):
            if isinstance(blob, bytes):
                stored = cold_entries(reading, blob) if kind == "cold" else records(blob, ENTRY, reading.faults)
                yield from read_entries(reading, stored, text(session), _agent(database, reading.path, key))


def _read_runs(reading: Reading, database: sqlite3.Connection) -> Iterator[Found]:
    telling = "instr(event_json, 'systemPromptReport') OR instr(event_json, 'promptCache')"
    where = f"WHERE session_id = ? AND ({telling}) ORDER BY seq"
    rows = select(database, RUNS, "event_json", where, _session(reading.source))
    events = (event for (row,) in rows for event in decode_piece(row, EVENT, reading.faults))
    return read_events(reading, events, _session_agent(database, reading.source))


def _read_index(reading: Reading, database: sqlite3.Connection) -> Iterator[Found]:
    path, version = reading.path, database.execute("PRAGMA user_version").fetchone()[0]
    if version > _NEWEST_SCHEMA:
        yield Problem("newer_schema", detail=f"schema {version}")
    if beside(path, "-shm").exists() and not beside(path, "-wal").exists():
        yield Problem("missing_wal")
    agent = _agent(database, path, None)
    for key, content in select(database, "session_nodes", "session_key entry_json"):
        yield from index.read_entry(reading, text(key), text(content).encode(), agent)
    if damaged := reading.faults.pop("damaged_line", 0):
        yield Problem("damaged_line", damaged, holds_requests=False)
    for table in ("session_windows", _BLOB_TABLES["archive"]):
        for session, key, channel in select(database, table, "session_id session_key channel"):
            yield index.note(text(session), text(key), text(channel))
    for file, archived in _cold_files(database, _cold_folder(path)):
        if not file.is_file():
            yield Problem("missing_archive", last=archived or UNDATED)
    for (release,) in select(database, "schema_meta", "app_version"):
        yield Install(version=text(release))


def _in_transaction(
    read: Callable[[Reading, sqlite3.Connection], Iterator[Found]], reading: Reading
) -> Iterator[Found]:
    def attempt(database: sqlite3.Connection) -> list[Found]:
        reading.faults.clear()
        return list(read(reading, database))

    return iter(query(reading.source, attempt))


def _begins_part(source: Source, windows: Windows) -> bool:
    return query(source, lambda database: find_cut(_log(database, source), windows, source.slice or 0) is not None)


def _digests(sources: Sequence[Evidence]) -> list[int]:
    def digest(database: sqlite3.Connection, source: Source, stretches: Sequence[Stretch]) -> int:
        agent = _session_agent(database, source).encode()
        if source.part.startswith("runs:"):
            # Events are only added at the end and dropped from the start, and reading them all would take long.
            runs, session = EventTable(database, RUNS), _session(source)
            ends = runs.rows(session, "seq", (0, END), "LIMIT 1").fetchall(), runs.ending(session, END)
            return xxh3_64_intdigest(agent + repr(ends).encode())
        return _log(database, source).digest(stretches, agent) if source.part.startswith("session:") else 0

    return query(sources[0][0], lambda database: [digest(database, *evidence) for evidence in sources])


def _is_named_as_store(path: Path) -> bool:
    return STORE_NAME.match(path.name) is not None


def _recognises(path: Path, head: bytes) -> bool:
    return head.startswith(b"SQLite format 3") or _is_named_as_store(path)


FORMAT = Format(
    "openclaw-sqlite",
    partial(_in_transaction, _read_part),
    _recognises,
    plan=_plan,
    is_vital=_is_named_as_store,
    windows=WINDOWS,
    begins_part=_begins_part,
    content_digests=_digests,
)
RUNS_FORMAT = Format(
    "openclaw-sqlite-runs",
    partial(_in_transaction, _read_runs),
    lambda path, head: False,  # only the store's plan makes these
    holds_requests=False,
    content_digests=_digests,
)
