"""The program that a shell line runs, with its subcommand: `git diff` for `cd app && git -C . diff | head`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Final

from analyzer.model.subjects.well_known import PROGRAMS, SUBCOMMANDS, WITH_SUBCOMMANDS

_READ_CHARS: Final = 1000
"""The program stands near the start, and a whole script can follow it."""
_TOKEN = re.compile(
    r"""
    \#[^\n]* | \\\n                       # a comment, or a line that goes on
    | (?P<end> && | \|\| | [;\n(){}] (?<!\$\{) | (?<![<>])& )
    | (?P<pipe> \|&? )
    | (?P<word> (?: "(?:\\.|[^"\\])*"? | '[^']*'? | \$\([^)]*\)? | \$\{[^}]*\}? | [<>]& | \\. | [^\s;&|()] )+ )
    """,
    re.VERBOSE,
)
_SHELL_SYNTAX = re.compile(r"""[;&|(){}<#"'\\\n]""")
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_PLAIN_PROGRAM = re.compile(r"[A-Za-z_][\w.+-]{0,39}|7z", re.ASCII)
_PYTHON = re.compile(r"py(thon[\d.]*)?")
_RUNS_A_STRING = re.compile(r"-\w*c|-Command|/c")
_DURATION = re.compile(r"[\d.]+[smhd]?")

_SHELLS: Final = frozenset({"bash", "sh", "zsh", "pwsh", "powershell", "cmd"})
_PREPARATION: Final = frozenset(
    {"cd", "pushd", "popd", "export", "unset", "set", "source", ".", "sleep", "mkdir", "echo", "printf", "true"}
    | {"for", "done", "fi", "[", "[[", "test", "trap", "nvm"}
)
"""These get things ready or label the output, so they name a line only if it runs nothing else."""
_PREFIXES: Final = frozenset(
    {"sudo", "env", "time", "timeout", "nohup", "nice", "exec", "command", "stdbuf", "npx", "bunx", "uvx"}
    | {"if", "then", "else", "do", "while", "until", "!"}
)
_RUNNERS: Final = frozenset({("uv", "run"), ("poetry", "run"), ("pipenv", "run"), ("bundle", "exec"), ("pnpm", "exec")})
_OPTIONS_WITH_A_VALUE: Final = frozenset(
    {"-C", "-c", "-u", "-n", "-f", "-R", "--prefix", "--cwd", "--dir", "--directory", "--filter", "--with"}
    | {"--project", "--python", "--extra", "--group", "--context", "--namespace", "--workspace", "--git-dir"}
)
_HAVE_SUBCOMMANDS: Final = frozenset({"run", "compose", "pr", "issue", "repo", "mod"})


def command_of(line: str) -> str:
    """Empty where no program can be told."""
    line = line[:_READ_CHARS]
    variables: dict[str, str] = {}
    preparation = ""
    for words, is_piped_into in _simple_commands(line):
        name = _name(_unwrapped(words, variables))
        if name and name not in _PREPARATION and (preparation or not is_piped_into):
            return name
        preparation = name or preparation
    return preparation if preparation in PROGRAMS else ""


def _simple_commands(line: str) -> Iterator[tuple[list[str], bool]]:
    """The words of each command, and whether it reads from a pipe. Text after a here-document's mark is not shell."""
    if not _SHELL_SYNTAX.search(line):  # most lines, which are quicker to split
        yield line.split(), False
        return
    words: list[str] = []
    is_piped_into = False
    for token in _TOKEN.finditer(line):
        if word := token["word"]:
            if word.startswith("<<"):
                break
            words.append(word)
        elif token.lastgroup:
            yield words, is_piped_into
            words, is_piped_into = [], token.lastgroup == "pipe"
    yield words, is_piped_into


def _unwrapped(words: list[str], variables: dict[str, str]) -> list[str]:
    """The words from the real program on, past assignments and wrappers such as `sudo` or `uv run`."""
    while words:
        first = words[0]
        if "=" in first and (assigned := _ASSIGNMENT.match(first)):
            variables[assigned[1]] = _unquoted(assigned[2])
            words = words[1:]
        elif variables and (used := _VARIABLE.fullmatch(_unquoted(first))) and used[1] in variables:
            words = variables.pop(used[1]).split() + words[1:]
        elif first in _PREFIXES:
            words = _past_options(words[1:])
        elif tuple(words[:2]) in _RUNNERS:
            words = _past_options(words[2:])
        else:
            break
    return words


def _past_options(words: list[str]) -> list[str]:
    place = 0
    while place < len(words) and (words[place].startswith("-") or _DURATION.fullmatch(words[place])):
        place += 2 if words[place] in _OPTIONS_WITH_A_VALUE else 1
    return words[place:]


def _name(words: list[str]) -> str:
    if not words:
        return ""
    program, arguments = _program(words[0]), words[1:]
    if program in _SHELLS:
        for place, option in enumerate(arguments[:-1]):
            if _RUNS_A_STRING.fullmatch(option):
                return command_of(_unquoted(arguments[place + 1])) or program
    if program == "python":
        runs_known_module = arguments[:1] == ["-m"] and not PROGRAMS.isdisjoint(arguments[1:2])
        return _name(arguments[1:]) if runs_known_module else "python"
    if program in WITH_SUBCOMMANDS:
        return " ".join([program, *_subcommands(arguments)])
    return program


@lru_cache(maxsize=1024)
def _program(word: str) -> str:
    """The program that a command's first word names, with every Python as one. Empty if it is no plain name."""
    program = _unquoted(word).replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
    if _PYTHON.fullmatch(program):
        return "python"
    return program if program in _PREPARATION or _PLAIN_PROGRAM.fullmatch(program) else ""


def _subcommands(arguments: list[str]) -> list[str]:
    """Only well-known words are taken, as any other may be a private argument."""
    first, second, *_rest = [*_past_options(arguments), "", ""]
    if first not in SUBCOMMANDS:
        return []
    return [first, second] if first in _HAVE_SUBCOMMANDS and second in SUBCOMMANDS else [first]


def _unquoted(word: str) -> str:
    return word[1:].removesuffix(word[0]) if word.startswith(("'", '"')) else word
