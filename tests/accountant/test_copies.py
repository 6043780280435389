import copy

from analyzer.accountant.joining import build_ledger
from analyzer.model.records import Records, RequestFlag
from analyzer.report.totals import totals
from tests.accountant.bills import Talk, bill_of
from tests.logs import Transcript, report_on, write
from tests.sizing.chats import size


def test_the_records_are_left_as_they_were():
    records = Records([size(Talk(name).user().bill(1000).user().bill(1020)) for name in ("b", "a")])
    before = copy.deepcopy(records)
    assert len(build_ledger(records).requests) == 4
    assert records == before


def test_a_whole_log_is_credited_before_a_longer_one_whose_start_was_trimmed(tmp_path):
    log = Transcript()
    for turn in range(1, 7):
        log.user(1000).reply(5000 + 1005 * turn, 1)
    lines = log.text().splitlines(keepends=True)
    write(tmp_path / "whole/agents/main/sessions/session-1.jsonl", "".join(lines[:7]))
    write(tmp_path / "whole/agents/main/sessions/session-1.jsonl.bak.1", "".join(lines[:1] + lines[5:]))
    steps = report_on(tmp_path / "whole").sessions[0].steps
    assert [round(step.component_tokens["history"], -3) for step in steps[:3]] == [1000, 2000, 3000]


def test_what_a_program_printed_counts_only_without_the_sessions_own_log():
    def printed():
        return Talk("printed").user().bill(3000, flags=RequestFlag.STAND_IN, parent="session-1")

    assert totals(bill_of(printed())).tokens == 3000
    assert totals(bill_of(printed(), Talk().user().bill(1000).bill(2000))).tokens == 3000
    assert totals(bill_of(printed(), Talk("another").user().bill(1000))).tokens == 4000


def test_a_lead_in_never_counts_and_its_task_goes_on():
    first = Talk().user().bill(1000, key=1)
    second = Talk().user().bill(1000, key=1, flags=RequestFlag.LEAD_IN).bill(1200)
    both, alone = (
        totals(bill_of(first, second)),
        totals(bill_of(Talk().user().bill(9, flags=RequestFlag.LEAD_IN).bill(5))),
    )
    assert (both.requests, both.tokens, both.tasks, both.sessions, alone.tokens) == (2, 2200, 1, 1, 5)


def test_a_reply_with_its_side_calls_replaces_an_old_sum_of_them():
    summed, itemised = Talk().user().bill(3000, key=1), Talk().user().bill(1000, key=1)
    itemised.time -= 1000
    assert totals(bill_of(summed, itemised.bill(2000, flags=RequestFlag.SIDE_CALL))).tokens == 3000
