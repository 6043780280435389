"""Names, dates and lists as words, in the language being spoken."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime

from analyzer.model import amounts
from analyzer.model.i18n import _, ngettext
from analyzer.model.one_line import on_one_line
from analyzer.programs.registry import PROGRAM_NAMES, program_named
from analyzer.report.model import DateRange
from analyzer.report.sections.labels import is_nameless, label

_MOST_NAMES = 5
_LONGEST_NAME = 64
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_TELLING_ID_CHARS = 13
"""Some UUIDs begin with their time, so the first eight characters would not tell two sessions apart."""


def shortened(name: str, most: int = _LONGEST_NAME) -> str:
    """Puts a name from a log on one line. A long one loses its middle."""
    if len(name) > most:
        name = f"{name[: most // 2]}…{name[len(name) - (most - 1) // 2 :]}"
    return on_one_line(name)


def name_text(name: str, most: int = _LONGEST_NAME) -> str:
    """Gives a name from a log, or the words for a row that has none."""
    return label(name) if is_nameless(name) else shortened(name, most)


def subject_text(name: str) -> str:
    """Gives a command, a file or a host, or the words for calls that were aimed at none."""
    return name_text(name) if name else _("(other calls)")


def program_title(source: str) -> str:
    return program_named(source).title if source in PROGRAM_NAMES else name_text(source)


def short_id(session: str) -> str:
    """Gives enough of an id to find its session by."""
    return session[:_TELLING_ID_CHARS] if _UUID.fullmatch(session) else shortened(session)


def first_sentence(text: str) -> str:
    return re.split(r"(?<=\.) |(?<=。)", text, maxsplit=1)[0]


def sentences(*parts: str) -> str:
    """Joins sentences, leaving out the empty ones. Chinese has no space after a full stop."""
    return re.sub(r"(?<=[。！？；]) ", "", " ".join(filter(None, parts)))


def joined(*words: str | None) -> str:
    """Sets short facts side by side, leaving out the empty ones."""
    return " · ".join(filter(None, words))


def listed(names: Iterable[str]) -> str:
    return _(", ").join(names)


def some(names: Sequence[str], most: int = _MOST_NAMES) -> str:
    """Lists the first few names from a log, and says how many are left."""
    shown, rest = listed(map(name_text, names[:most])), len(names) - most
    return _("{names} and {count} more").format(names=shown, count=f"{rest:,}") if rest > 0 else shown


def more_text(count: int) -> str:
    return _("and {count} more").format(count=f"{count:,}") if count > 0 else ""


def counted(pattern: str, count: int, **words: str) -> str:
    """Fills in a sentence about a number of things. It is empty if there are none."""
    return pattern.format(count=f"{count:,}", **words) if count else ""


def requests_text(count: int) -> str:
    return ngettext("{count} request", "{count} requests", count).format(count=f"{count:,}")


def tokens_text(count: float) -> str:
    return _("{count} tokens").format(count=amounts.tokens(count))


def day_text(day: date, with_year: bool = False) -> str:
    month = _("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec").split()[day.month - 1]
    pattern = _("{day} {month} {year}") if with_year else _("{day} {month}")
    return pattern.format(day=day.day, month=month, year=day.year)


def weekday_names() -> list[str]:
    return _("Mon Tue Wed Thu Fri Sat Sun").split()


def weekday_text(day: date, with_year: bool = False) -> str:
    return _("{weekday} {date}").format(weekday=weekday_names()[day.weekday()], date=day_text(day, with_year))


def time_text(time: datetime | None, with_year: bool = False) -> str:
    return f"{day_text(time.date(), with_year)} {time:%H:%M}" if time else _("No date")


def days_text(first: date, last: date) -> str:
    if first == last:
        return day_text(first, with_year=True)
    if first.year == last.year:
        return _("{first} to {last} {year}").format(first=day_text(first), last=day_text(last), year=last.year)
    return _("{first} to {last}").format(first=day_text(first, with_year=True), last=day_text(last, with_year=True))


def period_text(period: DateRange) -> str:
    first, last = period.first_day, period.last_day
    return days_text(first, last) if first and last else _("Undated requests")
