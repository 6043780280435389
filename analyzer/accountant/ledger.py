"""The requests and blocks of all sessions as one set of tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from analyzer.accountant.routes import Route
from analyzer.model.caching import CacheRules, cache_rules
from analyzer.model.conversation import Names
from analyzer.model.families import Family, family_of
from analyzer.model.records import (
    Blocks,
    Install,
    Problem,
    Product,
    RequestFlag,
    Requests,
    SessionNote,
    SizeReport,
    Spans,
    StatedTotal,
    prompt_tokens,
    route_keys,
    split_response_ids,
)
from analyzer.model.tables import Floats, Ints, Mask
from analyzer.programs.contract.habits import LogHabits
from analyzer.programs.registry import program_named


class SessionInfo(NamedTuple):
    """One copy of a session, or one part of a long one. Those of one session share its machine and id."""

    id: str
    product: Product
    agent: str
    machine: str
    window: int
    trigger: int
    """What kind of session it is."""
    reports: Sequence[SizeReport]
    started: int
    """When the whole session began, or UNDATED."""
    response_ids: str
    """The provider's id for each request, a line each."""


class EdgeCuts(NamedTuple):
    """The rows of the Cuts table that belong to one edge."""

    request: Ints
    span: Ints
    size: Floats


@dataclass(frozen=True)
class Ledger:
    """Names and row numbers in the tables are the ledger's own. A session's requests are adjacent and in order."""

    names: list[str]
    sessions: list[SessionInfo]
    requests: Requests
    blocks: Blocks
    spans: Spans
    cuts: list[EdgeCuts]
    """The cuts at the end of the cache reads, and then those at the end of the writes."""
    session: Ints
    """Each request's index into `sessions`."""
    counts: Mask
    """False for a copy of a request that is counted elsewhere, which is only context here."""
    servers: dict[str, str]
    """Each tool's MCP server, where a log names it."""
    jobs: dict[tuple[str, str], SessionNote]
    """What is known of each cron job, such as its id and interval, by its machine and name."""
    reports: Sequence[SizeReport]
    """The size reports that lie outside the sessions' own logs."""
    installs: list[Install]
    stated_totals: Sequence[StatedTotal]
    problems: Sequence[Problem]

    @property
    def time(self) -> Ints:
        return self.requests.time

    @property
    def model(self) -> Ints:
        return self.requests.model

    @cached_property
    def prompt(self) -> Ints:
        return prompt_tokens(self.requests)

    @cached_property
    def has_usage(self) -> Mask:
        return self.prompt + self.requests.output > 0

    @cached_property
    def _name_codes(self) -> dict[str, int]:
        return {name: code for code, name in enumerate(self.names)}

    def is_named(self, wanted: Iterable[str]) -> Mask:
        """Marks those of `names`."""
        marks = np.zeros(len(self.names), dtype=bool)
        marks[[self._name_codes[name] for name in wanted if name in self._name_codes]] = True
        return marks

    def flagged(self, flags: int) -> Mask:
        """Marks the requests that have any of these RequestFlag bits."""
        return self.requests.flags & flags > 0

    @cached_property
    def is_step(self) -> Mask:
        """Marks the requests that were billed for the conversation's own prompt."""
        return (self.prompt > 0) & ~self.flagged(RequestFlag.SIDE_CALL)

    @cached_property
    def previous(self) -> Ints:
        """For each request, this is the last step before it in its session, or -1."""
        steps = np.where(self.is_step, np.arange(len(self.requests)), -1)
        before = np.maximum.accumulate(np.append(-1, steps))[:-1]
        return np.where(self.session[before] == self.session, before, -1).astype(np.int32)

    @cached_property
    def first_rows(self) -> Ints:
        """This holds each session's first request, and then the number of requests."""
        return np.searchsorted(self.session, np.arange(len(self.sessions) + 1, dtype=np.int32))

    def session_at(self, row: int | np.integer[Any]) -> SessionInfo:
        return self.sessions[int(self.session[row])]

    def rows_of(self, session: int) -> slice:
        return slice(self.first_rows[session], self.first_rows[session + 1])

    def spans_of(self, session: int) -> slice:
        """Each session's spans are adjacent, which is all the order that this search needs."""
        bounds = self.first_rows[session : session + 2].astype(self.spans.first.dtype)
        return slice(*np.searchsorted(self.spans.first, bounds))

    @cached_property
    def identity(self) -> Ints:
        """Each request has a number here that it shares with all requests of the same machine and session id."""
        numbers: dict[tuple[str, str], int] = {}
        codes = [numbers.setdefault((each.machine, each.id), len(numbers)) for each in self.sessions]
        return np.array(codes, dtype=np.int32).take(self.session)

    @cached_property
    def whole_task(self) -> Ints:
        """This is each request's task, but with one number for a task that runs on through several parts of a log."""
        task, key = self.requests.task, self.requests.key
        lead_in = np.flatnonzero(self.flagged(RequestFlag.LEAD_IN))
        originals = np.flatnonzero(self.counts & np.isin(key, key[lead_in])) if len(lead_in) else lead_in
        task_of_key = dict(zip(key[originals].tolist(), task[originals].tolist(), strict=True))
        merged = np.arange(task.max(initial=-1) + 1, dtype=np.int32)
        for repeated_key, own in zip(key[lead_in].tolist(), task[lead_in].tolist(), strict=True):
            merged[own] = merged[task_of_key.get(repeated_key, own)]
        return merged.take(task)

    def response_ids(self) -> list[str]:
        """Lists the provider's id for each request, which is "" where the log has none."""
        return split_response_ids((each.response_ids for each in self.sessions), np.diff(self.first_rows).tolist())

    def alike(self, chosen: Mask, *columns: Ints) -> Iterator[Ints]:
        """Splits the chosen requests into sets that agree in each of those columns. A set's rows are in order."""
        rows = np.flatnonzero(chosen)
        if len(rows):
            rows = rows[np.lexsort([column[rows] for column in columns])]
            differs = np.logical_or.reduce([np.diff(column[rows]) != 0 for column in columns])
            yield from np.split(rows, np.flatnonzero(differs) + 1)

    @cached_property
    def tools(self) -> Ints:
        """This lists the name indexes in the blocks' `tool`, which are few among the names."""
        return np.flatnonzero(np.bincount(self.blocks.tool))

    @cached_property
    def families(self) -> dict[int, Family]:
        """The keys are the models' name indexes."""
        return {int(model): family_of(self.names[model]) for model in np.flatnonzero(np.bincount(self.model))}

    def of_family(self, trait: Callable[[Family], float]) -> Floats:
        """Gives one trait of each request's model family."""
        values = np.zeros(len(self.names))
        values[list(self.families)] = [trait(family) for family in self.families.values()]
        return values.take(self.model)

    def of_cache(self, trait: Callable[[CacheRules], int]) -> Ints:
        """Gives one trait of the way in which each request's model caches."""
        values = [trait(cache_rules(route.model)) for route in self.route_names]
        return np.array(values, dtype=np.int32).take(self.route)

    @cached_property
    def route(self) -> Ints:
        """Each request's index into `route_names`."""
        pairs = route_keys(self.requests)
        opens = np.diff(pairs, prepend=-1) != 0  # Routes come in long runs, so only their starts are sorted.
        route_of_run = np.unique(pairs[opens], return_inverse=True)[1].astype(np.int32)
        route: Ints = route_of_run[np.cumsum(opens) - 1]
        return route

    @cached_property
    def route_names(self) -> list[Route]:
        examples = np.zeros(self.route.max(initial=-1) + 1, dtype=np.intp)
        examples[self.route] = np.arange(len(self.route))
        return [Route(self.names[self.requests.provider[row]], self.names[self.model[row]]) for row in examples]

    def routes(self, chosen: Mask) -> list[str]:
        """Names the routes of the chosen requests."""
        return sorted(self.route_names[route].name for route in np.flatnonzero(np.bincount(self.route[chosen])))

    @cached_property
    def bills_writes(self) -> Mask:
        return self.seen_on_route(self.requests.cache_write)

    def seen_on_route(self, counter: Ints) -> Mask:
        """Marks a request if that counter is above zero in any request of the same machine to the same route."""
        keys = self.by_session("machine")[0] * len(self.route_names) + self.route
        return (np.bincount(keys, counter) > 0).take(keys)

    @cached_property
    def habits(self) -> dict[Product, LogHabits]:
        """These are the habits of the programs whose logs were read."""
        return {name: program_named(name).habits for name in sorted({session.product for session in self.sessions})}

    def habits_of(self, row: int) -> LogHabits:
        return self.habits[self.session_at(row).product]

    def has_habit(self, habit: Callable[[LogHabits], object]) -> Mask:
        """Marks the requests of the programs for which `habit` is true."""
        return self.is_from(*(name for name, habits in self.habits.items() if habit(habits)))

    def is_from(self, *products: Product) -> Mask:
        return np.array([session.product in products for session in self.sessions], dtype=bool).take(self.session)

    def by_session(self, field: str) -> tuple[Ints, list[str]]:
        """Gives each request's index into the distinct values of one of its session's text fields, and those values."""
        if field not in self._session_fields:
            values = Names()
            codes = np.array([values[getattr(session, field)] for session in self.sessions], dtype=np.int32)
            self._session_fields[field] = codes, list(values)
        of_session, names = self._session_fields[field]
        return of_session.repeat(np.diff(self.first_rows)), names

    @cached_property
    def _session_fields(self) -> dict[str, tuple[Ints, list[str]]]:
        return {}
