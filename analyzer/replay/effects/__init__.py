"""Turns effects into edits. This is the only place that does, so one effect is always priced the same way."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Final

import numpy as np

from analyzer.model import effects
from analyzer.model.effects import Effect
from analyzer.model.tables import Mask
from analyzer.replay.content import edited
from analyzer.replay.counters import Counters
from analyzer.replay.edits import Change, Edit, Move, Retain, StartCaching, StopCaching
from analyzer.replay.effects import fixed_prompt, results, runs, sessions
from analyzer.replay.effects.stage import Stage


def _cache_for(stage: Stage, effect: effects.CacheFor, chosen: Mask) -> Iterable[Edit]:
    chosen = chosen & stage.billed
    yield StopCaching(chosen) if effect.lifetime == "none" else Retain(chosen, effect.lifetime == "long")


def _switch_cache_on(stage: Stage, effect: effects.SwitchCacheOn, chosen: Mask) -> Iterable[Edit]:
    yield StartCaching(chosen & stage.billed & stage.baseline.asks_for_cache & ~stage.baseline.writes)


_TRANSLATIONS: Final[dict[type, Callable[[Stage, Any, Mask], Iterable[Edit]]]] = {
    effects.RemoveTools: fixed_prompt.remove_tools,
    effects.RemoveSkills: fixed_prompt.remove_skills,
    effects.ShortenTools: fixed_prompt.shorten_tools,
    effects.DeferTools: fixed_prompt.defer_tools,
    effects.AddTools: fixed_prompt.add_tools,
    effects.AddFile: fixed_prompt.add_file,
    effects.ShortenFile: fixed_prompt.shorten_file,
    effects.ClipFiles: fixed_prompt.clip_files,
    effects.OmitFiles: fixed_prompt.omit_files,
    effects.CapResults: results.cap_results,
    effects.ClipResults: results.clip_results,
    effects.IsolateRuns: runs.isolate_runs,
    effects.RunEvery: runs.run_every,
    effects.RunBetween: runs.run_between,
    effects.CacheFor: _cache_for,
    effects.SwitchCacheOn: _switch_cache_on,
    effects.ResetWhenIdle: sessions.reset_when_idle,
    effects.ResetDaily: sessions.reset_daily,
    effects.CompactAt: sessions.compact_at,
    effects.HandOffTasks: sessions.hand_off_tasks,
}
"""Each function gets the requests in its effect's scope, which include those from before the period."""
_PRUNINGS: Final[dict[type, Callable[[Stage, Any, Mask, Counters], Iterable[Edit]]]] = {
    effects.LimitAllResults: results.limit_all_results,
    effects.TrimOldResults: results.trim_old_results,
    effects.ClearOldResults: results.clear_old_results,
}
"""These also get the counters after all other effects, which can keep a prompt too small to be pruned."""


def edits_for(stage: Stage, wanted: Sequence[Effect]) -> Change:
    """Models change first, since other effects go by the model. Pruning is last, since it goes by what is left."""
    baseline, wanted = stage.baseline, list(dict.fromkeys(wanted))
    edits: list[Edit] = []

    route = baseline.ledger.route.astype(np.int32)
    moves = [effect for effect in wanted if isinstance(effect, effects.UseModel)]
    for move in moves:
        chosen = stage.matching(move.scope, baseline.ledger.route) & stage.billed
        route[chosen] = baseline.route_number(move.provider, move.model)
    has_moved = route != baseline.ledger.route
    edits += (Move(has_moved & (route == number), *baseline.routes[number]) for number in np.unique(route[has_moved]))

    # The same effect for several agents is translated once.
    reached: dict[Effect, Mask] = {}
    for effect in wanted:
        for_any_agent = effects.for_agent(effect, None)
        reached[for_any_agent] = stage.matching(effect.scope, route) | reached.get(for_any_agent, False)

    for effect, chosen in reached.items():
        if translate := _TRANSLATIONS.get(type(effect)):
            edits += translate(stage, effect, chosen)
    for effect, chosen in reached.items():
        if prune := _PRUNINGS.get(type(effect)):
            edits += prune(stage, effect, chosen, edited(baseline, tuple(edits)))
    return tuple(edits)
