"""Sources are read in batches, which must not show in any one's records."""

import pytest

from analyzer import analyze
from analyzer.ingest.discovery import discover
from analyzer.ingest.worker import new_readings, read_source, records_of
from analyzer.model import counting
from analyzer.sizing import sizer
from tests.simulation import write_api, write_claude_code, write_openclaw, write_openclaw_sqlite
from tests.store.test_archive import SMALL, write_session


@pytest.mark.parametrize("most_waiting", [0, 1000])
def test_a_source_has_the_same_records_alone_as_among_others(tmp_path, monkeypatch, most_waiting):
    for write in (write_openclaw, write_openclaw_sqlite, write_claude_code, write_api):
        write(SMALL, tmp_path / write.__name__)
    with discover([tmp_path]) as inventory:
        alone = list(map(read_source, inventory.sources))
        monkeypatch.setattr(counting, "_MOST_SHORT_TEXTS", most_waiting)
        assert records_of(new_readings(inventory.sources, "gigatoken")) == alone
    assert {session.product for records in alone for session in records.sessions} == {"openclaw", "claude-code", "api"}


def test_a_session_that_breaks_the_sizing_costs_only_its_own_file(tmp_path, monkeypatch):
    write_session(tmp_path, [1], "good.jsonl")
    write_session(tmp_path, [2, 3], "odd.jsonl")
    size_request = sizer.size_request

    def failing(prompt, index, request):
        if index == 1:
            raise IndexError
        size_request(prompt, index, request)

    monkeypatch.setattr(sizer, "size_request", failing)
    report = analyze(tmp_path, all_time=True).report
    assert (report.totals.requests, report.totals.lower_bound) == (1, True)
    assert [(each.file, each.detail) for each in report.coverage.problems] == [
        ("odd.jsonl", "unexpected content (IndexError)")
    ]
