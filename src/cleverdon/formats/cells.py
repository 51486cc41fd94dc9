"""A block of a table, whatever it was read from, and its checked conversion to ids and numbers."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Iterable, Mapping
from dataclasses import field, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cleverdon.core.classes import light_dataclass
from cleverdon.core.errors import quote, role_name
from cleverdon.core.messages import msg, sentences
from cleverdon.core.origin import Origin
from cleverdon.core.qrels import BaseQrels
from cleverdon.core.rows import MAX_ID_BYTES
from cleverdon.core.run import BaseRun
from cleverdon.core.segments import Flags, Floats, Ints, segment_of
from cleverdon.core.strings import Strings
from cleverdon.formats.numbers import comma_numbers, is_number, may_be_thousands, plain_numbers, typed_numbers

if TYPE_CHECKING:
    import pyarrow

# Spreadsheets keep 15 digits, so a longer id that was stored as a number has lost some.
_EXACT_FLOAT = 1e15
_EXACT_FLOAT32 = 2.0**24
# From this many integer ids on, Arrow turns them into text faster than Python does.
_ARROW_ROWS = 20_000
_SAMPLE_CELLS = 100

ArrowArray: TypeAlias = "pyarrow.Array"
# `Strings`, a list of Python values, a numpy array or an Arrow array. Arrow is imported only when needed, so the
# four are told apart by their attributes, which a type checker cannot follow.
Column: TypeAlias = Any


@light_dataclass
class Cells:
    """A block of rows, as one column for each role.

    Bad cells are reported to `origin`. If it collects errors and does not raise them, `faulty` lists their rows.
    """

    origin: Origin
    columns: Mapping[str, Column]
    line: Ints
    # "" for a program's output, where only plain numbers count; otherwise the table's separator.
    separator: str = ""
    # For nested data: the topic column has one entry per segment of rows.
    bounds: Ints | None = None
    faulty: list[Ints] = field(default_factory=list)

    def texts(self, role: str) -> list[str]:
        """Return a column as Python strings. Empty cells are allowed."""
        column = self.columns[role]
        if isinstance(column, Strings):
            return column.tolist()
        return [cell_text(value) for value in as_list(column)]

    def ids(self, role: str, label: str = "") -> Strings:
        """Return a column as ids, rejecting empty, inexact and overlong ones. `label` names them in messages."""
        ids = as_strings(self.columns[role])
        if len(ids) and (not ids.size.all() or ids.longest() > MAX_ID_BYTES):

            def cause(row: int) -> str:
                name = role_name(label or role)
                if ids.size[row]:
                    return msg(
                        "the {role} id is longer than the limit of {limit:,} bytes.", role=name, limit=MAX_ID_BYTES
                    )
                if (shown := self.text(role, row)) in ("", "None", "nan", "<NA>"):
                    return msg("the {role} id is empty. Fill it in, or remove the row.", role=name)
                return msg(
                    "the {role} id is {shown}, which is not exact. Store ids as text.", role=name, shown=quote(shown)
                )

            bad = (ids.size == 0) | (ids.size > MAX_ID_BYTES)
            if role == "topic" and self.bounds is not None:
                raise self.origin.error(cause(int(bad.argmax())))
            self.reject(bad, cause)
            ids = Strings(ids.data, ids.start, np.where(bad, 0, ids.size))
        return ids

    def floats(self, role: str) -> Floats:
        """Return a column as numbers, with NaN for each cell that is not one."""
        column = self.columns[role]
        if (numbers := _as_floats(column)) is not None:
            return numbers
        texts = column if isinstance(column, Strings) else Strings.of(self.texts(role))
        if self.separator == ";" and (doubtful := self._thousands_in_doubt(role, texts)) is not None:
            return np.where(doubtful, np.nan, typed_numbers(texts, comma_is_usual=True))
        if self.separator and (numbers := comma_numbers(texts, self.separator == ";")) is not None:
            return numbers
        numbers = plain_numbers(texts)
        if self.separator and np.isnan(numbers).any():
            return typed_numbers(texts, comma_is_usual=self.separator == ";")
        return numbers

    def numbers(self, role: str, infinite: bool = False, values: Floats | None = None, hint: str = "") -> Floats:
        """Return a column as numbers, rejecting each cell that is not one."""
        values = self.floats(role) if values is None else values

        def cause(row: int) -> str:
            shown = self.text(role, row)
            name = role_name(role)
            if not shown:
                return msg("the {role} is empty. Fill it in, or remove the row.", role=name)
            if np.isinf(values[row]):
                return msg(
                    "the {role} is {shown}, which is not finite. Correct or remove it.", role=name, shown=quote(shown)
                )
            if is_number(shown):
                return msg(
                    "the {role} is {shown}, where the mark may be a decimal or a thousands separator. Write numbers "
                    "with a decimal point and no thousands separator.",
                    role=name,
                    shown=quote(shown),
                )
            return sentences(
                msg("the {role} is {shown}, which is not a number.", role=name, shown=quote(shown)),
                hint or msg("Correct or remove it."),
            )

        self.reject(np.isnan(values) if infinite else ~np.isfinite(values), cause)
        return values

    def reject(self, bad: Flags, cause: Callable[[int], str]) -> None:
        """Report the rows marked in `bad`. `cause` gives the message for a row."""
        if bad.any():
            rows = np.flatnonzero(bad)
            self.origin.reject((self.line[row], self._located(row, cause(row))) for row in map(int, rows))
            self.faulty.append(rows)

    def _thousands_in_doubt(self, role: str, cells: Strings) -> Flags | None:
        """Mark cells such as 1.200 that could mean 1200, in a table separated by semicolons.

        Return None if the table leaves no doubt.
        """
        head = cells[:_SAMPLE_CELLS].tolist()
        marked = [text for text in head if "." in text or "," in text]
        if not marked or not all(map(may_be_thousands, marked)):
            return None
        beside = replace(self, columns={other: column[:_SAMPLE_CELLS] for other, column in self.columns.items()})
        others = " ".join(text for r in self.columns if r not in (role, "topic", "doc") for text in beside.texts(r))
        decimal_marks = set(re.findall(r"\d([.,])\d{1,2}(?![\d.,])", others))
        mark = marked[0][-4]  # before the last three digits
        alone = mark == "." and (len(marked) < len(head) or len(head) == 1)
        if mark in decimal_marks or not (decimal_marks or alone):
            return None
        return np.array([may_be_thousands(text) for text in cells.tolist()])

    def _located(self, row: int, cause: str) -> str:
        """Return the start of a message that names the topic and document, for data that has no line numbers."""
        if self.bounds is None:
            return cause
        topic = self.text("topic", int(segment_of(self.bounds, np.array([row]))[0]))
        return msg(
            "in topic {topic}, at document {doc}, {cause}",
            topic=quote(topic),
            doc=quote(self.text("doc", row)),
            cause=cause,
        )

    def text(self, role: str, row: int) -> str:
        """Return one cell as a message shows it."""
        column = self.columns[role]
        if isinstance(column, Strings):
            return column.text(row)
        return str(as_list(column[row : row + 1])[0])


def cell_text(value: object) -> str:
    """Return a value as a spreadsheet shows it: 7.0 becomes "7"."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < _EXACT_FLOAT else str(value)
    return "" if value is None else str(value)


def as_strings(column: Column) -> Strings:
    """Return ids as text. A value that cannot be an exact id becomes the empty string."""
    if isinstance(column, Strings):
        return column
    if isinstance(column, list) and column and type(column[0]) is float and set(map(type, column)) == {float}:
        column = np.array(column)
    if isinstance(column, np.ndarray) and column.dtype == np.float64 and (np.abs(column) < _EXACT_FLOAT).all():
        column = column.astype(np.int64) if (column == np.trunc(column)).all() else column
    if isinstance(column, np.ndarray) and column.dtype.kind in "iu" and len(column) > _ARROW_ROWS:
        column = arrow_numbers(column)
    if hasattr(column, "buffers"):
        import pyarrow as pa

        if pa.types.is_dictionary(column.type):
            column = _decoded(column)
        if not column.null_count and (pa.types.is_integer(column.type) or "string" in str(column.type)[:12]):
            return Strings.from_arrow(column.cast(pa.large_string()))
    type_name = str(getattr(column, "dtype", getattr(column, "type", "")))
    exact = _EXACT_FLOAT32 if type_name in ("float32", "float") else _EXACT_FLOAT
    values = as_list(column)
    try:
        return Strings.of(values)
    except TypeError:
        if set(map(type, values)) == {int}:
            return Strings.of(list(map(str, values)))
        return Strings.of([_id_text(value, exact) for value in values])


def _decoded(column: ArrowArray) -> ArrowArray:
    """Return the values of a dictionary-encoded array."""
    values = column.dictionary
    return (values.cast("large_string") if "string" in str(values.type) else values).take(column.indices)


def arrow_numbers(numbers: NDArray[Any]) -> ArrowArray:
    """Wrap a numpy array for Arrow. Arrow's own conversion would import pandas."""
    import pyarrow as pa

    numbers = np.ascontiguousarray(numbers, numbers.dtype.newbyteorder("="))
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, pa.py_buffer(numbers)])


def _id_text(value: Any, exact: float) -> str:
    if isinstance(value, str):
        return value
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, float):
        return cell_text(value) if abs(value) < exact else ""
    return str(value) if type(value).__name__ in ("int", "UUID", "Decimal") else ""


def as_list(column: Column) -> list[Any]:
    if isinstance(column, list):
        return column
    return column.to_pylist() if hasattr(column, "to_pylist") else column.tolist()


def fields_of(record: object) -> Mapping[str, Any] | None:
    """Return the fields of a dict or a named tuple, or None for any other value."""
    if isinstance(record, Mapping):
        return record
    return record._asdict() if hasattr(record, "_asdict") else None


def is_collection(value: object) -> bool:
    """Return whether a value is a list or the like. A `Run` or `Qrels` is not: iterating over it gives topic ids."""
    return (
        isinstance(value, Iterable)
        and not isinstance(value, str | bytes | BaseRun | BaseQrels)
        and getattr(value, "ndim", 1) > 0
    )


def take_rows(column: Column, rows: Ints) -> Column:
    if isinstance(column, list):
        return [column[row] for row in rows.tolist()]
    if not hasattr(column, "buffers"):
        return column[rows]
    # Arrow cannot `take` from the string views that polars gives.
    if "string_view" in str(column.type):
        return (
            take_rows(column.to_pylist(), rows)
            if column.type.num_fields
            else take_rows(column.cast("large_string"), rows)
        )
    return column.take(arrow_numbers(rows))


def _as_floats(column: Column) -> Floats | None:
    """Return a numeric column as float64, or None if the column is not numeric."""
    if isinstance(column, Strings):
        return None
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        return column.astype(np.float64, copy=False)
    if hasattr(column, "buffers") and not column.null_count and len(column):
        import pyarrow as pa

        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            column = column.cast(pa.float64(), safe=False)
            return np.frombuffer(column.buffers()[1], np.float64, len(column), 8 * column.offset)
    try:
        return np.frombuffer(struct.pack(f"{len(column)}d", *as_list(column)))
    except (struct.error, OverflowError):
        return None
