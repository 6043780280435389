"""Effects that make a chat carry less history. Each includes what it costs."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Final

import numpy as np

from analyzer.model import effects
from analyzer.model.period import local
from analyzer.model.records import Kind, RequestFlag, Trigger
from analyzer.model.tables import Floats, Ints, Mask
from analyzer.replay.baseline import Baseline
from analyzer.replay.counters import Counters
from analyzer.replay.edits import CutBlocks, Edit, ExtendHistory, Isolate, Surcharge
from analyzer.replay.effects.stage import Stage

_LEAST_ROOM_TOKENS: Final = 10_000
"""However large the fixed prompt is, a history may grow by this much before it is compacted again."""
_STRETCH_STEP: Final = 1e9  # no mutation: any larger step gives the same compactions
"""This is more tokens than any history holds, so that adding it for each stretch keeps the stretches apart."""
_LEAST_HANDOFF_REQUESTS: Final = 5
"""A shorter task is not worth the two requests that a sub-agent adds."""
_SPAWN_TOKENS: Final = 60
"""This is the size of the call that starts a sub-agent."""


def reset_when_idle(stage: Stage, effect: effects.ResetWhenIdle, chosen: Mask) -> Iterator[Edit]:
    resets = stage.baseline.after_breaks(effect.minutes)
    yield _cleared_at(stage.baseline, resets[(chosen & stage.billed)[resets]])


def reset_daily(stage: Stage, effect: effects.ResetDaily, chosen: Mask) -> Iterator[Edit]:
    baseline, zone = stage.baseline, stage.bill.period.zone

    def day_of(rows: Ints) -> Ints:
        clocks = (local(time, zone) for time in baseline.ledger.time[rows].tolist())
        return np.array([(clock - timedelta(hours=effect.hour)).toordinal() for clock in clocks], dtype=int)

    turns, before = baseline.chat_turns()
    resets = turns[day_of(turns) > day_of(before)]
    yield _cleared_at(baseline, resets[(chosen & stage.billed)[resets]])


def compact_at(stage: Stage, effect: effects.CompactAt, chosen: Mask) -> Iterator[Edit]:
    baseline, summary = stage.baseline, effect.summary_tokens
    chats = np.flatnonzero(chosen & stage.billed & (baseline.trigger == Trigger.CHAT))
    # A stretch runs from a session's start, or from a real compaction, to the next.
    stretch = baseline.ledger.session + np.cumsum(baseline.ledger.flagged(RequestFlag.AFTER_SUMMARY))
    compactions = _compactions(baseline, effect, chats[baseline.opens_task[chats]], stretch)
    if not len(compactions):  # no mutation: this only saves time
        return
    yield _cleared_at(baseline, compactions)

    last_compacted_stretch = np.full(len(stretch), -1)
    last_compacted_stretch[compactions] = stretch[compactions]
    has_summary = np.maximum.accumulate(last_compacted_stretch) == stretch
    yield ExtendHistory(has_summary * float(summary))

    before = chats[(np.searchsorted(chats, compactions) - 1).clip(0)]
    rates = baseline.accounts.known_rates.take(compactions)

    def summaries(now: Counters) -> tuple[Floats, Floats]:
        """A summary is written from the history, which is sent uncached."""
        history = now.prompt[before] - now.fixed[before] + now.output[before]
        return history + summary, rates.input * history + rates.output * summary

    yield Surcharge(summaries)


def _compactions(baseline: Baseline, effect: effects.CompactAt, turns: Ints, stretch_of_request: Ints) -> Ints:
    """Returns those of the turns that would start over the limit, given the compactions before them."""
    stretch = stretch_of_request[turns]
    history = baseline.prompt[turns] - baseline.fixed[turns] - baseline.opening[turns]
    room = np.maximum(effect.tokens - baseline.fixed[turns], _LEAST_ROOM_TOKENS + effect.summary_tokens)
    # The level only ever rises, so one search finds the next compaction of every stretch at once.
    level = np.maximum.accumulate(history + stretch * _STRETCH_STEP)
    stretch_or_end = np.append(stretch, -1)

    compacts = np.zeros(len(turns), dtype=bool)
    latest = np.flatnonzero(np.diff(stretch, prepend=-1))
    level_when_empty = stretch[latest] * _STRETCH_STEP
    while len(latest):
        following = np.searchsorted(level, level_when_empty + room[latest], side="right")
        latest = following[stretch_or_end[following] == stretch[latest]]
        compacts[latest] = True
        level_when_empty = level[latest] - effect.summary_tokens
    return turns[compacts]


def hand_off_tasks(stage: Stage, effect: effects.HandOffTasks, chosen: Mask) -> Iterator[Edit]:
    """A long task keeps its first and last request. A sub-agent makes the calls, and only its answer stays."""
    baseline, blocks = stage.baseline, stage.baseline.ledger.blocks
    chats = chosen & stage.billed & (baseline.trigger == Trigger.CHAT)
    first, last = baseline.task_starts[:-1], baseline.task_starts[1:] - 1
    is_long = last - first + 1 >= _LEAST_HANDOFF_REQUESTS
    is_large = baseline.prompt[last] - baseline.prompt[first] >= effect.least_tokens
    is_handed = chats[first] & chats[last] & is_long & is_large
    if not is_handed.any():  # no mutation: this only saves time
        return

    work = is_handed[baseline.task]
    steps = baseline.made_by(work)
    steps = steps[np.isin(blocks.kind[steps], (Kind.CALL, Kind.RESULT))]
    yield CutBlocks(steps, 0, last[baseline.task[blocks.request[steps]]])
    first, last = first[is_handed], last[is_handed]
    work[first] = work[last] = False
    yield Isolate(work)

    # The sub-agent's fixed prompt is cached only if another sub-agent has just used it.
    pause = baseline.ledger.time[first] - np.append(0, baseline.ledger.time[last[:-1]])
    starts_warm = (pause >= 0) & (pause <= baseline.lifetime_ms[last])

    def first_and_last_requests(now: Counters) -> tuple[Floats, Floats]:
        """The sub-agent needs these two of its own. Its answer is then sent to the chat."""
        fixed, latest_prompt = now.fixed[last], now.prompt[last - 1]
        mean_step = (latest_prompt - fixed) / (last - first - 1)
        answer = now.output[last] + _SPAWN_TOKENS
        read = fixed * starts_warm + latest_prompt
        new = fixed * ~starts_warm + mean_step + answer
        return read + new + answer, stage.cost_of_calls(last, read, new, answer)

    yield Surcharge(first_and_last_requests)


def _cleared_at(baseline: Baseline, resets: Ints) -> CutBlocks:
    """Cuts each block from the first of those requests that follows it in its session."""
    session, born = baseline.ledger.session, baseline.remembered(_last_request_of_blocks)
    past_the_end = len(session)
    resets_so_far = np.cumsum(np.bincount(resets, minlength=past_the_end))
    next_reset = np.append(resets, np.int32(past_the_end)).astype(np.int32).take(resets_so_far)
    is_cleared = np.append(session, np.int32(-1)).take(next_reset) == session
    blocks = np.flatnonzero(is_cleared.take(born)).astype(np.int32)
    return CutBlocks(blocks, 0, next_reset.take(born[blocks]))


def _last_request_of_blocks(baseline: Baseline) -> Ints:
    """Returns the last request whose question or reply each block is part of."""
    history, ledger = baseline.accounts.history, baseline.ledger
    born = ledger.blocks.request.copy()
    # A block whose request is not logged goes with the first that carried it. Reversed, the first span wins.
    unlogged = np.flatnonzero(born[history.block] < 0)[::-1]
    born[history.block[unlogged]] = history.first[unlogged]
    # A summary stands for what came before its request.
    summaries = np.flatnonzero(ledger.blocks.kind == Kind.SUMMARY)
    born[summaries] -= ledger.previous[born[summaries]] >= 0
    return born.clip(0)
