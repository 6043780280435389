"""Any conversation at all, however little its counters agree with its messages."""

from collections import Counter
from unittest.mock import patch
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analyzer.accountant.accounts import Accounts
from analyzer.accountant.bill import Bill
from analyzer.accountant.joining import build_ledger
from analyzer.model.conversation import Conversation
from analyzer.model.counting import TextQueue
from analyzer.model.period import Period
from analyzer.model.records import Block, Component, Kind, Part, Records, Request, SizeReport, prompt_tokens
from analyzer.model.tokens import counter
from analyzer.prices import PriceBook
from analyzer.sizing.prompt import Prompt
from tests.logs import CLAUDE, GPT, MINUTE, MONDAY
from tests.sizing.chats import size

TOKENS = st.one_of(st.integers(0, 60), st.integers(0, 9000))
SHARE = st.one_of(st.sampled_from([0, 1]), st.floats(0, 1))
BLOCK = st.tuples(st.just("block"), st.integers(Kind.USER, Kind.NOTE), TOKENS, st.sampled_from([0, 0, 0, 2, 4, 8]))
SURPRISE = st.one_of(st.just(0), st.integers(-30, 30), st.integers(-20_000, 20_000))
REQUEST = st.tuples(st.just("request"), SURPRISE, SHARE, SHARE, TOKENS, st.sampled_from([GPT, CLAUDE, CLAUDE]))
EDIT = st.tuples(st.sampled_from(["rewind", "compact", "shorten", "shuffle"]), SHARE)
STEPS = st.lists(
    st.one_of(BLOCK, BLOCK, REQUEST, REQUEST, EDIT, st.tuples(st.just("task"), st.integers(0, 1))), max_size=50
)
PARTS = (
    Part(Component.SCHEMAS, "read", 700),
    Part(Component.SYSTEM, "", 1500),
    Part(Component.SKILLS, "plan", 200),
    Part(Component.FILES, "MEMORY.md", 600),
)


def conversation_of(steps, counted):
    talk = Conversation("openclaw", TextQueue(counter()), Counter(), False)
    talk.id, talk.reports = "session", [SizeReport(PARTS)] * counted
    for name, *values in [*steps, ("request", 0, 0.5, 0.5, 5, CLAUDE)]:
        at = int(values[0] * len(talk.context))
        if name == "block":
            kind, tokens, flags = values
            in_reply = kind in (Kind.ASSISTANT, Kind.THINKING, Kind.CALL)
            talk.add(Block(kind, talk.author if in_reply else len(talk.requests), tokens, flags))
        elif name == "request":
            surprise, read, written, output, model = values
            prompt = max(3000 + sum(talk.blocks[block].size for block in talk.context) + surprise, 0)
            read = int(prompt * read)
            written = int((prompt - read) * written)
            number = len(talk.requests)
            counters = (prompt - read - written, output, read, written, written // 3)
            talk.request(
                Request(number, MONDAY + number * 3 * MINUTE, talk.names[model], 0, *counters, report=counted - 1)
            )
        elif name == "task":
            talk.begin_task(MONDAY, values[0])
        elif name == "rewind":
            talk.rewind(at)
        elif name == "compact":
            kept = talk.context[at:]
            talk.arrange([talk.add(Block(Kind.SUMMARY, len(talk.requests), 300)), *kept])
        elif name == "shuffle":
            talk.arrange(talk.context[at:] + talk.context[:at])
        elif talk.context:
            talk.shorten(talk.context[at - 1], values[0])
    return talk


def billed(steps, counted):
    """The bill, and for each request with a prompt its history as (block, tokens) in order."""
    histories, settle = {}, Prompt.settle

    def noting(prompt, request, tokens):
        settle(prompt, request, tokens)
        context = prompt.context
        histories[context.request] = [(block, context.size_of(block) * request.scale) for block in context.blocks]

    with patch.object(Prompt, "settle", noting):
        session = size(conversation_of(steps, counted))
    records = Records([session], [SizeReport(PARTS, MONDAY, "session")])
    return Bill(Accounts(build_ledger(records), PriceBook.load([], [])), Period(ZoneInfo("UTC"))), histories


def plain_cost(request, rates, start, tokens):
    """The definition: each token pays the rate of the band that its position lies in."""
    read, cached = request["cache_read"], request["cache_read"] + request["cache_write"]
    bands = ((0, read), (read, cached), (cached, float("inf")))
    return sum(
        rate * max(min(start + tokens, end) - max(start, begin), 0)
        for rate, (begin, end) in zip(rates, bands, strict=True)
    )


@settings(max_examples=250)
@given(STEPS, st.booleans())
def test_the_fast_attribution_equals_the_plain_definition(steps, counted):
    bill, histories = billed(steps, counted)
    layouts = bill.accounts.layouts
    blocks, parts = np.zeros(len(bill.ledger.blocks)), np.zeros(len(layouts.parts))
    for row, history in histories.items():
        request, rates, position = (
            {name: column[row] for name, column in bill.ledger.requests.columns().items()},
            [band[row] for band in bill.accounts.band_rates],
            0,
        )
        own_parts = np.flatnonzero(layouts.layout == layouts.of_request[row])
        prompt = [(parts, part, layouts.share[part] * request["fixed"]) for part in own_parts]
        for costs, index, tokens in prompt + [(blocks, block, tokens) for block, tokens in history]:
            costs[index] += plain_cost(request, rates, position, tokens)
            position += tokens
    assert bill.blocks.cost == pytest.approx(blocks, abs=1e-12)
    assert bill.parts.cost == pytest.approx(parts, abs=1e-12)


@settings(max_examples=250)
@given(STEPS, st.booleans())
def test_every_token_and_cent_lands_in_one_component_and_no_size_is_negative(steps, counted):
    bill, _ = billed(steps, counted)
    ledger, components = bill.ledger, bill.accounts.components
    tokens = prompt_tokens(ledger.requests) + ledger.requests.output
    assert components.tokens.sum(axis=0) == pytest.approx(tokens, abs=1e-6)
    assert components.cost.sum(axis=0) == pytest.approx(bill.accounts.cost, abs=1e-12)
    assert bill.blocks.tokens.sum() + bill.parts.tokens.sum() == pytest.approx(ledger.prompt.sum(), abs=1e-5)
    for table, columns in (
        (ledger.blocks, "size framing unexplained"),
        (ledger.spans, "size"),
        (ledger.requests, "fixed scale"),
    ):
        assert all((getattr(table, column) >= 0).all() for column in columns.split())
