"""A sheet for a person to fill in: written as xlsx or CSV, and read back however it was saved."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cleverdon.core.errors import UsageError, quote
from cleverdon.core.messages import msg
from cleverdon.core.origin import Origin
from cleverdon.core.types import PathLike, TableLike
from cleverdon.formats.cells import Cells
from cleverdon.formats.header import Vocabulary, match
from cleverdon.formats.nested import Nested
from cleverdon.formats.opening import is_path, open_data, read_table
from cleverdon.formats.output_kinds import SHEET
from cleverdon.formats.outputs import csv_text, new_workbook, write_text
from cleverdon.formats.source import Source
from cleverdon.formats.table import InputTable

MAX_ROWS = 1_048_575  # what a spreadsheet holds below its header
_MIN_COLUMN_WIDTH = 12
_MAX_COLUMN_WIDTH = 60


@dataclass(frozen=True)
class FilledSheet:
    """Each row is its number in the file, and the text of each role's cell; "" where the cell or column is absent."""

    origin: Origin
    rows: list[tuple[int, dict[str, str]]]
    headings: dict[str, str] = field(default_factory=dict)  # by role


@dataclass(frozen=True)
class WholeSheet:
    """A table with columns of the user's own. Each row is its line, each role's cell, and each other column's cell."""

    origin: Origin
    roles: list[str]  # those that have a column
    others: list[str]  # the headings of the other columns
    rows: list[tuple[int, dict[str, str], dict[str, str]]]


class Spellings:
    """Gives each name its first spelling, so that case, width, spacing and a full stop do not make a second name."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._first: dict[str, str] = {}
        for name in known:
            self(name)

    def __call__(self, name: str) -> str:
        name = " ".join(name.split())
        return self._first.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip(".。"), name)


def plain_id(cell: str) -> str:
    """A whole number as people and spreadsheets may save it: 3.0 and a full-width 3 are 3."""
    return re.sub(r"^(\d+)\.0$", r"\1", unicodedata.normalize("NFKC", cell))


def write_sheet(
    path: PathLike,
    header: Sequence[str],
    rows: Sequence[Sequence[object]],
    answer: str = "",
    choices: Sequence[str] = (),
) -> None:
    """Write a new file. In xlsx, the column headed `answer` offers `choices` in a drop-down."""
    if len(rows) > MAX_ROWS:
        raise UsageError(
            msg(
                "{path} would have {number:,} rows, and a spreadsheet holds {limit:,}.",
                path=path,
                number=len(rows),
                limit=MAX_ROWS,
            )
        )
    if Path(path).suffix.lower() == ".csv":
        # Without the byte-order mark, Excel takes the file for the system's legacy encoding.
        write_text(path, "\ufeff" + csv_text([header, *rows]), SHEET)
        return
    with new_workbook(path, SHEET) as book:
        sheet = book.add_worksheet()
        text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        sheet.write_row(0, 0, header, book.add_format({"bold": True, "bottom": 1}))
        for at, row in enumerate(rows, 1):
            sheet.write_row(at, 0, row)
        for at, name in enumerate(header):
            longest = max(_MIN_COLUMN_WIDTH, len(name), *(len(str(row[at] or "")) for row in rows[:200]))
            sheet.set_column(at, at, min(longest + 3, _MAX_COLUMN_WIDTH), text)
        if answer:
            column = list(header).index(answer)
            sheet.data_validation(1, column, max(len(rows), 1), column, {"validate": "list", "source": list(choices)})
        sheet.autofilter(0, 0, len(rows), len(header) - 1)
        sheet.freeze_panes(1, 0)


def read_sheet(
    data: TableLike, vocabulary: Vocabulary, required: Sequence[str], encoding: str | None = None
) -> FilledSheet:
    """Read a path or a data frame. Rows and columns may be in any order, and other columns are ignored."""
    table = open_data(data, "sheet", vocabulary, encoding)
    blocks = read_table(table if isinstance(table, InputTable) else data, "sheet", vocabulary, required, encoding)
    names = table.headings if isinstance(table, InputTable) else []
    headings = {role: names[at] for role, at in match(names, vocabulary).items()}
    return FilledSheet(table.origin, text_rows(blocks, list(vocabulary)), headings)


def read_whole(
    data: TableLike,
    name: str,
    vocabulary: Vocabulary,
    required: Sequence[str],
    usual: Vocabulary,
    encoding: str | None = None,
) -> WholeSheet:
    """Read every column. `usual` has the headings that other columns often have, which help to find the header."""
    source = Source(data, encoding) if is_path(data) else data
    table = open_data(source, name, {**vocabulary, **usual})
    if isinstance(table, InputTable) and table.names is None:  # every other heading is the user's own
        table = open_data(source, name, {required[0]: vocabulary[required[0]], "other": ("*",)})
    if isinstance(table, Nested):
        raise table.origin.error(msg("it is not a table with the columns {columns}.", columns=", ".join(vocabulary)))
    columns = table.columns(vocabulary) if table.names else {}
    if missing := [role for role in required if role not in columns]:
        raise table.origin.error(
            msg(
                "no column is headed {heading}. Start with a row of headings, such as {examples}.",
                heading=quote(missing[0]),
                examples=", ".join([*vocabulary, *usual][:4]),
            )
        )
    others: dict[str, str] = {}
    for at, heading in enumerate(table.headings):
        if at in columns.values() or table.is_empty(at):
            continue
        if not heading or heading in others:
            raise table.origin.error(
                msg("column {number} has no heading of its own. Give it one, or remove it.", number=at + 1)
            )
        others[heading] = f"#{at}"
    blocks = table.read({**columns, **{key: int(key[1:]) for key in others.values()}})
    rows = [
        (line, {role: row[role] for role in vocabulary}, {heading: row[key] for heading, key in others.items()})
        for line, row in text_rows(blocks, [*vocabulary, *others.values()])
        if any(row.values())
    ]
    if not rows:
        raise table.origin.error(msg("it has no rows below the headings."))
    table.record_reading({**columns, **{heading: int(key[1:]) for heading, key in others.items()}})
    return WholeSheet(table.origin, list(columns), list(others), rows)


def text_rows(blocks: Sequence[Cells], roles: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """Return each row's line number, and the text of its cell for each role."""
    rows = []
    for cells in blocks:
        columns = {role: cells.texts(role) for role in cells.columns}
        for at, line in enumerate(cells.line.tolist()):
            rows.append((line, {role: columns[role][at].strip() if role in columns else "" for role in roles}))
    return rows
