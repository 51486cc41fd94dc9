"""A table of citations as a grid of text cells."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeGuard

from cleverdon.core.classes import light_dataclass
from cleverdon.core.errors import InputError
from cleverdon.core.messages import msg
from cleverdon.core.origin import Origin
from cleverdon.formats.cells import as_list, cell_text, is_collection
from cleverdon.formats.source import Source
from cleverdon.formats.table import InputTable

NESTED = "{...}"  # stands for a cell that holds an object
_MISSING = frozenset("NA N/A n/a #N/A NULL nan NaN NaT <NA> None none - []".split()) | {"[No abstract available]"}
_BINARY = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1")


@light_dataclass
class Grid(InputTable):
    """A whole table as text, so that a column's role can be decided from all its values."""

    texts: Sequence[list[str]] = ()  # by column
    lines: Sequence[int] = ()  # of each row, if the file has them

    @classmethod
    def of(
        cls, origin: Origin, names: list[str], columns: Sequence[Sequence[object]], lines: Sequence[int] = ()
    ) -> Grid:
        texts = [list(map(_text, column)) for column in columns]
        return cls(origin, names, [], lambda columns: [], texts=texts, lines=lines)

    @classmethod
    def of_rows(cls, origin: Origin, rows: Sequence[Sequence[object]], lines: Sequence[int] = ()) -> Grid:
        """The first row is the header."""
        names = [str(name).strip() for name in rows[0]]
        columns = [[row[at] if at < len(row) else "" for row in rows[1:]] for at in range(len(names))]
        return cls.of(origin, names, columns, lines)

    @classmethod
    def of_frame(cls, origin: Origin, frame: Any) -> Grid:
        """A cell that holds a list stays one cell, unlike in a run."""
        if hasattr(frame, "iloc"):
            if any(name is not None and name not in frame.columns for name in frame.index.names):
                frame = frame.reset_index(allow_duplicates=True)
            return cls.of_rows(origin, [frame.columns, *frame.itertuples(index=False)])
        import pyarrow as pa

        table = pa.table(frame.collect() if hasattr(frame, "collect") else frame)
        return cls.of(origin, table.column_names, [column.to_pylist() for column in table.columns])

    @classmethod
    def of_table(cls, table: InputTable) -> Grid:
        blocks = table.read({str(at): at for at in range(table.width)})
        columns = [[cell for cells in blocks for cell in as_list(cells.columns[str(at)])] for at in range(table.width)]
        lines = [line for cells in blocks for line in cells.line.tolist()]
        return cls.of(table.origin, table.names or [""] * table.width, columns, lines)

    def take(self, rows: Sequence[int]) -> Grid:
        texts = [[cells[row] for row in rows] for cells in self.texts]
        return replace(self, texts=texts, lines=self.lines and [self.lines[row] for row in rows])

    def values(self, at: int) -> list[str]:
        return self.texts[at]

    def differ(self, first: int, second: int) -> bool:
        return self.texts[first] != self.texts[second]

    def is_empty(self, at: int) -> bool:
        return not any(self.texts[at])

    def record_reading(self, columns: Mapping[str, int], tool: str = "") -> None:
        """Do nothing: `Export.record_reading` reports it, since some roles have several columns."""

    def error(self, cause: str, row: int) -> InputError:
        if self.lines:
            return self.origin.error(cause, self.lines[row])
        return self.origin.error(msg("in record {number}, {cause}", number=row + 1, cause=cause))


def _text(cell: Any) -> str:
    """The cell as text. A list, or the text that pandas writes for one, is joined with semicolons."""
    if isinstance(cell, str) and cell.startswith(("['", '["')):
        with suppress(ValueError, SyntaxError, TypeError):
            cell = ast.literal_eval(cell)
    if not isinstance(cell, str):
        if isinstance(cell, Mapping):
            return NESTED if cell else ""
        cell = "; ".join(filter(None, map(_text, cell))) if is_collection(cell) else cell_text(cell)
    cell = cell.strip()
    return "" if cell in _MISSING else cell


def is_text(data: object) -> TypeGuard[Source]:
    return isinstance(data, Source) and not data.magic.startswith(_BINARY)
