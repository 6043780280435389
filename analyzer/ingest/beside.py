"""Does one piece of work on another core, while this process does something else."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from analyzer.ingest.forking import can_fork, leave_signals_to_parent

Result = TypeVar("Result")


@contextmanager
def beside(work: Callable[[], Result], wanted: bool = True) -> Iterator[Callable[[], Result]]:
    """Yields a function that waits for the result. Where there can be no fork, that function does the work itself."""
    if not (wanted and can_fork()):
        yield work
        return
    import multiprocessing

    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def send() -> None:
        leave_signals_to_parent()
        receiver.close()
        with suppress(Exception):
            sender.send(work())

    def receive() -> Result:
        # If the work failed, it is done again here, where its error can be shown.
        with suppress(EOFError, OSError):
            result: Result = receiver.recv()
            return result
        return work()

    child = context.Process(target=send)
    with sender:
        child.start()
    try:
        yield receive
    finally:
        child.kill()  # multiprocessing collects it later, so nobody waits while its memory is freed
        receiver.close()
