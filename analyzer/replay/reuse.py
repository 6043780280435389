"""How much of a live cache a request really reads.

A provider keeps whole prefixes, up to breakpoints that the program sets. If the program changes the end of its prompt
between runs, a new run misses its history however long the cache lasts. The user's own logs show whether that
happens. Where they hold no such case, the program's known habits decide.
"""

from functools import cached_property
from typing import Final, NamedTuple
from weakref import proxy

import numpy as np

from analyzer.model.records import TRIGGERS, Component, Kind, Trigger
from analyzer.model.tables import Floats, Ints, Mask
from analyzer.programs.registry import program_named
from analyzer.replay.baseline import Baseline
from analyzer.replay.counters import Counters
from analyzer.replay.links import ALL_WARM, FIXED_WARM

_NEXT_STEP: Final = len(TRIGGERS)
_NEAR_HEARTBEAT: Final = _NEXT_STEP + 1
_OTHER_CONVERSATION: Final = _NEAR_HEARTBEAT + 1
_OCCASIONS: Final = _OTHER_CONVERSATION + 1
"""A request finds a cache as the first of a run with some trigger, as a later step of its run, as a turn whose history
a heartbeat has touched, or from another conversation."""

_ENOUGH_REQUESTS: Final = 3
_ENOUGH_HISTORY_TOKENS: Final = 1000
"""The logs decide once they hold that many cases, or cases with this much history between them."""
_CUT_SLACK: Final = 0.01
"""A result that was cut ends at a line break, within this share of the limit."""


class Finds(NamedTuple):
    """These are some requests, and the live cache that each finds."""

    rows: Ints
    warmth: Ints
    before: Ints
    """The request of the same conversation that left it, where it is ALL_WARM."""
    writes: Mask
    after_heartbeat: Mask
    """The task of that request came straight after a heartbeat in the same session."""


class Reuse:
    """Requests are of one kind if they share a setup, an occasion, and whether their cache bills its writes."""

    def __init__(self, baseline: Baseline) -> None:
        self._baseline: Baseline = proxy(baseline)  # it remembers this, and a cycle would keep its arrays alive
        self._settings = [(program_named(setup.product).settings, setup) for setup in baseline.setups]

    def reach(self, finds: Finds, now: Counters, hopeful: bool) -> Floats:
        """Returns how many tokens each of those requests would read."""
        rows, kind, fixed = finds.rows, self._kind(finds), now.fixed[finds.rows]
        history_share, fixed_share = (shares[kind] for shares in self._observed)
        history_share = np.where(np.isnan(history_share), self._expected(hopeful)[kind], history_share)

        unstable = np.array([settings.unstable_tokens(setup) for settings, setup in self._settings])
        usual = fixed - unstable[self._baseline.setup[rows]] * finds.writes
        without_history = np.where(np.isnan(fixed_share), usual.clip(0), fixed_share * fixed)
        with_history = self.shared_with(rows, finds.before, now)
        reach: Floats = history_share * with_history + (1 - history_share) * without_history
        return np.minimum(reach, self._before_edit(rows, fixed))

    def shared_with(self, rows: Ints, before: Ints, now: Counters) -> Floats:
        """Returns the tokens at the start of each request that an earlier one of its conversation sent too."""
        baseline = self._baseline
        shared = np.minimum(now.prompt[before], now.fixed[rows] + now.intact[rows])
        recut = self._recut_after[baseline.task[before]]
        is_recut = (recut >= 0) & (baseline.task[rows] != baseline.task[before])
        return np.where(is_recut, np.minimum(shared, now.prompt[recut]), shared)

    def follows_heartbeat(self, *taken_out: Mask | None) -> Mask:
        """Returns the requests whose task came straight after a heartbeat that is still in their session.

        An idle heartbeat's poll is merged into the next message, but only from the turn after that on.
        """
        baseline = self._baseline
        is_heartbeat = baseline.trigger == Trigger.HEARTBEAT
        for requests in taken_out:
            if requests is not None:
                is_heartbeat &= ~requests
        before_task = baseline.ledger.previous[baseline.task_starts[:-1]]
        follows: Mask = np.append(is_heartbeat, False)[before_task][baseline.task]
        return follows

    @cached_property
    def _recut_after(self) -> Ints:
        """This is the request of each task that got a result which the next task cuts differently, or -1."""
        baseline, blocks = self._baseline, self._baseline.ledger.blocks
        results = baseline.made_by(baseline.prompt > 0)
        results = results[blocks.kind[results] == Kind.RESULT]
        request = blocks.request[results]
        windows, window = np.unique(baseline.window, return_inverse=True)
        limits = np.array(
            [[settings.recut_chars(setup, each) for each in windows] for settings, setup in self._settings]
        )
        share_of_limit = blocks.chars[results] / limits[baseline.setup[request], window[request]]
        recut = request[np.abs(share_of_limit - 1) <= _CUT_SLACK]
        first = np.full(len(baseline.task_starts), -1)
        first[baseline.task[recut[::-1]]] = recut[::-1]
        return first

    def _before_edit(self, rows: Ints, fixed: Floats) -> Floats:
        """A run that follows an edit of an injected file keeps only what comes before the files."""
        return np.where(self._baseline.misses.edited[rows] > 0, self._share_before_files[rows] * fixed, np.inf)

    @cached_property
    def _share_before_files(self) -> Floats:
        return self._baseline.share_of_fixed(self._baseline.accounts.layouts.component != Component.FILES)

    def _kind(self, finds: Finds) -> Ints:
        baseline = self._baseline
        rows, warmth, before, writes, after_heartbeat = finds
        near_heartbeat = after_heartbeat | (baseline.trigger[before] == Trigger.HEARTBEAT)
        occasion = baseline.trigger[rows]
        occasion[near_heartbeat & (occasion != Trigger.HEARTBEAT)] = _NEAR_HEARTBEAT
        occasion[baseline.task[rows] == baseline.task[before]] = _NEXT_STEP
        occasion[warmth == FIXED_WARM] = _OTHER_CONVERSATION
        kind: Ints = (baseline.setup[rows] * _OCCASIONS + occasion) * 2 + writes
        return kind

    def _expected(self, hopeful: bool) -> Floats:
        """Returns 1 for each kind that should read its history. A cache that needs no breakpoints always should."""
        expected = np.ones((len(self._settings), _OCCASIONS, 2))
        for number, (settings, setup) in enumerate(self._settings):
            for trigger in range(len(TRIGGERS)):
                rereads = settings.rereads_history(setup, trigger)
                expected[number, trigger, 1] = hopeful if rereads is None else rereads
        expected[:, _NEAR_HEARTBEAT] = expected[:, Trigger.HEARTBEAT]
        expected[:, _OTHER_CONVERSATION] = 0
        return expected.ravel()

    @cached_property
    def _observed(self) -> tuple[Floats, Floats]:
        """For each kind, these are the share of its history that it read, and of its fixed prompt when it read none.

        Each is NaN where the logs hold too few cases.
        """
        baseline, links = self._baseline, self._baseline.links
        is_cacheable = baseline.fixed >= baseline.cache_rule(lambda rules: rules.least_tokens)
        is_case = baseline.ledger.counts & is_cacheable & (baseline.misses.edited == 0)  # a copy is no further case
        rows = np.flatnonzero(is_case & (baseline.warmth > 0))  # no mutation: a cold request adds to no total
        warmth, before, fixed, read = (
            baseline.warmth[rows],
            links.before[rows],
            baseline.fixed[rows],
            baseline.read[rows],
        )
        kind = self._kind(Finds(rows, warmth, before, baseline.writes[rows], self.follows_heartbeat()[before]))

        kinds = len(self._settings) * _OCCASIONS * 2  # no mutation: a longer array only wastes room

        def total(values: Floats | Mask) -> Floats:
            return np.bincount(kind, values, kinds).astype(float)

        history = (self.shared_with(rows, before, baseline.counters()) - fixed).clip(0) * (warmth == ALL_WARM)
        history_read = np.clip(read - fixed, 0, history)
        missed = (history_read == 0) & ((history > 0) | (warmth == FIXED_WARM))
        is_enough = (total(missed | (history > 0)) >= _ENOUGH_REQUESTS) | (total(history) >= _ENOUGH_HISTORY_TOKENS)
        with np.errstate(invalid="ignore"):
            history_share = total(history_read) / total(history)
            fixed_share = total(np.minimum(read / fixed, 1) * missed) / total(missed)
        return np.where(is_enough, history_share, np.nan), np.where(is_enough, fixed_share, np.nan)
