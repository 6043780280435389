"""Puts pieces into a conversation's context as blocks, and pairs each result with its call."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from analyzer.model.conversation import Conversation
from analyzer.model.records import BlockFlag, Kind
from analyzer.programs.api.pieces import INSTRUCTION_KINDS, REPLY_KINDS, Piece
from analyzer.programs.api.prompts import Prompts


class Carried:
    def __init__(self, conversation: Conversation, prompts: Prompts) -> None:
        self._conversation = conversation
        self._prompts = prompts
        self.keys: list[int] = []
        """For each block, the key of the piece that it was last sent as; likewise its likeness and call id."""
        self.likenesses: list[int] = []
        self._call_ids: list[str] = []
        self._in_context: set[int] = set()
        self._unanswered: defaultdict[str, list[int]] = defaultdict(list)
        """The calls in the context that have no result there, by id. Ids can be empty, or used again."""
        self._unique_calls: dict[int, int] = {}
        self._results: dict[int, int] = {}
        """By the block of the call, its result as last sent."""
        self._shares: dict[int, float] = {}

    def earlier_call(self, piece: Piece) -> list[int]:
        """The block of this very call, if it has been in the context and is not there now."""
        block = self._unique_calls.get(piece.key)
        return [] if block is None or block in self._in_context else [block]

    def answers_call(self, piece: Piece) -> bool:
        return piece.kind == Kind.RESULT and bool(self._unanswered.get(piece.call_id))

    def rewind(self, length: int) -> list[int]:
        """Returns the blocks that left."""
        blocks, left = self._conversation.blocks, self._conversation.context[length:]
        self._conversation.rewind(length)
        self._in_context.difference_update(left)
        for block in reversed(left):
            if blocks[block].kind == Kind.CALL:
                self._settle(block)
            elif (call := blocks[block].call) in self._in_context:
                self._unanswered[self._call_ids[call]].insert(0, call)
        return left

    def restore(self, block: int, piece: Piece | None = None) -> None:
        """Puts back a block that had left, which is now sent as `piece`."""
        if block in self._in_context:
            return
        if piece is not None:
            self.keys[block], self.likenesses[block], self._call_ids[block] = piece.key, piece.likeness, piece.call_id
        self._conversation.arrange([block], len(self._conversation.context))
        self._note(block)

    def add(self, piece: Piece, flags: int = 0) -> None:
        conversation = self._conversation
        if piece.kind == Kind.CALL:
            block = conversation.call(piece.tool, piece.text, flags)
            if piece.unique:
                self._unique_calls[piece.key] = block
            if piece.server:
                conversation.servers[piece.tool] = piece.server
        elif piece.kind == Kind.RESULT:
            # A call has one result, however it is later cut or reworded.
            call = self._unanswered[piece.call_id][0] if self.answers_call(piece) else -1
            earlier = self._results.get(call)
            if earlier is not None and self._stands_for(earlier, piece):
                return self.restore(earlier, piece)
            flags = 0 if earlier is None else BlockFlag.COPY
            block = conversation.result(call, piece.text, piece.failed, piece.media, flags, piece.tool)
            if call >= 0:
                self._results[call] = block
        elif piece.kind in REPLY_KINDS:
            block = conversation.reply(piece.kind, piece.text, flags)
        elif piece.kind in INSTRUCTION_KINDS:
            block = conversation.inject(self._prompts.part(piece))
        else:
            block = conversation.incoming(piece.kind, piece.text, piece.media)
        self.keys.append(piece.key)
        self.likenesses.append(piece.likeness)
        self._call_ids.append(piece.call_id)
        return self._note(block)

    def copy_from(self, other: "Carried", blocks: Iterable[int]) -> None:
        """Starts the context with copies of another conversation's blocks, whose calls were counted there."""
        conversation, names = self._conversation, list(other._conversation.names)
        other._conversation.count_texts()
        copies: dict[int, int] = {}
        for block in blocks:
            old = other._conversation.blocks[block]
            copies[block] = conversation.add(
                replace(
                    old,
                    request=-1 if old.kind in REPLY_KINDS or old.kind == Kind.RESULT else 0,
                    flags=old.flags | BlockFlag.COPY,
                    tool=conversation.names[names[old.tool]],
                    label=conversation.names[names[old.label]],
                    call=copies.get(old.call, -1),
                    subject=0,
                )
            )
            self.keys.append(other.keys[block])
            self.likenesses.append(other.likenesses[block])
            self._call_ids.append(other._call_ids[block])
            self._note(copies[block])
        conversation.servers |= other._conversation.servers

    def _stands_for(self, result: int, piece: Piece) -> bool:
        """Whether the block can be sent again as this piece. A cut one keeps the density that the bill gave it."""
        if self.likenesses[result] == piece.likeness:
            return True
        self._conversation.count_texts()
        block = self._conversation.blocks[result]
        share = (self._prompts.count(piece.text) + piece.media) / max(block.size, 1)
        was_sent = 0 <= block.request < len(self._conversation.requests) - 1
        if not was_sent or block.flags & BlockFlag.MEDIA or share >= self._shares.get(result, 1):
            return False
        self._shares[result] = share
        self._conversation.shorten(result, share)
        return True

    def _note(self, block: int) -> None:
        """The block has been put at the end of the context."""
        blocks, context = self._conversation.blocks, self._conversation.context
        self._in_context.add(block)
        if blocks[block].kind == Kind.CALL:
            if len(context) > 1 and blocks[context[-2]].kind != Kind.CALL:
                self._unanswered.pop(self._call_ids[block], None)
            self._unanswered[self._call_ids[block]].append(block)
        elif blocks[block].call >= 0:
            self._settle(blocks[block].call)

    def _settle(self, call: int) -> None:
        waiting = self._unanswered.pop(self._call_ids[call], [])
        if rest := [other for other in waiting if other != call]:
            self._unanswered[self._call_ids[call]] = rest
