"""How each input was read: its format, and the column or key that was taken for each role."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from operator import attrgetter
from typing import ParamSpec, TypeVar

from cleverdon.core.messages import about, commas, joined, msg

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Reading:
    """How one input was understood."""

    source: str
    format: str
    columns: Mapping[str, str]  # by role
    ignored: tuple[str, ...] = ()

    @property
    def wording(self) -> str:
        """One line, in a form that can be translated. Roles keep the names that options such as --run-columns take."""
        columns = commas(msg("{role} = {heading}", role=role, heading=name) for role, name in self.columns.items())
        ignored = msg("not read: {ignored}", ignored=commas(self.ignored)) if self.ignored else ""
        return about(self.source, joined(msg("{first}; {second}"), filter(None, [self.format, columns, ignored])))

    def __str__(self) -> str:
        return str(self.wording)


_lists: ContextVar[tuple[list[Reading], ...]] = ContextVar("readings", default=())


class collecting:
    """Gives a list that receives each reading that is made inside the `with` block."""

    def __enter__(self) -> list[Reading]:
        readings: list[Reading] = []
        self._token = _lists.set((*_lists.get(), readings))
        return readings

    def __exit__(self, *error: object) -> None:
        _lists.reset(self._token)


def record(reading: Reading) -> None:
    for readings in _lists.get():
        if reading not in readings:
            readings.append(reading)


def with_readings(function: Callable[P, T]) -> Callable[P, T]:
    """Give the function's result the `readings` of its inputs."""

    @wraps(function)
    def collect(*arguments: P.args, **keywords: P.kwargs) -> T:
        with collecting() as readings:
            result = function(*arguments, **keywords)
        object.__setattr__(result, "readings", in_order(readings))
        return result

    return collect


def in_order(readings: Iterable[Reading]) -> list[Reading]:
    """Runs are read on several threads, so the order in which they were recorded may vary."""
    return sorted(readings, key=attrgetter("source"))
