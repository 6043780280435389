"""Sizes the text of blocks.

Counting is slow, so many texts are counted at once. A long text is only estimated where a bill gives its true size:
a reply by its output, and a result that arrives alone by the growth of the prompt.
"""

from msgspec import Struct

from analyzer.model.limits import MIB
from analyzer.model.records import Block, BlockFlag, Kind, Request
from analyzer.model.tokens import TokenCounter, non_ascii_percent

STUB_SHARE = 0.5
"""An output count under this share of the visible reply was logged before the reply was complete."""
_MOST_BYTES_PER_TOKEN = 8
"""An output count that leaves a text more bytes than this for each token may be such a stub."""
_LEAST_GROWTH, _MOST_GROWTH = 0.85, 1.9
"""The growth of the prompt measures a result if it is within these multiples of the estimate, on any tokenizer."""
_REPLY_KINDS = frozenset({Kind.ASSISTANT, Kind.THINKING, Kind.CALL})
_MOST_SHORT_TEXTS, _MOST_LONG_BYTES = 1000, 2 * MIB
"""Enough waiting text to make counting quick, and little enough that it takes no memory to speak of."""


def billed_prompt(request: Request) -> int:
    return request.input + request.cache_read + request.cache_write


class _LoneResult(Struct, gc=False):
    """A long result that was all that came in between a reply and the next request."""

    block: Block
    text: bytes
    reply: list[Block]
    output: int
    """What that reply was billed."""
    growth: int
    """What the prompt grew by beyond that."""

    def is_measured(self, estimate: int) -> bool:
        """Tells whether the prompt grew by about its size."""
        size, replied = self.block.size + estimate, 0
        for block in self.reply:
            replied += block.size
        return self.output >= STUB_SHARE * replied and _LEAST_GROWTH * size < self.growth < _MOST_GROWTH * size


class TextQueue:
    """Texts whose tokens have yet to be added to the sizes of their blocks. Conversations can share one."""

    def __init__(self, tokens: TokenCounter) -> None:
        self.tokens = tokens
        self.to_count: list[tuple[Block, bytes]] = []
        self.to_estimate: list[tuple[Block, bytes]] = []
        self.lone_results: list[_LoneResult] = []
        self.long_bytes = 0

    def flush_if_full(self) -> None:
        if len(self.to_count) > _MOST_SHORT_TEXTS or self.long_bytes > _MOST_LONG_BYTES:
            self.flush()

    def flush(self) -> None:
        self._count()
        _add_texts(self.to_estimate, self.tokens.estimate_each([text for _block, text in self.to_estimate]))
        # The results come last, as they are judged by the sizes of the replies before them.
        measured, sizes = [], []
        estimates = self.tokens.estimate_each([result.text for result in self.lone_results])
        for result, estimate in zip(self.lone_results, estimates, strict=True):
            if result.is_measured(estimate):
                measured.append((result.block, result.text))
                sizes.append(estimate)
            else:
                self.to_count.append((result.block, result.text))
        _add_texts(measured, sizes)
        self._count()
        self.to_estimate, self.lone_results, self.long_bytes = [], [], 0

    def _count(self) -> None:
        _add_texts(self.to_count, self.tokens.count_each([text for _block, text in self.to_count]))
        self.to_count = []


def _add_texts(texts: list[tuple[Block, bytes]], sizes: list[int]) -> None:
    for (block, text), tokens in zip(texts, sizes, strict=True):
        block.size += tokens
        if text.isascii():  # no mutation: it only saves time
            block.chars = len(text)
        else:
            block.chars = len(text.decode(errors="ignore"))
            block.non_ascii = non_ascii_percent(len(text), block.chars, block.size)


class LongTexts:
    """Queues one conversation's long texts. It is given that conversation's own lists, and sees them grow."""

    def __init__(self, queue: TextQueue, blocks: list[Block], requests: list[Request]) -> None:
        self._queue, self._blocks, self._requests = queue, blocks, requests
        self._unbilled: tuple[Block, bytes] | None = None
        """A result that only the next bill can spare from being counted."""
        self.thinker = -1
        """The latest request whose reply held thinking."""

    def add(self, block: Block, text: bytes) -> None:
        self._queue.long_bytes += len(text)
        if block.kind == Kind.RESULT and not self._unbilled:
            self._unbilled = block, text
        elif self._output_measures(block, text):
            self._queue.to_estimate.append((block, text))
        else:
            self._queue.to_count.append((block, text))

    def _output_measures(self, block: Block, text: bytes) -> bool:
        """Thinking may leave the prompt before the rest of its reply, so there the counts have to divide the output."""
        is_billed = block.kind in _REPLY_KINDS and not block.flags & (BlockFlag.COPY | BlockFlag.SHARE)
        if not is_billed or block.request in (-1, self.thinker):
            return False
        return self._requests[block.request].output * _MOST_BYTES_PER_TOKEN > len(text)

    def bill(self, last: Request, request: Request, added: list[int]) -> None:
        """Queues the result that waited for this request, which carries the `added` blocks for the first time."""
        if not self._unbilled:
            return
        (result, text), reply = self._unbilled, []
        for index in added:
            block = self._blocks[index]
            if block.kind in _REPLY_KINDS:
                reply.append(block)
            elif block is not result and not block.flags & BlockFlag.UNLOGGED:
                self.finish()
                return
        # A reader may amend the counters later, and the size must not depend on when the queue is flushed.
        growth = billed_prompt(request) - billed_prompt(last) - last.output
        self._queue.lone_results.append(_LoneResult(result, text, reply, last.output, growth))
        self._unbilled = None

    def finish(self) -> None:
        """Queues the result that still waits for a bill, if there is one, to be counted."""
        if self._unbilled:
            self._queue.to_count.append(self._unbilled)
            self._unbilled = None
