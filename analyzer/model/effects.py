"""What a change does to the requests of a period, in words that belong to no program.

A program's settings facet turns a patch into these, and a finding names them for a command or for work by hand.
`replay` turns them into edits and prices those. Sizes are in billed tokens.
"""

from typing import Final, Literal

from msgspec import Struct, structs

Lifetime = Literal["none", "short", "long"]
"""How long a provider is asked to keep a prompt. Each model has its own minutes for the last two."""


class Scope(Struct, frozen=True):
    """The requests that an effect reaches. A field that is left as None matches every request."""

    agent: str | None = None
    trigger: int | None = None
    job: str | None = None
    provider: str | None = None
    model: str | None = None
    """The model that the request runs on once every UseModel has been applied."""


EVERYWHERE: Final = Scope()


class RemoveTools(Struct, frozen=True):
    """Their schemas are no longer sent. Calls that were made stay, since that work still has to be done."""

    names: tuple[str, ...]
    scope: Scope = EVERYWHERE


class RemoveSkills(Struct, frozen=True):
    """They are no longer listed in the prompt."""

    names: tuple[str, ...]
    scope: Scope = EVERYWHERE


class ShortenTools(Struct, frozen=True):
    """Each of their schemas is cut to `tokens`."""

    names: tuple[str, ...]
    tokens: float
    scope: Scope = EVERYWHERE


class DeferTools(Struct, frozen=True):
    """Their schemas are left out until the agent looks them up, which takes a request of its own."""

    names: tuple[str, ...]
    search_tokens: int
    """The size of the tools that do the looking up."""
    listed: tuple[str, ...] = ()
    """Those that the prompt still describes, in a line each."""
    repeated: tuple[str, ...] = ()
    """Those whose results are then sent twice over."""
    wrapping_tokens: int = 0
    """Unless it is 0, each result comes inside JSON, with this many tokens round it."""
    scope: Scope = EVERYWHERE


class AddTools(Struct, frozen=True):
    """An MCP server's schemas are sent, except where tools are loaded on demand. Its size is in o200k tokens."""

    tokens: int
    scope: Scope = EVERYWHERE
    non_ascii_percent: int = 0


class AddFile(Struct, frozen=True):
    """One more file is injected. Its size is in o200k tokens."""

    tokens: int
    scope: Scope = EVERYWHERE
    non_ascii_percent: int = 0


class ShortenFile(Struct, frozen=True):
    """An injected file is cut to `tokens`."""

    name: str
    tokens: float
    scope: Scope = EVERYWHERE


class ClipFiles(Struct, frozen=True):
    """Each injected file is cut to `chars` characters."""

    chars: float
    scope: Scope = EVERYWHERE


class OmitFiles(Struct, frozen=True):
    """No injected file is sent, except those that are `kept`."""

    kept: tuple[str, ...] = ()
    scope: Scope = EVERYWHERE


class CapResults(Struct, frozen=True):
    """The text of each result of those tools, or of all tools if none is named, is cut to `tokens`."""

    tokens: float
    tools: tuple[str, ...] = ()
    scope: Scope = EVERYWHERE


class ClipResults(Struct, frozen=True):
    """This is CapResults for a limit in characters."""

    chars: float
    tools: tuple[str, ...] = ()
    scope: Scope = EVERYWHERE


class LimitAllResults(Struct, frozen=True):
    """The oldest results are emptied until the rest, of at most `each_chars` each, fit into `total_chars`."""

    each_chars: float
    total_chars: float
    scope: Scope = EVERYWHERE


class TrimOldResults(Struct, frozen=True):
    """After a pause, if the history fills enough of the window, each long result keeps only its two ends."""

    pause_minutes: float
    window_share: float
    """The history is measured in characters, at four to a token of the window."""
    over_chars: int
    keep_chars: int
    spared_replies: int
    """Results are safe until this many replies have followed their call."""
    lasts: bool
    """If it does not, only the request after the pause is trimmed, and the next one sends everything again."""
    spared_tools: tuple[str, ...] = ()
    scope: Scope = EVERYWHERE


class ClearOldResults(Struct, frozen=True):
    """The provider drops whole results from a prompt that is large enough, whatever the age of the cache."""

    from_tokens: int
    from_window_share: float
    """The larger of these two is the prompt size at which it starts."""
    least_tokens: int
    least_window_share: float
    """The larger of these two is the least that is worth clearing at a time."""
    spared_results: int
    spared_tools: tuple[str, ...] = ()
    scope: Scope = EVERYWHERE


class IsolateRuns(Struct, frozen=True):
    """Each run has a session of its own, so it neither carries the history nor adds to it."""

    scope: Scope = EVERYWHERE


class RunEvery(Struct, frozen=True):
    """Scheduled runs come at this interval. With 0 minutes they stop."""

    minutes: float
    scope: Scope = EVERYWHERE


class RunBetween(Struct, frozen=True):
    """Scheduled runs come only between two times of day, which are in minutes after midnight."""

    start: int
    end: int
    zone: str = ""
    """An IANA name. The report's own zone is used if it is empty."""
    scope: Scope = EVERYWHERE


class UseModel(Struct, frozen=True):
    """The requests go to another model. The scope's own model is the one that they ran on."""

    provider: str
    model: str
    scope: Scope = EVERYWHERE


class CacheFor(Struct, frozen=True):
    """The provider is asked for this lifetime, on the models that offer a choice."""

    lifetime: Lifetime
    scope: Scope = EVERYWHERE


class SwitchCacheOn(Struct, frozen=True):
    """Requests that had asked for no cache now do."""

    scope: Scope = EVERYWHERE


class ResetWhenIdle(Struct, frozen=True):
    """A chat starts afresh after this long without a message from the user."""

    minutes: float
    scope: Scope = EVERYWHERE


class ResetDaily(Struct, frozen=True):
    """A chat starts afresh with its first message after this hour of each day."""

    hour: int
    scope: Scope = EVERYWHERE


class CompactAt(Struct, frozen=True):
    """The history is replaced with a summary before each task that would start with a prompt of over `tokens`."""

    tokens: int
    summary_tokens: int
    scope: Scope = EVERYWHERE


class HandOffTasks(Struct, frozen=True):
    """A sub-agent does each task of many steps that adds at least `least_tokens` to the history."""

    least_tokens: int
    scope: Scope = EVERYWHERE


Effect = (
    RemoveTools
    | RemoveSkills
    | ShortenTools
    | DeferTools
    | AddTools
    | AddFile
    | ShortenFile
    | ClipFiles
    | OmitFiles
    | CapResults
    | ClipResults
    | LimitAllResults
    | TrimOldResults
    | ClearOldResults
    | IsolateRuns
    | RunEvery
    | RunBetween
    | UseModel
    | CacheFor
    | SwitchCacheOn
    | ResetWhenIdle
    | ResetDaily
    | CompactAt
    | HandOffTasks
)


def for_agent(effect: Effect, agent: str | None) -> Effect:
    """Returns the same effect on that agent's requests, or on any agent's."""
    return structs.replace(effect, scope=structs.replace(effect.scope, agent=agent))
