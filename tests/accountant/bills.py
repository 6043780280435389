"""Bills from conversations that a test writes directly, for what only some programs log."""

from collections import Counter
from zoneinfo import ZoneInfo

from analyzer.accountant.accounts import Accounts
from analyzer.accountant.bill import Bill
from analyzer.accountant.joining import build_ledger
from analyzer.model.conversation import Conversation, request_key
from analyzer.model.counting import TextQueue
from analyzer.model.period import Period
from analyzer.model.records import Kind, Records, Request
from analyzer.model.tokens import counter
from analyzer.prices import PriceBook
from tests.logs import GPT, MONDAY, SECOND, words
from tests.sizing.chats import size

ALL_TIME = Period(ZoneInfo("UTC"), takes_undated=True)


class Talk(Conversation):
    """Its requests go to GPT, a second apart."""

    def __init__(self, session="session-1", program="claude-code", time=MONDAY):
        super().__init__(program, TextQueue(counter()), Counter(), False)
        self.id, self.started, self.time = session, time, time

    def user(self, tokens=10):
        self.begin_task(self.time)
        self.incoming(Kind.USER, words(tokens).encode())
        return self

    def bill(self, prompt, output=0, read=0, parent="", **fields):
        self.time += SECOND
        route = self.names[GPT], self.names["openai"]
        fields = {"key": request_key(self.id, self.time), "thread": self.names[parent]} | fields
        self.request(Request(fields.pop("key"), self.time, *route, prompt - read, output, read, **fields))
        return self


def bill_of(*talks, period=ALL_TIME, **records):
    ledger = build_ledger(Records([size(talk) for talk in talks], **records))
    return Bill(Accounts(ledger, PriceBook.load([], ledger.installs)), period)
