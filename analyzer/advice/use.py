"""What the agent uses, how long the rest has been idle, and what is no longer sent at all.

Use is judged on the period and the one before it, and on every agent, since a setting reaches them all.
"""

from typing import Final, NamedTuple

import numpy as np

from analyzer.advice.findings import sentences
from analyzer.advice.review import Item, Review, once_per_review
from analyzer.model.families import DAY_MS, HOUR_MS
from analyzer.model.i18n import _, ngettext
from analyzer.model.period import local
from analyzer.model.records import SKILL_LABEL, UNDATED, BlockFlag, Component, Kind, Trigger
from analyzer.model.tables import Ints, Mask

SAFE_IDLE_DAYS: Final = 14
"""Two weeks of logs with no use also rule out a weekly task that skipped a week."""
_LEAST_ACTIVE_DAYS: Final = 5
"""Two weeks with requests on fewer days than this say too little about the agent's work."""
_LONG_WEEKEND_MS: Final = 3 * DAY_MS


class Use(NamedTuple):
    tools: dict[str, int]
    """The calls to each tool in the period."""
    earlier_tools: set[str]
    """The tools that were called in the period before."""
    skills: set[str] | None
    """The skills that were opened in either. It is None if one was opened and the logs do not say which."""


class Idleness(NamedTuple):
    days: int
    doubt: str
    """Why that does not make it safe to remove. It is empty if it does."""

    @property
    def is_long_enough(self) -> bool:
        return not self.doubt

    @property
    def words(self) -> str:
        return sentences(unused_for(self.days), self.doubt)


def unused_for(days: int) -> str | None:
    words = ngettext(
        "The logs show {count} day in the prompt with no use.",
        "The logs show {count} days in the prompt with no use.",
        days,
    )
    return words.format(count=days) if days else None


@once_per_review
def watched(review: Review) -> Mask:
    """Returns the program's calls in the period and the one before."""
    time, previous = review.ledger.time, review.reach.previous
    inside = review.bill.period.holds(time) | (previous.holds(time) if previous else False)
    calls: Mask = review.own & review.ledger.counts & inside
    return calls


@once_per_review
def use(review: Review) -> Use:
    ledger, blocks = review.ledger, review.ledger.blocks
    rows = np.flatnonzero((blocks.kind == Kind.CALL) | (blocks.kind == Kind.RESULT))
    rows = rows[np.append(watched(review), False)[blocks.request[rows]] & (blocks.flags[rows] & BlockFlag.COPY == 0)]
    is_call, tool = blocks.kind[rows] == Kind.CALL, blocks.tool[rows]
    is_now = review.bill.period.holds(ledger.time[blocks.request[rows]])
    # A result whose call is not in the logs shows a call too.
    calls, results = (np.bincount(tool[is_now & kind], minlength=len(ledger.names)) for kind in (is_call, ~is_call))
    counts = np.maximum(calls, results)

    label = blocks.label[rows]
    unlabelled_tools = _names(review, tool[is_call & (label == 0)]) - {""}
    skills = {_bare(name) for name in _names(review, label[is_call]) if name.startswith(SKILL_LABEL)}
    return Use(
        {ledger.names[code]: int(counts[code]) for code in np.flatnonzero(counts)},
        _names(review, tool[~is_now]),
        None if review.remedies.skill_tool in unlabelled_tools else skills,
    )


def _names(review: Review, codes: Ints) -> set[str]:
    return {review.ledger.names[code] for code in np.flatnonzero(np.bincount(codes))}


def servers_in_use(review: Review) -> set[str]:
    return {review.servers[tool] for tool in (*use(review).tools, *use(review).earlier_tools)}


def is_skill_unused(review: Review, skill: str) -> bool:
    opened = use(review).skills
    own = (install for install in review.ledger.installs if install.machine == review.remedies.setup.machine)
    runs_unseen = any(skill in install.command_skills for install in own)
    return opened is not None and _bare(skill) not in opened and not runs_unseen


@once_per_review
def opened_an_unlisted_skill(review: Review) -> bool:
    """A call names a skill by its folder, and the list by the name in its file. The two can differ."""
    layouts = review.layouts
    listed = {_bare(layouts.parts[part].name) for part in np.flatnonzero(layouts.component == Component.SKILLS)}
    return bool((use(review).skills or set()) - listed)


def _bare(skill: str) -> str:
    """Drops the label's prefix, or that of the plugin that the skill came with."""
    return skill.rpartition(":")[2]


class _Sightings(NamedTuple):
    """The first two fields have an element for each hour and each layout that was sent in it."""

    time: Ints
    layout: Ints
    first: int
    """The time of the program's first request in the two periods."""
    start: int
    """When the logs begin to show what it did, which is earlier if it was only at rest."""


@once_per_review
def _sightings(review: Review) -> _Sightings:
    time, reach = review.ledger.time, review.reach
    rows = review.in_order(watched(review) & (time != UNDATED))
    if not len(rows):
        return _Sightings(rows, rows, UNDATED, UNDATED)
    layout = review.layouts.of_request[rows]
    keys = time[rows] // HOUR_MS * len(review.layouts.starts) + layout
    firsts = np.sort(np.unique(keys, return_index=True)[1])

    first, start = int(time[rows[0]]), (reach.previous or review.bill.period).start
    # Logs that were not read may be another machine's, unless this is the only one.
    ran_before = (reach.goes_back_further and review.own.all()) or (review.own & (time > 0) & (time < start)).any()
    was_at_rest = ran_before and first - start <= _LONG_WEEKEND_MS
    return _Sightings(time[rows[firsts]], layout[firsts], first, start if was_at_rest else first)


def idleness(review: Review, items: list[Item]) -> Idleness:
    """Says for how many days these were sent, given that they were never used."""
    seen, period = _sightings(review), review.bill.period
    codes, names = review.layouts.named
    wanted = np.isin(codes, [names.index(item.name) for item in items])
    times = seen.time[np.isin(seen.layout, review.layouts.layout[wanted])]
    if not len(times):
        return Idleness(0, _("The logs have no dates, so they cannot show that it is never needed."))
    first = seen.start if times[0] == seen.first else int(times[0])
    days = (local(int(times[-1]), period.zone).date() - local(first, period.zone).date()).days + 1
    if days < SAFE_IDLE_DAYS:
        brief = _("A removal counts as safe only after {count} days with no use.").format(count=SAFE_IDLE_DAYS)
        older = (
            _("Your logs go back further, and `--since 30d` reads them.") if review.reach.goes_back_further else None
        )
        return Idleness(days, sentences(brief, older))
    if len(np.unique(times // DAY_MS)) < _LEAST_ACTIVE_DAYS:
        return Idleness(days, _("The agent worked on too few of those days for this to count as safe."))
    if review.reach.newest >= period.end:
        return Idleness(days, _("Later logs were not read, and may show that it is in use now."))
    return Idleness(days, "")


class _Prompts(NamedTuple):
    """Each field has an element for each layout."""

    is_current: Mask
    is_of_chats: Mask


@once_per_review
def _prompts(review: Review) -> _Prompts:
    """A layout is out of date once the latest one for the same work has taken over from it."""
    layouts, requests = review.layouts, review.ledger.requests
    codes, count = layouts.named[0], len(layouts.starts)
    is_named = np.bincount(layouts.layout[codes > 0], minlength=count) > 0
    rows = review.in_order(review.bill.billed & is_named[layouts.of_request])
    is_current = np.zeros(count, dtype=bool)

    def names_in(layout: int) -> set[int]:
        return set(codes[layouts.starts[layout] : layouts.starts[layout + 1]].tolist()) - {0}

    work = (review.baseline.agent[rows].astype(np.int64) << 40) | (requests.project[rows].astype(np.int64) << 8)
    work |= requests.trigger[rows]
    order = np.argsort(work, kind="stable")
    for sent in np.split(layouts.of_request[rows[order]], np.flatnonzero(np.diff(work[order])) + 1):
        if not len(sent):
            continue
        latest, takeover = names_in(sent[-1]), int(np.argmax(sent == sent[-1]))
        is_current[sent[takeover:]] = True
        # One that has little in common with the latest is another prompt, and not an older form of it.
        for layout in np.flatnonzero(np.bincount(sent[:takeover])).tolist():
            earlier = names_in(layout)
            is_current[layout] |= 2 * len(earlier & latest) < min(len(earlier), len(latest))
    return _Prompts(is_current, np.bincount(layouts.of_request[review.started_by(Trigger.CHAT)], minlength=count) > 0)


def current_parts(review: Review, item: Item) -> Ints:
    """Returns the item's parts in the prompts that are still sent. There are none if it has been removed."""
    prompts, parts = _prompts(review), item.parts
    # A job may not have run since the change, so chats decide where they carried it too.
    if (in_chats := prompts.is_of_chats[review.layouts.layout[parts]]).any():
        parts = parts[in_chats]
    return parts[prompts.is_current[review.layouts.layout[parts]]]


def is_still_sent(review: Review, item: Item) -> bool:
    return len(current_parts(review, item)) > 0
