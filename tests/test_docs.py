"""Runs every `tokentrail` line in the docs' shell blocks, with the samples as the user's OpenClaw."""

import re
import shlex
import shutil
from collections import Counter
from pathlib import Path

import pytest

from analyzer.cli.app import app
from tests.commands import SAMPLES, run, run_process
from tests.logs import write

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    lines = (line for block in blocks for line in block.replace("\\\n", " ").splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("tokentrail ")]


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_that_a_page_shows_work(page, home):
    shutil.copytree(SAMPLES, home / ".openclaw")
    (home / "fleet").mkdir()
    write(home / "reseller.toml", '[[provider]]\nid = "anthropic"\nmultiplier = 0.6\n')
    for arguments in commands(page):
        done = run(*arguments)
        # The samples are stale by the time anyone checks a budget on them.
        assert done.code == (arguments[0] == "check"), (arguments, done.err)
        for zipped in home.glob("*.zip"):
            shutil.copy(zipped, home / "fleet")


def anchors(page):
    """As GitHub makes them from the headings. One that repeats gets a number."""
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.+)", prose, re.MULTILINE)
    counts = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{name}-{number}" if number else name for name, count in counts.items() for number in range(count)}


def broken_links(page):
    def leads_somewhere(link):
        file, _mark, anchor = link.partition("#")
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)]+)", page.read_text(encoding="utf-8"))
    return [link for link in links if not leads_somewhere(link)]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "README.zh.md", ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_files(page):
    assert broken_links(page) == []


def test_a_link_to_a_missing_file_or_heading_is_noticed(tmp_path):
    write(tmp_path / "b.md", "## What's `--new`?\n```sh\n# comment\n```\n")
    good, bad = ["b.md", "b.md#whats---new", "#top", "#top-1"], ["c.md", "b.md#comment", "b.md#top", "#top-2"]
    page = write(tmp_path / "a.md", "# Top\n## Top\n" + " ".join(f"[x]({link})" for link in good + bad))
    assert broken_links(page) == bad


def test_every_command_and_option_is_documented():
    docs = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    for name in app.commands:
        options = set(re.findall(r"--[a-z-]+", run(name, "--help").out)) - {"--help"}
        assert [word for word in (f"`{name}", *options) if word not in docs] == []


def test_the_guide_adds_a_program_with_one_folder_and_one_registration(home):
    guide = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    line, code = (re.search(rf"```{kind}\n(.*?)```", guide, re.DOTALL)[1] for kind in ("json", "python"))
    programs = shutil.copytree(ROOT / "analyzer", home / "analyzer") / "programs"
    write(programs / "toy/__init__.py", "")
    write(programs / "toy/program.py", code)
    registry = (programs / "registry.py").read_text(encoding="utf-8")
    write(programs / "registry.py", registry.replace('"api")', '"toy", "api")'))
    write(home / "logs/one.jsonl", line)

    # `python -m` takes the package from the working folder.
    assert run_process("export", "logs", "--to", "archive").code == 0
    assert run_process("report", "archive").code == 0
    (source,) = run_process("report", "logs", "--json").json["sources"]
    assert (source["name"], source["tokens"]) == ("toy", 905)
    assert source["cost"] == pytest.approx((900 * 2.5 + 5 * 15) / 1e6)
