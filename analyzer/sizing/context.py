"""The history as each request carried it, kept as spans and cuts (see records.Spans and records.Cuts)."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping
from struct import Struct

import numpy as np

from analyzer.model.records import Spans

READ_EDGE, WRITE_EDGE = 0, 1
"""The two edges of Cuts: where a request's cache reads end, and where its cache writes end."""

_pack_cut = Struct("<iiBd").pack
_STILL_CARRIED = -1
_COLUMNS, _STOP, _SIZE = len(Spans.column_names), Spans.column_names.index("stop"), Spans.column_names.index("size")


class Context:
    """The blocks that the next request carries, in order, and a span for every block that was ever carried."""

    def __init__(self) -> None:
        self.request = 0
        """The request that changes apply from."""
        self.blocks: list[int] = []
        self.ends: list[int] = []
        """Where each of `blocks` ends."""
        self.total = 0
        self.intact = 0
        """How much of the start has not changed since `intact` was last set."""
        self.cleared = 0
        """A position before which no result is left to clear."""
        self.span_of: dict[int, int] = {}
        self.cuts: list[bytes] = []
        self._spans: list[int] = []
        """The rows of Spans, one after another. This is quicker than a list for each column or each row."""

    def append(self, block: int, size: int) -> None:
        self.span_of[block] = len(self._spans) // _COLUMNS
        self._spans += (block, self.request, _STILL_CARRIED, size)
        self.total += size
        self.blocks.append(block)
        self.ends.append(self.total)

    def size_of(self, block: int) -> int:
        """Returns 0 for a block that is not carried."""
        span = self.span_of.get(block)
        return 0 if span is None else self._spans[_COLUMNS * span + _SIZE]

    def first_of(self, blocks: Collection[int]) -> int:
        """Finds the position of the earliest of these blocks. It looks from the end, where most changes are."""
        left, position = sum(map(self.span_of.__contains__, blocks)), len(self.blocks)
        while left:
            position -= 1
            left -= self.blocks[position] in blocks
        return position

    def rewrite(self, start: int, tail: Iterable[tuple[int, int]]) -> None:
        """From position `start` on, the history is these blocks at these sizes. One that only moves keeps its span."""
        span_of = self.span_of
        leaving = {block: span_of.pop(block) for block in self.blocks[start:]}
        del self.blocks[start:], self.ends[start:]
        self.total = self.ends[-1] if start else 0
        self.intact, self.cleared = min(self.intact, self.total), min(self.cleared, start)
        for block, size in tail:
            if block in span_of:
                continue
            span = leaving.get(block)
            if span is None or self._spans[_COLUMNS * span + _SIZE] != size:
                self.append(block, size)
            else:
                span_of[block] = leaving.pop(block)
                self.total += size
                self.blocks.append(block)
                self.ends.append(self.total)
        for span in leaving.values():
            self._spans[_COLUMNS * span + _STOP] = self.request

    def resize(self, sizes: Mapping[int, int]) -> None:
        """Gives blocks new sizes. One of size 0 leaves."""
        start = self.first_of(sizes)
        tail = [(block, sizes.get(block, self.size_of(block))) for block in self.blocks[start:]]
        self.rewrite(start, [(block, size) for block, size in tail if size])

    def cut(self, edge: int, position: float) -> bool:
        """Notes where a cache band ends, by listing the blocks on its shorter side.

        Returns True if most blocks lie before the edge, so that those after it were listed.
        """
        if position <= 0:
            return False
        ends, blocks, span_of = self.ends, self.blocks, self.span_of
        split, count = bisect_right(ends, int(position)), len(ends)  # whole numbers are quicker to compare
        if 2 * split >= count:
            while split < count:
                self.cuts.append(_pack_cut(self.request, span_of[blocks[split]], edge, position - ends[split]))
                position = ends[split]
                split += 1
            return True
        start = 0.0
        for index in range(split + 1):
            stop = min(ends[index], position)
            self.cuts.append(_pack_cut(self.request, span_of[blocks[index]], edge, stop - start))
            start = stop
        return False

    def packed_spans(self, requests: int) -> bytes:
        """Returns every span. Those that are still carried stop after the last of this many requests."""
        rows = np.array(self._spans, dtype="<i4")
        stops = rows[_STOP::_COLUMNS]
        stops[stops == _STILL_CARRIED] = requests
        return rows.tobytes()
