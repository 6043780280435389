"""The list of commands. Each imports what it needs when it runs, so that --help is quick."""

import io
from copy import deepcopy

import click
from click.exceptions import NoArgsIsHelpError

from analyzer.cli import advising, exporting, pricing, reconciling, reporting, sections, skill, tracking, whatif
from analyzer.cli.option_types import OneOf
from analyzer.model.i18n import Language, _, current_language
from analyzer.model.retelling import retold

_UNWRAPPED = 1000
"""A width that no line reaches. click counts a Chinese character as one column, so its wrapping would be ragged."""


class _Command(click.Command):
    def get_help(self, ctx: click.Context) -> str:
        return retold(super().get_help(ctx))


class _Group(_Command, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # click would sort them by name


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tokentrail", message="tokentrail %(version)s", help="Show the version.")
@click.option(
    "--lang",
    type=OneOf(Language),
    expose_value=False,  # the language is chosen before parsing
    help="The language of all output. Default: the locale's.",
)
def app() -> None:
    """What each tool, MCP server, file and cache miss in your agent's logs cost, and what to change. Offline."""


for command in (
    reporting.report,
    reporting.demo,
    tracking.why,
    sections.tools,
    sections.files,
    sections.tasks,
    sections.sessions,
    sections.session,
    sections.cache,
    advising.advice,
    whatif.whatif,
    tracking.compare,
    reconciling.reconcile,
    tracking.check,
    exporting.export,
    pricing.prices,
    skill.skill,
    reporting.schema,
):
    app.command(cls=_Command, short_help=command.__doc__)(command)  # or the list of commands cuts the help off


def with_help(group: click.Group) -> list[click.Command | click.Parameter]:
    """Every command, argument and option that has a help text."""
    found: list[click.Command | click.Parameter] = []
    for command in (group, *group.commands.values()):
        found += [command, *command.params]
    return [each for each in found if each.help]


def command_line() -> click.Group:
    """The help is declared in English when its module is imported, so another language gets a translated copy."""
    if current_language() == "en":
        return app
    group = deepcopy(app)
    for each in with_help(group):
        each.help = each.help and _(each.help)
    for command in group.commands.values():
        command.short_help = command.help
    return group


def run() -> int:
    """Runs the command that was typed, and gives its exit code. click would print a usage error in English."""
    width = _UNWRAPPED if current_language() == "zh" else None
    try:
        return command_line().main(prog_name="tokentrail", standalone_mode=False, terminal_width=width) or 0
    except NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.UsageError as error:
        shown = io.StringIO()
        click.UsageError(_escaped(error.format_message()), error.ctx).show(shown)
        click.echo(retold(shown.getvalue()), err=True, nl=False)
        return error.exit_code
    except click.Abort as error:
        raise error.__cause__ or error from None  # click wraps Ctrl-C, which `main` gives its own exit code


def _escaped(message: str) -> str:
    """click repeats an extra argument as it was typed, control codes and all."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in message)
