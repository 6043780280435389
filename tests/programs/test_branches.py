"""The context is always the chain of an entry's ancestors, however a log jumps about."""

from hypothesis import given
from hypothesis import strategies as st

from analyzer.model.records import Block, Kind
from analyzer.programs.reading.branches import Branches
from tests.sizing.chats import Chat

ENTRIES = st.tuples(st.sampled_from(["follow", "follow", "jump", "root", "reset"]), st.integers(0), st.integers(0, 2))


@given(st.lists(ENTRIES, max_size=40))
def test_the_context_is_that_of_the_parent_and_then_the_entrys_own_blocks(entries):
    talk = Chat().talk
    branches, contexts, expected = Branches(talk), [], []
    for number, (move, pick, blocks) in enumerate(entries):
        if move == "jump" and contexts:
            branches.move_to(pick % len(contexts))
            expected = contexts[pick % len(contexts)]
        elif move == "root":
            branches.move_to(None)
            expected = []
        elif move == "reset":
            branches.restart([], None, None)
            expected = []
        expected = expected + [talk.add(Block(Kind.USER, 0, 1)) for _ in range(blocks)]
        branches.close(number)
        contexts.append(expected)
        assert talk.context == expected
