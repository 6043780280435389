"""A transcript's entries, from whichever store, as one conversation."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from msgspec import UNSET

from analyzer.model.conversation import Conversation
from analyzer.model.records import COUNTERS, UNDATED, Block, BlockFlag, Kind, Request, RequestFlag, SessionNote, Trigger
from analyzer.programs.openclaw.entries import (
    ENTRY,
    Content,
    CustomData,
    Entry,
    Marks,
    Message,
    Piece,
    Provenance,
    Transport,
    Usage,
)
from analyzer.programs.openclaw.landmarks import WINDOWS
from analyzer.programs.openclaw.layout import agent_of, session_name
from analyzer.programs.openclaw.tool_uses import ToolUses
from analyzer.programs.openclaw.triggers import channel_name, is_acknowledgement, turn_origin
from analyzer.programs.openclaw.usage import is_delivery_note, request_of, side_call
from analyzer.programs.reading.branches import Branches
from analyzer.programs.reading.media import media_tokens
from analyzer.programs.reading.source import Format, Found, Reading
from analyzer.programs.reading.times import epoch_ms

_NOT_SENT = frozenset({"thinking_level_change", "label", "session_info", "info"})  # the last, in an export
_RUNTIME_NOTE_TOKENS, _LARGEST_RUNTIME_NOTE_TOKENS = 80, 400
_BARE_ACKNOWLEDGEMENT_CHARS = 16
"""In a chat, only a reply this short can be the word that says there is nothing to report."""
_HEADER = re.compile(rb'"type": ?"session"')
_MESSAGE = re.compile(rb'"type": ?"message"')
_OWN_KEYS = re.compile(rb'"(parentId|stopReason|toolCallId|cacheRead)":|"timestamp": ?\d{13}\s*\}')
_OPENS_WITH_MESSAGE = re.compile(
    rb'^\{\s*(?:"(?:type|id|parentId|timestamp)": ?(?:"[^"]*"|null|\d+),\s*)*"message": ?\{\s*"(?:role|content|api)"'
)
_OTHERS_KEYS = re.compile(rb'"type": ?"(user|assistant)"|"(uuid|sessionId)":')  # Claude Code's
_WRAPS_MESSAGE = re.compile(rb'"message": ?\{')


class _Transcript:
    def __init__(self, reading: Reading, conversation: Conversation) -> None:
        self.conversation = conversation
        self.job_ids: dict[str, str] = {}
        self._faults = reading.faults
        self._branches = Branches(conversation)
        self._tools = ToolUses(conversation)
        self._requests: dict[int, int] = {}
        self._model = self._provider = ""
        self._flags = 0
        """RequestFlags that the next request gets."""
        self._turn_request = self._turn_block = 0
        self._run: object = None
        """The id of the latest request's run, which is logged from 2026.9."""
        self._run_is_over = False
        self._logs_runtime_note = False
        self._is_wake = self._reported_nothing = False
        self._detour: tuple[object, object] | None = None
        """Where the two differ: the entry that the next will name as its parent, and the one it really follows."""

    def read(self, entries: Iterable[Entry]) -> Entry | None:
        """Stops at the header of another session, as in logs that were joined into one file, and returns it."""
        branches = self._branches
        for entry in entries:
            if entry.type == "session":
                if self.conversation.requests and entry.id and str(entry.id) != self.conversation.id:
                    return entry
                self._header(entry)
                branches.close(None)
                continue
            parent = self._true_parent(entry) if entry.append_mode or self._detour else entry.parent_id
            if parent != branches.tip and parent is not UNSET:
                branches.move_to(parent)
            if type(entry.message) is Message and entry.type in ("message", ""):
                self._message(entry, entry.message)
            else:
                self._other(entry)
            branches.close(entry.id)
        return None

    def _true_parent(self, entry: Entry) -> object:
        """Entries appended on the side are in the chain, but are sent only once a leaf entry chooses them."""
        named, followed = self._detour or (UNSET, self._branches.tip)
        is_aside = entry.append_mode == "side"
        self._detour = (entry.id, followed) if is_aside else None
        return followed if entry.parent_id is UNSET or (entry.parent_id == named and not is_aside) else entry.parent_id

    def _header(self, entry: Entry) -> None:
        if self.conversation.started == UNDATED:
            self.conversation.id = str(entry.id or self.conversation.id)
            self.conversation.started = epoch_ms(entry.timestamp)
        if isinstance(entry.cwd, str):
            self.conversation.directory = entry.cwd
        self._choose_model(entry)

    def _choose_model(self, entry: Entry) -> None:
        if isinstance(entry.model_id, str):
            self._model, self._provider = entry.model_id, str(entry.provider or "")

    def _other(self, entry: Entry) -> None:
        conversation = self.conversation
        if entry.type == "custom":
            if entry.custom_type == "openclaw.cache-ttl":
                self._flags |= RequestFlag.MAY_PRUNE
                if type(entry.data) is CustomData and entry.data.pruned_tool_results:
                    self._tools.prune(entry.data.pruned_tool_results)
        elif entry.type == "custom_message":
            self._note(entry.custom_type, entry.content)
        elif entry.type == "compaction":
            self._side_call(entry.usage, entry.summary, entry.timestamp, RequestFlag.COMPACTION)
            summary = conversation.incoming(Kind.SUMMARY, str(entry.summary or "").encode())
            self._flags |= RequestFlag.AFTER_SUMMARY
            self._branches.restart([summary], entry.first_kept_entry_id, entry.first_kept_entry_index)
        elif entry.type == "reset":
            self._branches.restart([], entry.first_kept_entry_id, None)
            conversation.arrange([at for at in conversation.context if conversation.blocks[at].kind != Kind.NOTE])
            self._branches.seal()
        elif entry.type == "branch_summary":
            self._side_call(entry.usage, entry.summary, entry.timestamp)
            conversation.incoming(Kind.NOTE, str(entry.summary or "").encode())
        elif entry.type == "leaf":
            self._branches.move_to(entry.target_id)
            self._detour = entry.append_parent_id, entry.id
        elif entry.type == "model_change":
            self._choose_model(entry)
        elif entry.type not in _NOT_SENT:
            has_usage = type(entry.usage) is Usage or (type(entry.message) is Message and entry.message.usage)
            self._faults["unread_usage" if has_usage else "unknown_entry"] += 1

    def _side_call(self, usage: object, identity: object, time: object, flags: int = 0) -> None:
        """`identity` has to be the same in a rewritten copy, whose entry has a new id and time."""
        if type(usage) is not Usage:
            return
        conversation = self.conversation
        request = side_call(usage, identity, epoch_ms(time, self._faults), flags, conversation)
        if request.key not in self._requests and any(getattr(request, counter) for counter in COUNTERS):
            self._requests[request.key] = len(conversation.requests)
            conversation.request(request)

    def _note(self, custom_type: object, content: Content) -> None:
        self._logs_runtime_note |= custom_type == "openclaw.runtime-context"
        self.conversation.incoming(Kind.NOTE, *_text(content))

    def _message(self, entry: Entry, message: Message) -> None:
        role, flags = message.role, BlockFlag.PLACEHOLDER if entry.evicted_content else 0
        if role == "assistant":
            self._assistant(entry, message, flags)
        elif role == "toolResult":
            text, media = _text(message.content)
            self._tools.result(message, text, media, flags)
            if message.usage:
                identity = (message.tool_call_id, message.timestamp)
                self._side_call(message.usage, identity, message.timestamp or entry.timestamp, RequestFlag.SUMMED)
        elif message.custom_type == "openclaw.nested-tool.v1":
            self._tools.inner_call(message)
        elif message.exclude_from_context:
            pass
        elif role == "user":
            self._user(entry, message, flags)
        elif role == "bashExecution":
            self.conversation.incoming(Kind.USER, f"{message.command}\n{message.output}".encode())
        else:
            self._note(message.custom_type, message.content or str(message.summary or ""))

    def _user(self, entry: Entry, message: Message, flags: int) -> None:
        text, media = _text(message.content)
        source_tool = message.provenance.source_tool if type(message.provenance) is Provenance else None
        # All direct chats share one session by default, and the index names only the channel that was used last.
        transport = message.marks.transport if type(message.marks) is Marks else None
        origin = turn_origin(text, source_tool, channel_name(transport.channel) if type(transport) is Transport else "")
        self._begin_task(epoch_ms(message.timestamp or entry.timestamp), origin.trigger, origin.job, origin.channel)
        self._logs_runtime_note = False
        if origin.job_id:
            self.job_ids[origin.job] = origin.job_id
        self.conversation.incoming(Kind.USER, text, media, flags)

    def _begin_task(self, time: int, trigger: int, job: str = "", channel: str = "") -> None:
        if self._reported_nothing:
            self._idle_turn(is_heartbeat=False)
        self._is_wake, self._reported_nothing = trigger != Trigger.CHAT, False
        self.conversation.begin_task(time, trigger, job, channel)
        self._turn_request, self._turn_block = len(self.conversation.requests), len(self.conversation.blocks)
        self._run_is_over = False

    def _assistant(self, entry: Entry, message: Message, flags: int) -> None:
        conversation = self.conversation
        usage = message.usage or entry.usage
        time = epoch_ms(message.timestamp, self._faults) or epoch_ms(entry.timestamp)
        model, provider = message.model or self._model, message.provider or self._provider
        request = request_of(message, usage if type(usage) is Usage else Usage(), time, model, provider, conversation)
        if is_delivery_note(message) or (
            message.api == "cli" and message.stop_reason != "toolUse" and self._is_echo(request)
        ):
            conversation.incoming(Kind.NOTE, _text(message.content)[0], flags=BlockFlag.PASSING)
            return
        index = self._requests.setdefault(request.key, len(conversation.requests))
        if index < len(conversation.requests):
            conversation.author, flags = index, flags | BlockFlag.COPY
        else:
            self._request(entry, message, request)
        self._reply(message, flags | (BlockFlag.PASSING if request.flags & RequestFlag.FAILED else 0))

    def _is_echo(self, request: Request) -> bool:
        """A turn that has a request already gets no second one from a CLI record. Of two such, the fuller stands."""
        earlier = self.conversation.requests[self._turn_request :]
        if len(earlier) == 1 and earlier[0].flags & RequestFlag.MIRROR:
            self.conversation.mend_counters(request)
            if _billed(request) > _billed(earlier[0]):
                for name in (*COUNTERS, "cache_write_1h"):
                    setattr(earlier[0], name, getattr(request, name))
            return True
        return any(map(_billed, earlier))

    def _request(self, entry: Entry, message: Message, request: Request) -> None:
        conversation = self.conversation
        run = message.marks.run_id if type(message.marks) is Marks else None
        if self._run_is_over and (run != self._run or self._follows_note()):
            # A run with no user message, such as a sub-agent reporting back.
            self._begin_task(request.time, Trigger.EVENT)
        self._run = run
        if self._flags:
            request.flags |= self._flags
            self._flags &= ~RequestFlag.AFTER_SUMMARY
        if message.stop_reason != "toolUse":
            request.ended = epoch_ms(entry.timestamp)
        self._run_is_over = message.stop_reason == "stop" and not request.flags & RequestFlag.MIRROR
        response_id = message.response_id if isinstance(message.response_id, str) else ""
        if not run or self._logs_runtime_note:
            conversation.request(request, response_id)
            return
        # From 2026.9 each prompt ends with a runtime note, which is logged only on the Responses API.
        # Where the provider is asked to cache, that note is all that is sent uncached.
        note = Block(Kind.NOTE, len(conversation.requests), _RUNTIME_NOTE_TOKENS, BlockFlag.UNLOGGED)
        conversation.add(note)
        conversation.request(request, response_id)
        conversation.rewind(len(conversation.context) - 1)
        if request.cache_write and request.input < _LARGEST_RUNTIME_NOTE_TOKENS:
            note.size = request.input

    def _follows_note(self) -> bool:
        return bool(self.conversation.context) and self.conversation.blocks[-1].kind == Kind.NOTE

    def _reply(self, message: Message, flags: int) -> None:
        conversation, content = self.conversation, message.content
        for piece in content if type(content) is list else [content]:
            if type(piece) is not Piece:
                piece = Piece("text", piece) if isinstance(piece, str) else Piece()
            if piece.type == "toolCall":
                self._tools.call(piece, flags)
                if piece.name == "heartbeat_respond" and isinstance(piece.arguments, dict):
                    self._reported_nothing = piece.arguments.get("notify") not in (True, "true")
            elif piece.type == "thinking":
                conversation.reply(Kind.THINKING, (piece.thinking or "").encode(), flags)
            elif piece.text:
                conversation.reply(Kind.ASSISTANT, piece.text.encode(), flags)
                if (self._is_wake or len(piece.text) < _BARE_ACKNOWLEDGEMENT_CHARS) and is_acknowledgement(piece.text):
                    self._idle_turn(piece.text.strip() == "HEARTBEAT_OK")

    def _idle_turn(self, is_heartbeat: bool) -> None:
        """The reply also gives away a heartbeat whose prompt the user has reworded."""
        for block in self.conversation.blocks[self._turn_block :]:
            block.flags |= BlockFlag.PASSING
        for request in self.conversation.requests[self._turn_request :]:
            if is_heartbeat and request.trigger == Trigger.CHAT:
                request.trigger = Trigger.HEARTBEAT


def _billed(request: Request) -> int:
    return request.input + request.output + request.cache_read + request.cache_write


def _text(content: Content) -> tuple[bytes, int]:
    """A message's text, and the tokens of its images."""
    if isinstance(content, str):
        return content.encode(), 0
    if type(content) is list and len(content) == 1 and type(only := content[0]) is Piece and only.text is not None:
        return only.text.encode(), 0
    texts, media = [], 0
    for piece in content if isinstance(content, list) else [content]:
        if isinstance(piece, str):
            texts.append(piece)
        elif piece is None:
            continue
        elif piece.text is not None:
            texts.append(piece.text)
        elif piece.type in ("image", "document"):
            media += media_tokens(piece.data)
    return "\n".join(texts).encode(), media


def read_entries(reading: Reading, entries: Iterable[Entry], session: str, agent: str) -> Iterator[Found]:
    """`session` is the id to use if there is no header."""
    remaining, opening = iter(entries), list[Entry]()
    while True:
        conversation = reading.conversation("openclaw")
        conversation.id, conversation.agent = session, agent
        transcript = _Transcript(reading, conversation)
        # What was read before a file broke off is still good.
        yield conversation
        next_header = transcript.read(chain(opening, remaining))
        for job, job_id in transcript.job_ids.items():
            yield SessionNote(conversation.id, job=job, job_id=job_id)
        if next_header is None:
            return
        opening = [next_header]


def _read(reading: Reading) -> Iterator[Found]:
    entries = reading.records(ENTRY)
    return read_entries(reading, entries, session_name(reading.path), agent_of(reading.path))


def _recognises(path: Path, head: bytes) -> bool:
    if _HEADER.search(head) or (_OPENS_WITH_MESSAGE.match(head) and not _OTHERS_KEYS.search(head)):
        return True
    return bool(_MESSAGE.search(head) and _WRAPS_MESSAGE.search(head) and _OWN_KEYS.search(head))


FORMAT = Format("openclaw", _read, _recognises, in_time_order=True, windows=WINDOWS)
