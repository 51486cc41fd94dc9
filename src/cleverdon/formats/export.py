"""Runs and qrels written out as TREC, CSV, JSON, Parquet or xlsx, so that they read back the same."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cleverdon.core.errors import UsageError, quote, require_choice
from cleverdon.core.messages import msg
from cleverdon.core.origin import Origin
from cleverdon.core.progress import tracked
from cleverdon.core.qrels import BaseQrels
from cleverdon.core.rows import Rows
from cleverdon.core.run import BLOCK_ROWS, BaseRun
from cleverdon.core.segments import Floats, Ints, labels_of, ranges, stable_order
from cleverdon.core.sorted_run import SortedRun
from cleverdon.core.spans import has_spans
from cleverdon.core.strings import Strings
from cleverdon.core.types import PathLike
from cleverdon.formats.cells import arrow_numbers
from cleverdon.formats.output_kinds import QRELS, RUN
from cleverdon.formats.outputs import OutputKind, csv_text, new_workbook, replacing, require_output
from cleverdon.formats.registry import FORMATS, OUTPUT_FORMATS
from cleverdon.formats.sheets import MAX_ROWS

if TYPE_CHECKING:
    import pyarrow

_SPACE = "[ \t\r\n]"
# Text that may need quotes or start a formula; and whole, very small and very large numbers.
_UNUSUAL_TEXT = r'[,"\t\r\n]|^[^\pL\pN]*[=+\-@]'
_UNUSUAL_FLOAT = r"^[^.]*$|e|^-?0\.0000|\d{17}\."
_COMPRESSION = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
# TREC files have all sorts of endings, such as .bm25 or .dl19. These ones promise another format.
_OTHER_ENDINGS = (
    "jsonl ndjson xls xlsm xlsb ods xz zip zstd 7z rar tar tgz lz4 html htm xml md pdf doc docx svg png jpg jpeg "
    "ris bib toml yaml yml study db sqlite feather arrow pkl pickle npy npz h5 py"
).split()


def write_run(
    run: BaseRun,
    path: PathLike,
    format: str | None = None,
    order: str | None = None,
    duplicates: str = "refuse",
    force: bool = False,
) -> int:
    """Write a run and return its row count. Ranks are renumbered, and scores replaced if they give another order."""
    format = format or format_of(path)
    require_export(path, RUN, format, force)
    require_choice("format", format, OUTPUT_FORMATS)
    ranked = SortedRun.of(run, order, duplicates)
    _require_room(len(ranked), format)
    # Every block needs the same columns and types. In JSON, only the decimal point tells scores from grades.
    checked = partial(ranked.blocks, msg("Checking"))
    whole = format != "json" and all(_is_whole(rows.values["score"]) for rows in checked())
    spans = [] if format == "trec" else _span_headings(lambda: (rows.docs for rows in checked()), run.origin)

    def table_of(rows: Rows) -> pyarrow.Table:
        rank, score = rows.values["rank"], rows.values["score"]
        values = {
            "rank": rank if format == "json" else rank.astype(np.int64),
            "score": score.astype(np.int64) if whole else score,
        }
        return _table(rows, values, run.origin, spans)

    blocks = ranked.blocks(msg("Writing {file}", file=Path(path).name))
    if format == "json" and {"start", "text"}.isdisjoint(spans):
        _write_nested((rows.nested(rows.values["score"].tolist()) for rows in blocks), path, RUN, force)
    else:
        _write_tables(map(table_of, blocks), path, format, RUN, force, run.name)
    return len(ranked)


def write_ordered_run(run: BaseRun, path: PathLike, force: bool = False) -> None:
    """Write a run whose blocks hold whole topics, highest score first. TREC's format then needs no copy of it."""
    if format_of(path) != "trec":
        write_run(run, path, order="score", force=force)
        return
    with _output_stream(path, RUN, force) as file:
        for piece in tracked(msg("Writing {file}", file=Path(path).name), list(run.pieces())):
            rows = piece()
            rank = ranges(np.ones(len(rows.topics), np.int64), rows.sizes)
            for batch in _table(rows, {"rank": rank, "score": rows.values["score"]}, run.origin).to_batches(BLOCK_ROWS):
                file.write(_trec_lines(batch, run.name))


def write_qrels(qrels: BaseQrels, path: PathLike, format: str | None = None, force: bool = False) -> int:
    """Write judgments and return their row count."""
    format = format or format_of(path)
    require_choice("format", format, OUTPUT_FORMATS)
    origin = qrels.origin
    rows, values = _qrels_columns(qrels)
    table = _table(rows, values, origin, [] if format == "trec" else _span_headings(lambda: [rows.docs], origin))
    if origin.mark:
        table = table.append_column("origin", _marks(rows, origin).to_arrow())
    if format == "json" and {"subtopic", "stratum", "start", "text", "origin"}.isdisjoint(table.column_names):
        _write_nested([rows.nested(values["relevance"].tolist())], path, QRELS, force)
    else:
        write_table(table, path, format, QRELS, force)
    return len(rows)


def run_table(rows: Rows, origin: Origin) -> pyarrow.Table:
    """The rows that `in_order` gave, as a table."""
    values: dict[str, Floats | Ints] = {"rank": rows.values["rank"].astype(np.int64), "score": rows.values["score"]}
    return _table(rows, values, origin, _span_headings(lambda: [rows.docs], origin))


def qrels_table(qrels: BaseQrels) -> pyarrow.Table:
    rows, values = _qrels_columns(qrels)
    return _table(rows, values, qrels.origin, _span_headings(lambda: [rows.docs], qrels.origin))


def _span_headings(blocks: Callable[[], Iterable[Strings]], origin: Origin) -> list[str]:
    """The columns that the spans in these blocks of ids need; none if there is no span."""
    if not (origin.passages or any(map(has_spans, blocks()))):
        return []
    from cleverdon.formats.spans import span_headings

    return span_headings(lambda: (id for ids in blocks() for id in ids.tolist()), origin)


def _table(
    rows: Rows, values: Mapping[str, Floats | Ints], origin: Origin, span_headings: Sequence[str] = ()
) -> pyarrow.Table:
    """Without headings of their own, spans stay in the ids."""
    import pyarrow as pa

    # Arrow's own conversions from Python objects import pandas, where it is installed.
    topics = rows.topics.to_arrow().take(arrow_numbers(labels_of(rows.bounds)))
    docs = {"doc_id": rows.docs.to_arrow()}
    if span_headings:
        from cleverdon.formats.spans import span_columns

        found = span_columns(rows, origin)
        docs = {
            name: pa.array(found[name], "int64" if name in ("start", "end") else "string") for name in span_headings
        }
    columns = [topics, *docs.values(), *map(arrow_numbers, values.values())]
    return pa.Table.from_arrays(columns, ["query_id", *docs, *values])


def _qrels_columns(qrels: BaseQrels) -> tuple[Rows, dict[str, Floats | Ints]]:
    """Sorted by topic and document, so that two versions can be compared line by line."""
    rows = qrels.subtopics or qrels.rows
    rows = rows.subset(np.flatnonzero(~np.isnan(rows.values["grade"])))
    by_doc = rows.docs.argsort()
    rows = rows.arranged(rows.topics, rows.bounds, by_doc[stable_order(labels_of(rows.bounds)[by_doc])])
    parts: dict[str, Floats] = {
        role: _numbered(rows.values[role], rows.line) for role in ("subtopic", "stratum") if role in rows.values
    }
    parts["relevance"] = rows.values["grade"]
    return rows, {name: column.astype(np.int64) if _is_whole(column) else column for name, column in parts.items()}


def require_export(path: PathLike, kind: OutputKind, format: str, force: bool) -> None:
    """Check the path before the work. Runs and qrels can look alike in JSON, so there the kind is checked later."""
    require_output(path, kind, force=force or format == "json")


def _numbered(names: Floats, line: Ints) -> Floats:
    """Number subtopics or strata from 1 in the order in which they were read. Only their hashes are kept."""
    by_line = np.argsort(line)
    keys, first = np.unique(names[by_line], return_index=True)
    return np.argsort(np.argsort(first))[np.searchsorted(keys, names)].astype(np.float64) + 1


def format_of(path: PathLike) -> str:
    """Return the format that a file's ending names, or "trec" for any other ending."""
    name = Path(Path(path).name.lower())
    ending = (name.with_suffix("") if name.suffix in _COMPRESSION else name).suffix[1:]
    if ending in _OTHER_ENDINGS and ending not in OUTPUT_FORMATS:
        raise UsageError(
            msg(
                "{path}: a .{ending} file cannot be written. The formats are {formats}.",
                path=path,
                ending=ending,
                formats=", ".join(OUTPUT_FORMATS),
            )
        )
    if ending == "xlsx" and name.suffix in _COMPRESSION:
        raise UsageError(
            msg("{path} cannot be written: a workbook is compressed already. End its name with .xlsx.", path=path)
        )
    return ending if ending in OUTPUT_FORMATS else "trec"


def require_writable(ids: Iterable[str], path: PathLike) -> None:
    """Refuse ids that this file's format cannot hold, before a long job starts."""
    if format_of(path) == "trec" and (spaced := next((id for id in ids if re.search(_SPACE, id)), None)):
        raise _space_error(spaced)


def _space_error(id: object) -> UsageError:
    return UsageError(
        msg("the id {id} holds a space, which TREC's format cannot. Write .csv or .json instead.", id=quote(id))
    )


def _marks(rows: Rows, origin: Origin) -> Strings:
    if not origin.other_marks:
        return Strings.of([origin.mark])[np.zeros(len(rows), np.int64)]
    pairs = zip(rows.topics[labels_of(rows.bounds)].tolist(), rows.docs.tolist(), strict=True)
    return Strings.of([origin.other_marks.get(pair, origin.mark) for pair in pairs])


def write_table(table: pyarrow.Table, path: PathLike, format: str, kind: OutputKind, force: bool) -> None:
    """Write a table in one of `OUTPUT_FORMATS`, or as "tsv". JSON is a list of records."""
    _require_room(len(table), format)
    starts = tracked(msg("Writing {file}", file=Path(path).name), range(0, len(table) or 1, BLOCK_ROWS))
    _write_tables((table.slice(start, BLOCK_ROWS) for start in starts), path, format, kind, force)


def _write_tables(
    tables: Iterator[pyarrow.Table], path: PathLike, format: str, kind: OutputKind, force: bool, tag: str = ""
) -> None:
    """One or more parts of a table."""
    first = next(tables)
    names = first.column_names
    tables = chain([first], tables)
    if format == "xlsx":
        _write_workbook(names, tables, path, kind, force)
        return
    batches = (batch for table in tables for batch in table.to_batches(BLOCK_ROWS) if len(batch))
    with _output_stream(path, kind, force) as file:
        if registered := next((entry for entry in FORMATS if entry.name == format), None):
            registered.module().write(first.schema, tables, file)
        elif format == "json":
            file.writelines(_json_parts((table.to_pylist() for table in tables), b"[", b"]"))
        elif format in ("csv", "tsv"):
            separator = "," if format == "csv" else "\t"
            file.write(csv_text([names], separator).encode())
            file.writelines(_csv_lines(batch, separator) for batch in batches)
        else:
            file.writelines(_trec_lines(batch, tag) for batch in batches)


def _write_nested(parts: Iterable[Mapping[str, object]], path: PathLike, kind: OutputKind, force: bool) -> None:
    with _output_stream(path, kind, force) as file:
        file.writelines(_json_parts(parts, b"{", b"}\n"))


def _json_parts(parts: Iterable[object], opening: bytes, closing: bytes) -> Iterator[bytes]:
    """The JSON of one list or dict, from the lists or dicts that make it up."""
    yield opening
    for at, part in enumerate(parts):
        yield (b", " if at else b"") + json.dumps(part, ensure_ascii=False)[1:-1].encode()
    yield closing


@contextmanager
def _output_stream(path: PathLike, kind: OutputKind, force: bool) -> Iterator[pyarrow.NativeFile]:
    import pyarrow as pa

    compression = _COMPRESSION.get(Path(path).suffix.lower())
    with replacing(path, kind, force) as draft, pa.output_stream(str(draft), compression) as file:
        yield file


def _is_whole(values: Floats) -> bool:
    return bool((np.abs(values) < 2**53).all() and (values == np.trunc(values)).all())


def _tuples(table: pyarrow.Table) -> Iterator[tuple[object, ...]]:
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def _trec_lines(batch: pyarrow.RecordBatch, tag: str) -> pyarrow.Buffer:
    import pyarrow as pa
    from pyarrow import compute

    tag = "_".join(tag.split())
    topic, doc, *numbers = (column.cast(pa.string()) for column in batch.columns)
    for ids in (topic, doc):
        if len(spaced := ids.filter(compute.match_substring_regex(ids, _SPACE))):
            raise _space_error(spaced[0])
    q0, zero, name = _arrow_texts(["Q0", "0", tag])
    if "origin" in batch.schema.names:
        zero = compute.replace_substring_regex(numbers.pop(), ":.*", "")  # TREC's unused column, without a model's name
    second = q0 if tag else numbers.pop(0) if "subtopic" in batch.schema.names else zero
    return _lines([topic, second, doc, *numbers, *([name] if tag else [])], " ")


def _csv_lines(batch: pyarrow.RecordBatch, separator: str) -> pyarrow.Buffer:
    return _lines([_csv_cells(column, separator) for column in batch.columns], separator)


def _csv_cells(column: pyarrow.Array, separator: str) -> pyarrow.Array:
    """The cells as `csv_text` writes them. It is slow, so it gets only those that Arrow may spell in another way."""
    import pyarrow as pa
    from pyarrow import compute

    cells = column.cast(pa.string())
    if pa.types.is_integer(column.type) or pa.types.is_null(column.type):
        return cells
    is_number = pa.types.is_floating(column.type)
    unusual = compute.match_substring_regex(cells, _UNUSUAL_FLOAT if is_number else _UNUSUAL_TEXT)
    if not len(found := column.filter(unusual).dictionary_encode()):
        return cells
    spelt = [
        repr(value) if is_number else csv_text([[value]], separator)[:-1] for value in found.dictionary.to_pylist()
    ]
    return compute.replace_with_mask(cells, unusual, _arrow_texts(spelt).take(found.indices))


def _lines(fields: Sequence[pyarrow.Array | pyarrow.Scalar], separator: str) -> pyarrow.Buffer:
    from pyarrow import compute

    between, newline, nothing = _arrow_texts([separator, "\n", ""])
    *others, last = fields
    join = partial(compute.binary_join_element_wise, null_handling="replace")
    lines = join(*others, join(last, newline, nothing), between)
    return lines.buffers()[2][: compute.sum(compute.binary_length(lines)).as_py()]


def _arrow_texts(texts: Sequence[str]) -> pyarrow.Array:
    return Strings.of(texts).to_arrow().cast("string")


def _require_room(rows: int, format: str) -> None:
    if format == "xlsx" and rows > MAX_ROWS:
        raise UsageError(
            msg(
                "a sheet holds {limit:,} rows, and there are {number:,}. Write .csv instead.",
                limit=MAX_ROWS,
                number=rows,
            )
        )


def _write_workbook(
    names: Sequence[str], tables: Iterable[pyarrow.Table], path: PathLike, kind: OutputKind, force: bool
) -> None:
    with new_workbook(path, kind, force, row_by_row=True) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, names)
        for at, row in enumerate(chain.from_iterable(map(_tuples, tables)), 1):
            # A workbook keeps 16 digits of a number, which could turn two scores into a tie.
            sheet.write_row(at, 0, [repr(v) if type(v) is float and float(f"{v:.15g}") - v != 0 else v for v in row])
