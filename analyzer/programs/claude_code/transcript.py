"""A project log, sorted into the main agent's thread and those of its sub-agents.

A sub-agent's lines are in a file of their own, or inline with `isSidechain`, or nested in `progress` lines.
Of several copies of a request, the one in the conversation that started first is billed. So a conversation
that can hold copies is dated after whatever it may have copied.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from analyzer.model.errors import TokentrailError
from analyzer.model.records import COUNTERS, UNDATED, RequestFlag, StatedTotal, Trigger
from analyzer.programs.claude_code import model_calls
from analyzer.programs.claude_code.billing import PROGRAM, running_totals
from analyzer.programs.claude_code.landmarks import WINDOWS
from analyzer.programs.claude_code.lines import LINE, Line, Message, Progress
from analyzer.programs.claude_code.thread import Thread
from analyzer.programs.reading.file_log import holds_any
from analyzer.programs.reading.source import Format, Found, Reading
from analyzer.programs.reading.streams import DAMAGED_STREAM, head
from analyzer.programs.reading.times import epoch_ms
from analyzer.programs.usage.counters import dollars

_OWN_NAMES = (b'Uuid"', b'"sessionId"', b'"isSidechain"', b'"file-history-snapshot"')
# Only a line's own keys tell: the same words can be in any log's tool arguments.
_OWN_LINE = re.compile(
    rb'(?:\A[\s\[]*|\n)\{[^{]{0,2000}?(?:"(?:parentUuid|leafUuid|isSidechain)":|"type": ?"(?:user|assistant'
    rb'|queue-operation|file-history-snapshot|permission-mode|last-prompt|api-request-route)")'
)
_ABOUT_A_REQUEST = ("api-request", "api-request-shape", "api-request-blob")
_LOGIN = "login"
"""The credential of a claude.ai subscription."""
_CREDENTIAL = re.compile(rb'"credential": ?"(\w+)"')
_FIRST_LINES_BYTES = 1 << 10


class _Log:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._compactions = model_calls.compactions(reading.source.companions)
        self._model_calls = model_calls.ModelCalls()
        self._plan_flag = RequestFlag.SUBSCRIPTION if _parent_has_login(reading.path) else 0
        self._found: list[Found] = []
        self._main = self._thread(reading.path.name.partition(".")[0], Trigger.CHAT)
        self._agents: dict[tuple[str, bool], Thread] = {}
        """By name, and whether it is nested in progress lines."""
        self._session: str | None = None
        self._latest_time: object = None
        self._inline: dict[object, str] = {}
        """The sub-agent of each line that names none."""
        self._latest_inline = ""

    def read(self) -> Iterator[Found]:
        """Yields each conversation as it begins, so that what was read before a file broke off is kept."""
        for line in self._reading.records(LINE):
            self._sort(line)
            if self._found:
                yield from self._found
                self._found.clear()
        for thread in (self._main, *self._agents.values()):
            thread.add_compaction_call()

    def _sort(self, line: Line) -> None:
        self._latest_time = line.timestamp or self._latest_time
        if line.type in _ABOUT_A_REQUEST:
            thread = self._agent(line.agent_id, line) if line.agent_id else self._main
            thread.instructions.request_line(line)
        elif line.agent_id == model_calls.AGENT:
            self._model_call(line)
        elif line.is_sidechain:
            self._sidechain(line)
        elif line.uuid or type(line.message) is Message:
            self._main_line(line)
        elif line.type == "api-request-route":
            self._plan_flag = self._main.billing.flags = RequestFlag.SUBSCRIPTION if line.credential == _LOGIN else 0
        elif line.type == "cost-state":
            self._running_total(line)
        if type(line.data) is Progress and type(line.data.message) is Line:
            self._nested(line, line.data, line.data.message)

    def _thread(self, name: str, trigger: int) -> Thread:
        thread = Thread(self._reading, name, trigger, self._compactions)
        thread.billing.flags = self._plan_flag
        self._found.append(thread.conversation)
        return thread

    def _main_line(self, line: Line) -> None:
        """A resume or fork begins with its parent's lines, under the parent's id or marked as forked."""
        conversation = self._main.conversation
        if line.session_id != self._session and line.session_id:
            self._session = conversation.id = line.session_id
            conversation.started = UNDATED
        if (line.forked_from or conversation.started == UNDATED) and (time := epoch_ms(line.timestamp)):
            conversation.started = time + bool(line.forked_from)
        self._main.read(line)

    def _agent(self, name: str, line: Line, nested: bool = False) -> Thread:
        if (name, nested) not in self._agents:
            thread = self._agents[name, nested] = self._thread(f"agent-{name}", Trigger.SUBAGENT)
            thread.billing.parent = line.session_id or ""
        return self._agents[name, nested]

    def _sidechain(self, line: Line) -> None:
        name = line.agent_id
        if not name:
            carried_on = "" if line.parent_uuid is None else self._inline.get(line.parent_uuid, self._latest_inline)
            name = carried_on or line.uuid or self._main.conversation.id
            self._inline[line.uuid] = self._latest_inline = name
        thread = self._agent(name, line)
        thread.read(line)
        # A side question repeats its parent's lines, with their times, before its own prompt.
        thread.conversation.started = thread.asked or thread.conversation.started or epoch_ms(line.timestamp)

    def _nested(self, outer: Line, progress: Progress, line: Line) -> None:
        """These lines are written while a reply streams, so the sub-agent's own file has the fuller counts."""
        if type(line.message) is Message:
            thread = self._agent(progress.agent_id or outer.parent_call or "nested", outer, nested=True)
            line.timestamp, line.cwd = line.timestamp or outer.timestamp, outer.cwd
            thread.read(line)
            if time := epoch_ms(outer.timestamp or line.timestamp):
                thread.conversation.started = time + 1

    def _model_call(self, line: Line) -> None:
        """Here a call has no context. A compaction is also read with its transcript, and that copy is billed."""
        call = self._model_calls.read(line)
        if call:
            conversation, flags = self._main.conversation, call.flags | RequestFlag.SIDE_CALL
            conversation.id, conversation.started = line.session_id or conversation.id, call.time
            conversation.directory = conversation.directory or str(line.cwd or "")
            conversation.request(self._main.billing.request(call.identity, call.time, call.usage, call.model, flags))

    def _running_total(self, line: Line) -> None:
        """The line has no time of its own. Its cost is no check where Claude Code had to guess a price."""
        if line.has_unknown_model_cost:
            return
        tokens = sum(sums[name] for sums in running_totals(line.model_usage).values() for name in COUNTERS)
        session, since = line.session_id or self._main.conversation.id, epoch_ms(line.start_time)
        self._found.append(StatedTotal(session, since, epoch_ms(self._latest_time), dollars(line.total_cost), tokens))


def _parent_has_login(log: Path) -> bool:
    """A sub-agent's file does not name the credential, but its session's begins with it."""
    if "subagents" in log.parts:
        with suppress(*DAMAGED_STREAM, TokentrailError):
            start = head(Path(f"{model_calls.session_folder(str(log))}.jsonl"), _FIRST_LINES_BYTES)
            return (found := _CREDENTIAL.search(start)) is not None and found[1].decode() == _LOGIN
    return False


def _recognises(path: Path, start: bytes) -> bool:
    return holds_any(start, _OWN_NAMES) and _OWN_LINE.search(start) is not None


FORMAT = Format(
    PROGRAM,
    lambda reading: _Log(reading).read(),
    _recognises,
    in_time_order=True,
    plan=model_calls.with_model_calls,
    windows=WINDOWS,
)
