"""Finds the subject in a call's arguments, by the names that tools commonly give them."""

import re
import shlex
from functools import lru_cache
from typing import Any, Final

import msgspec
from msgspec import Struct

from analyzer.model.names import printable, with_home
from analyzer.model.subjects.commands import command_of
from analyzer.model.subjects.showing import COMMAND, FILE, HOST

_PATH_CHARS: Final = 100
"""A longer path keeps its end."""
_PATCH_OPENING_BYTES: Final = 200
_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:/")
_HOST = re.compile(r"\s*(?>[a-z]+://|)(?>[^/?#]*@|)(?:www\.)?([\w.-]+)(?::\d+)?(?:[/?#]|\s*$)", re.IGNORECASE)
"""urlsplit takes several times as long, and this is done for every call."""
_PATCHED_FILE = re.compile(rb"\*\*\* (?:Update|Add|Delete) File: ([^\n\\\"]{1,400})")


class _Arguments(Struct, gc=False):
    command: Any = None
    cmd: Any = None
    url: Any = None
    path: Any = None
    file_path: Any = None
    file: Any = None
    notebook_path: Any = None
    camel_file_path: Any = msgspec.field(default=None, name="filePath")


_decode = msgspec.json.Decoder(_Arguments).decode


def subject_of(arguments: bytes, directory: str = "") -> str:
    """`arguments` is JSON. A file under the working `directory` is named from there. Empty if there is no subject."""
    try:
        given = _decode(arguments)
    except (msgspec.MsgspecError, RecursionError, UnicodeDecodeError):
        given = _Arguments()
    path = given.path or given.file_path or given.camel_file_path or given.file or given.notebook_path
    if path and isinstance(path, str):  # first, as an editor's `command` is not a shell's
        return _file(path, directory)
    if arguments.find(b"*** Begin Patch", 0, _PATCH_OPENING_BYTES) >= 0 and (
        patched := _PATCHED_FILE.search(arguments)
    ):
        return _file(patched[1].decode(errors="replace"), directory)
    if line := given.command or given.cmd:
        command = command_of(shlex.join(map(str, line)) if isinstance(line, list) else str(line))
        return command and f"{COMMAND}:{command}"
    return _host(given.url) if isinstance(given.url, str) else ""


def _file(path: str, directory: str) -> str:
    path = path.strip().replace("\\", "/").removeprefix(_folder_prefix(directory))
    if _ABSOLUTE.match(path):
        path = with_home(path)
    path = path.removeprefix("./").partition("?")[0]
    return f"{FILE}:{printable(path[-_PATH_CHARS:])}"


@lru_cache(maxsize=16)
def _folder_prefix(directory: str) -> str:
    return directory and directory.replace("\\", "/").rstrip("/") + "/"


def _host(url: str) -> str:
    found = _HOST.match(url)
    return f"{HOST}:{printable(found[1].lower())}" if found else ""
