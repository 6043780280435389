"""click, the parsers and the operating system take no catalogue of ours, so their phrases are matched and retold."""

import re

from analyzer.model.i18n import N_, _, current_language

_CLICK = (
    N_("Usage: {usage}"),
    N_("Positional arguments:"),
    N_("Options:"),
    N_("Commands:"),
    N_("Show this message and exit."),
    N_("  [default: {value}]"),
    N_("  [required]"),
    N_("Try '{command}' for help."),
    N_("Error: {message}"),
    N_("Missing command."),
    N_("Missing argument '{name}'."),
    N_("Missing option '{name}'."),
    N_("No such command '{name}'."),
    N_("No such option '{name}'."),
    N_(" (Did you mean one of: {names}?)"),
    N_(" Did you mean {names}?"),
    N_("Got unexpected extra argument ({argument})"),
    N_("Got unexpected extra arguments ({arguments})"),
    N_("Option '{name}' requires an argument."),
    N_("Option '{name}' does not take a value."),
    N_("Invalid value for '{name}': {value} is not in the range x>={least}."),
    N_("Invalid value for '{name}': {value} is not in the range {least}<=x<={most}."),
    N_("Invalid value for '{name}': {cause}"),
    N_("'{value}' is not one of {choices}."),
    N_("'{value}' is not a valid integer."),
    N_("'{value}' is not a valid float."),
    N_("Path '{path}' is not readable."),
)
_PARSERS = (
    N_("{cause} (at line {line}, column {column})"),
    N_("{cause} (at end of document)"),
    N_("Invalid statement"),
    N_("Invalid value"),
    N_("Cannot overwrite a value"),
    N_("Cannot declare {table} twice"),
    N_("Illegal character {character}"),
    N_("Unterminated string"),
    N_("Unclosed array"),
    N_("Unclosed inline table"),
    N_("Unescaped '\\' in a string"),
    N_("Invalid initial character for a key part"),
    N_("Expected '=' after a key in a key/value pair"),
    N_("Expected newline or end of document after a statement"),
    N_("Expected '{bracket}' at the end of a table declaration"),
    N_("Expected '{bracket}' at the end of an array declaration"),
    N_("{cause} - at `{place}`"),
    N_("Expected `{wanted}`, got `{found}`"),
    N_("Expected `{kind}` {bound}"),
    N_("Object missing required field `{key}`"),
    N_("JSON is malformed: {cause} (byte {position})"),
    N_("invalid character"),
    N_("trailing characters"),
    N_("Input data was truncated"),
)
_SYSTEM = (
    N_("No such file or directory"),
    N_("Permission denied"),
    N_("Operation not permitted"),
    N_("Is a directory"),
    N_("Not a directory"),
    N_("File exists"),
    N_("File name too long"),
    N_("File too large"),
    N_("No space left on device"),
    N_("Disk quota exceeded"),
    N_("Read-only file system"),
    N_("Too many levels of symbolic links"),
    N_("Too many open files"),
    N_("Input/output error"),
)


def retold(said: object) -> str:
    """Gives a library's text in the language being spoken. A phrase that is not listed here stays in English."""
    text = str(said)
    if current_language() != "en":
        for phrase in (*_CLICK, *_PARSERS, *_SYSTEM):
            text = _translate_phrase(phrase, text)
    return text


def _translate_phrase(phrase: str, text: str) -> str:
    pattern = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.*)", re.escape(phrase))
    pattern = pattern.replace("'", "['\"]")  # Python puts double quotes round a value that holds an apostrophe
    start = "^" if phrase.startswith("{") else ""  # or a field that opens the phrase is tried from every character
    return re.sub(start + pattern, lambda found: _(phrase).format(**found.groupdict()), text)
