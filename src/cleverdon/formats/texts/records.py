"""Documents or topics with named columns or keys: tables, JSON, JSON Lines and Python objects."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from cleverdon.core.errors import quote
from cleverdon.core.messages import msg
from cleverdon.core.origin import Origin
from cleverdon.formats import jsonfile
from cleverdon.formats.cells import as_list, cell_text
from cleverdon.formats.columns import Schema, assign
from cleverdon.formats.header import match
from cleverdon.formats.opening import open_data
from cleverdon.formats.records import in_batches, record_table
from cleverdon.formats.registry import format_of
from cleverdon.formats.source import Source
from cleverdon.formats.table import SAMPLE_ROWS, InputTable, is_frame
from cleverdon.formats.texts import TextEntry

_NUMBERED = re.compile(r"\s*\"?([\w-]{0,60}\d[\w-]{0,60})\"?(?:[,;:|)]|\.?\s)\s*(.*)")
_QUOTED = re.compile(r'"([^"]*(?:""[^"]*)*)"')


class NoIds(Exception):
    """No column or key is known as the id. The argument lists those that there are."""


def is_binary(source: Source) -> bool:
    return format_of(source.magic) is not None


def read(data: Any, origin: Origin, ids: Schema, text: str) -> Iterator[TextEntry]:
    """Read documents or topics. `ids` has one role, `id`. `text` is the field name for a record's only value."""
    if isinstance(data, Source) and not is_binary(data):
        if jsonfile.looks_like_json(data.head):
            return _json(data, ids, text)
        if "\t" in data.head.lstrip().partition("\n")[0] and (rows := _plain_tabs(data)):
            return _tabbed(rows, origin, ids, text)
    if not isinstance(data, Source) and not is_frame(data):
        origin.unit = "record"
        return _objects(data, origin, ids, text)
    table = open_data(data, origin.name, ids.vocabulary)
    assert isinstance(table, InputTable)
    if table.names is None and isinstance(data, Source) and not is_binary(data):
        return _numbered_lines(data, text)
    return _table(table, ids, text)


@lru_cache(1024)
def field_name(name: object) -> str:
    return "_".join(str(name).casefold().split())


def _table(table: InputTable, ids: Schema, text: str) -> Iterator[TextEntry]:
    if table.names is None and table.sample and (table.width != 2 or not re.search(r"\d", table.sample[0][0])):
        raise NoIds(table.sample[0])
    names = table.names or ["id", text]
    at = assign(table, ids).get("id") if table.names else 0
    if at is None:
        raise NoIds(names)
    for cells in table.read({str(column): column for column in range(len(names))}) if table.width else ():
        columns = [as_list(cells.columns[str(column)]) for column in range(len(names)) if column != at]
        others = [name for column, name in enumerate(names) if column != at]
        own_ids = cells.ids(str(at), msg("record")).tolist()
        for line, id, *row in zip(cells.line.tolist(), own_ids, *columns, strict=True):
            yield TextEntry(line, id, _flat(zip(others, row, strict=True)))


def _plain_tabs(source: Source) -> list[tuple[int, list[str]]]:
    """Split TSV that has no quoting. Return no rows if a cell spans lines or there is a title."""
    lines = enumerate(source.text().split("\n"), 1)
    rows = [(number, line.rstrip("\r").split("\t")) for number, line in lines if line.strip()]
    quoted = (cell for _, row in rows for cell in (row[0], row[-1]) if cell.startswith('"'))
    broken = any(cell.count('"') % 2 for cell in quoted) and len({len(row) for _, row in rows}) > 1
    titled = not rows[0][1][1].strip() and not re.fullmatch(r"\S*\d\S*", rows[0][1][0])  # or else an empty document
    return [] if broken or titled else rows


def _tabbed(rows: list[tuple[int, list[str]]], origin: Origin, ids: Schema, text: str) -> Iterator[TextEntry]:
    first = rows[0][1]
    named = (dict(zip(first, row, strict=False)) for _, row in rows[1:] or rows)
    key = _id_key(named, origin, ids) if match(first, ids.vocabulary) else None
    at = None if key is None else first.index(key)
    if at is None and len(rows) > 1 and not re.search(r"\d", first[0]) and re.search(r"\d", rows[1][1][0]):
        raise NoIds(first)
    for line, row in rows if at is None else rows[1:]:
        if len(row) == 1 < len(first) or (at is not None and "".join(row[len(first) :]).strip()):
            cause = msg(
                "the row has {cells} tab-separated cells where the first has {expected}. Correct it.",
                cells=len(row),
                expected=len(first),
            )
            raise origin.error(cause, line)
        all_quoted = row[at or 0].startswith('"') if len(row) > (at or 0) else False
        row = [_unquoted(cell, all_quoted) for cell in row]
        if at is None:
            yield TextEntry(line, row[0].strip(' "'), {text: row[1:]})
        else:
            values = [(name, cell) for column, (name, cell) in enumerate(zip(first, row, strict=False)) if column != at]
            yield TextEntry(line, "".join(row[at : at + 1]).strip(' "'), _flat(values))


def _numbered_lines(source: Source, text: str) -> Iterator[TextEntry]:
    """Read lines such as `12,cool roofs` or `12: cool roofs`."""
    lines = [(number, line) for number, line in enumerate(source.text().split("\n"), 1) if line.strip(" \r\t,;")]
    found = [_NUMBERED.fullmatch(line.rstrip()) for _, line in lines]
    if lines and (not found[0] or sum(map(bool, found)) * 2 <= len(found)):
        raise NoIds(re.split("[,;|\t]", lines[0][1].strip()))
    for (number, _), parts in zip(lines, found, strict=True):
        if not parts:
            raise source.origin.error(msg("the line does not start with an id, as the others do. Give it one."), number)
        separator = parts[0][parts.start(2) - 1 : parts.start(2)]
        as_csv = parts[0].startswith('"') or (separator in (",", ";") and separator in parts[2])
        yield TextEntry(number, parts[1], {text: _unquoted(parts[2], as_csv)})


def _unquoted(cell: str, all_quoted: bool) -> str:
    """Remove CSV quotes. Quotes round a cell mark a phrase, unless inner ones are doubled or the id has them too."""
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted and (all_quoted or '""' in quoted[1]) else cell


def _json(source: Source, ids: Schema, text: str) -> Iterator[TextEntry]:
    source.origin.excerpt = lambda line: ""
    if not jsonfile.is_json_lines(source.head):
        try:
            data = jsonfile.read_json(source)
        except jsonfile.MoreThanOneValue:
            pass
        else:
            source.origin.unit = "record"
            yield from _objects(data, source.origin, ids, text)
            return
    for lines, records in jsonfile.read_json_lines(source):
        yield from _records(zip(lines, records, strict=True), source.origin, ids, text)


def _objects(data: Any, origin: Origin, ids: Schema, text: str) -> Iterator[TextEntry]:
    """Read a list of records, such a list under one key, a single record, or a dict of records or texts by id."""
    if isinstance(data, Mapping):
        lists = [
            value for value in data.values() if isinstance(value, list) and value and isinstance(value[0], Mapping)
        ]
        if match(list(map(str, data)), {"id": (*ids.vocabulary["id"], "pmid", "doi", "userinput")}):
            data = [data]
        elif len(lists) == 1:
            data = lists[0]
        else:
            for number, (id, value) in enumerate(data.items(), 1):
                pairs = value.items() if isinstance(value, Mapping) else [(text, value)]
                yield TextEntry(number, cell_text(id), _flat(pairs, ("id", "_id")))
            return
    if not isinstance(data, Iterable):
        raise origin.error(msg("it must be a path, a data frame, a list of records or a dict by id."))
    yield from _records(enumerate(data, 1), origin, ids, text)


def _records(records: Iterable[tuple[int, Any]], origin: Origin, ids: Schema, text: str) -> Iterator[TextEntry]:
    def as_record(line: int, record: Any) -> Mapping[Any, Any]:
        if isinstance(record, list | tuple) and len(record) == 2:
            return {ids.vocabulary["id"][0]: record[0], text: record[1]}
        if not isinstance(record, dict | Mapping):
            raise origin.error(
                msg("{record} is not a record with an id and text. Correct or remove it.", record=quote(record)), line
            )
        return record

    rest = iter(records)
    top = list(islice(rest, SAMPLE_ROWS))
    key = _id_key((as_record(*numbered) for numbered in top), origin, ids)
    if top and key is None:
        raise NoIds(list(map(str, as_record(*top[0]))))
    # In BEIR's files the metadata holds addresses, and for some queries their answers.
    skipped = (key, "metadata") if key == "_id" else (key,)
    for line, given in chain(top, rest):
        record = given if type(given) is dict else as_record(line, given)
        if type(id := record.get(key)) is not str:
            id = "" if isinstance(id, list | dict) or id != id else cell_text(id)
        yield TextEntry(line, id.strip(), _flat(record.items(), skipped))


def _id_key(records: Iterable[Mapping[Any, Any]], origin: Origin, ids: Schema) -> Any:
    """Return the key that holds the ids in the first records, or None."""
    top = list(islice(records, SAMPLE_ROWS))
    at = assign(record_table(lambda: in_batches(top), origin), ids).get("id") if top else None
    return None if at is None else list(dict.fromkeys(key for record in top for key in record))[at]


def _flat(pairs: Iterable[tuple[Any, Any]], skipped: tuple[Any, ...] = (), prefix: str = "") -> dict[str, Any]:
    """Return the values as text or lists of text. Nested keys are joined by a dot, and vectors are left out."""
    flat: dict[str, Any] = {}
    for key, value in pairs:
        if key in skipped:
            continue
        name = prefix + field_name(key)
        if type(value) is not str:
            if isinstance(value, Mapping):
                flat.update(_flat(value.items(), (), f"{name}."))
                continue
            value = _texts(value)
        flat[name] = _texts([flat[name], value]) if name in flat else value
    return flat


def _texts(value: Any) -> list[str]:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple | set):
        return [text for item in value if not isinstance(item, float) for text in _texts(item)]
    return [] if value is None or isinstance(value, bool | bytes) or value != value else [cell_text(value)]
