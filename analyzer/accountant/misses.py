"""Cache misses: prompt tokens that the request before had cached, and that were paid for again."""

from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np

from analyzer.accountant.ledger import Ledger
from analyzer.model.families import MINUTE_MS
from analyzer.model.records import COMPONENTS, SKILL_LABEL, UNDATED, BlockFlag, Component, RequestFlag
from analyzer.model.tables import Floats, Ints, Mask
from analyzer.prices import Rates
from analyzer.sizing.step import STABLE_SHARE

if TYPE_CHECKING:
    from analyzer.accountant.accounts import Accounts

CAUSES = ("expired", "prompt_changed", "model_changed", "history_rewritten", "unknown")
EXPIRED, PROMPT_CHANGED, MODEL_CHANGED, HISTORY_REWRITTEN, UNKNOWN = range(len(CAUSES))
HIT = -1

_LEAST_LOST_SHARE = 0.02
"""Providers round what they cache, so a loss below this share of the prompt is no miss."""
_CACHE_STEP_TOKENS = 1024
"""A provider that caches by itself rounds down by up to this much, so a smaller loss is no miss."""
_ROUNDING_TOKENS = 16
"""Sizing can misplace the end of the unchanged history by this much."""
_SHORTEST_LIFETIME_MS = 5 * MINUTE_MS
"""A model that bills no writes promises no lifetime, and can drop a prefix this soon."""


@dataclass(frozen=True)
class Misses:
    """Each array has an element for each request of the ledger."""

    has_figures: Mask
    """Its route reports cache use, so that a zero means a miss."""
    cause: Ints
    """An index into CAUSES, or HIT."""
    lost: Ints
    """The tokens that were paid for again."""
    extra_cost: Floats
    """What those cost above reading them from the cache."""
    gap_ms: Ints
    """The time since the session's request before, or 0 where there is none or either has no date."""
    lifetime_ms: Ints
    """How long what that request had cached was good for."""
    edited: Ints
    """The name index of an injected file that was edited since the last task began, or 0."""


def find_misses(ledger: Ledger, lifetime_ms: Ints, rates: Rates) -> Misses:
    """`lifetime_ms` is that of what each request leaves in the cache."""
    requests, before = ledger.requests, ledger.previous
    has_figures = _has_figures(ledger)
    # Where writes are billed, a prompt that was too short to be cached shows none.
    cached = np.where(ledger.bills_writes, requests.cache_read + requests.cache_write, ledger.prompt)
    lost = _lost_tokens(ledger, cached) * has_figures

    dated = (before >= 0) & (ledger.time != UNDATED) & (ledger.time[before] != UNDATED)
    gap = np.where(dated, ledger.time - ledger.time[before], 0)
    lifetime, edited = lifetime_ms[before], _edited_files(ledger)
    cause = np.where(lost > 0, _causes(ledger, cached, gap, lifetime, edited), HIT)

    rewritten = np.minimum(lost, requests.cache_write)
    extra = rates.prompt_cost(-lost, rewritten, lost - rewritten)
    return Misses(has_figures, cause.astype(np.int8), lost, np.maximum(extra, 0), gap, lifetime, edited)


def _has_figures(ledger: Ledger) -> Mask:
    requests = ledger.requests
    silent = ledger.flagged(RequestFlag.NO_CACHE_FIGURES) & (requests.cache_read == 0)
    known: Mask = ledger.seen_on_route(requests.cache_read + requests.cache_write) & ~silent
    return known


def _lost_tokens(ledger: Ledger, cached: Ints) -> Ints:
    before = ledger.previous
    comparable = (before >= 0) & ledger.is_step & ~ledger.flagged(RequestFlag.MIRROR | RequestFlag.SUMMED)
    reusable = np.minimum(cached[before], ledger.prompt)
    lost = reusable - ledger.requests.cache_read
    comparable &= reusable >= ledger.of_cache(lambda rules: rules.least_tokens)
    missed = comparable & (lost > np.maximum(_CACHE_STEP_TOKENS, _LEAST_LOST_SHARE * reusable))
    return np.where(missed, lost, 0).astype(np.int32)


def _edited_files(ledger: Ledger) -> Ints:
    """Where a program reads its injected files afresh for each task, an agent's edit shows in all its next tasks."""
    blocks, requests, before = ledger.blocks, ledger.requests, ledger.previous
    edits = np.flatnonzero((blocks.flags & BlockFlag.WRITES > 0) & (blocks.label > 0) & (blocks.request >= 0))
    edits = edits[[not ledger.names[label].startswith(SKILL_LABEL) for label in blocks.label[edits].tolist()]]
    edits = edits[np.argsort(ledger.time[blocks.request[edits]], kind="stable")]
    editors, edited = blocks.request[edits], np.zeros(len(requests), dtype=np.int32)
    rereads = (requests.task != requests.task[before]) & ledger.has_habit(lambda habits: habits.rereads_injected_files)
    machine, agent = ledger.by_session("machine")[0], ledger.by_session("agent")[0]
    for rows in ledger.alike(rereads, machine, agent):
        own = (machine[editors] == machine[rows[0]]) & (agent[editors] == agent[rows[0]])
        if own.any():
            times = ledger.time[editors[own]]
            latest = np.searchsorted(times, ledger.time[rows]) - 1
            is_new = (latest >= 0) & (times[latest] >= requests.asked[before[rows]])
            edited[rows] = blocks.label[edits[own]][latest] * is_new
    return edited


def _causes(ledger: Ledger, cached: Ints, gap_ms: Ints, lifetime_ms: Ints, edited: Ints) -> Ints:
    """Gives the cause that each request would have if it were a miss. The first test that holds decides."""
    requests, before = ledger.requests, ledger.previous
    read, fixed = requests.cache_read, requests.fixed
    start_differs = (fixed != fixed[before]) | (edited > 0)
    # A cache that is written on request holds whole prefixes, so any change within one loses it.
    slack = np.where(requests.cache_write[before] > 0, _ROUNDING_TOKENS, _CACHE_STEP_TOKENS / 2)
    promises_nothing = ledger.of_cache(lambda rules: rules.bills_writes) == 0
    tests = (
        (MODEL_CHANGED, requests.model != requests.model[before]),
        (EXPIRED, gap_ms > lifetime_ms),
        (PROMPT_CHANGED, (requests.report != requests.report[before]) | (start_differs & (read < fixed))),
        (HISTORY_REWRITTEN, requests.intact < (cached - fixed)[before] - slack),
        (EXPIRED, promises_nothing & (gap_ms > _SHORTEST_LIFETIME_MS)),
        (PROMPT_CHANGED, (read > 0) & (read < STABLE_SHARE * fixed)),
    )
    return np.select([holds for _, holds in tests], [cause for cause, _ in tests], UNKNOWN)


def changed_part(accounts: "Accounts", misses: Misses, row: int) -> str:
    """Names what changed in the fixed prompt at a miss: a file, a skill, a tool or a server. It is "" if unknown."""
    ledger, layouts = accounts.ledger, accounts.layouts
    if misses.edited[row] and ledger.requests.report[row] < 0:
        return ledger.names[int(misses.edited[row])]
    old, new = (layouts.parts_of(layouts.of_request[at]) for at in (ledger.previous[row], row))
    for was, now in zip_longest(old, new):
        if was != now:
            # The first place where they differ holds a part that is new or altered, or else one that has gone.
            part = now if now and now not in old else was
            if part is None or part.component == Component.UNATTRIBUTED:
                return ""
            return accounts.servers[part.name] or part.name or COMPONENTS[part.component]
    return ""
