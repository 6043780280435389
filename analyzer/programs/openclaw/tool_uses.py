"""Tool calls and results in a transcript, credited to the tool that they reached."""

import re

import msgspec

from analyzer.model.conversation import Conversation, digest
from analyzer.model.records import BlockFlag
from analyzer.programs.openclaw.entries import Details, InnerResult, Message, Piece, Pruned
from analyzer.programs.reading import script_calls

_TOOL_ID = re.compile(r"(?:mcp:(?P<server>[\w .@/-]{1,64}):|[\w-]+:(?:[^:]*:)?)?(?P<tool>[A-Za-z_][\w.-]{0,99})")
_encode = msgspec.json.Encoder().encode
_SOFT_TRIM_BYTES = 3150
"""A soft trim keeps 1,500 characters at each end, and adds a note."""
_CLEARED_BYTES = 40
_FAILED_STATUS = ("error", "failed", "timeout")
_OMITTED = re.compile(rb"\[Nested tool (in|out)put omitted")
_NOTICE_BYTES = 80
_LONGEST_INNER_RESULT_BYTES = 32_768


def reached_tool(name: str | None, arguments: object) -> tuple[str, str]:
    """A call's tool, and its server if the call names one.

    Tool Search's `tool_call` names the real tool in its arguments, bare or as <source>:<source name>:<tool>.
    """
    if name != "tool_call" or not isinstance(arguments, dict):
        return name or "unknown", ""
    named = arguments.get("id") or arguments.get("toolId") or arguments.get("name")
    # The model wrote it, so whatever is not shaped like a name is argument text, and is not kept.
    found = _TOOL_ID.fullmatch(named.strip()) if isinstance(named, str) else None
    return (found["tool"], found["server"] or "") if found else (name, "")


class ToolUses:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._calls: dict[object, int] = {}
        self._routed: dict[object, str] = {}
        """Calls made through Tool Search, with the tool that each reached."""
        self._failed_inside: set[object] = set()
        self._results: dict[str, tuple[int, int]] = {}
        """By call id and time, as a record of pruning names them: the block, and the bytes of its text."""
        self._scripts = script_calls.ScriptCalls(conversation)

    def call(self, piece: Piece, flags: int) -> None:
        call_id, (tool, server) = str(piece.id), reached_tool(piece.name, piece.arguments)
        if piece.name == "tool_call":
            self._routed[call_id] = tool
            if server:
                self._conversation.servers[tool] = server
        self._calls[call_id] = self._conversation.call(tool, _encode(piece.arguments), flags)

    def result(self, message: Message, text: bytes, media_tokens: int, flags: int) -> None:
        conversation, call_id = self._conversation, str(message.tool_call_id)
        identity = f"{call_id}:{message.timestamp}"
        call = self._calls.get(call_id, -1)
        if identity in self._results and (
            call < 0 or message.timestamp or conversation.blocks[call].flags & BlockFlag.COPY
        ):
            flags |= BlockFlag.COPY
        failed = bool(message.is_error) or call_id in self._failed_inside
        details = message.details
        if type(details) is Details:
            if call_id in self._routed and type(details.result) is InnerResult:
                failed, details = failed or _failed(details), details.result.details
            failed = failed or _failed(details)
        block = conversation.result(call, text, failed, media_tokens, flags, message.tool_name or "")
        self._results[identity] = block, len(text)
        if type(details) is Details and details.mcp_server and isinstance(details.mcp_server, str):
            conversation.servers[self._routed.get(call_id) or message.tool_name or ""] = details.mcp_server
        if self._scripts.waiting:
            self._scripts.share_output(block, None if message.tool_name == "wait" else call_id)

    def inner_call(self, message: Message) -> None:
        """A call made through Tool Search, which is already counted, or by a Code Mode script, which is not."""
        details, conversation = message.details, self._conversation
        if type(details) is not Details or not isinstance(details.tool_name, str):
            return
        parent = str(details.parent_tool_call_id)
        result = details.result if type(details.result) is InnerResult else InnerResult()
        failed = bool(details.is_error) or _failed(result.details)
        if type(result.details) is Details and isinstance(result.details.mcp_server, str):
            conversation.servers[details.tool_name] = result.details.mcp_server
        if parent in self._routed:
            self._failed_inside.update([parent] if failed else [])
            return
        copy = parent in self._calls and conversation.blocks[self._calls[parent]].flags & BlockFlag.COPY
        # A long input or result is replaced by a notice, which says nothing of whether two were the same.
        arguments, content, unique = bytes(details.input), bytes(result.content), b"%d" % len(conversation.blocks)
        arguments += unique if _OMITTED.search(arguments, 0, _NOTICE_BYTES) else b""
        if _OMITTED.search(content, 0, _NOTICE_BYTES):
            returned = script_calls.InnerResult(_LONGEST_INNER_RESULT_BYTES, digest(unique), failed)
        else:
            returned = script_calls.InnerResult(len(content), digest(content), failed)
        self._scripts.call(parent, details.tool_name, arguments, returned, copy)

    def prune(self, pruned: list[Pruned]) -> None:
        for item in pruned:
            block, size = self._results.get(item.key.removeprefix("tool:"), (0, 0))
            kept = _SOFT_TRIM_BYTES if item.mode == "soft" else _CLEARED_BYTES
            if size > kept:
                self._conversation.shorten(block, kept / size)


def _failed(details: object) -> bool:
    """Several releases leave `isError` unset on a failed read or a non-zero exit."""
    return type(details) is Details and (details.exit_code not in (None, 0, "0") or details.status in _FAILED_STATUS)
