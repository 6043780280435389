"""A reply's billed output measures that reply."""

from collections import Counter

import pytest

from analyzer.model.conversation import Conversation
from analyzer.model.counting import TextQueue
from analyzer.model.records import BlockFlag, Kind, Request, RequestFlag
from tests.sizing.chats import Cats, Chat, size


def replied(output, **counters):
    return Chat().user(100).bill(1100, output, **counters)


@pytest.mark.parametrize(("output", "tokens"), [(50, 50), (130, 130), (240, 240), (5000, 140 + 100)])
def test_visible_text_takes_the_output_up_to_what_text_and_markup_can_come_to(output, tokens):
    assert replied(output).says(100, "reply").sized().split("reply")[0] == tokens


@pytest.mark.parametrize(("output", "is_stub"), [(49, True), (50, False)])
def test_an_output_under_half_the_text_is_a_stub_and_measures_nothing(output, is_stub):
    sized = replied(output).says(100, "reply").sized()
    assert sized.requests.flags[0] == (RequestFlag.OUTPUT_STUB if is_stub else 0)
    assert sized.split("reply")[0] == (100 if is_stub else 50)


def test_text_and_thinking_share_the_output_by_their_counts():
    sized = replied(480).thinks(299, "thought").says(100, "reply").sized()
    assert (sized.split("thought")[0], sized.split("reply")[0]) == (360, 120)


def test_a_reasoning_counter_measures_the_thinking():
    sized = replied(480, reasoning=330).thinks(299, "thought").says(100, "reply").sized()
    assert (sized.split("thought")[0], sized.split("reply")[0]) == (330, 150)


def test_hidden_thinking_takes_what_the_text_cannot():
    sized = replied(2000).thinks(0, "thought").says(100, "reply").sized()
    assert (sized.split("thought")[0], sized.split("reply")[0]) == (2000 - 187, 187)  # 1.1 * (140 + 30)


def test_a_reply_whose_text_is_lost_takes_all_of_its_output():
    assert replied(5000).says(3, "reply", BlockFlag.PLACEHOLDER).sized().split("reply")[0] == 5000


@pytest.mark.parametrize("flag", [BlockFlag.COPY, BlockFlag.SHARE])
def test_a_copy_or_a_scripts_call_takes_none_of_the_output(flag):
    sized = replied(120).says(100, "reply").says(70, "other", flag).sized()
    assert (sized.split("reply")[0], sized.split("other")[0]) == (120, 70)


def test_a_reply_whose_request_is_not_logged_keeps_its_count():
    assert Chat().says(70, "earlier").bill(1070, 120).says(100).sized().sent("earlier") == 70


def test_a_runtimes_unlogged_note_is_in_the_providers_tokens_already():
    chat = Chat("claude-opus-4-7").task().add(Kind.NOTE, 80, "note", BlockFlag.UNLOGGED).bill(1080)
    assert chat.sized().fixed == [1000]


def test_response_ids_and_excerpts_are_kept_only_where_there_are_any():
    plain = size(replied(0).bill(1100).talk)
    assert (plain.response_ids, plain.excerpts) == ("", [])
    talk = Conversation("api", TextQueue(Cats()), Counter(), excerpts=True)
    talk.incoming(Kind.USER, b"a\n cat")
    for response_id in ("", "msg_2"):
        talk.request(Request(1, 1, 0, 0, 100), response_id)
    kept = size(talk)
    assert (kept.response_ids, kept.excerpts) == ("\nmsg_2", ["a cat"])
