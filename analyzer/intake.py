"""From paths and options to records. It imports little, so that the workers can start before the rest is loaded."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from analyzer.advice.thresholds import Thresholds, load_thresholds
from analyzer.ingest.homes import usual_paths
from analyzer.ingest.loading import Logs, load
from analyzer.ingest.pool import Meanwhile, ReadOptions
from analyzer.model.period import Choice
from analyzer.options import Options, StrPath
from analyzer.prices import PriceBook, load_list_prices

Paths = StrPath | Iterable[StrPath]


class Intake(NamedTuple):
    options: Options
    thresholds: Thresholds
    logs: Logs


def as_paths(paths: Paths) -> list[Path]:
    return [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def log_paths(paths: Paths, options: Options) -> list[Path]:
    return as_paths(paths) or usual_paths(options.source)


def take_in(
    paths: Paths, options: Options, choice: Choice | None = None, prepare: Callable[[], None] = lambda: None
) -> Intake:
    """`prepare` is work for later, which is done early if this process has to wait for others."""
    # A wrong option should not wait for the logs to be read.
    choice = choice or options.choice()
    PriceBook.load(as_paths(options.prices), [])
    thresholds = load_thresholds(Path(options.settings).expanduser() if options.settings else None)

    meanwhile = Meanwhile(any_wait=prepare, while_reading=load_list_prices)
    reading = ReadOptions(options.cache, options.tokenizer, options.workers, options.progress, meanwhile)
    return Intake(options, thresholds, load(log_paths(paths, options), choice, reading))
