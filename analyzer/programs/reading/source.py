"""The contract between discovery and the readers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct

from analyzer.model.conversation import Conversation
from analyzer.model.counting import TextQueue
from analyzer.model.limits import EARLIEST_MS, LATEST_MS
from analyzer.model.records import (
    Install,
    Problem,
    Product,
    Session,
    SessionNote,
    SizeReport,
    StatedTotal,
    WorkspaceFile,
)
from analyzer.model.tokens import TokenCounter
from analyzer.programs.contract.prompts import known_names
from analyzer.programs.reading.file_log import FileLog
from analyzer.programs.reading.json_records import Faults, Record, line_records, records
from analyzer.programs.reading.windows import END, WHOLE, Log, Part, Stretch, Windows, find_cut, find_part

Found = Conversation | Session | SizeReport | SessionNote | WorkspaceFile | Install | StatedTotal | Problem


class Source(Struct, gc=False):
    """A unit of work whose records depend on it alone: a file, a session of a database, or a slice of either."""

    format: str
    path: str
    label: str
    """The path as reports show it."""
    size: int
    part: str = ""
    """Which part of the file, in the format's own terms."""
    companions: Sequence[str] = ()
    """Other files that it is read with, such as the session it was forked from."""
    first: int | None = None
    last: int | None = None
    """Epoch milliseconds that enclose its lines, where these can be told without reading it all."""
    in_bundle: bool = False
    """Unpacked from a zip or tar, to a path that will not be the same again."""
    slice: int | None = None
    """Of a long log, the number of a slice. It stands for the context windows that open there (see windows)."""

    @property
    def order(self) -> tuple[str, str, str, int]:
        """A sort key, so that results do not depend on which worker finished first."""
        return self.label, self.part, self.path, self.slice or 0

    def may_overlap(self, start: int, end: int) -> bool:
        return (self.last or LATEST_MS) >= start and (self.first or EARLIEST_MS) < end


class Survey(Struct, array_like=True, gc=False):
    """What a first look at a file shows."""

    format: str = ""
    """A format's name, "bundle", or empty for a file that is not to be read."""
    size: int = 0
    slices: list[tuple[int | None, int | None]] = []
    """The times that enclose each slice. A file that is read whole has one slice, or none if no time is known."""
    problem: Problem | None = None
    written: int = 0
    """The file's own time of modification, in epoch milliseconds."""


@dataclass
class Reading:
    """What a reader works with."""

    source: Source
    texts: TextQueue
    excerpts: bool = False
    windows: Windows | None = None
    faults: Faults = field(default_factory=Faults)
    part: Part = WHOLE
    """What is being read of the log."""
    _conversations: list[Conversation] = field(default_factory=list)

    @cached_property
    def path(self) -> Path:
        return Path(self.source.path)

    @property
    def tokens(self) -> TokenCounter:
        return self.texts.tokens

    @property
    def is_whole(self) -> bool:
        """False while only some of a log's context windows are read."""
        return self.part.own == (0, END)

    def conversation(self, product: Product) -> Conversation:
        self._conversations.append(Conversation(product, self.texts, self.faults, self.excerpts, known_names()))
        return self._conversations[-1]

    def records(self, decoder: msgspec.json.Decoder[Record]) -> Iterator[Record]:
        """The records of the source's file, or of its part of that file after the lead-in."""
        if self.source.slice is None:
            yield from records(self.path, decoder, self.faults)
            return
        with self.path.open("rb") as file:
            log = FileLog(file)
            for stretch in self.stretches(log):
                yield from line_records(log.chunks(*stretch), decoder, self.faults)

    def stretches(self, log: Log) -> Iterator[Stretch]:
        """What to read of a log, in order. Each has to be read before the next is asked for."""
        if self.windows and self.source.slice is not None:
            self.part = find_part(log, self.windows, self.source.slice)
        if self.part.context:
            yield from self.part.context
            self.faults.clear()  # the part before reports them
            for conversation in self._conversations:
                conversation.open_window()
        yield self.part.own


Evidence = tuple[Source, Sequence[Stretch]]
"""A source, with the stretches of its log that its records rest on."""


def _begins_part_of_file(source: Source, windows: Windows) -> bool:
    with Path(source.path).open("rb") as file:
        return find_cut(FileLog(file), windows, source.slice or 0) is not None


def _digests_of_file(sources: Sequence[Evidence]) -> list[int]:
    """A file that is read whole has no digest, since any change to it matters."""
    if all(source.slice is None for source, _stretches in sources):
        return [0] * len(sources)
    with Path(sources[0][0].path).open("rb") as file:
        return [FileLog(file).digest(stretches) for _source, stretches in sources]


@dataclass(frozen=True)
class Format:
    name: str
    read: Callable[[Reading], Iterator[Found]]
    recognises: Callable[[Path, bytes], bool]
    """Given a file's path and the start of its content, unpacked and in UTF-8."""
    in_time_order: bool = False
    """The program appends lines with a "timestamp" to a file named for its session, so samples tell its period."""
    plan: Callable[[Sequence[Source]], Iterable[Source]] | None = None
    """Given all files of this format, the units of work: to split files, or to give them companions."""
    holds_requests: bool = True
    """False where a file that cannot be read leaves the total right, as a configuration does."""
    is_vital: Callable[[Path], bool] = lambda path: False
    """Tells by its name a file that a report would mislead without. If it cannot be opened, its reader says so."""
    windows: Windows | None = None
    """With these, a long log is read in parts. Its reader has to take its lines from `Reading.records`."""

    # A database replaces these two.
    begins_part: Callable[[Source, Windows], bool] = _begins_part_of_file
    content_digests: Callable[[Sequence[Evidence]], list[int]] = _digests_of_file
    """For sources in one file. They tell the cache that some of a changed file is still the same. 0 tells nothing."""
