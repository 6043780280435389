"""From records to an analysis. The command line and the Python API both come through here."""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol

from msgspec.structs import replace

from analyzer.accountant.accounts import Accounts
from analyzer.accountant.bill import Bill
from analyzer.accountant.dimensions import matching
from analyzer.accountant.joining import build_ledger
from analyzer.advice.advise import Advice, advise
from analyzer.advice.review import LogReach
from analyzer.advice.whatif.alternatives import other_models
from analyzer.advice.whatif.model import Alternative
from analyzer.ingest.beside import beside
from analyzer.ingest.loading import Logs
from analyzer.intake import Intake, Paths, as_paths, take_in
from analyzer.model.errors import TokentrailError
from analyzer.model.i18n import _, speaking
from analyzer.model.names import safe_name
from analyzer.model.period import Period, local
from analyzer.model.records import UNDATED
from analyzer.options import Options
from analyzer.prices import PriceBook
from analyzer.report.build import LISTED, Inputs, build_report, with_advice, with_names
from analyzer.report.model import Report

if TYPE_CHECKING:
    import polars as pl

Keywords = ParamSpec("Keywords")


class EmptyPeriod(TokentrailError):
    def __init__(self, logs: Logs, filters: dict[str, str]) -> None:
        period, self.newest = logs.period, logs.newest
        if logs.newest:
            remedy = _("The newest is from {day}; choose another period, or use --all.")
        else:
            remedy = _("None has a date; choose another period, or use --all.")
        if filters:
            message = _("No requests with {filters} from {first} to {last}. {remedy}")
        else:
            message = _("No requests from {first} to {last}. {remedy}")
        super().__init__(
            message.format(
                filters=_(", ").join(f"--{name} {value}" for name, value in filters.items()),
                first=period.first or _("the start"),
                last=period.last or _("the end"),
                remedy=remedy.format(day=local(logs.newest, period.zone).date()),
            )
        )


class Analysis:
    """`report` is the typed report that the JSON holds; `requests` and `items` are polars frames of its period."""

    def __init__(self, intake: Intake) -> None:
        self.options, self.thresholds, self.logs = intake
        options, logs = self.options, self.logs
        self.filters = {name: ",".join(values) for name, values in options.given_filters().items()}
        if not logs.records.sessions:
            raise EmptyPeriod(logs, self.filters)
        logs.records.problems = [each for each in logs.records.problems if self._keeps_machine(each.machine)]
        ledger = build_ledger(logs.records)
        logs.records.sessions = []  # The ledger has their rows, and a large history should not be held twice.
        book = PriceBook.load(as_paths(options.prices), ledger.installs, use_cache=options.cache)
        self.accounts = Accounts(ledger, book)
        self._wanted = matching(self.accounts.ledger, options.given_filters())
        self.bill = self.bill_for(logs.period)
        self.previous = self.bill_for(logs.previous) if logs.previous else None
        if not self.bill.calls.any():
            raise EmptyPeriod(logs, self.filters)
        self._built: dict[int, Report] = {}
        self._advice: Advice | None = None
        self._other_models: list[Alternative] = []

    def bill_for(self, period: Period) -> Bill:
        """The period must lie within those that were read."""
        return Bill(self.accounts, period, self._wanted)

    def _keeps_machine(self, machine: str) -> bool:
        """What names no machine could be any machine's."""
        wanted = self.options.machine
        return not (wanted and machine) or machine.casefold() == safe_name(wanted.strip()).casefold()

    @cached_property
    def newest_by_machine(self) -> dict[str, int]:
        """This is the time of each machine's newest request, in the period or not."""
        ledger, newest = self.accounts.ledger, dict(self.logs.newest_by_machine)
        codes, names = ledger.by_session("machine")
        # A file's last line dates it only roughly, so where its requests were read, those decide.
        for rows in ledger.alike(ledger.time != UNDATED, codes):
            if newest.get(name := names[codes[rows[0]]], UNDATED) < self.logs.period.end:
                newest[name] = int(ledger.time[rows].max())
        return {name: time for name, time in newest.items() if self._keeps_machine(name)}

    def advice(self, picks: Collection[str] = ()) -> Advice:
        """`picks` are the ids of the findings that the user chose for the plans."""
        reach = LogReach(
            previous=self.logs.previous, goes_back_further=self.logs.goes_back_further, newest=self.logs.newest
        )
        with speaking(self.options.lang):
            return advise(self.bill, self.thresholds, reach, picks)

    def build(self, listed: int = LISTED, advises: bool = True, names: bool = False) -> Report:
        """Gives the report, with up to `listed` sessions, tasks and misses. Asking for it both ways costs little."""
        if not advises:
            return self._figures(listed, names)
        if self._advice is None:
            # The advice needs none of the rest, and takes about as long.
            with beside(self.advice, wanted=self.options.workers != 1) as advice:
                with speaking(self.options.lang):
                    self._other_models = other_models(self.bill)  # first, so that its arrays are freed for the figures
                self._figures(listed)
                self._advice = advice()
        return replace(with_advice(self._figures(listed, names), self._advice, names), other_models=self._other_models)

    def with_named_advice(self) -> Report:
        """Gives the report with private names in its advice, and in its figures only if the options ask for that."""
        report = self.report
        return with_advice(report, self._advice or Advice(), names=True)

    def _figures(self, listed: int, names: bool = False) -> Report:
        with speaking(self.options.lang):
            if listed not in self._built:
                inputs = Inputs(self.bill, self.previous, self.logs, self.filters, self.newest_by_machine)
                self._built[listed] = build_report(inputs, listed)
            return with_names(self._built[listed], self.bill, listed) if names else self._built[listed]

    @cached_property
    def report(self) -> Report:
        return self.build(names=self.options.names)

    @cached_property
    def requests(self) -> "pl.DataFrame":
        from analyzer.report import frames

        return frames.whole(frames.request_pieces(self.bill))

    @cached_property
    def items(self) -> "pl.DataFrame":
        from analyzer.report import frames

        return frames.whole(frames.item_pieces(self.bill))


class _Analyze(Protocol[Keywords]):
    def __call__(self, paths: Paths = (), *args: Keywords.args, **options: Keywords.kwargs) -> Analysis: ...


def _with_keywords_of(_options: Callable[Keywords, Options]) -> Callable[[Callable[..., Analysis]], _Analyze[Keywords]]:
    """Shows a type checker the fields of Options as keywords, so that they need no second list."""
    return lambda function: function


@_with_keywords_of(Options)
def analyze(paths: Paths = (), **keywords: Any) -> Analysis:
    """Reads the logs at `paths`, or else those in the source's usual folder. The keywords are the fields of Options.

    Raises TokentrailError for bad input.
    """
    options = Options(**keywords)
    with speaking(options.lang):
        return Analysis(take_in(paths, options))
