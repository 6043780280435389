"""An expensive model on background work or on short tasks."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

import numpy as np
from msgspec import structs

from analyzer.advice import background
from analyzer.advice.background import HEARTBEATS, LEAST_CARRIED_TOKENS
from analyzer.advice.cheaper import Cheaper, cheaper
from analyzer.advice.findings import Finding, Measure, sentences
from analyzer.advice.review import Review
from analyzer.model.effects import Scope, UseModel
from analyzer.model.i18n import _, ngettext
from analyzer.model.records import Trigger
from analyzer.model.tables import Mask
from analyzer.prices.rates import MILLION
from analyzer.programs.contract.remedies import Fix, Route
from analyzer.replay.edits import Move

_LEAST_SHORT_TASKS: Final = 5
_ROUNDING: Final = 0.999
"""A rate that was converted to another currency and back can fall just short of itself."""


def find(review: Review) -> Iterator[Finding]:
    yield from _heartbeats(review)
    for job in background.isolated_jobs(review):
        if move := cheaper(review, job.requests, small=True):
            fix = review.remedies.move_job(review.agents(job.requests), job.id, move.old, move.new)
            title = _("The cron job {job} runs on {model}").format(job=job.name, model=move.old[1])
            finding = _finding(review, ("job-model", job.name), title, move, _moving(fix, move, job.scope))
            yield replace(finding, target=job.name, about=(job.name,), made=_has_moved(review, job.requests, move))
    yield from _subagents(review)
    yield from _short_tasks(review)


def _moving(fix: Fix, move: Cheaper, scope: Scope) -> Measure:
    return Measure(fix, (UseModel(*move.new, structs.replace(scope, provider=move.old[0], model=move.old[1])),))


def _has_moved(review: Review, runs: Mask, move: Cheaper) -> bool:
    """Tells whether the latest of the runs was on a cheaper model already."""
    rates, latest = review.accounts.rates.input, review.in_order(runs)[-1]
    return bool(rates[latest] < rates[move.requests.argmax()] and not move.requests[latest])


def _is_set_to_another(choices: list[Route | None], move: Cheaper) -> bool:
    return all(choice and choice[1] != move.old[1] for choice in choices)


def _heartbeats(review: Review) -> Iterator[Finding]:
    beats = background.heartbeats(review)
    if not review.costs_enough(review.bill.requests, beats) or not (move := cheaper(review, beats, small=True)):
        return
    # A second model would be sent the history uncached, so heartbeats that carry it get the other finding first.
    starts, agents = review.in_order(move.requests & review.baseline.opens_task), review.agents(move.requests)
    if not len(starts) or background.carried_history(review, starts).mean() >= LEAST_CARRIED_TOKENS:
        return
    asked = [each for agent in agents if (each := review.remedies.heartbeats(agent))]
    if asked and not any(each.minutes for each in asked):
        return
    fix = review.remedies.change_heartbeats(agents, model=move.new)
    fix = replace(fix, made=bool(asked) and _is_set_to_another([each.model for each in asked], move))
    title = _("Heartbeats run on {model}").format(model=move.old[1])
    finding = _finding(review, ("heartbeat-model", ""), title, move, _moving(fix, move, HEARTBEATS))
    yield replace(finding, target="heartbeat", about=("heartbeat",), made=_has_moved(review, beats, move))


def _subagents(review: Review) -> Iterator[Finding]:
    """Their work is often real work, so the model is only one step down."""
    runs = review.started_by(Trigger.SUBAGENT)
    if not review.costs_enough(review.bill.requests, runs) or not (move := cheaper(review, runs, small=False)):
        return
    agents = review.agents(move.requests)
    chosen = [review.remedies.models(agent).subagents for agent in agents]
    fix = replace(review.remedies.move_subagents(agents, move.new), made=_is_set_to_another(chosen, move))
    title = _("Sub-agents run on {model}").format(model=move.old[1])
    finding = _finding(review, ("subagent-model", ""), title, move, _moving(fix, move, Scope(trigger=Trigger.SUBAGENT)))
    yield replace(finding, target="subagent", why_more=_("The saving is larger, because cron jobs move too."))


def _short_tasks(review: Review) -> Iterator[Finding]:
    """Only whole sessions move, since a switch within one would break its cache."""
    limits, session, accounts = review.limits, review.ledger.session, review.accounts
    least_rate = limits.expensive_usd_mtok * accounts.book.per_usd / MILLION * _ROUNDING
    requests, tasks = (
        np.bincount(session, review.chats),
        np.bincount(session, review.chats & review.baseline.opens_task),
    )
    short = review.chats & (accounts.rates.input >= least_rate)
    short &= (requests <= limits.short_task_requests * tasks)[session]
    move = cheaper(review, short, small=False) if review.costs_enough(review.bill.requests, short) else None
    if not move or review.runs(move.requests) < _LEAST_SHORT_TASKS:
        return
    command, words = review.remedies.model_command, _("Choose it with {command} at the start of such a session.")
    measure = Measure(Fix(words.format(command=command) if command else ""), edits=(Move(move.requests, *move.new),))
    title = _("Sessions of short tasks run on {model}").format(model=move.old[1])
    yield replace(_finding(review, ("chat-model", ""), title, move, measure), target="short_tasks")


def _finding(review: Review, subject: tuple[str, str], title: str, move: Cheaper, measure: Measure) -> Finding:
    count, cost = review.runs(move.requests), review.bill.cost_of(move.requests) or 0
    left = cost - (review.saving(measure).cost or 0)
    spent = ngettext("{count} run came to {amount}.", "{count} runs came to {amount}.", count)
    break_even = _("It stops paying if the cheaper model needs over {times} times the tokens.")
    return Finding(
        rule="model",
        subject=subject,
        target="",
        title=title,
        evidence=spent.format(count=f"{count:,}", amount=review.spent(move.requests)),
        action=sentences(
            _("Try {model}.").format(model=move.new[1]),
            None if move.is_ready else review.remedies.check_model(move.new).words,
            measure.fix.words,
        ),
        tradeoff=sentences(
            _("A weaker model can do worse, or take many more steps."),
            break_even.format(times=f"{cost / left:.1f}") if 0 < left < cost else None,
        ),
        assumption=_("The cheaper model takes the same steps."),
        measure=measure,
        tokens=review.bill.requests.tokens[move.requests].sum(),
        cost=cost,
    )
