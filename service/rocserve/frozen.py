"""The decorator for the package's immutable dataclasses."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

Class = TypeVar("Class")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[Class]) -> type[Class]:
    """A dataclass that compares by identity, and whose fields the type checker does not let anyone assign.

    `dataclass(frozen=True)` checks that at run time, for which it compiles four methods for each class in place of one.
    That would be a tenth of the command's time, and it makes each instance slower to create.
    """
    return dataclass(eq=False, repr=False)(cls)
