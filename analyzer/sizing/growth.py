"""Sizes one request. The growth of the billed prompt since the request before measures the blocks added between them.

Growth that those blocks cannot account for is passed to `unlogged_changes`.
"""

from analyzer.model.counting import billed_prompt
from analyzer.model.records import PARTLY_LOGGED, Request, RequestFlag
from analyzer.sizing import unlogged_changes
from analyzer.sizing.context import READ_EDGE, WRITE_EDGE
from analyzer.sizing.prompt import Prompt

_FRAMING_TOKENS = 12
"""The most that role markers and ids add to one incoming message."""
_USUAL_LEAST_FACTOR, _USUAL_MOST_FACTOR = 0.85, 1.5  # no mutation: a narrower range only takes the slower way
"""Growth within these multiples of the incoming blocks' expected size needs no other explanation."""
_USUAL_TOKENS_UNDER, _USUAL_TOKENS_OVER = 8, 60
"""Framing widens that range by this many tokens, which matters only for short messages."""


def size_request(prompt: Prompt, index: int, request: Request) -> None:
    """Brings the prompt up to this request, and fills in the request's fields that sizing sets."""
    billed = billed_prompt(request)
    if request.flags & RequestFlag.SIDE_CALL:
        request.fixed = billed
        return
    fresh = prompt.follow_log(index, billed)
    if not billed:
        prompt.place(fresh)
        fixed = prompt.counted_fixed(request) if prompt.is_counted(request) else prompt.fixed
        request.estimate = round(fixed + prompt.history)
    elif request.flags & PARTLY_LOGGED:
        prompt.place(fresh)
        request.fixed = billed
    else:
        prompt.place(_measure(prompt, request, billed, fresh))
        prompt.settle(request, billed)
        _mark_cache_bands(prompt, request)


def _measure(prompt: Prompt, request: Request, billed: int, fresh: list[int]) -> list[int]:
    """Sizes the new blocks by the growth of the prompt. Returns those of them that were sent."""
    sizes, measured = prompt.sizes, prompt.measured
    known = guessed = 0.0
    incoming = []
    for block in fresh:
        if measured[block]:
            known += sizes[block]
        else:
            guessed += sizes[block]
            incoming.append(block)
    growth = billed - prompt.fixed - prompt.scale * prompt.context.total - known
    least = _USUAL_LEAST_FACTOR * guessed - _USUAL_TOKENS_UNDER
    most = _USUAL_MOST_FACTOR * guessed + _USUAL_TOKENS_OVER
    is_usual = least < growth < most and request.cache_read <= prompt.last_billed + known
    if not is_usual or not _carries_on(prompt, request):
        fresh, growth = unlogged_changes.explain(prompt, request, billed, fresh)
        guessed = sum(sizes[block] for block in incoming)
    if incoming:
        _share_out(prompt, incoming, growth, guessed)
    return fresh


def _carries_on(prompt: Prompt, request: Request) -> bool:
    """Tells whether the log gives no reason to think that anything before the new blocks has changed."""
    last = prompt.last
    if not prompt.last_billed or not prompt.context.total or prompt.drops_thinking:
        return False
    return last.trigger == request.trigger and last.model == request.model and last.report == request.report


def _share_out(prompt: Prompt, incoming: list[int], growth: float, guessed: float) -> None:
    """Divides the growth among the incoming blocks, by their counts, after a little for framing."""
    sizes, messages, beyond_count = prompt.sizes, len(incoming), growth
    for block in incoming:
        beyond_count -= prompt.blocks[block].size
    framing = min(beyond_count / messages, _FRAMING_TOKENS) if beyond_count > 0 else 0
    content = growth - framing * messages if growth > 0 else 0
    for block in incoming:
        sizes[block] = content * (sizes[block] / guessed if guessed else 1 / messages)
        prompt.framing[block] = framing


def _mark_cache_bands(prompt: Prompt, request: Request) -> None:
    """Notes where in the history the request's cache reads and writes end, and how much of it is unchanged."""
    context, scale = prompt.context, request.scale
    if scale:
        request.intact = round(context.intact * scale)
        read = request.cache_read - request.fixed
        request.mostly_read = context.cut(READ_EDGE, read / scale)
        request.mostly_cached = True
        if request.input:  # no mutation: it only saves rows
            request.mostly_cached = context.cut(WRITE_EDGE, (read + request.cache_write) / scale)
    context.intact = context.total
