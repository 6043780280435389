"""The command that shows the rates, and writes the user's price table."""

from pathlib import Path

import click

from analyzer.cli.option_types import PATH
from analyzer.cli.shared import Shared, with_shared
from analyzer.model.errors import TokentrailError
from analyzer.model.i18n import _


@click.option("--init", is_flag=True, help="Write a table of your models to edit. Later runs load it.")
@click.option(
    "--import",
    "price_list",
    type=PATH,
    metavar="FILE",
    help="Make a table for --provider from a reseller's /api/pricing JSON.",
)
@click.option("--group", metavar="NAME", help="With --import: the group of your key.")
@click.option(
    "--credit-price", metavar="AMOUNT", help="With --import: what you pay for $1 of credit, like 0.3 or 2CNY."
)
@click.option(
    "--per-usd", type=float, metavar="RATE", help="With --import: how much of that currency one US dollar buys."
)
@with_shared()
def prices(
    shared: Shared,
    init: bool,
    price_list: Path | None,
    group: str | None,
    credit_price: str | None,
    per_usd: float | None,
) -> None:
    """The rates used, and where each came from."""
    if price_list and init:
        raise TokentrailError(_("Give either --init or --import."))
    if price_list:
        _import_table(shared, price_list.expanduser(), group, credit_price, per_usd)
    elif group or credit_price or per_usd:
        raise TokentrailError(_("--group, --credit-price and --per-usd go with --import FILE."))
    elif init:
        _write_starter_table(shared)
    else:
        _show_rates(shared)


def _import_table(shared: Shared, file: Path, group: str | None, credit: str | None, per_usd: float | None) -> None:
    from datetime import UTC, datetime

    from analyzer.prices.importing import credit_price, imported_table
    from analyzer.prices.resellers import read_price_list
    from analyzer.render.terminal import draw
    from analyzer.report.sections.prices import imported

    listed = read_price_list(file, group)
    if credit is None or not (provider := (shared.provider or "").strip()):
        raise TokentrailError(
            _(
                "Add --provider with the reseller's name in your logs, as `tokentrail prices` shows it, "
                "and --credit-price with what you pay for $1 of its credit, like 0.3 or 2CNY."
            )
        )
    result, text = imported_table(listed, provider, credit_price(credit, per_usd), datetime.now(UTC).date())
    _write(Path(result.path), text)
    shared.show(result, lambda: draw(imported(result)))


def _write(path: Path, table: str) -> None:
    from analyzer.store.atomic import replacing

    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(table.encode())


def _show_rates(shared: Shared) -> None:
    from analyzer.render.terminal import draw
    from analyzer.report.sections import prices as section
    from analyzer.report.sections.headline import headline

    shared.section(("prices",), lambda report: draw(headline(report), section.prices(report)))


def _write_starter_table(shared: Shared) -> None:
    from analyzer.prices import saved_table_path, starter_table

    path = saved_table_path()
    if path.exists():
        message = _("There is a price table at {path} already. Edit it, or delete it to start again.")
        raise TokentrailError(message.format(path=path))
    shared.all_time = not (shared.week or shared.month or shared.since or shared.until)
    accounts = shared.analysis().accounts
    _write(path, starter_table(accounts.rates.quotes, accounts.book.currency, accounts.book.per_usd))
    done = _("Wrote {path}\nPut in what you pay. Later runs load it by themselves.").format(path=path)
    shared.show({"path": str(path)}, lambda: print(done))
