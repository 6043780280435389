"""The main job: `report`, and `demo` and `schema` beside it."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from analyzer.cli.option_types import PATH
from analyzer.cli.origin import for_a_page
from analyzer.cli.shared import Shared, print_bytes, with_shared
from analyzer.model.errors import TokentrailError
from analyzer.model.i18n import _
from analyzer.model.one_line import on_one_line
from analyzer.model.retelling import retold

if TYPE_CHECKING:
    from analyzer.report.model import Report

_out = click.option(
    "--out",
    type=PATH,
    default="reports",
    show_default=True,
    metavar="DIR",
    help="Where to write the HTML and JSON files.",
)
_markdown = click.option(
    "--markdown", is_flag=True, help="Print a short digest to paste into a chat, and write no file."
)


@_out
@_markdown
@with_shared()
def report(shared: Shared, out: Path, markdown: bool) -> None:
    """Where the week's money went: a summary, a page and JSON."""
    _report(shared, out, markdown, "tokentrail")


@_out
@_markdown
@with_shared(without=("paths", "source"))
def demo(shared: Shared, out: Path, markdown: bool) -> None:
    """The report on two invented weeks."""
    from importlib.resources import files

    shared.paths = [Path(str(files("analyzer.samples"))) / "openclaw"]
    shared.tz = shared.tz or "UTC"
    _report(shared, out, markdown, "demo")


def schema() -> None:
    """The JSON Schema of the report."""
    from analyzer.render.json_output import report_schema

    print_bytes(report_schema())


def _report(shared: Shared, out: Path, markdown: bool, prefix: str) -> None:
    if markdown and shared.json:
        raise TokentrailError(_("Give --json or --markdown, not both."))
    analysis = shared.analysis() if markdown or shared.json else shared.analysis(prepare=_prepare_to_draw)
    built = analysis.report
    if markdown:
        from analyzer.render.markdown import digest

        print_bytes(digest(built, shared.lang).encode())
    else:
        shared.show(built, lambda: _summarise(analysis.with_named_advice(), _write_files(built, shared, out, prefix)))


def _prepare_to_draw() -> None:
    import analyzer.render.terminal  # noqa: F401
    from analyzer.render.page import load_templates

    load_templates()


def _summarise(built: "Report", paths: list[Path]) -> None:
    from analyzer.render.terminal import draw
    from analyzer.report.sections.cells import View
    from analyzer.report.sections.summary import summary

    draw(*summary(View(built)))
    for path in paths:
        print(_("Wrote {path}").format(path=on_one_line(str(path))))


def _write_files(built: "Report", shared: Shared, out: Path, prefix: str) -> list[Path]:
    from analyzer.render.json_output import to_json
    from analyzer.render.page import page
    from analyzer.store.atomic import replacing

    contents = {"html": page(built, shared.lang, for_a_page(shared, built.period)).encode(), "json": to_json(built)}
    paths = [out.expanduser() / f"{file_stem(built, prefix)}.{suffix}" for suffix in contents]
    try:
        out.expanduser().mkdir(parents=True, exist_ok=True)
        for path, content in zip(paths, contents.values(), strict=True):
            with replacing(path) as file:
                file.write(content)
    except OSError as error:
        message = _("Cannot write to {folder}: {reason}. Choose another folder with --out.")
        raise TokentrailError(message.format(folder=out, reason=retold(error.strerror))) from None
    return paths


def file_stem(built: "Report", prefix: str) -> str:
    """Named by the period and the filters, so that one report does not replace another."""
    first, last = built.period.first_day, built.period.last_day
    if not (first and last):
        period = "undated"
    elif first.weekday() == 0 and (last - first).days == 6:
        period = "{}-W{:02}".format(*first.isocalendar())
    else:
        period = f"{first}_{last}"
    filters = ("".join(c if c.isalnum() or c in ".-" else "_" for c in value)[:40] for value in built.filters.values())
    return "-".join([prefix, period, *filters])
