"""Lines whose fields are separated by spaces and tabs, as in TREC's files, split without a Python loop."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from cleverdon.core.classes import light_dataclass
from cleverdon.core.messages import msg, plural
from cleverdon.core.origin import Origin
from cleverdon.core.segments import Flags, Ints
from cleverdon.core.strings import SLACK, Strings
from cleverdon.formats.cells import Cells
from cleverdon.formats.numbers import is_number
from cleverdon.formats.source import LineBlock

_TAB, _NEWLINE, _RETURN, _SPACE = b"\t\n\r "
_TREC_RUN_FIELDS = 6
_FIELD = re.compile(r"[^ \t\r\n]+")


def split(line: str) -> list[str]:
    return _FIELD.findall(line)


@light_dataclass
class RecordShape:
    """Describes the lines of a file: `model` is a typical one, and `open_ended` allows extra fields."""

    model: list[str]
    open_ended: bool = False

    def is_comment(self, fields: list[str]) -> bool:
        """Return whether a line is a comment. One that looks like a record is not, even if it starts with `#`."""
        if not fields[0].startswith("#"):
            return False
        if fields[0].strip("#") == "" or len(fields) != len(self.model):
            return True
        return any(is_number(a) and not is_number(b) for a, b in zip(self.model[1:], fields[1:], strict=True))


def parse(lines: LineBlock, origin: Origin, shape: RecordShape, columns: Mapping[str, int]) -> Cells:
    """Split a block into the wanted columns, by the fastest of three methods that its lines allow."""
    data = np.frombuffer(lines.padded, np.uint8)
    width = len(shape.model)

    def cells(starts: Callable[[int], Ints], ends: Callable[[int], Ints], line: Ints) -> Cells:
        def column(at: int) -> Strings:
            return Strings(data, start := starts(at), ends(at) - start)

        return Cells(origin, {role: column(at) for role, at in columns.items()}, line)

    if (blanks := _single_blanks(lines, width)) is not None:
        return cells(lambda at: blanks[at:-1:width] + 1, lambda at: blanks[at + 1 :: width], lines.numbers)

    edges = _edges(data[:-SLACK], lines.count + 1)
    if _is_regular(data, edges, lines.count, width):
        table = edges.reshape(-1, 2 * width)
        return cells(lambda at: table[:, 2 * at].copy(), lambda at: table[:, 2 * at + 1], lines.numbers)

    first, line = _valid_records(lines, origin, shape, edges, max(columns.values()) + 1)
    return cells(lambda at: edges[first + 2 * at], lambda at: edges[first + 2 * at + 1], line)


def _single_blanks(lines: LineBlock, width: int) -> Ints | None:
    """Return the positions of the blanks if each line is a record with single blanks, and otherwise None."""
    text = np.frombuffer(lines.padded, np.uint8)[:-SLACK]
    blank = text <= _SPACE
    if (blank[1:] & blank[:-1]).any() or len(blanks := blank.nonzero()[0]) != width * lines.count + 1:
        return None
    marks = text.take(blanks)
    if marks[1:width].tobytes().strip(b" \t") or (marks[width:] != marks[:-width]).any():
        return None
    return None if b"#" in lines.padded and (text[blanks[:-1:width] + 1] == ord("#")).any() else blanks


def _edges(text: NDArray[np.uint8], newlines: int) -> Ints:
    """Return the start and the end of each field, alternately. The text must start and end with a newline."""
    blank = _blanks(text, newlines)
    changed = np.empty(len(text), bool)
    changed[0] = False
    np.not_equal(blank[1:], blank[:-1], out=changed[1:])
    return np.flatnonzero(changed)


def _blanks(text: NDArray[np.uint8], newlines: int) -> Flags:
    """Mark space, tab, CR and LF. Other control characters belong to ids; without any, one comparison does it."""
    others = np.count_nonzero(text < _SPACE) - newlines
    for byte in (_TAB, _RETURN):
        if others:
            others -= np.count_nonzero(text == byte)
    return (text == _SPACE) | (text == _TAB) | (text == _NEWLINE) | (text == _RETURN) if others else text <= _SPACE


def _is_regular(data: NDArray[np.uint8], edges: Ints, lines: int, width: int) -> bool:
    """Return whether every line has `width` fields and none is a comment."""
    if len(edges) != 2 * width * lines:
        return False
    starts = edges[:: 2 * width]
    if (data[starts] == ord("#")).any():
        return False
    return bool((data[starts - 1] == _NEWLINE).all() or (data[edges[2 * width - 1 :: 2 * width]] == _NEWLINE).all())


def _valid_records(lines: LineBlock, origin: Origin, shape: RecordShape, edges: Ints, needed: int) -> tuple[Ints, Ints]:
    """Return the index of the first edge, and the line number, of each valid record. Reject the others."""
    data = np.frombuffer(lines.padded, np.uint8)
    newline = np.flatnonzero(data == _NEWLINE)
    begin = np.searchsorted(edges, newline, "right")
    width = np.diff(begin) // 2
    filled = np.flatnonzero(width > 0)

    def fields(line: int) -> list[str]:
        return split(lines.padded[newline[line] : newline[line + 1]].decode())

    hashed = filled[data[edges[begin[filled]]] == ord("#")]
    width[[line for line in hashed if shape.is_comment(fields(line))]] = 0

    expected = len(shape.model)
    least = max(needed, min(expected, _TREC_RUN_FIELDS)) if shape.open_ended else expected
    odd = np.flatnonzero((width > 0) & (width != expected))
    faulty = []
    for line in odd.tolist():
        cause = _line_error(fields(line), shape, least)
        if cause:
            origin.reject([(lines.first + line, cause)])
            faulty.append(line)
    width[faulty] = 0
    kept = np.flatnonzero(width > 0)
    return begin[kept], kept + lines.first


def _line_error(fields: list[str], shape: RecordShape, least: int) -> str:
    """Return what is wrong with a line that has an unusual number of fields, or "" if it is allowed."""
    if len(fields) < least:
        cause = msg("{found}. If the file was cut short, write it again; if this is a note, start it with #.")
    elif not shape.open_ended:
        cause = msg("{found}. An id cannot hold a space here: remove it, or use CSV. Start a note with #.")
    elif len(fields) >= 11 and shape.model[1] in fields[6:8]:
        cause = msg("{found}, and looks like two lines run together. Put a line break between them.")
    elif len(fields) > len(shape.model) and is_number(fields[5]) and fields[-1] == shape.model[-1] != fields[5]:
        cause = msg("{found}, so an id seems to hold a space. Remove it, or use CSV.")
    else:
        return ""
    found = plural(
        "the line has {count} field where the others have {usual}",
        "the line has {count} fields where the others have {usual}",
        len(fields),
        usual=len(shape.model),
    )
    return msg(cause, found=found)
