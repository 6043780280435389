"""Splits the gap of each day and model among its causes.

Tokens that only the bill has are valued at what the bill charged for them, and those that only the logs have at our
rates. What the bill charged for the rest, less what that costs at our rates, is down to other rates.

A cell gains these columns on the way. The first four are worth at our rates, which `scale` turns into the bill's money.

    ours      the logged requests
    theirs    the bill's tokens
    extra     the usage that the bill has beyond the logs, which is negative if it has less
    usage     ours and extra together
    cost      the bill's own money
    shared    what both sides have, in the bill's money at our rates
"""

import polars as pl

from analyzer.prices.bills import SEARCHES, TOKENS
from analyzer.report.reconciliation.sides import ALL_TOKENS, WORTH

CELL = ("day", "key", "alone")
"""`alone` keeps apart the requests that are known to be on one side only: it is "bill", "logs" or empty."""

_NOISE = 0.001
"""A difference under this share of a cost comes from rounding, and is no other rate."""


def split_gaps(logged: pl.DataFrame, billed: pl.DataFrame, exchange: float | None) -> pl.DataFrame:
    """Gives each cell its `billed` and `logged` cost, and the four causes.

    `exchange` is the bill's money for one unit of ours.
    """
    sides = _on_common_terms(logged, billed)
    cells = _cells(*sides).join(_token_differences(*sides), on=CELL)
    cells = cells.with_columns(
        theirs=pl.col("ours") + pl.col("change"),
        # Without tokens, all that shows is whether the bill has that model on that day at all.
        extra=pl.when("by_tokens").then("extra").when(~pl.col("on_bill")).then(-pl.col("ours")).otherwise(0.0),
    )
    cells = cells.with_columns(usage=(pl.col("ours") + pl.col("extra")).clip(0))
    cells = _with_pooled_money(cells)
    return _causes(cells.with_columns(scale=_scale(exchange), is_stated=pl.col("priced") & (exchange is not None)))


def _on_common_terms(logged: pl.DataFrame, billed: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Drops the models on days for which the bill names none, and sets search fees apart where the bill does."""
    nameless, has_tokens = pl.col("key") == "", ALL_TOKENS > 0
    lacks_models = (nameless & has_tokens).any() | ((nameless & (pl.col("cost") != 0)).any() & ~has_tokens.any())
    by_day = billed.group_by("day").agg(lacks_models=lacks_models, searches=(pl.col("model") == SEARCHES).any())
    apart = pl.col("day").is_in(by_day.filter("searches")["day"].implode()) & (pl.col("fees") > 0)
    fees = logged.filter(apart).with_columns(
        model=pl.lit(SEARCHES), key=pl.lit(SEARCHES), **dict.fromkeys((*TOKENS, *WORTH.values()), 0.0)
    )
    logged = pl.concat([logged.with_columns(pl.col("fees") * ~apart), fees])
    billed = billed.with_columns(key=pl.when(pl.col("model") == SEARCHES).then("model").otherwise("key"))
    is_named = ~pl.col("day").is_in(by_day.filter("lacks_models")["day"].implode())
    names = {name: pl.when(is_named).then(name).otherwise(pl.lit("")) for name in ("key", "model")}
    return logged.with_columns(**names), billed.with_columns(**names)


def _cells(logged: pl.DataFrame, billed: pl.DataFrame) -> pl.DataFrame:
    """Gives each cell the sums of both sides. `ours` is the worth of the logged requests."""
    ours = logged.group_by(CELL).agg(
        pl.col("model").min(),
        pl.col("priced").all(),
        ours=(pl.sum_horizontal(WORTH.values()) + pl.col("fees")).sum(),
        logged_tokens=ALL_TOKENS.sum(),
        in_logs=pl.lit(True),
    )
    theirs = billed.group_by(CELL).agg(
        pl.col("cost", "rounding").sum(),
        pl.col("model").max(),  # An id in lower case comes after a title such as "Claude Opus 4.5".
        pl.col("priced").filter(ALL_TOKENS > 0).all(),
        billed_tokens=ALL_TOKENS.sum(),
        on_bill=pl.lit(True),
    )
    days = billed.group_by("day").agg(pl.col("has_money", "has_tokens").any())
    cells = ours.join(theirs, on=CELL, how="full", coalesce=True, suffix="_billed").join(days, on="day", how="left")
    cells = cells.with_columns(
        pl.col(pl.Float64).fill_null(0),
        pl.col("in_logs", "on_bill").fill_null(False),
        # On a day with no rows the bill is known to be nothing, in money and in tokens.
        pl.col("has_money", "has_tokens").fill_null(True),
        model=pl.coalesce("model", "model_billed"),
        priced=pl.coalesce("priced", "priced_billed"),
    )
    return cells.with_columns(by_tokens=pl.col("has_tokens") & ((pl.col("billed_tokens") > 0) | (pl.col("cost") == 0)))


def _token_differences(logged: pl.DataFrame, billed: pl.DataFrame) -> pl.DataFrame:
    """Gives each cell the worth of the bill's tokens less that of the logs', in two ways.

    `change` takes each kind of token by itself. `extra` counts only a change in their number: the same tokens under
    another kind or tier, such as cache reads charged as input, are no other usage.
    """
    kind = [*CELL, "tier", "batch", "kind"]
    ours, theirs = (_by_kind(side).select(*kind, "tokens", "worth") for side in (logged, billed))
    kinds = ours.join(theirs, on=kind, how="full", coalesce=True, suffix="_billed").fill_null(0)
    # The logged requests show the mix of long prompts and peak hours, which a day's sum hides.
    rate = pl.coalesce(_ratio(pl.col(f"worth{side}"), pl.col(f"tokens{side}")) for side in ("", "_billed"))
    kinds = kinds.with_columns(tokens=pl.col("tokens_billed") - pl.col("tokens"), rate=rate.fill_null(0))

    tokens, worth = pl.col("tokens"), pl.col("tokens") * pl.col("rate")
    goes_with_net = tokens.sign() == tokens.sum().sign()
    net_rate = _ratio(worth.filter(goes_with_net).sum().abs(), tokens.filter(goes_with_net).sum().abs())
    halves = kinds.group_by(*CELL, pl.col("kind") == "output").agg(change=worth.sum(), extra=tokens.sum() * net_rate)
    return halves.group_by(CELL).agg(pl.sum("change", "extra"))


def _by_kind(side: pl.DataFrame) -> pl.DataFrame:
    sums = side.group_by(*CELL, "tier", "batch").agg(pl.sum(*TOKENS, *WORTH.values()))
    return pl.concat(sums.with_columns(kind=pl.lit(name), tokens=name, worth=WORTH[name]) for name in TOKENS)


def _with_pooled_money(cells: pl.DataFrame) -> pl.DataFrame:
    """A day's money that names no model is shared among the models that the bill has tokens for."""
    is_pool = (pl.col("key") == "") & ~pl.col("in_logs") & (pl.col("billed_tokens") == 0)
    claim = pl.col("theirs") * (pl.col("billed_tokens") > 0)
    share = _ratio(claim, claim.sum().over("day"))
    pool = (pl.col("cost") * is_pool).sum().over("day")
    cost = pl.when(share.is_null()).then("cost").otherwise(pl.col("cost") * ~is_pool + pool * share)
    return cells.with_columns(cost=cost).filter(
        (pl.col("cost") != 0) | pl.col("in_logs") | (pl.col("billed_tokens") > 0)
    )


def _scale(exchange: float | None) -> pl.Expr:
    """The bill's money for one unit of worth. Where we have no price or no exchange rate, the bill has to imply it."""
    tells = pl.col("has_money") & (pl.col("billed_tokens") > 0)
    group = pl.when("priced").then(None).otherwise("key")
    implied = _ratio((pl.col("cost") * tells).sum().over(group), (pl.col("usage") * tells).sum().over(group))
    return implied if exchange is None else pl.when("priced").then(exchange).otherwise(implied)


def _causes(cells: pl.DataFrame) -> pl.DataFrame:
    scale, in_logs, billed = pl.col("scale"), pl.col("in_logs"), pl.col("billed")
    cells = cells.with_columns(
        billed=pl.when("has_money").then("cost").when("on_bill").then(pl.col("theirs") * scale).otherwise(0.0),
        logged=pl.when(in_logs).then(pl.col("ours") * scale).otherwise(0.0),
        not_on_bill=(pl.col("extra").clip(upper_bound=0) * scale).fill_null(0),
    )
    unlogged_share = pl.when(in_logs).then(_ratio(pl.col("extra").clip(0), pl.col("usage"))).otherwise(1)
    cells = cells.with_columns(
        not_in_logs=(billed * unlogged_share).fill_null(0),
        shared=pl.col("logged").fill_null(0) + pl.col("not_on_bill"),
        tells_rates=pl.col("has_money") & (pl.col("billed_tokens") > 0) & pl.col("is_stated") & in_logs,
    )
    rest = billed.fill_null(0) - pl.col("not_in_logs") - pl.col("shared")
    is_other_rate = pl.col("tells_rates") & (rest.abs() > pl.col("rounding") + _NOISE * pl.col("shared"))
    return cells.with_columns(other_rates=rest * is_other_rate, unexplained=rest * ~is_other_rate)


def _ratio(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    """It is null where the whole is nothing."""
    return pl.when(whole > 0).then(part / whole)
