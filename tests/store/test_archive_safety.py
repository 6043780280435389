"""Kills, races, damage and other people's files."""

import os
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from analyzer import analyze
from analyzer.ingest.archives.collecting import collect
from analyzer.ingest.archives.memo import Memo
from analyzer.ingest.pool import ReadOptions
from analyzer.model.errors import StoreError, TokentrailError
from analyzer.model.period import Period, find_zone
from analyzer.store.archive.files import holds_archive
from analyzer.store.archive.manifest import MANIFEST
from analyzer.store.archive.writing import merge_into
from tests.store.test_archive import export, files_of, machines, requests_in, write_session

TARGETS = pytest.mark.parametrize("target", ["archive", "archive.zip"])


class Killed(BaseException):
    pass


def export_until(step, logs, target, monkeypatch):
    """From that step on nothing is renamed or removed, as after a kill. True if the export ended first."""
    steps = count(1)

    def mortal(action):
        def act(*arguments, **options):
            if next(steps) >= step:
                raise Killed
            return action(*arguments, **options)

        return act

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, mortal(getattr(Path, name)))
        try:
            export([logs], target)
        except Killed:
            return False
    return True


@TARGETS
@pytest.mark.parametrize("existing", [True, False])
def test_a_kill_at_any_step_loses_nothing_and_the_next_export_tidies_up(tmp_path, monkeypatch, target, existing):
    old, new = write_session(tmp_path / "old", [1, 2], "gone.jsonl"), write_session(tmp_path / "new", [3])
    for logs in [old, new] if existing else [new]:
        export([logs], tmp_path / "unharmed" / target)
    for step in count(1):
        place = tmp_path / str(step)
        if existing:
            export([old], place / target)
        if export_until(step, new, place / target, monkeypatch):
            break
        if existing:
            assert requests_in(place / target) in (2, 3)
        export([new], place / target)
        assert files_of(place) == files_of(tmp_path / "unharmed")
    assert step > 2


@TARGETS
def test_exports_at_once_lose_nothing(tmp_path, target):
    everything = Period(find_zone("UTC"), takes_undated=True)
    found = [
        collect(
            [write_session(tmp_path / str(n), [n], f"{n}.jsonl")], f"m{n % 2}", everything, ReadOptions(), Memo()
        ).arrivals
        for n in range(1, 7)
    ]
    with ThreadPoolExecutor(len(found)) as threads:
        list(threads.map(lambda arrivals: merge_into(tmp_path / target, arrivals), found))
    assert machines(tmp_path / target) == {"m0": 3, "m1": 3}


def table(archive):
    return next(archive.glob("*.requests.*"))


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def rewrite(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


@pytest.mark.parametrize(
    ("target", "harm", "message"),
    [
        ("a", lambda archive: table(archive).unlink(), "damaged: .*requests.* is missing"),
        ("a", lambda archive: os.truncate(table(archive), 0), "damaged: .* the wrong size"),
        ("a", lambda archive: flip_a_bit(table(archive)), "damaged: .* has been altered"),
        ("a", lambda archive: (archive / MANIFEST).unlink(), f"damaged: {MANIFEST} is missing"),
        ("a", lambda archive: os.truncate(archive / MANIFEST, 0), "damaged: .* not a list of parts"),
        ("a", lambda archive: rewrite(archive / MANIFEST, b'"first": 1', b'"first": 2'), "damaged: .* altered"),
        ("a", lambda archive: rewrite(archive / MANIFEST, b'"version": 2', b'"version": 3'), "version 3.* Upgrade"),
        ("a.zip", lambda archive: os.truncate(archive, 5000), "damaged: the zip is cut short"),
        ("a.zip", lambda archive: rewrite(archive, b"PAR1", b"PAR2"), "damaged: the zip is cut short or altered"),
    ],
)
def test_a_damaged_or_newer_archive_is_neither_reported_nor_overwritten(tmp_path, target, harm, message):
    archive = tmp_path / "fleet" / target
    export([write_session(tmp_path / "logs", [1, 2])], archive)
    export([write_session(tmp_path / "more", [3], "two.jsonl")], tmp_path / "fleet/sound.zip")
    assert requests_in(tmp_path / "fleet") == 3
    harm(archive)
    before = files_of(archive)
    with pytest.raises(StoreError, match=message):
        analyze(tmp_path / "fleet")
    with pytest.raises(StoreError, match=message):
        export([tmp_path / "more"], archive)
    assert files_of(archive) == before


def test_a_manifest_whose_line_ends_were_converted_still_opens(tmp_path):
    export([write_session(tmp_path / "logs", [1, 2])], tmp_path / "archive")
    rewrite(tmp_path / "archive" / MANIFEST, b"\n", b"\r\n")
    assert requests_in(tmp_path / "archive") == 2


@pytest.mark.parametrize("target", ["", "notes.txt", "photos.zip"])
def test_other_peoples_files_are_not_written_over(tmp_path, target):
    place = tmp_path / "documents"
    place.mkdir()
    (place / "notes.txt").write_text("mine", encoding="utf-8")
    with zipfile.ZipFile(place / "photos.zip", "w") as zipped:
        zipped.writestr("cat.jpg", "mine")
    before = files_of(place)
    with pytest.raises(TokentrailError, match="something other than a tokentrail archive"):
        export([write_session(tmp_path / "logs", [1])], place / target)
    assert files_of(place) == before


def test_files_put_into_an_archive_are_not_lost(tmp_path):
    for target in ("archive", "archive.zip"):
        export([write_session(tmp_path / "logs", [1])], tmp_path / target)
    (tmp_path / "archive/mine.parquet").write_bytes(b"mine")
    with zipfile.ZipFile(tmp_path / "archive.zip", "a") as zipped:
        zipped.writestr("mine.txt", "mine")
    export([write_session(tmp_path / "logs", [1, 2])], tmp_path / "archive")
    assert (tmp_path / "archive/mine.parquet").read_bytes() == b"mine"
    with pytest.raises(TokentrailError, match="Other files have been added"):
        export([tmp_path / "logs"], tmp_path / "archive.zip")


def test_a_folder_that_another_export_has_just_made_is_not_taken_for_something_else(tmp_path, monkeypatch):
    target, is_dir = tmp_path / "archive", type(tmp_path).is_dir

    def made_just_after(path):
        answer = is_dir(path)
        os.makedirs(target, exist_ok=True)  # noqa: PTH103 - Path.mkdir would ask is_dir again
        return answer

    monkeypatch.setattr(type(tmp_path), "is_dir", made_just_after)
    assert holds_archive(target) is False
