"""Settings that should lower the bill, and that the latest runs do not follow.

A setting that was made after those runs is not ignored. Where the settings have no date that can be trusted, nothing
is reported if the runs differ from them in several ways, as they do after a fresh patch.
"""

from collections.abc import Iterator
from typing import Final, NamedTuple

import numpy as np
from msgspec import structs

from analyzer.advice import background, retention
from analyzer.advice.background import HEARTBEATS, LEAST_CARRIED_TOKENS
from analyzer.advice.findings import Finding, Measure, sentences
from analyzer.advice.review import Review, names_of
from analyzer.advice.rules.too_often import extra_heartbeats
from analyzer.model import amounts
from analyzer.model.effects import Effect, IsolateRuns, RemoveTools, RunEvery, Scope, UseModel
from analyzer.model.families import DAY_MS, MINUTE_MS
from analyzer.model.i18n import _
from analyzer.model.records import UNDATED, Trigger
from analyzer.model.tables import Ints, Mask
from analyzer.programs.contract.remedies import Fix, Heartbeats, Route

_LEAST_RUNS: Final = 3
_COPIED_AFTER_MS: Final = 2 * DAY_MS
"""A file that is this much newer than the last request has been copied, so its date says nothing."""
_EARLY: Final = 0.5
"""A run is early if it comes before this share of the interval has passed."""


class _Breach(NamedTuple):
    """One setting, and the runs that did not follow it."""

    subject: tuple[str, str]
    target: str
    title: str
    starts: Ints
    """The first request of each run that it should have reached, in order."""
    disobeys: Mask
    """It has an element for each of those."""
    effect: Effect
    cure: Fix = Fix()
    """The change that lets it take effect, where the settings show what stands in its way."""


def find(review: Review) -> Iterator[Finding]:
    changed = review.setup.changed
    if changed > max(review.reach.newest, review.ledger.time.max()) + _COPIED_AFTER_MS:
        changed = UNDATED
    yield from _short_lifetime(review, changed)
    for agent, own in review.by_agent(review.bill.billed).items():
        breaches = [each for each in _breaches(review, agent, own) if len(each.starts) and each.disobeys[-1]]
        for breach in breaches:
            last_obeyed = np.flatnonzero(~breach.disobeys).max(initial=-1)
            starts = breach.starts[last_obeyed + 1 :]
            is_certain = breach.cure.is_setting
            if not is_certain:
                starts = starts[review.ledger.time[starts] > changed]
            # Without a date only a choice of model is reported, as that is the kind that is often dropped.
            is_telling = (
                is_certain or changed != UNDATED or (len(breaches) == 1 and isinstance(breach.effect, UseModel))
            )
            if len(starts) >= _LEAST_RUNS and is_telling:
                yield _finding(review, agent, breach, starts)


def _breaches(review: Review, agent: str, own: Mask) -> Iterator[_Breach]:
    asked = review.remedies.heartbeats(agent)
    if asked and len(starts := review.run_starts(own & background.heartbeats(review))):
        yield from _heartbeat_breaches(review, agent, asked, starts)
    if model := review.remedies.models(agent).subagents:
        title = _("Sub-agents are set to {model}, but do not run on it").format(model=model[1])
        starts = review.run_starts(own & review.started_by(Trigger.SUBAGENT))
        yield _other_model(review, "subagent", title, starts, model, Scope(agent, Trigger.SUBAGENT))
    for server, tools in review.schemas_by_server.items():
        if review.remedies.is_made(review.remedies.switch_off_server(server)):
            title, starts = _("The MCP server {server} is switched off, but still sent"), review.run_starts(own)
            layouts = review.layouts.layout[np.concatenate([tool.parts for tool in tools])]
            carries = np.isin(review.layouts.of_request[starts], layouts)
            effect = RemoveTools(names_of(tools))
            yield _Breach(("server", server), server, title.format(server=server), starts, carries, effect)


def _heartbeat_breaches(review: Review, agent: str, asked: Heartbeats, starts: Ints) -> Iterator[_Breach]:
    scope = structs.replace(HEARTBEATS, agent=agent)
    if not asked.minutes:
        title = _("Heartbeats are switched off, but still run")
        yield _Breach(
            ("heartbeat-off", agent), "heartbeat", title, starts, np.ones(len(starts), dtype=bool), RunEvery(0, scope)
        )
        return
    if asked.model:
        title = _("Heartbeats are set to {model}, but do not run on it").format(model=asked.model[1])
        yield _other_model(review, "heartbeat", title, starts, asked.model, scope)
    if asked.isolated:
        title = _("Heartbeats are set to have a session of their own, but carry the chat's history")
        carries = background.carried_history(review, starts) >= LEAST_CARRIED_TOKENS
        yield _Breach(("heartbeat-session", agent), "heartbeat", title, starts, carries, IsolateRuns(scope))
    if agent not in extra_heartbeats(review):
        title = _("Heartbeats are set to every {gap}, but run more often").format(
            gap=amounts.duration(asked.minutes * 60)
        )
        is_early = np.diff(review.ledger.time[starts]) < _EARLY * asked.minutes * MINUTE_MS
        yield _Breach(
            ("heartbeat-interval", agent), "heartbeat", title, starts[1:], is_early, RunEvery(asked.minutes, scope)
        )


def _other_model(review: Review, target: str, title: str, starts: Ints, model: Route, scope: Scope) -> _Breach:
    agent, is_on_another = scope.agent or "", ~review.on_model(model)[starts]
    cure = review.remedies.allow_model([agent], model)
    return _Breach((f"{target}-ignores", agent), target, title, starts, is_on_another, UseModel(*model, scope), cure)


def _short_lifetime(review: Review, changed: int) -> Iterator[Finding]:
    """The settings ask for an hour's cache, and it still expires sooner."""
    switch, remedies, time = retention.switch(review), review.remedies, review.ledger.time
    if not switch or switch.other != "1h":
        return
    expired, measure = retention.expired_within_the_hour(review), switch.measure
    if remedies.overrides_long_retention(review.agents(expired), review.routes(expired)):
        subject, action = retention.SUBJECT, _("Another setting wins over yours. Set it there too.")
    elif remedies.is_made(measure.fix) and changed != UNDATED:
        subject, expired, measure = retention.IGNORED, expired & (time > changed), Measure(effects=measure.effects)
        action = sentences(remedies.revive_setting().words, _("A proxy or reseller may also drop the setting."))
    else:
        return
    if np.count_nonzero(expired) < _LEAST_RUNS:
        return
    cost, since = float(review.accounts.misses.extra_cost[expired].sum()), int(time[expired].min())
    evidence = _("It expired in {count} pauses of under an hour, and that came to {amount}.")
    yield Finding(
        rule="setting_ignored",
        subject=subject,
        target="1h",
        title=_("The cache is set to last an hour, but lasts five minutes"),
        evidence=sentences(
            evidence.format(count=f"{np.count_nonzero(expired):,}", amount=review.amount(0, cost)), review.began(since)
        ),
        action=action,
        tradeoff=_("Every cache write costs twice the input price instead of 1.25 times."),
        assumption=_("The setting is followed throughout the period, and the runs take the same steps."),
        measure=measure,
        takes_nothing=True,
        cost=cost,
        why_more=_("The saving is larger, because it is for the whole period."),
        urgent=True,
        since=since,
        misses=expired,
    )


def _finding(review: Review, agent: str, breach: _Breach, starts: Ints) -> Finding:
    task = review.baseline.task
    runs = review.bill.billed & np.isin(task, task[starts])
    since, until = review.ledger.time[starts[[0, -1]]].tolist()
    spent = _(
        "The last {count} runs of the agent {agent} did not follow it. They ran on {model}, and came to {amount}."
    )
    if breach.cure.is_setting:
        action = _("That model is not among those that the agent may use. Allow it.")
    else:
        fresh = _("If you made the setting after {time}, there is nothing to do yet.")
        action = sentences(review.remedies.revive_setting().words, fresh.format(time=review.moment(until)))
    return Finding(
        rule="setting_ignored",
        subject=breach.subject,
        target=breach.target,
        title=breach.title,
        evidence=sentences(
            spent.format(
                count=f"{len(starts):,}", agent=agent, model=review.route_of(starts[-1])[1], amount=review.spent(runs)
            ),
            review.began(since, until),
        ),
        action=action,
        tradeoff=_("You give up only what you chose to when you made the setting."),
        assumption=_("The setting is followed throughout the period, and the runs take the same steps."),
        measure=Measure(breach.cure, (breach.effect,)),
        tokens=review.bill.requests.tokens[runs].sum(),
        cost=review.bill.cost_of(runs),
        why_more=_("The saving is larger, because it is for the whole period."),
        urgent=True,
        since=since,
        about=(breach.target,),
    )
