"""What each block should measure in the provider's tokens, before the growth of the prompt is looked at."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from analyzer.model.conversation import Conversation
from analyzer.model.counting import STUB_SHARE
from analyzer.model.families import Family, family_of
from analyzer.model.records import BlockFlag, Blocks, Kind, Request
from analyzer.model.tables import Floats, Ints, Mask, Numbers

_MOST_BILLED_PER_EXPECTED = 1.4
"""The most tokens that dense text, such as JSON, is billed for each one that the family's ratio expects."""
_USUAL_MARKUP_TOKENS, _MOST_MARKUP_TOKENS = 30, 100
"""The output billed for the markup round one visible block: the usual if thinking can take the rest, else the most."""
_SLACK_BESIDE_THINKING = 1.1
"""Beside thinking, the visible blocks may pass their limit by this factor, since that limit allows less markup."""
_PROSE_CHARS, _NUMERIC_CHARS = 2.9, 2.1
"""Characters per o200k token. Prose, code and JSON have more than the first, and a log has about the second."""
_TELLING_TOKENS, _MOST_NON_ASCII = 100, 10
"""The density of a text shows how numeric it is only from this size on, and up to this percentage of other scripts."""
_TINY = 1e-9  # no mutation: it only keeps a divisor above zero


class Expected(NamedTuple):
    """What is known of one conversation before it is sized."""

    families: dict[int, Family]
    """The family of each model, by the index of its name."""
    sizes: list[float]
    """For each block, its content in the provider's tokens."""
    measured: list[bool]
    """For each block, whether a counter gave that size, and not just a count of its text."""
    output_is_stub: list[bool]
    """For each request, whether its output count is too small to be true."""


def numeric_percent(blocks: Blocks) -> Floats:
    """Tells from its density how much of each block is digits and punctuation. The sizes must still be counts."""
    chars_per_token = blocks.chars / np.maximum(blocks.size, 1)
    share = (_PROSE_CHARS - chars_per_token) / (_PROSE_CHARS - _NUMERIC_CHARS)
    is_all_text = (blocks.chars > 0) & (blocks.flags & BlockFlag.MEDIA == 0)
    is_telling = is_all_text & (blocks.size >= _TELLING_TOKENS) & (blocks.non_ascii <= _MOST_NON_ASCII)
    return np.where(is_telling, 100 * np.minimum(np.maximum(share, 0), 1), 0)


def block_ratios(blocks: Blocks, family: Family) -> Floats:
    """Returns each block's billed tokens for one o200k token, by the kind of text that it holds."""
    ratios: Floats = family.ratio_for(blocks.kind == Kind.SCHEMA, blocks.non_ascii, blocks.numeric / 100)
    return ratios


def expected_sizes(blocks: Blocks, conversations: Sequence[Conversation]) -> Iterator[Expected]:
    """`blocks` holds those of all the conversations, one after another."""
    requests = [request for conversation in conversations for request in conversation.requests]
    request_edges = np.cumsum([0, *(len(conversation.requests) for conversation in conversations)])
    block_edges = np.cumsum([0, *(len(conversation.blocks) for conversation in conversations)])
    first, stop = (edges.repeat(np.diff(block_edges)) for edges in (request_edges[:-1], request_edges[1:]))
    owner: Ints = np.clip(first + blocks.request, first, stop - 1)

    families = list(map(_families, conversations))
    counted = _by_ratios(blocks, owner, conversations, families)
    sizes, measured, is_stub = (each.tolist() for each in _by_output(blocks, owner, requests, counted))
    for own_families, rows, own_requests in zip(families, _slices(block_edges), _slices(request_edges), strict=True):
        yield Expected(own_families, sizes[rows], measured[rows], is_stub[own_requests])


def _slices(edges: Ints) -> Iterator[slice]:
    return starmap(slice, pairwise(edges.tolist()))


def _families(conversation: Conversation) -> dict[int, Family]:
    names = list(conversation.names)
    return {model: family_of(names[model]) for model in {request.model for request in conversation.requests}}


def _by_ratios(
    blocks: Blocks, owner: Ints, conversations: Sequence[Conversation], families: list[dict[int, Family]]
) -> Floats:
    """Returns each block's count in the tokens of the model that its request went to."""
    distinct: dict[Family, int] = {}
    of_request = []
    for conversation, own in zip(conversations, families, strict=True):
        # Each unknown model is a family of its own. Without their names they are all one, and take one pass.
        numbers = {model: distinct.setdefault(family._replace(name=""), len(distinct)) for model, family in own.items()}
        of_request += [numbers[request.model] for request in conversation.requests]
    sizes, of_block = np.zeros(len(blocks)), np.array(of_request)[owner]
    for family, number in distinct.items():
        sizes = np.where(of_block == number, blocks.size * block_ratios(blocks, family), sizes)
    return sizes


def _by_output(blocks: Blocks, owner: Ints, requests: Sequence[Request], sizes: Floats) -> tuple[Floats, Mask, Mask]:
    """A reply's billed output measures that reply. Output that its visible text cannot account for was thinking.

    Returns the last three fields of Expected.
    """
    output = np.array([request.output for request in requests], dtype=np.float64)
    reasoning = np.array([request.reasoning for request in requests], dtype=np.float64)

    def by_request(values: Floats | Mask) -> Numbers:
        return np.bincount(owner, values, len(output))

    is_reply_kind = (blocks.kind >= Kind.ASSISTANT) & (blocks.kind <= Kind.CALL)
    was_billed = (blocks.request >= 0) & (blocks.flags & (BlockFlag.COPY | BlockFlag.SHARE) == 0)
    in_reply = is_reply_kind & was_billed
    is_thinking = in_reply & (blocks.kind == Kind.THINKING)
    is_visible = in_reply & ~is_thinking
    # Thinking with no text still weighs one token, so that it can be given the output that is left over.
    thinking_weights = (sizes + 1) * is_thinking
    visible, thinking = by_request(sizes * is_visible), by_request(thinking_weights)

    reasoning = np.where(reasoning > 0, reasoning, output * thinking / (visible + thinking + _TINY))
    most_visible = _most_visible(visible, by_request(is_visible), thinking > 0)
    # A log that has replaced the text of a reply still has its output count, so then no limit applies.
    text_is_lost = by_request(is_visible & (blocks.flags & BlockFlag.PLACEHOLDER > 0)) > 0
    billed_visible = np.minimum(np.maximum(output - reasoning, 0), np.where(text_is_lost, np.inf, most_visible))
    visible_factor = billed_visible / np.maximum(visible, _TINY)
    thinking_factor = (output - billed_visible) / np.maximum(thinking, 1)

    output_is_stub = output < STUB_SHARE * visible
    measured = in_reply & ~output_is_stub[owner]
    sizes = np.where(measured & is_visible, sizes * visible_factor[owner], sizes)
    sizes = np.where(measured & is_thinking, thinking_weights * thinking_factor[owner], sizes)
    is_unlogged = blocks.flags & BlockFlag.UNLOGGED > 0
    return np.where(is_unlogged, blocks.size, sizes), measured | is_unlogged, output_is_stub


def _most_visible(expected: Numbers, blocks: Numbers, has_thinking: Mask) -> Floats:
    """Returns the most output that each reply's visible blocks can have been billed."""
    text = _MOST_BILLED_PER_EXPECTED * expected
    beside_thinking = _SLACK_BESIDE_THINKING * (text + _USUAL_MARKUP_TOKENS * blocks)
    return np.where(has_thinking, beside_thinking, text + _MOST_MARKUP_TOKENS * blocks)
