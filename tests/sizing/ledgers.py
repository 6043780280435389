"""Sized conversations and size reports, joined into a ledger and given their layouts."""

from analyzer.accountant.joining import build_ledger
from analyzer.accountant.layouts import choose_layouts
from analyzer.accountant.servers import Servers
from analyzer.model.records import Records
from tests.sizing.chats import size


def laid_out(chats, reports=(), notes=()):
    ledger = build_ledger(Records([size(chat.talk) for chat in chats], list(reports), list(notes)))
    servers = Servers(ledger.servers, ledger.installs, ledger.habits.values())
    return ledger, choose_layouts(ledger, ledger.reports, servers)
