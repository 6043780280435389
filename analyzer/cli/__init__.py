"""The command line: options in, one error boundary out."""

import gc
import io
import os
import signal
import sys
from itertools import pairwise
from typing import NoReturn

from analyzer.ingest.forking import allow_forking
from analyzer.model.errors import TokentrailError
from analyzer.model.i18n import LANGUAGES, _, locale_language, speaking
from analyzer.model.one_line import on_one_line
from analyzer.model.retelling import retold

BAD_INPUT = 2
INTERRUPTED = 130


def _fail(message: str, code: int = BAD_INPUT) -> NoReturn:
    print(f"tokentrail: {on_one_line(message)}", file=sys.stderr)
    sys.exit(code)


def main() -> None:
    # numpy would start a thread for each core, for matrix products that are never made.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    allow_forking()
    gc.set_threshold(1_000_000)  # reading makes many objects and no cycles
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch folders are removed
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    with speaking(_language_asked(sys.argv[1:])):
        _run()


def _language_asked(arguments: list[str]) -> str:
    """It is needed before the options are parsed, for the help and for errors in them."""
    words = [word for argument in arguments for word in argument.lower().split("=", 1)]
    asked = [language for option, language in pairwise(words) if option == "--lang" and language in LANGUAGES]
    return asked[-1] if asked else locale_language()


def _run() -> None:
    try:
        from analyzer.cli.app import run

        sys.exit(run())
    except TokentrailError as error:
        _fail(str(error))
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except MemoryError:
        _fail(_("Out of memory. Choose a shorter period, or use --workers 1."))
    except OSError as error:
        sys.stdout = io.StringIO()  # what is left in the real one cannot be written either
        cause = retold(error.strerror or _("Input or output failed"))
        message = _("{cause}: {path}.") if error.filename else _("{cause}.")
        _fail(message.format(cause=cause, path=error.filename))
    finally:
        gc.freeze()  # spares the collector's passes at exit
