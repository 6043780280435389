"""Tables of numpy columns. A column is an attribute, so mypy catches one that is misspelt."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import starmap
from struct import Struct as Packer
from typing import Annotated, Any, ClassVar, Self, dataclass_transform, get_type_hints

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
"""Whole numbers: counters, times, or indexes into a table or a list."""
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Numbers = NDArray[np.integer[Any] | np.floating[Any]]

# The letter is the one by which both numpy and the struct module know the type.
U1 = Annotated[Ints, "B"]
U2 = Annotated[Ints, "H"]
U4 = Annotated[Ints, "I"]
U8 = Annotated[Ints, "Q"]
I4 = Annotated[Ints, "i"]
I8 = Annotated[Ints, "q"]
F4 = Annotated[Floats, "f"]
F8 = Annotated[Floats, "d"]
Switch = Annotated[Mask, "?"]
Name = Annotated[Ints, "i", "name"]
"""An index into a list of names, where 0 is the empty name."""


@dataclass_transform()
class Table:
    """A subclass lists its columns, each with one of the types above. `dataclasses.replace` swaps some of them."""

    dtype: ClassVar[np.dtype[np.void]]
    """One packed row."""
    column_names: ClassVar[tuple[str, ...]]
    name_columns: ClassVar[tuple[str, ...]]
    """The columns of the type Name."""
    _packer: ClassVar[Packer]

    def __init_subclass__(cls) -> None:
        dataclass(cls, eq=False)
        hints = get_type_hints(cls, include_extras=True)
        marks = {name: hints[name].__metadata__ for name in cls.__annotations__}
        cls.column_names = tuple(marks)
        cls.name_columns = tuple(name for name, mark in marks.items() if "name" in mark)
        cls.dtype = np.dtype([(name, "<" + mark[0]) for name, mark in marks.items()])
        cls._packer = Packer("<" + "".join(mark[0] for mark in marks.values()))

    @classmethod
    def unpack(cls, packed: bytes | bytearray) -> Self:
        """The columns are views of `packed`, so they can be written to only if it can."""
        rows = np.frombuffer(packed, cls.dtype)
        return cls(*[rows[name] for name in cls.column_names])

    @classmethod
    def pack_rows(cls, rows: Iterable[Struct]) -> bytearray:
        """Each row has a field for each column, in the same order."""
        return bytearray().join(starmap(cls._packer.pack, map(astuple, rows)))

    @classmethod
    def zeros(cls, count: int) -> Self:
        return cls(*[np.zeros(count, cls.dtype[name]) for name in cls.column_names])

    def pack(self) -> bytes:
        rows = np.empty(len(self), self.dtype)
        for name, column in self.columns().items():
            rows[name] = column
        return rows.tobytes()

    def columns(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name) for name in self.column_names}

    def take(self, rows: Ints | Mask | slice) -> Self:
        """This copies every column. For one or two, index those."""
        return type(self)(*[column[rows] for column in self.columns().values()])

    def __len__(self) -> int:
        return len(getattr(self, self.column_names[0]))
