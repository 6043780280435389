"""What a tool call shows by its name and arguments, and what a failed result shows by its text."""

import re
from dataclasses import dataclass
from functools import cached_property

from analyzer.model.records import SKILL_LABEL, BlockFlag, Outcome

_PATH_ARGUMENT = re.compile(rb'"(?:path|file_path|filePath|file)": ?"([^"]{1,1024})"')
_SKILL_ARGUMENT = re.compile(rb'"(?:skill|command)": ?"/?([\w.:-]{1,64})"')
_PARTIAL_READ = re.compile(rb'"(?:offset|limit)": ?\d')
_TIMED_OUT = re.compile(rb"timed? ?out|etimedout|deadline exceeded")
_BAD_ARGUMENTS = re.compile(rb"validation ?(error|failed)|invalid (arg|param|input)|missing required|-32602")
_ERROR_BYTES = 400
"""A failure states its cause within this many bytes of one end. The middle may quote anything."""


@dataclass(frozen=True)
class KnownNames:
    """The tools and files whose names have a meaning to a program."""

    reading_tools: frozenset[str] = frozenset()
    """Each returns the file that its arguments name."""
    writing_tools: frozenset[str] = frozenset()
    """Each changes the file that its arguments name."""
    skill_tools: frozenset[str] = frozenset()
    """Each loads the skill that its arguments name."""
    injected_files: frozenset[str] = frozenset()
    """The Markdown files that the program puts into its prompts."""

    def __or__(self, other: "KnownNames") -> "KnownNames":
        return KnownNames(
            self.reading_tools | other.reading_tools,
            self.writing_tools | other.writing_tools,
            self.skill_tools | other.skill_tools,
            self.injected_files | other.injected_files,
        )

    def access(self, tool: str, arguments: bytes) -> tuple[int, bytes]:
        """Returns a call's flag for reading or writing a file, and the file's path. Either can be missing."""
        if tool in self.reading_tools:
            flag = 0 if _PARTIAL_READ.search(arguments) else BlockFlag.READS
        elif tool in self.writing_tools:
            flag = BlockFlag.WRITES
        else:
            return 0, b""
        path = _PATH_ARGUMENT.search(arguments)
        return flag, path[1] if path else b""

    def label(self, tool: str, text: bytes) -> str:
        """Returns the injected file or the skill that a call's path or arguments name, as a Block's `label`."""
        found = text.rfind(b".md") >= 0 and self._labelled.search(text)  # no mutation: the first test only saves time
        if found:
            return SKILL_LABEL + found["skill"].decode() if found["skill"] else found["file"].decode()
        if tool in self.skill_tools and (found := _SKILL_ARGUMENT.search(text)):
            return SKILL_LABEL + found[1].decode()
        return ""

    @cached_property
    def _labelled(self) -> re.Pattern[bytes]:
        files = "|".join(map(re.escape, sorted(self.injected_files))).encode()
        return re.compile(rb"(?:^|[\s\"/\\])(?:(?P<skill>[\w.-]{1,64})[/\\]+SKILL\.md|(?P<file>%b)(?<=\.md))" % files)


def failure_of(text: bytes) -> int:
    """Returns the Outcome of a result that is known to have failed."""
    ends = (text[:_ERROR_BYTES] + text[_ERROR_BYTES:][-_ERROR_BYTES:]).lower()
    if _BAD_ARGUMENTS.search(ends):
        return Outcome.BAD_ARGUMENTS
    return Outcome.TIMED_OUT if _TIMED_OUT.search(ends) else Outcome.FAILED
