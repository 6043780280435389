"""The options that every command on logs takes."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from analyzer.cli.option_types import PATH, Decorator, field_options, given_options
from analyzer.cli.origin import as_typed, restore_paths
from analyzer.model.i18n import _, current_language
from analyzer.options import Options
from analyzer.render.commands import leading_to

if TYPE_CHECKING:
    from analyzer.analysis import Analysis
    from analyzer.ingest.pool import Progress
    from analyzer.model.period import Choice
    from analyzer.report.model import Report

_WORTH_A_BAR_BYTES = 30 << 20
_LARGE_LEDGER_REQUESTS = 700_000
"""With fewer, giving memory back takes more time than it is worth."""

_PARAMETERS: dict[str, Decorator] = {
    "paths": click.argument(
        "paths",
        nargs=-1,
        type=PATH,
        metavar="[PATH]...",
        help="Log files, folders, zips or tars. Default: the program's usual folder.",
    ),
    **field_options(),
    "json": click.option("--json", is_flag=True, help="Print JSON, and write no file."),
}
"""By the field of `Shared` that each one fills."""


@dataclass(kw_only=True)
class Shared(Options):
    paths: list[Path] | None = None
    json: bool = False

    @contextmanager
    def options(self) -> Iterator[Options]:
        """Shows a progress bar, if there is long work, until the block ends."""
        with _progress_bar() as progress:
            yield replace(self, progress=progress)

    def analysis(self, choice: "Choice | None" = None, prepare: Callable[[], None] = lambda: None) -> "Analysis":
        """`prepare` is work for later, which is done early if this process has to wait for others."""
        from analyzer.cli.memory import return_freed_memory, reuse_freed_memory
        from analyzer.intake import take_in

        def load_the_rest() -> None:
            import_module("analyzer.analysis")
            prepare()

        reuse_freed_memory()
        with self.options() as options:
            intake = take_in(self.paths or (), options, choice, load_the_rest)
            from analyzer.analysis import Analysis

            analysis = Analysis(intake)
        if len(analysis.bill.calls) > _LARGE_LEDGER_REQUESTS:
            return_freed_memory()
        return analysis

    def section(self, keys: Collection[str], draw: Callable[["Report"], None], listed: int = 1) -> None:
        """Shows part of the report. Its JSON has the same keys as the whole report's."""
        advises = "recommendations" in keys or "cache" in keys
        report = self.analysis().build(listed, advises, names=self.names or not self.json)
        heading = ("schema_version", "currency", "period", "totals")
        self.show({key: getattr(report, key) for key in (*heading, *keys, "coverage")}, lambda: draw(report))

    def show(self, value: object, draw: Callable[[], None]) -> None:
        """Prints `value` if --json was given, and otherwise draws it."""
        if self.json:
            from analyzer.render.json_output import to_json

            print_bytes(to_json(value))
        else:
            with leading_to(as_typed(self)):
                draw()


def print_bytes(content: bytes) -> None:
    """For output that is UTF-8 whatever the console's encoding."""
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


@contextmanager
def _progress_bar() -> Iterator["Progress | None"]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    task = bar.add_task(_("Reading logs"))

    def advance(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if total > _WORTH_A_BAR_BYTES:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()


def with_shared(without: Collection[str] = ()) -> Decorator:
    """Gives a command the shared options, which it receives as its first parameter. Its own go above this."""
    names = [name for name in _PARAMETERS if name not in without]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**values: Any) -> None:
            given = given_options({name: values.pop(name) for name in names})
            given["lang"] = current_language()
            options = Shared(**given)
            restore_paths(options)
            command(options, **values)
            sys.stdout.flush()  # here a closed pipe ends the command quietly, and at exit it would not

        for name in reversed(names):  # as decorators apply from the bottom up
            _PARAMETERS[name](run)
        return run

    return decorate
