import pytest

from analyzer.ingest import pool
from analyzer.store import cache


@pytest.fixture
def reads(monkeypatch):
    """The sources that were read. Files are taken to have settled, so that no test has to wait for that."""
    seen, records_of = [], pool.records_of
    monkeypatch.setattr(cache, "_TICK_NS", 0)

    def noting(readings):
        seen.extend(reading.source for reading in readings)
        return records_of(readings)

    monkeypatch.setattr(pool, "records_of", noting)
    return seen
