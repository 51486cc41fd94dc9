"""Recognising an input by its content, and opening it."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeGuard

import numpy as np

from cleverdon.core.classes import light_dataclass
from cleverdon.core.errors import quote
from cleverdon.core.messages import commas, msg
from cleverdon.core.origin import Origin
from cleverdon.formats import jsonfile, tool_judgments
from cleverdon.formats.cells import Cells
from cleverdon.formats.header import Vocabulary
from cleverdon.formats.nested import Nested, open_object, open_records
from cleverdon.formats.records import record_cells, refuse_late_keys
from cleverdon.formats.registry import format_of
from cleverdon.formats.source import LineBlock, Source
from cleverdon.formats.table import Blocks, InputTable, frame_table, is_frame, text_table

_ARROW_CHARACTERS = 30_000
_MARKUP = re.compile(r"\s*<(?:!doctype|html|\?xml)\b", re.I)


def is_path(data: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(data, str | os.PathLike)


def is_irds(data: object) -> bool:
    """Whether it is a data set of ir_datasets, or the name of one."""
    if is_path(data):
        return os.fspath(data)[:5].lower() == "irds:"
    return hasattr(type(data), "has_qrels") and hasattr(type(data), "has_docs")


def is_transformer(data: object) -> bool:
    """Whether it is a transformer of PyTerrier."""
    return not isinstance(data, type) and hasattr(type(data), "transform") and hasattr(type(data), "transform_iter")


def transformer_name(transformer: object) -> str:
    """As PyTerrier prints it, but without memory addresses, which differ from one call to the next."""
    return re.sub(r"<[\w.<>]*?(\w+) object at 0x\w+>", r"\1", str(transformer))


@light_dataclass
class TableRows(os.PathLike[str]):
    """A path such as `runs.csv#system=bm25`, with those rows already read."""

    path: str
    table: InputTable

    def __fspath__(self) -> str:
        return self.path

    __str__ = __fspath__


def open_data(data: object, name: str, vocabulary: Vocabulary, encoding: str | None = None) -> InputTable | Nested:
    """Open a path, a `Source`, a data frame or a Python object. Messages call the last two `name`."""
    if type(data) is dict:
        return _open_value(data, Origin(name), vocabulary, {})
    given = data.given if isinstance(data, Source) else data
    if isinstance(given, TableRows | InputTable):
        return given.table if isinstance(given, TableRows) else given
    if is_path(data):
        data = Source(data, encoding)
    if not isinstance(data, Source):
        origin = Origin(name)
        if is_frame(data):
            return frame_table(data, origin)
        return _open_value(data, origin, vocabulary, {})
    if data.selection or data.parts:
        from cleverdon.formats import mteb
        from cleverdon.formats.views import view_of

        if not data.parts and mteb.has_splits(data.unselected()):
            return _open_value(jsonfile.read_json(data.unselected()), data.origin, vocabulary, data.selection)
        return view_of(data, lambda source: _as_table(open_data(source, name, vocabulary)))
    format = format_of(data.magic)
    if data.sheet and (format is None or format.name != "xlsx"):
        raise data.origin.error(
            msg("it has no sheets. To select rows, write #HEADING={sheet} after the path.", sheet=data.sheet)
        )
    if format is not None:
        table: InputTable = format.module().read(data, vocabulary)
        return table
    if not jsonfile.looks_like_json(data.head):
        if _MARKUP.match(data.head):
            raise data.origin.error(msg("it is a web page or XML, not a table. Export its data as CSV."))
        table = text_table(data, vocabulary)
        if len(set(map(len, table.sample))) > 1:
            _refuse_citations(data)
        return tool_judgments.ranklib_table(data, table) or table
    data.origin.excerpt = lambda line: ""
    if not jsonfile.is_json_lines(data.head):
        try:
            return _open_value(jsonfile.read_json(data), data.origin, vocabulary, {})
        except jsonfile.MoreThanOneValue:
            pass
    return _open_json_lines(data, vocabulary)


def _open_value(
    value: Any, origin: Origin, vocabulary: Vocabulary, selection: Mapping[str, str]
) -> InputTable | Nested:
    if isinstance(value, Mapping) and "mteb_model_meta" in value:
        from cleverdon.formats import mteb

        value = mteb.chosen_run(value, origin, selection)
    return tool_judgments.json_table(value, origin) or open_object(value, origin, vocabulary)


def _as_table(opened: InputTable | Nested) -> InputTable:
    if isinstance(opened, Nested):
        raise opened.origin.error(msg("it has no columns. Give one whole file, or save it as a table."))
    return opened


def _refuse_citations(source: Source) -> None:
    from cleverdon.formats.citations.registry import looks_like_citations

    if looks_like_citations(source):
        raise source.origin.error(
            msg(
                "it is a bibliographic export, where a table or a list of ids is needed. Give exports to `cleverdon "
                "sources`, with --known for the items that a search should have found."
            )
        )


def _open_json_lines(source: Source, vocabulary: Vocabulary) -> InputTable | Nested:
    """Open JSON Lines. Arrow parses a long file of flat records, and Python any block that Arrow cannot."""
    if len(source.head) > _ARROW_CHARACTERS and "}\n" in source.head.replace("\r", ""):
        sample = jsonfile.records_in(source, LineBlock.of(source.head[: source.head.rfind("\n") + 1]))
        model = sample[1][0] if sample[1] else None
        if type(model) is dict and all(type(value) in (str, int, float) for value in model.values()):
            flat = open_records(lambda: [sample], source.origin, vocabulary)
            if isinstance(flat, InputTable):
                return replace(flat, blocks=partial(_flat_blocks, source, flat.names or [], model, vocabulary))
    return open_records(lambda: jsonfile.read_json_lines(source), source.origin, vocabulary)


def _flat_blocks(
    source: Source, names: list[str], model: dict[str, Any], vocabulary: Vocabulary, columns: Mapping[str, int]
) -> Blocks:
    keys = {role: names[at] for role, at in columns.items()}

    def cells(block: LineBlock) -> Cells:
        colons = np.count_nonzero(np.frombuffer(block.padded, np.uint8) == ord(":"))
        has_known_keys = colons == (pairs := block.count * len(names)) or block.padded.count(b'":') == pairs
        arrays = has_known_keys and jsonfile.columns_in(block, {key: model.get(key) for key in keys.values()})
        if not arrays:
            lines, records = jsonfile.records_in(source, block)
            read = record_cells(source.origin, keys, lines, records)
            refuse_late_keys(source.origin, names, vocabulary, lines, records)
            return read
        return Cells(source.origin, dict(zip(keys, arrays, strict=True)), block.numbers, "\t")

    return (partial(cells, block) for block in source.blocks(max_line=jsonfile.MAX_RECORD_BYTES))


def read_table(
    data: object, name: str, vocabulary: Vocabulary, required: Sequence[str], encoding: str | None = None
) -> list[Cells]:
    """Read any ordinary table, as blocks with a column for each role that it has.

    Without a header, the columns are taken in the vocabulary's order.
    """
    table = open_data(data, name, vocabulary, encoding)
    if isinstance(table, Nested):
        raise table.origin.error(msg("it is not a table with the columns {columns}.", columns=", ".join(required)))
    if table.names is None and not table.sample:
        raise table.origin.error(msg("it is empty."))
    columns: Mapping[str, int] = table.columns(vocabulary)
    if table.names is None and table.width <= len(vocabulary):
        columns = dict(zip(vocabulary, range(table.width), strict=False))
    if missing := [role for role in required if role not in columns]:
        found = commas(map(quote, table.names or table.sample[0]))
        raise table.origin.error(
            msg(
                "no column is headed {heading}; the first row has {found}. Head the columns {columns}.",
                heading=quote(missing[0]),
                found=found,
                columns=", ".join(vocabulary),
            )
        )
    return table.read(columns)
