"""Reading CSV, TSV and other delimited text in blocks."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from operator import itemgetter
from typing import Any

import numpy as np

from cleverdon.core.errors import InputError, library_words
from cleverdon.core.messages import msg
from cleverdon.core.origin import Origin
from cleverdon.core.strings import PADDING, Strings
from cleverdon.formats.cells import Cells
from cleverdon.formats.source import MAX_LINE_BYTES, LineBlock

SEPARATORS = ("\t", ";", ",", "|")

_ARROW_BYTES = 1 << 18
# The two ways in which a cell is kept from being read as a formula or a number: '=text and ="text".
_GUARDED = re.compile(r"""'('*[=+\-@].*)|="(.*)\"""", re.S)


def clean(cell: str) -> str:
    """Strip a cell, and remove the quoting that keeps a spreadsheet from reading it as a formula or a number."""
    cell = cell.strip()
    if cell.startswith(("'", "=")) and (guarded := _GUARDED.fullmatch(cell)):
        return guarded[1] or guarded[2] or ""
    return cell


def _unguarded(cell: str) -> str:
    """As `clean`, for a passage of a document, in which the white space at both ends counts."""
    guarded = _GUARDED.fullmatch(cell)
    return guarded[1] or cell if guarded else cell


def numbered_rows(
    text: str, separator: str, first: int = 1, strict: bool = False, keep_spaces: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that are not empty, each with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    lines = io.StringIO(standardised(text, separator), "\n")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=not keep_spaces, strict=strict)
    line = first
    try:
        for row in reader:
            if "".join(row).strip():
                yield line, row
            line = first + reader.line_num
    except csv.Error as error:
        if strict:
            cause = msg(
                "the row is not valid CSV{detail}. Close each quote, and double any quote inside a cell.",
                detail=library_words(error),
            )
            raise InputError(cause, line=line) from None


def whole_rows(blocks: Iterable[LineBlock], separator: str) -> Iterator[LineBlock]:
    """Join blocks that end inside a quoted cell."""
    held: list[LineBlock] = []
    is_open = False
    for block in blocks:
        held.append(block)
        if b'"' in block.padded:
            is_open = ends_inside_cell(b'"' + block.content if is_open else block.content, separator)
        if not is_open:
            yield _joined(held)
            held = []
    if held:
        yield _joined(held)


def _joined(blocks: list[LineBlock]) -> LineBlock:
    if len(blocks) == 1:
        return blocks[0]
    padded = b"".join([b"\n", *(block.content for block in blocks), PADDING])
    return LineBlock(padded, blocks[0].first, sum(block.count for block in blocks))


def parse(
    lines: LineBlock, origin: Origin, separator: str, width: int, columns: Mapping[str, int], names: Sequence[str] = ()
) -> Cells:
    """Split a block into the wanted columns. numpy or Arrow parses large, regular blocks, and Python the others."""
    split = _parse_with_arrow if b'"' in lines.padded else _split_unquoted
    if len(lines.padded) > _ARROW_BYTES and (fast := split(lines, separator, width, columns)):
        role, at = next(iter(columns.items()))
        has_no_empty_row = any(cells.size.all() for cells in fast.values())
        if has_no_empty_row and all(map(_is_clean, fast.values())) and not (names and _contains(fast[role], names[at])):
            return Cells(origin, fast, lines.numbers, separator)
    # TSV is often written with no quoting at all, so a quote in it need not close its cell.
    strict = separator != "\t"
    text = lines.content.decode()
    # A space at the start of a passage belongs to it, unless the file has one after each separator.
    keep_spaces = "passage" in columns and not text.startswith(" ", text.find(separator) + 1)
    try:
        numbered = list(numbered_rows(text, separator, lines.first, strict, keep_spaces))
    except InputError as error:
        raise origin.error(error.cause, error.line) from None
    if not strict and _ends_in_open_quote(lines.content):
        last = lines.first + lines.count - 1
        origin.reject([(last, msg("a quote in this row is not closed. If the file was cut short, write it again."))])
    kept = []
    for line, row in numbered:
        if len(row) > width and "".join(row[width:]).strip():
            cause = msg(
                "the row has {number} cells where the table has {width} columns. Put quotes round any cell that holds "
                '"{separator}".',
                number=len(row),
                width=width,
                separator=separator,
            )
            origin.reject([(line, cause)])
        elif not strict and any(_contains_whole_rows(cell, width) for cell in row if "\n" in cell):
            origin.reject(
                [(line, msg("a quote in this row runs on over the rows below it. Close or remove the quote."))]
            )
        else:
            kept.append((line, row))
    return cells_of(origin, kept, columns, separator, names)


def _contains(cells: Strings, name: str) -> bool:
    heading = Strings.of([name])
    alike = cells[cells.size == heading.size[0]]
    return bool((alike.hash() == heading.hash()[0]).any())


def _ends_in_open_quote(text: bytes) -> bool:
    cell = text[:-1].rpartition(b"\n")[2].rpartition(b"\t")[2]
    return cell.startswith(b'"') and cell.count(b'"') % 2 == 1 and text.count(b'"') % 2 == 1


def _contains_whole_rows(cell: str, width: int) -> bool:
    return width == 1 or any(line.count("\t") >= width - 1 for line in cell.split("\n")[1:])


def cells_of(
    origin: Origin,
    rows: Sequence[tuple[int, Sequence[Any]]],
    columns: Mapping[str, int],
    separator: str,
    names: Sequence[str] = (),
) -> Cells:
    """Turn numbered rows into columns. Short rows are padded, and repeats of the header are dropped."""
    if names and names[0] in [row[0] for _, row in rows]:
        rows = [(line, row) for line, row in rows if [str(cell).strip() for cell in row] != list(names)]
    cells = [row for _, row in rows]
    shortest = min(map(len, cells), default=0)
    picked = {}
    for role, at in columns.items():
        column = list(map(itemgetter(at), cells)) if at < shortest else [r[at] if at < len(r) else "" for r in cells]
        texts = str in set(map(type, column))
        tidy = _unguarded if role == "passage" else clean
        picked[role] = [tidy(cell) if type(cell) is str else cell for cell in column] if texts else column
    return Cells(origin, picked, np.array([line for line, _ in rows], np.int64), separator)


def _split_unquoted(lines: LineBlock, separator: str, width: int, columns: Mapping[str, int]) -> dict[str, Strings]:
    """Return the columns, as spans of the block, if each line is a full row, and otherwise an empty dict."""
    data = np.frombuffer(lines.padded, np.uint8)
    is_edge = data == ord("\n")
    is_edge |= data == ord(separator)
    edges = np.flatnonzero(is_edge[: -len(PADDING)])
    if len(edges) != lines.count * width + 1 or (data.take(edges[::width]) != ord("\n")).any():
        return {}
    picked = {}
    for role, at in columns.items():
        start, end = edges[at:-1:width] + 1, edges[at + 1 :: width]
        if at == width - 1 and b"\r" in lines.padded:
            end = end - (data.take(end - 1) == ord("\r"))
        picked[role] = Strings(data, start, end - start)
    return picked


def _parse_with_arrow(lines: LineBlock, separator: str, width: int, columns: Mapping[str, int]) -> dict[str, Strings]:
    """Return the columns if each line is a full row, and otherwise an empty dict."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    if lines.padded.count(b'"') % 2 or not is_standard(lines.content, separator):
        return {}
    names = [str(at) for at in range(width)]
    wanted = {names[at]: pa.large_binary() for at in columns.values()}
    with suppress(pa.ArrowInvalid):
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(lines.padded)[1 : -len(PADDING)]),
            arrow_csv.ReadOptions(use_threads=False, column_names=names, block_size=len(lines.padded)),
            arrow_csv.ParseOptions(delimiter=separator),
            arrow_csv.ConvertOptions(include_columns=list(wanted), column_types=wanted),
        )
        if len(table) == lines.count and table.column(0).num_chunks == 1:
            return {role: Strings.from_arrow(table[names[at]].chunk(0)) for role, at in columns.items()}
    return {}


def _is_clean(cells: Strings) -> bool:
    """Return whether no cell is quoted against formulas, or starts or ends with white space."""
    cells = cells if cells.size.all() else cells[cells.size > 0]
    first, last = cells.data.take(cells.start), cells.data.take(cells.start + cells.size - 1)
    if ((first <= 32) | (last <= 32) | (first == ord("'")) | (first == ord("="))).any():
        return False
    return all(text == text.strip() for text in cells[(first > 127) | (last > 127)].tolist())


def is_standard(text: bytes, separator: str) -> bool:
    """Return whether quotes only enclose cells or are doubled inside them. The last cell may still be open."""
    if b'"' not in text:
        return True
    data = np.frombuffer(b"\n" + text + b"\n", np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    is_edge = np.zeros(256, bool)
    is_edge[list(f'\r\n"{separator}'.encode())] = True
    opening, closing = quotes[::2], quotes[1::2]
    return bool(is_edge[data[opening - 1]].all() and is_edge[data[closing + 1]].all())


def ends_inside_cell(text: bytes, separator: str) -> bool:
    if b'"' not in text:
        return False
    if is_standard(text, separator):
        return text.count(b'"') % 2 == 1
    return any(cell.lastgroup == "open" for cell in _quoted_cells(separator).finditer(text.decode()))


def standardised(text: str, separator: str) -> str:
    """Return the text with standard CSV quoting in each cell whose meaning is clear."""

    def enclosed(cell: re.Match[str]) -> str:
        if cell.lastgroup in (None, "open"):
            return cell[0]
        content = cell[cell.lastgroup]
        return '"' + (content if cell.lastgroup == "doubled" else content.replace('"', '""')) + '"'

    return text if is_standard(text.encode(), separator) else _quoted_cells(separator).sub(enclosed, text)


@cache
def _quoted_cells(separator: str) -> re.Pattern[str]:
    mark = re.escape(separator)
    end = rf"(?={mark}|\r?$)"
    if separator == "\t":
        # Programs write TSV with no quoting, so a phrase in quotes may start a longer cell.
        nonstandard = r'(?P<plain>"[^"\t\n]*"[^\t\r\n]+)'
    else:
        # Quepid doubles quotes without enclosing the cell. IEEE Xplore encloses the cell without doubling them.
        nonstandard = rf'(?P<doubled>(?:[^"{mark}\r\n]|"")++){end}|"(?P<inner>(?:(?!{mark}").)*?)"(?={mark}(?! )|\r?$)'
    start = rf'(?<![^{mark}\n])(?=[^"{mark}\n]*+") *+'
    body = r'"(?:[^"]++|"")*+'
    return re.compile(rf'{start}(?:{body}"{end}|{nonstandard}|(?P<open>{body}\Z))', re.M)
