"""Reading runs and qrels from any supported input, and naming the files that are saved beside a run."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cleverdon.core.classes import light_dataclass
from cleverdon.core.errors import InputError, UsageError, quote, refuse_unused
from cleverdon.core.messages import msg
from cleverdon.core.origin import ORIGIN_KINDS, PEOPLE, Origin, origin_kind
from cleverdon.core.parallel import ordered_map
from cleverdon.core.qrels import BaseQrels, from_subtopics
from cleverdon.core.rows import UNNAMED, Rows
from cleverdon.core.run import BaseRun, Piece, RowOrder
from cleverdon.core.segments import Floats
from cleverdon.core.strings import Strings
from cleverdon.core.types import PathLike
from cleverdon.formats import header, headerless, splits, tool_judgments
from cleverdon.formats.cells import Cells
from cleverdon.formats.grades import Scale, known_scale, parse_scale, read_grades
from cleverdon.formats.kinds import QRELS, RUN, InputKind
from cleverdon.formats.nested import Nested
from cleverdon.formats.opening import is_irds, is_path, is_transformer, open_data, transformer_name
from cleverdon.formats.registry import FORMATS
from cleverdon.formats.source import Source, without_fragments
from cleverdon.formats.table import Blocks, InputTable

if TYPE_CHECKING:
    from cleverdon.core.locating import Locator
    from cleverdon.formats.spans import SpanTable

TIMINGS_ENDING = ".timings.csv"
FIGURES_ENDING = ".system.csv"
RESIDUAL_ENDING = ".residual.qrels"
SIDECAR_ENDINGS = (TIMINGS_ENDING, FIGURES_ENDING, RESIDUAL_ENDING)

_RUN_ENDINGS = ".gz .bz2 .zst .zstd .xz .run .txt .trec .res .tsv .csv .json .jsonl .xls .ods".split()
_RUN_ENDINGS += [f".{format.name}" for format in FORMATS]
# Inputs that are read like qrels, and the headings that their grades have beside a column of relevance.
_OWN_GRADES = {
    "pertinence": header.names(
        "pertinence pertinent pertinency ispertinent useful usefulness utility 适用性 适用 是否适用 切题性 针对性 "
        "пертинентность пертинентен"
    ),
    "known": header.names("known isknown knownbefore alreadyknown 已知 事先已知 是否已知 известен былизвестен"),
    "judgments": header.names("responsiveness designation"),
    "holdings": header.names("held isheld holdings indatabase 收录 是否收录"),
    "full_text": header.names("fulltext hasfulltext 全文 полныйтекст"),
}


def run_name(path: Any) -> str:
    """Return the name of a run's file without endings such as `.txt.gz`."""
    file, mark, selection = str(path).partition("#")
    if mark and "=" in selection and not Path(path).exists():
        return f"{run_name(file)}#{selection}"
    name = Path("stdin" if str(path) == "-" else path)
    while name.suffix.lower() in _RUN_ENDINGS:
        name = name.with_suffix("")
    return name.name


@light_dataclass
class Reader:
    """Reads runs and qrels with the user's options."""

    qrels_columns: str | None = None
    run_columns: str | None = None
    grades: str | Mapping[Any, Any] | None = None
    duplicates: str = "refuse"
    encoding: str | None = None
    # Columns to read where a file has them: "subtopic" and "stratum" in qrels, CLEF TAR's "action" in runs.
    # With "span", a column of text beside the document ids names a passage.
    expects: tuple[str, ...] = ()
    locator: Locator | None = None  # the documents, which can show that such a column does
    queries: Callable[[], Any] | None = None  # reads the topics that a PyTerrier transformer is run on

    def run(self, data: Any, name: str = "") -> BaseRun:
        """Open a run. Its rows are parsed each time it is used, one block at a time."""
        if isinstance(data, BaseRun):
            data.origin.repeat_reading()
            return replace(data.base, name=name or data.name)
        data, name = (data, name or "run") if type(data) is dict else self._named_results(data, name)
        table = open_data(data, name, RUN.header_names(self.run_columns), self.encoding)
        if isinstance(table, Nested):
            table.record_reading("score")
            blocks = table.blocks
            return BaseRun(
                name, table.origin, lambda: _pieces(blocks("score"), _run_values), table.sequence, groups=table.groups
            )
        _require_rows(table, msg("there are no results"))
        sequence: RowOrder = "lines" if table.is_file else "rows"
        if spans := self._spans(table, RUN, self.run_columns):
            check = splits.split_check(spans.table, spans.roles_for_checks, RUN)
            if spans.table is not table and "topic" in spans.roles and not {"score", "rank"} & set(spans.roles):
                splits.require_one_list_each(table, spans.roles, RUN)
            return BaseRun(name, table.origin, spans.pieces(rows_of, _run_values), sequence, check_split=check)
        given = table
        table, roles = _columns(table, RUN, self.run_columns)
        is_bare_list = table is not given and not {"score", "rank"} & set(roles)
        if is_bare_list and "topic" in roles:
            splits.require_one_list_each(given, roles, RUN)
        check = splits.split_check(table, dict(roles), RUN)
        if "action" in self.expects and table.names is None and table.width >= 5 and 1 not in roles.values():
            roles["action"] = 1
        ranks_are_guessed = table.names is None and self.run_columns is None and list(roles) == ["topic", "doc", "rank"]
        if is_bare_list and roles["doc"] < given.width:
            from cleverdon.formats.listcells import holds_sets

            sequence = "set" if holds_sets(given, roles["doc"]) else sequence
        return BaseRun(
            name,
            table.origin,
            lambda: _pieces(table.blocks(roles), _run_values),
            sequence,
            ranks_are_guessed,
            check_split=check,
        )

    def _named_results(self, data: Any, name: str) -> tuple[Any, str]:
        """Return the results to open and their name. Refuse what is not a run."""
        if isinstance(data, BaseQrels):
            raise UsageError(msg("qrels were given as the run. Are the two swapped? The qrels come first."))
        if isinstance(data, list | tuple) and data and isinstance(data[0], BaseRun):
            raise UsageError(
                msg("several runs were given where one is needed. Use compare, or Evaluator(qrels).many(runs).")
            )
        if is_transformer(data):
            from cleverdon.formats.terrier import results_of

            name = name or transformer_name(data)
            data = results_of(data, self.queries, name)
        if is_irds(data):
            raise UsageError(msg("a data set was given as the run. Are the two swapped? The qrels come first."))
        if self.run_columns is None and _holds_bare_ids(data):
            raise UsageError(
                msg(
                    "an array does not say which topic each row is for. For top-k ids, give "
                    "Run.from_arrays(topic_ids, doc_ids); for a row per result, name the columns with run_columns."
                )
            )
        path = data.origin.name if isinstance(data, Source) else data if is_path(data) else None
        return data, name or ("run" if path is None else run_name(path))

    def qrels(self, data: Any, name: str = "qrels") -> BaseQrels:
        """Read judgments. `name` says what they are for, and is used in messages if they are not a file."""
        if isinstance(data, BaseRun):
            raise UsageError(msg("a run was given as the qrels. Are the two swapped? The qrels come first."))
        scale = None if self.grades is None else parse_scale(self.grades)
        if isinstance(data, BaseQrels):
            data.origin.repeat_reading()
            if scale is None:
                return data.base
            rows = data.subtopics or data.rows
            cells = Cells(data.origin, {"grade": rows.values["grade"]}, rows.line)
            return self._build_qrels(replace(rows, values={**rows.values, **_qrels_values(scale, cells)}), data.origin)
        data = judgments_of(data, self.encoding)
        kind = QRELS
        if name in _OWN_GRADES:
            # One table may serve as the qrels and as this input, which has no option for its columns.
            kind = QRELS.with_names(grade=(*_OWN_GRADES[name], "|", *QRELS.schema.vocabulary["grade"]))
            kind = replace(kind, schema=replace(kind.schema, option=""))
        table = open_data(data, name, kind.header_names(self.qrels_columns), self.encoding)
        if isinstance(table, Nested):
            refuse_unused(msg("on these qrels, which are not a table"), qrels_columns=self.qrels_columns)
            table.record_reading("grade")
            pieces = _pieces(table.blocks("grade"), partial(_qrels_values, scale))
        elif spans := self._spans(table, kind, self.qrels_columns):
            ids = {"doc": spans.roles_for_checks["doc"], **spans.roles}
            splits.require_one_set(spans.table, ids, kind, self.qrels_columns is not None)
            pieces = spans.pieces(rows_of, partial(_qrels_values, scale))()
        else:
            scale = known_scale(table) if scale is None else scale
            _require_rows(table, msg("there are no judgments"))
            table = (self.qrels_columns is None and tool_judgments.quepid_table(table)) or table
            own = replace(kind, prefixes=_OWN_GRADES.get(name, ()))
            kind = own if header.match(table.headings, {"doc": own.own_names}) else kind
            table, roles = _columns(table, kind, self.qrels_columns, self.expects)
            splits.require_one_set(table, roles, kind, self.qrels_columns is not None)
            pieces = _pieces(table.blocks(roles), partial(_qrels_values, scale))
        parts = list(ordered_map(lambda piece: piece().compact(), pieces))
        if not parts:
            raise table.origin.error(msg("there are no judgments: it is empty."))
        hint = (
            headerless.SUBTOPIC_HINT if isinstance(table, InputTable) and headerless.may_have_subtopics(table) else ""
        )
        rows = Rows.concat(parts)
        del parts  # let their memory be used again
        if isinstance(table, InputTable):
            _note_origins(table, rows)
        if len(rows.topics) > 1 and rows.sizes[-1] == 1 and table.origin.unit:
            _refuse_total(rows, table.origin)
        return self._build_qrels(rows, table.origin, hint)

    def _spans(self, table: InputTable, kind: InputKind, chosen: str | None) -> SpanTable | None:
        if table.names is None and chosen is None:
            return None
        from cleverdon.formats.spans import open_spans

        return open_spans(table, kind, chosen, "span" in self.expects, self.locator)

    def _build_qrels(self, rows: Rows, origin: Origin, hint: str = "") -> BaseQrels:
        if "subtopic" not in rows.values or not len(rows):
            return BaseQrels.from_rows(rows, origin, self.duplicates, hint)
        return from_subtopics(rows, origin, self.duplicates)

    def kind_of(self, source: Source) -> str:
        """Return whether a file is a "run" or "qrels": by its columns or, if both fit, by its name and values."""
        table = open_data(source, "", RUN.header_names(None))
        from cleverdon.formats import layout

        kind = layout.evident_kind(table) if isinstance(table, InputTable) else None
        if kind is None and re.search("qrel|judg|label|gold|truth|relevan|rels?$", source.path.name, re.I):
            kind = "qrels"
        if kind is None and not re.search("run|result|retriev", source.path.name, re.I):
            with suppress(InputError):
                grade = Reader().qrels(source.part(source.path)).grade
                kind = "qrels" if np.isin(grade, range(-2, 5)).all() and (grade <= 1).mean() >= 0.5 else None
        return kind or "run"


def is_data_set(data: object) -> bool:
    """Whether it may hold topics and documents beside qrels: a folder, or a data set of ir_datasets."""
    return is_irds(data) or (is_path(data) and os.path.isdir(without_fragments(os.fspath(data))[0]))  # noqa: PTH112


def judgments_of(data: Any, encoding: str | None) -> Any:
    """A data set's judgments, opened. Any other input is returned unread."""
    if is_irds(data):
        from cleverdon.formats.irds import qrels_table

        return qrels_table(data)
    if is_data_set(data):
        from cleverdon.formats.datasets import qrels_in

        return qrels_in(data, encoding) or data
    if (
        isinstance(data, str)
        and re.fullmatch(r"[a-z][a-z\d-]*(/[a-z\d-]+)+", data)
        and not os.path.lexists(data.partition("/")[0])
    ):
        raise InputError(
            msg("there is no such file. Check the path. For a data set of ir_datasets, write irds:{data}.", data=data),
            data,
        )
    return data


def rows_of(cells: Cells, values: Callable[[Cells], dict[str, Floats]]) -> Rows:
    """Check a block's ids and the `values` beside them. Rows with faults are left out."""
    topics = cells.ids("topic") if "topic" in cells.columns else None
    docs = cells.ids("doc", "document")
    if topics is None:
        rows = Rows(Strings.of([UNNAMED]), np.array([0, len(docs)]), docs, cells.line, values(cells))
    elif cells.bounds is None:
        rows = Rows.of(topics, docs, cells.line, values(cells))
    else:
        rows = Rows(topics, cells.bounds, docs, cells.line, values(cells))
    if cells.faulty:
        rows = rows.without(np.concatenate(cells.faulty))
    return rows if cells.bounds is not None or rows.sizes.all() else rows.reordered(np.flatnonzero(rows.sizes))


def _holds_bare_ids(data: object) -> bool:
    """Return whether the data is a matrix of integers, alone or with scores as FAISS and torch.topk return it."""
    parts = data if isinstance(data, tuple) and len(data) == 2 else [data]
    return any("int" in str(getattr(part, "dtype", "")) and getattr(part, "ndim", 0) == 2 for part in parts)


def _columns(
    table: InputTable, kind: InputKind, chosen: str | None, expects: Sequence[str] = ()
) -> tuple[InputTable, dict[str, int]]:
    """Find the columns. `layout` is imported only for a header, so that TREC files load faster."""
    is_headerless = table.names is None and chosen is None
    if is_headerless and not headerless.has_unknown_header(table, kind):
        return table, headerless.columns_of(table, kind, expects)
    from cleverdon.formats import layout

    if is_headerless:
        raise layout.unknown_header_error(table, kind)
    return layout.read_columns(table, kind, chosen, expects)


def _note_origins(table: InputTable, rows: Rows) -> None:
    """Judgments may say how they were made: in a column `origin`, or in the unused second column of TREC's format."""
    at = header.match(table.headings, {"origin": ["origin"]}).get("origin")
    if table.names is None and table.width == 4 and not {PEOPLE, *ORIGIN_KINDS}.isdisjoint(table.values(1)):
        at = 1
    if at is None:
        return
    origin = table.origin
    counts = Counter(chain.from_iterable(texts for (texts,) in table.scan(at)))
    origin.note_marks(counts, counts.total())
    if (usual := origin.mark) and len(counts) > 1:
        blocks = table.read({"origin": at})
        by_line = {n: m for cells in blocks for n, m in zip(cells.line.tolist(), cells.texts("origin"), strict=True)}
        for row, line in enumerate(rows.line.tolist()):
            if (mark := by_line.get(line, usual)) != usual:
                topic = rows.topics.text(int(rows.bounds.searchsorted(row, "right")) - 1)
                origin.other_marks[topic, rows.docs.text(row)] = mark if origin_kind(mark) else PEOPLE


def _refuse_total(rows: Rows, origin: Origin) -> None:
    """Refuse qrels whose last row is a total or a footer."""
    from cleverdon.formats.id_checks import is_note

    if is_note(last := rows.topics.text(-1)):
        raise origin.error(
            msg("{last} looks like a total or a note, not a topic. Remove it.", last=quote(last)), rows.line[-1]
        )


def _require_rows(table: InputTable, lack: str) -> None:
    if not table.width:
        raise table.origin.error(msg("{lack}: it is empty. Check that it was written in full.", lack=lack))


def _pieces(blocks: Blocks, values: Callable[[Cells], dict[str, Floats]]) -> Iterator[Piece]:
    def parse(block: Callable[[], Cells]) -> Rows:
        cells = block()
        if "action" in cells.columns:
            # CLEF TAR marks with NS the documents that a system did not show.
            cells.faulty.append(np.flatnonzero(cells.ids("action").hash() == Strings.of(["NS"]).hash()))
        return rows_of(cells, values)

    return (partial(parse, block) for block in blocks)


def _run_values(cells: Cells) -> dict[str, Floats]:
    return {role: cells.numbers(role, infinite=role == "score") for role in ("rank", "score") if role in cells.columns}


def _qrels_values(scale: Scale | None, cells: Cells) -> dict[str, Floats]:
    # Only equality matters among subtopics and strata, so 52 bits of a hash stand for each name.
    names = {role: cells.ids(role).hash() >> np.uint64(12) for role in ("subtopic", "stratum") if role in cells.columns}
    grade = read_grades(cells, scale) if "grade" in cells.columns else np.ones(len(cells.line))
    return {"grade": grade, **{role: keys.astype(np.float64) for role, keys in names.items()}}


def sidecar_path(run: PathLike, ending: str) -> Path:
    """Return where a file that belongs to a run is written: NAME.timings.csv beside NAME.txt, for example."""
    return Path(run).with_name(run_name(run) + ending)


def find_sidecar(run: object, ending: str) -> Path | None:
    """Return the file with this ending beside a run, or None if there is none or the run is not a file."""
    if not is_path(run) or not (path := Path(run)).name or str(path) == "-":
        return None
    return next(filter(os.path.isfile, (path.with_name(path.stem + ending), sidecar_path(path, ending))), None)
