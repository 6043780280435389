"""The help, and what is said of a command line that cannot be parsed."""

import re
from importlib.metadata import version

import pytest

from tests.commands import SAMPLES, run


def test_help_lists_the_main_command_first_and_cuts_no_summary_off():
    shown = run("-h").out
    assert re.search(r"Commands:\n  report .*\n  demo ", shown)
    assert "The default period ends today." in " ".join(shown.split())
    assert run() == (2, "", shown)


def test_help_in_one_language_leaves_the_other_as_it_was():
    english = run("report", "-h")
    assert "只看这个智能体" in run("report", "-h", "--lang", "zh").out
    assert run("report", "-h") == english


def test_version():
    assert run("--version") == (0, f"tokentrail {version('tokentrail')}\n", "")


def test_a_choice_is_taken_in_any_case(home):
    assert run("--lang", "EN", "export", SAMPLES, "--frames", "out", "--format", "CSV").code == 0
    assert (home / "out/requests.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "english", "chinese"),
    [
        ("sess", "'session', 'sessions'", "没有“sess”这个命令。是不是想写 'session', 'sessions'？"),
        ("it's", "No such command", "没有“it's”这个命令。"),
        ("report --wek", "Did you mean '--week'?", "没有 --wek 这个选项。是不是想写 '--week'？"),
        ("report --json=1", "does not take a value", "选项 --json 不接受值。"),
        ("report --workers 65", "1<=x<=64", "--workers 的值 65 无效：不能小于 1，也不能大于 64。"),
        ("tasks --top 0", "x>=1", "--top 的值 0 无效：不能小于 1。"),
        ("tasks --top=", "is not a valid integer.", "--top 的值无效：应为整数，而不是“”。"),
        ("prices --per-usd x", "is not a valid float.", "--per-usd 的值无效：应为数字，而不是“x”。"),
        ("session", "Missing argument 'ID'.", "缺少参数 ID。"),
        ("demo a b", "extra arguments (a b)", "有多余的参数：a b"),
    ],
)
def test_a_usage_error_is_told_in_either_language(arguments, english, chinese):
    done = run("--lang", "en", *arguments.split())
    assert (done.code, done.out, english in done.err) == (2, "", True)
    assert run("--lang", "zh", *arguments.split()).err.endswith(f"错误：{chinese}\n")


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("start", ["x", "report --x", "report --workers=", "report --tokenizer=", "demo x"])
def test_a_usage_error_repeats_no_control_code(start, language):
    done = run("--lang", language, *f"{start}\x1b]0;x\x07\x9b2J\u202e\n".split(" "))
    assert done.code == 2
    assert r"\x1b]0;x\x07\x9b2J\u202e\n" in done.err
    assert done.err.replace("\n", "").isprintable()
