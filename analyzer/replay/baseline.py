"""The requests as they were billed, in the form that replays start from."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from analyzer.accountant.bill import Bill
from analyzer.accountant.misses import Misses
from analyzer.accountant.routes import Route
from analyzer.model.caching import CacheRules, cache_rules
from analyzer.model.families import MINUTE_MS
from analyzer.model.records import UNDATED, Component, Kind, Product, Trigger
from analyzer.model.tables import Floats, Ints, Mask, Numbers
from analyzer.programs.contract.settings import Setup, setup_of
from analyzer.programs.registry import program_named
from analyzer.replay.counters import TOKENS, Counters
from analyzer.replay.links import Links, link

Result = TypeVar("Result")


class Baseline:
    """Arrays have an element for each request of the ledger, so bills from the same accounts can share one."""

    def __init__(self, bill: Bill) -> None:
        self.accounts, self.ledger = bill.accounts, bill.ledger
        requests = self.ledger.requests
        self.read: Floats = requests.cache_read.astype(TOKENS)
        self.uncached: Floats = requests.input.astype(TOKENS)
        self.output: Floats = requests.output.astype(TOKENS)
        self.fixed: Floats = requests.fixed.astype(TOKENS)
        self.prompt: Floats = self.ledger.prompt.astype(TOKENS)
        self.intact: Floats = requests.intact.astype(TOKENS)
        self.task, self.trigger, self.model = requests.task, requests.trigger, self.ledger.model
        self.long_share, self.lifetime_ms = self.accounts.long_share, self.accounts.lifetime_ms
        self.routes: list[Route] = list(self.ledger.route_names)
        """Route numbers index this list. A replay adds the routes that it moves requests to."""
        self._remembered: dict[Hashable, Any] = {}

    def remembered(self, work: Callable[..., Result], *arguments: Hashable) -> Result:
        """Does a piece of work on the baseline once, for all the replays that need it."""
        key = (work, *arguments)
        if key not in self._remembered:  # no mutation: this only saves time
            self._remembered[key] = work(self, *arguments)
        result: Result = self._remembered[key]
        return result

    def counters(self) -> Counters:
        """Returns a copy for a replay to change."""
        columns = (self.prompt, self.read, self.uncached, self.fixed, self.output, self.intact)
        return Counters(*(column.copy() for column in columns))

    @property
    def misses(self) -> Misses:
        return self.accounts.misses

    def route_number(self, provider: str, model: str) -> int:
        route = Route(provider, model)
        if route not in self.routes:
            self.routes.append(route)
        return self.routes.index(route)

    def cache_rule(self, rule: Callable[[CacheRules], int], route: Ints | None = None) -> NDArray[Any]:
        """Returns one of the cache rules of each request's model, or of those of other route numbers."""
        by_route = np.array([rule(cache_rules(each.model)) for each in self.routes])
        return by_route.take(self.ledger.route if route is None else route)

    @cached_property
    def asks_for_cache(self) -> Mask:
        """Its model caches only what a request asks it to."""
        return self.cache_rule(lambda rules: rules.on_request)

    @cached_property
    def writes(self) -> Mask:
        """What it does not read is billed as a cache write."""
        writes: Mask = self.ledger.bills_writes & (self.prompt > self.uncached)
        return writes

    @cached_property
    def by_time(self) -> Ints:
        """These are the requests with a prompt, in order and without copies."""
        rows = np.flatnonzero(self.ledger.counts & (self.prompt > 0)).astype(np.int32)
        return rows.take(np.argsort(self.ledger.time[rows], kind="stable"))

    @cached_property
    def owners(self) -> list[tuple[Product, str, str]]:
        """Each is the program, machine and name of an agent."""
        return sorted({(each.product, each.machine, each.agent) for each in self.ledger.sessions})

    @cached_property
    def agent(self) -> Ints:
        """This is each request's index into `owners`."""
        numbers = {owner: number for number, owner in enumerate(self.owners)}
        of_session = [numbers[each.product, each.machine, each.agent] for each in self.ledger.sessions]
        return np.array(of_session, dtype=np.int32).take(self.ledger.session)

    @cached_property
    def setups(self) -> list[Setup]:
        """Each program on each machine has one."""
        places = dict.fromkeys(owner[:2] for owner in self.owners)
        return [setup_of(product, machine, self.accounts.installs) for product, machine in places]

    @cached_property
    def setup(self) -> Ints:
        """This is each request's index into `setups`."""
        places = [(setup.product, setup.machine) for setup in self.setups]
        return np.array([places.index(owner[:2]) for owner in self.owners], dtype=np.int32).take(self.agent)

    @cached_property
    def _fixed_prompt(self) -> Ints:
        """This numbers the distinct fixed prompts. Agents can share a layout, but each has its own files."""
        keys = self._joined_layouts().astype(np.int64) * len(self.owners) + self.agent
        numbers: Ints = np.cumsum(np.bincount(keys) > 0, dtype=np.int32) - 1
        return numbers.take(keys)

    @cached_property
    def _stem(self) -> Ints:
        """This numbers the fixed prompts up to their last breakpoint.

        Where a program puts each conversation's own system text after it, an agent's runs of one kind share the rest,
        as long as they have the same tools, files and skills.
        """
        layouts = self.accounts.layouts
        chars = np.array([part.chars for part in layouts.parts]) * (layouts.component != Component.SYSTEM)
        other_chars = np.bincount(layouts.layout, chars, len(layouts.starts))
        has_tail = [program_named(setup.product).settings.unstable_tokens(setup) > 0 for setup in self.setups]

        examples = np.zeros(self._fixed_prompt.max() + 1, dtype=np.intp)
        examples[self._fixed_prompt] = np.arange(len(self._fixed_prompt))
        stems = np.arange(len(examples), dtype=np.int32)
        first_alike: dict[Hashable, int] = {}
        for number, row in enumerate(examples):
            size = other_chars[layouts.of_request[row]]
            if size and has_tail[self.setup[row]]:
                stems[number] = first_alike.setdefault((self.agent[row], self.trigger[row], size), number)
        return stems.take(self._fixed_prompt)

    def _joined_layouts(self) -> Ints:
        """Returns each request's layout, with two counted as one where a session's prompt shows no change between them.

        A layout is a reading of the prompt, and a newer size report can give the same prompt another.
        """
        layout, before, report = self.accounts.layouts.of_request, self.ledger.previous, self.ledger.requests.report
        is_unchanged = (before >= 0) & (self.fixed == self.fixed[before]) & (report == report[before])
        rows = np.flatnonzero(is_unchanged & (layout != layout[before]))  # no mutation: this only saves time
        leader = list(range(len(self.accounts.layouts.starts)))

        def leader_of(number: int) -> int:
            while leader[number] != number:
                leader[number] = leader[leader[number]]
                number = leader[number]
            return number

        for one, other in set(zip(layout[rows].tolist(), layout[before[rows]].tolist(), strict=True)):
            leader[leader_of(one)] = leader_of(other)
        return np.array(list(map(leader_of, range(len(leader))))).take(layout)

    def linked(self, route: Ints, conversation: Ints, sent: Mask) -> Links:
        by_route = route.astype(np.int32) * (int(self._fixed_prompt.max()) + 1)
        prefix, stem = by_route + self._fixed_prompt, by_route + self._stem
        return link(prefix, stem, conversation, self.ledger.time, sent, self.by_time)

    @cached_property
    def links(self) -> Links:
        return self.linked(self.ledger.route, self.ledger.session, self.prompt > 0)

    @cached_property
    def links_on_one_route(self) -> Links:
        return self.linked(np.zeros(1, dtype=np.int32), self.ledger.session, self.prompt > 0)

    @cached_property
    def warmth(self) -> Ints:
        warmth: Ints = self.links.warmth(self.lifetime_ms) * self.misses.has_figures
        return warmth

    def share_of_fixed(self, parts: Mask | Numbers) -> Floats:
        """Returns the share of each request's fixed prompt that those parts make up."""
        return self.sum_over_parts(self.accounts.layouts.share * parts)

    def sum_over_parts(self, values: Mask | Numbers) -> Floats:
        """Returns, for each request, the sum of a value over the parts of its fixed prompt."""
        layouts = self.accounts.layouts
        return np.bincount(layouts.layout, values, len(layouts.starts)).astype(TOKENS).take(layouts.of_request)

    @cached_property
    def task_starts(self) -> Ints:
        """This holds each task's first request, and then the number of requests."""
        return np.append(np.flatnonzero(self.opens_task), len(self.task))

    @cached_property
    def opens_task(self) -> Mask:
        opens: Mask = np.diff(self.task, prepend=-1) != 0
        return opens

    @cached_property
    def opening(self) -> Floats:
        """These are the tokens of the user's messages that are new in each request."""
        blocks = self.ledger.blocks
        asked = np.flatnonzero(blocks.kind == Kind.USER)
        sizes = blocks.size[asked] + blocks.framing[asked]
        return np.bincount(blocks.request[asked].clip(0), sizes, len(self.task)).astype(TOKENS)

    def made_by(self, chosen: Mask) -> Ints:
        """Returns the blocks of those requests: what they were asked, their replies and their calls' results."""
        # A block whose request is not logged has -1, which picks the appended False.
        return np.flatnonzero(np.append(chosen, False).take(self.ledger.blocks.request)).astype(np.int32)

    @cached_property
    def window(self) -> Ints:
        """This is each request's context window, or 0. One that a prompt went beyond is not the one in force."""
        ledger = self.ledger
        listed = np.array([self.accounts.book.window(*route) for route in ledger.route_names])[ledger.route]
        logged = np.array([session.window for session in ledger.sessions])[ledger.session]
        window = np.where(logged > 0, logged, listed)
        went_beyond = np.bincount(ledger.session, self.prompt > window) > 0
        return np.where(went_beyond[ledger.session], 0, window).astype(np.int32)

    def chat_turns(self) -> tuple[Ints, Ints]:
        """Returns the dated requests that open a later turn of a chat, and for each the chat's request before it."""
        rows = np.flatnonzero((self.trigger == Trigger.CHAT) & (self.ledger.time != UNDATED))
        before, turns = rows[:-1], rows[1:]
        follows = self.opens_task[turns] & (self.ledger.session[before] == self.ledger.session[turns])
        return turns[follows], before[follows]

    def after_breaks(self, minutes: float) -> Ints:
        """Returns the requests that took up a chat again after a longer break. Heartbeats are not activity."""
        turns, before = self.chat_turns()
        return turns[self.ledger.time[turns] - self.ledger.time[before] > minutes * MINUTE_MS]
