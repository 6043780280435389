"""Turns what the user named into proposals."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from analyzer.advice.findings import listing
from analyzer.advice.whatif.additions import read_addition
from analyzer.advice.whatif.model import KeyNote
from analyzer.model import amounts, effects
from analyzer.model.errors import TokentrailError, not_found
from analyzer.model.i18n import _, ngettext
from analyzer.model.records import Component
from analyzer.model.tables import Mask
from analyzer.model.tokens import TokenCounter
from analyzer.model.typed_files import read_text
from analyzer.programs.contract.settings import Meaning, Setup
from analyzer.programs.registry import program_named, programs
from analyzer.replay import Proposal, Replay
from analyzer.replay.baseline import Baseline
from analyzer.replay.edits import CutBlocks, Move, StartCaching
from analyzer.replay.effects.fixed_prompt import searches_for_tools


class Named(NamedTuple):
    name: str
    proposal: Proposal
    notes: tuple[str, ...] = ()
    keys: tuple[KeyNote, ...] = ()


def capped(tokens: int) -> Named:
    name = _("results capped at {count} tokens").format(count=f"{tokens:,}")
    return Named(name, Proposal(effects=(effects.CapResults(tokens),)))


def without(replay: Replay, name: str) -> Named:
    """A server or tool goes with its calls and their results. The requests that made those stay."""
    bill, servers = replay.bill, replay.bill.accounts.servers
    parts = {bill.accounts.layouts.parts[part] for part in np.flatnonzero(bill.part_sends)}
    schemas, files, skills = (
        {part.name for part in parts if part.component == component}
        for component in (Component.SCHEMAS, Component.FILES, Component.SKILLS)
    )
    used = bill.ledger.blocks.tool[np.concatenate([bill.tool_calls, bill.tool_results])]
    tools = schemas | {bill.ledger.names[code] for code in np.unique(used)}
    known = {*tools, *(servers[tool] for tool in tools), *files, *skills} - {""}
    meant = {name} & known or {each for each in known if each.casefold() == name.strip().casefold()}
    if not meant:
        raise not_found(_("server, tool, file or skill"), name, known)

    gone = {tool for tool in tools if tool in meant or servers[tool] in meant}
    removals: tuple[effects.Effect, ...] = (
        effects.RemoveTools(tuple(sorted(gone))),
        effects.RemoveSkills(tuple(sorted(meant & skills))),
        *(effects.ShortenFile(file, 0) for file in sorted(meant & files)),
    )
    is_gone = bill.ledger.is_named(gone)
    calls_and_results = CutBlocks(np.flatnonzero(is_gone[bill.ledger.blocks.tool]))
    return Named(_("without {name}").format(name=name), Proposal(effects=removals, edits=(calls_and_results,)))


def added(replay: Replay, path: Path, counter: TokenCounter) -> Named:
    addition = read_addition(path, counter)
    name, size = _("with {name}").format(name=path.name), amounts.tokens(addition.tokens)
    kind = effects.AddTools if addition.tools else effects.AddFile
    effect = kind(addition.tokens, non_ascii_percent=addition.non_ascii_percent)
    if not addition.tools:
        note = _("As an injected file, it adds about {size} tokens to each request.").format(size=size)
        return Named(name, Proposal(effects=(effect,)), (note,))

    notes = [
        ngettext(
            "The schema of its {count} tool is about {size} tokens.",
            "The schemas of its {count} tools are about {size} tokens.",
            addition.tools,
        ).format(count=f"{addition.tools:,}", size=size)
    ]
    if on_demand := sum(int((searches_for_tools(stage) & stage.billed).sum()) for stage in replay.stages):
        note = _("{count} of {total} requests load tools on demand, so there a tool costs nothing until it is used.")
        notes.append(note.format(count=f"{on_demand:,}", total=f"{replay.bill.billed.sum():,}"))
    notes.append(_("Calls and their results come on top."))
    return Named(name, Proposal(effects=(effect,)), tuple(notes))


def configured(replay: Replay, path: Path) -> Named:
    """The patch goes to the settings of every machine in the period."""
    stages = [stage for stage in replay.stages if stage.settings.is_read]
    if not stages:
        titles = _(" or ").join(program.title for program in programs().values() if program.settings.is_read)
        raise TokentrailError(_("--config needs logs of {programs}, and the period has none.").format(programs=titles))
    try:
        patch = stages[0].settings.read_patch(read_text(path))
    except (ValueError, RecursionError):
        message = _("{path} holds no settings that can be read. It should be JSON5, with its braces and quotes closed.")
        raise TokentrailError(message.format(path=path)) from None

    notes: list[str] = []
    keys: list[KeyNote] = []
    for stage in stages:
        meaning = stage.meaning(patch)
        keys += _key_notes(stage.setup, meaning)
        notes += meaning.remarks
        if not stage.setup.settings:
            notes.append(_("The logs came without their settings file, so the defaults are assumed."))
    if left_out := list(dict.fromkeys(note.key for note in keys if note.status != "ignored")):
        notes.append(_("This leaves out {keys}.").format(keys=listing(left_out)))
    name = _("with {name}").format(name=path.name)
    return Named(name, Proposal(patch), tuple(dict.fromkeys(notes)), tuple(keys))


def _key_notes(setup: Setup, meaning: Meaning) -> Iterator[KeyNote]:
    unknown = _why_unknown(setup)
    unpriced = _("The logs cannot show what this would change.")
    yield from (KeyNote(key, "unknown", unknown, setup.machine) for key in meaning.unknown)
    yield from (KeyNote(key, "unpriced", unpriced, setup.machine) for key in meaning.unpriced)
    yield from (KeyNote(key, "ignored", reason, setup.machine) for key, reason in meaning.ignored)


def _why_unknown(setup: Setup) -> str:
    program = program_named(setup.product)
    checked = {version: ".".join(map(str, version)) for version in program.settings.checked_releases}
    if setup.version in checked:
        reason = _("{release} refuses settings with a key that it does not know.")
        return reason.format(release=f"{program.title} {checked[setup.version]}")
    reason = _("That goes by the keys of {program} {releases}, so check it against your own release.")
    return reason.format(program=program.title, releases=_(" or ").join(checked.values()))


def on_model(baseline: Baseline, provider: str, model: str) -> Proposal:
    """Requests that had no cache get one only from a new provider, or the cache's saving would pass for the model's."""
    uncached: Mask = ~baseline.misses.has_figures & (baseline.prompt > 0)
    move = Move(np.ones(len(uncached), dtype=bool), provider, model)
    lacking = {
        baseline.routes[route].provider for route in np.flatnonzero(np.bincount(baseline.ledger.route[uncached]))
    }
    gains_cache = bool(provider and lacking) and provider not in lacking
    return Proposal(edits=(move, StartCaching(uncached)) if gains_cache else (move,))


def route_named(baseline: Baseline, name: str) -> tuple[str, str]:
    """A model alone is bought from its vendor, or else from whoever sold it in the logs."""
    book, name = baseline.accounts.book, name.strip()
    provider, _slash, model = name.partition("/")
    with_provider = [(provider, model)] if model else []
    logged = [route for route in baseline.routes if route.model.casefold() == name.casefold()]
    for route in (*with_provider, ("", name), *logged):
        if book.has_price(*route):
            return route
    if logged:
        raise TokentrailError(_("The model '{name}' has no price. Give it one with --prices FILE.").format(name=name))
    raise not_found(_("priced model"), name, book.known_models())
