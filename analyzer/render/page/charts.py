"""A chart's geometry. Shapes stretch with the page, and text is placed in percent so that it keeps its size."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from analyzer.model import amounts
from analyzer.model.i18n import _
from analyzer.report.sections.blocks import Bar, Chart
from analyzer.report.sections.labels import label

SIDE = 4000
"""Paths are drawn in a square of this side, in whole numbers, and stretched over the chart."""
_FEWEST_SLOTS = 7
"""With fewer bars than this, they keep their width and spread out. With no more, each has its value above it."""
_MOST_SPACED_SLOTS = 62
"""With more bars, the gaps between them would be under a pixel wide and would only shimmer."""
_MOST_GRID_LINES = 4
_MOST_LABELS = 8
"""A phone shows every other one."""
_WIDEST_TICK = 0.012
"""The widest mark under a bar, as a share of the chart's width."""


class Shape(NamedTuple):
    style: str
    path: str


class Mark(NamedTuple):
    """Text at a place on a chart, in percent of its width and height."""

    text: str
    x: float
    y: float
    style: str


class Drawing(NamedTuple):
    shapes: list[Shape]
    marks: list[Mark]
    keys: dict[str, str]
    """The legend's words, by style."""
    has_scale: bool


def _box(left: float, right: float, low: float, high: float) -> str:
    """Takes shares of the width and height. A box too thin to see is empty."""
    x, end = round(SIDE * left), round(SIDE * right)
    y, top = round(SIDE * (1 - low)), round(SIDE * (1 - high))
    return f"M{x} {y}V{top}H{end}V{y}z" if top != y and end != x else ""


def strip(weights: Mapping[str, float]) -> list[Shape]:
    """Draws one bar across the chart, split in proportion."""
    shapes, left, whole = [], 0.0, sum(weights.values())
    for name, weight in weights.items():
        if weight > 0:
            right = left + weight / whole
            shapes.append(Shape(name, _box(left, right, 0, 1)))
            left = right
    return shapes


def drawing(chart: Chart) -> Drawing:
    bars = chart.bars
    slots = Slots(len(bars), max(max(_height(bar), bar.before) for bar in bars))
    is_paired, has_scale = any(bar.before for bar in bars), len(bars) > _FEWEST_SLOTS or not bars[0].value
    levels = slots.levels() if has_scale else []
    shapes = [
        slots.grid(levels),
        *slots.stacked([{"before": bar.before} for bar in bars], 0.06, 0.17),
        *slots.stacked([bar.parts for bar in bars], *((0.2, 0.8) if is_paired else (0.12, 0.88))),
        slots.ticks("miss", _having(bars, "miss"), -0.07, -0.025),
        slots.ticks("jump", _having(bars, "jump"), 1.03, 1.075),
        slots.dividers("compaction", _having(bars, "compaction")),
    ]
    shapes = [shape for shape in shapes if shape.path]
    marks = [slots.level_mark(level, _level_text(level, chart.currency)) for level in levels] + slots.labels(bars)
    if not has_scale:
        marks += [slots.value_mark(at, _height(bar), bar.value) for at, bar in enumerate(bars)]
    return Drawing(shapes, marks, _keys(shapes), has_scale)


def _height(bar: Bar) -> float:
    return sum(bar.parts.values())


def _having(bars: Sequence[Bar], event: str) -> list[int]:
    return [at for at, bar in enumerate(bars) if event in bar.events]


def _level_text(level: float, currency: str) -> str:
    return amounts.price(level, currency).removesuffix(".00") if currency else amounts.tokens(level)


def _keys(shapes: Iterable[Shape]) -> dict[str, str]:
    own = {
        "before": _("Period before"),
        "fixed": _("Fixed prompt"),
        "miss": _("Cache miss"),
        "jump": _("Jump"),
        "compaction": _("Compaction"),
    }
    return {shape.style: own.get(shape.style) or label(shape.style) for shape in shapes if shape.style != "grid"}


class Slots:
    """A row of equal slots under one vertical scale."""

    def __init__(self, count: int, highest: float) -> None:
        self._count, self._highest = count, highest
        self._top = highest or 1

    def _centre(self, slot: int) -> float:
        return (slot + 0.5) / self._count

    def stacked(self, stacks: Sequence[Mapping[str, float]], left: float, right: float) -> list[Shape]:
        """Draws one shape for each name. It fills each slot from the share `left` of its width to `right`."""
        if self._count > _MOST_SPACED_SLOTS:
            left, right = 0, 1
        paths: dict[str, list[str]] = {}
        for slot, stack in enumerate(stacks):
            start, end = (self._centre(slot) + (edge - 0.5) / max(self._count, _FEWEST_SLOTS) for edge in (left, right))
            low = 0.0
            for name, value in stack.items():
                high = low + value / self._top
                paths.setdefault(name, []).append(_box(start, end, low, high))
                low = high
        return [Shape(name, "".join(boxes)) for name, boxes in paths.items()]

    def levels(self) -> list[float]:
        """Chooses round heights for the grid's lines."""
        if not self._highest:
            return []
        unit = 10.0 ** math.floor(math.log10(self._top / _MOST_GRID_LINES))
        step = next(unit * times for times in (1, 2, 5, 10) if self._top / (unit * times) < _MOST_GRID_LINES + 1)
        return [step * line for line in range(1, int(self._top / step) + 1)]

    def grid(self, levels: Iterable[float]) -> Shape:
        return Shape("grid", "".join(f"M0 {round(SIDE * (1 - level / self._top))}H{SIDE}" for level in (0, *levels)))

    def ticks(self, style: str, slots: Iterable[int], low: float, high: float) -> Shape:
        half = min(0.35 / self._count, _WIDEST_TICK / 2)
        return Shape(style, "".join(_box(self._centre(at) - half, self._centre(at) + half, low, high) for at in slots))

    def dividers(self, style: str, slots: Iterable[int]) -> Shape:
        return Shape(style, "".join(f"M{round(SIDE * slot / self._count)} 0V{SIDE}" for slot in slots))

    def _x(self, slot: int) -> float:
        return round(100 * self._centre(slot), 2)

    def _y(self, value: float) -> float:
        return round(100 * (1 - value / self._top), 1)

    def level_mark(self, level: float, text: str) -> Mark:
        return Mark(text, 0, self._y(level), "level")

    def value_mark(self, slot: int, value: float, text: str) -> Mark:
        return Mark(text, self._x(slot), self._y(value), "value")

    def labels(self, bars: Sequence[Bar]) -> list[Mark]:
        """Spreads labels evenly over the bars that have one. Each line of a label is a mark of its own."""
        labelled = [at for at, bar in enumerate(bars) if bar.label]
        chosen = labelled[:: math.ceil(len(labelled) / _MOST_LABELS) or 1]
        return [
            Mark(
                line,
                self._x(at),
                100,
                f"below line-{number}{' spare' if rank % 2 and len(bars) > _FEWEST_SLOTS else ''}",
            )
            for rank, at in enumerate(chosen)
            for number, line in enumerate(bars[at].label.splitlines(), 1)
        ]
