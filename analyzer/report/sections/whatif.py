"""A period's alternatives, side by side."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from analyzer.advice.whatif.model import Alternative, KeyNote, WhatIf
from analyzer.model import amounts
from analyzer.model.i18n import _
from analyzer.model.one_line import on_one_line
from analyzer.report.model import DateRange, Totals
from analyzer.report.sections.blocks import BLANK, Cell, Column, Row, Section, Table, Text
from analyzer.report.sections.caveats import total_caveats
from analyzer.report.sections.cells import money, size
from analyzer.report.sections.wording import listed, period_text, shortened


def what_if_section(answer: WhatIf, totals: Totals, currency: str, period: DateRange) -> Section:
    real, *others = answer.alternatives

    def row(other: Alternative) -> Row:
        # Costs that leave out different requests cannot be compared.
        is_comparable = other is not real and other.unpriced_requests == real.unpriced_requests
        change = Cell(amounts.change(other.cost, real.cost)) if is_comparable else BLANK
        # The real cost may rest on estimated prices, so it is not called billed here.
        name = _("as it ran") if other is real else shortened(other.name)
        return Row(name, [size(other.tokens), money(other.cost, currency), change], note=other.note)

    columns = [Column(_("Tokens")), Column(_("Cost"), "amount"), Column(_("Change"), "change")]
    method = _("Estimated from the same steps. The agent may take more or fewer after a change.")
    return Section(
        _("{period} ({zone})").format(period=period_text(period), zone=period.timezone),
        [
            *total_caveats(totals, currency),
            Table("", columns, [row(real), *map(row, others)]),
            *_key_notes(answer.keys),
            Text(method, "aside"),
        ],
    )


def _key_notes(notes: Sequence[KeyNote]) -> Iterator[Text]:
    """Keys that share a reason share a paragraph."""
    labels = {"unknown": _("No such key"), "unpriced": _("Not priced"), "ignored": _("No effect")}
    several_machines = len({note.machine for note in notes}) > 1
    grouped = defaultdict(list)
    for note in notes:
        grouped[note.status, note.reason, note.machine * several_machines].append(f"`{on_one_line(note.key)}`")
    for (status, reason, machine), keys in grouped.items():
        sentence = _("{keys} on {machine}. {reason}") if machine else _("{keys}. {reason}")
        text = sentence.format(keys=listed(keys), machine=machine, reason=reason)
        yield Text(text, "plain" if status == "ignored" else "warning", labels[status])
