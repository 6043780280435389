"""The tools that a script called. The model is sent only the script and what it printed."""

from typing import NamedTuple

from analyzer.model.conversation import Conversation
from analyzer.model.records import Block, BlockFlag, Kind, Outcome

_BYTES_PER_TOKEN = 3
"""At least this much text makes a token, which caps the share that a small result can get."""


class InnerResult(NamedTuple):
    """What a tool gave back to the script."""

    size_bytes: int
    digest: int
    failed: bool


class ScriptCalls:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self.waiting: list[tuple[object, int, InnerResult]] = []
        """The script, block and result of each call whose script has not yet printed anything."""

    def call(self, script: object, tool: str, arguments: bytes, result: InnerResult, flags: int = 0) -> None:
        """Counts a use of the tool. It takes no room in the context."""
        conversation = self._conversation
        self.waiting.append((script, conversation.call(tool, arguments, BlockFlag.SHARE | flags), result))
        conversation.rewind(len(conversation.context) - 1)

    def share_output(self, output: int, script: object = None) -> None:
        """Splits the block `output` among the calls of a script, or of all, by their results' sizes. It is a guess."""
        conversation = self._conversation
        own = [(block, result) for caller, block, result in self.waiting if script in (None, caller)]
        self.waiting = [inner for inner in self.waiting if script not in (None, inner[0])]
        conversation.count_texts()
        outer = conversation.blocks[output]
        returned_bytes = max(sum(result.size_bytes for _block, result in own), 1)
        tokens_per_byte = min(outer.size / returned_bytes, 1 / _BYTES_PER_TOKEN)
        for block, result in own:
            call, size = conversation.blocks[block], int(tokens_per_byte * result.size_bytes)
            outer.size -= size
            share = Block(Kind.RESULT, call.request, size, tool=call.tool, digest=result.digest, call=block)
            share.flags = call.flags & (BlockFlag.SHARE | BlockFlag.COPY)
            share.subject, share.outcome = call.subject, Outcome.FAILED if result.failed else Outcome.OK
            conversation.add(share)
