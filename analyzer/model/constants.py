"""Groups of plain integers. An enum's members would cost several times as much in the per-message loops."""

from types import ModuleType
from typing import TypeVar, cast

Group = TypeVar("Group", bound=type)


def constants(group: Group) -> Group:
    """Gives a class's attributes as those of a module, which Python 3.11 reads several times faster."""
    module = ModuleType(group.__name__)
    vars(module).update((name, value) for name, value in vars(group).items() if name.isupper())
    return cast(Group, module)
