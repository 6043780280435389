"""The same period on other models, under other prices or settings, or with something added or left out."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

import numpy as np

from analyzer.accountant.bill import Bill
from analyzer.accountant.sums import money
from analyzer.advice.findings import sentences
from analyzer.advice.whatif.changes import Named, on_model, route_named
from analyzer.advice.whatif.model import Alternative, WhatIf
from analyzer.model import amounts
from analyzer.model.i18n import _, ngettext
from analyzer.prices import PriceBook
from analyzer.replay import Proposal, Replay
from analyzer.replay.edits import Change, Move, StartCaching, edits_of
from analyzer.replay.pricing import Outcome

_USUAL_MAKERS: Final = ("claude-sonnet-4-6", "gpt-5.4")
"""These only name two makers. The models that are offered come from each maker's line-up in the price data."""
_OFFERED_OF_EACH: Final = 2
_NOTABLE_SHARE: Final = 0.01
"""A range that is narrower than this share of the cost is not worth a sentence."""


def other_models(bill: Bill) -> list[Alternative]:
    if not bill.billed.any():
        return []
    replay = Replay(bill)
    moves = (Named(model, on_model(replay.baseline, "", model)) for model in _usual_models(replay))
    return [_alternative(replay, move) for move in moves]


def _usual_models(replay: Replay) -> list[str]:
    """Returns the cheapest current models of the usual makers, except one that the whole period ran on."""
    bill = replay.bill
    routes = np.flatnonzero(np.bincount(bill.ledger.route[bill.billed]))
    used = {bill.ledger.route_names[route].model for route in routes}
    lineups = (bill.accounts.book.current_models("", like) for like in _USUAL_MAKERS)
    return [model for lineup in lineups for model in lineup[-_OFFERED_OF_EACH:] if used != {model}]


def what_if(replay: Replay, changes: Sequence[Named], models: Sequence[str], tables: dict[Path, PriceBook]) -> WhatIf:
    """Lists the real bill, each change alone, all changes together, and then each model and table with them all."""
    baseline = replay.baseline
    if not (changes or models or tables):
        models = _usual_models(replay)
    moves = {name: on_model(baseline, *route_named(baseline, name)) for name in models}
    together = sum((change.proposal for change in changes), Proposal())

    def with_changes(name: str, more: Proposal) -> Named:
        return Named(_("{name}, with those changes").format(name=name) if changes else name, together + more)

    rows = [Named(_("as billed"), Proposal()), *changes]
    if len(changes) > 1:
        rows.append(Named(_("those changes together"), together))
    rows += (with_changes(name, move) for name, move in moves.items())
    alternatives = [_with_range(replay, row) for row in rows]
    alternatives += (_alternative(replay, with_changes(path.name, Proposal()), book) for path, book in tables.items())
    return WhatIf(alternatives, list(dict.fromkeys(key for change in changes for key in change.keys)))


def _with_range(replay: Replay, row: Named) -> Alternative:
    """The cost is what the logs support. Where they say nothing about the cache, the note gives the best case."""
    alternative = _alternative(replay, row)
    at_best = replay.billed(replay.edits(row.proposal), hopeful=True).cost
    if alternative.cost and at_best and at_best < alternative.cost * (1 - _NOTABLE_SHARE):
        best = _("The logs do not show whether a new turn reads its history from the cache. If so, it is {amount}.")
        best = best.format(amount=amounts.price(at_best, replay.bill.accounts.book.currency))
        alternative.note = f"{alternative.note} {best}".strip()
        alternative.cost_at_best = money(at_best)
    return alternative


def _alternative(replay: Replay, row: Named, book: PriceBook | None = None) -> Alternative:
    change = replay.edits(row.proposal)
    outcome = replay.billed(change, book)
    note = sentences(*row.notes, *_caveats(replay, change, outcome, book))
    cost = None if outcome.cost is None else money(outcome.cost)
    return Alternative(row.name, round(outcome.tokens), cost, note, outcome.unpriced)


def _caveats(replay: Replay, change: Change, outcome: Outcome, book: PriceBook | None) -> Iterator[str]:
    if outcome.unpriced:
        unpriced = ngettext("{count} request has no price.", "{count} requests have no price.", outcome.unpriced)
        yield unpriced.format(count=f"{outcome.unpriced:,}")
    if book and outcome.cost and money(outcome.cost) == money(replay.billed(change).cost or 0):
        yield _("This table has no other price for the models in the period.")
    if edits_of(change, StartCaching):
        yield _("Part of the difference is a cache on requests that had none.")
    for move in edits_of(change, Move):
        window = replay.bill.accounts.book.window(move.provider, move.model)
        if window and outcome.prompts[move.chosen].max() > window:
            yield _("Some prompts would not fit its window of {size} tokens.").format(size=amounts.tokens(window))
