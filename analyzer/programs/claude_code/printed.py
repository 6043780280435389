"""What `claude -p` prints with `--output-format json` or `stream-json`.

A stream shows most replies, each with the output count from its start. A result has the true sums by model, and
since a resumed run can carry on the sums of the runs before it, all files of one session are read together.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from analyzer.model import limits
from analyzer.model.conversation import Conversation
from analyzer.model.errors import TokentrailError
from analyzer.model.records import COUNTERS, UNDATED, Kind, Request, RequestFlag, Trigger
from analyzer.programs.claude_code.billing import PROGRAM, running_totals
from analyzer.programs.claude_code.lines import PRINTED, Line, Message, Printed
from analyzer.programs.claude_code.thread import Thread
from analyzer.programs.reading.json_records import records
from analyzer.programs.reading.running_totals import in_pieces
from analyzer.programs.reading.source import Format, Found, Reading, Source
from analyzer.programs.reading.streams import DAMAGED_STREAM, head
from analyzer.programs.reading.times import epoch_ms
from analyzer.programs.usage import Usage, anthropic_usage
from analyzer.programs.usage.counters import MOST_SEARCHES, dollars
from analyzer.programs.usage.values import mapping

_Sums = dict[str, Counter[str]]
"""Counters by model."""

_SUMMED_COUNTERS = (*COUNTERS, "cache_write_1h", "web_searches")
_COST, _PER_DOLLAR = "cost", 10**9
"""The cost is summed with the counters, in billionths of a dollar."""
_SUM_FLAGS = RequestFlag.SIDE_CALL | RequestFlag.SUMMED
_OWN_EVENT = re.compile(
    rb'(?:\A[\s\[]*|\n)\{[^{]{0,2000}?"(?:subtype": ?"(?:init|hook_started)"|type": ?"result"|duration_api_ms")'
    rb'|\A[\s\[]*\{\s*"type": ?"(?:assistant|user)"[^\n]*"parent_tool_use_id":'
)
_SESSION = re.compile(rb'"session_id": ?"([^"]+)"')
_WINDOW_SUFFIX = re.compile(r"\[\w+\]$")
"""The sums name a model as it was asked for, such as claude-opus-4-7[1m]."""


class _Run:
    """The events up to one result."""

    def __init__(self, reading: Reading, session: str) -> None:
        self.session = session
        self.threads: dict[str | None, Thread] = {}
        """By the call that started the sub-agent. The main thread has none."""
        self.result: Printed | None = None
        self._reading = reading
        self._model = self._directory = ""
        self._first_time = self._latest_time = UNDATED
        self._on_plan = False
        self._main = self._thread(None)

    def _thread(self, call: str | None) -> Thread:
        if call not in self.threads:
            name, trigger = (f"agent-{call}", Trigger.SUBAGENT) if call else (self.session, Trigger.CHAT)
            thread = self.threads[call] = Thread(self._reading, name, trigger, {})
            thread.billing.flags, thread.billing.parent = RequestFlag.STAND_IN, self.session
            thread.conversation.directory = self._directory
        return self.threads[call]

    def read(self, event: Printed) -> None:
        self._latest_time = epoch_ms(event.timestamp or event.written_at) or self._latest_time
        self._first_time = self._first_time or self._latest_time
        if event.type == "result":
            self.result = event
            # Another program's result can look much the same, but has its usage elsewhere.
            if not (event.model_usage or "input_tokens" in mapping(event.usage)):
                self._reading.faults["unread_usage" if event.usage else "unknown_entry"] += 1
        elif event.subtype == "init":
            self._model = str(event.model or "")
            self._main.conversation.directory = self._directory = str(event.cwd or "")
        elif event.type == "rate_limit_event":
            # Only a subscription has these limits.
            self._on_plan = not mapping(event.rate_limit_info).get("isUsingOverage")
        elif type(event.message) is Message or event.subtype == "compact_boundary":
            line = Line(event.type, event.subtype, event.uuid, timestamp=self._latest_time, message=event.message)
            self._thread(event.parent_tool_use_id).read(line)

    @cached_property
    def stated_sums(self) -> _Sums:
        """Ask only once all events have been read. Early releases state only the main thread's sum."""
        if self.result is None:
            return {}
        by_model = running_totals(self.result.model_usage) or {
            self._main.billing.model or self._model: _counters(self._own_usage())
        }
        sums: _Sums = defaultdict(Counter)
        for model, counts in by_model.items():
            cost = dollars(mapping(mapping(self.result.model_usage).get(model)).get("costUSD"))
            sums[_WINDOW_SUFFIX.sub("", model)].update(counts | {_COST: round(cost * _PER_DOLLAR)})
        return sums

    def _own_usage(self) -> Usage:
        """The sum of this run's main thread, which is never carried on."""
        return anthropic_usage(mapping(self.result.usage if self.result else None))

    def carries_on(self, earlier: _Sums) -> bool:
        """Whether its sums hold all of these, on top of its own main thread."""
        stated, own = self.stated_sums, _counters(self._own_usage())
        surplus = sum(stated.values(), Counter[str]()) - sum(earlier.values(), Counter[str]())
        holds_each_model = all(counts <= stated.get(model, Counter()) for model, counts in earlier.items())
        return holds_each_model and all(surplus[name] >= own[name] for name in COUNTERS)

    def settle(self, earlier: _Sums) -> Iterator[Conversation]:
        """Adds what the stated sums, less the `earlier` ones, hold beyond the replies that were shown."""
        conversations = [thread.conversation for thread in self.threads.values()]
        for model, sums in self.stated_sums.items():
            self._add_missing(conversations, model, sums - earlier.get(model, Counter()))
        for conversation in conversations:
            conversation.started = self._first_time
            for request in conversation.requests:
                request.time = request.time or self._first_time
                if self._on_plan and request.tier != conversation.names.get("fast"):
                    request.flags |= RequestFlag.SUBSCRIPTION
            yield conversation

    def _name_in_replies(self, conversations: list[Conversation], model: str) -> str:
        """The sums have the name that was asked for. A cloud or a gateway can answer under another."""
        answered = {name for each in conversations for name in _answering_models(each)}
        stated = self.stated_sums.keys()
        if model in answered:
            return model
        others = sorted(answered - stated)
        if len(others) == 1 and len(stated - answered) == 1:
            return others[0]
        return next((name for name in others if name in model or model in name), model)

    def _add_missing(self, conversations: list[Conversation], model: str, sums: Counter[str]) -> None:
        name = self._name_in_replies(conversations, model)
        shown = [reply for conversation in conversations for reply in _replies(conversation, name)]
        missing = sums - sum((_counters(request) for request, _size in shown), Counter[str]())
        if shown:
            _share_output(shown, missing.pop("output", 0))
            last_reply, _size = shown[-1]
            last_reply.web_searches = min(last_reply.web_searches + missing.pop("web_searches", 0), MOST_SEARCHES)
        own = self._own_usage()
        holds_main_thread = not shown and all(
            sums[name] >= count for name, count in zip(COUNTERS, own.counters, strict=True)
        )
        if holds_main_thread:
            # Earlier releases split the writes by lifetime only for the main thread.
            missing["cache_write_1h"] = missing["cache_write_1h"] or own.cache_write_1h
        stated = sorted(self.stated_sums[model].items())
        cost, pieces = missing.pop(_COST, 0) / _PER_DOLLAR, list(in_pieces(missing))
        for number, piece in enumerate(pieces):
            usage = replace(Usage(region=own.region, tier=own.tier if holds_main_thread else ""), **piece)
            # The stated cost can check or price a request only if that is all of the model's usage.
            usage.cost = cost if not shown and len(pieces) == 1 else 0.0
            if any(usage.counters):
                identity = (self.session, model, stated, number)
                request = self._main.billing.request(identity, self._latest_time, usage, model, _SUM_FLAGS)
                self._main.conversation.request(request)


def _share_output(replies: list[tuple[Request, int]], tokens: int) -> None:
    """The longer a reply is, the more it gets."""
    size_left = sum(size for _request, size in replies)
    for request, size in replies:
        share = tokens * size // size_left
        request.output = min(request.output + share, limits.COUNTER_TOKENS - 1)
        tokens -= share
        size_left -= size


def _counters(counted: Usage | Request) -> Counter[str]:
    return Counter({name: getattr(counted, name) for name in _SUMMED_COUNTERS})


def _answering_models(conversation: Conversation) -> set[str]:
    names = list(conversation.names)
    unanswered = RequestFlag.FAILED | RequestFlag.SUMMED
    return {names[request.model] for request in conversation.requests if not request.flags & unanswered}


def _replies(conversation: Conversation, model: str) -> list[tuple[Request, int]]:
    """A model's answered requests, each with the size of its reply, which is at least 1."""
    conversation.count_texts()
    sizes = Counter[int]()
    for block in conversation.blocks:
        if block.kind in (Kind.ASSISTANT, Kind.THINKING, Kind.CALL):
            sizes[block.request] += block.size
    return [
        (request, sizes[index] + 1)
        for index, request in enumerate(conversation.requests)
        if request.model == conversation.names.get(model) and not request.flags & RequestFlag.FAILED
    ]


def _runs(reading: Reading, path: str) -> Iterator[_Run]:
    """A file can hold several runs, one after another or side by side."""
    running: dict[str, _Run] = {}
    for event in records(Path(path), PRINTED, reading.faults):
        session = event.session_id or ""
        if session not in running or running[session].result:
            running[session] = _Run(reading, session)
            yield running[session]
        running[session].read(event)


def _read(reading: Reading) -> Iterator[Found]:
    runs: list[_Run] = []
    try:
        for path in (reading.source.path, *reading.source.companions):
            runs += _runs(reading, path)
    finally:  # what was read before a file broke off is still good
        yield from _settled(runs)


def _settled(runs: list[_Run]) -> Iterator[Conversation]:
    latest: dict[str, _Sums] = {}
    results: set[str] = set()
    for run in sorted(runs, key=lambda run: sum(sums.total() for sums in run.stated_sums.values())):
        if run.result is None:
            yield from run.settle({})
        elif (result := repr(run.result)) not in results:
            results.add(result)
            earlier = latest.get(run.session, {})
            yield from run.settle(earlier if run.carries_on(earlier) else {})
            latest[run.session] = run.stated_sums


def _by_session(files: Sequence[Source]) -> Iterator[Source]:
    groups = defaultdict[object, list[Source]](list)
    for file in files:
        found = None
        with suppress(*DAMAGED_STREAM, TokentrailError):  # reported when the file is read
            found = _SESSION.search(head(Path(file.path), limits.MIB))
        groups[found[1] if found else file.path].append(file)
    for first, *others in groups.values():
        yield replace(first, companions=[other.path for other in others])


def _recognises(path: Path, start: bytes) -> bool:
    return (b'"session_id"' in start or b'"num_turns"' in start) and _OWN_EVENT.search(start) is not None


FORMAT = Format(f"{PROGRAM}-printed", _read, _recognises, plan=_by_session)
