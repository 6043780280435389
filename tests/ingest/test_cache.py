import os
import random
import stat
import subprocess
from contextlib import closing

import pytest

from analyzer.ingest.loading import load
from analyzer.ingest.pool import ReadOptions
from analyzer.model.period import choose
from analyzer.store import cache
from tests.commands import COMMAND, SAMPLES, run
from tests.logs import DAY, HOUR, MONDAY, chat, counters, insert, open_store, report_on, write, write_store


@pytest.fixture
def folder(home, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "caches"))
    return home / "caches" / "tokentrail"


def cached(root, reads=None, **options):
    """The report with the cache, which must be the report without it. Leaves in `reads` what the first had to read."""
    plain = report_on(root, **options)
    if reads is not None:
        reads.clear()
    report = report_on(root, cache=True, **options)
    assert report == plain
    return report


def test_a_second_run_reads_only_what_changed(tmp_path, reads):
    chat().save(tmp_path)
    other = chat("other", MONDAY + HOUR)
    other.save(tmp_path)
    cached(tmp_path)
    cached(tmp_path, reads)
    assert reads == []
    other.user().reply(1215).save(tmp_path)
    assert cached(tmp_path, reads).totals.requests == 5
    assert [source.label for source in reads] == ["agents/main/sessions/other.jsonl"]


def test_a_change_of_prices_reads_nothing_again(tmp_path, reads, home):
    chat().save(tmp_path)
    cached(tmp_path)
    table = write(home / "prices.toml", '[[model]]\nid = "gpt-4.1"\ninput = 1000\noutput = 0\n')
    assert (cached(tmp_path, reads, prices=table).totals.cost, reads) == (pytest.approx(2.2), [])


def test_a_rewrite_of_the_same_size_and_time_is_seen_and_so_is_a_deletion(tmp_path):
    path = chat().save(tmp_path)
    other = chat("other", MONDAY + HOUR).save(tmp_path)
    cached(tmp_path)
    times = path.stat()
    write(path, chat().text().replace("1195", "1196"))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    other.unlink()
    assert counters(cached(tmp_path)) == (2, 2201, 30)


def test_an_old_file_that_comes_to_life_is_seen(tmp_path, reads):
    old = chat("old", MONDAY - 60 * DAY)
    for log in (old, *(chat(f"s{number}", MONDAY + number * HOUR) for number in range(3))):
        log.save(tmp_path)
    assert cached(tmp_path, all_time=False).totals.requests == 6
    old.wait(60 * DAY).user().reply(1215).save(tmp_path)
    assert cached(tmp_path, all_time=False).totals.requests == 7


def test_only_the_changed_session_of_a_database_is_read_again(tmp_path, reads):
    other = chat("other", MONDAY + HOUR)
    write_store(tmp_path, chat(), other)
    cached(tmp_path)
    other.entries[-1]["message"]["usage"]["input"] += 1
    with closing(open_store(tmp_path, wal=True)) as database:
        insert(database, other)
        assert counters(cached(tmp_path, reads)) == (4, 4401, 60)
    assert sorted(source.part for source in reads) == ["index", "session:other"]


def test_an_upgrade_uses_no_old_entry(tmp_path, reads, monkeypatch):
    chat().save(tmp_path)
    cached(tmp_path)
    monkeypatch.setattr(cache, "_code_version", lambda: b"the next release")
    cached(tmp_path, reads)
    assert len(reads) == 1


@pytest.mark.parametrize("seed", range(6))
def test_a_damaged_entry_is_a_miss(tmp_path, reads, folder, seed):
    chat().save(tmp_path)
    cached(tmp_path)
    draw = random.Random(seed)
    for path in folder.iterdir():
        content = bytearray(path.read_bytes())
        content[draw.randrange(len(content))] ^= 1
        path.write_bytes(content if seed % 2 else content[: draw.randrange(len(content))])
    cached(tmp_path, reads)
    assert len(reads) == 1


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, reads, folder):
    write(folder, "a file where the folder should be")
    chat().save(tmp_path)
    assert cached(tmp_path).totals.requests == 2


@pytest.mark.skipif(os.name != "posix", reason="permissions are POSIX's")
def test_it_is_private_and_bounded(tmp_path, reads, folder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 3000)
    for number in range(9):
        chat(f"s{number}", MONDAY + number * HOUR).save(tmp_path)
    load([tmp_path], choose(all_time=True), ReadOptions())  # a report would add a few prices after the trimming
    assert 0 < sum(path.stat().st_size for path in folder.iterdir()) <= 3000
    assert {stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())} == {0o700, 0o600}


def test_no_cache_writes_none(folder):
    assert (run("demo", "--json", "--no-cache").code, folder.exists()) == (0, False)


def test_two_runs_at_once_agree():
    runs = [subprocess.Popen([*COMMAND, "report", SAMPLES, "--json"], stdout=subprocess.PIPE) for _ in range(2)]
    outputs = {process.communicate()[0].decode() for process in runs}
    assert outputs == {run("report", SAMPLES, "--json", "--no-cache").out} == {run("report", SAMPLES, "--json").out}
