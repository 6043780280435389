"""The `reconcile` command."""

from collections.abc import Sequence
from pathlib import Path

import click

from analyzer.cli.option_types import PATH
from analyzer.cli.shared import Shared, with_shared
from analyzer.model.dimensions import FILTERS
from analyzer.model.errors import TokentrailError
from analyzer.model.i18n import _


@click.option(
    "--bill",
    type=PATH,
    multiple=True,
    required=True,
    metavar="FILE",
    help="The provider's export: a CSV, JSON, zip or folder. Repeatable.",
)
@click.option(
    "--per-usd", type=float, metavar="RATE", help="How much of the bill's currency, or credit, a US dollar buys."
)
@with_shared(without=[*(FILTERS.keys() - {"provider"}), "settings", "names"])
def reconcile(shared: Shared, bill: Sequence[Path], per_usd: float | None) -> None:
    """The logs against what the provider really charged, and why they differ."""
    from analyzer.analysis import EmptyPeriod
    from analyzer.intake import as_paths
    from analyzer.prices import PriceBook
    from analyzer.prices.bills import read_bill
    from analyzer.render.terminal import draw
    from analyzer.report import reconciliation
    from analyzer.report.reconciliation.days import bill_days
    from analyzer.report.sections.reconciliation import reconciliation as section

    if per_usd is not None and not 0 < per_usd < float("inf"):
        raise TokentrailError(_("--per-usd must be a number above 0, such as 7.1."))
    charged = read_bill(as_paths(bill))
    if not (shared.provider or charged.provider):
        raise TokentrailError(
            _(
                "This bill does not say which provider it is from. Give that provider's name in your logs with "
                "--provider; `tokentrail prices` lists the names."
            )
        )
    days = bill_days(charged, shared.choice())
    try:
        logs = shared.analysis(days.logs_to_read()).bill
    except EmptyPeriod:
        logs = None  # The bill's own figures are still worth showing.
    book = logs.accounts.book if logs else PriceBook.load(as_paths(shared.prices), [])
    compared = reconciliation.reconcile(charged, days, logs, book, shared.provider, per_usd)
    shared.show(compared, lambda: draw(section(compared)))
