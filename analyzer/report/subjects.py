"""Tool results by the command, file or host that their calls were aimed at."""

import numpy as np

from analyzer.accountant.bill import Bill
from analyzer.model.records import Kind
from analyzer.model.subjects import subject_name
from analyzer.model.tables import Ints
from analyzer.report.figures import moment, most_expensive, whole_numbers
from analyzer.report.model import Result, Subject
from analyzer.report.tools import UNLISTED

THE_REST = "(the rest)"
_MOST_PER_TOOL = 100
"""A tool's further subjects share one row, which keeps the report small."""
_CHIEF = 3


class Subjects:
    """Without `names`, a subject goes by a form that is safe to send on, and those that share it are summed."""

    def __init__(self, bill: Bill, names: bool) -> None:
        self._bill, ledger = bill, bill.ledger
        blocks = ledger.blocks
        self._results = np.flatnonzero((blocks.kind == Kind.RESULT) & (bill.contents.tokens > 0))
        used = np.flatnonzero(np.bincount(blocks.subject[np.append(self._results, bill.tool_calls)]))
        shown = [subject_name(ledger.names[code], names) for code in used.tolist()]
        # They are numbered alphabetically, so that ties and rounding do not depend on the order of the logs.
        self._names = sorted({"", *shown})
        numbers = {name: number for number, name in enumerate(self._names)}
        self._shown_as = np.zeros(len(ledger.names), dtype=np.int64)
        self._shown_as[used] = [numbers[name] for name in shown]

    def name_of(self, block: int) -> str | None:
        return self._names[self._shown_as[self._bill.ledger.blocks.subject[block]]] or None

    def all(self) -> list[Subject]:
        """The most expensive come first."""
        return self._summed(self._results, self._bill.tool_calls)

    def chief(self, keys: Ints, wanted: list[int]) -> dict[int, list[Subject]]:
        """Gives the most expensive few of each wanted group of requests. `keys` holds each request's group."""
        made_in = np.append(keys, np.int32(-1))[self._bill.ledger.blocks.request]
        is_wanted = np.isin(made_in, wanted) & (self._bill.ledger.blocks.subject > 0)
        results, calls = (blocks[is_wanted[blocks]] for blocks in (self._results, self._bill.tool_calls))
        of_result, of_call = made_in[results], made_in[calls]
        return {key: self._summed(results[of_result == key], calls[of_call == key], _CHIEF) for key in wanted}

    def _summed(self, results: Ints, calls: Ints, limit: int | None = None) -> list[Subject]:
        """Sums those blocks by tool and subject. One number stands for both, and sorts by the tool."""
        ledger, the_rest, width = self._bill.ledger, len(self._names), len(self._names) + 1
        blocks = np.append(results, calls)
        keys = ledger.blocks.tool[blocks].astype(np.int64) * width + self._shown_as[ledger.blocks.subject[blocks]]
        contents = self._bill.contents.take(results)
        distinct, row_of = np.unique(keys, return_inverse=True)
        sums = contents.grouped(row_of[: len(results)], len(distinct))
        if limit is None:
            tools = distinct // width
            ranked = np.array(most_expensive(sums, np.arange(len(distinct)), None), dtype=np.intp)
            by_tool = ranked[np.argsort(tools[ranked], kind="stable")]
            lesser = by_tool[np.arange(len(tools)) - np.searchsorted(tools, tools) >= _MOST_PER_TOOL]
            distinct[lesser] = tools[lesser] * width + the_rest
            distinct, merged = np.unique(distinct, return_inverse=True)
            sums, row_of = sums.grouped(merged, len(distinct)), merged[row_of]
        tools, subjects = np.divmod(distinct, width)
        # Each tool's rows are adjacent, and are rounded so that they add up to the tool's own figure.
        runs = np.split(sums.tokens, np.flatnonzero(np.diff(tools)) + 1)
        tokens = [count for run in runs for count in whole_numbers(run)]
        made = np.bincount(row_of[len(results) :], minlength=len(distinct))
        return [
            Subject(
                tool=ledger.names[tools[row]] or UNLISTED,
                name=self._names[subjects[row]] if subjects[row] != the_rest else THE_REST,
                calls=int(made[row]),
                tokens=tokens[row],
                cost=None if self._bill.cost is None else sums.cost_at(row),
            )
            for row in most_expensive(sums, np.arange(len(distinct)), limit)
        ]

    def results(self, limit: int) -> list[Result]:
        """Gives the most expensive single results."""
        bill, ledger, history = self._bill, self._bill.ledger, self._bill.accounts.history
        blocks, sums = ledger.blocks, bill.contents
        chosen = most_expensive(sums, self._results[sums.present[self._results]], limit)
        ascending = np.array(sorted(chosen), dtype=np.intp)
        sends = dict(zip(ascending.tolist(), bill.block_sends(ascending).tolist(), strict=True))
        spans = np.flatnonzero(np.isin(history.block, ascending))

        def describe(block: int) -> Result:
            first = history.first[spans[history.block[spans] == block]].min()
            return Result(
                tool=ledger.names[blocks.tool[block]],
                session=ledger.session_at(first).id,
                time=moment(bill, ledger.time[first]),
                size=int(blocks.size[block]),
                sends=sends[block],
                tokens=sums.tokens_at(block),
                cost=sums.cost_at(block),
                failed=bool(blocks.outcome[block]),
                subject=self.name_of(block),
                carried=bool(bill.from_before[block]),
            )

        return list(map(describe, chosen))
