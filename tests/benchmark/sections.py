"""What is timed, and the targets that it is held to."""

import json
import shutil
import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tests.simulation.samples import FOLDER as SAMPLES

from .extras import add_messages, unchanged, write_extras
from .inputs import LAST_SUNDAY
from .measure import measure
from .programs import TOKENTRAIL, report_command, rival_command, token_totals
from .results import Results, ratio

IMPORTS = "import polars, click, rich, jinja2"
ANALYZE = "import analyzer, sys; analyzer.analyze([sys.argv[1]]).report"
QUESTIONS = (f"why --day {LAST_SUNDAY}", "reconcile --bill {bill}", "whatif --config {patch}")
COMMANDS = (
    "report --all",
    "report --all --json",
    "report --all --markdown",
    "report --all --lang zh",
    "tools --all",
    "files --all",
    "tasks --all",
    "sessions --all",
    "cache --all",
    "advice --all",
    "whatif --all --to-model claude-haiku-4-5",
    "compare",
    "check --max-cost 100",
    "export --to exported",
    "prices",
    *QUESTIONS,
)


class Bench:
    def __init__(self, inputs, rivals, home, runs):
        self.inputs, self.rivals, self.home, self.runs = inputs, rivals, home, runs
        self.results, self.done = Results(), {}

    def time(self, name, what, command, **options):
        """Measured once, however many targets use it."""
        if (name, what) not in self.done:
            print(f"{name}: {what}", file=sys.stderr)
            home = self.inputs[name].home if name in self.inputs else self.home
            self.done[name, what] = measure(command, home, self.runs, **options)
            self.results.time(name, what, self.done[name, what])
        return self.done[name, what]

    def command(self, name, logs, line, *more):
        """Times a line of COMMANDS or QUESTIONS."""
        command, *options = (word.format(**write_extras(self.home)) for word in line.split())
        exits = (0, 1) if command == "check" else (0,)
        shown = line.format(bill="FILE", patch="FILE")
        return self.time(name, f"`{shown}`", [TOKENTRAIL, command, logs, *options, *more], exits=exits)

    def totals(self, program, name, *, week=False, cached=False, new_messages=False):
        """Times a program's main job, and checks the tokens that it finds."""
        source = self.inputs[name]
        state = "cached, after new messages" if new_messages else "cached" if cached else "no cache"
        what = f"{program}, {'one week' if week else 'everything'}, {state}"
        options = {"cached": cached} | ({"before_each": partial(add_messages, source)} if new_messages else {})
        if (name, what) in self.done:
            return self.done[name, what]
        if program == "tokentrail":
            command = report_command(source, week) + ([] if cached else ["--no-cache"])
            timing = checked = self.time(name, what, command, **options)
            if not timing.failure:
                checked = measure([*command, "--json"], source.home, 1, cached=cached)
                if checked.failure:
                    self.results.time(name, f"{what}, --json", checked)
        else:
            command = rival_command(program, self.rivals[program], source, week)
            timing = checked = self.time(name, what, command, **options)
        if not checked.failure:
            expected = source.last_week if week else source.totals
            self.results.total(name, what, token_totals(program, checked.output), expected)
        return timing


def long_chats(bench):
    """The rivals cannot read all of a SQLite store, so both stores are held to their times on the JSONL."""
    ccusage = bench.totals("ccusage", "chats-jsonl", week=True)
    tokscale = bench.totals("tokscale", "chats-jsonl", week=True, cached=True, new_messages=True)
    target = bench.results.target
    for store, name in (("JSONL", "chats-jsonl"), ("SQLite", "chats-sqlite")):
        cold = bench.totals("tokentrail", name, week=True)
        warm = bench.totals("tokentrail", name, week=True, cached=True, new_messages=True)
        what = f"Long chats in {store}"
        target(f"{what}, no cache: faster than ccusage", ratio(ccusage.seconds, cold.seconds), at_least=1.5)
        target(f"{what}, after new messages: faster than tokscale", ratio(tokscale.seconds, warm.seconds), at_least=3)
        peaks = [cold.peak_mb, warm.peak_mb]
        target(f"{what}: largest process", max(peaks) if all(peaks) else None, at_most=400, unit="MB")
    source = bench.inputs["chats-jsonl"]
    for line in QUESTIONS:
        bench.command(source.name, source.logs, line, "--no-cache")
    archive = source.home / "archive"
    shutil.rmtree(archive, ignore_errors=True)
    export = [TOKENTRAIL, "export", source.logs, "--to", archive]
    daily = {"cached": True, "before_each": partial(add_messages, source, with_reply=True)}
    with unchanged(source):
        bench.time(source.name, "`export --to`, after new messages", export, **daily)


def one_week(bench):
    ccusage = bench.totals("ccusage", "jsonl-5gb", week=True)
    bench.totals("tokscale", "jsonl-5gb", week=True)
    tokscale = bench.totals("tokscale", "jsonl-5gb", week=True, cached=True)
    cold = bench.totals("tokentrail", "jsonl-5gb", week=True)
    warm = bench.totals("tokentrail", "jsonl-5gb", week=True, cached=True)
    target = bench.results.target
    target("One week of 5 GB, no cache: faster than ccusage", ratio(ccusage.seconds, cold.seconds), at_least=4)
    target("One week of 5 GB, cached: faster than tokscale", ratio(tokscale.seconds, warm.seconds), at_least=5)
    target("One week of 5 GB, no cache: largest process", cold.peak_mb, at_most=500, unit="MB")
    target("One week of 5 GB, cached: largest process", warm.peak_mb, at_most=500, unit="MB")


def all_of_500mb(bench):
    ccusage = bench.totals("ccusage", "jsonl-500mb")
    bench.totals("tokscale", "jsonl-500mb")
    bench.totals("tokscale", "jsonl-500mb", cached=True)
    ours = bench.totals("tokentrail", "jsonl-500mb")
    bench.totals("tokentrail", "jsonl-500mb", cached=True)
    bench.results.target("All of 500 MB: time over ccusage's", ratio(ours.seconds, ccusage.seconds), at_most=2.5)


def all_of_5gb(bench):
    small, large = (bench.totals("tokentrail", name) for name in ("jsonl-500mb", "jsonl-5gb"))
    bench.results.target("All of 5 GB: time over that of 500 MB", ratio(large.seconds, small.seconds), at_most=11)
    bench.results.target("All of 5 GB: largest process", large.peak_mb, at_most=1500, unit="MB")


def other_stores(bench):
    """The rivals skip SQLite's compressed rows, so they are run only on Claude Code's logs."""
    for rival in bench.rivals:
        bench.totals(rival, "claude-code-500mb")
    jobs = {"everything": {}, "one week": {"week": True}, "one week, cached": {"week": True, "cached": True}}
    for job, options in jobs.items():
        plain = ratio(
            bench.totals("tokentrail", "jsonl-500mb", **options).seconds, bench.inputs["jsonl-500mb"].megabytes
        )
        for store, name in (("SQLite", "sqlite-500mb"), ("Claude Code", "claude-code-500mb")):
            pace = ratio(bench.totals("tokentrail", name, **options).seconds, bench.inputs[name].megabytes)
            bench.results.target(f"{store}, {job}: time per MB over JSONL's", ratio(pace, plain), at_most=1.5)


def _linear(bench, what, small, large, size):
    """Linear growth, with any start-up cost, keeps the ratio of times within the ratio of sizes."""
    short, long = (bench.totals("tokentrail", name).seconds for name in (small, large))
    growth = size(bench.inputs[large]) / size(bench.inputs[small])
    bench.results.target(f"{what}: time of the larger over the smaller", ratio(long, short), at_most=growth)


def long_session(bench):
    _linear(bench, "One session", "session-12500", "session-50000", lambda made: made.totals["requests"])


def api_transcripts(bench):
    _linear(bench, "API transcripts", "api-small", "api-large", lambda made: made.megabytes)


def start_up(bench):
    imports = bench.time("none", f"`{IMPORTS}`", [sys.executable, "-c", IMPORTS])
    for command, limit in (("--help", 1), ("demo", 4)):
        ours = bench.time("none", f"`{command}`", [TOKENTRAIL, command])
        bench.results.target(
            f"`{command}`: time over the imports'", ratio(ours.seconds, imports.seconds), at_most=limit
        )
    bench.time("none", "`schema`", [TOKENTRAIL, "schema"])


def every_command(bench):
    for name, logs in (("samples", SAMPLES), ("jsonl-500mb", bench.inputs["jsonl-500mb"].logs)):
        for line in COMMANDS:
            timing = bench.command(name, logs, line, "--no-cache")
            if "--json" in line and not timing.failure:
                session = json.loads(timing.output)["sessions"][0]["id"]
                bench.time(name, "`session ID`", [TOKENTRAIL, "session", session, logs, "--no-cache"])
        bench.time(name, "`analyze([path]).report`", [sys.executable, "-c", ANALYZE, logs])


class Section(NamedTuple):
    run: Callable[[Bench], None]
    inputs: tuple[str, ...]
    uses_rivals: bool = False


SECTIONS = {
    "chats": Section(long_chats, ("chats-jsonl", "chats-sqlite"), uses_rivals=True),
    "week": Section(one_week, ("jsonl-5gb",), uses_rivals=True),
    "500mb": Section(all_of_500mb, ("jsonl-500mb",), uses_rivals=True),
    "5gb": Section(all_of_5gb, ("jsonl-500mb", "jsonl-5gb")),
    "stores": Section(other_stores, ("jsonl-500mb", "sqlite-500mb", "claude-code-500mb"), uses_rivals=True),
    "session": Section(long_session, ("session-12500", "session-50000")),
    "api": Section(api_transcripts, ("api-small", "api-large")),
    "start": Section(start_up, ()),
    "commands": Section(every_command, ("jsonl-500mb",)),
}
