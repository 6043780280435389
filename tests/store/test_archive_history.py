"""A later export leaves the past as it was, and costs only what changed."""

import errno
import json
import os
import shutil
import time
from datetime import date

import pytest

from analyzer import analyze
from analyzer.store.archive import files
from analyzer.store.archive.manifest import Archive
from tests.simulation import write_claude_code, write_openclaw
from tests.store.test_archive import SMALL, export, figures, files_of, machines, write_session

ONE_CALL = 1001
"""The input tokens of a session with one call."""


def install(folder, day, input_price, name=None, **more):
    """One call on that day of December, at that price for a million input tokens. Output is as good as free."""
    write_session(folder, [1], name or f"{folder.name}{day}.jsonl", day=day)
    cost = {"input": input_price, "output": 0.001}
    config = {"models": {"providers": {"anthropic": {"models": [{"id": "claude-sonnet-4-6", "cost": cost}]}}}}
    (folder / "openclaw.json").write_text(json.dumps(config | more), encoding="utf-8")
    return folder


def input_prices(*paths):
    """What each request paid, in order of time."""
    return [round(cost / ONE_CALL * 1e6) for cost in analyze(paths, all_time=True).requests["cost"]]


def test_a_request_keeps_the_settings_that_it_was_archived_with(tmp_path):
    archive = tmp_path / "archive"
    export([install(tmp_path / "logs", 8, 1)], archive)
    export([archive], tmp_path / "backup.zip")
    live = install(tmp_path / "logs", 22, 5)
    assert input_prices(live) == [5, 5]
    assert input_prices(archive, live) == [1, 5]
    export([live], archive)
    assert (
        input_prices(archive) == input_prices(archive, live) == input_prices(tmp_path / "backup.zip", archive) == [1, 5]
    )
    export([tmp_path / "backup.zip"], archive)
    assert input_prices(archive) == [1, 5]


@pytest.mark.parametrize(("bare_day", "prices"), [(8, [3, 5]), (22, [5, 3])])
def test_a_configuration_that_sets_nothing_has_its_own_days_too(tmp_path, bare_day, prices):
    for day in (8, 22):
        logs = install(tmp_path / "logs", day, 5)
        if day == bare_day:
            (logs / "openclaw.json").write_text("{}", encoding="utf-8")
        export([logs], tmp_path / "archive")
    assert input_prices(tmp_path / "archive") == prices


def test_requests_that_were_archived_with_no_configuration_keep_the_list_price(tmp_path):
    export([write_session(tmp_path / "logs", [1], day=8)], tmp_path / "archive")
    export([install(tmp_path / "logs", 22, 5)], tmp_path / "archive")
    assert input_prices(tmp_path / "archive") == [3, 5]


def test_live_logs_with_no_settings_do_not_keep_the_live_configuration_from_applying(tmp_path):
    write_claude_code(SMALL.but(days=1, start=date(2026, 12, 1)), tmp_path / "claude")
    export([tmp_path / "claude", install(tmp_path / "logs", 8, 1)], tmp_path / "archive")
    live = install(tmp_path / "logs", 22, 5)
    assert input_prices(tmp_path / "archive", tmp_path / "claude", live)[-2:] == [1, 5]


def test_older_logs_that_are_exported_later_bring_their_own_settings(tmp_path):
    export([install(tmp_path / "new", 22, 5)], tmp_path / "archive")
    export([install(tmp_path / "old", 8, 1)], tmp_path / "archive")
    assert input_prices(tmp_path / "archive") == [1, 5]


def test_a_configuration_that_says_when_it_was_written_holds_from_then(tmp_path):
    export([install(tmp_path / "logs", 8, 1)], tmp_path / "archive")
    install(tmp_path / "logs", 10, 1)
    export([install(tmp_path / "logs", 22, 5, meta={"lastTouchedAt": "2026-12-20T00:00:00Z"})], tmp_path / "archive")
    assert input_prices(tmp_path / "archive") == [1, 1, 5]


def test_two_machines_with_one_host_name_keep_their_own_prices(tmp_path):
    for name, price, days in (("a", 1, (8, 10)), ("b", 5, (9,))):
        for day in days:
            install(tmp_path / name, day, price)
        export([tmp_path / name], tmp_path / f"fleet/{name}.zip", "ubuntu")
    assert machines(tmp_path / "fleet") == {"ubuntu": 2, "ubuntu (2)": 1}
    assert input_prices(tmp_path / "fleet") == [1, 5, 1]


def test_one_machines_yearly_archives_are_one_machine(tmp_path):
    for name, price, day in (("a", 1, 8), ("b", 5, 22)):
        export([install(tmp_path / name, day, price)], tmp_path / f"fleet/{name}.zip", "vps")
    assert machines(tmp_path / "fleet") == {"vps": 2}
    assert input_prices(tmp_path / "fleet") == [1, 5]


def test_two_live_installs_keep_their_own_prices_and_are_named_by_their_folders(tmp_path):
    for name, price, day in (("laptop", 1, 8), ("server", 5, 9)):
        (tmp_path / "copies" / name).mkdir(parents=True)
        install(tmp_path / "copies" / name / ".openclaw", day, price, f"{name}.jsonl")
    both = [tmp_path / "copies" / name / ".openclaw" for name in ("laptop", "server")]
    assert machines(both) == {"laptop": 1, "server": 1}
    assert input_prices(*both) == [1, 5]
    export(both, tmp_path / "archive", "desk")
    assert machines(tmp_path / "archive") == {"desk/laptop": 1, "desk/server": 1}
    assert input_prices(tmp_path / "archive") == [1, 5]


def test_packed_installs_of_one_name_are_numbered_alike_in_every_run(tmp_path):
    for day in range(1, 7):
        (tmp_path / "copies" / str(day)).mkdir(parents=True)
        install(tmp_path / str(day), day, day, f"{day}.jsonl")
        shutil.make_archive(tmp_path / "copies" / str(day) / "logs", "tar", tmp_path / str(day))
    packed = sorted((tmp_path / "copies").glob("*/logs.tar"))
    rows = analyze(packed, all_time=True).report.machines
    cheapest_first = [row.name for row in sorted(rows, key=lambda row: row.cost)]
    assert cheapest_first == ["~", "~ (2)", "~ (3)", "~ (4)", "~ (5)", "~ (6)"]


def test_a_sessions_channel_is_the_one_that_the_newest_index_gives(tmp_path):
    logs = tmp_path / "logs"
    for seconds, channel in (([1], "whatsapp"), ([1, 2], "discord")):
        entry = {"agent:main:main": {"sessionId": "one", "lastChannel": channel}}
        (write_session(logs, seconds) / "sessions.json").write_text(json.dumps(entry), encoding="utf-8")
        if channel == "discord":
            assert [group.name for group in analyze([tmp_path / "archive", logs]).report.channels] == ["discord"]
        export([logs], tmp_path / "archive")
    assert [group.name for group in analyze(tmp_path / "archive").report.channels] == ["discord"]


def test_a_full_disk_leaves_nothing_behind(tmp_path, monkeypatch):
    export([write_session(tmp_path / "logs", [1])], tmp_path / "archive")
    before = files_of(tmp_path / "archive")

    def no_room(parts):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(files, "_flush_names", lambda folder: files_of(folder) == before or no_room(folder))
    with pytest.raises(OSError, match="space"):
        export([write_session(tmp_path / "logs", [1, 2])], tmp_path / "archive")
    assert files_of(tmp_path / "archive") == before


def test_a_daily_export_unpacks_only_the_weeks_that_changed(tmp_path, monkeypatch):
    history, logs, archive = SMALL.but(days=34, tasks_per_sitting=1), tmp_path / "logs", tmp_path / "archive"
    write_openclaw(history, logs)
    write_openclaw([history, history.but(seed=1, start=date(2027, 1, 17), days=1)], tmp_path / "today")
    time.sleep(0.1)  # a file that has only just been written is not taken to be settled
    first = export([logs], archive, cache=True)
    for path in (tmp_path / "today").rglob("*"):
        old = logs / path.relative_to(tmp_path / "today")
        if path.is_file() and not (old.exists() and old.read_bytes() == path.read_bytes()):
            old.write_bytes(path.read_bytes())

    unpacked, unpack = [], Archive.records
    with monkeypatch.context() as patch:
        patch.setattr(Archive, "records", lambda self, part: unpacked.append(part.week) or unpack(self, part))
        second = export([logs], archive, cache=True)
    assert unpacked == ["2027-W02", "general"]
    whole = export([logs], tmp_path / "afresh")
    assert (second.requests, second.new_requests) == (whole.requests, whole.requests - first.requests)
    assert figures(archive, all_time=True)["totals"] == figures(logs, all_time=True)["totals"]


def test_an_archive_that_was_put_back_from_a_backup_gets_everything_again(tmp_path):
    logs, archive = write_session(tmp_path / "logs", [1]), tmp_path / "archive.zip"
    export([logs], archive, cache=True)
    backup = archive.read_bytes()
    write_session(logs, [2], "two.jsonl")
    time.sleep(0.1)
    export([logs], archive, cache=True)
    archive.write_bytes(backup)
    assert export([logs], archive, cache=True).requests == 2
