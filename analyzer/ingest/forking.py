"""Whether workers may be forked. A forked worker has nothing to import, so it starts much sooner."""

import signal
import sys
import threading

_WITH_OWN_THREADS = ("polars", "pyarrow")
_is_allowed = False


def allow_forking() -> None:
    """Only the command line does. The process of a program that calls `analyze` is not ours to fork."""
    global _is_allowed
    _is_allowed = True


def can_fork() -> bool:
    """Forking is safe only on Linux, and with no other thread."""
    has_threads = threading.active_count() > 1 or any(name in sys.modules for name in _WITH_OWN_THREADS)
    return _is_allowed and sys.platform == "linux" and not has_threads


def leave_signals_to_parent() -> None:
    """A worker calls this first. On Ctrl-C, its parent stops it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
