"""Joins the sessions' own tables into a ledger. The records are read, and never changed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from msgspec import structs

from analyzer.accountant.copies import credited, mere_context, precedence
from analyzer.accountant.ledger import EdgeCuts, Ledger, SessionInfo
from analyzer.model.conversation import Names
from analyzer.model.records import Blocks, Cuts, Records, Requests, Session, SessionNote, Spans, Trigger
from analyzer.model.tables import Ints, Table
from analyzer.sizing.context import READ_EDGE, WRITE_EDGE

AnyTable = TypeVar("AnyTable", bound=Table)

_BATCH_BYTES = 1 << 20
"""Packed rows are turned into columns about this many at a time, which the processor's cache can hold."""


class _Joined(NamedTuple, Generic[AnyTable]):
    table: AnyTable
    owner: Ints
    """The record that each row came from."""
    first: Ints
    """Each record's first row."""


def build_ledger(records: Records) -> Ledger:
    """The ledger holds none of the sessions' tables, so a caller can drop those as soon as this returns."""
    sessions = sorted(records.sessions, key=precedence)
    requests = _join(Requests, [each.requests for each in sessions])
    blocks = _join(Blocks, [each.blocks for each in sessions])
    spans = _join(Spans, [each.spans for each in sessions])
    _renumber_rows(requests, blocks, spans)
    cuts = _join_cuts(sessions, requests.first, spans.first)
    names = _share_names(sessions, requests, blocks)

    named_jobs = [note for note in records.notes if note.job and note.job_id]
    job_names = {(note.machine, note.job_id): note.job for note in named_jobs}
    notes = _notes_of(sessions, records.notes, job_names)
    first_triggers = requests.table.trigger[requests.first].tolist()
    noted = _with_notes(requests.table, requests.owner, notes, names)
    return Ledger(
        names=list(names),
        sessions=list(map(_info, sessions, notes, first_triggers)),
        requests=replace(noted, task=_task_numbers(noted, requests.owner)),
        blocks=blocks.table,
        spans=spans.table,
        cuts=cuts,
        session=requests.owner,
        counts=credited(noted, ~mere_context(noted, requests.owner, sessions, names)),
        servers={tool: server for each in sessions for tool, server in each.servers.items()},
        jobs={
            (note.machine, note.job): note for note in sorted(named_jobs, key=lambda note: (note.job_id, note.every_ms))
        },
        reports=records.reports,
        installs=records.installs,
        stated_totals=records.totals,
        problems=records.problems,
    )


def _batches(packed: Sequence[bytes]) -> Iterator[bytes]:
    batch: list[bytes] = []
    size = 0
    for rows in packed:
        batch.append(rows)
        size += len(rows)
        if size >= _BATCH_BYTES:
            yield b"".join(batch)
            batch, size = [], 0
    yield b"".join(batch)


def _join(kind: type[AnyTable], packed: Sequence[bytes]) -> _Joined[AnyTable]:
    """Makes contiguous columns, which are several times quicker to read than one field of each row."""
    sizes = np.array([len(rows) // kind.dtype.itemsize for rows in packed], dtype=np.intp)
    table, start = kind.zeros(int(sizes.sum())), 0
    for batch in map(kind.unpack, _batches(packed)):
        for column, values in zip(table.columns().values(), batch.columns().values(), strict=True):
            if values.any():  # A column that stays all zero takes up no memory.
                column[start : start + len(batch)] = values
        start += len(batch)
    owner = np.repeat(np.arange(len(packed), dtype=np.int32), sizes)
    return _Joined(table, owner, (np.cumsum(sizes) - sizes).astype(np.int32))


def _renumber_rows(requests: _Joined[Requests], blocks: _Joined[Blocks], spans: _Joined[Spans]) -> None:
    """Makes the row numbers in the joined tables count from the start of those. A -1, for no row, stays."""
    # A block after a session's last request belongs with that request.
    last_request = np.bincount(requests.owner, minlength=len(requests.first)).astype(np.int32) - 1
    blocks.table.request = np.minimum(blocks.table.request, last_request[blocks.owner])
    for column, first in ((blocks.table.request, requests.first), (blocks.table.call, blocks.first)):
        column += np.where(column >= 0, first[blocks.owner], 0)
    spans.table.block += blocks.first[spans.owner]
    spans.table.first += requests.first[spans.owner]
    spans.table.stop += requests.first[spans.owner]


def _join_cuts(sessions: Sequence[Session], first_request: Ints, first_span: Ints) -> list[EdgeCuts]:
    cuts, owner, _ = _join(Cuts, [each.cuts for each in sessions])
    cuts.request += first_request.take(owner)
    cuts.span += first_span.take(owner)
    at_edges = (np.flatnonzero(cuts.edge == edge) for edge in (READ_EDGE, WRITE_EDGE))
    return [EdgeCuts(cuts.request.take(rows), cuts.span.take(rows), cuts.size.take(rows)) for rows in at_edges]


def _share_names(sessions: Sequence[Session], *tables: _Joined[Requests] | _Joined[Blocks]) -> Names:
    """Points the joined tables' name columns at one list of names, and returns that."""
    names = Names()
    renamed = np.array([names[name] for each in sessions for name in each.names], dtype=np.int32)
    first_name = np.cumsum([0, *(len(each.names) for each in sessions)], dtype=np.int32)
    for table, owner, _ in tables:
        offsets, columns = first_name[owner], table.columns()
        for name in table.name_columns:
            if columns[name].any():
                columns[name][:] = renamed.take(columns[name] + offsets)
    return names


def _task_numbers(requests: Requests, session: Ints) -> Ints:
    opens = (np.diff(requests.task, prepend=-1) != 0) | (np.diff(session, prepend=-1) != 0)
    return np.cumsum(opens, dtype=np.int32) - 1


def _notes_of(
    sessions: Sequence[Session], notes: Sequence[SessionNote], job_names: dict[tuple[str, str], str]
) -> list[SessionNote]:
    """Takes each field from whichever of a session's notes has it, and the same one in any order of files."""
    merged: dict[tuple[str, str], SessionNote] = {}
    for note in dict.fromkeys(notes):
        if note.job_id and not note.job and (name := job_names.get((note.machine, note.job_id))):
            note = structs.replace(note, job=name)
        if other := merged.get((note.machine, note.session)):
            note = SessionNote(*map(max, structs.astuple(note), structs.astuple(other)))
        merged[note.machine, note.session] = note
    return [merged.get((each.machine, each.id)) or SessionNote(each.id) for each in sessions]


def _with_notes(requests: Requests, owner: Ints, notes: Sequence[SessionNote], names: Names) -> Requests:
    """Fills in the trigger, job and channel that only the index knows."""
    triggers = np.array([note.trigger for note in notes], dtype=np.uint8)
    jobs = np.array([names[note.job or note.job_id] for note in notes], dtype=np.int32)
    channels = np.array([names[note.channel] for note in notes], dtype=np.int32)
    trigger = np.where(requests.trigger == Trigger.CHAT, triggers[owner], requests.trigger)
    job = np.where((requests.job == 0) & (trigger == Trigger.CRON), jobs[owner], requests.job)
    channel = np.where(requests.channel == 0, channels[owner], requests.channel)
    return replace(requests, trigger=trigger, job=job, channel=channel)


def _info(session: Session, note: SessionNote, first_trigger: int) -> SessionInfo:
    # A chat can open with a heartbeat or an event, but only a job's or a sub-agent's session opens with its run.
    opened_as = first_trigger if first_trigger in (Trigger.CRON, Trigger.SUBAGENT) else Trigger.CHAT
    return SessionInfo(
        id=session.id,
        product=session.product,
        agent=session.agent,
        machine=session.machine,
        window=session.window or note.window,
        trigger=note.trigger or opened_as,
        reports=session.reports,
        started=session.started,
        response_ids=session.response_ids,
    )
