"""Draws the report as one HTML file that makes no request and reads in full with scripts off."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from analyzer.model.i18n import _, ngettext, speaking
from analyzer.render.commands import Origin, completed, leading_to
from analyzer.render.copying import visible_code
from analyzer.render.page import charts
from analyzer.render.trimming import Room, trimmed
from analyzer.report.model import Report
from analyzer.report.sections.blocks import Row, Section, Table
from analyzer.report.sections.outlines import page_outline
from analyzer.report.sections.wording import more_text

MOST_BYTES = 1_500_000
_ROOMS = (
    Room(items=150, sentence_chars=900, code_chars=20_000, bars=800),
    Room(items=30, sentence_chars=600, code_chars=5000, bars=400),
    Room(items=10, sentence_chars=300, code_chars=2000, bars=60),
    Room(items=3, sentence_chars=120, code_chars=500, bars=7),
)
"""The page is drawn in the first of these that keeps it under its size limit."""
_UNFOLDED_ROWS = 6
"""A table shows this many rows under each heading until the reader asks for the rest. page.css has the same figure."""
_FOLDER = Path(__file__).parent
_LANGUAGE_TAGS = {"zh": "zh-Hans"}


def _prose(text: str) -> Markup:
    """Escapes a sentence, and sets what stands between backticks as code."""
    code = Markup("<code>%s</code>")
    pieces = text.split("`") if text.count("`") % 2 == 0 else [text]
    return Markup().join(code % completed(piece) if at % 2 else piece for at, piece in enumerate(pieces))


def _groups(table: Table) -> list[list[Row]]:
    """In a table whose rows have parts, each row heads a group. Any other table is one group."""
    if any(row.rows for row in table.rows):
        return [[row, *row.rows] for row in table.rows]
    return [table.rows]


def _folded_rows(groups: Sequence[Sequence[Row]]) -> int:
    shown = sum(min(len(group), _UNFOLDED_ROWS) for group in groups[:_UNFOLDED_ROWS])
    return sum(map(len, groups)) - shown


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,
    )
    environment.filters.update(
        prose=_prose, completed=completed, visible=visible_code, groups=_groups, folded_rows=_folded_rows
    )
    environment.globals.update(_=_, ngettext=ngettext, zip=zip, more_text=more_text, charts=charts)
    return environment


def load_templates() -> None:
    """They are otherwise compiled when first needed."""
    for name in _environment().list_templates(["html"]):
        _environment().get_template(name)


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def page(report: Report, language: str, origin: Origin | None = None) -> str:
    """The commands that the page gives lead to `origin`."""
    style, script = ((_FOLDER / name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; img-src data:;"
        " base-uri 'none'; form-action 'none'"
    )
    template = _environment().get_template("page.html")
    with speaking(language), leading_to(origin):
        top, sections = page_outline(report)
        for room in _ROOMS:
            html = template.render(
                language=_LANGUAGE_TAGS.get(language, language),
                policy=Markup(policy),
                style=Markup(style),
                script=Markup(script),
                top=top,
                findings=trimmed(Section("", [*top.findings]), room).blocks,
                sections=[trimmed(section, room) for section in sections],
            )
            if len(html.encode()) < MOST_BYTES:
                break
    return html
