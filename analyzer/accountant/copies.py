"""Forks, backups and archives repeat requests. Each billed request is credited to just one of its copies."""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from analyzer.model.limits import LATEST_MS
from analyzer.model.records import RequestFlag, Requests, Session, prompt_tokens, split_response_ids
from analyzer.model.tables import Ints, Mask
from analyzer.programs.registry import programs

_UNIQUE_ID_CHARS = 16
"""A shorter response id can be given to several calls."""


def precedence(session: Session) -> tuple[object, ...]:
    """Sorts first the copy that requests are credited to, which is the one that knows most of their context.

    A parent goes before its fork, a whole log before one whose start was trimmed off, and then the fullest.
    """
    first_time = int(np.frombuffer(session.requests, Requests.dtype, count=1)["time"][0])
    return (
        session.started or LATEST_MS,
        first_time or LATEST_MS,
        -len(session.requests),
        -len(session.blocks),
        not session.agent,
        # The rest only makes the order the same however the files were named.
        session.id,
        session.machine,
        session.blocks,
        session.requests,
    )


def mere_context(requests: Requests, owner: Ints, sessions: Sequence[Session], names: Iterable[str]) -> Mask:
    """Marks the lead-ins of later parts, and what was printed or relayed of a session whose own log is here too."""
    spare: Mask = requests.flags & RequestFlag.LEAD_IN > 0
    printed = requests.flags & RequestFlag.STAND_IN > 0
    if printed.any():
        logged = {sessions[number].id for number in np.unique(owner[~printed]).tolist()}
        spare |= printed & np.array([name in logged for name in names])[requests.thread]
    return spare | _relayed(requests, owner, sessions)


def _relayed(requests: Requests, owner: Ints, sessions: Sequence[Session]) -> Mask:
    """Marks the calls in a proxy's log that have the response id of a billed request in a program's own."""
    relays = {name for name, program in programs().items() if program.billing.repeats_others}
    is_relay = [session.product in relays for session in sessions]
    if len(set(is_relay)) < 2:
        return np.zeros(len(requests), dtype=bool)
    counts = np.bincount(owner, minlength=len(sessions)).tolist()
    ids, in_relay = split_response_ids((each.response_ids for each in sessions), counts), np.array(is_relay)[owner]
    is_own_record = ~in_relay & (prompt_tokens(requests) > 0) & (requests.flags & RequestFlag.MIRROR == 0)
    own = {each for each in compress(ids, is_own_record) if len(each) >= _UNIQUE_ID_CHARS}
    relayed: Mask = in_relay & np.array([each in own for each in ids])
    return relayed


def credited(requests: Requests, eligible: Mask) -> Mask:
    """Marks one eligible copy of each request: the first, unless that was logged before its counters were complete."""
    order = np.flatnonzero(eligible)[np.argsort(requests.key[eligible])]
    repeats = np.diff(requests.key[order]) == 0
    copies = np.union1d(order[:-1][repeats], order[1:][repeats])
    rows = requests.take(copies)
    tokens = prompt_tokens(rows) + rows.output
    # An old archive holds a reply and its side calls as one sum, which would count those twice.
    following = np.minimum(copies + 1, len(requests) - 1)
    is_itemised = (requests.flags[following] & RequestFlag.SIDE_CALL > 0) & (requests.time[following] == rows.time)
    is_itemised &= rows.flags & RequestFlag.SIDE_CALL == 0
    best_first = copies[np.lexsort((copies, -tokens, ~is_itemised, rows.key))]
    is_spare = np.diff(requests.key[best_first]) == 0
    counts = eligible.copy()
    counts[best_first[1:][is_spare]] = False
    return counts
