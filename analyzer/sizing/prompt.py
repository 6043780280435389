"""The state of one conversation's prompt while it is sized, and the changes that its log records."""

from analyzer.model.conversation import Conversation
from analyzer.model.families import Family
from analyzer.model.records import BlockFlag, Component, Kind, Part, Request, RequestFlag
from analyzer.sizing.context import Context
from analyzer.sizing.expected import Expected
from analyzer.sizing.guesses import Guesses

LATE_COMPACTION_TOKENS = 2000
"""A compaction that removes more than this must show in the bill. If it does not, it has yet to take effect."""
_LATE_COMPACTION_NEW_SHARE = 0.5
"""New blocks of over this share of what a compaction removed could be why the bill did not fall."""
_LEAST_HISTORY_SHARE = 0.1
"""If the bill leaves the history less than this share of its size, the fixed prompt must have shrunk too."""
_LEAST_SCALE, _MOST_SCALE = 0.5, 2
"""Billed tokens per unit of size. Sizes are whole numbers, so their unit has to stay near one token."""
PROVIDER_BOUND = frozenset({Kind.THINKING, Kind.NOTE})
"""Blocks of these kinds may be sent only to the provider that they were made for."""
_DROPPABLE = BlockFlag.PASSING | BlockFlag.MEDIA


def part_tokens(part: Part, family: Family) -> float:
    """Returns the size of a part of a fixed prompt in the provider's tokens."""
    ratio: float = family.ratio_for(part.component == Component.SCHEMAS, part.non_ascii)
    return part.tokens * ratio


def is_whole(parts: tuple[Part, ...]) -> bool:
    """Tells whether the log holds all of a fixed prompt. If not, one part with no size stands for the rest."""
    return all(part.tokens or part.counted for part in parts)


class Prompt:
    """The billed prompt is always `fixed + scale * context.total`."""

    def __init__(self, conversation: Conversation, expected: Expected, guesses: Guesses) -> None:
        self.conversation = conversation
        self.blocks = conversation.blocks
        self.families = expected.families
        """The family of each model, by the index of its name."""
        self.sizes = expected.sizes.copy()
        """Each block's content in the provider's tokens: expected until it is first sent, then reconciled."""
        self.measured = expected.measured
        self.framing = [0.0] * len(self.sizes)
        self.unexplained: dict[int, int] = {}
        self.context = Context()
        self.fixed = 0
        self.scale = 1.0
        self.last = conversation.requests[0]
        """The latest request that was sized. Until there is one, `last_billed` is 0."""
        self.last_billed = 0
        self.guesses = guesses
        self.fixed_by_run: dict[tuple[int, str], int] = {}
        """The latest fixed prompt for each trigger and model family. A heartbeat gets other tools than a chat."""
        self.drops_thinking = False
        """The runtime does not send thinking back, even within a task."""
        self.overdue: set[int] = set()
        """Blocks that the log says have left, but that are still billed."""
        self._overdue_summaries: list[int] = []
        self.droppable: list[int] = []
        """Blocks of the kinds that runtimes drop with no record."""
        self._whole_reports = {number for number, report in enumerate(conversation.reports) if is_whole(report.parts)}
        self._carried_at: dict[int, int] = {}
        """The size in `context` of each block that has been sent, or 0 if it was dropped."""

    @property
    def history(self) -> float:
        """The billed tokens of the blocks that are placed."""
        return self.scale * self.context.total

    def tokens_of(self, block: int) -> float:
        """Returns the billed tokens of a block, or 0 if it is not carried."""
        return self.scale * self.context.size_of(block)

    def is_counted(self, request: Request) -> bool:
        """Tells whether the log holds all that stands before a request's blocks. A lead-in has unread history there."""
        return request.report in self._whole_reports and not request.flags & RequestFlag.LEAD_IN

    def counted_fixed(self, request: Request) -> float:
        """Returns the expected size of a fixed prompt that the log holds."""
        family, parts = self.families[request.model], self.conversation.reports[request.report].parts
        has_tools = any(part.component == Component.SCHEMAS for part in parts)
        return sum(part_tokens(part, family) for part in parts) + family.preamble * has_tools

    def follow_log(self, index: int, billed: int) -> list[int]:
        """Applies the recorded changes before a request. Returns the new blocks at its end, not yet placed."""
        conversation, context = self.conversation, self.context
        context.request = index
        added = conversation.added[index]
        if index in conversation.removed:
            added = self._rearrange(set(conversation.removed[index]), added, billed)
        if index in conversation.shortened:
            shares = conversation.shortened[index].items()
            sizes = {block: self._units(self.sizes[block] * share) for block, share in shares}
            self.resize({block: size for block, size in sizes.items() if size < context.size_of(block)})
        return added

    def _units(self, tokens: float) -> int:
        """Returns the size in `context` of a block that no growth measures. One token stands for its framing."""
        return round(tokens / self.scale) + 1

    def _rearrange(self, removed: set[int], added: list[int], billed: int) -> list[int]:
        """Takes out the removed blocks, and places the added ones up to the last that was sent before."""
        context, carried_at = self.context, self._carried_at
        leaving = removed.difference(added)
        new = [block for block in added if block not in carried_at]
        if billed >= self.last_billed and self._is_large_compaction(leaving, new):
            self.overdue |= leaving
            self._overdue_summaries = [block for block in new if self.blocks[block].kind == Kind.SUMMARY]
            return [block for block in new if self.blocks[block].kind != Kind.SUMMARY]
        old = len(added)
        while old and added[old - 1] not in carried_at:
            old -= 1
        for block in added[:old]:
            if block not in carried_at:
                carried_at[block] = self._units(self.sizes[block])
        start = context.first_of(removed)
        tail = [block for block in context.blocks[start:] if block not in removed] + added[:old]
        context.rewrite(start, [(block, carried_at[block]) for block in tail if carried_at[block]])
        return added[old:]

    def _is_large_compaction(self, leaving: set[int], new: list[int]) -> bool:
        """Tells whether a summary replaces so much that the bill has to fall."""
        lost = sum(map(self.tokens_of, leaving))
        return (
            lost > LATE_COMPACTION_TOKENS
            and any(self.blocks[block].kind == Kind.SUMMARY for block in new)
            and sum(self.sizes[block] for block in new) < _LATE_COMPACTION_NEW_SHARE * lost
        )

    def compact_late(self) -> None:
        """Replaces the overdue blocks with their summary."""
        context = self.context
        summaries = {block: self._units(self.sizes[block]) for block in self._overdue_summaries}
        self._carried_at.update(dict.fromkeys(self.overdue, 0) | summaries)
        start = context.first_of(self.overdue)
        kept = [(block, context.size_of(block)) for block in context.blocks[start:] if block not in self.overdue]
        context.rewrite(start, [*summaries.items(), *kept])
        self.overdue = set()

    def place(self, fresh: list[int]) -> None:
        """Puts new blocks at the end of the history, at the sizes that they now have."""
        append, scale, sizes, framing = self.context.append, self.scale, self.sizes, self.framing
        for block in fresh:
            size = int((sizes[block] + framing[block] + self.unexplained.get(block, 0)) / scale + 0.5)
            self._carried_at[block] = size
            if size:
                append(block, size)
                logged = self.blocks[block]
                may_go = logged.kind in PROVIDER_BOUND or logged.flags & _DROPPABLE
                if may_go and not logged.flags & BlockFlag.UNLOGGED:  # no mutation: it only keeps the list short
                    self.droppable.append(block)

    def carried_droppable(self) -> list[int]:
        """Returns the droppable blocks that are still carried, and forgets the others."""
        self.droppable = list(filter(self.context.size_of, self.droppable))
        return self.droppable

    def resize(self, sizes: dict[int, int]) -> None:
        self._carried_at.update(sizes)
        self.context.resize(sizes)

    def settle(self, request: Request, billed: int) -> None:
        """Spreads what is still unaccounted for over the whole prompt, so that it adds up exactly."""
        context = self.context
        if not context.total:
            self.fixed = billed
        else:
            history = self.scale * context.total
            if billed - self.fixed < _LEAST_HISTORY_SHARE * history:
                self.fixed = int(billed * self.fixed / (self.fixed + history))
            scale = (billed - self.fixed) / context.total
            if not _LEAST_SCALE < scale < _MOST_SCALE:
                self.resize({block: int(context.size_of(block) * scale) + 1 for block in context.blocks})
                scale = (billed - self.fixed) / context.total
            request.scale = self.scale = scale
        request.fixed = self.fixed
        self.last, self.last_billed = request, billed
