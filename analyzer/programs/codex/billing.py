"""Pairs each reply with its usage, which is logged on a line of its own."""

from msgspec.structs import asdict, astuple

from analyzer.model.conversation import Conversation, request_key, whole_number
from analyzer.model.names import printable
from analyzer.model.records import Kind, Request, RequestFlag
from analyzer.programs.codex.instructions import Instructions
from analyzer.programs.codex.lines import Info, Limits, Line, Payload, Usage, usage_mark
from analyzer.programs.reading.running_totals import running_count
from analyzer.programs.reading.source import Reading
from analyzer.programs.reading.times import epoch_ms
from analyzer.programs.usage import Usage as Decoded
from analyzer.programs.usage import openai_usage
from analyzer.programs.usage.values import mapping

PROGRAM = "codex"
VENDOR = "openai"

_PLAN_PROVIDER = "openai-codex"


class Billing:
    def __init__(self, reading: Reading, conversation: Conversation, instructions: Instructions) -> None:
        self.provider = VENDOR
        self.flags = 0
        """RequestFlags that the next request gets."""
        self._conversation, self._instructions = conversation, instructions
        self._faults = reading.faults
        self._model = ""
        self._tier: object = None
        self._on_plan = False
        self._marks: set[str] = set()
        self._total = [0] * len(Usage.__struct_fields__)
        self._unpaired: tuple[str, tuple[int, ...]] | None = None
        """Recent releases log each usage twice, on two kinds of line."""
        self._replay_sized = 0
        self._waiting: Request | None = None
        self._turn_has_reply = self._usage_comes_first = False

    def turn_context(self, context: Payload) -> None:
        self._model = str(context.model or self._model)
        self._tier = context.service_tier or self._tier

    def settings_applied(self, event: Payload) -> None:
        """The event has all of a thread's settings, which hold until the next. The standard tier may be left out."""
        settings = mapping(event.thread_settings)
        self._model = str(settings.get("model") or self._model)
        self.provider = str(settings.get("model_provider_id") or self.provider)
        self._tier = settings.get("service_tier")

    def new_turn(self) -> None:
        self._waiting = None
        self._turn_has_reply = self._usage_comes_first = False

    def replying(self, line: Line, anew: bool) -> Request:
        """The request that an item of a reply belongs to. With `anew`, the last reply is over, even if unbilled."""
        self._turn_has_reply = True
        if not self._usage_comes_first and (self._waiting is None or anew):
            self._waiting = self._request(line)
        return self._conversation.requests[-1]

    def _request(self, line: Line) -> Request:
        conversation = self._conversation
        key = request_key(PROGRAM, conversation.id, len(conversation.requests), line.timestamp)
        time = epoch_ms(line.timestamp, self._faults)
        request = Request(key, time, conversation.names[self._model], 0, flags=self.flags)
        request.report = self._instructions.close_opening()
        self._set_route(request)
        conversation.request(request)
        self.flags = 0
        return request

    def _set_route(self, request: Request) -> None:
        request.provider = self._conversation.names[_PLAN_PROVIDER if self._on_plan else self.provider]
        request.flags &= ~RequestFlag.SUBSCRIPTION
        request.flags |= RequestFlag.SUBSCRIPTION if self._on_plan else 0

    def usage(self, line: Line, replayed: bool) -> None:
        mark, payload = usage_mark(line), line.payload
        if mark is None or mark in self._marks:
            return
        self._marks.add(mark)
        usage = self._decoded(payload)
        if replayed:
            self._size_replayed_thinking(usage.reasoning)
        if replayed or not any(usage.counters):
            return
        if self._unpaired and self._unpaired[0] != line.type and self._unpaired[1] == usage.counters:
            self._unpaired = None
        else:
            self._unpaired = line.type, usage.counters
            self._bill(line, mark, usage)
        self._describe_latest(payload)

    def _decoded(self, payload: Payload) -> Decoded:
        counts = payload.usage
        if type(payload.info) is Info:
            limits, conversation = payload.rate_limits, self._conversation
            # Only a ChatGPT login has a plan's limits.
            has_limits = type(limits) is Limits and bool(limits.plan_type or limits.primary)
            self._on_plan = has_limits and self.provider == VENDOR
            conversation.window = whole_number(payload.info.model_context_window) or conversation.window
            counts = self._advance(payload.info)
        tier = payload.service_tier or self._tier
        usage = openai_usage(asdict(counts) if type(counts) is Usage else {}, "priority" if tier == "fast" else tier)
        self._faults["bad_counter"] += usage.faulty
        return usage

    def _bill(self, line: Line, mark: str, usage: Decoded) -> None:
        conversation = self._conversation
        # Early releases log the usage before the reply's items.
        self._usage_comes_first |= not self._turn_has_reply
        request, self._waiting = self._waiting or self._request(line), None
        request.key = request_key(PROGRAM, conversation.id, mark)
        usage.fill(request, conversation.names)

    def _describe_latest(self, payload: Payload) -> None:
        """One kind of usage line has the plan, and the other has the response's id and the model that answered."""
        conversation = self._conversation
        self._set_route(conversation.requests[-1])
        if payload.response_id:
            conversation.response_ids[-1] = printable(payload.response_id)
        if payload.model:
            conversation.requests[-1].model = conversation.names[str(payload.model)]

    def _size_replayed_thinking(self, reasoning: int) -> None:
        """The parent paid for it as output, but the fork carries it in its prompt."""
        self._conversation.count_texts()
        blocks = self._conversation.blocks
        for block in blocks[self._replay_sized :]:
            if block.kind == Kind.THINKING and not block.size:
                block.size, reasoning = reasoning, 0
        self._replay_sized = len(blocks)

    def _advance(self, info: Info) -> Usage:
        """The request's own counts, or else what it added to the running total."""
        before, total = self._total, info.total_token_usage
        if type(total) is Usage:
            self._total = [running_count(count) or 0 for count in astuple(total)]
        if type(info.last_token_usage) is Usage:
            return info.last_token_usage
        if self._total[0] < before[0]:  # the count began again
            return Usage(*self._total)
        return Usage(*(now - then for now, then in zip(self._total, before, strict=True)))
