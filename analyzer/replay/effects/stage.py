"""The requests of one program on one machine, on which effects are played out."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analyzer.accountant.bill import Bill
from analyzer.model.effects import Scope
from analyzer.model.records import TRIGGERS, Component
from analyzer.model.tables import Floats, Ints, Mask, Numbers
from analyzer.programs.contract.settings import Meaning, Patch, Settings, Setup, Workload
from analyzer.programs.registry import program_named
from analyzer.replay.baseline import Baseline


@dataclass(frozen=True)
class Stage:
    bill: Bill
    baseline: Baseline
    setup: Setup

    @property
    def settings(self) -> Settings:
        return program_named(self.setup.product).settings

    @cached_property
    def _own(self) -> Mask:
        place = (self.setup.product, self.setup.machine)
        return np.array([owner[:2] == place for owner in self.baseline.owners]).take(self.baseline.agent)

    @cached_property
    def billed(self) -> Mask:
        return self.bill.billed & self._own

    def meaning(self, patch: Patch) -> Meaning:
        if not patch:  # no mutation: this only saves time
            return Meaning()
        return self.settings.meaning(self.setup, patch, self._workload)

    def matching(self, scope: Scope, route: Ints) -> Mask:
        """Returns the requests in a scope, whether they are in the period or not. `route` has their route numbers."""
        baseline, matches = self.baseline, self._own.copy()
        if scope.agent is not None:
            matches &= np.array([name == scope.agent for *_place, name in baseline.owners]).take(baseline.agent)
        if scope.trigger is not None:
            matches &= baseline.trigger == scope.trigger
        if scope.job is not None:
            matches &= baseline.ledger.is_named([scope.job]).take(baseline.ledger.requests.job)
        if scope.provider is not None:
            matches &= np.array([each.provider == scope.provider for each in baseline.routes]).take(route)
        if scope.model is not None:
            matches &= np.array([each.model == scope.model for each in baseline.routes]).take(route)
        return matches

    def parts_named(self, component: int, names: tuple[str, ...]) -> Mask:
        layouts, wanted = self.baseline.accounts.layouts, set(names)
        codes, known = layouts.named
        parts: Mask = (layouts.component == component) & np.array([name in wanted for name in known]).take(codes)
        return parts

    @cached_property
    def part_size(self) -> Floats:
        """This is each part's size in one request. A part that was never sent counts as one token."""
        size: Floats = np.maximum(self.bill.parts.tokens / self.bill.part_sends.clip(1), 1)
        return size

    def blocks_of_tools(self, tools: tuple[str, ...]) -> Mask:
        ledger = self.baseline.ledger
        return ledger.is_named(tools).take(ledger.blocks.tool)

    def cost_of_calls(self, like: Ints, read: Numbers | int, new: Numbers | int, output: Numbers | int) -> Floats:
        """Prices added calls at the rates of the requests `like`, and caches their tokens as those did."""
        rates = self.baseline.accounts.known_rates.take(like)
        caches, writes = self.baseline.misses.has_figures[like], self.baseline.writes[like]
        unread = new + read * ~caches
        return rates.prompt_cost(read * caches, unread * writes, unread * ~writes) + rates.output * output

    @cached_property
    def _workload(self) -> Workload:
        baseline, accounts = self.baseline, self.baseline.accounts
        layouts, names = accounts.layouts, baseline.ledger.names
        is_sent = np.isin(layouts.layout, self._present(layouts.of_request))

        def sent(component: int) -> list[str]:
            parts = np.flatnonzero(is_sent & (layouts.component == component))
            return sorted({layouts.parts[part].name for part in parts} - {""})

        triggers = defaultdict(list)
        for pair in self._present(baseline.agent * len(TRIGGERS) + baseline.trigger):
            agent, trigger = divmod(pair, len(TRIGGERS))
            triggers[baseline.owners[agent][2]].append(trigger)

        called = (names[code] for code in baseline.ledger.tools)
        return Workload(
            agents=dict(triggers),
            routes=[baseline.routes[number] for number in self._present(baseline.ledger.route)],
            tools={tool: accounts.servers[tool] for tool in sent(Component.SCHEMAS)},
            called={tool: accounts.servers[tool] for tool in called},
            skills=sent(Component.SKILLS),
        )

    def _present(self, numbers: Ints) -> list[int]:
        """Returns the distinct values that a column has in the billed requests."""
        present: list[int] = np.flatnonzero(np.bincount(numbers[self.billed])).tolist()
        return present
