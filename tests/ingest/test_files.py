"""Logs as people really have them."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import tempfile
import zipfile

import pytest
import zstandard

from analyzer import TokentrailError
from analyzer.ingest.bundles import unpack_bundle
from analyzer.model import limits
from tests.logs import HOUR, MONDAY, Transcript, chat, counters, problems, report_on, write, write_store

CHAT = (2, 2200, 30)


def chinese_chat():
    return Transcript().user("你好").calls(1005, "查找", arguments={"词": "猫"}).result("猫" * 170).reply(1195)


def entries(text):
    return [json.loads(line) for line in text.splitlines()]


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n\n")).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "escaped": lambda text: "\n".join(map(json.dumps, entries(text))).encode(),
    "sorted keys": lambda text: "\n".join(json.dumps(entry, sort_keys=True) for entry in entries(text)).encode(),
    "pretty": lambda text: "\r\n".join(json.dumps(entry, indent=2) for entry in entries(text)).encode(),
    "array": lambda text: json.dumps(entries(text), indent=1).encode(),
    "one line": lambda text: text.replace("\n", "").encode(),
    "joined with boms": lambda text: b"".join(line.encode("utf-8-sig") for line in text.splitlines(keepends=True)),
    "gz": lambda text: gzip.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "bz2": lambda text: bz2.compress(text.encode("utf-16")),
    "zst frames": lambda text: b"".join(zstandard.compress(line.encode()) for line in text.splitlines(keepends=True)),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_file_gives_the_same_report_however_it_was_saved(tmp_path, how):
    text = chinese_chat().text()
    clean = report_on(write(tmp_path / "clean.jsonl", text))
    assert report_on(write(tmp_path / "我的 logs" / "Saved.TXT", SAVED_AS[how](text)).parent) == clean
    assert counters(clean) == CHAT


@pytest.mark.parametrize(
    ("damage", "expected", "skipped"),
    [
        (lambda text: text[:-40] + "\n", (1, 1005, 20), 1),
        (lambda text: "/junk" + text, CHAT, 1),
        (lambda text: text.replace(" cat", r"\ud83d", 1), CHAT, 0),
        (lambda text: text.replace(" cat", "<|endoftext|>", 1), CHAT, 0),
        (lambda text: text.replace(" cat", r"\q", 1), CHAT, 1),
        (lambda text: text.replace("\n", "\n" + "[" * 100_000 + "\n", 1), CHAT, 1),
        (lambda text: text.replace("\n", '\n{"a":' + '{"a":' * 100_000 + "\n", 1), CHAT, 1),
        (lambda text: text + "\0" * 500, CHAT, 0),
        # The result's line breaks off, and the last reply follows on the same line.
        (lambda text: text.replace(' cat"}]}}\n{"type":"message","id":"e4"', '{"type":"message","id":"e4"'), CHAT, 1),
    ],
)
def test_a_damaged_line_costs_only_itself(tmp_path, damage, expected, skipped):
    text = damage(chat().text())
    assert text != chat().text()
    report = report_on(write(tmp_path / "log.jsonl", text))
    assert (counters(report), report.coverage.skipped_lines) == (expected, skipped)


def test_bytes_that_are_not_utf8_lose_no_request(tmp_path):
    path = write(tmp_path / "log.jsonl", chat().text().encode().replace(b" cat", b"\xff\xe4"))
    assert counters(report_on(path)) == CHAT


def test_a_compressed_file_that_is_cut_short_keeps_its_start(tmp_path):
    log = chat()
    for number in range(4000):
        log.user(f"note {number**5}")
    report = report_on(write(tmp_path / "log.jsonl.gz", gzip.compress(log.text().encode())[:-3000]).parent)
    assert (counters(report), problems(report)) == (CHAT, {("unreadable", "log.jsonl.gz"): 1})


def test_a_zstd_file_that_is_cut_short_is_reported(tmp_path):
    chat().save(tmp_path)
    write(
        tmp_path / "agents/main/sessions/b.jsonl.zst", zstandard.compress(chat("b", MONDAY + HOUR).text().encode())[:-9]
    )
    assert problems(report_on(tmp_path)) == {("unreadable", "b.jsonl.zst"): 1}


def test_a_file_in_no_known_format_is_listed_and_an_empty_one_is_not(tmp_path):
    for name, content in {"log.jsonl": chat().text(), "notes.txt": "hello", "empty.jsonl": ""}.items():
        write(tmp_path / name, content)
    assert problems(report_on(tmp_path)) == {("unknown_format", "notes.txt"): 1}


def test_links_are_followed_and_their_loops_end(tmp_path):
    root = tmp_path / "root"
    root.mkdir()
    for name, target in {"logs": chat().save(tmp_path / "real").parent, "up": ".", "self": "self", "gone": "x"}.items():
        (root / name).symlink_to(target)
    assert counters(report_on(root)) == CHAT


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as bundle:
        for name, content in files.items():
            bundle.writestr(name, content)
    return path


def tarred(path, files, pack=gzip.compress):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as bundle:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            bundle.addfile(member, io.BytesIO(content))
    return write(path, pack(packed.getvalue()))


BUNDLERS = [zipped, tarred, lambda *a: tarred(*a, bytes), lambda *a: tarred(*a, zstandard.compress)]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    folder = tmp_path / "deep" / "scratch"
    folder.mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.mark.parametrize("bundle", BUNDLERS)
def test_a_backup_is_read_and_its_scratch_folder_removed(tmp_path, scratch, bundle):
    root = "backup/payload/posix/srv/.openclaw/agents/main"
    files = {
        f"{root}/agent/openclaw-agent.sqlite": write_store(tmp_path / "state", chat()).read_bytes(),
        f"{root}/sessions/b.jsonl": chat("b", MONDAY + HOUR).text().encode(),
        f"{root}/sessions/._b.jsonl": b"\0\5\x16\7",
        f"__MACOSX/{root}/sessions/._b.jsonl": b"\0\5\x16\7",
        "2026-openclaw-backup/manifest.json": b'{"assets": []}',
        "backup/.DS_Store": b"\0\0\0\1",
    }
    report = report_on(bundle(tmp_path / "bundle", files))
    assert (counters(report), problems(report), report.agents[0].name) == ((4, 4400, 60), {}, "main")
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("bundle", BUNDLERS)
def test_a_bundle_cannot_write_outside_its_scratch_folder(tmp_path, scratch, bundle):
    names = ("../../up.jsonl", str(tmp_path / "absolute.jsonl"), "a\\..\\..\\..\\back.jsonl")
    path = bundle(tmp_path / "bundle", dict.fromkeys(names, chat().text().encode()))
    assert counters(report_on(path)) == CHAT
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [path]


@pytest.mark.parametrize("bundle", BUNDLERS[:2])
def test_a_bundle_that_is_cut_short_is_named_and_leaves_nothing(tmp_path, scratch, bundle):
    path = bundle(tmp_path / "logs.bundle", {"a.jsonl": chat().text().encode()})
    with pytest.raises(TokentrailError, match=r"Cannot read logs\.bundle: .*damaged"):
        report_on(write(path, path.read_bytes()[:-60]))
    assert list(scratch.iterdir()) == []


def test_a_bundle_with_too_many_files_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BUNDLE_FILES", 2)
    with pytest.raises(TokentrailError, match="over 2 files"):
        report_on(zipped(tmp_path / "a.zip", dict.fromkeys("abc", "")))


def test_a_member_is_not_unpacked_to_a_windows_device(tmp_path, scratch):
    path = zipped(tmp_path / "a.zip", dict.fromkeys(("CON", "aux/nul.jsonl", "console.jsonl"), ""))
    unpacked = [(*folder, *names) for folder, names in unpack_bundle(path, scratch, print)]
    assert unpacked == [("_CON",), ("_aux", "_nul.jsonl"), ("console.jsonl",)]
