"""Conversations written straight into the records, with sizes in place of text, and what sizing makes of them."""

from collections import Counter

from analyzer.model.conversation import Conversation, request_key
from analyzer.model.counting import TextQueue
from analyzer.model.records import Block, Blocks, Cuts, Kind, Request, Requests, SizeReport, Spans, Trigger
from analyzer.model.tokens import TokenCounter
from analyzer.sizing.sizer import size_all
from tests.logs import GPT, MONDAY, SECOND


class Cats(TokenCounter):
    """Counts `tests.logs.words` as the tokenizer does, with no vocabulary to load."""

    def __init__(self):
        self.bytes_counted = 0

    def count_each(self, texts):
        self.bytes_counted += sum(map(len, texts))
        return [text.count(b"cat") for text in texts]


def size(conversation):
    return size_all([conversation])[0]


class Chat:
    def __init__(self, model=GPT, product="openclaw", session="session"):
        self.tokens = Cats()
        self.talk = Conversation(product, TextQueue(self.tokens), Counter(), False)
        self.talk.id = session
        self.model, self.time, self.report, self.named = model, MONDAY, -1, {}

    def wait(self, ms):
        self.time += ms
        return self

    def task(self, trigger=Trigger.CHAT):
        self.talk.begin_task(self.time, trigger)
        return self

    def add(self, kind, tokens, name=None, flags=0):
        in_reply = kind in (Kind.ASSISTANT, Kind.THINKING, Kind.CALL)
        request = self.talk.author if in_reply else len(self.talk.requests)
        self.named[name] = self.talk.add(Block(kind, request, tokens, flags))
        return self

    def user(self, tokens, name=None, flags=0, trigger=Trigger.CHAT):
        return self.task(trigger).add(Kind.USER, tokens, name, flags)

    def result(self, tokens, name=None, flags=0):
        return self.add(Kind.RESULT, tokens, name, flags)

    def says(self, tokens, name=None, flags=0):
        return self.add(Kind.ASSISTANT, tokens, name, flags)

    def thinks(self, tokens, name=None):
        return self.add(Kind.THINKING, tokens, name)

    def keep(self, *names):
        """The context is now just these blocks."""
        self.talk.arrange([self.named[name] for name in names])
        return self

    def logs_prompt(self, *parts):
        self.report = len(self.talk.reports)
        self.talk.reports.append(SizeReport(parts))
        return self

    def bill(self, prompt, output=0, *, read=0, write=0, model=None, **fields):
        """`prompt` is the whole billed prompt, of which `read` and `write` are parts."""
        self.wait(SECOND)
        name, counters = self.talk.names[model or self.model], (prompt - read - write, output, read, write)
        self.talk.request(
            Request(
                request_key(self.talk.id, self.time), self.time, name, 0, *counters, **{"report": self.report} | fields
            )
        )
        return self

    def sized(self):
        return Sized(size(self.talk), self.named)


class Sized:
    def __init__(self, session, named):
        self.named = named
        self.requests, self.blocks = Requests.unpack(session.requests), Blocks.unpack(session.blocks)
        self.spans, self.cuts = Spans.unpack(session.spans), Cuts.unpack(session.cuts)
        self.fixed = self.requests.fixed.tolist()

    def sent(self, *names, request=-1):
        """The billed tokens of each named block in one request, with its framing. One name gives one number."""
        request %= len(self.requests)
        carried = self.spans.take((self.spans.first <= request) & (request < self.spans.stop))
        scale = self.requests.scale[request]
        tokens = [round(carried.size[carried.block == self.named[name]].sum() * scale) for name in names]
        return tokens if len(names) > 1 else tokens[0]

    def split(self, name):
        """A block's content, framing and unexplained growth."""
        block = self.named[name]
        return self.blocks.size[block], self.blocks.framing[block], self.blocks.unexplained[block]


def opened(fixed=10_000, **options):
    """One request: a fixed prompt and a question of 100 tokens."""
    return Chat(**options).user(100, "question").bill(fixed + 100)
