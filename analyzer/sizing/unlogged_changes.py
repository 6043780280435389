"""Explains a prompt that grew by more or less than the blocks its log added.

Runtimes rebuild the fixed prompt for each run, and drop thinking, idle heartbeats, images and old results
without a record. The cache counters often tell which: whatever was read from the cache did not change.
"""

from bisect import bisect_right

from analyzer.model.records import Kind, Request, RequestFlag
from analyzer.programs.registry import program_named
from analyzer.sizing.dropped_blocks import drop_unsent_blocks
from analyzer.sizing.fixed_prompt import follow_fixed_prompt
from analyzer.sizing.guesses import Source
from analyzer.sizing.hindsight import are_all_back, cleared_results, give_back, review_guesses
from analyzer.sizing.prompt import Prompt
from analyzer.sizing.step import Step

_UNCACHED_TAIL_TOKENS = 30
"""A read that ends within this many tokens of the end of the old prompt covers all of it."""
_PRUNED_SHARE = 0.9
"""Pruning can explain a shrink only if the old results can give up this share of it."""
_STUB_TOKENS = 12
"""This is what is left of a result that has been cleared."""


def explain(prompt: Prompt, request: Request, billed: int, fresh: list[int]) -> tuple[list[int], float]:
    """Adjusts the prompt. Returns the new blocks that were sent, and the tokens left for the incoming ones."""
    step = Step(prompt, request, billed, fresh)
    follow_fixed_prompt(step)
    drop_unsent_blocks(step)
    review_guesses(step)
    if step.is_jump:
        _restore_results(step)
    within_tolerance = 0.0
    if step.is_jump:
        _explain_jump(step)
    elif step.is_shrink:
        _explain_shrink(step)
    else:
        within_tolerance = step.excess
    prompt.fixed_by_run[request.trigger, step.family.name] = prompt.fixed
    return step.fresh, sum(prompt.sizes[block] for block in step.incoming) + within_tolerance


def _restore_results(step: Step) -> None:
    """Results that a guess cleared explain a jump if their size fits it, or if little else can."""
    cleared = cleared_results(step)
    is_too_large_for_fixed = step.excess > step.prompt.fixed
    could_be_fixed = _fixed_prompt_may_have_grown(step) and not is_too_large_for_fixed
    has_other_cause = could_be_fixed or step.read_old_prompt or bool(step.rough)
    if are_all_back(step, cleared) or not has_other_cause:
        give_back(step, cleared)


def _explain_jump(step: Step) -> None:
    """Gives the excess to blocks whose size was in doubt, or else to the fixed prompt or to nothing in the log."""
    prompt, excess = step.prompt, step.excess
    if rough := step.rough:
        for block in rough:
            prompt.sizes[block] += excess / len(rough)
    elif _fixed_prompt_may_have_grown(step):
        prompt.fixed += round(excess)
    elif step.fresh:
        prompt.unexplained[step.fresh[-1]] = round(excess)


def _fixed_prompt_may_have_grown(step: Step) -> bool:
    if step.is_counted:
        return False
    return not step.fresh or (step.opens_task and not step.read_old_prompt) or _fixed_prompt_may_differ(step)


def _fixed_prompt_may_differ(step: Step) -> bool:
    """The fixed prompt is rebuilt for each task. Within a task, only leaving the cache is a sign that it changed."""
    last = step.prompt.last
    was_cached = last.cache_read + last.cache_write > 0
    return (step.opens_task or was_cached) and not step.read_fixed_prompt


def _explain_shrink(step: Step) -> None:
    """What this leaves unexplained is spread over the whole history."""
    prompt, request, missing = step.prompt, step.request, -step.excess
    if step.is_counted or request.cache_read >= step.carried - _UNCACHED_TAIL_TOKENS:
        # The old prompt is known to be whole, so the new blocks were sent shorter than they are logged.
        kept_share = max(1 - missing / step.guessed, 0) if step.guessed else 0
        for block in step.incoming:
            prompt.sizes[block] *= kept_share
    elif request.flags & RequestFlag.LEAD_IN and missing < prompt.fixed:
        prompt.fixed -= round(missing)  # the oldest results are in the unread history, which counts as fixed here
    else:
        _take_from_old_prompt(step, missing)


def _take_from_old_prompt(step: Step, missing: float) -> None:
    """Guesses between the fixed prompt and the oldest results, unless a later request has shown which it was."""
    prompt = step.prompt
    cleared = _oldest_results(step, missing)
    sizes = {block: prompt.context.size_of(block) for block in cleared}
    frees_enough = prompt.scale * (sum(sizes.values()) - sum(cleared.values())) > _PRUNED_SHARE * missing
    looks_fixed = _fixed_prompt_may_differ(step) and not (frees_enough and _is_time_to_prune(step))
    if step.could_be_fixed and (step.verdict is Source.FIXED_PROMPT if step.verdict else looks_fixed):
        step.guess(Source.FIXED_PROMPT, sizes if frees_enough else {})
        prompt.fixed -= round(missing)
    else:
        step.guess(Source.HISTORY, sizes)
        prompt.resize(cleared)


def _is_time_to_prune(step: Step) -> bool:
    prompt, request, last = step.prompt, step.request, step.prompt.last
    pruning = program_named(prompt.conversation.product).prompts.pruning
    if pruning is None:
        return False
    is_on = bool(request.flags & RequestFlag.MAY_PRUNE) or step.family.name in pruning.default_families
    is_due = request.time - last.time > pruning.idle_ms and prompt.last_billed > pruning.least_tokens
    # Another kind of run has another fixed prompt, which is the likelier cause.
    return is_on and is_due and last.trigger == request.trigger


def _oldest_results(step: Step, missing: float) -> dict[int, int]:
    """Returns new sizes that take `missing` tokens from the oldest results that were not read from the cache."""
    prompt, context = step.prompt, step.prompt.context

    def is_clearable(block: int) -> bool:
        return prompt.blocks[block].kind == Kind.RESULT and context.size_of(block) > _STUB_TOKENS

    # Remembering how far the history is cleared keeps the time linear in a session that is pruned again and again.
    while context.cleared < len(context.blocks) and not is_clearable(context.blocks[context.cleared]):
        context.cleared += 1
    first_unread = bisect_right(context.ends, (step.request.cache_read - prompt.fixed) / prompt.scale)
    left, sizes = missing / prompt.scale, {}
    position = max(first_unread, context.cleared)
    while left >= 1 and position < len(context.blocks):
        if is_clearable(block := context.blocks[position]):
            sizes[block] = max(round(context.size_of(block) - left), _STUB_TOKENS)
            left -= context.size_of(block) - sizes[block]
        position += 1
    return sizes
