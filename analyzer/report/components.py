"""Where the money went: components, and the files, skills and kinds of history within them."""

import numpy as np

from analyzer.accountant.bill import Bill
from analyzer.accountant.fitting import UNLOGGED_GROWTH
from analyzer.accountant.sums import Sums, money
from analyzer.model.amounts import Money
from analyzer.model.records import COMPONENTS, KINDS, SKILL_LABEL, Component
from analyzer.report.figures import most_expensive, whole_numbers
from analyzer.report.instructions import instructions, latest_sizes
from analyzer.report.model import Anatomy, Item, PromptItem

UNNAMED = "(list)"
"""This stands for the text round the list of skills or files."""


def _items(sums: Sums, names: list[str]) -> list[Item]:
    rows = most_expensive(sums, np.flatnonzero(sums.present), None)
    return [Item(names[row], sums.tokens_at(row), sums.cost_at(row)) for row in rows]


def components(bill: Bill) -> list[Item]:
    sums = [bill.component(component).summed() for component in range(len(COMPONENTS))]
    tokens = whole_numbers(np.array([each.tokens[0] for each in sums]))
    return [
        Item(name, count, each.cost_at(0) if bill.cost is not None else None)
        for name, count, each in zip(COMPONENTS, tokens, sums, strict=True)
    ]


def history(bill: Bill) -> list[Item]:
    is_history = bill.accounts.block_component == Component.HISTORY
    content = bill.contents.grouped(bill.ledger.blocks.kind, len(KINDS), is_history)
    return _items(content.then(bill.blocks.summed(bill.accounts.shares.framing)), [*KINDS, "framing"])


def unattributed(bill: Bill) -> list[Item]:
    codes, names = bill.accounts.layouts.named
    fixed = bill.parts.grouped(codes, len(names), bill.accounts.layouts.component == Component.UNATTRIBUTED)
    return _items(fixed.then(bill.blocks.summed(bill.accounts.shares.unexplained)), [*names, UNLOGGED_GROWTH])


def prompt_items(bill: Bill, component: int) -> list[PromptItem]:
    """Gives the files, or the skills."""
    layouts, ledger = bill.accounts.layouts, bill.ledger
    found = instructions(bill, component)
    names, sums, latest = found.names, found.sums, latest_sizes(bill, found, component)
    parts = [layouts.parts[row] for row in np.flatnonzero((layouts.component == component) & (bill.part_sends > 0))]
    estimated = {part.name for part in parts if not part.counted}
    truncated = {part.name for part in parts if part.truncated}
    labels = np.bincount(ledger.blocks.label[bill.tool_calls])
    opened = {ledger.names[label]: int(labels[label]) for label in np.flatnonzero(labels)}
    prefix = SKILL_LABEL if component == Component.SKILLS else ""
    return [
        PromptItem(
            name=names[row] or UNNAMED,
            size=round(sums.tokens[row] / found.sends[row]),
            tokens=sums.tokens_at(row),
            cost=sums.cost_at(row),
            previous_cost=None,
            basis="estimated" if names[row] in estimated else "counted",
            truncated=names[row] in truncated,
            opened=opened.get(prefix + names[row], 0) if names[row] else 0,
            latest_size=round(latest[row]),
        )
        for row in most_expensive(sums, np.flatnonzero(sums.present & (found.sends > 0)), None)
    ]


def mean_fixed_prompt(bill: Bill) -> int | None:
    fixed = bill.ledger.requests.fixed[bill.billed & bill.ledger.is_step]
    return round(float(fixed.mean())) if len(fixed) else None


def anatomy(bill: Bill, whole: list[Item], previous: Bill | None) -> Anatomy:
    count = max(int(bill.billed.sum()), 1)

    def each(cost: Money) -> Money:
        return None if cost is None else money(cost / count)

    return Anatomy(
        components=[Item(item.name, round(item.tokens / count), each(item.cost)) for item in whole],
        fixed_prompt_tokens=mean_fixed_prompt(bill) or 0,
        fixed_prompt_cost=each(bill.parts.summed().cost_at(0)),
        previous_fixed_prompt_tokens=mean_fixed_prompt(previous) if previous else None,
    )
