import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from rich.cells import cell_len

from analyzer.prices import saved_table_path
from analyzer.report.sections.labels import label
from tests.commands import SAMPLES, run, run_process
from tests.logs import HOUR, MONDAY, Transcript, chat, write
from tests.render.pages import usd

SECTIONS = ["report", "tools", "files", "tasks", "sessions", "cache", "advice", "prices"]


def test_report_fits_a_screen_and_writes_files_named_by_the_period(home):
    done = run("report", SAMPLES)
    assert (done.code, done.err) == (0, "")
    assert len(done.out.splitlines()) <= 24
    assert sorted(path.name for path in (home / "reports").iterdir()) == [
        f"tokentrail-2026-W52.{s}" for s in ("html", "json")
    ]
    run("report", SAMPLES, "--since", "2026-12-22", "--agent", "main", "--out", "elsewhere")
    assert (home / "elsewhere" / "tokentrail-2026-12-22_2026-12-27-main.html").exists()


def test_json_is_printed_alone_is_the_file_and_follows_the_schema(home):
    done = run("report", SAMPLES, "--json")
    assert not (home / "reports").exists()
    run("report", SAMPLES)
    assert (home / "reports" / "tokentrail-2026-W52.json").read_text(encoding="utf-8") == done.out
    schema = run("schema").json
    jsonschema.validate(done.json, schema)
    assert not jsonschema.Draft202012Validator(schema).is_valid(done.json | {"totals": {}})


def test_the_terminal_shows_the_jsons_figures():
    report = run("report", SAMPLES, "--json").json
    shown = {command: " ".join(run(command, SAMPLES).out.split()) for command in SECTIONS}

    for item in report["components"]:
        assert not item["tokens"] or f"{label(item['name'])} {usd(item['cost'])}" in shown["report"]
    for tool in report["tools"]:
        costs = (tool[name] for name in ("schema_cost", "argument_cost", "result_cost", "cost"))
        assert " ".join(usd(cost) for cost in costs if cost) in shown["tools"]
    rows = {"files": report["files"], "sessions": report["sessions"], "tasks": report["tasks"]["dearest"][:15]}
    for command, items in (rows | {"cache": report["cache"]["misses"]}).items():
        assert all(usd(item["cost"]) in shown[command] for item in [report["totals"], *items])


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("command", SECTIONS)
def test_every_command_fits_80_columns_with_chinese_names_and_shows_no_control_code(tmp_path, command, language):
    name = "服务器__查找客户的[bold]全部记录\x1b]0;x\x07\x9b2J\u202e:cat:" * 2
    log = Transcript("会话\x1b[2J", model=f"模型{name}").user(f"[cron:1 {name}] go").calls(1000, name)
    log.result(9000).reply(10_020).save(tmp_path, "a.jsonl", agent="助手")
    write(tmp_path / "agents/main/sessions" / "\x1b[31m.jsonl", "?")
    chat().save(tmp_path)
    done = run(command, tmp_path, "--lang", language)
    assert done.code == 0
    assert max(cell_len(line) for line in done.out.splitlines() if "`tokentrail " not in line) <= 80
    assert not {"\x1b", "\x07", "\x9b", "\u202e"} & set(done.out)
    assert command != "tools" or "[bold]" in "".join(line[:20].strip() for line in done.out.splitlines())


@pytest.mark.parametrize(("arguments", "listed"), [([], 20), (["--top", 3], 3), (["--top", 50], 50)])
def test_top_sets_how_many_commands_files_and_hosts_tools_lists(arguments, listed):
    named = sum(bool(subject["name"]) for subject in run("tools", SAMPLES, "--json", "--names").json["subjects"])
    assert run("tools", SAMPLES, *arguments).out.endswith(f"and {named - listed} more\n")


def test_the_most_expensive_task_says_why(tmp_path):
    log = chat().user().calls(1215, "fetch").result(9000, isError=True).wait(60_000).reply(10_235)
    log.save(tmp_path)
    tasks = run("tasks", tmp_path, "--json").json["tasks"]
    expected = {"requests": 2, "tool_calls": 1, "tool_errors": 1, "seconds": 63, "largest_component": "tool_results"}
    assert expected.items() <= tasks["dearest"][0].items()
    assert (tasks["count"], tasks["median"]["tokens"], tasks["p90"]["tokens"]) == (2, 6855, 10_555)


@pytest.mark.parametrize("name", ["abc123.jsonl", "renamed.jsonl"])
def test_session_is_found_by_the_start_of_its_id_and_alone_shows_excerpts(tmp_path, name):
    Transcript("abc123").user("Where is\x1b[2J the tea?").calls(1000, arguments={"path": "tea.txt"}).result().reply(
        1120
    ).save(tmp_path, name)
    chat("abd", MONDAY + 900 * HOUR).save(tmp_path)
    shown = run("session", "ABC123", tmp_path).out
    assert "user: Where is\ufffd[2J the tea?" in shown
    assert 'read: {"path":"tea.txt"}' in shown
    done = run("session", "abc", tmp_path, "--json")
    assert ([request["prompt"] for request in done.json["requests"]], "tea" in done.out) == ([1000, 1120], False)
    assert "2 sessions start with 'ab'" in run("session", "ab", tmp_path).err
    assert "Did you mean abc123" in run("session", "abx123", tmp_path).err


def test_session_finds_any_programs_session_with_no_source_given(home):
    chat().save(home / ".openclaw")
    usage = {"input_tokens": 100, "output_tokens": 5}
    message = {"id": "msg_1", "role": "assistant", "model": "claude-sonnet-4-6", "content": [], "usage": usage}
    line = {"type": "assistant", "sessionId": "cafe-1234", "uuid": "a", "parentUuid": None, "message": message}
    write(
        home / ".claude/projects/app/cafe-1234.jsonl", json.dumps(line | {"timestamp": "2026-03-02T10:00:00Z"}) + "\n"
    )
    assert [request["prompt"] for request in run("session", "cafe-1234", "--json").json["requests"]] == [100]


def test_a_table_from_prices_init_is_loaded_and_named_by_later_runs(tmp_path):
    chat(model="house-model").save(tmp_path)
    assert run("prices", tmp_path, "--init").code == 0
    assert run("report", tmp_path, "--json").json["totals"]["cost"] is None
    table = saved_table_path()
    assert "house-model" in table.read_text(encoding="utf-8")
    write(table, '[[model]]\nid = "house-model"\ninput = 100\noutput = 0\n')
    assert "$0.22" in (shown := run("report", tmp_path).out)
    assert "prices.toml" in shown
    assert (run("prices", tmp_path, "--init").code, "input = 100" in table.read_text(encoding="utf-8")) == (2, True)


def test_with_no_path_the_state_directory_is_read(home, monkeypatch):
    assert ".openclaw" in run("report").err
    chat().save(home / ".clawdbot")
    assert run("report", "--json").json["totals"]["requests"] == 2
    chat().user().reply(1215).save(home / ".openclaw-work")
    monkeypatch.setenv("OPENCLAW_PROFILE", "work")
    assert run("report", "--json").json["totals"]["requests"] == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "no file or folder at"),
        (["."], "No model requests found"),
        ([SAMPLES, "--week", "2026-W01"], "The newest is from 2026-12-27"),
        ([SAMPLES, "--since", "soon"], "not a date"),
        ([SAMPLES, "--agent", "mian"], "Did you mean main?"),
        ([SAMPLES, "--model", "claude-sonet-4-6"], "Did you mean claude-sonnet-4-6"),
        ([SAMPLES, "--prices", "none.toml"], "none.toml"),
        ([SAMPLES, "--prices", Path(__file__)], "test_commands.py"),
        ([SAMPLES, "--out", Path(__file__)], "Choose another folder"),
        ([SAMPLES, "--json", "--markdown"], "not both"),
    ],
)
def test_bad_input_gives_one_message_and_no_report(home, arguments, message):
    done = run("report", *arguments)
    assert (done.code, done.out, len(done.err.splitlines())) == (2, "", 1)
    assert message in done.err
    assert not (home / "reports").exists()


def test_a_console_that_is_not_utf8_gets_a_report_and_whole_json(tmp_path, monkeypatch):
    Transcript().user().calls(1000, "查找").result().reply(1120).save(tmp_path)
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert [run_process(command, tmp_path).code for command in ("report", "tools")] == [0, 0]
    assert json.loads(run_process("tools", tmp_path, "--json").out)["tools"][0]["name"] == "查找"


def test_help_imports_no_heavy_library():
    shown = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "analyzer", "--help"], capture_output=True, check=True
    )
    imported = {line.rpartition(b"|")[2].strip().decode() for line in shown.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "polars", "jinja2", "rich.console", "genai_prices", "pydantic"}


def test_a_script_with_no_main_guard_can_use_workers(home):
    script = write(
        home / "script.py", f"import analyzer\nprint(analyzer.analyze({str(SAMPLES)!r}, workers=2).report.currency)"
    )
    assert subprocess.run([sys.executable, script], capture_output=True, check=True).stdout.split() == [b"USD"]


def test_a_misspelt_price_entry_is_pointed_out_and_another_real_model_is_not(tmp_path, home):
    chat(model="claude-sonnet-4-6").save(tmp_path)
    models = "".join(
        f'[[model]]\nid = "{name}"\ninput = 1\noutput = 1\n' for name in ("claude-sonet-4-6", "claude-sonnet-4-5")
    )
    table = write(home / "mine.toml", f'[[provider]]\nid = "antropic"\nmultiplier = 0.5\n{models}')
    slips = run("prices", tmp_path, "--prices", table, "--json").json["coverage"]["misspelt_prices"]
    assert {slip["typed"]: slip["near"] for slip in slips} == {
        "antropic": "anthropic",
        "claude-sonet-4-6": "claude-sonnet-4-6",
    }
    assert "Did you mean" in run("report", tmp_path, "--prices", table).out
