"""Typed records from JSON lines, a JSON array or pretty-printed JSON. A damaged line costs only itself."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TypeVar

import msgspec

from analyzer.model import limits
from analyzer.model.records import Cause
from analyzer.programs.reading.streams import OverLimit, text_chunks, whole
from analyzer.programs.reading.times import stated_times

Record = TypeVar("Record")

BAD_JSON = (msgspec.MsgspecError, RecursionError, UnicodeDecodeError)
_DOCUMENT = re.compile(rb"\s*(\[\s*[{\]]|\{\s*\n)")
_OBJECT_START = re.compile(r'\{\s*"')
_INDENTED_OBJECT = re.compile(rb"^(?=\{)", re.MULTILINE)
_LENIENT = json.JSONDecoder(strict=False, parse_constant=str)
_ITEMS = msgspec.json.Decoder(list[msgspec.Raw])
_SALVAGE_ATTEMPTS = 100


class Faults(Counter[Cause]):
    """What could not be used, by cause."""

    def __init__(self) -> None:
        super().__init__()
        self.damaged_at: list[list[int]] = []
        """For each damaged line, the times that it and its neighbours state."""

    def clear(self) -> None:
        super().clear()
        self.damaged_at.clear()


def records(source: Path | bytes, decoder: msgspec.json.Decoder[Record], faults: Counter[Cause]) -> Iterator[Record]:
    """Each top-level object of a file or blob, or each item if it is one array."""
    chunks = text_chunks(source)
    first = next(chunks)
    if _DOCUMENT.match(first):
        for piece in _document_pieces(whole(chain([first], chunks))):
            yield from decode_piece(piece, decoder, faults)
    else:
        yield from line_records(whole_lines(chain([first], chunks)), decoder, faults)


def line_records(
    chunks: Iterable[bytes], decoder: msgspec.json.Decoder[Record], faults: Counter[Cause]
) -> Iterator[Record]:
    """The records in chunks of whole lines. Only the last line of the last chunk can lack its line break."""
    before = b""
    for chunk in chunks:
        try:
            yield from decoder.decode_lines(chunk)
        except BAD_JSON:
            previous = before[before.rfind(b"\n", 0, -1) + 1 :]
            yield from _line_by_line([previous, *chunk.split(b"\n")], decoder, faults)
        before = chunk


def _line_by_line(
    lines: list[bytes], decoder: msgspec.json.Decoder[Record], faults: Counter[Cause]
) -> Iterator[Record]:
    """The first of the lines has been read already, and only helps to date the second."""
    for number, line in enumerate(lines[1:], 1):
        damage = Counter[Cause]()
        yield from decode_piece(line, decoder, damage)
        if not damage.total():
            continue
        if number == len(lines) - 1 and lines[number - 1] and _is_cut_short(line):
            faults["unfinished_line"] += 1
        else:
            faults["damaged_line"] += 1
            if isinstance(faults, Faults):
                faults.damaged_at.append(stated_times(b"".join(lines[number - 1 : number + 2])))


def _is_cut_short(line: bytes) -> bool:
    """Whether a line is the sound start of a record, as is one that a program is still writing."""
    try:
        msgspec.json.decode(line, type=msgspec.Raw)
    except BAD_JSON as error:
        return "truncated" in str(error)
    return False


def whole_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The same bytes, cut only at the ends of lines."""
    pending: list[bytes | memoryview] = []
    pending_bytes = 0
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1
        if end:
            yield b"".join([*pending, memoryview(chunk)[:end]])
            pending, pending_bytes = [], 0
        pending.append(chunk[end:])
        pending_bytes += len(chunk) - end
        if pending_bytes > limits.LINE_BYTES:
            raise OverLimit.long_line()
    yield b"".join(pending)


def _document_pieces(content: bytearray) -> Iterator[bytes]:
    if content.lstrip().startswith(b"{"):
        return map(bytes, _INDENTED_OBJECT.split(content))
    try:
        return map(bytes, _ITEMS.decode(content))
    except BAD_JSON:
        text = content.decode(errors="replace")
        return (piece for piece, _, _ in _objects(text))


def decode_piece(
    piece: bytes | bytearray, decoder: msgspec.json.Decoder[Record], faults: Counter[Cause]
) -> list[Record]:
    """The records of one line or row: usually one, but junk can precede it and another can follow."""
    try:
        return decoder.decode_lines(piece)
    except BAD_JSON:
        pass
    text = piece.decode(errors="replace").strip("\ufeff\0 \t\r\n")
    found = list(_objects(text))
    # Objects in the middle of the wreck are parts of a torn record, not records.
    leading = _run(found, 0, forwards=True)
    trailing = _run(found[len(leading) :][::-1], len(text), forwards=False)[::-1]
    damaged = sum(end - start for _, start, end in leading + trailing) < len(text)
    decoded = []
    for record, _, _ in leading + trailing:
        try:
            decoded.append(decoder.decode(record))
        except BAD_JSON:
            damaged = True
    faults["damaged_line"] += damaged
    return decoded


def _run(found: list[tuple[bytes, int, int]], edge: int, forwards: bool) -> list[tuple[bytes, int, int]]:
    """The objects that follow one another from `edge` with nothing between."""
    for taken, (_, start, end) in enumerate(found):
        if (start if forwards else end) != edge:
            return found[:taken]
        edge = end if forwards else start
    return found


def _objects(text: str) -> Iterator[tuple[bytes, int, int]]:
    """Each sound object in damaged text, written again as strict JSON, with where it starts and ends.

    The standard parser takes what msgspec refuses, such as the half emoji that JavaScript leaves when it cuts a string.
    """
    position, failures = 0, 0
    while failures < _SALVAGE_ATTEMPTS and (opening := _OBJECT_START.search(text, position)):
        try:
            value, position = _LENIENT.raw_decode(text, opening.start())
            written = json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
        except (ValueError, RecursionError):
            position, failures = opening.end(), failures + 1
            continue
        while text[position : position + 1].isspace():
            position += 1
        yield written, opening.start(), position
