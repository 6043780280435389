"""Counters that do not mean what they seem to, and usage outside assistant messages."""

import json

import pytest

from analyzer import analyze
from analyzer.model.conversation import request_key
from analyzer.programs.openclaw.entries import Message, Usage
from analyzer.programs.openclaw.jobs import shortest_gap_ms
from analyzer.programs.openclaw.usage import request_of
from tests.logs import HOUR, MINUTE, MONDAY, Transcript, by_name, chat, counters, report_of, words, write
from tests.sizing.chats import Chat


def test_usage_on_summaries_and_tool_results_is_billed_once(tmp_path):
    log = Transcript().user().calls(1005).result(170, usage={"input": 30_000, "output": 600}).reply(1195).again(2)
    log.entry("compaction", summary=words(50), usage={"input": 1200, "output": 50})
    log.entry("branch_summary", summary=words(20), usage={"input": 400, "output": 20})
    report = report_of(log.user().reply(1075), tmp_path)
    assert counters(report) == (6, 2200 + 1075 + 31_600, 40 + 670)
    assert report.totals.cost == pytest.approx((34_875 * 2 + 710 * 8) / 1e6)
    assert report.tools[0].result_tokens == 170


def test_a_model_inside_a_tool_costs_what_the_tool_logged(tmp_path):
    usage = {"input": 30_000, "output": 600, "cost": {"input": 0.003, "output": 0.00024, "total": 0.00324}}
    log = Transcript().user().calls(1005).result(170, usage=usage).reply(1195)
    assert report_of(log, tmp_path).totals.cost == pytest.approx(0.00464 + 0.00324)


@pytest.mark.parametrize(
    ("usage", "uncached"),
    [
        ({"input": 1000, "cacheRead": 800, "totalTokens": 1010}, 200),
        ({"input": 1000, "cacheRead": 800, "cacheWrite": 150, "totalTokens": 1010}, 50),
        ({"input": 1000, "cacheRead": 800, "totalTokens": 1810}, 1000),
        ({"input": 1000, "cacheRead": 800}, 1000),
        ({"input": 100, "cacheRead": 800, "totalTokens": 110}, 100),
    ],
)
def test_cached_tokens_leave_the_input_only_where_the_total_shows_them_in_it(tmp_path, usage, uncached):
    totals = report_of(Transcript().user().reply(0, usage=usage), tmp_path).totals
    assert (totals.input, totals.cache_read) == (uncached, 800)


def test_a_providers_own_usage_object_goes_through_its_decoder(tmp_path):
    log = Transcript().user().reply(0)
    usage = {"prompt_tokens": 1000, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 800}}
    log.entries[-1]["message"]["usage"] = usage
    assert report_of(log, tmp_path).totals.cost == pytest.approx((200 * 2 + 800 * 0.5 + 10 * 8) / 1e6)


@pytest.mark.parametrize("fields", [{"serviceTier": "priority"}, {"usage": {"service_tier": "Priority"}}])
def test_a_stated_tier_is_priced(tmp_path, fields):
    # GPT-4.1's priority rates are $3.50 and $14 a million.
    report = report_of(Transcript().user().reply(1000, **fields), tmp_path)
    assert report.totals.cost == pytest.approx((1000 * 3.5 + 10 * 14) / 1e6)


def test_a_chatgpt_login_costs_no_cash(tmp_path):
    totals = report_of(Transcript().user().reply(1000, api="openai-chatgpt-responses"), tmp_path).totals
    assert (totals.cost, totals.cash_cost) == (pytest.approx(0.00208), 0)


@pytest.mark.parametrize(
    ("text", "fields", "jobs"),
    [
        ("[cron:14606529-c29a-4298-b95f-f2b22ab62bb4 digest] Go", {}, ["digest"]),
        ("[cron:nightly digest] Go\nCurrent time: Monday", {}, ["digest"]),
        ("[cron:nightly digest] Go", {"provenance": {"sourceTool": "cron"}}, ["digest"]),
        ("Why does this fail?\n[cron:7 backup -psecret] exit 1", {}, []),
        ("[cron:root backup -psecret] exit 1", {}, []),
        ("[cron:7 backup -psecret] exit 1", {"__openclaw": {"transport": {"channel": "telegram"}}}, []),
    ],
)
def test_only_the_schedulers_own_tag_names_a_job(tmp_path, text, fields, jobs):
    report = report_of(Transcript().user(text, **fields).reply(1000), tmp_path)
    assert [job.name for job in report.jobs] == jobs


def test_a_new_run_with_no_message_is_a_task_of_its_own(tmp_path):
    log = Transcript().user().reply(1000, __openclaw={"runId": "a"}).reply(1100, __openclaw={"runId": "b"})
    assert by_name(report_of(log, tmp_path).triggers, "requests") == {"chat": 1, "event": 1}


def test_the_project_and_the_response_id_are_kept(tmp_path):
    log = Transcript().user().reply(1000, responseId="msg_1")
    log.entries[0]["cwd"] = "/home/ann/code/shop"
    requests = analyze(log.save(tmp_path), cache=False).requests
    assert requests.select("project", "response_id").rows() == [("shop", "msg_1")]


def test_the_job_list_gives_each_jobs_interval(tmp_path):
    chat().save(tmp_path)
    jobs = [
        {"id": "a", "name": "digest", "schedule": {"kind": "every", "everyMs": HOUR}, "payload": {"message": "x"}},
        {"id": "b", "name": "backup", "schedule": {"kind": "cron", "expr": "*/15 * * * *"}},
    ]
    write(tmp_path / "cron/jobs.json", json.dumps({"jobs": jobs}))
    notes = analyze(tmp_path, cache=False).logs.records.notes
    assert {note.job: note.every_ms for note in notes} == {"digest": HOUR, "backup": 15 * MINUTE}


@pytest.mark.parametrize(
    ("expression", "minutes"),
    [("0 7 * * *", 1440), ("0 9-17/4 * * 1-5", 240), ("5,50 * * * *", 15), ("0 1,23 * * *", 120), ("@daily", 0)],
)
def test_the_shortest_gap_of_a_cron_expression(expression, minutes):
    assert shortest_gap_ms(expression) == minutes * MINUTE


def test_a_requests_key_is_the_one_that_archives_already_hold():
    message, usage = Message(response_id="msg_'é"), Usage(input=3, output=25, cache_write=400)
    request = request_of(message, usage, MONDAY, "m", "p", Chat().talk)
    assert request.key == request_key(MONDAY, ("msg_'é", "m", 3, 25, 0, 400))
