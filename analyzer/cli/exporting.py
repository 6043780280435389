"""`export`: an archive to keep or carry, or the frames for a dashboard."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import click

from analyzer.cli.option_types import PATH, OneOf
from analyzer.cli.shared import Shared, with_shared
from analyzer.model.errors import TokentrailError
from analyzer.model.i18n import _
from analyzer.model.retelling import retold

FrameFormat = Literal["parquet", "csv"]


@click.option(
    "--to", type=PATH, metavar="DIR|FILE.zip", help="Merge all the logs, or a named period, into this archive."
)
@click.option("--name", metavar="MACHINE", help="What the archive calls these logs. Default: the host.")
@click.option("--frames", type=PATH, metavar="DIR", help="Write the period's requests and items here, for a dashboard.")
@click.option("--format", type=OneOf(FrameFormat), help="Of the frames. Default: parquet.")
@with_shared()
def export(shared: Shared, to: Path | None, name: str | None, frames: Path | None, format: FrameFormat | None) -> None:
    """An archive with no text or keys, to keep or carry; or the frames as Parquet or CSV."""
    _refuse_misplaced_options(shared, bool(to), bool(frames), name, format)

    from analyzer.intake import log_paths

    shared.paths = log_paths(shared.paths or (), shared)
    target = _real(to or frames or Path())
    _refuse_inputs(target, [path for path in map(_real, shared.paths) if frames or path != target])
    try:
        if to:
            _archive(shared, target, name)
        else:
            _frames(shared, target, format or "parquet")
    except BrokenPipeError:
        raise
    except OSError as error:
        message = _("Cannot write to {path}: {cause}. Make room there, or choose another place.")
        cause = retold(error.strerror or _("the write failed"))
        raise TokentrailError(message.format(path=target, cause=cause)) from None


def _refuse_misplaced_options(shared: Shared, to: bool, frames: bool, name: str | None, format: str | None) -> None:
    if to == frames:
        raise TokentrailError(_("Give either --to for an archive, or --frames for a dashboard's tables."))
    if frames:
        if name is not None:
            raise TokentrailError(_("--name goes with --to. To choose one machine's requests, use --machine."))
        return
    if shared.machine:
        raise TokentrailError(_("--machine goes with --frames. To name the machine in an archive, use --name."))
    if shared.names:
        raise TokentrailError(_("An archive never holds the names of files, hosts or commands. Leave out --names."))
    given = shared.given_filters() | {"prices": shared.prices, "format": format}
    if misplaced := [option for option, value in given.items() if value]:
        message = _("--{option} goes with --frames: an archive holds whole sessions and no prices. Leave it out.")
        raise TokentrailError(message.format(option=misplaced[0]))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path.expanduser()))


def _refuse_inputs(target: Path, inputs: Sequence[Path]) -> None:
    from analyzer.ingest.homes import is_install

    for path in inputs:
        for folder in (path, *filter(is_install, path.parents)):
            if target.is_relative_to(folder):
                message = _("Will not write inside {path}, which is being read. Choose a place outside it.")
                raise TokentrailError(message.format(path=folder))


def _archive(shared: Shared, target: Path, name: str | None) -> None:
    from analyzer.ingest.archives.collecting import export_archive
    from analyzer.ingest.archives.machines import this_machine
    from analyzer.ingest.pool import ReadOptions
    from analyzer.model.names import printable
    from analyzer.model.period import Period

    machine = this_machine() if name is None else printable(name.strip())
    if not machine:
        raise TokentrailError(_("--name is empty. Give the machine a name, or leave the option out."))
    with shared.options() as options:
        choice = options.choice()
        period = Period(choice.zone, choice.first, choice.last, takes_undated=not (choice.first or choice.last))
        reading = ReadOptions(options.cache, options.tokenizer, options.workers, options.progress)
        done = export_archive(shared.paths or (), target, machine, period, reading)

    def tell() -> None:
        print((_("Updated {path}") if done.changed else _("Nothing new for {path}")).format(path=target))
        holds = _("It holds {requests:,} model calls ({new_requests:,} new) in {sessions:,} sessions, from {names}.")
        print(holds.format(**done._asdict(), names=_(", ").join(done.machines)))
        if done.skipped:
            unused = _("Lines or files that could not be used: {count:,}. `tokentrail report` on the logs names them.")
            print(unused.format(count=done.skipped))

    shared.show({"path": str(target), **done._asdict()}, tell)


def _frames(shared: Shared, folder: Path, format: FrameFormat) -> None:
    from polars.exceptions import PolarsError

    from analyzer.render.terminal import draw
    from analyzer.report import frames
    from analyzer.report.days import date_range
    from analyzer.report.sections.blocks import Section
    from analyzer.report.sections.caveats import total_caveats
    from analyzer.report.totals import totals
    from analyzer.store.atomic import replacing

    bill = shared.analysis().bill
    write = frames.write_csv if format == "csv" else frames.write_parquet
    paths = [folder / f"{name}.{format}" for name in ("requests", "items")]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        # Neither takes its place until both are written.
        with replacing(paths[0]) as requests, replacing(paths[1]) as items:
            write(frames.request_pieces(bill), requests)
            requests.flush()
            write(frames.item_pieces(bill), items)
    except PolarsError as error:  # which is how polars passes on a full disk
        raise OSError from error
    days = date_range(bill)
    heading = _("Wrote {first} to {last}:") if days.first_day else _("Wrote requests with no date:")
    heading = heading.format(first=days.first_day, last=days.last_day)
    sums = totals(bill)

    def tell() -> None:
        print(heading, *paths, sep="\n  ")
        draw(Section("", [*total_caveats(sums, bill.accounts.book.currency)]))

    shared.show({"paths": [*map(str, paths)], "period": days, "totals": sums}, tell)
