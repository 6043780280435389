"""Sorts the keys of a patch into those that do something, do nothing, cannot be priced or do not exist."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, Final, NamedTuple

from analyzer.model.effects import Effect, for_agent
from analyzer.model.i18n import _
from analyzer.programs.contract.settings import Ignored, Meaning, Patch, Setup, Workload, applied, merged
from analyzer.programs.openclaw.settings import releases, shapes
from analyzer.programs.openclaw.settings.keys import missing_part
from analyzer.programs.openclaw.settings.levers import LEVERS
from analyzer.programs.openclaw.settings.levers.lever import Blocked, Lever, Outcome, Remark, Verdict
from analyzer.programs.openclaw.settings.resolved import AgentSettings, entries_of
from analyzer.programs.openclaw.settings.snippets import nested

Key = tuple[str, ...]

_FRAGMENT_HOMES: Final = (("agents", "defaults"), ("agents",), ("tools",), ("session",))
"""A post often shows only the inner part of a setting. These are the places that it is tried in."""
_SECTIONS_THAT_COST: Final = (
    *("agents", "tools", "mcp", "skills", "plugins", "session", "models", "auth"),
    *("channels", "messages", "bindings", "broadcast", "memory", "cron", "hooks", "commitments", "browser", "env"),
)
"""The other sections of the file are about such things as the gateway's port and its logging."""
_AGENT_LIST: Final = ("agents", "list")


def meaning(setup: Setup, patch: Patch, workload: Workload) -> Meaning:
    patch, remarks = _rooted(setup, patch)
    missing = {key: missing_part(setup.version, key) for key, _value in _leaves(patch)}
    unknown = [key for key in dict.fromkeys(missing.values()) if key]
    values = {key: value for key, value in _leaves(patch) if not missing[key]}
    readable = dict(_leaves(shapes.picked(patch, shapes.SETTINGS)))
    malformed = [key for key, value in values.items() if key not in readable and value is not None and _has_lever(key)]
    patch = _without(patch, {*unknown, *malformed})
    after = replace(setup, settings=shapes.picked(applied(_migrated(setup), patch), shapes.SETTINGS))

    effects: list[Effect] = []
    unpriced: list[Key] = []
    ignored = dict.fromkeys(malformed, _("OpenClaw does not take a value of this form."))
    keys = [key for key in values if key not in ignored]
    # An empty object or an id only names something, such as a model that may be used.
    settable = [key for key in keys if values[key] != {} and key[3:] != ("id",)]
    present = dict(_leaves(setup.settings))

    for key in (key for key in settable if not _has_lever(key)):
        if key[0] not in _SECTIONS_THAT_COST:
            ignored[key] = _("This has no bearing on tokens.")
        elif key in present and present[key] == values[key]:
            ignored[key] = _("This is set already.")
        else:
            unpriced.append(key)

    working: list[Key] = []
    groups = _peers(setup, after, workload)
    for lever in (lever for lever in LEVERS if any(_is_among(key, lever.all_keys) for key in keys)):
        own = [key for key in settable if _is_among(key, lever.keys)]
        outcomes = _outcomes(lever, groups, workload)
        if found := [each for each in outcomes if isinstance(each, Effect)]:
            effects += found
            working += own
            remarks += [each.sentence for each in outcomes if isinstance(each, Remark)]
        if Verdict.UNPRICED in outcomes:
            unpriced += own
        blocked = " ".join(each.reason for each in outcomes if isinstance(each, Blocked))
        for key in () if found else own:
            is_set = present.get(key) == values[key]
            ignored[key] = blocked or (_("This is set already.") if is_set else _why_idle(groups, key))

    accounted_for = {*working, *unpriced}
    return Meaning(
        effects=tuple(effects),
        unknown=tuple(map(".".join, unknown)),
        unpriced=tuple(map(".".join, dict.fromkeys(unpriced))),
        ignored=tuple(Ignored(".".join(key), reason) for key, reason in ignored.items() if key not in accounted_for),
        remarks=(*remarks, *_shut_out(setup, after, workload)),
    )


def _migrated(setup: Setup) -> Patch:
    """Any write first turns the keys of `models` into `modelPolicy`, so a model that the patch adds is not allowed."""
    defaults = AgentSettings(setup)
    if setup.version < releases.OVERHAUL or defaults.is_migrated:
        return setup.settings
    return applied(setup.settings, nested(("agents", "defaults", "modelPolicy", "allow"), defaults.allowed_models))


class _Peers(NamedTuple):
    """These agents have the same settings as each other, both before a patch and after it."""

    before: AgentSettings
    after: AgentSettings
    agents: list[str]


def _peers(before: Setup, after: Setup, workload: Workload) -> list[_Peers]:
    old_entries, new_entries = entries_of(before), entries_of(after)
    groups: dict[str, _Peers] = {}
    for agent in workload.agents:
        likeness = repr((bool(agent), old_entries.get(agent.lower()), new_entries.get(agent.lower())))
        if likeness not in groups:
            groups[likeness] = _Peers(AgentSettings(before, agent), AgentSettings(after, agent), [])
        groups[likeness].agents.append(agent)
    return list(groups.values())


def _outcomes(lever: Lever, groups: list[_Peers], workload: Workload) -> list[Outcome]:
    """Asks the lever about each group of agents. An effect is limited to its agent only if the groups differ."""
    answers = [tuple(lever.outcomes(group.before, group.after, workload)) for group in groups]
    are_alike = len(set(answers)) == 1
    outcomes: list[Outcome] = []
    for group, answer in zip(groups, answers, strict=True):
        for outcome in answer:
            if not isinstance(outcome, Effect):
                outcomes.append(outcome)
                continue
            reached = [agent for agent in group.agents if outcome.scope.trigger in (None, *workload.agents[agent])]
            if not are_alike:
                outcomes += (for_agent(outcome, agent) for agent in reached)
            elif reached:
                outcomes.append(outcome)
    return list(dict.fromkeys(outcomes))


def _shut_out(before: Setup, after: Setup, workload: Workload) -> Iterator[str]:
    """In older releases, the first entry in `models` makes it the list of the only models that may be used."""
    old, new = AgentSettings(before), AgentSettings(after)
    for route in workload.routes:
        if old.allows(route) and not new.allows(route) and route != old.primary:
            remark = _("After this, {model} is no longer allowed, so a job that names it would fail.")
            yield remark.format(model="/".join(route))


def _why_idle(groups: list[_Peers], key: Key) -> str:
    is_default = key[:2] == ("agents", "defaults")
    if is_default and any(group.before.own(*key[2:]) is not None for group in groups):
        return _("The agent's own entry overrides this.")
    return _("This makes no difference to the requests in these logs.")


def _rooted(setup: Setup, patch: Patch) -> tuple[Patch, list[str]]:
    """Moves each fragment to its place in the file, and says so."""
    pieces, remarks = [], []
    for name, value in patch.items():
        homes = [home for home in ((), *_FRAGMENT_HOMES) if not missing_part(setup.version, (*home, name))]
        path = (*homes[0], name) if homes else (name,)
        pieces.append(nested(path, value))
        if len(path) > 1:
            remark = _("{key} does not exist at the top level, so it was read as {path}.")
            remarks.append(remark.format(key=name, path=".".join(path)))
    return merged(*pieces), remarks


def _leaves(value: Any, path: Key = ()) -> Iterator[tuple[Key, Any]]:
    """Yields each value that holds no keys, with its path. An item of the agents' list goes by its id."""
    if path == _AGENT_LIST and isinstance(value, list):
        value = {_id_of(item): item for item in value}
    if isinstance(value, dict) and (value or not path):
        for key, inner in value.items():
            yield from _leaves(inner, (*path, key))
    else:
        yield path, value


def _without(value: Any, keys: set[Key], path: Key = ()) -> Any:
    if path == _AGENT_LIST and isinstance(value, list):
        return [_without(item, keys, (*path, _id_of(item))) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: _without(inner, keys, (*path, key)) for key, inner in value.items() if (*path, key) not in keys}


def _id_of(item: Any) -> str:
    return str(item.get("id", "")) if isinstance(item, dict) else ""


@lru_cache(maxsize=1024)
def _has_lever(key: Key) -> bool:
    return any(_is_among(key, lever.all_keys) for lever in LEVERS)


@lru_cache(maxsize=4096)
def _is_among(key: Key, paths: str) -> bool:
    """Tells whether a key is one of a lever's paths, lies inside one, or holds one."""
    if key[0] == "agents":
        key = ("agent", *key[2 if key[1:2] == ("defaults",) else 3 :])
    return any(
        all(step in (name, "*") for step, name in zip(path, key, strict=False)) for path in _by_section(paths)[key[0]]
    )


@cache
def _by_section(paths: str) -> defaultdict[str, list[list[str]]]:
    by_section = defaultdict(list)
    for path in paths.split():
        by_section[path.partition(".")[0]].append(path.split("."))
    return by_section
