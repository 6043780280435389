"""Puts the figures of a report together, each beside the period before."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from msgspec.structs import replace

from analyzer.accountant.bill import Bill
from analyzer.advice.advise import Advice
from analyzer.ingest.loading import Logs
from analyzer.model.dimensions import DIMENSIONS
from analyzer.model.families import DAY_MS
from analyzer.model.records import UNDATED, Component
from analyzer.report import components, groups
from analyzer.report.cache import cache
from analyzer.report.causes import Days, Spending, leading
from analyzer.report.comparison import change
from analyzer.report.coverage import coverage
from analyzer.report.days import date_range, intervals
from analyzer.report.model import (
    SCHEMA_VERSION,
    CauseKind,
    Cost,
    Group,
    Interval,
    Item,
    Label,
    Previous,
    PromptItem,
    Report,
    Tool,
)
from analyzer.report.sessions import DRAWN_SESSIONS, sessions
from analyzer.report.subjects import Subjects
from analyzer.report.tasks import tasks
from analyzer.report.tools import UNLISTED, tools_and_servers
from analyzer.report.totals import doubts_about, totals

Row = TypeVar("Row", bound=Item | Group | PromptItem | Tool)

LISTED = 50
"""A report lists at most this many sessions, tasks, results and misses."""
_CAUSES_OF_A_DAY = 3
_TELLING_SHARE = 0.2
"""A named cost is the headline only if it is this share of the total."""


class Inputs(NamedTuple):
    bill: Bill
    previous: Bill | None
    logs: Logs
    filters: dict[str, str]
    newest_by_machine: Mapping[str, int]


def _key(row: Item | Group | PromptItem | Tool) -> tuple[str, str]:
    return row.key if isinstance(row, Label) else "", row.name


def _beside(rows: Sequence[Row], before: Sequence[Row] | None) -> list[Row]:
    """What was not in the period before cost nothing in it. With no such period, its cost there stays null."""
    if before is None:
        return list(rows)
    costs = {_key(row): row.cost for row in before}
    return [replace(row, previous_cost=costs.get(_key(row), 0.0)) for row in rows]


def _tools_beside(rows: list[Tool], before: list[Tool] | None) -> list[Tool]:
    """A tool that has gone keeps a row, so that its removal shows."""
    if before is None:
        return rows
    calls, present = {row.name: row.calls for row in before}, {row.name for row in rows}
    gone = [Tool(row.name, row.server) for row in before if row.name not in present]
    return [replace(row, previous_calls=calls.get(row.name, 0)) for row in _beside(rows + gone, before)]


def _previous(bill: Bill, logs: Logs) -> Previous:
    times = bill.ledger.time
    begins_inside = not logs.goes_back_further and times[times != UNDATED].min() >= bill.period.start + DAY_MS
    return Previous(date_range(bill), totals(bill), intervals(bill, 1), bool(begins_inside))


def _explained(days: list[Interval], spending: Spending) -> Iterator[Interval]:
    each = Days(spending)
    for day in days:
        if day.requests and day.cost is not None:
            usual, _, causes = each.against_usual(day.start)
            day = replace(day, usual=usual, causes=leading(causes, _CAUSES_OF_A_DAY))
        yield day


def _biggest(report: Report) -> Cost | None:
    """A thing with a name can be acted on, so it goes before the component that it is part of, unless it is small."""
    servers = [row for row in report.servers if row.server]
    built_in = [row for row in report.tools if not row.server and row.name != UNLISTED]
    named: dict[CauseKind, Sequence[Item | Group | PromptItem | Tool]] = {
        "job": [row for row in report.jobs if row.name],
        "trigger": [row for row in report.triggers if row.name in ("heartbeat", "subagent")],
        "server": servers,
        "tool": built_in,
        "file": report.files,
    }
    costs = [Cost(kind, row.name, row.cost) for kind, rows in named.items() for row in rows if row.cost]
    largest = max(costs, key=lambda each: each.cost, default=None)
    if largest and largest.cost >= _TELLING_SHARE * (report.totals.cost or 0):
        return largest
    costs += (Cost("component", row.name, row.cost) for row in report.components if row.cost)
    return max(costs, key=lambda each: each.cost, default=None)


def _by_subject(bill: Bill, listed: int, names: bool, drawn: int = 0) -> dict[str, Any]:
    """Gives the parts of a report that name commands, files and hosts."""
    subjects = Subjects(bill, names)
    return {
        "subjects": subjects.all(),
        "sessions": sessions(bill, subjects, listed, drawn),
        "tasks": tasks(bill, subjects, listed),
        "results": subjects.results(min(listed, LISTED)),
    }


def with_advice(report: Report, advice: Advice, names: bool) -> Report:
    return replace(
        report,
        cache=replace(report.cache, retention=advice.retention, answer=advice.retention_answer),
        recommendations=advice.named if names else advice.recommendations,
        savings=advice.savings,
        plans=advice.plans,
        already_made=advice.already_made,
    )


def with_names(report: Report, bill: Bill, listed: int) -> Report:
    """Gives the same figures with their commands, files and hosts spelt out."""
    named = replace(report, **_by_subject(bill, listed, names=True))
    for row, safe in zip(named.sessions, report.sessions, strict=True):
        row.steps = safe.steps
    return named


def build_report(inputs: Inputs, listed: int = LISTED) -> Report:
    """Gives the figures, with no advice. They are safe to send on, as subjects go by their general forms."""
    bill, previous, logs = inputs.bill, inputs.previous, inputs.logs
    if previous and not previous.billed.any():
        previous = None  # No logs is not the same as no spending.

    def both(section: Callable[[Bill], Sequence[Row]]) -> list[Row]:
        return _beside(section(bill), section(previous) if previous else None)

    special: dict[str, Callable[[Bill], Sequence[Group]]] = {
        "label": groups.label_groups,
        "machine": partial(groups.machines, newest=inputs.newest_by_machine),
    }
    grouped: dict[str, Any] = {
        dimension.group: both(special.get(name) or partial(groups.groups, dimension=name))
        for name, dimension in DIMENSIONS.items()
    }
    spending = Spending(bill, previous) if previous else Spending(bill)
    days, doubts = list(_explained(intervals(bill, 1), spending)), doubts_about(bill)
    whole, parts, rates = totals(bill, doubts), both(components.components), bill.accounts.rates
    tool_rows, server_rows = tools_and_servers(bill)
    earlier_tools, earlier_servers = tools_and_servers(previous) if previous else (None, None)
    report = Report(
        schema_version=SCHEMA_VERSION,
        currency=bill.accounts.book.currency,
        period=date_range(bill),
        filters=inputs.filters,
        totals=whole,
        previous=_previous(previous, logs) if previous else None,
        biggest=None,
        change=change(spending, previous, bill) if previous else None,
        components=parts,
        tools=_tools_beside(tool_rows, earlier_tools),
        servers=_tools_beside(server_rows, earlier_servers),
        files=both(partial(components.prompt_items, component=Component.FILES)),
        skills=both(partial(components.prompt_items, component=Component.SKILLS)),
        history=both(components.history),
        unattributed=both(components.unattributed),
        **grouped,
        days=days,
        weeks=intervals(bill, 7),
        anatomy=components.anatomy(bill, parts, previous),
        **_by_subject(bill, listed, names=False, drawn=DRAWN_SESSIONS),
        cache=cache(bill, listed),
        recommendations=[],
        savings=None,
        plans=[],
        already_made=[],
        other_models=[],
        prices=sorted((rates.quotes[row] for row in np.unique(rates.quote[bill.calls])), key=repr),
        coverage=coverage(bill, logs, days, whole, doubts),
    )
    return replace(report, biggest=_biggest(report))
