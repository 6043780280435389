"""Sets a provider's own bill beside the logs of that provider, by day and model.

The steps are: choose the requests (scope), give both sides the same columns (sides), put their rows into the same
cells (matching), split each cell's gap (gaps), and add the cells up (sums).
"""

from datetime import date

import polars as pl

from analyzer.accountant.bill import Bill
from analyzer.model.amounts import Money
from analyzer.model.families import HOUR_MS
from analyzer.prices import PriceBook
from analyzer.prices.bills import ProviderBill
from analyzer.report.model import SCHEMA_VERSION, Shortfall
from analyzer.report.reconciliation import notes, sums
from analyzer.report.reconciliation.days import OUTSIDE, BillDays
from analyzer.report.reconciliation.gaps import split_gaps
from analyzer.report.reconciliation.matching import aligned
from analyzer.report.reconciliation.model import GapCause, GapRow, Reconciliation
from analyzer.report.reconciliation.scope import exchange_for, logs_of_provider
from analyzer.report.reconciliation.sides import billed_side, logged_side
from analyzer.report.totals import shortfalls, totals


def reconcile(
    bill: ProviderBill, days: BillDays, logs: Bill | None, book: PriceBook, provider: str | None, per_usd: float | None
) -> Reconciliation:
    """`logs` are those of `days.logs_to_read()`, if there are any, and only the `provider`'s if the user named one."""
    scope = logs_of_provider(logs, bill, days, is_chosen=bool(provider))
    provider = provider or bill.provider
    logged, billed, shift_ms = aligned(logged_side(scope.logs, bill), billed_side(bill, provider, book), bill, days)
    exchange = exchange_for(bill, billed, book, provider, per_usd)
    billed = billed.with_columns(pl.col("cost", "rounding") * exchange.credit_price)
    cells = split_gaps(logged, billed, exchange.rate)

    whole, compared = sums.whole(cells), _on_days(scope.logs, days)
    billed_counts = sums.counts(billed, int(billed["requests"].sum()) or None)
    return Reconciliation(
        schema_version=SCHEMA_VERSION,
        provider=provider,
        formats=[known.name for known in bill.formats],
        currency=exchange.currency,
        billed=whole.billed,
        logged=whole.logged,
        gap=whole.gap,
        causes=_causes(whole, cells),
        multiplier=sums.whole(cells.filter(pl.col("other_rates") != 0)).multiplier or whole.multiplier,
        unlogged_estimate=_unlogged_estimate(compared, exchange.rate),
        lower_bound_reasons=_shortfalls(compared, cells),
        billed_is_estimate=_has(cells, notes.TOKENS_ONLY),
        billed_counts=billed_counts if billed["has_tokens"].any() else None,
        logged_counts=sums.counts(logged, len(logged)),
        first_day=days.first,
        last_day=days.last,
        zone=str(days.zone),
        shift_hours=shift_ms / HOUR_MS,
        common_days=_common_days(cells, days),
        notes=[
            *scope.notes,
            *notes.what_it_cannot_tell(cells, exchange.currency, exchange.rate is not None),
            *exchange.notes,
            *notes.shifted(shift_ms, days),
            *notes.beyond_the_logs(cells, exchange.currency),
            *notes.gaps_in_the_bill(bill, logged),
        ],
        models=sorted(sums.rows_by(cells, ["key"], days), key=lambda row: (-abs(row.gap or 0), row.model)),
        rows=sums.rows_by(cells, ["day", "key"], days),
    )


def _has(cells: pl.DataFrame, kind: pl.Expr) -> bool:
    return not cells.filter(kind).is_empty()


def _causes(whole: GapRow, cells: pl.DataFrame) -> list[GapCause]:
    tells_usage = not _has(cells, notes.MONEY_ONLY)
    tells_rates = tells_usage and not _has(cells, notes.TOKENS_ONLY | notes.UNPRICED)
    return [
        GapCause("not_in_logs", whole.not_in_logs, complete=tells_usage),
        GapCause("not_on_bill", whole.not_on_bill, complete=tells_usage),
        GapCause("other_rates", whole.other_rates, complete=tells_rates),
        GapCause("unexplained", whole.unexplained, complete=True),
    ]


def _common_days(cells: pl.DataFrame, days: BillDays) -> list[date]:
    logged, billed = (set(cells.filter(side)["day"]) for side in ("in_logs", "on_bill"))
    return [days.date(day) for day in sorted(logged & billed)]


def _on_days(logs: Bill | None, days: BillDays) -> Bill | None:
    """More days were read than the bill has, in case of another zone."""
    return logs and Bill(logs.accounts, logs.period, logs.calls & (days.of(logs.ledger.time) != OUTSIDE))


def _unlogged_estimate(logs: Bill | None, rate: float | None) -> Money:
    if logs is None or rate is None:
        return None
    cost = totals(logs).unlogged_cost
    return None if cost is None else sums.money(cost * rate)


def _shortfalls(logs: Bill | None, cells: pl.DataFrame) -> list[Shortfall]:
    """A model with no price leaves nothing out if the bill could value it."""
    lacks_value = cells["logged"].has_nulls()
    return [reason for reason in shortfalls(logs) if lacks_value or reason != "unpriced"] if logs else []
