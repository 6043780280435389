"""Each tool under its MCP server."""

from analyzer.model.i18n import _
from analyzer.report.model import Tool
from analyzer.report.sections.blocks import Cell, Column, Row, Section, Table, Text
from analyzer.report.sections.cells import View, count, size
from analyzer.report.sections.wording import name_text, sentences, subject_text

_SUBJECTS = 20


def tool_tokens(tool: Tool) -> int:
    return tool.schema_tokens + tool.argument_tokens + tool.result_tokens


def carried_text(view: View, tool: Tool) -> str:
    """Explains the results of a tool that was not called."""
    if tool.calls or not tool.result_tokens:
        return ""
    pattern = _("{amount} is for earlier results, which were still being sent.")
    return pattern.format(amount=view.amount(tool.result_cost, tool.result_tokens))


def _bare_name(tool: Tool) -> str:
    """Under its server's row, a tool needs no prefix."""
    _prefix, found, rest = tool.name.partition(f"{tool.server}__")
    return rest if tool.server and found and rest else tool.name


def _row(view: View, tool: Tool, name: str) -> Row:
    tags = {
        _("unused"): tool.never_called,
        _("guessed"): tool.results_guessed,
        _("gone"): not (tool_tokens(tool) or tool.calls),
    }
    cells = [
        count(tool.calls),
        count(tool.errors or None),
        size(tool.mean_result_tokens),
        size(tool.largest_result_tokens),
        size(tool.schema_size),
        view.part(tool.schema_cost, tool.schema_tokens),
        view.part(tool.argument_cost, tool.argument_tokens),
        view.part(tool.result_cost, tool.result_tokens),
        *view.closing_cells(tool.cost, tool_tokens(tool), tool.previous_cost),
    ]
    return Row(name_text(name), cells, [tag for tag, applies in tags.items() if applies], note=carried_text(view, tool))


def _tool_table(view: View) -> Table:
    servers = {server.server: _row(view, server, server.name) for server in view.report.servers}
    for tool in view.report.tools:
        if tool.server in servers:
            servers[tool.server].rows.append(_row(view, tool, _bare_name(tool)))
    columns = [
        Column(_("Calls")),
        Column(_("Errors")),
        Column(_("Mean result")),
        Column(_("Largest result"), "extra"),
        Column(_("Schema size"), "extra"),
        Column(_("For schema")),
        Column(_("For args"), "extra"),
        Column(_("For results")),
        *view.closing_columns(),
    ]
    return Table(_("Server and tool"), columns, list(servers.values()), layout="searchable")


def _subject_table(view: View, top: int) -> Table:
    subjects = [subject for subject in view.report.subjects if subject.name]
    rows = [
        Row(
            subject_text(each.name),
            [Cell(name_text(each.tool)), count(each.calls), size(each.tokens), view.cell(each.cost, each.tokens)],
            [] if each.calls else [_("called earlier")],
        )
        for each in subjects[:top]
    ]
    columns = [Column(_("Tool"), "words"), Column(_("Calls")), Column(_("Tokens sent")), view.amount_column()]
    return Table(_("Results by command, file or host"), columns, rows, len(subjects) - len(rows))


def tools(view: View, top: int = _SUBJECTS) -> Section:
    report, section = view.report, Section(_("Tools"), [], _("Calls counted, costs estimated"), "tools")
    if not report.tools:
        return section
    about = [
        _("A tool is paid for three ways: for its schema, its arguments and its results, each time they are sent."),
        _("Sizes are in tokens."),
        _("An unused tool was offered to the model and not called in this period.")
        * any(tool.never_called for tool in report.tools),
    ]
    if any(tool.results_guessed for tool in report.tools):
        about.append(_("Results are guessed where several tools share the output of one script."))
    section.blocks = [_tool_table(view), Text(sentences(*about), "aside"), _subject_table(view, top)]
    return section
