"""Prices the changed counters, and sets them against the real bill."""

from collections.abc import Iterator
from typing import Final, NamedTuple

import numpy as np

from analyzer.accountant.bill import Bill
from analyzer.model.records import RequestFlag, Requests
from analyzer.model.tables import Floats, Ints, Mask
from analyzer.prices import PriceBook, Rates
from analyzer.replay.baseline import Baseline
from analyzer.replay.caching import recache
from analyzer.replay.content import edited
from analyzer.replay.counters import TOKENS
from analyzer.replay.edits import Change, Move, Reschedule, Surcharge, edits_of

_BATCH_ROWS: Final = 16_384  # no mutation: any size gives the same costs
"""This many requests are priced at a time, which bounds the memory that it takes."""
_ROUNDING_TOKENS: Final = 1


class Saved(NamedTuple):
    """Both figures are negative where the change costs more."""

    tokens: float
    cost: float | None
    """This covers the requests that have a price both ways, and is None if there are none."""

    def beyond(self, other: "Saved") -> "Saved":
        return Saved(self.tokens - other.tokens, None if self.cost is None else self.cost - (other.cost or 0))


class Outcome(NamedTuple):
    tokens: float
    cost: float | None
    """It is in the bill's currency."""
    unpriced: int
    """This many requests are not in the cost."""
    prompts: Floats
    """This is the size of each request's prompt, or 0 outside the bill."""


class ChangedBill:
    """A bill's requests after one change."""

    def __init__(self, bill: Bill, baseline: Baseline, change: Change, hopeful: bool = False) -> None:
        self._bill, self._baseline, self._moves = bill, baseline, edits_of(change, Move)
        self.counters = edited(baseline, change)
        added = [surcharge.calls(self.counters) for surcharge in edits_of(change, Surcharge)]
        self._added_tokens = sum(float(tokens.sum()) for tokens, _cost in added)
        self._added_cost = sum(float(cost.sum()) for _tokens, cost in added)
        self._long_share = recache(baseline, change, self.counters, hopeful)
        self._times = bill.billed.astype(TOKENS)
        """Each request is paid for this many times."""
        for schedule in edits_of(change, Reschedule):
            self._times[schedule.chosen] *= schedule.times

    def saved(self) -> Saved:
        bill, baseline, now = self._bill, self._baseline, self.counters
        fewer_tokens = (baseline.prompt + baseline.output) * bill.billed - (now.prompt + now.output) * self._times
        tokens = float(fewer_tokens.sum(dtype=np.float64)) - self._added_tokens
        rows = np.flatnonzero(self._differs() & bill.billed)
        costs = self._costs(rows, bill.accounts.book)
        is_known = ~np.isnan(costs) & bill.accounts.priced[rows]
        if not (is_known if len(rows) else bill.priced).any():
            return Saved(tokens, None)
        return Saved(tokens, float((bill.accounts.cost[rows] - costs)[is_known].sum()) - self._added_cost)

    def whole(self, book: PriceBook | None = None) -> Outcome:
        """Returns the whole bill, at the prices of `book` if that is given."""
        own_book, now = self._bill.accounts.book, self.counters
        book = book or own_book
        rows = np.flatnonzero(self._bill.billed)
        costs = self._costs(rows, book) * (own_book.per_usd / book.per_usd)
        unpriced = int(np.isnan(costs).sum())
        return Outcome(
            tokens=float(((now.prompt + now.output) * self._times).sum(dtype=np.float64)) + self._added_tokens,
            cost=float(np.nansum(costs)) + self._added_cost if unpriced < len(rows) else None,
            unpriced=unpriced,
            prompts=now.prompt * self._bill.billed,
        )

    def _differs(self) -> Mask:
        baseline, now = self._baseline, self.counters
        differs: Mask = (now.prompt != baseline.prompt) | (now.read != baseline.read) | (now.output != baseline.output)
        differs |= (now.uncached != baseline.uncached) | (self._long_share != baseline.long_share) | (self._times != 1)
        for move in self._moves:
            differs |= move.chosen
        return differs

    def _costs(self, rows: Ints, book: PriceBook) -> Floats:
        """Returns what each of those requests costs now, or NaN where it has no price."""
        costs, now = np.empty(len(rows)), self.counters
        for start in range(0, len(rows), _BATCH_ROWS):
            batch = rows[start : start + _BATCH_ROWS]
            for chosen, rates in self._rates(batch, book):
                own = batch[chosen]
                read, uncached = now.read[own], now.uncached[own]
                written = now.prompt[own] - read - uncached
                cost = rates.with_long_share(self._long_share[own]).cost_of(read, written, uncached, now.output[own])
                # A request that no longer happens pays no fees either.
                happens = now.prompt[own] + now.output[own] > 0
                costs[start + np.flatnonzero(chosen)] = cost * self._times[own] * happens
        return costs

    def _rates(self, rows: Ints, book: PriceBook) -> Iterator[tuple[Mask, Rates]]:
        """Divides the rows into those that move, those that need new rates, and those whose rates stand."""
        left = np.ones(len(rows), dtype=bool)
        for move in reversed(self._moves):
            moved = left & move.chosen[rows]
            if moved.any():  # no mutation: this only saves time
                yield moved, self._rates_elsewhere(rows[moved], move, book)
                left &= ~moved
        accounts = self._bill.accounts
        repriced = left & (self._may_change_tier(rows) | (book is not accounts.book))
        if repriced.any():  # no mutation: this only saves time
            real, install = accounts.ledger.requests.take(rows[repriced]), accounts.install[rows[repriced]]
            requests = self._with_counters(accounts.ledger.requests.take(rows[repriced]), rows[repriced])
            yield repriced, book.rates(requests, accounts.ledger.names, install=install, billed=real)
        standing = left & ~repriced
        yield standing, accounts.rates.take(rows[standing])

    def _may_change_tier(self, rows: Ints) -> Mask:
        """Some models charge more for every token of a prompt that is above a certain size."""
        quote, prompt = self._bill.accounts.rates.quote[rows], self.counters.prompt[rows]
        tier_start, largest_seen = self._baseline.remembered(_tier_bounds)
        is_outside: Mask = (prompt <= tier_start.take(quote)) | (prompt > largest_seen.take(quote) + _ROUNDING_TOKENS)
        return is_outside

    def _rates_elsewhere(self, rows: Ints, move: Move, book: PriceBook) -> Rates:
        """A batch stays a batch, but a faster tier or a region is the old model's and does not carry over."""
        real, names = self._bill.ledger.requests, ["", move.provider, move.model]
        requests = self._with_counters(Requests.zeros(len(rows)), rows)
        requests.provider[:], requests.model[:] = 1, 2
        requests.time[:], requests.web_searches[:] = real.time[rows], real.web_searches[rows]
        requests.flags[:] = real.flags[rows] & RequestFlag.BATCH
        return book.rates(requests, names, install=self._bill.accounts.install[rows])

    def _with_counters(self, requests: Requests, rows: Ints) -> Requests:
        now = self.counters
        requests.input[:], requests.cache_read[:] = now.uncached[rows], now.read[rows]
        requests.cache_write[:] = now.prompt[rows] - now.read[rows] - now.uncached[rows]
        requests.output[:] = now.output[rows]
        return requests


def _tier_bounds(baseline: Baseline) -> tuple[Ints, Floats]:
    """Returns the prompt sizes between which each quote is known to hold."""
    rates = baseline.accounts.rates
    largest_seen = np.zeros(len(rates.quotes), dtype=TOKENS)
    np.maximum.at(largest_seen, rates.quote, baseline.prompt)
    return np.array([quote.above_tokens for quote in rates.quotes]), largest_seen
