"""Sizes every block of a conversation so that each request's prompt adds up to what was billed."""

from collections.abc import Iterable, Sequence
from itertools import chain, compress

import numpy as np
from msgspec.structs import replace

from analyzer.model.conversation import Conversation
from analyzer.model.counting import billed_prompt
from analyzer.model.names import safe_name
from analyzer.model.records import Blocks, RequestFlag, Requests, Session, SizeReport
from analyzer.model.tables import Floats
from analyzer.sizing.expected import Expected, expected_sizes, numeric_percent
from analyzer.sizing.growth import size_request
from analyzer.sizing.guesses import Guesses, Source
from analyzer.sizing.lead_in import add_unread_history, make_room_for_unread_history
from analyzer.sizing.prompt import Prompt

_MOST_PASSES = 3  # no mutation: a second pass seldom finds anything more
"""Each pass applies all the corrections that the one before found. The limit keeps the time linear."""


def size_all(conversations: Sequence[Conversation]) -> list[Session]:
    """Turns what readers have written into the records that are kept. Each conversation must have a request.

    They share one table of blocks meanwhile, since a table for each short one would take longer than its rows do.
    """
    if not conversations:  # no mutation: it only saves time
        return []
    for conversation in conversations:
        conversation.count_texts()
        make_room_for_unread_history(conversation)
    packed = Blocks.pack_rows(chain.from_iterable(conversation.blocks for conversation in conversations))
    blocks = Blocks.unpack(packed)  # its columns write through to the packed rows
    blocks.numeric[:] = numeric_percent(blocks)
    prompts = list(map(_size, conversations, expected_sizes(blocks, conversations)))
    blocks.size[:] = _rounded(prompt.sizes for prompt in prompts)
    blocks.framing[:] = _rounded(prompt.framing for prompt in prompts)

    sessions, first, row_bytes = [], 0, Blocks.dtype.itemsize
    for prompt in prompts:
        for block, tokens in prompt.unexplained.items():
            blocks.unexplained[first + block] = tokens
        stop = first + len(prompt.blocks)
        sessions.append(_session(prompt, bytes(packed[first * row_bytes : stop * row_bytes])))
        first = stop
    return sessions


def _rounded(pieces: Iterable[list[float]]) -> Floats:
    return np.rint(np.fromiter(chain.from_iterable(pieces), np.float64))


def _size(conversation: Conversation, expected: Expected) -> Prompt:
    """Sizes the requests in order, and does so again if a later one has overruled a guess about an earlier one."""
    add_unread_history(conversation, expected)
    verdicts: dict[int, Source] = {}
    for _ in range(_MOST_PASSES):
        prompt = Prompt(conversation, expected, Guesses(dict(verdicts)))
        for index, request in enumerate(conversation.requests):
            size_request(prompt, index, request)
        if prompt.guesses.verdicts == verdicts:  # no mutation: it only saves time
            break
        verdicts = prompt.guesses.verdicts
    for request in compress(conversation.requests, expected.output_is_stub):
        if billed_prompt(request):
            request.flags |= RequestFlag.OUTPUT_STUB
    return prompt


def _session(prompt: Prompt, blocks: bytes) -> Session:
    conversation = prompt.conversation
    return Session(
        id=safe_name(conversation.id),
        product=conversation.product,
        agent=safe_name(conversation.agent),
        started=conversation.started,
        names=conversation.safe_names(),
        requests=bytes(Requests.pack_rows(conversation.requests)),
        blocks=blocks,
        spans=prompt.context.packed_spans(len(conversation.requests)),
        cuts=b"".join(prompt.context.cuts),
        reports=[_with_safe_names(report) for report in conversation.reports],
        servers={safe_name(tool): safe_name(server) for tool, server in conversation.servers.items()},
        window=conversation.window,
        response_ids="\n".join(conversation.response_ids) if any(conversation.response_ids) else "",
        excerpts=conversation.excerpts or [],
    )


def _with_safe_names(report: SizeReport) -> SizeReport:
    if all(safe_name(part.name) == part.name for part in report.parts):  # no mutation: it only saves time
        return report
    return replace(report, parts=tuple(replace(part, name=safe_name(part.name)) for part in report.parts))
