"""Spans of documents in runs and qrels.

A span is a document id with a fragment, so whatever stores, fuses or compares ids keeps it. `guide#char=120,480`
names the characters from 120 up to 480, as in RFC 5147. `guide#text=...` and `#text=...` name a passage by its text.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cleverdon.core.classes import light_dataclass
from cleverdon.core.rows import Rows
from cleverdon.core.segments import Floats, Ints
from cleverdon.core.strings import Strings

if TYPE_CHECKING:
    from cleverdon.core.run import Piece

BY_OFFSETS = "#char="
BY_TEXT = "#text="
MAX_OFFSET = 2**31 - 1
_DIGITS = 10


class Span(NamedTuple):
    """The characters of `Document.text` from `start` up to, but not including, `end`."""

    doc: str
    start: int
    end: int

    @property
    def id(self) -> str:
        return f"{self.doc}{BY_OFFSETS}{self.start},{self.end}"


@light_dataclass
class SpanPieces:
    """The `pieces` of a table with offsets. Scoring reads `columns`, and so never builds or parses an id."""

    columns: Callable[[], Iterable[Piece]]  # the documents' own ids, with `start` and `end` among the values

    def __call__(self) -> Iterator[Piece]:
        return (partial(lambda piece: with_span_ids(piece()), piece) for piece in self.columns())


def text_id(text: str, doc: str = "") -> str:
    """The id of a passage that is known only by its text, in this document or in any."""
    return f"{doc}{BY_TEXT}{text}"


def parse_span(id: str) -> Span | None:
    """The span that an id names by offsets; None for any other id."""
    doc, mark, offsets = id.rpartition(BY_OFFSETS)
    start, _, end = offsets.partition(",")
    return Span(doc, int(start), int(end)) if mark and start.isdecimal() and end.isdecimal() else None


def document_of(id: str) -> str:
    """The id without its span. Empty for a passage that names no document."""
    if "#" not in id:
        return id
    return span.doc if (span := parse_span(id)) else id.partition(BY_TEXT)[0]


def has_spans(ids: Strings) -> bool:
    """Whether any of these ids names a span."""
    if not (ids.data == ord("#")).any():
        return False
    content = ids.compact().data.tobytes()
    return BY_OFFSETS.encode() in content or BY_TEXT.encode() in content


def span_ids(docs: Strings, start: Floats | Ints, end: Floats | Ints) -> Strings:
    """Ids from columns. Where `start` is NaN, the id is kept as it is."""
    firsts, lasts = (np.nan_to_num(column, nan=-1).astype(np.int64).tolist() for column in (start, end))
    spans = zip(docs.tolist(), firsts, lasts, strict=True)
    return Strings.of([doc if first < 0 else f"{doc}{BY_OFFSETS}{first},{last}" for doc, first, last in spans])


def with_span_ids(rows: Rows) -> Rows:
    """Move the values `start` and `end` into the ids."""
    values = dict(rows.values)
    return replace(rows, docs=span_ids(rows.docs, values.pop("start"), values.pop("end")), values=values)


def with_offsets(rows: Rows) -> Rows:
    """Move the offsets out of the ids, into the values `start` and `end`. They are NaN for an id that has none."""
    if "start" in rows.values:
        return rows
    ids = rows.docs
    stop = ids.start + ids.size
    end, comma = _number_before(ids, stop)
    start, equals = _number_before(ids, np.maximum(comma - 1, ids.start))
    size = equals - ids.start - len(BY_OFFSETS)
    mark = Strings(ids.data, ids.start + np.maximum(size, 0), np.full(len(ids), len(BY_OFFSETS)))
    named = (size > 0) & (equals < comma - 1) & (comma < stop) & (ids.data[comma - 1] == ord(","))
    named &= mark.words(1)[:, 0] == Strings.of([BY_OFFSETS]).words(1)[0, 0]
    offsets = {"start": np.where(named, start, np.nan), "end": np.where(named, end, np.nan)}
    docs = Strings(ids.data, ids.start, np.where(named, size, ids.size))
    return replace(rows, docs=docs, values={**rows.values, **offsets})


def _number_before(ids: Strings, stop: Ints) -> tuple[Ints, Ints]:
    """The number whose digits end at `stop` in the buffer, and the position of its first digit."""
    number = np.zeros(len(stop), np.int64)
    first = stop.copy()
    reading = np.ones(len(stop), bool)
    for place in range(_DIGITS):
        digit = ids.data[first - 1] - np.uint8(ord("0"))
        reading &= (digit < 10) & (first > ids.start)
        if not reading.any():
            break
        number += (digit * reading).astype(np.int64) * 10**place
        first -= reading
    return number, first
