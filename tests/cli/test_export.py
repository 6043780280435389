import errno
import json
import re
from pathlib import Path

import duckdb
import polars as pl
import pytest
from click.testing import CliRunner

from analyzer import analyze
from analyzer.cli.app import app
from analyzer.ingest.archives.machines import this_machine
from analyzer.model.errors import TokentrailError
from analyzer.report import frames
from tests.simulation import write_openclaw
from tests.store.test_archive import SMALL, files_of, machines, requests_in, write_session

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "samples/openclaw"


def run(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_with_no_path_all_of_the_state_directory_is_archived_under_the_hosts_name(home):
    write_openclaw(SMALL.but(days=20), home / ".openclaw")
    before, requests = files_of(home / ".openclaw"), requests_in(home / ".openclaw")
    assert f"{requests} model calls ({requests} new)" in run("export", "--to", "my archives/历史.zip")
    assert machines(home / "my archives/历史.zip") == {this_machine(): requests}
    assert not json.loads(run("export", "--to", "my archives/历史.zip", "--json"))["changed"]
    assert files_of(home / ".openclaw") == before


def test_a_named_period_archives_only_its_sessions(home):
    write_openclaw(SMALL.but(days=20), home / "logs")
    run("export", "logs", "--to", "archive", "--week", "2026-W52", "--name", "vps")
    assert machines(home / "archive") == {"vps": analyze("logs", week="2026-W52").report.totals.requests}


def test_one_session_of_an_archive_can_be_shown(home):
    run("export", write_session(home / "logs", [1, 2]), "--to", "archive")
    archived, live = (json.loads(run("session", "one", path, "--json")) for path in ("archive", "logs"))
    assert archived["requests"] == live["requests"]
    assert "2 requests" in run("session", "one", "archive")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("state", "Give either --to"),
        ("state --to a --frames b", "Give either --to"),
        ("state --to a --format csv", "--format goes with --frames"),
        ("state --to a --agent main", "--agent goes with --frames"),
        ("state --to a --machine vps", "use --name"),
        ("state --frames a --name vps", "--name goes with --to"),
        ("state --to a --name=", "--name is empty"),
        ("state --to a --week 2025-W01", "No requests from 2024-12-30 to 2025-01-05"),
        ("state/workspace --to a", "No model requests found"),
        ("state --to state", "something other than a tokentrail archive"),
        ("state --to state/archive", "Will not write inside"),
        ("state --to state/agents/../archive.zip", "Will not write inside"),
        ("state/agents --to state/archive", "Will not write inside"),
        ("state --frames state", "Will not write inside"),
    ],
)
def test_a_wrong_command_is_refused_and_writes_nothing(tmp_path, monkeypatch, arguments, message):
    write_openclaw(SMALL.but(days=1), tmp_path / "state")
    monkeypatch.chdir(tmp_path)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(TokentrailError, match=message):
        run("export", *arguments.split())
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_exported_frames_are_those_of_the_python_api(home, format):
    assert "Wrote 2026-" in run("export", SAMPLES, "--frames", "frames", "--format", format.upper())
    analysis = analyze(SAMPLES)
    for name in ("requests", "items"):
        frame, path = getattr(analysis, name), home / f"frames/{name}.{format}"
        assert (pl.read_csv(path, schema=frame.schema) if format == "csv" else pl.read_parquet(path)).equals(frame)


def test_a_full_disk_leaves_both_old_frames(home, monkeypatch):
    run("export", write_session(home / "logs", [1]), "--frames", "frames")
    before = files_of(home / "frames")

    def no_room(bill):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(frames, "item_pieces", no_room)
    with pytest.raises(TokentrailError, match=r"Cannot write to .*No space left"):
        run("export", write_session(home / "logs", [1, 2]), "--frames", "frames")
    assert files_of(home / "frames") == before


def test_the_manuals_query_and_python_give_the_reports_figures(home, monkeypatch):
    page = (ROOT / "docs/dashboards.md").read_text(encoding="utf-8")
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(SAMPLES))
    run(*re.search(r"^tokentrail (export [^#\n]*)", page, re.MULTILINE)[1].split())
    with duckdb.connect() as database:
        rows = database.sql(re.search(r"```sql\n(.*?)```", page, re.DOTALL)[1]).fetchall()
    report, totals = analyze(all_time=True).report, {}
    for _, server, *costs in rows:
        totals[server] = [total + (cost or 0) for total, cost in zip(totals.get(server, [0, 0]), costs, strict=True)]
    assert len({week for week, *_ in rows}) == len(report.weeks)
    assert totals == {row.name: pytest.approx([row.schema_cost, row.cost], abs=1e-3) for row in report.servers}

    example = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], example)
    assert example["by_file"].row(0) == (report.files[0].name, pytest.approx(report.files[0].cost))
