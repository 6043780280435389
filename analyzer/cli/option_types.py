"""Turns the fields of `Options` into click's options, and the values that were typed back into fields."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

import click

from analyzer.model.dimensions import Option
from analyzer.options import Options

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

PATH = click.Path(path_type=Path)
_MOST_WORKERS = 64
_ON_BY_DEFAULT = {field.name for field in fields(Options) if field.default is True}


class Count(click.IntRange):
    """A whole number from 1 up."""

    name = "integer"  # or an error says that a word is "not a valid integer range"

    def __init__(self, most: int | None = None) -> None:
        super().__init__(1, most)


class OneOf(click.Choice[str]):
    """One of a `Literal`'s words, in any case."""

    def __init__(self, literal: object) -> None:
        super().__init__(get_args(literal), case_sensitive=False)

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return f"<{'|'.join(self.choices)}>"  # click's square brackets would make the value look optional


def field_options() -> dict[str, Decorator]:
    """By the field's name. None has a default, so that the field keeps its own."""
    options = {}
    for name, hint in get_type_hints(Options, include_extras=True).items():
        if get_origin(hint) is Annotated:
            kind, *marks = get_args(hint)
            options[name] = _option(name, kind, next(mark for mark in marks if isinstance(mark, Option)))
    return options


def _option(name: str, kind: Any, option: Option) -> Decorator:
    flag = option.flag or "--" + name.replace("_", "-")
    if kind is bool:
        return click.option(flag, name, is_flag=True, help=option.help)
    repeats = any(get_origin(form) is Sequence for form in get_args(kind))
    return click.option(
        flag, name, type=_type(kind, option), multiple=repeats, metavar=option.metavar, help=option.help
    )


def _type(kind: Any, option: Option) -> "click.ParamType[Any]":
    """Python takes dates and paths in several forms, and the command line in one."""
    if get_origin(kind) is Literal:
        return OneOf(kind)
    if int in get_args(kind):
        return Count(_MOST_WORKERS)
    return PATH if option.metavar == "FILE" else click.STRING


def given_options(typed: dict[str, Any]) -> dict[str, Any]:
    """Those that were given. The flag for a field that is on by default turns it off, as --no-cache does."""
    return {name: False if name in _ON_BY_DEFAULT else value for name, value in typed.items() if value}
