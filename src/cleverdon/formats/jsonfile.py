"""JSON and JSON Lines as Python objects, with repeated keys kept so that they can be reported."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from cleverdon.core.errors import InputError, library_words, quote
from cleverdon.core.messages import msg
from cleverdon.formats.source import LineBlock, Source

MAX_RECORD_BYTES = 64 << 20
_QUICK_BYTES = 1 << 18
# A request copied from Kibana's or OpenSearch's console starts with its method and path.
_REQUEST_LINE = re.compile(r"\A(\s*)(?:GET|POST|PUT) .*(?:_rank_eval|_search_relevance).*")


class Repeated(Mapping[str, Any]):
    """A JSON object in which a key recurs. Iterating gives every pair."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        self._pairs = pairs

    def __len__(self) -> int:
        return len(self._pairs)

    def __iter__(self) -> Iterator[str]:
        return (key for key, _ in self._pairs)

    def __getitem__(self, key: str) -> Any:
        found = [value for name, value in self._pairs if name == key]
        if len(found) > 1:
            raise InputError(msg("a JSON object has the key {key} twice. Remove one.", key=quote(key)))
        return dict(self._pairs)[key]

    def values(self) -> Any:
        return [value for _, value in self._pairs]

    def items(self) -> Any:
        return self._pairs


class MoreThanOneValue(InputError):
    """The text goes on after its first value, as JSON Lines does."""


def looks_like_json(head: str) -> bool:
    """Return whether text starts like JSON. A title such as `[draft]` or an id such as `{a}` does not."""
    head = _REQUEST_LINE.sub("", head)
    return bool(re.match(r'\s*(\{\s*["}\']|\[\s*([\[\]{"]|-?\d+\s*(,|\]\s*$))|[{\[]\s*$)', head))


def is_json_lines(head: str) -> bool:
    first, _, rest = head.lstrip().partition("\n")
    return first.rstrip().endswith(("}", "]")) and rest.lstrip().startswith(("{", "["))


def read_json(source: Source) -> Any:
    text = source.text()
    if len(text) > _QUICK_BYTES and (value := _numbers_by_topic(text)) is not None:
        return value
    return _loads(source, _REQUEST_LINE.sub(r"\1", text, count=1), 1)


def read_json_lines(source: Source) -> Iterator[tuple[list[int], list[Any]]]:
    """Yield blocks of records, each with their line numbers."""
    return (records_in(source, block) for block in source.blocks(max_line=MAX_RECORD_BYTES))


def records_in(source: Source, block: LineBlock) -> tuple[list[int], list[Any]]:
    """Return the line numbers and the records of a block. Lines that are not valid JSON are rejected."""
    if records := _listed(source, block.content[:-1].replace(b"\n", b",").decode(), block.count):
        return block.numbers.tolist(), records
    lines = {n: line for n, line in enumerate(block.content.decode().split("\n"), block.first) if line.strip()}
    if len(lines) < block.count and (records := _listed(source, ",".join(lines.values()), len(lines))):
        return list(lines), records
    parsed = {}
    for number, line in lines.items():
        try:
            parsed[number] = _loads(source, line, number)
        except InputError as error:
            source.origin.reject([(number, error.cause)])
    return list(parsed), list(parsed.values())


def _listed(source: Source, text: str, count: int) -> list[Any]:
    """Return the values that commas separate, or none unless they are valid and as many as expected."""
    with suppress(InputError):
        if len(values := _loads(source, f"[{text}]", 1)) == count:
            return values
    return []


def columns_in(block: LineBlock, model: Mapping[str, Any]) -> list[Any] | None:
    """Return the model's fields as Arrow arrays, or None unless every line has them with the same types."""
    import pyarrow as pa
    from pyarrow import json as arrow_json

    types = {str: pa.large_string(), int: pa.int64(), float: pa.float64()}
    with suppress(pa.ArrowException, KeyError):
        schema = pa.schema({key: types[type(value)] for key, value in model.items()})
        table = arrow_json.read_json(
            pa.BufferReader(block.content),
            arrow_json.ReadOptions(use_threads=False, block_size=len(block.padded)),
            arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
        )
        if len(table) == block.count and not any(c.null_count or c.num_chunks != 1 for c in table.columns):
            return [column.chunk(0) for column in table.columns]
    return None


def _numbers_by_topic(text: str) -> dict[str, Any] | None:
    """Parse `{topic: {doc: number}}` with a fast parser, or return None.

    That parser drops repeated keys. Counting the quotes shows that it dropped none.
    """
    import orjson

    with suppress(orjson.JSONDecodeError):
        value = orjson.loads(text)
        if type(value) is dict and set(map(type, value.values())) == {dict}:
            return value if text.count('"') == 2 * (len(value) + sum(map(len, value.values()))) else None
    return None


def _object(pairs: list[tuple[str, Any]]) -> Mapping[str, Any]:
    mapping = dict(pairs)
    return mapping if len(mapping) == len(pairs) else Repeated(pairs)


def _loads(source: Source, text: str, first: int) -> Any:
    import json

    try:
        return json.loads(text, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        cause = msg(
            "the JSON is not valid at column {column}{detail}. Correct it, or write it again.",
            column=error.colno,
            detail=library_words(error.msg),
        )
        near = text[max(0, error.pos - 40) : error.pos + 40].strip().replace("\n", " ")
        one_per_line = error.msg == "Extra data" and text.count("\n", 0, error.pos) == 1
        kind = MoreThanOneValue if one_per_line else InputError
        raise kind(cause, source.origin.name, first + error.lineno - 1, near) from None
    except RecursionError:
        cause = msg("the JSON is nested past the limit of about 1,000 levels. Check that it is the right file.")
    except ValueError:
        cause = msg("the JSON holds a number past the limit of 4,300 digits. Check that it is the right file.")
    raise InputError(cause, source.origin.name)
