import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analyzer.model import tokens
from analyzer.model.families import family_of
from analyzer.model.tokens import VOCABULARY, TokenCounter, counter

PIECES = st.sampled_from([" ", "\n", "\r\n", "\t", "'s", "'LL", "猫的", "1234", "/", "the", "É", "😀", "<|endoftext|>"])


def test_the_vocabulary_is_the_one_that_tiktoken_pins():
    pinned = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
    assert hashlib.sha256(VOCABULARY.read_bytes()).hexdigest() == pinned


@settings(max_examples=400)
@given(st.lists(st.one_of(PIECES, st.text(st.characters(exclude_categories=("Cs", "Cn")), max_size=12))).map("".join))
def test_both_engines_agree(text):
    assert counter("gigatoken").count(text.encode()) == counter("tiktoken").count(text.encode())


@given(st.lists(st.lists(PIECES, max_size=4).map("".join).map(str.encode)))
def test_texts_that_are_counted_together_do_not_run_into_each_other(texts):
    assert counter("gigatoken").count_each(texts) == counter("tiktoken").count_each(texts)


def test_a_text_that_holds_the_separator_leaves_the_others_counts_alone():
    first, _odd, last = counter().count_each([b" cat", f" cat{tokens._SEPARATOR} cat".encode(), b" cat cat"])
    assert (first, last) == (1, 2)


@pytest.mark.parametrize("engine", ["gigatoken", "tiktoken"])
def test_special_tokens_are_plain_text_and_a_million_spaces_can_be_counted(engine):
    assert counter(engine).count(b"<|endoftext|>") == 7
    assert counter(engine).count(b" " * 1_000_000) == 7813


def test_counts_go_on_after_the_tokenizer_is_loaded_afresh(monkeypatch):
    monkeypatch.setattr(tokens, "_RELOAD_BYTES", 5)
    fresh = TokenCounter("gigatoken")
    assert [fresh.count(b" cat cat") for _ in range(2)] == [2, 2]


@pytest.mark.parametrize(
    ("model", "family"),
    [
        ("claude-3-5-haiku-20241022", "claude"),
        ("claude-sonnet-4-20250514", "claude"),
        ("anthropic/Claude-Opus-4.6", "claude"),
        ("claude-haiku-4-5-20251001", "claude"),
        ("claude-opus-4-7", "claude-4.7"),
        ("claude-sonnet-5", "claude-4.7"),
        ("openai/o3", "gpt"),
        ("kimi-k2.5", "kimi-k2-5"),
    ],
)
def test_a_models_name_tells_its_family(model, family):
    assert family_of(model).name == family
