"""What an archive keeps, and that it reports as its logs do."""

import json
import shutil
import tarfile
from datetime import date
from pathlib import Path

import msgspec
import polars as pl
import pytest

from analyzer import analyze
from analyzer.ingest.archives.collecting import export_archive
from analyzer.ingest.archives.machines import this_machine
from analyzer.ingest.pool import ReadOptions
from analyzer.model.period import Period, find_zone
from tests.simulation import (
    Cron,
    Heartbeat,
    Scenario,
    write_api,
    write_claude_code,
    write_openclaw,
    write_openclaw_sqlite,
)

SMALL = Scenario(days=2, sitting_hours=(9,), tasks_per_sitting=2)
BUSY = SMALL.but(days=16, crons=(Cron("digest"),), subagents_per_week=2, memory_edits_per_week=3)


def export(paths, target, name="server", cache=False):
    everything = Period(find_zone("UTC"), takes_undated=True)
    return export_archive(paths, target, name, everything, ReadOptions(use_cache=cache))


def figures(paths, **options):
    """The report, less what names or counts the files and machines that it came from."""
    report = msgspec.to_builtins(analyze(paths, cache=False, **options).report)
    del report["coverage"]["files_read"], report["coverage"]["files_outside_period"]
    for row in report["machines"]:
        del row["name"]
    return without(report, {"machine", "file", "text"})


def without(value, keys):
    if isinstance(value, dict):
        names_machines = isinstance(value.get("machines"), list) and "rule" in value
        left_out = keys | {"machines"} if names_machines else keys
        return {key: without(item, keys) for key, item in value.items() if key not in left_out}
    return [without(item, keys) for item in value] if isinstance(value, list) else value


def machines(paths, **options):
    return {group.name: group.requests for group in analyze(paths, all_time=True, **options).report.machines}


def requests_in(path):
    return analyze(path, all_time=True).report.totals.requests


def files_of(place):
    return {
        path.name: path.read_bytes() for path in (place.rglob("*") if place.is_dir() else [place]) if path.is_file()
    }


def transcripts(state):
    found = (state / "agents/main/sessions").glob("*.jsonl*")
    return sorted(path for path in found if "trajectory" not in path.name)


def call(second, day=14):
    """A question and its answer, billed at 1,000 tokens and the second."""
    usage = {"input": 1000 + second, "output": 10, "cacheRead": 0, "cacheWrite": 0}
    reply = {"role": "assistant", "provider": "anthropic", "model": "claude-sonnet-4-6", "usage": usage}
    stamp = f"2026-12-{day:02}T09:00:{second:02}Z"
    return [
        {"type": "message", "timestamp": stamp, "message": {"role": "user", "content": f"question {second}"}},
        {"type": "message", "timestamp": stamp, "message": reply | {"content": [{"type": "text", "text": "yes"}]}},
    ]


def write_session(folder, seconds, name="one.jsonl", tail="", day=14):
    lines = [
        {"type": "session", "version": 3, "id": name.partition(".")[0], "timestamp": f"2026-12-{day:02}T09:00:00Z"}
    ]
    lines += [line for second in seconds for line in call(second, day)]
    folder.mkdir(exist_ok=True)
    (folder / name).write_text("".join(f"{json.dumps(line)}\n" for line in lines) + tail, encoding="utf-8")
    return folder


def stored_copies(archive):
    return sum(len(pl.read_parquet(path)) for path in archive.glob("*.sessions.*"))


@pytest.mark.parametrize(
    ("write", "scenario", "target"),
    [
        (write_openclaw, BUSY.but(heartbeat=Heartbeat(), days=9), "archive"),
        (write_openclaw, BUSY.but(trajectories=False, days=30), "archive.zip"),
        (write_openclaw_sqlite, BUSY, "archive"),
        (write_claude_code, SMALL.but(days=9), "archive.zip"),
        (write_api, SMALL, "archive"),
    ],
)
def test_an_archive_gives_the_report_of_its_logs(tmp_path, write, scenario, target):
    truth = write(scenario, tmp_path / "logs")
    export([tmp_path / "logs"], tmp_path / target)
    for period in ({"all_time": True}, {}, {"week": "2026-W51"}):
        assert figures(tmp_path / target, **period) == figures(tmp_path / "logs", **period)
    assert analyze(tmp_path / target, all_time=True).report.totals.cost == pytest.approx(truth.cost)


def test_an_archive_can_be_repriced(tmp_path):
    export([write_session(tmp_path / "logs", [1, 2])], tmp_path / "archive")
    table = tmp_path / "prices.toml"
    table.write_text('[[model]]\nid = "claude-sonnet-4-6"\ninput = 1000\noutput = 100\n', encoding="utf-8")
    assert analyze(tmp_path / "archive", prices=table).report.totals.cost == pytest.approx(2.003 + 0.002)


@pytest.mark.parametrize("target", ["archive", "archive.zip"])
def test_a_second_export_changes_no_byte(tmp_path, target):
    write_openclaw(BUSY, tmp_path / "logs")
    shutil.copy(transcripts(tmp_path / "logs")[0], tmp_path / "logs/agents/main/sessions/copy.jsonl")
    export([tmp_path / "logs"], tmp_path / target)
    before = files_of(tmp_path / target)
    assert not export([tmp_path / "logs"], tmp_path / target).changed
    assert not export([tmp_path / target, tmp_path / "logs"], tmp_path / target).new_requests
    assert files_of(tmp_path / target) == before


def test_deleted_sessions_are_kept(tmp_path):
    export([write_session(tmp_path / "logs", [1, 2])], tmp_path / "archive")
    (tmp_path / "logs/one.jsonl").unlink()
    done = export([write_session(tmp_path / "logs", [3], "two.jsonl")], tmp_path / "archive")
    assert (done.sessions, done.requests, done.new_requests) == (2, 3, 1)
    assert analyze(tmp_path / "archive").report.totals.input == 3006


@pytest.mark.parametrize(
    ("first", "second", "copies", "tokens"),
    [
        pytest.param([1, 2], [1, 2, 3], 1, 3006, id="grown"),
        pytest.param([1, 2, 3], [1, 2], 1, 3006, id="an old backup"),
        pytest.param([1, 2], [2, 3, 4], 2, 4010, id="grown, with its start cut off"),
    ],
)
def test_a_copy_is_replaced_only_by_one_with_all_its_requests(tmp_path, first, second, copies, tokens):
    for seconds in (first, second, second):
        export([write_session(tmp_path / "logs", seconds)], tmp_path / "archive")
    assert stored_copies(tmp_path / "archive") == copies
    assert analyze(tmp_path / "archive").report.totals.input == tokens


def test_an_overwritten_size_report_still_serves_its_requests(tmp_path):
    before = SMALL.but(trajectories=False)
    after = before.but(start=date(2026, 12, 16), seed=1, memory_tokens=4000)
    write_openclaw(before, tmp_path / "then")
    export([tmp_path / "then"], tmp_path / "archive")
    write_openclaw([before, after], tmp_path / "now")
    export([tmp_path / "now"], tmp_path / "archive")

    def memory(*paths):
        files = analyze(paths, until="2026-12-15").report.files
        return next(file.tokens for file in files if file.name == "MEMORY.md")

    right = memory(tmp_path / "then")
    assert memory(tmp_path / "now") != pytest.approx(right, rel=0.1)
    assert memory(tmp_path / "archive") == memory(tmp_path / "archive", tmp_path / "now") == right


def test_skipped_lines_are_reported_once_and_only_in_their_period(tmp_path):
    logs = write_session(tmp_path / "logs", [1, 2], tail='{"type": "mess\n{"type": "message", "mess\n')
    write_openclaw(SMALL.but(start=date(2027, 3, 1)), logs / "later")
    for target in ("a", "a", "b.zip"):
        export([logs], tmp_path / target)
        (logs / "one.jsonl").exists() and (logs / "one.jsonl").rename(logs / "one.jsonl.reset.2026-12-15")

    def skipped(*paths, week="2026-W51"):
        return analyze(paths, week=week).report.coverage.skipped_lines

    assert skipped(tmp_path / "a") == skipped(tmp_path / "a", logs) == skipped(tmp_path / "a", tmp_path / "b.zip") == 2
    assert skipped(tmp_path / "a", week="2027-W09") == 0


def test_a_line_that_was_still_being_written_is_not_held_against_the_log(tmp_path):
    export([write_session(tmp_path / "logs", [1], tail='{"type": "mess\n')], tmp_path / "archive")
    assert analyze(tmp_path / "archive").report.coverage.skipped_lines == 1
    export([write_session(tmp_path / "logs", [1, 2])], tmp_path / "archive")
    assert analyze(tmp_path / "archive").report.coverage.skipped_lines == 0


def test_a_daily_export_rewrites_one_week_and_a_report_reads_its_own(tmp_path):
    history = SMALL.but(days=69, tasks_per_sitting=1)
    write_openclaw(history, tmp_path / "yesterday")
    write_openclaw([history, history.but(seed=1, start=date(2027, 2, 21), days=1)], tmp_path / "today")
    export([tmp_path / "yesterday"], tmp_path / "archive")
    before = files_of(tmp_path / "archive")
    export([tmp_path / "today"], tmp_path / "archive")
    weeks = {name.partition(".")[0] for name in files_of(tmp_path / "archive").keys() ^ before.keys()}
    assert weeks - {"general"} == {"2027-W07"}

    def weeks_read(**period):
        return {json.loads(source.part)["week"] for source in analyze(tmp_path / "archive", **period).logs.read}

    latest = {"general", "2027-W05", "2027-W06", "2027-W07"}  # which tell when the newest request was
    assert weeks_read() == latest
    assert weeks_read(week="2026-W53") == latest | {"2026-W52", "2026-W53"}


def test_a_fleet_is_grouped_by_machine_and_each_request_counts_once(tmp_path):
    fleet = tmp_path / "fleet"
    export([write_session(tmp_path / "a", [1, 2])], fleet / "a.zip", "服务器")
    export([write_session(tmp_path / "b", [3], "two.jsonl")], fleet / "b", "laptop")
    shutil.copy(fleet / "a.zip", fleet / "a again.zip")
    live = write_session(tmp_path / "c", [4, 5, 6], "three.jsonl")
    assert machines([fleet, live]) == {"服务器": 2, "laptop": 1, "": 3}
    assert machines([fleet, live], machine="Laptop") == {"laptop": 1}

    export([fleet, live], tmp_path / "all", "desk")
    assert machines(tmp_path / "all") == {"服务器": 2, "laptop": 1, "desk": 3}
    assert stored_copies(tmp_path / "all") == 3

    with tarfile.open(tmp_path / "fleet.tar", "w") as tar:
        tar.add(fleet, "fleet")
    assert machines(tmp_path / "fleet.tar") == {"服务器": 2, "laptop": 1}
    assert machines(Path(shutil.make_archive(tmp_path / "b", "zip", fleet, "b"))) == {"laptop": 1}


def test_live_logs_join_the_machine_that_they_were_archived_as(tmp_path):
    write_openclaw(BUSY, tmp_path / "then")
    write_openclaw([BUSY, SMALL.but(seed=1, start=date(2026, 12, 30))], tmp_path / "now")
    export([tmp_path / "then"], tmp_path / "server.zip")
    both, alone = (
        figures([tmp_path / "server.zip", tmp_path / "now"], all_time=True),
        figures(tmp_path / "now", all_time=True),
    )
    assert both["totals"] == alone["totals"]
    assert both["coverage"]["duplicate_requests"] == requests_in(tmp_path / "then")
    assert [row["tokens"] for row in both["components"]] == pytest.approx(
        [row["tokens"] for row in alone["components"]], rel=0.01
    )

    write_openclaw(SMALL.but(seed=5, start=date(2026, 12, 20)), tmp_path / "other")
    assert machines([tmp_path / "server.zip", tmp_path / "now", tmp_path / "other"]) == {
        "server": requests_in(tmp_path / "now"),
        "other": requests_in(tmp_path / "other"),
    }


def test_this_machines_own_state_directory_takes_its_name_beside_an_archive(tmp_path, home):
    export([write_session(tmp_path / "a", [1, 2])], tmp_path / "a.zip")
    state = write_session(home / ".openclaw", [3], "two.jsonl")
    assert machines([tmp_path / "a.zip", state]) == {"server": 2, this_machine(): 1}


def test_another_machines_workspace_does_not_weigh_an_archives_files(tmp_path):
    write_openclaw(SMALL.but(memory_edits_per_week=20), tmp_path / "server")
    write_openclaw(SMALL.but(seed=1, start=date(2026, 12, 20), memory_style="chinese"), tmp_path / "here")
    export([tmp_path / "server"], tmp_path / "server.zip")
    together = analyze([tmp_path / "server.zip", tmp_path / "here"], machine="server", all_time=True).report
    assert together.files == analyze(tmp_path / "server", all_time=True).report.files


def test_no_text_key_path_or_peer_id_is_stored(tmp_path):
    state = tmp_path / "MARK-user"
    sessions = state / "agents/main/sessions"
    sessions.mkdir(parents=True)
    use = {
        "type": "toolCall",
        "id": "MARK-id",
        "name": "read",
        "arguments": {"path": "/home/MARK-user/MARK-path/MARK-file.txt"},
    }
    question, answer = call(2)
    question["message"]["content"], answer["message"]["content"] = "MARK-question", [use]
    result = {"role": "toolResult", "toolCallId": "MARK-id", "toolName": "read", "content": "MARK-result"}
    lines = [question, answer, {"type": "message", "message": result}, *call(3)]
    write_session(sessions, [1], tail="".join(f"{json.dumps(line)}\n" for line in lines) + '{"MARK-torn\n')
    (sessions / "MARK-name.jsonl").write_text("MARK-content", encoding="utf-8")
    prompt = {
        "workspaceDir": "/home/MARK-workspace",
        "systemPrompt": {"chars": 4000},
        "injectedWorkspaceFiles": [{"name": "SOUL.md", "path": "/home/MARK-path/SOUL.md", "injectedChars": 400}],
    }
    entry = {"sessionId": "one", "label": "MARK-label", "systemPromptReport": prompt}
    (sessions / "sessions.json").write_text(json.dumps({"agent:main:telegram:direct:MARK-peer": entry}), "utf-8")
    provider = {"apiKey": "MARK-key", "baseUrl": "https://MARK-host.example"}
    provider["models"] = [{"id": "/home/MARK-user/big.gguf", "contextWindow": 9000}]
    config = {"models": {"providers": {"reseller": provider}}, "agents": {"list": [{"id": "whatsapp-15550100007"}]}}
    (state / "openclaw.json").write_text(json.dumps(config), "utf-8")

    export([state], tmp_path / "archive")
    stored = "".join(
        str(pl.read_parquet(content).to_dicts()) if name.endswith(".parquet") else content.decode()
        for name, content in files_of(tmp_path / "archive").items()
    )
    assert all(kept in stored for kept in ("SOUL.md", "telegram", "reseller", "'read'", "*.txt", "damaged_line"))
    assert "mark-" not in stored.lower()
    assert "15550100007" not in stored
