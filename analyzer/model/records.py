"""What is kept of a log: counters, sizes, hashes and names. No message text, and no prices of ours.

The cache and the archive hold these records. A session holds four tables as packed rows: Requests, Blocks, Spans
and Cuts. A reader makes single rows, Request and Block, whose fields say what each column means.
"""

from collections.abc import Iterable
from typing import Any, Final, Literal

import numpy as np
from msgspec import Struct, field

from analyzer.model.constants import constants
from analyzer.model.tables import F4, F8, I4, I8, U1, U2, U4, U8, Ints, Name, Switch, Table

Product = str
"""A program's name in the registry."""

COMPONENTS: Final = (
    "system_prompt",
    "injected_files",
    "skills",
    "tool_schemas",
    "history",
    "tool_results",
    "unattributed",
    "output",
)
COUNTERS: Final = ("input", "output", "cache_read", "cache_write")
TRIGGERS: Final = ("chat", "heartbeat", "cron", "subagent", "event")
KINDS: Final = (
    "user",
    "assistant",
    "thinking",
    "arguments",
    "result",
    "summary",
    "runtime_context",
    "system_text",
    "injected_file",
    "skill",
    "tool_schema",
)
UNDATED: Final = 0
SKILL_LABEL: Final = "skill:"
"""A block's `label` starts with this where it names a skill."""


@constants
class Component:
    SYSTEM, FILES, SKILLS, SCHEMAS, HISTORY, RESULTS, UNATTRIBUTED, OUTPUT = range(len(COMPONENTS))


@constants
class Trigger:
    CHAT, HEARTBEAT, CRON, SUBAGENT, EVENT = range(len(TRIGGERS))


@constants
class Kind:
    USER, ASSISTANT, THINKING, CALL, RESULT, SUMMARY, NOTE, SYSTEM, FILE, SKILL, SCHEMA = range(len(KINDS))


COMPONENT_OF_KIND: Final = (
    Component.HISTORY,
    Component.HISTORY,
    Component.HISTORY,
    Component.HISTORY,
    Component.RESULTS,
    Component.HISTORY,
    Component.HISTORY,
    Component.SYSTEM,
    Component.FILES,
    Component.SKILLS,
    Component.SCHEMAS,
)
"""Where a block's content counts. The last four kinds are instructions that stand in the middle of a history."""


@constants
class Outcome:
    OK, FAILED, TIMED_OUT, BAD_ARGUMENTS = range(4)


@constants
class RequestFlag:
    FAILED = 1
    """The provider answered with an error, or the call was cut off."""
    PROVIDER_BILLED = 2
    """`logged_total` is the provider's own figure, and stands even at zero."""
    BATCH = 4
    MIRROR = 8
    """Another runtime built the prompt and logged only part of the turn: a lower bound, not split."""
    NO_CACHE_FIGURES = 16
    """A zero `cache_read` is not evidence of a miss."""
    MAY_PRUNE = 32
    """The runtime was set to clear old results once the cache had expired."""
    AFTER_SUMMARY = 64
    """The first request after a compaction."""
    OUTPUT_STUB = 128
    """A counter is unreadable, or the logged output is far below the visible reply, so it is a lower bound."""
    COST_LOGGED = 256
    """A `logged_total` of zero was in the log, and does not just stand for none."""
    SUBSCRIPTION = 512
    """The log shows that a plan or a login covered it."""
    OWN_KEY = 1024
    """A router passed it on under the user's own key, so the router's charge is not its whole cost."""
    SIDE_CALL = 2048
    """Billed beside the conversation, with a prompt of its own: an advisor, a summary or a model inside a tool."""
    COMPACTION = 4096
    """The logged call that wrote a summary. It carries the conversation's context."""
    STAND_IN = 8192
    """From what a program printed. It counts only where the session's own log is not there."""
    SUMMED = 16384
    """Its counters are the sum of several calls, so they do not tell the size of any prompt."""
    LEAD_IN = 32768
    """Read again as the context of a later part of its session. It is never counted there."""
    UNSIZED_FEE = 65536
    """It used something that is billed apart, such as a code container, and the log does not say how much of it."""


PARTLY_LOGGED: Final = RequestFlag.MIRROR | RequestFlag.OUTPUT_STUB
MAY_COST_MORE: Final = PARTLY_LOGGED | RequestFlag.UNSIZED_FEE


@constants
class BlockFlag:
    COPY = 1
    """A call or result that is logged again, perhaps shortened. It is context, not another use of the tool."""
    MEDIA = 2
    """Holds an image or document, whose count is a rough estimate."""
    PLACEHOLDER = 4
    """The log no longer holds the text that was sent."""
    PASSING = 8
    """The runtime may leave it out from the next task on, as with an idle heartbeat."""
    SHARE = 16
    """A call made by a script (Code Mode), or its guessed share of the script's output."""
    WRITES = 32
    """A call that changes its target."""
    READS = 64
    """A call that reads its whole target, or the same part of it."""
    UNLOGGED = 128
    """Text that the runtime is known to add, at a known size, and does not log."""


class Request(Struct, gc=False):
    """One model call. All-zero counters mean that its size is unknown. Names are indexes into its session's names."""

    key: int
    """Equal in every copy of one billed request."""
    time: int
    """Epoch milliseconds, or UNDATED."""
    model: int
    provider: int
    input: int = 0
    """Uncached prompt tokens only."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    """Part of `cache_write`."""
    reasoning: int = 0
    """Part of `output`."""
    logged_total: float = 0.0
    """USD as the log gives it, or 0; likewise its four parts."""
    logged_input: float = 0.0
    logged_output: float = 0.0
    logged_cache_read: float = 0.0
    logged_cache_write: float = 0.0
    flags: int = 0
    ended: int = UNDATED
    """When the reply was complete."""
    report: int = -1
    """Index into the session's `reports`, where the log holds the fixed prompt itself."""
    thread: int = 0
    """For a mirror, the id of the session in the other runtime's own log."""
    tier: int = 0
    """The speed or service tier, such as "fast", "priority" or "flex". Empty for the standard one."""
    region: int = 0
    """Where the log says that it ran, if that can bear on the price."""
    web_searches: int = 0
    """Searches that the provider ran and charges for."""
    file_searches: int = 0
    """The same for searches of files that the provider stores."""
    audio_input: int = 0
    """Part of `input`, as is the next."""
    image_input: int = 0
    audio_read: int = 0
    """Part of `cache_read`, as is the next."""
    image_read: int = 0
    audio_output: int = 0
    """Part of `output`, as is the next."""
    image_output: int = 0
    labels: int = 0
    """The caller's own labels, as one name (see names.packed_labels)."""

    # Set by the conversation.
    task: int = 0
    asked: int = UNDATED
    """When the task began."""
    trigger: int = Trigger.CHAT
    job: int = 0
    channel: int = 0
    """Where the log names it for each message. Otherwise the ledger fills in the session's."""
    project: int = 0
    """The last folder of the working directory."""

    # Set by sizing.
    fixed: int = 0
    """Prompt tokens before the first message."""
    scale: float = 0.0
    """Billed tokens per unit of span size, which differs from 1 on another tokenizer."""
    estimate: int = 0
    """The prompt's estimated size, for a call with no usage."""
    intact: int = 0
    """Tokens at the start of the history that the request before sent just so."""
    mostly_read: bool = False
    """See Cuts."""
    mostly_cached: bool = False


class Block(Struct, gc=False):
    """One message, or one part of it."""

    kind: int
    request: int
    """The request whose reply made it or its call (-1 if not logged); for other blocks, the next request."""
    size: int
    """The content: a reader gives o200k tokens, and sizing turns them into the provider's."""
    flags: int = 0
    tool: int = 0
    digest: int = 0
    """Of a call's tool and arguments, or of a result's text."""
    call: int = -1
    """The block of a result's call."""
    outcome: int = Outcome.OK
    target: int = 0
    """Hash of the path that a call names."""
    label: int = 0
    """That path, only where it is an injected file ("MEMORY.md") or a skill ("skill:name").

    On a block of instructions it is the file, skill or tool, named as a Part would be.
    """
    subject: int = 0
    """The command, file or host that a call was aimed at (see subjects). Its result has the same."""
    non_ascii: int = 0
    """The percentage of its tokens that are not ASCII text, such as Chinese, on which tokenizers differ."""
    numeric: int = 0
    """The percentage of its ASCII tokens that are digits and punctuation, as in logs."""
    chars: int = 0
    """Its length in characters, by which runtimes cap and prune results. 0 if that is not known."""

    # Set by sizing.
    framing: int = 0
    """Role markers and ids round the content."""
    unexplained: int = 0
    """Growth that came with the block and that the log does not show."""


class Requests(Table):
    """Rows of Request."""

    key: U8
    time: I8
    model: Name
    provider: Name
    input: I4
    output: I4
    cache_read: I4
    cache_write: I4
    cache_write_1h: I4
    reasoning: I4
    logged_total: F8
    logged_input: F4
    logged_output: F4
    logged_cache_read: F4
    logged_cache_write: F4
    flags: U4
    ended: I8
    report: I4
    thread: Name
    tier: Name
    region: Name
    web_searches: U2
    file_searches: U2
    audio_input: I4
    image_input: I4
    audio_read: I4
    image_read: I4
    audio_output: I4
    image_output: I4
    labels: Name
    task: I4
    asked: I8
    trigger: U1
    job: Name
    channel: Name
    project: Name
    fixed: I4
    scale: F8
    estimate: I4
    intact: I4
    mostly_read: Switch
    mostly_cached: Switch


class Blocks(Table):
    """Rows of Block."""

    kind: U1
    request: I4
    size: I4
    flags: U2
    tool: Name
    digest: U4
    call: I4
    outcome: U1
    target: U4
    label: Name
    subject: Name
    non_ascii: U1
    numeric: U1
    chars: I4
    framing: I4
    unexplained: I4


class Spans(Table):
    """A block was carried at one size (framing and unexplained included) by requests `first` to `stop - 1`."""

    block: I4
    first: I4
    stop: I4
    size: I4


class Cuts(Table):
    """Where a request's cache bands end within its history. Edge 0 ends the reads; edge 1 ends the writes.

    The part of a span that lies before an edge is its whole size if the request is `mostly_read` (edge 0)
    or `mostly_cached` (edge 1), and otherwise nothing, plus the signed `size` of any cut. So only the spans
    on the shorter side of an edge need a row.
    """

    request: I4
    span: I4
    edge: U1
    size: F8


class Part(Struct, frozen=True, array_like=True, gc=False, cache_hash=True):
    """One item of a fixed prompt."""

    component: int
    name: str
    """The file, skill or tool. Empty for system text, and for what a cut-off list leaves unnamed."""
    tokens: int
    """In o200k tokens: counted, or estimated from `chars`."""
    chars: int = 0
    counted: bool = False
    truncated: bool = False
    """An injected file that the runtime cut off at its limit."""
    digest: int = 0
    """Of the content, where the log shows it."""
    non_ascii: int = 0
    """As in a Block."""


class SizeReport(Struct, frozen=True):
    """The make-up of a fixed prompt, with its parts in the order they are sent."""

    parts: tuple[Part, ...]
    time: int = UNDATED
    session: str = ""
    trigger: int = Trigger.CHAT
    agent: str = ""
    workspace: str = ""
    """The last part of the workspace's path."""
    per_run: bool = False
    """From a trajectory, which has one for every run."""
    machine: str = ""
    retention: str = ""
    """The run's cache retention, where the log states it: "long", "short" or "none"."""


class Session(Struct):
    id: str
    product: Product
    agent: str
    started: int
    names: list[str]
    requests: bytes
    blocks: bytes
    spans: bytes
    cuts: bytes
    reports: list[SizeReport] = field(default_factory=list)
    servers: dict[str, str] = field(default_factory=dict)
    """Tool to MCP server, where the log says so."""
    window: int = 0
    """The model's context window, where the log gives it."""
    machine: str = ""
    part: int = 0
    """A long log is read in parts, each a record of its own. This rises from each to the next."""
    response_ids: str = ""
    """The provider's id for each request, a line each. Empty where the log has none."""
    excerpts: list[str] = field(default_factory=list)
    """The start of each block's text. Only `session` asks for these, and they are never stored."""


class SessionNote(Struct, frozen=True):
    """What an index says about a session. The session key is not kept, as it can hold a peer id."""

    session: str
    trigger: int = Trigger.CHAT
    channel: str = ""
    job: str = ""
    job_id: str = ""
    window: int = 0
    every_ms: int = 0
    """The job's scheduled interval, or 0 if that is not known."""
    machine: str = ""


class WorkspaceFile(Struct, frozen=True):
    """An injected file as it is on disk now, which tells its characters per token."""

    workspace: str
    name: str
    chars: int
    tokens: int
    non_ascii: int = 0
    """As in a Block."""


class Install(Struct):
    """One configuration of a program, cut down to the settings that bear on cost."""

    version: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    """In the shape of openclaw.json."""
    proxied: list[str] = field(default_factory=list)
    """Providers whose base URL is not the vendor's own."""
    subscriptions: list[str] = field(default_factory=list)
    """Providers that are reached through a subscription login."""
    machine: str = ""
    since: int = UNDATED
    """It holds for its machine's requests from this time, until a later one does. The first also holds before."""
    changed: int = UNDATED
    """When the program last wrote the file, if the file says so."""
    command_skills: list[str] = field(default_factory=list)
    """Skills that the user can run with no model call, so that the logs do not show their use."""


class StatedTotal(Struct, frozen=True):
    """A running total that a program keeps for a session, against which ours is checked."""

    session: str
    since: int
    """When the count began."""
    time: int
    cost: float
    """In US dollars."""
    tokens: int
    machine: str = ""


Cause = Literal[
    "damaged_line",
    "unfinished_line",
    "not_opened",
    "bad_counter",
    "bad_time",
    "unknown_entry",
    "unread_usage",
    "unknown_format",
    "unreadable",
    "over_limit",
    "newer_schema",
    "missing_archive",
    "missing_wal",
    "missing_parent",
]


class Problem(Struct, frozen=True):
    """Something in the input that could not be used."""

    cause: Cause
    count: int = 1
    detail: str = ""
    """Never a quotation from the log."""
    file: str = ""
    first: int = UNDATED
    last: int = UNDATED
    """The times that the lost part may cover. UNDATED leaves that end open."""
    holds_requests: bool = True
    """False for a file, such as a configuration, whose loss cannot make the total too low."""
    machine: str = ""


class Records(Struct):
    """Everything read from one source, or from many."""

    sessions: list[Session] = field(default_factory=list)
    reports: list[SizeReport] = field(default_factory=list)
    notes: list[SessionNote] = field(default_factory=list)
    files: list[WorkspaceFile] = field(default_factory=list)
    installs: list[Install] = field(default_factory=list)
    totals: list[StatedTotal] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def extend(self, other: "Records") -> None:
        for name in self.__struct_fields__:
            getattr(self, name).extend(getattr(other, name))


def earliest(*times: int | None) -> int:
    """Gives the first of the times that are known, or UNDATED if none is."""
    return min(filter(None, times), default=UNDATED)


def split_response_ids(joined: Iterable[str], counts: Iterable[int]) -> list[str]:
    """Lists the provider's id for each request of some sessions, which is "" where the log has none."""
    ids: list[str] = []
    for lines, count in zip(joined, counts, strict=True):
        ids += lines.split("\n") if lines else [""] * count
    return ids


def prompt_tokens(requests: Requests) -> Ints:
    total: Ints = requests.input.astype(np.int64) + requests.cache_read + requests.cache_write
    return total


def route_keys(requests: Requests) -> Ints:
    """One number for each pair of provider and model."""
    keys: Ints = requests.provider.astype(np.int64) << 32 | requests.model
    return keys
