"""Wraps text by the width that it takes on the screen.

Rich breaks lines only at spaces, and Chinese has none, so it would leave most of a line empty before a long clause.
"""

import re

from rich.cells import cell_len, chop_cells
from rich.text import Text as Line

from analyzer.model.one_line import on_one_line

_WIDE = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
_OPENING, _CLOSING = "（“「《", "，。、；：！？）”」》"
_COMMAND = r"`tokentrail [^`]+`[.,:;]?"
_UNBROKEN = re.compile(rf"[{_OPENING}]*(?:{_COMMAND}|[{_WIDE}]|[^ {_WIDE}{_OPENING}]+)[{_CLOSING}]* *|. *")
"""A command, a word or one Chinese character, with the punctuation that must stay beside it and the spaces after it."""


def paragraph(text: Line, width: int) -> list[Line]:
    text = text.copy()
    text.plain = on_one_line(text.plain)
    text.rstrip()
    if text.cell_len <= width:
        return [text] if text else []
    breaks, offset, used = [], 0, 0
    for word in _UNBROKEN.findall(text.plain):
        # A command that is too long is left to the terminal to wrap, so that it is copied as one line.
        is_chopped = cell_len(word.rstrip()) > width and not re.search(_COMMAND, word)
        for piece in chop_cells(word, width) if is_chopped else [word]:
            if used and piece.strip() and used + cell_len(piece.rstrip()) > width:
                breaks.append(offset)
                used = 0
            offset += len(piece)
            used += cell_len(piece)
    lines = list(text.divide(breaks))
    for line in lines:
        line.rstrip()
    return lines


def hanging(marker: Line, text: Line, width: int) -> list[Line]:
    """Puts a marker before the first line, and indents the others to match."""
    indent = Line(" " * marker.cell_len)
    lines = paragraph(text, width - marker.cell_len)
    return [Line.assemble(indent if at else marker, line) for at, line in enumerate(lines)]
