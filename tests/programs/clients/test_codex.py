import pytest

from analyzer.ingest.discovery import discover
from analyzer.model.records import BlockFlag, Component, Kind, Outcome, RequestFlag, Trigger
from tests.programs.clients.native_logs import at, blocks, carried, counters, read, requests, totals, words, write

FIELDS = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens", "reasoning_output_tokens")


def line(kind, second=0, /, **payload):
    return {"timestamp": at(second), "type": kind, "payload": payload}


def meta(thread="t1", second=0, **more):
    return line("session_meta", second, **{"id": thread, "source": "cli", "model_provider": "openai"} | more)


def item(kind, **payload):
    return line("response_item", type=kind, **payload)


def message(role, *texts):
    return item("message", role=role, content=[{"type": "input_text", "text": text} for text in texts])


def turn(text="hello", model="gpt-5.4", name=None):
    context = line("turn_context", model=model, turn_id=name)
    return [context, message("user", text), line("event_msg", type="user_message", message=text)]


def call(name, tool="exec_command", **more):
    return item("function_call", name=tool, arguments="{}", call_id=name, **more)


def output(name, text="ok"):
    return item("function_call_output", call_id=name, output=text)


def usage(counts):
    return counts and dict(zip(FIELDS, counts, strict=False))


def count(last, total=None, limits=None):
    info = {"last_token_usage": usage(last), "total_token_usage": usage(total or last), "model_context_window": 9000}
    return line("event_msg", type="token_count", info=info, rate_limits=limits)


def dated(second, *lines):
    return [each | {"timestamp": at(second)} for each in lines]


def session(tmp_path, *lines):
    found = read(write(tmp_path / "rollout.jsonl", meta(), *lines))
    assert not found.problems
    (only,) = found.sessions
    return only


DONE = message("assistant", "done")


def test_cache_is_inside_input_and_reasoning_inside_output(tmp_path):
    got = session(
        tmp_path, *turn(), item("reasoning", encrypted_content="x" * 999), DONE, count((1000, 90, 600, 300, 80))
    )
    assert (got.id, got.agent, got.window, counters(got)) == ("t1", "codex", 9000, [(100, 90, 600, 300)])
    assert blocks(got)[["kind", "size"]].tolist() == [(Kind.USER, 1), (Kind.THINKING, 80), (Kind.ASSISTANT, 10)]


def test_a_request_counts_only_when_the_running_total_advances(tmp_path):
    first, empty = count((1000, 10)), line("event_msg", type="token_count", info=None)
    later = [*turn(model="gpt-5.5"), *dated(9, first), DONE, count((1000, 10), (2000, 20)), count((0, 0), (2000, 21))]
    got = session(tmp_path, *turn(), empty, DONE, first, *later)
    assert counters(got) == [(1000, 10, 0, 0)] * 2
    assert [got.names[model] for model in requests(got)["model"]] == ["gpt-5.4", "gpt-5.5"]


def test_running_totals_alone_give_each_requests_counts(tmp_path):
    lines = [DONE, count(None, (1000, 10)), *turn(), DONE, count(None, (2200, 30, 900))]
    assert counters(session(tmp_path, *turn(), *lines)) == [(1000, 10, 0, 0), (300, 20, 900, 0)]


@pytest.mark.parametrize("place", [0, 1, 2])
def test_usage_may_come_before_the_reply_after_it_or_after_its_results(tmp_path, place):
    first, second = [call("c1"), output("c1", words(200))], [DONE]
    first.insert(place, count((1000, 10)))
    second.insert(place, count((1210, 5), (2210, 15)))
    got = session(tmp_path, *turn(), *first, *second)
    assert requests(got)["input"].tolist() == [1000, 1210]
    assert carried(got, 1)["size"].tolist() == [1, 10, 200]


def test_usage_that_is_logged_on_two_kinds_of_line_counts_once(tmp_path):
    record = line("token_usage_record", response_id="r1", usage=usage((1000, 10)), turn_token_usage=usage((5000, 50)))
    assert counters(session(tmp_path, *turn(), DONE, record, count((1000, 10)), record)) == [(1000, 10, 0, 0)]


def test_a_reply_that_was_cut_off_is_a_call_with_no_usage(tmp_path):
    got = session(tmp_path, *turn(), item("reasoning"), *turn(), DONE, count((1000, 10)))
    assert requests(got)["input"].tolist() == [0, 1000]


def test_reasoning_leaves_when_the_next_turn_is_short_by_that_much(tmp_path):
    first = [item("reasoning"), DONE, count((1000, 810, 0, 0, 800))]
    got = session(tmp_path, *turn(), *first, *turn(), DONE, count((1015, 5), (2015, 815)))
    assert carried(got, 1)["kind"].tolist() == [Kind.USER, Kind.ASSISTANT, Kind.USER]


def test_a_compaction_keeps_what_it_lists_and_its_hidden_summary_takes_the_rest(tmp_path):
    rules = message("developer", "<permissions instructions>none</permissions instructions>")
    history = [message("user", "hello")["payload"], rules["payload"], {"type": "compaction", "encrypted_content": "x"}]
    got = session(
        tmp_path,
        *[rules, *turn(), call("c1"), count((1000, 10)), output("c1", words(5000))],
        *[DONE, count((6010, 5), (7010, 15)), line("compacted", message="", replacement_history=history)],
        *[count((0, 0), (7010, 15)), DONE, count((1700, 5), (8710, 20))],
    )
    kept = carried(got, 2)
    assert (kept["kind"].tolist(), (kept["size"] + kept["framing"]).tolist()) == ([Kind.USER, Kind.SUMMARY], [1, 700])
    assert requests(got)["flags"].tolist() == [0, 0, RequestFlag.AFTER_SUMMARY]


def test_a_rolled_back_turn_leaves_the_context(tmp_path):
    first, second = [*turn(), DONE, count((1000, 10))], [*turn(words(500)), DONE, count((1510, 10), (2510, 20))]
    undo = line("event_msg", type="thread_rolled_back", num_turns=1)
    got = session(tmp_path, *first, *second, undo, *turn(words(20)), DONE, count((1030, 10), (3540, 30)))
    assert carried(got, 2)["size"].tolist() == [1, 10, 20]


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("Process exited with code 2\nOutput:\nno", Outcome.FAILED),
        ("Process exited with code 0\nOutput:\nExit code: 1", Outcome.OK),
        ("Process running with session ID 4\nOutput:\nExit code: 1", Outcome.OK),
        ('{"output":"no","metadata":{"exit_code":1,"duration_seconds":0.1}}', Outcome.FAILED),
        ("apply_patch verification failed: no such line", Outcome.FAILED),
        ([{"type": "input_image", "image_url": "data:image/jpeg;base64,QUJD"}], Outcome.OK),
    ],
)
def test_a_failure_is_told_by_the_frame_round_the_output(tmp_path, text, outcome):
    got = session(tmp_path, *turn(), call("c1", "find", namespace="mcp__docs__"), count((1000, 10)), output("c1", text))
    assert (got.names[blocks(got)["tool"][-1]], blocks(got)["outcome"][-1]) == ("mcp__docs__find", outcome)


@pytest.mark.parametrize(
    ("limits", "provider"),
    [(None, "openai"), ({"plan_type": None, "primary": None}, "openai"), ({"plan_type": "plus"}, "openai-codex")],
)
def test_a_plans_limits_show_subscription_use(tmp_path, limits, provider):
    got = session(tmp_path, *turn(), DONE, count((1000, 10), limits=limits))
    assert got.names[requests(got)["provider"][0]] == provider


def test_the_logged_instructions_are_parts_of_the_fixed_prompt(tmp_path):
    skills = "<skills_instructions>\n### Available skills\n- deploy: Ships it.\n### Use\n- Rule: no\n"
    opening = [message("developer", skills), message("user", "# AGENTS.md instructions for /p\nBe brief.")]
    header = meta(base_instructions={"text": words(40)})
    found = read(write(tmp_path / "rollout.jsonl", header, *opening, *turn(), DONE, count((1000, 10))))
    (report,) = found.sessions[0].reports
    assert [(part.component, part.tokens) for part in report.parts[:2]] == [
        (Component.SCHEMAS, 0),
        (Component.SYSTEM, 40),
    ]
    assert requests(found.sessions[0])["fixed"][0] == 999
    named = [(part.component, part.name) for part in report.parts if part.name]
    assert named == [(Component.SKILLS, "deploy"), (Component.FILES, "AGENTS.md")]


def parents_lines(name=None):
    first = [item("reasoning"), call("c1"), count((1000, 60, 0, 0, 50)), output("c1")]
    return [*turn(name=name), *first, call("c2", "spawn_agent")]


def fork(thread, replay_second=600, turns=(None, None), own_second=610):
    header = meta(thread, 600, forked_from_id="t1", source={"subagent": {"thread_spawn": {}}})
    replay = dated(replay_second, meta(), *parents_lines(turns[0]), output("c2"))
    own = [*turn(name=turns[1]), count((1000, 60, 0, 0, 50)), DONE, count((1100, 7), (2100, 67))]
    return [header, *replay, *dated(own_second, *own)]


@pytest.mark.parametrize("replay_second", [0, 600, 610])
def test_a_fork_pays_only_for_its_own_requests_and_equal_siblings_both_count(tmp_path, replay_second):
    write(tmp_path / "a.jsonl", meta(), *parents_lines(), count((1061, 20), (2061, 80)))
    write(tmp_path / "b.jsonl", *fork("t2", replay_second))
    write(tmp_path / "c.jsonl", *fork("t3", replay_second))
    found = read(tmp_path)
    child = found.sessions[1]
    assert (found.problems, child.id, counters(child)) == ([], "t2", [(1100, 7, 0, 0)])
    assert requests(child)["trigger"][0] == Trigger.SUBAGENT
    assert carried(child, 0)[["kind", "flags", "size"]][1].tolist() == (Kind.THINKING, BlockFlag.COPY, 50)
    got = totals(tmp_path)
    assert (got.requests, got.input, got.tool_calls) == (4, 1000 + 1061 + 2 * 1100, 2)


def test_a_fork_is_read_with_its_parent_whatever_the_period(tmp_path):
    parent = write(tmp_path / "a.jsonl", meta(), *parents_lines())
    write(tmp_path / "b.jsonl", *fork("t2"))
    with discover([tmp_path]) as inventory:
        assert [source.companions for source in inventory.sources] == [(), [str(parent.resolve())]]


def ordered_id(time):
    return f"019c0000-{time:04}-7000-8000-000000000000"


@pytest.mark.parametrize("lines", [fork("t2"), fork("t2", 0), fork(ordered_id(5), 610, (ordered_id(1), ordered_id(6)))])
def test_a_fork_with_no_parent_finds_the_end_of_the_replay_and_says_so(tmp_path, lines):
    found = read(write(tmp_path / "b.jsonl", *lines))
    assert counters(found.sessions[0]) == [(1100, 7, 0, 0)]
    assert [problem.cause for problem in found.problems] == ["missing_parent"]


def test_a_second_copy_of_a_rollout_adds_nothing(tmp_path):
    for folder in ("sessions", "archived_sessions"):
        write(tmp_path / folder / "rollout.jsonl", meta(), *turn(), DONE, count((1000, 10)))
    assert totals(tmp_path).input == 1000


def test_a_bad_counter_and_an_unknown_line_are_reported(tmp_path):
    found = read(write(tmp_path / "r.jsonl", meta(), *turn(), line("novelty"), DONE, count(("1000", -4))))
    assert counters(found.sessions[0]) == [(1000, 0, 0, 0)]
    assert sorted(problem.cause for problem in found.problems) == ["bad_counter", "unknown_entry"]
