"""Dataclasses that are quick to define, for the modules that every command loads."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def light_dataclass(cls: type[T]) -> type[T]:
    """A dataclass with only `__init__`. It is compared and hashed by identity; only the type checker keeps it frozen.

    Python compiles each method of a dataclass at every start, and a frozen one has six.
    """
    return dataclass(cls, eq=False, repr=False)
