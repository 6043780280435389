"""Fits a table to the screen. Words move under their row and extra figures go, before any name is wrapped."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.text import Text as Line

from analyzer.model.i18n import _
from analyzer.model.one_line import on_one_line
from analyzer.render.terminal.lines import hanging, paragraph
from analyzer.report.sections.blocks import Cell, Row, Table
from analyzer.report.sections.wording import joined, listed, more_text

_GAP = 2
_INDENT = 2
_NAME_ROOM = 24
"""Names are given this many columns before an extra figure is given any."""
_NARROWEST_NAME = 12
_BAR_CELLS = 14
_TRENDS = {"": "", "up": "red", "down": "green"}


def table_lines(table: Table, width: int) -> Iterator[Line]:
    if table.rows:
        layout = _Layout(table, width)
        yield from layout.heading()
        yield from layout.rows(table.rows, table.left_out, 0)
        if layout.hidden:
            text = _("A wider terminal, or --json, also shows: {columns}.").format(columns=listed(layout.hidden))
            yield from paragraph(Line(text, "dim"), width)


def _name(row: Row, style: str = "") -> Line:
    return Line.assemble((on_one_line(row.name), style), (f" [{listed(row.tags)}]" if row.tags else "", "dim"))


def _narrowest(table: Table, at: int) -> int:
    """A column's title can wrap between its words, and its cells cannot."""
    texts = [*table.columns[at].title.split(), *(row.cells[at].text for _depth, row in table.walk())]
    return max(map(cell_len, texts))


class _Layout:
    def __init__(self, table: Table, width: int) -> None:
        self._table, self._width, self._gap = table, width, _GAP
        self._widths = {at: _narrowest(table, at) for at in range(len(table.columns))}
        """The width of each column that stays on the row's own line, by its place in the table."""
        self._under: list[int] = []
        """The columns that go under the row."""
        self.hidden: list[str] = []
        """The titles of the columns that there is no room for."""
        names = (_INDENT * depth + _name(row).cell_len for depth, row in table.walk())
        longest = max(cell_len(table.title), *names)
        self._make_room(longest)
        self._name_width = min(longest, max(self._room(), _NARROWEST_NAME))
        self._use_spare_room()

    def _make_room(self, longest_name: int) -> None:
        excerpts = self._having("excerpt")
        self._widths |= dict.fromkeys(excerpts, 0)
        if self._room() < longest_name:
            self._under = self._having("words")
            for at in self._under:
                del self._widths[at]
        if excerpts or self._room() < longest_name:
            self._gap = 1
        for at in self._having("extra"):
            if self._room() < min(longest_name, _NAME_ROOM):
                del self._widths[at]
                self.hidden.append(self._table.columns[at].title)

    def _use_spare_room(self) -> None:
        """Puts the titles on one line if they all fit, and gives what is left to an excerpt."""
        whole = {at: max(width, cell_len(self._table.columns[at].title)) for at, width in self._widths.items()}
        if sum(whole.values()) - sum(self._widths.values()) <= self._spare():
            self._widths = whole
        for at in self._having("excerpt"):
            self._widths[at] += max(self._spare(), 1)

    def _spare(self) -> int:
        return self._room() - self._name_width

    def _having(self, role: str) -> list[int]:
        return [at for at, column in enumerate(self._table.columns) if column.role == role]

    def _room(self) -> int:
        """Tells how many columns of the screen are left for the names."""
        return self._width - sum(self._gap + width for width in self._widths.values())

    def _line(self, name: Line, cells: Sequence[Line], bar: float | None = None) -> Line:
        line = Line.assemble(name, " " * (self._name_width - name.cell_len))
        for (at, width), cell in zip(self._widths.items(), cells, strict=True):
            cell = cell.copy()
            cell.truncate(width, overflow="ellipsis")
            padding = " " * (width - cell.cell_len)
            is_words = self._table.columns[at].role in ("words", "excerpt")
            line.append(Line.assemble(" " * self._gap, *((cell, padding) if is_words else (padding, cell))))
        if bar:
            line.append(" " * _GAP + "█" * round(bar * min(self._spare() - _GAP, _BAR_CELLS)), "dim")
        line.rstrip()
        return line

    def heading(self) -> Iterator[Line]:
        titles = [paragraph(Line(self._table.title, "bold"), self._name_width)]
        titles += [paragraph(Line(self._table.columns[at].title, "dim"), width) for at, width in self._widths.items()]
        bottom_up = list(zip_longest(*map(reversed, titles), fillvalue=Line()))
        for name, *cells in reversed(bottom_up):
            yield self._line(name, cells)

    def rows(self, rows: Sequence[Row], left_out: int, depth: int) -> Iterator[Line]:
        indent = Line(" " * _INDENT * depth)
        for row in rows:
            name = _name(row, "bold" if row.rows and not depth else "")
            first, *rest = hanging(indent, name, self._name_width) or [Line()]
            yield self._line(first, [_cell(row.cells[at]) for at in self._widths], row.bar)
            yield from rest
            words = joined(*(row.cells[at].text for at in self._under), row.note)
            yield from hanging(indent + " " * _INDENT, Line(words, "dim"), self._width)
            yield from self.rows(row.rows, row.left_out, depth + 1)
        yield from hanging(indent, Line(more_text(left_out), "dim"), self._width)


def _cell(cell: Cell) -> Line:
    return Line(on_one_line(cell.text), _TRENDS[cell.trend])
