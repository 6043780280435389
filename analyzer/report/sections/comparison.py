"""Two periods side by side."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from analyzer.model import amounts
from analyzer.model.i18n import _
from analyzer.report.comparison import Comparison, Side
from analyzer.report.sections.blocks import BLANK, Block, Cell, Column, Row, Section, Table, Text
from analyzer.report.sections.causes import cause_title
from analyzer.report.sections.caveats import total_caveats
from analyzer.report.sections.cells import money
from analyzer.report.sections.wording import joined, period_text


def _verdict(compared: Comparison) -> str:
    price = partial(amounts.price, currency=compared.currency)
    if compared.saving is None:
        return _("The totals are not like for like. Go by the cost per day or per task.")
    pattern = _("{amount} less than before") if compared.saving >= 0 else _("{amount} more than before")
    before, after = (side.totals.cost or 0.0 for side in (compared.before, compared.after))
    return joined(pattern.format(amount=price(abs(amounts.difference(after, before)))), amounts.change(after, before))


def _sides(compared: Comparison) -> Table:
    price = partial(amounts.price, currency=compared.currency)
    sides = (compared.before, compared.after)

    def row(
        name: str, value: Callable[[Side], float | None], show: Callable[[float | None], str], compares: bool = True
    ) -> Row:
        before, after = map(value, sides)
        change = Cell(amounts.change(after, before)) if compares and show(before) != show(after) else BLANK
        return Row(name, [Cell(show(before)), Cell(show(after)), change])

    rows = [
        row(_("Cost"), lambda side: side.totals.cost, price, compares=compared.saving is not None),
        row(_("Cost per day with logs"), lambda side: side.cost_per_day, price),
        row(_("Cost per task"), lambda side: side.cost_per_task, price),
        row(_("Days with logs"), lambda side: side.totals.active_days, amounts.tokens),
        row(_("Tasks"), lambda side: side.totals.tasks, amounts.tokens),
        row(_("Requests"), lambda side: side.totals.requests, amounts.tokens),
        row(_("Tokens per request"), lambda side: side.tokens_per_request, amounts.tokens),
        # A percentage of a percentage would be misread as points.
        row(_("Cache hit rate"), lambda side: side.hit_rate, amounts.percent, compares=False),
    ]
    return Table("", [*(Column(period_text(side.period)) for side in sides), Column(_("Change"), "change")], rows)


def _causes(compared: Comparison) -> list[Block]:
    currency, causes = compared.currency, compared.causes
    rows = [
        Row(
            cause_title(cause),
            [money(cause.usual, currency), money(cause.cost, currency), Cell(amounts.signed(cause.extra, currency))],
        )
        for cause in causes
    ]
    columns = [Column(_("Before")), Column(_("After")), Column(_("Its own part"), "amount")]
    overlap = _("Causes overlap, so a cause's own part leaves out what other causes explain.")
    differs = any(
        amounts.figure(cause.extra) != amounts.figure(amounts.difference(cause.cost, cause.usual)) for cause in causes
    )
    return [Table(_("Why the cost changed (estimated)"), columns, rows), Text(overlap if differs else "", "aside")]


def comparison(compared: Comparison) -> Section:
    blocks: list[Block] = [Text(_verdict(compared), "lead")]
    blocks += (Text(caveat, "warning") for caveat in compared.caveats)
    # The caveats above already say where a total is a lower bound.
    later = replace(compared.after.totals, lower_bound_reasons=[])
    return Section("", [*blocks, *_causes(compared), _sides(compared), *total_caveats(later, compared.currency)])
