"""Gets the records of many sources: from the cache, in this process, or in a worker process for each core."""

import gc
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple, Self

from xxhash import xxh3_128_hexdigest

from analyzer.ingest.beside import beside
from analyzer.ingest.forking import can_fork, leave_signals_to_parent
from analyzer.ingest.packing import pack, unpack
from analyzer.ingest.problems import dated_problems, is_lasting
from analyzer.ingest.reuse import keep, still_valid
from analyzer.ingest.survey import look_closer, survey_all
from analyzer.ingest.worker import new_readings, records_of
from analyzer.model.errors import TokentrailError
from analyzer.model.i18n import _, current_language, speaking
from analyzer.model.limits import MIB
from analyzer.model.records import Problem, Records
from analyzer.model.tokens import Engine, counter
from analyzer.programs.reading.source import Reading, Source, Survey
from analyzer.store.cache import Cache, Surveys, stamp, survey_key

Progress = Callable[[int, int], None]
"""Told the bytes read so far and the bytes to read."""

_BATCH_BYTES = 4 * MIB
"""Enough that passing a batch costs little, and little enough that the workers finish together."""
_OPENING_BYTES = 4096
"""Opening a source takes about as long as reading this much of it."""
_BYTES_WORTH_A_WORKER = 12 * MIB
_FILES_WORTH_A_WORKER = 300
"""Starting a worker takes about as long as reading that much, or surveying that many."""
_KEYS_WORTH_A_FORK = 3000
_SURVEY_BATCH = 1500
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""Reading makes many objects and no cycles, so the garbage collector has little to find."""
_IDLE_SECONDS = 30
"""A worker whose parent was killed leaves after this long."""


class Meanwhile(NamedTuple):
    """Work for this process while others are busy. Each may be called several times, or never."""

    any_wait: Callable[[], None] = lambda: None
    """What will be needed in any case."""
    while_reading: Callable[[], None] = lambda: None
    """What is needed only where the cache does not have everything."""


@dataclass(frozen=True)
class ReadOptions:
    use_cache: bool = True
    tokenizer: Engine = "gigatoken"
    workers: int | None = None
    """None suits the number to the cores and the work."""
    progress: Progress | None = None
    meanwhile: Meanwhile = field(default_factory=Meanwhile)


@dataclass(frozen=True)
class _Job:
    """What a worker needs, beside the sources."""

    engine: Engine
    cache: Cache | None
    language: str

    def survey(self, paths: Sequence[str]) -> list[Survey]:
        with speaking(self.language):
            return survey_all(paths)

    def load_vocabulary(self) -> None:
        counter(self.engine).count(b"")

    def run(self, sources: Sequence[Source]) -> list[bytes]:
        with speaking(self.language):
            stamps = [stamp(source) if self.cache and not source.in_bundle else "" for source in sources]
            return [self._packed(*read, stamped) for read, stamped in zip(self._read(sources), stamps, strict=True)]

    def _read(self, sources: Sequence[Source]) -> list[tuple[Reading, Records]]:
        readings = new_readings(sources, self.engine)
        try:
            return list(zip(readings, records_of(readings), strict=True))
        except (TokentrailError, MemoryError):
            raise
        except Exception as error:  # a shape that no reader foresaw costs only its file
            if len(sources) > 1:
                return [self._read([source])[0] for source in sources]
            detail = _("unexpected content ({error})").format(error=type(error).__name__)
            problems = dated_problems(readings[0], [Problem("unreadable", detail=detail)], [])
            return [(readings[0], Records(problems=problems))]

    def _packed(self, reading: Reading, records: Records, stamped: str) -> bytes:
        """They go into the cache too. `stamped` is from before the source was read."""
        packed = pack(records)
        if self.cache and stamped and all(map(is_lasting, records.problems)):
            keep(self.cache, reading.source, stamped, reading.part.rests_on, packed)
        return packed


def _start_worker() -> None:
    leave_signals_to_parent()
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def _batches(sources: Sequence[Source]) -> Iterator[list[Source]]:
    """The largest first, so that the workers finish together."""
    batch: list[Source] = []
    size = 0
    for source in sorted(sources, key=lambda source: -source.size):
        batch.append(source)
        size += source.size + _OPENING_BYTES
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Workers:
    def __init__(self, options: ReadOptions) -> None:
        self._job = _Job(options.tokenizer, Cache(options.tokenizer) if options.use_cache else None, current_language())
        self._count, self._progress, self._meanwhile = options.workers, options.progress, options.meanwhile
        self._pool: Any = None
        self._started = self._done = self._total = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if self._pool:
            self._pool.shutdown(wait=bool(error), kill_workers=bool(error))
        if self._job.cache and self._total:
            self._job.cache.trim()
        if isinstance(error, BrokenExecutor):
            message = _("A worker process died, perhaps for lack of memory. Try again, or with --workers 1.")
            raise TokentrailError(message) from None

    def _start(self, worth: int) -> None:
        """Starts the workers, if the work is worth more than one."""
        if not self._pool and (self._count or worth) > 1:
            import multiprocessing

            # Unlike multiprocessing's, loky's own workers start afresh without importing the caller's script again.
            import loky

            if (count := self._count or min(worth, loky.cpu_count())) > 1:
                self._pool = loky.ProcessPoolExecutor(
                    count,
                    context=multiprocessing.get_context("fork") if can_fork() else None,
                    timeout=_IDLE_SECONDS,
                    initializer=_start_worker,
                    env={"OPENBLAS_NUM_THREADS": "1"},
                )
                self._started = count

    def survey(self, root: str, paths: Sequence[str]) -> list[Survey]:
        cache = self._job.cache
        keys, kept = self._kept_surveys(cache, root, paths) if cache else ([0] * len(paths), {})
        unseen = [path for path, key in zip(paths, keys, strict=True) if key not in kept]
        if len(unseen) > _FILES_WORTH_A_WORKER:
            self._start(len(unseen) // _FILES_WORTH_A_WORKER)
        # This process takes the first batch, while the workers start.
        first, *rest = (unseen[start : start + _SURVEY_BATCH] for start in range(0, len(unseen) + 1, _SURVEY_BATCH))
        later = self._pool.map(self._job.survey, rest) if self._pool else map(survey_all, rest)
        for _worker in range(self._started):
            self._pool.submit(self._job.load_vocabulary)  # they would be idle while the sources are chosen
        fresh = survey_all(first) + list(chain.from_iterable(later))
        look_closer(unseen, fresh)
        in_order = iter(fresh)
        surveys = [kept.get(key) or next(in_order) for key in keys]
        if cache and unseen:
            sound = ((key, seen) for key, seen in zip(keys, surveys, strict=True) if is_lasting(seen.problem))
            cache.keep_surveys(root, {key: seen for key, seen in sound if key})
        return surveys

    def _kept_surveys(self, cache: Cache, root: str, paths: Sequence[str]) -> tuple[list[int], Surveys]:
        """Each file's key, and what the cache has by such keys."""
        is_long = len(paths) > _KEYS_WORTH_A_FORK and self._count != 1
        with beside(lambda: list(map(survey_key, paths)), wanted=is_long) as keys:
            if is_long:
                self._meanwhile.any_wait()
            kept = cache.surveys(root)
            return keys(), kept

    def versions(self, sources: Sequence[Source]) -> list[str]:
        """For each source, a text that is equal between runs only if its records are. Empty unless they are cached."""
        valid = still_valid(self._job.cache, sources) if self._job.cache else ()
        known = {id(source): xxh3_128_hexdigest(packed) for source, packed in valid}
        return [known.get(id(source), "") for source in sources]

    def read(self, sources: Sequence[Source]) -> Iterator[tuple[Source, Records]]:
        """In no fixed order."""
        kept = set()
        for source, packed in still_valid(self._job.cache, sources) if self._job.cache else ():
            kept.add(id(source))
            yield source, unpack(packed)
        unread = [source for source in sources if id(source) not in kept]
        self._total += sum(source.size + 1 for source in unread)
        for batch, results in self._run(unread) if unread else ():
            self._done += sum(source.size + 1 for source in batch)
            if self._progress:
                self._progress(self._done, self._total)
            yield from zip(batch, map(unpack, results), strict=True)

    def _run(self, sources: list[Source]) -> Iterator[tuple[list[Source], list[bytes]]]:
        self._start(min(sum(source.size for source in sources) // _BYTES_WORTH_A_WORKER, len(sources)))
        if not self._pool:
            yield from ((batch, self._job.run(batch)) for batch in _batches(sources))
            return
        pending = {self._pool.submit(self._job.run, batch): batch for batch in _batches(sources)}
        self._meanwhile.while_reading()
        self._meanwhile.any_wait()
        for future in as_completed(pending):
            yield pending.pop(future), future.result()
