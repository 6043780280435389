"""The JSON of a transcript entry, which is the same in every store. Only the fields that are used are decoded.

The usual fields are declared in the order in which OpenClaw writes them, as msgspec then finds each at once.
"""

from typing import Any

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType, field

_Loose = list[Any] | str | float | bool | None
"""What a field can hold when it is not the object that we look for."""


class Piece(Struct, rename="camel", gc=False):
    type: str = ""
    text: str | None = None
    thinking: str | None = None
    id: Any = None
    name: str | None = None
    arguments: Any = None
    data: Any = None


Content = str | list[Piece | str | None] | Piece | None


class Cost(Struct, rename="camel", gc=False):
    input: Any = 0.0
    output: Any = 0.0
    cache_read: Any = 0.0
    cache_write: Any = 0.0
    total: Any = None
    total_origin: Any = None


class State(Struct, gc=False):
    state: Any = None


class Usage(Struct, gc=False):
    input: Any = None
    output: Any = 0
    cache_read: Any = field(default=0, name="cacheRead")
    cache_write: Any = field(default=0, name="cacheWrite")
    total: Any = field(default=None, name="totalTokens")
    cost: Cost | _Loose = None
    cache_write_1h: Any = field(default=0, name="cacheWrite1h")
    reasoning: Any = field(default=0, name="reasoningTokens")
    speed: Any = None
    service_tier: Any = None
    telemetry: State | _Loose = field(default=None, name="cacheTelemetry")
    # Providers' own spellings, which OpenClaw's reader also accepts.
    input_tokens: Any = None
    prompt_tokens: Any = None
    output_tokens: Any = None
    completion_tokens: Any = None
    cache_read_input_tokens: Any = None
    cache_creation_input_tokens: Any = None
    cached_tokens: Any = None
    cache_creation: Any = None
    prompt_tokens_details: Any = None
    input_tokens_details: Any = None


class InnerResult(Struct, rename="camel", gc=False):
    content: Raw = Raw()
    details: "Details | _Loose" = None


class Details(Struct, rename="camel", gc=False):
    """Never sent to the model."""

    status: Any = None
    exit_code: Any = None
    mcp_server: Any = None
    # A call made inside another.
    result: InnerResult | _Loose = None
    tool_name: Any = None
    parent_tool_call_id: Any = None
    input: Raw = Raw()
    is_error: Any = False


class Provenance(Struct, rename="camel", gc=False):
    source_tool: Any = None


class Transport(Struct, gc=False):
    channel: Any = None


class Marks(Struct, rename="camel", gc=False):
    mirror_identity: Any = None
    run_id: Any = None
    transport: Transport | _Loose = None


class Message(Struct, rename="camel", gc=False):
    role: str = ""
    tool_call_id: str | int | None = None
    tool_name: str | None = None
    content: Content = None
    api: str | None = None
    provider: str | None = None
    model: str | None = None
    usage: Usage | _Loose = None
    stop_reason: Any = None
    details: Details | _Loose = None
    is_error: Any = False
    timestamp: Any = None
    response_id: Any = None
    marks: Marks | _Loose = field(default=None, name="__openclaw")
    response_model: Any = None
    service_tier: Any = None
    idempotency_key: Any = None
    openclaw_delivery_mirror: Any = None
    custom_type: Any = None
    exclude_from_context: Any = False
    provenance: Provenance | _Loose = None
    command: Any = None
    output: Any = None
    summary: Any = None


class Pruned(Struct, gc=False):
    key: str = ""
    mode: str = ""


class CustomData(Struct, rename="camel", gc=False):
    pruned_tool_results: list[Pruned] | None = None


class Entry(Struct, rename="camel", gc=False):
    type: str = ""
    id: str | int | None = None
    parent_id: str | int | UnsetType | None = UNSET
    timestamp: Any = None
    message: Message | str | None = None
    cwd: Any = None
    usage: Usage | _Loose = None
    custom_type: Any = None
    content: Content = None
    data: CustomData | _Loose = None
    summary: Any = None
    first_kept_entry_id: str | int | None = None
    first_kept_entry_index: int | None = None
    target_id: str | int | None = None
    append_parent_id: str | int | UnsetType | None = UNSET
    append_mode: Any = None
    provider: Any = None
    model_id: Any = None
    evicted_content: Any = None


ENTRY = msgspec.json.Decoder(Entry)
