"""Priced requests summed into cells, which are few enough to set any two sets of days side by side quickly."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analyzer.accountant.bill import Bill
from analyzer.accountant.misses import CAUSES
from analyzer.accountant.sums import Runs
from analyzer.model.tables import Floats, Ints, Mask
from analyzer.report.causes.items import PromptItems
from analyzer.report.days import Calendar

LONG_TASK_REQUESTS = 10
"""A task with this many requests has cells of its own, so that a runaway can be told from the work round it."""


class Figures(NamedTuple):
    """Sums over requests. The last axis of each array runs over cells, or over groups of them."""

    requests: Floats
    cost: Floats
    tokens: Floats
    """It has a row for each band: read, written, uncached and output. So do the next two."""
    band_cost: Floats
    rates: Floats
    """The sum of the requests' rates, which gives a mean rate for a band that had no tokens."""
    miss_cost: Floats
    """It has a row for each cause of a miss."""
    item_cost: Floats
    """It has a row for each item, as does the next."""
    item_miss_cost: Floats
    """The part of the item's cost that is due to misses."""

    def grouped(self, cells: Ints, keys: Ints, count: int, weight: float) -> "Figures":
        """Sums those cells by their keys, taking each `weight` times."""
        order = np.argsort(keys, kind="stable")
        present, starts = np.unique(keys[order], return_index=True)

        def summed(values: Floats) -> Floats:
            sums = np.zeros((*values.shape[:-1], count))
            sums[..., present] = np.add.reduceat(values[..., cells[order]], starts, axis=-1)
            return sums * weight

        return Figures(*map(summed, self))

    def scaled(self, factors: Floats) -> "Figures":
        return Figures(*(values * factors for values in self))


def _codes(*columns: Ints) -> tuple[Ints, Ints]:
    """Numbers the distinct rows of those columns, in their order. Gives one row of each, and each row's number."""
    order = np.lexsort(columns[::-1])
    opens = np.logical_or.reduce([np.diff(column[order].astype(np.int64), prepend=-2) != 0 for column in columns])
    numbers = np.empty(len(order), dtype=np.intp)
    numbers[order] = np.cumsum(opens) - 1
    return order[opens], numbers


class Spending:
    """A cell holds requests that agree in day, activity, session and model. Cells are in the order of their days.

    An activity is one agent's work of one kind, on whichever machine: its chats, its heartbeats, or one of its jobs.
    """

    def __init__(self, *bills: Bill) -> None:
        self.bill = bills[0]
        self._divide_into_cells(np.logical_or.reduce([bill.priced for bill in bills]))
        prompt_items = PromptItems(bills)
        self.items = prompt_items.items
        self.figures = self._figures(prompt_items)
        self.component_cost = [self._summed(cost) for cost in self.bill.accounts.components.cost]

    def _divide_into_cells(self, priced: Mask) -> None:
        ledger = self.bill.ledger
        rows = np.flatnonzero(priced)
        self.calendar = Calendar.of_times(ledger.time[rows], self.bill.period.zone)
        day, task = self.calendar.place(ledger.time[rows]), ledger.whole_task[rows]
        owners = (ledger.by_session(field)[0][rows] for field in ("product", "agent"))
        _, activity = _codes(*owners, ledger.requests.trigger[rows], ledger.requests.job[rows])
        length = np.bincount(task)[task]
        long_task = np.where(length >= LONG_TASK_REQUESTS, task, -1)
        firsts, cells = _codes(day, activity, ledger.identity[rows], ledger.model[rows], long_task)

        self.day, self.activity, self.example = day[firsts], activity[firsts], rows[firsts]
        """The last holds one request of each cell."""
        self.session, self.model = ledger.identity[self.example], ledger.model[self.example]
        self.task_length = np.where(long_task >= 0, length, 0)[firsts]
        """The requests of the cell's task, if that is a long one."""
        self._by_cell = rows[np.argsort(cells, kind="stable")]
        self._starts = np.append(0, np.cumsum(np.bincount(cells)))
        cell = np.zeros(len(ledger.requests), dtype=np.intp)
        cell[rows] = cells
        self._summed = Runs(cell, len(firsts), priced).sum

    def cells_of(self, bill: Bill) -> Ints:
        return np.flatnonzero(bill.priced[self.example])

    def requests_in(self, cells: Ints) -> Ints:
        pieces = [self._by_cell[self._starts[cell] : self._starts[cell + 1]] for cell in cells.tolist()]
        return np.sort(np.concatenate(pieces))

    def _stacked(self, rows: Sequence[Floats]) -> Floats:
        return np.array(rows).reshape(len(rows), len(self.day))

    def _figures(self, prompt_items: PromptItems) -> Figures:
        accounts, requests, misses = self.bill.accounts, self.bill.ledger.requests, self.bill.misses
        rates = accounts.known_rates
        tokens = (requests.cache_read, requests.cache_write, requests.input, requests.output)
        band_rates = (*accounts.band_rates, rates.output)
        # A miss's extra cost is shared among the tokens that were not read.
        unread_cost = rates.prompt_cost(np.zeros(1), requests.cache_write, requests.input)
        miss_share = np.divide(misses.extra_cost, unread_cost, out=np.zeros(len(requests)), where=unread_cost > 0)
        item_cost, item_miss_cost = [], []
        for bands in prompt_items.tokens():
            cost = rates.prompt_cost(*bands)
            item_cost.append(self._summed(cost))
            item_miss_cost.append(self._summed((cost - bands.read * rates.cache_read) * miss_share))
        return Figures(
            requests=np.diff(self._starts).astype(np.float64),
            cost=self._summed(accounts.cost),
            tokens=self._stacked([self._summed(count) for count in tokens]),
            band_cost=self._stacked([self._summed(n * rate) for n, rate in zip(tokens, band_rates, strict=True)]),
            rates=self._stacked([self._summed(rate) for rate in band_rates]),
            miss_cost=self._stacked(
                [self._summed(misses.extra_cost * (misses.cause == n)) for n in range(len(CAUSES))]
            ),
            item_cost=self._stacked(item_cost),
            item_miss_cost=self._stacked(item_miss_cost),
        )
