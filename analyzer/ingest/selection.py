"""Chooses, by name alone, the files under a folder that may be opened. Credential files never are."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from analyzer.ingest.homes import HOMES
from analyzer.programs.contract.homes import Layout, Listing, PathParts

PLAIN_LOG_NAME = re.compile(
    r"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}(?:\.[a-z]+)??\.jsonl"
    r"(?:\.[a-z]+\.[0-9]{4}-[0-9][0-9]-[0-9][0-9]T[0-9.-]{8,12}Z)?"
)
"""A UUID, and perhaps the time of a renaming. A history can have tens of thousands, and none needs a closer look."""
_SOME_PLAIN_LOG = "00000000-0000-0000-0000-000000000000.jsonl"
"""In one folder, all such names may be opened or none may."""
_LAYOUTS = [homes.layout for homes in HOMES.values() if homes.layout]
_SECRET_FOLDERS = frozenset({"credentials", "identity", "devices", "sandboxes", "secrets"})
_SHUT_FOLDERS = frozenset(
    {"node_modules", "__pycache__", "__MACOSX", ".git", ".ssh", ".gnupg", ".aws", ".kube", ".venv", ".cache", ".config"}
    | {name for homes in HOMES.values() for name in homes.shut_folders}
    | _SECRET_FOLDERS
)
_BESIDE_LOGS = re.compile("|".join(homes.shut_files for homes in HOMES.values() if homes.shut_files))
_NEVER_A_LOG = re.compile(
    r"^\.(?!.*\.(jsonl?|ndjson|har|log)(\.(gz|xz|zst|bz2))?$)|^\._|\.(env|pem|key|p12|pfx|toml|ya?ml)$|^id_[a-z0-9]+$|^thumbs\.db$"
    r"|^(credentials|secrets?|tokens?)(\.txt)?$"
    r"|^\.?(o?auth|auth-profiles|credentials?|secrets?|exec-approvals|settings|config|mcp)\.json5?(\.bak.*)?$",
    re.IGNORECASE,
)
_LOG_FILE = re.compile(r"\.(jsonl|ndjson|har|sqlite)\b", re.IGNORECASE)
_ONE_DOCUMENT = re.compile(r"\.json5?(\.bak.*)?$", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_WORDS = frozenset({"auth", "oauth", "secret", "secrets", "credential", "credentials", "approvals"})
_SETTINGS_WORDS = frozenset({"token", "tokens", "models", "settings", "config", "device", "devices", "mcp"})
"""A file that starts with one of these often holds keys, unless one of the next words is in its name too."""
_LOG_WORDS = frozenset({"usage", "log", "logs", "calls", "requests", "responses", "traces", "spans", "costs"})


class Files(NamedTuple):
    """Some files of one folder."""

    folder: PathParts
    names: Sequence[str]


def _words(name: str) -> list[str]:
    """The words in the name of a JSON document. Other files give none."""
    return [word.lower() for word in _WORD.findall(name)] if _ONE_DOCUMENT.search(name) else []


def _may_hold_secrets(name: str) -> bool:
    words = _words(name)
    is_like_settings = not _SETTINGS_WORDS.isdisjoint(words[:1]) and _LOG_WORDS.isdisjoint(words)
    return name.startswith(".") or is_like_settings or not _SECRET_WORDS.isdisjoint(words)


def selected(listing: Listing, left_shut: Callable[[PathParts], None]) -> Iterator[Files]:
    """`left_shut` is told of each file or folder that could hold logs, but is named like one that holds secrets.

    A program's home has many such files, all its own. There it is told only of one that is named like a log.
    """
    return _selected(cache(listing), left_shut, (), {})


def _selected(
    listing: Listing, left_shut: Callable[[PathParts], None], folder: PathParts, entered: dict[Layout, int]
) -> Iterator[Files]:
    """`entered` has the homes that this folder lies in, each with how far down it begins."""
    folders, files = listing(folder)
    for layout in _LAYOUTS:
        if layout.is_home(lambda inner: listing(folder + inner), layout in entered):
            entered = entered | {layout: len(folder)}
    prefix = "/".join(("", *folder, ""))

    def may_open(name: str) -> bool:
        return all(layout.may_open((*folder[depth:], name)) for layout, depth in entered.items())

    chosen, opens_plain_logs = [], may_open(_SOME_PLAIN_LOG)
    for name in sorted(files):
        if opens_plain_logs and PLAIN_LOG_NAME.fullmatch(name):
            chosen.append(name)
        elif _NEVER_A_LOG.search(name) or _BESIDE_LOGS.search(prefix + name):
            continue
        elif may_open(name) and not _may_hold_secrets(name):
            chosen.append(name)
        elif not entered or not (name.startswith(".") or _LOG_WORDS.isdisjoint(_words(name))):
            left_shut((*folder, name))
    yield Files(folder, chosen)
    for name in sorted(folders):
        path = (*folder, name)
        inside = [(layout, path[depth:]) for layout, depth in entered.items()]
        is_allowed = name not in _SHUT_FOLDERS and all(layout.may_enter(inner) for layout, inner in inside)
        if is_allowed or any(layout.has_any_name(inner) for layout, inner in inside):
            yield from _selected(listing, left_shut, path, entered)
        elif name in _SECRET_FOLDERS and not entered:
            left_shut(path)


def folder_listing(root: Path, unreadable: Callable[[PathParts, OSError], None]) -> Listing:
    """Follows links, and lists no folder twice, so that a loop of them ends."""
    seen: set[str] = set()

    def listing(folder: PathParts) -> tuple[list[str], list[str]]:
        folders: list[str] = []
        files: list[str] = []
        real = os.path.realpath(root.joinpath(*folder))
        if real not in seen:
            seen.add(real)
            try:
                with os.scandir(real) as entries:
                    for entry in entries:
                        if not entry.is_symlink() or os.path.exists(entry.path):  # noqa: PTH110 (never raises)
                            (files if entry.is_file() else folders if entry.is_dir() else []).append(entry.name)
                        # A broken link may stand for logs on a disk that is not mounted. Opening it reports that.
                        elif _LOG_FILE.search(entry.name):
                            files.append(entry.name)
                        elif not Path(entry.name).suffix:
                            folders.append(entry.name)
            except OSError as error:
                unreadable(folder, error)
        return folders, files

    return listing
