"""Commands that show one section of the report in full."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from analyzer.cli.option_types import Count, Decorator
from analyzer.cli.shared import Shared, with_shared
from analyzer.model.i18n import _
from analyzer.programs.registry import DEFAULT_PROGRAM

if TYPE_CHECKING:
    from analyzer.report.model import Report
    from analyzer.report.sections.blocks import Section
    from analyzer.report.sections.cells import View


def _top(default: int) -> Decorator:
    return click.option(
        "--top", type=Count(), default=default, show_default=True, metavar="N", help="How many to list."
    )


@_top(20)
@with_shared()
def tools(shared: Shared, top: int) -> None:
    """Calls, errors, sizes and cost of each tool and MCP server."""
    from analyzer.report.sections.tools import tools

    _show(shared, ("servers", "tools", "subjects"), lambda view: tools(view, top))


@with_shared()
def files(shared: Shared) -> None:
    """What each injected file and listed skill cost."""
    from analyzer.report.sections.fixed_prompt import files

    _show(shared, ("files", "skills"), files)


@_top(15)
@with_shared()
def tasks(shared: Shared, top: int) -> None:
    """The typical task and the most expensive ones, and why they cost what they did."""
    from analyzer.report.sections.tasks import tasks

    _show(shared, ("tasks",), tasks, top)


@_top(30)
@with_shared()
def sessions(shared: Shared, top: int) -> None:
    """Sessions by cost."""
    from analyzer.report.sections.sessions import session_list

    _show(shared, ("sessions",), session_list, top)


@_top(30)
@with_shared()
def cache(shared: Shared, top: int) -> None:
    """Hit rate, each miss with its cause and cost, and how long to keep the cache."""
    from analyzer.report.sections.cache import cache

    _show(shared, ("cache",), cache, top)


@click.argument("id", help="A session's id, or its start.")
@with_shared()
def session(shared: Shared, id: str) -> None:
    """One session of any program, request by request, with the start of each message."""
    from analyzer.cli.session_search import find_session
    from analyzer.ingest.homes import ALL_SOURCES
    from analyzer.render.terminal import draw
    from analyzer.report.sections.session import session
    from analyzer.report.session import session_detail

    with shared.options() as options:
        source = ALL_SOURCES if options.source == DEFAULT_PROGRAM else options.source
        found = find_session(shared.paths or (), replace(options, source=source), id)
    detail = session_detail(found.analysis.bill, found.id, names=shared.names or not shared.json)
    shared.show(detail, lambda: draw(session(detail, found.excerpts)))


def _show(shared: Shared, keys: Collection[str], build: Callable[["View"], "Section"], listed: int = 1) -> None:
    def show(report: "Report") -> None:
        from analyzer.render.terminal import draw
        from analyzer.report.sections.blocks import Text
        from analyzer.report.sections.cells import View
        from analyzer.report.sections.headline import headline

        section = build(View(report))
        section.blocks = section.blocks or [Text(_("These logs show nothing of this kind."))]
        draw(headline(report), section)

    shared.section(keys, show, listed)
