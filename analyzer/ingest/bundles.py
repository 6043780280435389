"""Unpacks the logs in a zip or tar, and nothing else in it, into a scratch folder."""

import re
import shutil
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

import zstandard

from analyzer.ingest.selection import Files, selected
from analyzer.model import limits
from analyzer.model.errors import TokentrailError
from analyzer.model.i18n import _
from analyzer.model.retelling import retold
from analyzer.programs.contract.homes import PathParts
from analyzer.programs.reading.streams import DAMAGED_STREAM, OverLimit, unpacked_limit

_TAR_MAGIC = slice(257, 262)
_DEEPEST = 64
_UNSAFE_CHARACTERS = re.compile(r'[<>:"|?*\x00-\x1f]|^(?=(?i:con|prn|aux|nul|(com|lpt)\d) *(\.|$))')
"""Those that Windows forbids, and the start of a name that it takes for a device."""


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes] | None]


def is_bundle(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06")) or head[_TAR_MAGIC] == b"ustar"


def _members(path: Path) -> Iterator[_Member]:
    """Regular files only: links and devices are passed over."""
    with path.open("rb") as file:
        magic = file.read(4)
        file.seek(0)
        if magic.startswith(b"PK"):
            with zipfile.ZipFile(file) as zipped:
                for info in zipped.infolist():
                    if not info.is_dir():
                        yield _Member(info.filename, info.file_size, partial(zipped.open, info))
            return
        stream = zstandard.ZstdDecompressor().stream_reader(file) if magic == zstandard.FRAME_HEADER else file
        with tarfile.open(fileobj=stream, mode="r|*") as tarred:
            for entry in tarred:
                yield _Member(entry.name if entry.isfile() else "", entry.size, partial(tarred.extractfile, entry))


def _safe_parts(name: str) -> PathParts:
    """A member's path with everything taken out that could lead outside the scratch folder."""
    parts = (_UNSAFE_CHARACTERS.sub("_", part) for part in re.split(r"[/\\]", name))
    return tuple(part for part in parts if part.strip(". "))[-_DEEPEST:]


def _wanted(path: Path, left_shut: Callable[[PathParts], None]) -> set[PathParts]:
    folders: defaultdict[PathParts, set[str]] = defaultdict(set)
    files: defaultdict[PathParts, list[str]] = defaultdict(list)
    total, limit = 0, unpacked_limit(path.stat().st_size)
    for count, member in enumerate(_members(path)):
        total += member.size
        if total > limit:
            raise OverLimit.unpacked(limit)
        if count >= limits.BUNDLE_FILES:
            message = _("it holds over {limit} files; pack the logs alone")
            raise TokentrailError(message.format(limit=f"{limits.BUNDLE_FILES:,}"))
        if parts := _safe_parts(member.name):
            files[parts[:-1]].append(parts[-1])
            for depth in range(len(parts) - 1):
                folders[parts[:depth]].add(parts[depth])
    chosen = selected(lambda folder: (list(folders[folder]), files[folder]), left_shut)
    return {(*folder, name) for folder, names in chosen for name in names}


def unpack_bundle(path: Path, scratch: Path, left_shut: Callable[[PathParts], None]) -> list[Files]:
    """Returns the files, with folders that are relative to `scratch`."""
    try:
        wanted = _wanted(path, left_shut)
        for member in _members(path):
            if (parts := _safe_parts(member.name)) in wanted and (content := member.open()):
                target = scratch.joinpath(*parts)
                target.parent.mkdir(parents=True, exist_ok=True)
                with content, target.open("wb") as file:
                    shutil.copyfileobj(content, file, limits.MIB)
    except (*DAMAGED_STREAM, tarfile.TarError, zipfile.BadZipFile, RuntimeError, ValueError) as error:
        cause = retold(getattr(error, "strerror", None) or _("it is damaged, cut short or encrypted"))
        raise TokentrailError(_("{cause}; pack it again, or unpack it yourself").format(cause=cause)) from None
    return [Files(parts[:-1], parts[-1:]) for parts in sorted(wanted)]
