"""Where blocks and parts stood in each prompt, against the ends of its cache bands.

A provider caches a prefix: the first `cache_read` tokens were read, the next `cache_write` written, and the
rest sent uncached. Both directions of the sum take time linear in the tables, never requests times blocks:
tokens by request for a chosen set of blocks, and tokens or money by block over a chosen set of requests.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from analyzer.accountant.layouts import Layouts
from analyzer.accountant.ledger import Ledger
from analyzer.accountant.sums import sum_by
from analyzer.model.tables import Floats, Ints

_PIECE_ROWS = 1 << 15
"""What is worked out from this many rows at a time stays small, and in the processor's cache."""


class Bands(NamedTuple):
    """One figure for each request in each band: tokens, or what a token there counts for."""

    read: Floats
    written: Floats
    uncached: Floats

    @classmethod
    def from_prefixes(cls, read: Floats, cached: Floats, whole: Floats) -> "Bands":
        """Reuses the arrays that it is given."""
        whole -= cached
        cached -= read
        return cls(*(np.maximum(band, 0, out=band) for band in (read, cached, whole)))

    def total(self) -> Floats:
        return self.read + self.written + self.uncached

    def steps(self) -> tuple[Floats, Floats]:
        """Gives how much more a token counts for when it lies before the end of the reads, and of the writes."""
        return self.read - self.written, self.written - self.uncached

    def plus(self, other: "Bands") -> "Bands":
        return Bands(self.read + other.read, self.written + other.written, self.uncached + other.uncached)


def _pieces(count: int) -> Iterator[slice]:
    return (slice(start, start + _PIECE_ROWS) for start in range(0, count, _PIECE_ROWS))


def _running(values: Floats) -> Floats:
    """Element i is the sum of the values before i."""
    return np.concatenate([[0.0], np.cumsum(values)])


class HistoryPositions:
    """Places the spans of the history, which follows the fixed prompt."""

    def __init__(self, ledger: Ledger) -> None:
        requests, spans = ledger.requests, ledger.spans
        self.block: Ints = spans.block
        self.first: Ints = spans.first
        self.stop: Ints = spans.stop
        self.size: Ints = spans.size
        self.scale: Floats = requests.scale
        self._mostly = (requests.mostly_read, requests.mostly_cached)
        self._cuts = ledger.cuts

    def by_request(self, weight: Floats, start: Ints | None = None) -> Bands:
        """Sums the spans' tokens, each `weight` times, and only from request `start` on if that is given."""
        count = len(self.scale)
        changes, is_taken = np.zeros(count + 1), weight != 0
        for rows in _pieces(len(weight)):
            taken = rows.start + np.flatnonzero(is_taken[rows])
            stop, size = self.stop[taken], self.size[taken] * weight[taken].astype(np.float64)
            first = self.first[taken] if start is None else np.clip(start[taken], self.first[taken], stop)
            np.add.at(changes, first, size)
            np.add.at(changes, stop, -size)
        whole = np.cumsum(changes, out=changes)[:-1]
        prefixes = [whole * mostly for mostly in self._mostly]
        for prefix, (request, span, cut) in zip(prefixes, self._cuts, strict=True):
            for rows in _pieces(len(cut)):
                taken = rows.start + np.flatnonzero(is_taken.take(span[rows]))
                own_request, own_span = request.take(taken), span.take(taken)
                weighted = cut.take(taken) * weight.take(own_span)
                if start is not None:
                    weighted *= own_request >= start.take(own_span)
                np.add.at(prefix, own_request, weighted)
            prefix *= self.scale
        whole *= self.scale
        return Bands.from_prefixes(prefixes[0], prefixes[1], whole)

    def by_span(self, worth: Bands) -> Floats:
        """Gives, for each span, what its tokens were worth in all the requests that carried it."""
        steps = [step * self.scale for step in worth.steps()]
        running = _running(worth.uncached * self.scale + steps[0] * self._mostly[0] + steps[1] * self._mostly[1])
        totals = self.size * (running.take(self.stop) - running.take(self.first))
        for step, (request, span, cut) in zip(steps, self._cuts, strict=True):
            for rows in _pieces(len(cut) if step.any() else 0):
                np.add.at(totals, span[rows], cut[rows] * step.take(request[rows]))
        return np.maximum(totals, 0)


class FixedPositions:
    """Places the parts of the fixed prompt, which each layout gives as shares in the order they are sent."""

    def __init__(self, ledger: Ledger, layouts: Layouts) -> None:
        requests, self._layouts = ledger.requests, layouts
        self._fixed, self._layout = requests.fixed, layouts.of_request
        before = _running(layouts.share)
        self._inner_edges = []
        """Most bands end past the fixed prompt. For the others, this has the request, the part that the edge falls
        in, and the share of the prompt that the part has before the edge."""
        for tokens in (requests.cache_read, requests.cache_read + requests.cache_write):
            rows = np.flatnonzero(tokens < self._fixed)
            start, stop = layouts.starts[self._layout[rows]], layouts.starts[self._layout[rows] + 1]
            place = before[start] + tokens[rows] / self._fixed[rows]
            part = np.clip(np.searchsorted(before, place, side="right") - 1, start, stop - 1)
            self._inner_edges.append((rows, part, np.clip(place - before[part], 0, layouts.share[part])))

    def by_request(self, weight: Floats) -> Bands:
        """Sums the parts' tokens, each `weight` times."""
        layouts = self._layouts
        running = _running(layouts.share * weight)
        at_starts = running[layouts.starts]
        before = running[:-1] - at_starts[layouts.layout]  # Within each part's own layout.
        whole = np.diff(at_starts).take(self._layout)
        whole *= self._fixed
        prefixes = []
        for rows, part, into in self._inner_edges:
            prefixes.append(whole.copy())
            prefixes[-1][rows] = (before.take(part) + into * weight.take(part)) * self._fixed.take(rows)
        return Bands.from_prefixes(prefixes[0], prefixes[1], whole)

    def by_part(self, worth: Bands) -> Floats:
        """Gives, for each part, what its tokens were worth in all the requests that carried it."""
        layouts, count = self._layouts, len(self._layouts.share)
        in_full, totals = worth.uncached * self._fixed, np.zeros(count)
        for step, (rows, part, into) in zip(worth.steps(), self._inner_edges, strict=True):
            step *= self._fixed
            inner = step[rows]
            step[rows] = 0
            in_full += step
            # A part gains the step in full from each request whose edge falls in a later part of its layout.
            running = _running(sum_by(part, inner, count))
            later = running[layouts.starts[layouts.layout + 1]] - running[1:]
            totals += layouts.share * later + sum_by(part, inner * into, count)
        totals += layouts.share * sum_by(self._layout, in_full, len(layouts.starts))[layouts.layout]
        return np.maximum(totals, 0)
