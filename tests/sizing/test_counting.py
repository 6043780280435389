"""A long text is only estimated where the bill gives its size, and the density of a text tells its kind."""

import pytest

from analyzer.model.records import Block, BlockFlag, Kind, RequestFlag
from tests.logs import CLAUDE, words
from tests.sizing.chats import Cats, Chat, opened

UNEVEN = b"x" * 1500 + b" cat" * 750 + b"x" * 1500
"""It has 750 tokens, but an estimate finds only its dense stretch, and so comes to 1,500."""


def test_an_estimate_scales_up_two_pieces():
    tokens = Cats()
    assert tokens.estimate_each([UNEVEN]) == [1500]
    assert tokens.bytes_counted == 320


def test_an_estimate_counts_no_broken_character():
    tokens = Cats()
    tokens.estimate_each(["猫".encode() * 1000])
    assert tokens.bytes_counted % 3 == 0


def with_result(chat=None, text=UNEVEN):
    chat = chat or opened()
    chat.named["result"] = chat.talk.result(-1, text)
    return chat


def counted(talk):
    talk.count_texts()
    return talk.blocks


def count_of_result(chat):
    return counted(chat.talk)[chat.named["result"]].size


@pytest.mark.parametrize(("growth", "is_counted"), [(1200, True), (1300, False), (2700, False), (2900, True)])
def test_a_result_that_came_alone_is_counted_only_if_the_bill_disagrees_with_its_estimate(growth, is_counted):
    assert (count_of_result(with_result().bill(10_100 + growth)) == 750) == is_counted


def test_the_reply_and_a_runtimes_note_do_not_keep_a_result_from_being_alone():
    chat = with_result(Chat().user(100).bill(10_100, 5000).says(5000)).add(Kind.NOTE, 8, flags=BlockFlag.UNLOGGED)
    sized = chat.bill(10_100 + 5000 + 1500 + 8).sized()
    assert (chat.tokens.bytes_counted, sized.sent("result")) == (320, 1500)


def test_results_that_share_the_growth_are_counted():
    chat = with_result(with_result()).bill(11_600)
    assert [block.size for block in counted(chat.talk)[1:]] == [750, 750]


def test_a_result_that_no_bill_measures_is_counted():
    assert count_of_result(with_result().bill(0)) == 750
    assert count_of_result(with_result(Chat()).bill(1500)) == 750
    assert with_result().sized().split("result")[0] == 750


def test_a_side_call_does_not_measure_a_result():
    assert count_of_result(with_result().bill(11_600, flags=RequestFlag.SIDE_CALL).bill(10_850)) == 750


def test_a_short_result_is_counted_even_if_it_came_alone():
    chat = with_result(text=words(300).encode()).bill(10_400)
    assert (count_of_result(chat), chat.tokens.bytes_counted) == (300, 1200)


@pytest.mark.parametrize(("text", "requests"), [(b"cat", 1100), (b"cat" * 50_000, 20)])
def test_texts_do_not_pile_up_in_a_long_conversation(text, requests):
    chat = opened()
    for number in range(requests):
        chat.talk.incoming(Kind.USER, text)
        chat.bill(10_101 + number)
    assert chat.tokens.bytes_counted > len(text) * requests / 2


def test_counters_that_a_reader_amends_later_do_not_decide_whether_a_result_is_counted():
    chat = with_result().bill(0)
    chat.talk.requests[-1].input = 11_600
    assert count_of_result(chat) == 750


@pytest.mark.parametrize(
    ("kind", "output", "flags", "is_counted"),
    [
        (Kind.ASSISTANT, 751, 0, False),
        (Kind.ASSISTANT, 750, 0, True),
        (Kind.ASSISTANT, 751, BlockFlag.COPY, True),
        (Kind.THINKING, 751, 0, True),
        (Kind.NOTE, 751, 0, True),
    ],
)
def test_a_long_reply_is_counted_only_if_no_output_counter_measures_it(kind, output, flags, is_counted):
    talk = Chat().bill(1000, output).talk
    talk.reply(kind, UNEVEN, flags)
    assert (counted(talk)[-1].size == 750) == is_counted


def test_a_reply_with_no_request_is_counted():
    talk = Chat().talk
    talk.reply(Kind.ASSISTANT, UNEVEN)
    assert counted(talk)[-1].size == 750


@pytest.mark.parametrize(
    ("block", "ratio"),
    [
        ({"chars": 3000}, 1.6),
        ({"chars": 2500}, 1.39),
        ({"chars": 1500}, 1.18),
        ({"chars": 0}, 1.6),
        ({"chars": 1500, "flags": BlockFlag.MEDIA}, 1.6),
        ({"chars": 1500, "non_ascii": 20}, 1.57),
        ({"chars": 150, "size": 99}, 1.6),
        ({"chars": 150, "size": 100}, 1.18),
    ],
)
def test_dense_text_is_taken_for_numbers_which_newer_claude_models_do_not_split_finer(block, ratio):
    chat, block = Chat("claude-opus-4-7"), Block(Kind.USER, 0, **{"size": 1000} | block)
    chat.talk.add(block)
    assert chat.bill(10_000).sized().fixed[0] == pytest.approx(10_000 - block.size * ratio, abs=5)


@pytest.mark.parametrize(("model", "tokens"), [(CLAUDE, 1110), ("mistral", 1220)])
def test_other_families_have_their_own_ratio_for_numbers(model, tokens):
    chat = Chat(model)
    chat.talk.add(Block(Kind.USER, 0, 1000, chars=2000))
    assert chat.bill(10_000).sized().fixed == [10_000 - tokens]


def test_a_result_is_counted_if_the_reply_before_it_was_not_measured():
    assert count_of_result(with_result(Chat().user(100).bill(10_100, 1).says(100)).bill(11_700)) == 750


def test_a_block_has_its_length_in_characters_and_is_marked_if_it_holds_an_image():
    talk = Chat().talk
    for media in (0, 500):
        talk.result(-1, "cat猫".encode(), media_tokens=media)
    blocks = counted(talk)
    assert [(block.chars, block.size, block.flags) for block in blocks] == [(4, 1, 0), (4, 501, BlockFlag.MEDIA)]


def test_arguments_that_a_model_wrote_into_a_tools_name_are_not_kept():
    talk = Chat().talk
    talk.call("exec<arg_value>cat diary.txt", b"{}")
    talk.result(-1, b"", tool="I will now read the diary")
    assert "diary" not in " ".join(talk.names)
