"""Sizes the history that a context window's lead-in carried, and that was not read.

A window that is read alone starts with a lead-in: the last requests of the window before, whose counters measure the
blocks that the compaction keeps. Their bills also hold older history. Once that has left, the bill less the kept and
new blocks is the fixed prompt, and so the rest of what seemed fixed in the lead-in was the unread history.
"""

from itertools import islice

from analyzer.model.conversation import Conversation
from analyzer.model.counting import billed_prompt
from analyzer.model.records import PARTLY_LOGGED, Block, BlockFlag, Kind, RequestFlag
from analyzer.sizing.expected import Expected
from analyzer.sizing.growth import size_request
from analyzer.sizing.guesses import Guesses
from analyzer.sizing.prompt import LATE_COMPACTION_TOKENS, Prompt

_MOST_LATE_REQUESTS = 50  # no mutation: it only bounds the work
"""A compaction that is logged during a run takes effect when the run ends, which is looked for this far ahead."""


def make_room_for_unread_history(conversation: Conversation) -> None:
    """Ends the blocks of a conversation that has a lead-in with an empty one, which no request carries yet."""
    if conversation.requests[0].flags & RequestFlag.LEAD_IN:
        conversation.add(Block(Kind.NOTE, 0, 0, BlockFlag.UNLOGGED | BlockFlag.COPY))


def add_unread_history(conversation: Conversation, expected: Expected) -> None:
    """Gives that block its size, and puts it at the start of the conversation."""
    if not conversation.requests[0].flags & RequestFlag.LEAD_IN:  # no mutation: it only saves time
        return
    trial, block = Prompt(conversation, expected, Guesses({})), len(conversation.blocks) - 1
    opening = sum(bool(request.flags & RequestFlag.LEAD_IN) for request in conversation.requests)
    for index in range(opening):
        size_request(trial, index, conversation.requests[index])
    if (tokens := _unread_tokens(trial, opening)) <= 0:
        return
    expected.sizes[block] = conversation.blocks[block].size = tokens
    for index in _own_requests(conversation, 0, 1):
        conversation.added[index].insert(0, block)
    for index in _own_requests(conversation, opening, 1):
        conversation.removed.setdefault(index, []).append(block)


def _unread_tokens(trial: Prompt, opening: int) -> int:
    """Compares what seemed fixed in the lead-in with the first request that no longer carries the old history."""
    requests = trial.conversation.requests
    following = _own_requests(trial.conversation, opening, _MOST_LATE_REQUESTS)
    sized = [index for index in following if billed_prompt(requests[index])]
    sized = [index for index in sized if not requests[index].flags & PARTLY_LOGGED]
    if not sized:
        return 0
    before = trial.last_billed
    falls = (index for index in sized if billed_prompt(requests[index]) < before - LATE_COMPACTION_TOKENS)
    first = next(falls, sized[0])
    for index in range(opening, first + 1):
        trial.place(trial.follow_log(index, 0))
    to_old_tokenizer = trial.families[trial.last.model].ratio / trial.families[requests[first].model].ratio
    fixed = billed_prompt(requests[first]) * to_old_tokenizer - trial.history
    return round(trial.fixed - max(fixed, 0))


def _own_requests(conversation: Conversation, start: int, most: int) -> list[int]:
    """Returns the first few requests from `start` on that carried the conversation's context."""
    requests = conversation.requests
    own = (index for index in range(start, len(requests)) if not requests[index].flags & RequestFlag.SIDE_CALL)
    return list(islice(own, most))
