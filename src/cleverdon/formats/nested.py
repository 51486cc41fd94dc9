"""Python objects, and so JSON, as tables: dicts of topics, and lists of ids."""

from __future__ import annotations

import struct
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Mapping, Set
from functools import partial
from itertools import chain, islice, pairwise
from numbers import Integral
from operator import methodcaller
from typing import Any

import numpy as np

from cleverdon.core.classes import light_dataclass
from cleverdon.core.errors import quote
from cleverdon.core.lookup import packer
from cleverdon.core.messages import msg
from cleverdon.core.origin import Origin
from cleverdon.core.rows import UNNAMED
from cleverdon.core.run import BLOCK_ROWS, GroupBlock, RowOrder
from cleverdon.core.segments import Floats, bounds_of
from cleverdon.core.strings import Strings
from cleverdon.formats.cells import Cells, Column, fields_of, is_collection
from cleverdon.formats.header import DOC, Vocabulary, is_named, match
from cleverdon.formats.jsonfile import Repeated
from cleverdon.formats.records import Batches, as_record, flat_record, in_batches, record_table
from cleverdon.formats.table import Blocks, InputTable, column_table

# LlamaIndex and Sentence Transformers keep their judgments under relevant_docs, beside the queries and the corpus.
_WRAPPER_KEYS = {"qrels", "relevant_docs", "run", "results", "judgments", "data", "records", "rows", "items"}
_METADATA_KEYS = ("meta", "metadata", "info", "config", "params", "schema", "queries", "corpus")
# A dict with more keys than this is a dict of topics, whatever the keys are.
_MAX_NAMED_KEYS = 50
# Topics may be called "query" and "item", so at least one key in this many must be a known heading.
_MAX_KEYS_PER_KNOWN_KEY = 5
_BY_TOPIC = msg("documents by topic")
_OUTER_KEYS = msg("the outer keys")
_INNER_KEYS = msg("the inner keys")
_VALUES = msg("their values")
_ITEMS = msg("the items")
_NESTED = {list, dict}
_PLAIN_DICTS = {dict, defaultdict, OrderedDict}


@light_dataclass
class Nested:
    """Documents grouped by topic. `blocks` takes the role of the numbers beside the documents, if there are any."""

    origin: Origin
    sequence: RowOrder
    blocks: Callable[[str], Blocks]
    groups: list[GroupBlock] | None = None  # block by block, if all are plain dicts or lists

    def record_reading(self, value: str) -> None:
        inner = {"doc": _INNER_KEYS, value: _VALUES} if self.sequence == "keys" else {"doc": _ITEMS}
        self.origin.record_reading(_BY_TOPIC, {"topic": _OUTER_KEYS, **inner})


def open_object(data: Any, origin: Origin, vocabulary: Vocabulary) -> InputTable | Nested:
    """Open a dict, a list or a pandas Series, as a table or as documents grouped by topic."""
    origin.unit = ""
    if isinstance(data, Mapping):
        return _open_mapping(data, origin, vocabulary)
    if not is_collection(data):
        raise origin.error(msg("{data} is not a path, a dict, a list or a data frame.", data=quote(data)))
    if hasattr(data, "iloc") and len(data) and is_collection(data.iloc[0]):
        return _by_topic(data.index.tolist(), data.tolist(), origin, vocabulary)
    items = _as_documents(data, origin)
    if isinstance(items, Mapping) and is_collection(next(iter(items), None)):
        return open_object([(*ids, value) for ids, value in items.items()], origin, vocabulary)
    if not items or not is_collection(next(iter(items))):
        return _by_topic([UNNAMED], [items], origin, vocabulary)
    origin.unit = "record"
    records = list(items)
    return open_records(lambda: in_batches(records), origin, vocabulary)


def open_records(batches: Batches, origin: Origin, vocabulary: Vocabulary) -> InputTable | Nested:
    """Open records as a table or, if each is just `{topic: documents}`, as documents grouped by topic."""
    first = fields_of(next((records[0] for _, records in batches() if records), None)) or {}
    if len(first) == 1 and is_collection(next(iter(first.values()))):
        pairs = [pair for _, records in batches() for record in records for pair in as_record(record, origin).items()]
        origin.unit = ""
        return _by_topic([topic for topic, _ in pairs], [docs for _, docs in pairs], origin, vocabulary)

    return record_table(batches, origin, vocabulary)


def _open_mapping(data: Mapping[Any, Any], origin: Origin, vocabulary: Vocabulary) -> InputTable | Nested:
    """Open a dict that is one record, a table of columns, a wrapper round the data, or a dict of topics."""
    keys = list(data)
    values = list(data.values())
    if len(keys) > _MAX_NAMED_KEYS:
        return _by_topic(keys, values, origin, vocabulary)
    if _may_be_table(keys, values, vocabulary) and (table := _as_table(data, origin, vocabulary)) is not None:
        return table
    if (wrapped := _wrapped_data(keys, values)) is not None:
        return open_object(wrapped, origin, vocabulary)
    return _by_topic(keys, values, origin, vocabulary)


def _may_be_table(keys: list[Any], values: list[Any], vocabulary: Vocabulary) -> bool:
    """Return False for most dicts of topics, without the cost of comparing each key with all the known headings."""
    if set(map(type, values)) == {dict}:
        return _are_numbered_rows(values)
    if any(map(is_collection, values)):
        return len(keys) > 1 and any(is_named(str(key), vocabulary.get("topic", ())) for key in keys)
    return True


def _are_numbered_rows(values: list[Any]) -> bool:
    """pandas writes each column as a dict by row number."""
    return all(str(next(iter(value), 0)) == "0" for value in values if isinstance(value, Mapping))


def _as_table(data: Mapping[Any, Any], origin: Origin, vocabulary: Vocabulary) -> InputTable | Nested | None:
    """Open a dict that is one record or a table of columns. Return None for any other."""
    keys = list(data)
    values = list(data.values())
    headings = [str(key) for key in keys]
    roles = match(headings, vocabulary)
    is_record = "doc" in roles and not any(map(is_collection, values))
    has_headings = (
        "topic" in roles and bool({"doc", "text"} & set(roles)) and len(keys) <= _MAX_KEYS_PER_KNOWN_KEY * len(roles)
    )
    if is_record or has_headings:
        if not all(is_collection(values[at]) for at in roles.values()):
            return open_records(lambda: [([1], [data])], origin, vocabulary)
        if _are_numbered_rows(values):
            columns = [list(value.values()) if isinstance(value, Mapping) else _as_list(value) for value in values]
            if len({len(columns[at]) for at in roles.values()}) > 1:
                raise origin.error(msg("its columns differ in length."))
            origin.unit = "row"
            return column_table(origin, headings, lambda positions: [[columns[at] for at in positions]])
    return None


def _wrapped_data(keys: list[Any], values: list[Any]) -> object:
    """Return the data inside a dict such as `{"qrels": ..., "meta": ...}`, or None if the keys are topics."""
    if _WRAPPER_KEYS.isdisjoint(keys):
        return None
    collections = [
        (key, value)
        for key, value in zip(keys, values, strict=True)
        if key not in _METADATA_KEYS and is_collection(value)
    ]
    if len(collections) != 1:
        return None
    key, inner = collections[0]
    members = inner.values() if isinstance(inner, Mapping) else inner
    return inner if key in _WRAPPER_KEYS and is_collection(next(iter(members), None)) else None


def _by_topic(topics: list[Any], groups: list[Any], origin: Origin, vocabulary: Vocabulary) -> InputTable | Nested:
    """Open topics and the documents of each: a dict of numbers, a list or set of ids, or records."""
    if groups and isinstance(groups[0], (dict, set)) and _is_span(next(iter(groups[0]), None)):
        numbered = (group if isinstance(group, dict) else dict.fromkeys(group, 1) for group in groups)
        groups = [[(*span, number) for span, number in group.items()] for group in numbered]
    if groups and type(groups[0]) is dict and not _NESTED.isdisjoint(map(type, islice(groups[0].values(), 20))):
        replies = [
            {**flat_record(as_record(group, origin)), "query_id": topic}
            for topic, group in zip(topics, groups, strict=True)
        ]
        if any(isinstance(value, list) for value in replies[0].values()):
            return open_object(replies, origin, vocabulary)
    kinds = set(map(type, groups))
    if kinds != {dict}:
        for topic, group in zip(topics, groups, strict=True):
            if not is_collection(group):
                raise origin.error(
                    msg(
                        "topic {topic} holds {group}. Each topic must hold a dict from document id to number, or a "
                        "list of ids.",
                        topic=quote(topic),
                        group=quote(group),
                    )
                )
        groups = [_as_documents(group, origin) for group in groups]
        kinds = {type(group) for group in groups if len(group)}
    if kinds == {dict} or all(issubclass(kind, Mapping) for kind in kinds):
        sequence: RowOrder = "keys"
        groups = groups if kinds == {dict} and all(groups) else [group or {} for group in groups]
    elif any(issubclass(kind, Mapping) for kind in kinds):
        raise origin.error(msg("some topics hold a dict and others a list. Use one form throughout."))
    elif is_collection(first := next(iter(next(group for group in groups if group)))):
        return _with_documents_as_records(topics, groups, first, origin, vocabulary)
    else:
        sequence = "set" if any(issubclass(kind, Set) for kind in kinds) else "ranks"

    parts = _in_blocks(topics, groups)

    def blocks(role: str) -> Blocks:
        return (partial(nested_cells, origin, role if sequence == "keys" else None, *part) for part in parts)

    return Nested(origin, sequence, blocks, parts if kinds <= _PLAIN_DICTS or kinds == {list} else None)


def _in_blocks(topics: list[Any], groups: list[Any]) -> list[GroupBlock]:
    if sum(map(len, groups)) <= BLOCK_ROWS:
        return [(topics, groups)] if groups else []
    bounds = bounds_of(np.fromiter(map(len, groups), np.int64, len(groups)))
    cuts = sorted({0, *np.searchsorted(bounds, np.arange(0, bounds[-1], BLOCK_ROWS)).tolist(), len(groups)})
    return [(topics[first:stop], groups[first:stop]) for first, stop in pairwise(cuts)]


def nested_cells(origin: Origin, role: str | None, topics: list[Any], groups: list[Any]) -> Cells:
    bounds = bounds_of(np.fromiter(map(len, groups), np.int64, len(groups)))
    columns: dict[str, Column] = {"topic": topics, "doc": _keys(groups, bounds[-1])}
    if role:
        columns[role] = dict_values(groups)
    return Cells(origin, columns, np.arange(bounds[-1]), bounds=bounds)


def _keys(groups: list[Any], count: int) -> Column:
    """Return all the document ids. Joining them into one string is the fastest way, if they are all text."""
    try:
        joined = "\0".join(map("\0".join, filter(None, groups)))
    except TypeError:
        joined = None
    strings = None if joined is None else Strings.split(joined, count)
    return list(chain.from_iterable(groups)) if strings is None else strings


def dict_values(groups: list[Any]) -> Floats | list[Any]:
    """Return the values of all the dicts: as an array if they are all numbers, and otherwise as a list."""
    try:
        if len(groups) > 500:
            values = [*chain.from_iterable(map(methodcaller("values"), groups))]
            return np.frombuffer(struct.pack(f"{len(values)}d", *values))
        return np.frombuffer(b"".join([packer(len(group))(*group.values()) for group in groups]))
    except (struct.error, OverflowError):
        return [value for group in groups for value in group.values()]


def _with_documents_as_records(
    topics: list[Any], groups: list[Any], first: object, origin: Origin, vocabulary: Vocabulary
) -> InputTable | Nested:
    """Open topics that each hold (id, number) pairs, or a record for each document."""
    pairs = ((topic, item) for topic, group in zip(topics, groups, strict=True) for item in group)
    if fields_of(first) is not None:
        named = topics != [UNNAMED]
        records = [{**as_record(item, origin), **({"query_id": topic} if named else {})} for topic, item in pairs]
        return open_object(records, origin, vocabulary)
    if _is_span(first):
        keys = ("doc", "start", "end", "score")
        spans = [[dict(zip(keys, item, strict=False)) for item in group] for group in groups]
        return _with_documents_as_records(topics, spans, {}, origin, vocabulary)
    if not all(isinstance(item, list | tuple) and len(item) == 2 for _, item in pairs):
        raise origin.error(
            msg("each topic's list must hold ids, (id, number) pairs as zip(ids, scores) makes, or records.")
        )
    return _by_topic(topics, [Repeated([tuple(item) for item in group]) for group in groups], origin, vocabulary)


def _is_span(item: object) -> bool:
    """Return whether an item is (document, start, end), with or without a number after it."""
    return isinstance(item, (list, tuple)) and len(item) in (3, 4) and all(isinstance(at, Integral) for at in item[1:3])


def _as_documents(docs: Any, origin: Origin) -> Any:
    """Return a topic's documents as a dict, a set or a list. A pandas Series may hold ids, or numbers by id."""
    if not hasattr(docs, "iloc"):
        return docs if isinstance(docs, Mapping | Set) else _as_list(docs)
    if docs.ndim == 1 and not match([str(docs.name)], {"doc": DOC}):
        if docs.dtype.kind == "f" or docs.index.dtype.kind not in "iu" or match([str(docs.index.name)], {"doc": DOC}):
            return Repeated(list(docs.items()))
        if docs.dtype.kind in "iub" and list(docs.index) != list(range(len(docs))):
            raise origin.error(msg("a Series of whole numbers may hold ids or grades. Give .tolist() or .to_dict()."))
    return docs.tolist() if docs.ndim == 1 else docs.to_dict("records")


def _as_list(values: Any) -> list[Any]:
    if isinstance(values, list):
        return values
    return values.tolist() if hasattr(values, "tolist") else list(values) if is_collection(values) else []
