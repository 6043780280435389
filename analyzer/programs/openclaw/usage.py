"""The requests that a transcript's usage objects stand for."""

import re
from math import hypot
from typing import Any

from msgspec.structs import asdict

from analyzer.model.conversation import Conversation, request_key, whole_number
from analyzer.model.records import UNDATED, Request, RequestFlag
from analyzer.programs import usage as providers
from analyzer.programs.openclaw.entries import Cost, Marks, Message, State, Usage

_NOT_MODELS = ("delivery-mirror", "gateway-injected", "gateway-publication", "session-catalog")
_IMPORTED = re.compile(r"[\w-]+-catalog:|codex-app-server:[\w-]+:history:")
_CODEX_THREAD = re.compile(r"codex-app-server:([\w-]+)")
_LOGIN_APIS = ("openai-chatgpt-responses", "openai-codex-responses")
"""Only a ChatGPT login reaches these."""
_ROUTER = "auto"
"""A model of this name passes each request on to another, which the reply names."""
_MOST_DOLLARS = 1e9


def is_delivery_note(message: Message) -> bool:
    """OpenClaw records what it sent to a channel, or took over from another program, as an assistant message."""
    return bool(
        message.model in _NOT_MODELS
        or message.api == "openclaw-transcript"
        or message.openclaw_delivery_mirror
        or (message.idempotency_key and _IMPORTED.match(str(message.idempotency_key)))
    )


def request_of(
    message: Message, usage: Usage, time: int, model: str, provider: str, conversation: Conversation
) -> Request:
    """The request that an assistant message answers."""
    names = conversation.names
    # Not the provider or the API, which migration renames in one copy only.
    identity = (message.response_id, model, *_counters_as_logged(usage))
    # With no time, only its place in the transcript tells a request from another with the same reply.
    key = request_key(time if time != UNDATED else (len(conversation.requests), message.content), identity)
    if isinstance(message.response_model, str) and model.rpartition("/")[2] == _ROUTER:
        model = message.response_model or model
    request = _billed(key, time, names[model], names[provider], usage, conversation)
    if message.service_tier:
        request.tier = names[providers.tier_name(message.service_tier)]
    if message.stop_reason in ("error", "aborted"):
        request.flags |= RequestFlag.FAILED
    if message.api in _LOGIN_APIS:
        request.flags |= RequestFlag.SUBSCRIPTION
    thread = _CODEX_THREAD.match(str(message.idempotency_key)) if message.idempotency_key else None
    is_external = message.api == "cli" or model == "acp-runtime"
    if thread or is_external or (type(message.marks) is Marks and message.marks.mirror_identity):
        request.flags |= RequestFlag.MIRROR
        request.thread = names[thread[1] if thread else ""]
    return request


def side_call(usage: Usage, identity: object, time: int, flags: int, conversation: Conversation) -> Request:
    """A call for a summary, or inside a tool. pi logs its usage and no model.

    A summary is written by the conversation's model. A tool can use any, so where it logs a cost, that is the price.
    """
    key = request_key("side call", identity, _counters_as_logged(usage))
    request = _billed(key, time, 0, 0, usage, conversation)
    request.flags |= flags | RequestFlag.SIDE_CALL
    has_own_price = flags & RequestFlag.SUMMED and request.logged_total > 0
    named = (earlier for earlier in reversed(conversation.requests) if earlier.model)
    if not has_own_price and (last := next(named, None)):
        request.model, request.provider = last.model, last.provider
        request.flags |= last.flags & RequestFlag.SUBSCRIPTION
    return request


def _counters_as_logged(usage: Usage) -> tuple[object, object, object, object]:
    """These go into a request's key. Archives hold that, so they stay as they are however the reading improves."""
    if usage.input is not None:
        return usage.input, usage.output, usage.cache_read, usage.cache_write
    prompt, cached = usage.input_tokens or usage.prompt_tokens or 0, whole_number(usage.cached_tokens)
    whole = whole_number(prompt)
    return (
        max(whole - cached, 0) if whole and cached else prompt,
        usage.output or usage.output_tokens or usage.completion_tokens or 0,
        usage.cache_read or usage.cache_read_input_tokens or cached or 0,
        usage.cache_write or usage.cache_creation_input_tokens or 0,
    )


def _billed(key: int, time: int, model: int, provider: int, usage: Usage, conversation: Conversation) -> Request:
    read, written = usage.cache_read, usage.cache_write
    request = Request(
        key, time, model, provider, usage.input, usage.output, read, written, usage.cache_write_1h, usage.reasoning
    )
    if usage.input is None:
        _read_providers_spelling(request, usage, conversation)
    elif read or written:
        _take_cache_out_of_input(request, usage.total)
    if tier := usage.speed or usage.service_tier:
        request.tier = conversation.names[providers.tier_name(tier)]
    if type(usage.cost) is Cost:
        _add_cost(request, usage.cost)
    if type(usage.telemetry) is State and usage.telemetry.state == "unavailable":
        request.flags |= RequestFlag.NO_CACHE_FIGURES
    return request


def _read_providers_spelling(request: Request, usage: Usage, conversation: Conversation) -> None:
    """OpenClaw also accepts a provider's own usage object, even with some counters spelt its own way."""
    fields = {name: value for name, value in asdict(usage).items() if value is not None}
    is_like_openai = any(name in fields for name in ("prompt_tokens", "cached_tokens", "input_tokens_details"))
    decoded = providers.openai_usage(fields) if is_like_openai else providers.anthropic_usage(fields)
    decoded.fill(request, conversation.names)
    request.output = usage.output or decoded.output or usage.completion_tokens or 0
    request.cache_read = usage.cache_read or decoded.cache_read
    request.cache_write = usage.cache_write or decoded.cache_write
    request.cache_write_1h = usage.cache_write_1h or request.cache_write_1h
    request.reasoning = usage.reasoning or request.reasoning
    if decoded.faulty:
        request.cache_write_1h = -1  # the conversation then reports a bad counter, and mends this one


def _take_cache_out_of_input(request: Request, total: Any) -> None:
    """Some releases log the whole prompt as `input`, and its cached part again. Their total shows the overlap."""
    try:
        overlap = request.input + request.output + request.cache_read + request.cache_write - total
    except TypeError:
        return
    if overlap and overlap in (request.cache_read, request.cache_read + request.cache_write):
        request.input -= overlap if overlap <= request.input else 0


def _add_cost(request: Request, cost: Cost) -> None:
    amounts = cost.total or 0.0, cost.input, cost.output, cost.cache_read, cost.cache_write
    try:
        sound = hypot(*amounts) < _MOST_DOLLARS
    except (TypeError, OverflowError):
        sound = False
    (
        request.logged_total,
        request.logged_input,
        request.logged_output,
        request.logged_cache_read,
        request.logged_cache_write,
    ) = amounts if sound else map(_dollars, amounts)
    if cost.total is not None:
        request.flags |= RequestFlag.COST_LOGGED
        if cost.total_origin == "provider-billed":
            request.flags |= RequestFlag.PROVIDER_BILLED


def _dollars(value: Any) -> float:
    try:
        dollars = float(value)
    except (TypeError, ValueError, OverflowError):
        return 0.0
    return dollars if -_MOST_DOLLARS < dollars < _MOST_DOLLARS else 0.0
