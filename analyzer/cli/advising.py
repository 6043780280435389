"""The `advice` command."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from analyzer.cli.option_types import Count
from analyzer.cli.shared import Shared, print_bytes, with_shared

if TYPE_CHECKING:
    from analyzer.report.model import Report


@click.option("--patch", is_flag=True, help="Print the safe changes as one patch, with its steps.")
@click.option("--pick", multiple=True, metavar="ID,...", help="Put these findings into the patch too, or all of them.")
@click.option("--top", type=Count(), default=5, show_default=True, metavar="N", help="How many findings to show.")
@with_shared()
def advice(shared: Shared, patch: bool, pick: Sequence[str], top: int) -> None:
    """What to change, and what each change would have saved."""
    if patch or pick:
        _print_patch(shared, [each for ids in pick or () for each in ids.replace(",", " ").split()])
    else:
        shared.section(("recommendations", "savings", "plans", "already_made"), lambda report: _draw(report, top))


def _draw(report: "Report", top: int) -> None:
    from analyzer.render.terminal import draw
    from analyzer.report.sections.advice import advice_in_terminal
    from analyzer.report.sections.headline import headline

    draw(headline(report), advice_in_terminal(report, top))


def _print_patch(shared: Shared, picks: list[str]) -> None:
    from analyzer.advice.patch import one_patch

    patch = one_patch(shared.analysis().advice(picks), picks)
    shared.show(patch, lambda: print_bytes(patch.text.encode()))
