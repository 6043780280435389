"""Effects on the tools, skills and files that every request carries."""

from collections.abc import Iterator
from typing import Final

import numpy as np

from analyzer.model import effects
from analyzer.model.records import Component, Kind
from analyzer.model.tables import Floats, Ints, Mask, Numbers
from analyzer.replay.counters import Counters
from analyzer.replay.edits import CutParts, Edit, ExtendPrompt, GrowBlocks, Surcharge
from analyzer.replay.effects.stage import Stage

_LISTING_TOKENS: Final = 54
"""A deferred tool that is still listed takes this much of the system text, as measured on a real gateway."""
_LOOKUP_CALL_TOKENS: Final = 50
_LOOKUP_RESULT_TOKENS: Final = 700
"""A lookup is taken to return a few short descriptions and one schema of the usual size."""
_ESCAPING_SHARE: Final = 0.08
"""A result grows this much inside a JSON string. On a real gateway, prose grew by nothing and code by 18%."""


def remove_tools(stage: Stage, effect: effects.RemoveTools, chosen: Mask) -> Iterator[Edit]:
    layouts = stage.baseline.accounts.layouts
    schemas = stage.parts_named(Component.SCHEMAS, effect.names)
    parts = np.flatnonzero(schemas)
    codes, names = layouts.named
    mentions = np.array([stage.settings.mention_tokens(stage.setup, name) for name in names]).take(codes[parts])
    mentioned = np.bincount(layouts.layout[parts], mentions, len(layouts.starts))

    is_system = layouts.component == Component.SYSTEM
    system_size = np.bincount(layouts.layout, stage.part_size * is_system, len(layouts.starts))
    share_of_system = (mentioned / system_size.clip(1)).clip(max=1)
    yield CutParts(schemas + is_system * share_of_system[layouts.layout], chosen)


def remove_skills(stage: Stage, effect: effects.RemoveSkills, chosen: Mask) -> Iterator[Edit]:
    yield CutParts(stage.parts_named(Component.SKILLS, effect.names).astype(float), chosen)


def shorten_tools(stage: Stage, effect: effects.ShortenTools, chosen: Mask) -> Iterator[Edit]:
    schemas = stage.parts_named(Component.SCHEMAS, effect.names)
    yield CutParts(schemas * _share_over(effect.tokens, stage.part_size), chosen)


def shorten_file(stage: Stage, effect: effects.ShortenFile, chosen: Mask) -> Iterator[Edit]:
    file = stage.parts_named(Component.FILES, (effect.name,))
    yield CutParts(file * _share_over(effect.tokens, stage.part_size), chosen)


def clip_files(stage: Stage, effect: effects.ClipFiles, chosen: Mask) -> Iterator[Edit]:
    layouts = stage.baseline.accounts.layouts
    chars = np.array([part.chars for part in layouts.parts]).clip(1)
    yield CutParts((layouts.component == Component.FILES) * _share_over(effect.chars, chars), chosen)


def omit_files(stage: Stage, effect: effects.OmitFiles, chosen: Mask) -> Iterator[Edit]:
    files = stage.baseline.accounts.layouts.component == Component.FILES
    yield CutParts((files & ~stage.parts_named(Component.FILES, effect.kept)).astype(float), chosen)


def _share_over(limit: float, sizes: Numbers) -> Floats:
    share: Floats = np.maximum(1 - limit / sizes, 0)
    return share


def add_tools(stage: Stage, effect: effects.AddTools, chosen: Mask) -> Iterator[Edit]:
    billed_per_token = stage.baseline.ledger.of_family(lambda family: family.ratio_for(True, effect.non_ascii_percent))
    yield ExtendPrompt(effect.tokens * billed_per_token * (chosen & ~searches_for_tools(stage)))


def add_file(stage: Stage, effect: effects.AddFile, chosen: Mask) -> Iterator[Edit]:
    """Runs with a light context are told by their lack of files, if any other run has some."""
    baseline = stage.baseline
    has_files = chosen & (baseline.sum_over_parts(baseline.accounts.layouts.component == Component.FILES) > 0)
    billed_per_token = baseline.ledger.of_family(lambda family: family.ratio_for(False, effect.non_ascii_percent))
    yield ExtendPrompt(effect.tokens * billed_per_token * (has_files if has_files.any() else chosen))


def searches_for_tools(stage: Stage) -> Mask:
    """Returns the requests that carry a tool which loads other tools on demand."""
    search_tools = stage.parts_named(Component.SCHEMAS, tuple(stage.settings.search_tools))
    return stage.baseline.sum_over_parts(search_tools) > 0


def defer_tools(stage: Stage, effect: effects.DeferTools, chosen: Mask) -> Iterator[Edit]:
    baseline = stage.baseline
    schemas = stage.parts_named(Component.SCHEMAS, effect.names)
    chosen = chosen & (baseline.sum_over_parts(schemas) > 0) & ~searches_for_tools(stage)
    yield from remove_tools(stage, effects.RemoveTools(effect.names), chosen)
    listed = baseline.sum_over_parts(stage.parts_named(Component.SCHEMAS, effect.listed))
    yield ExtendPrompt((effect.search_tokens + _LISTING_TOKENS * listed) * chosen)

    blocks, uses = baseline.ledger.blocks, baseline.made_by(chosen)
    uses = uses[stage.blocks_of_tools(effect.names)[uses]]
    calls, results = (
        _first_in_session(stage, uses[blocks.kind[uses] == Kind.CALL]),
        uses[blocks.kind[uses] == Kind.RESULT],
    )
    lookup_tokens = _LOOKUP_CALL_TOKENS + _LOOKUP_RESULT_TOKENS
    # Each lookup stays in the history for as long as the call that it led to.
    growth = np.zeros(len(blocks))
    growth[calls] = lookup_tokens
    if effect.wrapping_tokens:
        growth[results] = _wrapping(stage, effect, results)
    yield GrowBlocks(growth)

    rows = blocks.request[calls]
    rows = rows[stage.billed[rows]]

    def lookups(now: Counters) -> tuple[Floats, Floats]:
        cost = stage.cost_of_calls(rows, read=now.prompt[rows], new=lookup_tokens, output=_LOOKUP_CALL_TOKENS)
        return now.prompt[rows] + lookup_tokens + _LOOKUP_CALL_TOKENS, cost

    yield Surcharge(lookups)


def _wrapping(stage: Stage, effect: effects.DeferTools, results: Ints) -> Floats:
    """Returns the tokens that each result gains. The program's size limit holds for a wrapped result too."""
    baseline, blocks = stage.baseline, stage.baseline.ledger.blocks
    size, is_repeated = blocks.size[results], stage.blocks_of_tools(effect.repeated)[results]
    gain = size * (is_repeated + _ESCAPING_SHARE) + effect.wrapping_tokens

    windows, window = np.unique(baseline.window[blocks.request[results]], return_inverse=True)
    limit_chars = np.array([stage.settings.recut_chars(stage.setup, each) for each in windows])[window]
    limit = size.clip(1) * limit_chars / blocks.chars[results].clip(1)
    within_limit: Floats = np.minimum(gain, (limit - size).clip(0))
    return within_limit


def _first_in_session(stage: Stage, calls: Ints) -> Ints:
    """Returns those of the calls that are their session's first of a tool."""
    ledger = stage.baseline.ledger
    session = ledger.session[ledger.blocks.request[calls]].astype(np.int64)
    _keys, first = np.unique(session * len(ledger.names) + ledger.blocks.tool[calls], return_index=True)
    first_calls: Ints = calls[first]
    return first_calls
