"""Judges each program on each machine, ranks the findings, and works out what they save together."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from analyzer.accountant.bill import Bill
from analyzer.accountant.sums import money
from analyzer.advice import plan, retention
from analyzer.advice.choosing import judge, together
from analyzer.advice.model import Made, Plan, Recommendation, Retention, Savings
from analyzer.advice.recommendations import Merged, already_made, merged_by_subject, recommendation
from analyzer.advice.review import LogReach, Review
from analyzer.advice.thresholds import Thresholds
from analyzer.model.errors import not_found
from analyzer.model.i18n import _
from analyzer.model.records import RequestFlag
from analyzer.model.tables import Mask
from analyzer.programs.contract.settings import setup_of
from analyzer.replay.baseline import Baseline

ALL = "all"
"""This picks every finding."""


@dataclass(frozen=True)
class Advice:
    recommendations: list[Recommendation] = field(default_factory=list)
    named: list[Recommendation] = field(default_factory=list)
    """The same, with private commands, files and hosts spelt out."""
    savings: Savings | None = None
    plans: list[Plan] = field(default_factory=list)
    """The safe findings and any that were picked, for each program on each machine."""
    already_made: list[Made] = field(default_factory=list)
    retention: list[Retention] = field(default_factory=list)
    retention_answer: str = ""


def advise(bill: Bill, limits: Thresholds, reach: LogReach | None = None, picks: Collection[str] = ()) -> Advice:
    if not bill.billed.any():
        return Advice()
    baseline = Baseline(bill)
    judgements = [judge(review) for review in reviews(bill, baseline, limits, reach or LogReach())]
    found = merged_by_subject(judgements)
    ways, answer = retention.compared(bill, [each.retention for each in judgements if each.retention])
    return Advice(
        recommendations=[recommendation(merged, names=False) for merged in found],
        named=[recommendation(merged, names=True) for merged in found],
        savings=_savings(found),
        plans=plan.plans(found, _ids(found, "safe") | _picked(found, picks)),
        already_made=already_made(judgements),
        retention=ways,
        retention_answer=answer,
    )


def reviews(bill: Bill, baseline: Baseline, limits: Thresholds, reach: LogReach) -> Iterator[Review]:
    """Yields one for each program on each machine, as each has its own settings."""
    # Turns that another runtime built show too little to judge.
    judged = bill.calls & ~bill.ledger.flagged(RequestFlag.MIRROR)
    present = np.flatnonzero(np.bincount(baseline.agent[judged & bill.billed]))
    for product, machine in sorted({baseline.owners[number][:2] for number in present}):
        own = np.array([owner[:2] == (product, machine) for owner in baseline.owners])[baseline.agent]
        setup = setup_of(product, machine, bill.ledger.installs)
        yield Review(_narrowed(bill, own & judged), baseline, setup, limits, own, reach)


def _narrowed(bill: Bill, wanted: Mask) -> Bill:
    """Returns the same period with other requests. Where they are the same, the bill's sums need not be made again."""
    other = Bill(bill.accounts, bill.period, wanted)
    return bill if (other.calls == bill.calls).all() else other


def _ids(found: Sequence[Merged], *levels: str) -> set[str]:
    return {merged.id for merged in found if merged.level in levels}


def _picked(found: Sequence[Merged], picks: Collection[str]) -> set[str]:
    """Letter case does not matter."""
    known, picked = [merged.id for merged in found], set()
    for pick in picks:
        matches = [key for key in known if pick.casefold() in (ALL, key.casefold())]
        if not matches and pick.casefold() != ALL:
            pickable = [merged.id for merged in found if merged.places[0].priced.finding.measure.fix.is_setting]
            raise not_found(_("finding"), pick, [ALL, *pickable])
        picked.update(matches)
    return picked


def _savings(found: Sequence[Merged]) -> Savings | None:
    """Each level adds to those before it. A user would not take a further step that loses money, so none does."""
    totals, best = [], dict[Review, float]()
    for levels in (("safe",), ("safe", "tradeoff"), ("safe", "tradeoff", "by_hand")):
        for review, selection in plan.selected(found, _ids(found, *levels)).items():
            saving = min(together(review, selection.findings).cost or 0, review.cost)
            best[review] = max(best.get(review, 0), saving)
        totals.append(money(sum(best.values())))
    safe, by_settings, total = totals
    return Savings(total, by_settings, money(total - by_settings), safe, money(by_settings - safe)) if total else None
