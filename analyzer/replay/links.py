"""Which earlier request left something in the cache for each request, and how long before."""

from dataclasses import dataclass
from typing import Final

import numpy as np

from analyzer.model.tables import Ints, Mask

COLD, FIXED_WARM, ALL_WARM = range(3)
"""A live cache holds nothing of a request, its fixed prompt, or its history too."""
NEVER: Final = np.iinfo(np.int32).max
"""This is the gap where no earlier request has the same prefix."""


@dataclass(frozen=True)
class Links:
    before: Ints
    """The last request of the same conversation with the same prefix. It is valid only where the gap is not NEVER."""
    own_gap_ms: Ints
    """The time since that request."""
    shared_gap_ms: Ints
    """The time since any conversation sent the same stem."""

    def warmth(self, lifetime_ms: Ints | int) -> Ints:
        warmth = (self.shared_gap_ms <= lifetime_ms).astype(np.int8)
        warmth[self.own_gap_ms <= lifetime_ms] = ALL_WARM
        return warmth


def link(prefix: Ints, stem: Ints, conversation: Ints, time: Ints, sent: Mask, by_time: Ints) -> Links:
    """`prefix` numbers each pair of a route and a fixed prompt. `by_time` lists the requests in order, without copies.

    `stem` numbers the start of a prefix that other conversations can read. Several prefixes can have the same one.
    A conversation's requests are adjacent, except that those with a negative number may lie among another's.
    """
    before = np.zeros(len(prefix), dtype=np.int32)
    own_gap, shared_gap = np.full((2, len(prefix)), NEVER, dtype=np.int32)

    is_apart = conversation < 0
    by_conversation = np.concatenate([np.flatnonzero(sent & ~is_apart), np.flatnonzero(sent & is_apart)])
    earlier, later = _neighbours(prefix, by_conversation)
    together = conversation[earlier] == conversation[later]
    earlier, later = earlier[together], later[together]
    before[later] = earlier
    own_gap[later] = (time[later] - time[earlier]).clip(0, NEVER)

    earlier, later = _neighbours(stem, by_time[sent.take(by_time)])
    shared_gap[later] = (time[later] - time[earlier]).clip(0, NEVER)
    return Links(before, own_gap, shared_gap)


def _neighbours(prefix: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Pairs each of the rows with the next one in that order that has the same prefix."""
    keys = prefix.take(rows)
    keys = keys.astype(np.min_scalar_type(keys.max(initial=0)))  # no mutation: a narrow type only sorts faster
    order = np.argsort(keys, kind="stable")
    rows, keys = rows.take(order), keys.take(order)
    is_pair = keys[:-1] == keys[1:]
    return rows[:-1][is_pair], rows[1:][is_pair]
