"""Why did it cost that, did a change work, and is it within budget: `why`, `compare` and `check`."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

import click
from click.exceptions import Exit

from analyzer.cli.shared import Shared, with_shared
from analyzer.model.errors import TokentrailError, not_found
from analyzer.model.i18n import _

if TYPE_CHECKING:
    from analyzer.accountant.bill import Bill

OVER_BUDGET = 1
_SECONDS_IN_HOUR = 3600
_TOKEN_UNITS = {"k": 1e3, "m": 1e6, "b": 1e9}


@click.option("--day", default="yesterday", show_default=True, metavar="DATE", help="A date, today or yesterday.")
@with_shared(without=("week", "month", "since", "until", "all_time", "settings", "names"))
def why(shared: Shared, day: str) -> None:
    """One day against the usual one, and what made the difference."""
    from analyzer.analysis import EmptyPeriod
    from analyzer.model.period import DAY, Choice, Period, find_zone, local, parse_day
    from analyzer.render.terminal import draw
    from analyzer.report.causes import USUAL_DAYS
    from analyzer.report.sections.why import why as section
    from analyzer.report.why import why as explain_day

    zone = find_zone(shared.tz)
    chosen = parse_day(day, zone)
    week_before = Period(zone, chosen - USUAL_DAYS * DAY, chosen - DAY)
    try:
        analysis = shared.analysis(Choice(zone, chosen, chosen, against=week_before))
    except EmptyPeriod as empty:
        if not empty.newest or shared.given_filters():
            raise
        message = _("There are no requests on {day}. The newest is from {newest}: try --day {newest}.")
        raise TokentrailError(message.format(day=chosen, newest=local(empty.newest, zone).date())) from None
    explained = explain_day(chosen, analysis.bill, analysis.bill_for(week_before))
    shared.show(explained, lambda: draw(section(explained)))


@click.option("--at", metavar="DATE", help="Before and after a change made on this day.")
@click.option("--against", metavar="PERIOD", help="A week, a month or FIRST..LAST. Default: the period just before.")
@with_shared(without=("all_time", "names"))
def compare(shared: Shared, at: str | None, against: str | None) -> None:
    """Two periods side by side, and why the cost changed."""
    from analyzer.render.terminal import draw
    from analyzer.report.comparison import compare as compare_bills
    from analyzer.report.sections.comparison import comparison

    if at and (shared.week or shared.month or shared.since):
        raise TokentrailError(_("--at starts the later period, so leave out --week, --month and --since."))
    later = replace(shared, since=at or shared.since)
    compared = compare_bills(*(_round_a_change(later) if at and not against else _two_periods(later, against)))
    shared.show(compared, lambda: draw(comparison(compared)))


def _two_periods(shared: Shared, against: str | None) -> tuple["Bill", "Bill"]:
    from analyzer.model.period import parse_period

    choice = shared.choice()
    analysis = shared.analysis(replace(choice, against=parse_period(against, choice.zone)) if against else choice)
    if not analysis.previous:
        raise TokentrailError(_("A period with no first day has none before it. Add --since or --against."))
    return analysis.previous, analysis.bill


def _round_a_change(shared: Shared) -> tuple["Bill", "Bill"]:
    from analyzer.model.period import DAY, WEEK, Period, today
    from analyzer.report.comparison import like_for_like, weeks_back

    choice = shared.choice()
    first, now = choice.first or today(choice.zone), today(choice.zone)
    analysis = shared.analysis(choice)
    last = analysis.bill.period.last or first
    if last == now > first and not choice.last:
        last -= DAY  # A day that is not over would look like a saving.
    earlier = Period(choice.zone, first - weeks_back(first, last) * WEEK, first - DAY)
    # Only the logs tell where the later side ends, and with that how far back the earlier one may lie.
    if not analysis.previous or earlier.start < analysis.previous.period.start:
        del analysis
        analysis = shared.analysis(replace(choice, against=earlier))
    return like_for_like(analysis.bill_for(replace(earlier, last=last)), first, last)


@click.option("--max-cost", metavar="AMOUNT", help="For the period.")
@click.option("--max-day", metavar="AMOUNT", help="For each day of the period.")
@click.option("--max-month", metavar="AMOUNT", help="For this month's projected cost.")
@click.option("--max-tokens", metavar="N", help="For the period, such as 50M.")
@click.option("--max-prompt", metavar="TOKENS", help="For what is sent before the first message, such as 30k.")
@click.option(
    "--max-share", multiple=True, metavar="COMPONENT=PERCENT", help="Of the cost, such as tool_schemas=30. Repeatable."
)
@click.option(
    "--max-age", default="48", show_default=True, metavar="HOURS", help="Logs with no newer request are stale."
)
@with_shared(without=("all_time", "names"))
def check(
    shared: Shared,
    max_cost: str | None,
    max_day: str | None,
    max_month: str | None,
    max_tokens: str | None,
    max_prompt: str | None,
    max_share: Sequence[str],
    max_age: str,
) -> None:
    """Budgets as an exit code: 1 if one is passed or the logs are stale. The default period ends today."""
    from analyzer.analysis import EmptyPeriod
    from analyzer.model.period import DAY, WEEK, Choice, Period
    from analyzer.render.terminal import draw
    from analyzer.report import budget
    from analyzer.report.sections.budget import budget as section

    typed = {"cost": max_cost, "day": max_day, "tokens": max_tokens, "month": max_month, "prompt": max_prompt}
    limits = {name: _amount(f"--max-{name}", text) for name, text in typed.items() if text is not None}
    limits |= dict(map(_share, max_share or ()))
    limits["age"] = _amount("--max-age", max_age) * _SECONDS_IN_HOUR
    choice = shared.choice()
    now = datetime.now(choice.zone)
    last = choice.last or now.date()
    if choice.first and choice.first > now.date():
        message = _("The period starts on {day}, after today, so there is nothing to check yet.")
        raise TokentrailError(message.format(day=choice.first))
    period = Period(choice.zone, choice.first or last - WEEK + DAY, last)
    first = min(period.first or last, now.date().replace(day=1), now.date() - budget.PACE_DAYS * DAY)
    try:
        analysis = shared.analysis(Choice(choice.zone, first, max(last, now.date()), compares=False))
        goes_back_further = analysis.logs.goes_back_further
        checked = budget.check(analysis.bill, period, now, limits, goes_back_further, analysis.newest_by_machine)
    except EmptyPeriod as empty:
        checked = budget.without_requests(period, empty.newest, now, limits)
    shared.show(checked, lambda: draw(section(checked)))
    if not checked.passed:
        raise Exit(OVER_BUDGET)


def _amount(option: str, text: str) -> float:
    from analyzer.model.typed_files import parse_number

    factor = _TOKEN_UNITS.get(text.strip()[-1:].lower()) if option in ("--max-tokens", "--max-prompt") else None
    try:
        amount = parse_number(text.strip()[:-1]) * factor if factor else parse_number(text)
    except TokentrailError:
        amount = -1
    if not 0 <= amount < float("inf"):
        message = _("{option} takes a number that is not negative, such as 25 or 7.50, not '{text}'.")
        raise TokentrailError(message.format(option=option, text=text))
    return amount


def _share(text: str) -> tuple[str, float]:
    from analyzer.model.records import COMPONENTS

    typed, has_limit, percent = text.partition("=")
    name = typed.strip().lower().replace("-", "_").replace(" ", "_")
    if name not in COMPONENTS:
        raise not_found(_("component"), typed, COMPONENTS)
    share = _amount("--max-share", percent.strip().removesuffix("%")) if has_limit else -1
    if not 0 <= share <= 100:
        raise TokentrailError(_("--max-share takes a percentage up to 100, as in {name}=30.").format(name=name))
    if 0 < share < 1 and "%" not in percent:
        message = _("--max-share {text} could mean {small}% or {large}%. Write it with a % sign.")
        raise TokentrailError(message.format(text=text, small=f"{share:g}", large=f"{100 * share:g}"))
    return name, share / 100
