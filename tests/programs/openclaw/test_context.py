"""What each request of an OpenClaw transcript carried, and who asked for it."""

from analyzer.model.counting import TextQueue
from analyzer.model.records import BlockFlag, RequestFlag
from analyzer.model.tokens import counter
from analyzer.programs.openclaw import transcript
from analyzer.programs.reading.source import Reading, Source
from tests.logs import Transcript, by_name, index_entry, report_of, words, write_index
from tests.programs.openclaw.test_transcripts import nested


def read(log, root):
    source = Source("openclaw", str(log.save(root)), "", 0)
    conversation, *_ = transcript.FORMAT.read(Reading(source, TextQueue(counter())))
    conversation.count_texts()
    return conversation


def context(log, root):
    """The sizes of the blocks that a next request would carry."""
    conversation = read(log, root)
    return [conversation.blocks[block].size for block in conversation.context]


def aside(log):
    log.entries[-1]["appendMode"] = "side"
    return log


def test_an_entry_on_the_side_is_not_sent(tmp_path):
    log = aside(aside(Transcript().user(1).user(20)).user(30)).user(4)
    assert context(log, tmp_path) == [1, 4]


def test_entries_on_the_side_are_sent_once_a_leaf_chooses_them(tmp_path):
    log = Transcript().user(1).user(50)
    log.tip = "e1"
    aside(aside(log.user(2)).user(3)).entry("leaf", targetId="e4", appendParentId="e4").tip = "e4"
    assert context(log.user(4), tmp_path) == [1, 2, 3, 4]


def test_after_a_leaf_the_next_entry_follows_its_target_and_not_the_parent_it_names(tmp_path):
    log = Transcript().user(1).user(50).entry("leaf", targetId="e1", appendParentId="e2")
    log.tip = "e2"
    assert context(log.user(2), tmp_path) == [1, 2]


def test_a_reset_keeps_messages_from_the_named_one_on_but_no_notes(tmp_path):
    log = Transcript().user(50).user(1).entry("custom_message", content=words(60)).user(2)
    assert context(log.entry("reset", firstKeptEntryId="e2").user(3), tmp_path) == [1, 2, 3]


def test_a_stale_parent_does_not_undo_a_reset(tmp_path):
    log = Transcript().user(50).entry("reset").user(1)
    log.tip = "e1"
    assert context(log.user(2), tmp_path) == [1, 2]


def passing(log, root):
    return [bool(block.flags & BlockFlag.PASSING) for block in read(log, root).blocks]


def test_a_heartbeat_is_idle_if_it_notifies_nobody(tmp_path):
    for notify in (False, True):
        log = Transcript().user("[OpenClaw heartbeat poll]")
        log.calls(1000, "heartbeat_respond", arguments={"notify": notify}).result(5).user()
        assert passing(log, tmp_path) == [not notify] * 3 + [False]


def test_a_heartbeat_is_idle_with_a_short_remark_beside_the_word(tmp_path):
    for remark, is_idle in ((words(10), True), (words(100), False)):
        log = Transcript().user("[OpenClaw heartbeat poll]").reply(1000, content=f"{remark} **HEARTBEAT_OK**")
        assert passing(log, tmp_path) == [is_idle] * 2


def test_a_session_shared_by_channels_is_not_credited_to_the_last(tmp_path):
    log = Transcript()
    for channel in ("telegram", "whatsapp", "+15550100"):
        log.user(__openclaw={"transport": {"channel": channel}}).reply(1000)
    write_index(tmp_path, {"agent:main:main": index_entry(session="session-1", lastChannel="whatsapp")})
    assert by_name(report_of(log, tmp_path).channels, "requests") == {"whatsapp": 2, "telegram": 1}


def test_tool_search_takes_the_tools_name_under_three_keys(tmp_path):
    log = Transcript().user()
    for key in ("id", "toolId", "name"):
        log.calls(1000, "tool_call", arguments={key: " crm__find"}).result()
    assert by_name(report_of(log, tmp_path).tools, "calls") == {"crm__find": 3}


def test_an_inner_result_too_long_to_log_takes_the_larger_share(tmp_path):
    log = Transcript().user().calls(1000, "exec")
    nested(nested(log, "crm__find", "[Nested tool output omitted: too long]"), "read", "x" * 8190)
    tools = report_of(log.result(500).reply(1520), tmp_path).tools
    assert by_name(tools, "result_tokens") == {"crm__find": 400, "read": 100}  # 32 KiB to 8


def test_each_tool_call_of_a_cli_turn_counts(tmp_path):
    log = Transcript().user().calls(0, output=0, api="cli").result().calls(0, output=0, api="cli").result()
    assert by_name(report_of(log.reply(900, api="cli"), tmp_path).tools, "calls") == {"read": 2}


def test_an_acp_agents_turn_was_built_by_another_runtime(tmp_path):
    log = Transcript().user().reply(0, 0, provider="openclaw", model="acp-runtime")
    assert read(log, tmp_path).requests[0].flags & RequestFlag.MIRROR
