"""Turns a run's options back into words, for the commands that its output suggests.

A page is made to be sent on, and a folder's name can say whose it is or who the client is. So a page has a stand-in
such as `saved:3fa91c2e` in place of the paths, which stay in this computer's cache.
"""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from analyzer.model.errors import TokentrailError
from analyzer.model.i18n import _
from analyzer.model.names import safe_name
from analyzer.programs.registry import DEFAULT_PROGRAM
from analyzer.render.commands import Origin

if TYPE_CHECKING:
    from analyzer.cli.shared import Shared
    from analyzer.report.model import DateRange

_STAND_IN = re.compile(r"saved:[0-9a-f]{8}")
_SEPARATOR = b"\0"
"""No path can hold it."""


def as_typed(shared: "Shared") -> Origin:
    """For the terminal, which only the user sees."""
    return _origin(shared, _quoted, str)


def for_a_page(shared: "Shared", days: "DateRange") -> Origin:
    """A page is read later, so it names its days, where the user may have typed `7d` or nothing."""
    if shared.names:
        origin = _origin(shared, lambda paths: _quoted([path.absolute() for path in paths]), str)
    else:
        origin = _origin(shared, _saved if shared.cache else lambda _paths: ["PATH"], safe_name)
    if shared.all_time or not (days.first_day and days.last_day):
        return origin
    return origin._replace(period=["--since", str(days.first_day), "--until", str(days.last_day)])


def _origin(shared: "Shared", path_words: Callable[[Sequence[Path]], list[str]], name: Callable[[str], str]) -> Origin:
    from analyzer.intake import as_paths

    def option(flag: str, value: object) -> list[str]:
        return [flag, shlex.quote(str(value))] if value else []

    def files(flag: str, paths: Sequence[Path]) -> list[str]:
        return [word for path in path_words(paths) for word in (flag, path)] if paths else []

    if shared.paths:
        logs = path_words(as_paths(shared.paths))
    else:
        logs = option("--source", shared.source) if shared.source != DEFAULT_PROGRAM else []
    period = [
        word for each in ("week", "month", "since", "until") for word in option(f"--{each}", getattr(shared, each))
    ]
    filters = shared.given_filters().items()
    return Origin(
        logs=[*logs, *option("--tz", shared.tz), *files("--prices", as_paths(shared.prices))],
        filters=[f"--{flag}={shlex.quote(name(value))}" for flag, values in filters for value in values],
        period=["--all"] if shared.all_time else period,
        thresholds=files("--settings", as_paths(shared.settings or ())),
    )


def _quoted(paths: Sequence[Path]) -> list[str]:
    def word(path: Path) -> str:
        if path.is_relative_to(Path.home()):
            return f"~/{shlex.quote(path.relative_to(Path.home()).as_posix())}"
        shown = path.as_posix()
        return shlex.quote(f"./{shown}" if shown.startswith("-") else shown)

    return list(map(word, paths))


def _saved(paths: Sequence[Path]) -> list[str]:
    from xxhash import xxh32_hexdigest

    from analyzer.store.cache import Cache

    content = _SEPARATOR.join(os.fsencode(path.absolute()) for path in paths)
    stand_in = f"saved:{xxh32_hexdigest(content)}"
    Cache("paths").put(stand_in, content)
    return [stand_in]


def restore_paths(shared: "Shared") -> None:
    """Puts back the paths that a page's stand-ins were made for."""
    if shared.paths:
        shared.paths = [path for typed in shared.paths for path in _restored(typed)]
    if isinstance(shared.prices, list | tuple):
        shared.prices = [path for typed in shared.prices for path in _restored(Path(typed))]
    if shared.settings:
        shared.settings = _restored(Path(shared.settings))[0]


def _restored(typed: Path) -> list[Path]:
    if not _STAND_IN.fullmatch(str(typed)):
        return [typed]
    from analyzer.store.cache import Cache

    if not (content := Cache("paths").get(str(typed))):
        message = _("{name} stands for a path that this computer does not remember. Put the path in its place.")
        raise TokentrailError(message.format(name=typed))
    return [Path(os.fsdecode(path)) for path in bytes(content).split(_SEPARATOR)]
