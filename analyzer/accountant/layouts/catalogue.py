"""The size reports that a run's fixed prompt could be split by, each measured against the bill where it can be.

Which reports and sessions are loaded depends on the period. So that a split does not, this uses only what
sizing.report_runs has loaded for any period that holds the run.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from analyzer.accountant import fitting
from analyzer.accountant.layouts.cut_lists import with_whole_tool_lists
from analyzer.accountant.layouts.runs import Runs
from analyzer.accountant.ledger import Ledger, SessionInfo
from analyzer.model.families import Family
from analyzer.model.records import Component, Part, Product, SizeReport, Trigger
from analyzer.model.tables import Ints
from analyzer.programs.contract.prompts import PromptHabits
from analyzer.programs.registry import program_named
from analyzer.sizing.prompt import is_whole
from analyzer.sizing.report_runs import REPORT_REACH_MS

_SLOT_MS = REPORT_REACH_MS // 2
"""Time is cut into slots this long. A run's own report serves the runs of its slot, and of the one on each side."""
_RUN_START_SLACK_MS = 2000
"""A run's report can be stamped this long before the message that began the run."""
_LEAST_FACTOR, _MOST_FACTOR = 0.7, 1.75
"""Billed tokens per expected token. Beyond these, a report does not describe the request that it was matched to."""
_SAME_TOOLS_SHARE = 0.75
"""Another report is of the same set of tools, and not of another mode such as a search, if it has this share."""
_TIME = attrgetter("time")


def habits_of(session: SessionInfo) -> PromptHabits:
    return program_named(session.product).prompts


class Makeup:
    """One distinct list of parts. Many reports share it, and it is compared by identity, which is quick."""

    def __init__(self, parts: tuple[Part, ...]) -> None:
        self.parts = parts
        self.tokens = sum(part.tokens for part in parts)
        self.is_whole = is_whole(parts)
        self.tools = frozenset(part.name for part in parts if _is_tool(part))
        self.size = cache(self._size)
        """Returns the expected tokens of all the parts on one family of models. It is never zero."""

    def _size(self, family: Family) -> float:
        return max(sum(tokens for _, tokens in fitting.expected_parts(self.parts, family)), 1)


class Measure(NamedTuple):
    """What the bill of a report's own run showed."""

    session: int
    """The run's index into the ledger's sessions."""
    family: Family
    factor: float
    """Billed tokens per expected token."""
    from_background_run: bool
    """The run was of another kind than its session, as a heartbeat in a chat is."""


class Candidate(NamedTuple):
    time: int
    makeup: Makeup
    per_run: bool = False
    measure: Measure | None = None


class Catalogue:
    def __init__(self, ledger: Ledger, reports: Sequence[SizeReport]) -> None:
        self.makeup = cache(Makeup)
        """Returns the one Makeup of a list of parts."""
        self._ledger, self._runs = ledger, Runs(ledger)
        self.fuller_tool_lists = cache(self._fuller_tool_lists)
        self._for_trigger = cache(self._makeup_for_trigger)
        self._groups: defaultdict[object, dict[bool, list[Candidate]]] = defaultdict(dict)
        """The reports of a session, or of an agent and trigger, in order. Those of single runs are kept apart."""
        completed = with_whole_tool_lists(reports)
        # Thousands of reports share a few lists of parts, which are slow to hash.
        lists = {id(report.parts): report.parts for report in completed}
        makeups = {key: self.makeup(parts) for key, parts in lists.items()}
        found = [(report, makeups[id(report.parts)]) for report in completed]
        # The size breaks ties, so that the order of the files does not matter.
        found.sort(key=lambda pair: (pair[0].per_run, pair[0].time, pair[1].tokens))
        self._tool_sets = defaultdict[tuple[str, str], dict[frozenset[str], Makeup]](dict)
        """For each machine and agent, the latest report of an index for each distinct set of tools."""
        for report, makeup in found:
            if not report.per_run:
                self._tool_sets[report.machine, report.agent][makeup.tools] = makeup
            candidate = Candidate(report.time, makeup, report.per_run, self._measure(report, makeup))
            for key in ((report.machine, report.session), (report.machine, report.agent, report.trigger)):
                self._groups[key].setdefault(report.per_run, []).append(candidate)
        self._times = np.sort([report.time for report in reports])

    def intervals(self, times: Ints) -> Ints:
        """Numbers the times, so that two runs of one session with the same number have the same candidates."""
        return self._times.searchsorted(times - _RUN_START_SLACK_MS) + times // _SLOT_MS

    def candidates(self, number: int, time: int) -> Iterator[Candidate]:
        """Yields the reports that may describe a run in one of the ledger's sessions, the likeliest first."""
        session = self._ledger.sessions[number]
        own = self._nearest((session.machine, session.id), time)
        if not habits_of(session).reports_whole_prompt:
            yield from (candidate._replace(measure=None) for candidate in own)
            return
        yield from (_as_seen_from(candidate, number) for candidate in own)
        alike = self._nearest((session.machine, session.agent, session.trigger), time)
        yield from (_as_seen_from(candidate, number) for candidate in alike)
        if not own and not alike:
            # Short-lived sessions soon lose their own reports, which leaves only a chat's to go by.
            for chat in self._nearest((session.machine, session.agent, Trigger.CHAT), time):
                yield Candidate(chat.time, self._for_trigger(chat.makeup, session.product, session.trigger))

    def _fuller_tool_lists(self, machine: str, agent: str, tools: frozenset[str]) -> tuple[tuple[Part, ...], ...]:
        """Returns the tools beyond these, from each of the agent's reports that has most of these."""
        return tuple(
            tuple(part for part in other.parts if _is_tool(part) and part.name not in tools)
            for other in self._tool_sets[machine, agent].values()
            if len(tools & other.tools) >= _SAME_TOOLS_SHARE * len(tools)
        )

    def _nearest(self, key: object, time: int) -> list[Candidate]:
        """Returns the first report at or after a run, and then the last before it."""
        if key not in self._groups:  # no mutation: it only saves time
            return []
        later, earlier = [], []
        for group in self._groups[key].values():
            after = bisect_left(group, time - _RUN_START_SLACK_MS, key=_TIME)
            if after < len(group) and _reaches(group[after], time):
                later.append(group[after])
            if after > 0 and _reaches(group[after - 1], time):
                earlier.append(group[after - 1])
        later.sort(key=_TIME)
        earlier.sort(key=_TIME)
        return later[:1] + earlier[-1:]

    def _measure(self, report: SizeReport, makeup: Makeup) -> Measure | None:
        ledger, row = self._ledger, self._runs.described_by(report)
        if row is None:
            return None
        family = ledger.families[ledger.model[row]]
        factor = int(ledger.requests.fixed[row]) / makeup.size(family)
        if not _LEAST_FACTOR < factor < _MOST_FACTOR:
            return None
        return Measure(int(ledger.session[row]), family, factor, bool(ledger.requests.trigger[row] != report.trigger))

    def _makeup_for_trigger(self, chat: Makeup, product: Product, trigger: int) -> Makeup:
        return self.makeup(program_named(product).prompts.prompt_for_trigger(chat.parts, trigger))


def _is_tool(part: Part) -> bool:
    return part.component == Component.SCHEMAS


def _reaches(candidate: Candidate, time: int) -> bool:
    return not candidate.per_run or abs(candidate.time // _SLOT_MS - time // _SLOT_MS) <= 1


def _as_seen_from(candidate: Candidate, session: int) -> Candidate:
    """Another session's run is not sure to be loaded with this one, unless an index describes it."""
    if candidate.per_run and candidate.measure and candidate.measure.session != session:
        return candidate._replace(measure=None)
    return candidate
