"""The `whatif` command."""

from collections.abc import Sequence
from pathlib import Path

import click

from analyzer.cli.option_types import PATH, Count
from analyzer.cli.shared import Shared, with_shared
from analyzer.model.errors import TokentrailError
from analyzer.model.i18n import _


@click.option(
    "--config",
    type=PATH,
    multiple=True,
    metavar="FILE",
    help="Apply this patch or snippet to the settings. Repeatable.",
)
@click.option(
    "--add", type=PATH, multiple=True, metavar="FILE", help="Add this list of tools, or this text file. Repeatable."
)
@click.option("--to-model", multiple=True, metavar="NAME", help="Run it all on this model. Repeatable.")
@click.option("--to-prices", type=PATH, multiple=True, metavar="FILE", help="Use this price table. Repeatable.")
@click.option("--without", multiple=True, metavar="NAME", help="Leave out a server, tool, file or skill. Repeatable.")
@click.option("--result-cap", type=Count(most=10**9), metavar="TOKENS", help="Cut each tool result to this size.")
@with_shared()
def whatif(
    shared: Shared,
    config: Sequence[Path],
    add: Sequence[Path],
    to_model: Sequence[str],
    to_prices: Sequence[Path],
    without: Sequence[str],
    result_cap: int | None,
) -> None:
    """The same period with other settings, tools, models or prices. Default: some usual models."""
    from analyzer.advice.whatif import changes
    from analyzer.advice.whatif.alternatives import what_if
    from analyzer.intake import as_paths
    from analyzer.model.tokens import counter
    from analyzer.prices import PriceBook
    from analyzer.render.terminal import draw
    from analyzer.replay import Replay
    from analyzer.report.days import date_range
    from analyzer.report.model import SCHEMA_VERSION
    from analyzer.report.sections.whatif import what_if_section
    from analyzer.report.totals import totals

    analysis = shared.analysis()
    if not analysis.bill.billed.any():
        raise TokentrailError(_("No request in the period has usage, so there is nothing to replay."))
    replay, accounts = Replay(analysis.bill), analysis.accounts
    named = [
        *(changes.without(replay, name) for name in dict.fromkeys(without or ())),
        *([changes.capped(result_cap)] if result_cap else []),
        *(changes.configured(replay, path) for path in as_paths(config or ())),
        *(changes.added(replay, path, counter(shared.tokenizer)) for path in as_paths(add or ())),
    ]
    own_tables = as_paths(shared.prices or ())
    tables = {path: PriceBook.load([path, *own_tables], accounts.installs) for path in as_paths(to_prices or ())}
    answer = what_if(replay, named, to_model or (), tables)

    currency, period = accounts.book.currency, date_range(analysis.bill)
    real = totals(analysis.bill)
    heading = {"schema_version": SCHEMA_VERSION, "currency": currency, "period": period}
    caveats = {"lower_bound": real.lower_bound, "lower_bound_reasons": real.lower_bound_reasons}
    shared.show(
        heading | {"alternatives": answer.alternatives, "keys": answer.keys} | caveats,
        lambda: draw(what_if_section(answer, real, currency, period)),
    )
