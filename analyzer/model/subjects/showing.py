"""A subject by its own name, or in the general form that is safe to send on."""

from typing import Final

from analyzer.model.subjects.well_known import EXTENSIONS, PROGRAMS, SUBCOMMANDS

COMMAND: Final = "command"
FILE: Final = "file"
HOST: Final = "host"

_OTHERS: Final = {COMMAND: "(other commands)", FILE: "(other files)", HOST: "(web pages)"}


def subject_kind(subject: str) -> str:
    """COMMAND, FILE or HOST. Empty for a call with no subject."""
    return subject.partition(":")[0]


def subject_name(subject: str, names: bool) -> str:
    """What to call it in a report. Without `names`, several subjects can share what they are called."""
    kind, _colon, name = subject.partition(":")
    return name if names else _public_name(kind, name)


def public_subject(subject: str) -> str:
    """The subject with nothing in it but a well-known program or file extension."""
    kind, _colon, name = subject.partition(":")
    return f"{kind}:{_public_name(kind, name)}" if kind in _OTHERS else ""


def _public_name(kind: str, name: str) -> str:
    if kind == FILE:
        _stem, dot, extension = name.rpartition(".")
        if dot and (extension := extension.lower()) in EXTENSIONS:
            return f"*.{extension}"
    elif kind == COMMAND and _is_well_known(name):
        return name
    return _OTHERS.get(kind, "")


def _is_well_known(command: str) -> bool:
    program, *subcommands = command.split(" ")
    return program in PROGRAMS and SUBCOMMANDS.issuperset(subcommands)
