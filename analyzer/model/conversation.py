"""What a reader writes a session into: blocks as they enter and leave the context, and requests between them.

Text is hashed and counted, and not kept. Sizing then makes a Session of it.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from xxhash import xxh3_64_intdigest

from analyzer.model import limits
from analyzer.model.calls import KnownNames, failure_of
from analyzer.model.counting import LongTexts, TextQueue
from analyzer.model.names import packed_labels, printable, project_name, safe_name, tool_name
from analyzer.model.records import (
    COMPONENT_OF_KIND,
    UNDATED,
    Block,
    BlockFlag,
    Cause,
    Kind,
    Outcome,
    Part,
    Product,
    Request,
    RequestFlag,
    SizeReport,
    Trigger,
)
from analyzer.model.subjects import subject_of
from analyzer.model.tokens import LONG_TEXT_BYTES

_LOW_32 = 0xFFFFFFFF
_EXCERPT_BYTES = 240
"""This much of the start of a text fills a line of the `session` command."""
_NAME_CHARS_PER_TOKEN = 4
"""A tool's name is sent with each call. It is too short to be worth counting."""
_REQUESTS_BETWEEN_CHECKS = 16
"""This often, the queue of texts is asked whether it is full."""
_NO_NAMES = KnownNames()


def digest(content: bytes) -> int:
    return xxh3_64_intdigest(content) & _LOW_32


def request_key(*identity: object) -> int:
    """Hashes whatever is equal in every copy of a request, and only in those."""
    return xxh3_64_intdigest(repr(identity).encode())


class Names(dict[str, int]):
    """Gives each name an index on first sight."""

    def __init__(self) -> None:
        super().__init__({"": 0})

    def __missing__(self, name: str) -> int:
        self[name] = index = len(self)
        return index


class Conversation:
    """One line of context. Methods that add a block put it at the end of the context and return its index."""

    def __init__(
        self,
        product: Product,
        texts: TextQueue,
        faults: Counter[Cause],
        excerpts: bool,
        known: KnownNames = _NO_NAMES,
    ) -> None:
        self.id = ""
        self.product = product
        self.agent = ""
        self.directory = ""
        """The working directory from here on, which gives the project. It is not kept."""
        self.started = UNDATED
        self.window = 0
        self.servers: dict[str, str] = {}
        self.reports: list[SizeReport] = []
        self.names = Names()
        self.blocks: list[Block] = []
        """Call `count_texts` before reading their sizes."""
        self.requests: list[Request] = []
        self.response_ids: list[str] = []
        self.excerpts: list[str] | None = [] if excerpts else None
        self.context: list[int] = []
        """The blocks that the next request will carry. Change it only through the methods."""
        self.author = -1
        """The request that reply blocks are credited to: the last one, unless a reader says otherwise."""
        self.added: list[list[int]] = []
        """For each request, the blocks that follow what it shares with the request before."""
        self.removed: dict[int, list[int]] = {}
        """By request, the blocks that followed that shared start in the request before.

        A request that is not in here has only new blocks added.
        """
        self.shortened: dict[int, dict[int, float]] = {}
        """By request, blocks that were cut to this share of their first size."""
        self._texts, self._long_texts = texts, LongTexts(texts, self.blocks, self.requests)
        self._faults = faults
        self._known = known
        self._past_the_gate: set[str] = set()
        self._shared = 0
        self._task = (0, UNDATED, Trigger.CHAT, 0, 0)

    def begin_task(self, time: int, trigger: int = Trigger.CHAT, job: str = "", channel: str = "") -> None:
        self._task = (self._task[0] + 1, time, trigger, self.names[job], self.names[channel])

    def request(self, request: Request, response_id: str = "") -> None:
        """Adds a model call that carried the present context, and whose reply's blocks follow.

        A SIDE_CALL carried a prompt of its own. It can come at any point, and has no blocks.
        """
        try:
            bits = request.input | request.output | request.cache_read | request.cache_write
            sound = 0 <= bits | request.cache_write_1h | request.reasoning < limits.COUNTER_TOKENS
            sound = sound and (bits == 0 or request.input + request.cache_read + request.cache_write > 0)
        except TypeError:
            sound = False
        if not sound:
            self.mend_counters(request)
        if request.cache_write_1h > request.cache_write:
            request.cache_write_1h = request.cache_write
        request.task, request.asked, request.trigger, request.job, request.channel = self._task
        request.project = self.names[project_name(self.directory)]
        self.response_ids.append(printable(response_id))
        index = len(self.requests)
        self.requests.append(request)
        if not index % _REQUESTS_BETWEEN_CHECKS:
            self._texts.flush_if_full()
        if request.flags & RequestFlag.SIDE_CALL:
            self.added.append([])
            self._put_off_changes(index)
        else:
            added = self.context[self._shared :]
            self._long_texts.bill(self.requests[self.author], request, added)
            self.author = index
            self.added.append(added)
            self._shared = len(self.context)

    def _put_off_changes(self, index: int) -> None:
        """What was waiting for this request now waits for the next."""
        if index in self.removed:
            self.removed[index + 1] = self.removed.pop(index)
        if index in self.shortened:
            self.shortened[index + 1] = self.shortened.pop(index)
        for block in reversed(self.blocks):
            if block.request != index:
                break
            block.request += 1

    def count_texts(self) -> None:
        """Brings the size of every block up to date."""
        self._long_texts.finish()
        self._texts.flush()

    def labelled(self, labels: Mapping[str, object]) -> int:
        """Returns the value of a request's `labels`."""
        packed = packed_labels(labels)
        self._past_the_gate.add(packed)
        return self.names[packed]

    def safe_names(self) -> list[str]:
        """Returns the names as the records may hold them. Labels and subjects have passed rules of their own."""
        return [name if name in self._past_the_gate else safe_name(name) for name in self.names]

    def mend_counters(self, request: Request) -> None:
        """Reads counters written as text or null. One that makes no sense is reported, and left as unknown."""
        faulty = False
        for name in ("input", "output", "cache_read", "cache_write", "cache_write_1h", "reasoning"):
            value = whole_number(getattr(request, name))
            faulty |= value is None
            setattr(request, name, value or 0)
        if faulty or (request.output and not request.input + request.cache_read + request.cache_write):
            self._faults["bad_counter"] += 1
            request.flags |= RequestFlag.OUTPUT_STUB

    def add(self, block: Block, text: bytes = b"") -> int:
        """The tokens of `text` are added to the size that the block has."""
        index = len(self.blocks)
        self.blocks.append(block)
        self.context.append(index)
        if len(text) > LONG_TEXT_BYTES:
            self._long_texts.add(block, text)
        elif text:
            self._texts.to_count.append((block, text))
        if self.excerpts is not None:
            self.excerpts.append(printable(" ".join(text[:_EXCERPT_BYTES].decode(errors="ignore").split())))
        return index

    def incoming(self, kind: int, text: bytes, media_tokens: int = 0, flags: int = 0) -> int:
        """Adds user text, a summary or a runtime note."""
        if media_tokens:
            flags |= BlockFlag.MEDIA
        return self.add(Block(kind, len(self.requests), media_tokens, flags), text)

    def reply(self, kind: int, text: bytes, flags: int = 0) -> int:
        """Adds the model's text or thinking. Thinking that is sent back but not shown is added with no text."""
        if kind == Kind.THINKING:
            self._long_texts.thinker = self.author
        return self.add(Block(kind, self.author, 0, flags), text)

    def call(self, tool: str, arguments: bytes, flags: int = 0) -> int:
        """Adds a tool call, with its arguments as compact JSON."""
        name = self.names[tool_name(tool)]
        access, path = self._known.access(tool, arguments)
        hashed, size = xxh3_64_intdigest(arguments, name) & _LOW_32, len(tool) // _NAME_CHARS_PER_TOKEN + 1
        block = Block(Kind.CALL, self.author, size, flags | access, name, hashed)
        if subject := subject_of(arguments, self.directory):
            self._past_the_gate.add(subject)
            block.subject = self.names[subject]
        if label := self._known.label(tool, path or arguments):
            block.label = self.names[label]
        if path:
            block.target = digest(path)
        return self.add(block, arguments)

    def result(
        self, call: int, text: bytes, failed: bool = False, media_tokens: int = 0, flags: int = 0, tool: str = ""
    ) -> int:
        """Adds the result of the call in block `call`. If the call is not in the log, pass -1 and name the `tool`."""
        if call >= 0:
            made = self.blocks[call]
            request, name, subject = made.request, made.tool, made.subject
        else:
            request, name, subject = len(self.requests), self.names[tool_name(tool) or "unknown"], 0
        hashed = xxh3_64_intdigest(text, media_tokens) & _LOW_32
        outcome = failure_of(text) if failed else Outcome.OK
        if media_tokens:
            flags |= BlockFlag.MEDIA
        block = Block(Kind.RESULT, request, media_tokens, flags, name, hashed, call, outcome)
        block.subject = subject
        return self.add(block, text)

    def inject(self, part: Part) -> int:
        """Adds instructions that stand in the middle of the history: system text, a file, a skill or a schema."""
        name = self.names[part.name]
        block = Block(COMPONENT_OF_KIND.index(part.component), len(self.requests), part.tokens, digest=part.digest)
        block.label, block.non_ascii, block.chars = name, part.non_ascii, part.chars
        block.tool = name if block.kind == Kind.SCHEMA else 0
        return self.add(block)

    def open_window(self) -> None:
        """Marks the requests so far as a lead-in, which was read only to measure the blocks that will be kept.

        Call it just before the compaction or reset that opens the window.
        """
        for request in self.requests:
            request.flags |= RequestFlag.LEAD_IN

    def rewind(self, length: int) -> None:
        """Cuts the context back to its first `length` blocks."""
        if length < self._shared:
            self.removed.setdefault(len(self.requests), []).extend(self.context[length : self._shared])
            self._shared = length
        del self.context[length:]

    def arrange(self, blocks: Sequence[int], start: int = 0) -> None:
        """From position `start` on, the context is now these blocks, which may include ones that had left it."""
        same = 0
        for old, new in zip(self.context[start:], blocks, strict=False):
            if old != new:
                break
            same += 1
        self.rewind(start + same)
        self.context.extend(blocks[same:])
        self.removed.setdefault(len(self.requests), [])

    def shorten(self, block: int, share: float) -> None:
        """From the next request on, a block is sent at this share of its first size."""
        self.shortened.setdefault(len(self.requests), {})[block] = share


def whole_number(value: Any) -> int | None:
    """Reads a usage counter however it was written. Null is 0, and what cannot be a count of tokens is None."""
    try:
        number = float(value.replace(",", "") if isinstance(value, str) else value or 0)
    except (TypeError, ValueError, OverflowError):
        return None
    return round(number) if 0 <= number < limits.COUNTER_TOKENS else None
