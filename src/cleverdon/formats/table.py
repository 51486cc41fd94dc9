"""Opening text files, data frames and columns in memory as tables that are read in blocks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any

import numpy as np

from cleverdon.core.classes import light_dataclass
from cleverdon.core.messages import msg
from cleverdon.core.origin import Origin
from cleverdon.core.run import BLOCK_ROWS
from cleverdon.formats import delimited, spaced
from cleverdon.formats.cells import ArrowArray, Cells, Column, as_list, cell_text
from cleverdon.formats.columns import Schema, assign
from cleverdon.formats.header import Vocabulary
from cleverdon.formats.sniffing import (
    TITLE_ROWS,
    NumberedRows,
    check_last_line,
    find_header,
    mixes_blanks,
    separator_without_header,
    title_rows,
    usual_width,
    without_empty_tail,
)
from cleverdon.formats.source import Source

SAMPLE_ROWS = 300
# If `Source.head` is longer than this, the file may go on, so the last line of the head may be cut.
_LONG_HEAD_CHARACTERS = 30_000

Blocks = Iterable[Callable[[], Cells]]


@light_dataclass
class InputTable:
    """An opened table. `blocks` takes the position of each role's column, and reads those columns lazily."""

    origin: Origin
    names: list[str] | None  # the header, if there is one
    sample: list[list[str]]  # the first rows below the header
    blocks: Callable[[Mapping[str, int]], Blocks]
    is_file: bool = True
    top: Callable[[int], list[Any]] | None = None  # the first cells of a column, where they are not text
    tool: str = ""  # the tool that wrote the data, if the data was converted to a table

    @cached_property
    def width(self) -> int:
        return len(self.names) if self.names is not None else usual_width(self.sample)

    @property
    def headings(self) -> list[str]:
        """The cells of the header; empty if there is none."""
        return self.names or []

    def columns(self, vocabulary: Vocabulary) -> dict[str, int]:
        """Return the position of each role that the header names, for a table with no known layouts or option."""
        return assign(self, Schema("", vocabulary))

    def first_cells(self, at: int) -> list[Any]:
        """Return the first cells of a column as Python values."""
        if self.top is not None:
            return self.top(at)
        if self.sample:
            return [row[at] if at < len(row) else "" for row in self.sample]
        cells: list[Any] = []
        for block in self.blocks({"cell": at}):
            cells += as_list(block().columns["cell"][: SAMPLE_ROWS - len(cells)])
            if len(cells) == SAMPLE_ROWS:
                break
        return cells

    def values(self, at: int) -> list[str]:
        """Return the first cells of a column as text."""
        return [_text(cell) for cell in self.first_cells(at)]

    def differ(self, first: int, second: int) -> bool:
        """Return whether two columns differ in any row."""
        return self.values(first) != self.values(second) or any(a != b for a, b in self.scan(first, second))

    def is_empty(self, at: int) -> bool:
        return not any(self.values(at)) and not any(any(texts) for (texts,) in self.scan(at))

    def scan(self, *positions: int) -> Iterator[list[list[str]]]:
        """Yield whole columns as text, block by block."""
        for block in self.blocks({str(at): at for at in positions}):
            cells = block()
            yield [list(map(_text, as_list(cells.columns[str(at)]))) for at in positions]

    def record_reading(self, columns: Mapping[str, int], tool: str = "") -> None:
        """Record which column was read as which role, so that results can show it."""
        names = [
            name or msg("column {number}", number=at + 1) for at, name in enumerate(self.names or [""] * self.width)
        ]
        ignored = [name for at, name in enumerate(names) if at not in columns.values()]
        self.origin.record_reading(tool or self.tool, {role: names[at] for role, at in columns.items()}, ignored)

    def read(self, columns: Mapping[str, int]) -> list[Cells]:
        return [block() for block in self.blocks(columns)]


def _text(cell: object) -> str:
    return "" if isinstance(cell, float) and cell != cell else cell_text(cell)


def text_table(source: Source, vocabulary: Vocabulary) -> InputTable:
    """Open a text file as a table, detecting its separator, its header and any title."""
    head = source.head
    if len(head) > _LONG_HEAD_CHARACTERS:
        head = head[: head.rfind("\n") + 1] or head
    lines = enumerate(head.split("\n"), 1)
    by_space = list(islice(((n, fields) for n, line in lines if (fields := spaced.split(line))), SAMPLE_ROWS))
    splits: dict[str, NumberedRows] = {
        separator: list(islice(delimited.numbered_rows(head, separator), SAMPLE_ROWS))
        for separator in delimited.SEPARATORS
        if separator in head
    }
    splits[" "] = by_space
    if "\t" not in splits:
        # One column, whose name or ids may hold spaces.
        splits["\t"] = list(islice(delimited.numbered_rows(head, "\t"), TITLE_ROWS + 2))

    separator, header_row = find_header(splits, vocabulary) or (separator_without_header(splits), None)
    rows = splits[separator]
    names = None
    start = 1  # the line on which the data starts
    if header_row is not None:
        line, cells = rows[header_row]
        names = [cell.strip() for cell in cells]
        start = line + 1 + "".join(cells).count("\n")
        skipped = header_row + 1
    elif skipped := title_rows(rows, source.origin):
        start = rows[skipped][0]
        source.origin.warn(msg("the text above line {line} was taken for a title.", line=start))
    sample = [] if separator == " " else [[cell.strip() for cell in row] for _, row in rows[skipped:]]
    if separator == " " or (separator == "\t" and names and mixes_blanks(names, sample)):
        return _spaced_table(source, names, [row for n, row in by_space if n >= start], start)

    if names is None:
        sample = without_empty_tail(sample)
    width = len(names) if names else usual_width(sample)

    def blocks(columns: Mapping[str, int]) -> Blocks:
        for block in delimited.whole_rows(source.blocks(start), separator):
            if block.unended:
                for _, row in delimited.numbered_rows(block.content.decode(), separator):
                    check_last_line(source.origin, block.first, row, sample, columns)
            yield partial(delimited.parse, block, source.origin, separator, width, columns, names or ())

    return InputTable(source.origin, names, sample, blocks)


def column_table(
    origin: Origin,
    names: list[str],
    batches: Callable[[list[int]], Iterable[Sequence[Column]]],
    top: Callable[[int], list[Any]] | None = None,
) -> InputTable:
    """Open a table that is stored by column. `batches` yields slices of the columns at the given positions."""

    def blocks(columns: Mapping[str, int]) -> Blocks:
        row = 1
        for batch in batches(list(columns.values())):
            line = np.arange(row, row + len(batch[0]))
            yield partial(Cells, origin, dict(zip(columns, batch, strict=True)), line, "\t")
            row += len(line)

    return InputTable(origin, names, [], blocks, is_file=False, top=top and cache(top))


def _spaced_table(source: Source, names: list[str] | None, rows: list[list[str]], start: int) -> InputTable:
    width = usual_width([row for row in rows if not row[0].startswith("#")] or [r for r in rows if r[0].strip("#")])
    model: list[str] = min((row for row in rows if len(row) == width), key=lambda row: row[0][0] == "#", default=[])
    shape = spaced.RecordShape(model, open_ended=width >= 6 and names is None)
    if names and model and len(names) != width:
        shape = spaced.RecordShape(names)
    sample = [row for row in rows if not shape.is_comment(row)]

    def blocks(columns: Mapping[str, int]) -> Blocks:
        for block in source.blocks(start):
            if block.unended and len(row := spaced.split(block.content.decode())) == width:
                check_last_line(source.origin, block.first, row, sample, columns)
            yield partial(spaced.parse, block, source.origin, shape, columns)

    return InputTable(source.origin, names, sample, blocks)


def is_frame(data: object) -> bool:
    """Return whether the data is a pandas, polars or Arrow table, without importing those libraries."""
    kind = type(data).__name__
    return kind in ("DataFrame", "LazyFrame") or (hasattr(data, "__arrow_c_stream__") and kind != "Series")


def frame_table(frame: Any, origin: Origin) -> InputTable:
    origin.unit = "row"
    if hasattr(frame, "iloc"):
        return _pandas_table(frame, origin)
    import pyarrow as pa

    table = pa.table(frame.collect() if type(frame).__name__ == "LazyFrame" else frame)

    def batches(columns: list[int]) -> Iterator[Sequence[Column]]:
        starts = range(0, len(table), BLOCK_ROWS)
        return ([one_chunk(table.column(at).slice(start, BLOCK_ROWS)) for at in columns] for start in starts)

    return column_table(origin, table.column_names, batches, lambda at: table.column(at)[:SAMPLE_ROWS].to_pylist())


def _pandas_table(frame: Any, origin: Origin) -> InputTable:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)

    def batches(columns: list[int]) -> Iterator[Sequence[Column]]:
        blocks = (frame.iloc[start : start + BLOCK_ROWS] for start in range(0, len(frame), BLOCK_ROWS))
        return ([_pandas_column(block.iloc[:, at]) for at in columns] for block in blocks)

    def top(at: int) -> list[Any]:
        return as_list(_pandas_column(frame.iloc[:SAMPLE_ROWS, at]))

    return column_table(origin, [str(name) for name in frame.columns], batches, top)


def _pandas_column(series: Any) -> Column:
    if type(series.dtype).__module__.startswith("numpy"):
        values = series.to_numpy()
        if not isinstance(next((value for value in values if value is not None), None), list | tuple | np.ndarray):
            return values
    import pyarrow as pa

    try:
        return one_chunk(pa.array(series))
    except (pa.ArrowException, TypeError, OverflowError):  # sparse, or of mixed types
        return series.to_numpy(object)


def one_chunk(column: ArrowArray) -> ArrowArray:
    if not hasattr(column, "chunks"):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
