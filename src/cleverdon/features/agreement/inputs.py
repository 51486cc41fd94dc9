"""Read judgments with their assessors: qrels, folders, dicts, a table of several, a Quepid book or a study."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from cleverdon.core.errors import InputError, UsageError, quote
from cleverdon.core.index import factorise
from cleverdon.core.messages import msg
from cleverdon.core.origin import Origin
from cleverdon.core.parallel import ordered_map
from cleverdon.core.progress import tracked
from cleverdon.core.qrels import BaseQrels, natural_order
from cleverdon.core.rows import Rows
from cleverdon.core.segments import Ints, bounds_at, labels_of
from cleverdon.core.strings import Strings
from cleverdon.core.types import QrelsLike, TableLike
from cleverdon.features.agreement.labels import Assessment, Labels
from cleverdon.features.evaluate.inputs import files_in
from cleverdon.formats import header, jsonfile, layout, tool_judgments
from cleverdon.formats.cells import Cells
from cleverdon.formats.grades import WORDS, parse_scale, read_grades
from cleverdon.formats.kinds import QRELS
from cleverdon.formats.numbers import is_number
from cleverdon.formats.opening import is_path, open_data
from cleverdon.formats.reading import Reader, rows_of, run_name
from cleverdon.formats.source import Source
from cleverdon.formats.table import InputTable
from cleverdon.store.loaders import open_study

if TYPE_CHECKING:
    from cleverdon.store.database import Store
    from cleverdon.store.merging import Judgment

# One assessor's judgments; a table or study with several assessors; or a folder, list or dict of these.
JudgmentsLike: TypeAlias = QrelsLike | Iterable[QrelsLike] | Mapping[str, QrelsLike]
ASSESSOR = tuple(
    "assessor assessorid judge judgeid rater raterid annotator annotatorid reviewer worker workerid "
    "评判员 评判人 评估员 标注员 асессор оценщик эксперт".split()
)
# What may differ from one judgment to another, and the headings of its column.
CONDITIONS = {
    "kind": ("kind", "assessorkind"),
    "expertise": ("expertise",),
    "scale": ("scale",),
    "shown": ("shown",),
    "criterion": ("criterion",),
    "round": ("round",),
}
_IDS = {"doc": header.DOC}
_NOT_A_JUDGE = ("final", "consensus", "resolved", "unnamed", "index", "year", "page", "volume", "issue", "итог", "最终")


def load_assessments(judgments: Sequence[JudgmentsLike], reader: Reader) -> Iterator[Assessment]:
    if not judgments:
        raise UsageError(msg("no judgments were given."))
    named = _named(judgments)
    read = ordered_map(partial(_read, reader), named)
    for (name, _), parts in zip(tracked(msg("Reading the judgments"), named), read, strict=True):
        _note_model_labels(parts)
        # Among several files, one with a single grade for each document counts as one assessor, whoever its rows name.
        single = len(named) > 1 and (len(parts) == 1 or not Labels.of(parts).has_shared_items())
        yield from (replace(part, assessor=name) if single else part for part in parts)


def _named(judgments: Sequence[JudgmentsLike]) -> list[tuple[str, QrelsLike]]:
    """Each set of judgments with a distinct name: its key in a dict, its file name, or else a number."""
    only = judgments[0] if len(judgments) == 1 else None
    if isinstance(only, Mapping) and only and "query_doc_pairs" not in only:
        return [(str(name), data) for name, data in only.items()]
    if isinstance(only, list | tuple) and only and not _is_record(only[0]):
        judgments = only
    given = [item for x in judgments for item in (files_in(Path(x)) if is_path(x) and Path(x).is_dir() else [x])]
    if sum(is_path(data) and data == "-" for data in given) > 1:
        raise UsageError(msg("standard input can be read only once. Give the other as a file."))
    paths = [os.fspath(data) if is_path(data) else f"assessor {at}" for at, data in enumerate(given, 1)]
    short = [run_name(path).removesuffix(".qrels") for path in paths]
    numbered = [f"{name} ({at})" for at, name in enumerate(short, 1)]
    names = next(names for names in (short, paths, numbered) if len(set(names)) == len(names))
    return list(zip(names, given, strict=True))


def _is_record(item: object) -> bool:
    """A row of a table, and not one assessor's `{topic: {doc: grade}}`."""
    return isinstance(item, Mapping) and any(isinstance(value, str | int | float) for value in item.values())


def _read(reader: Reader, named: tuple[str, QrelsLike]) -> list[Assessment]:
    name, data = named
    with open_study(data) as study:
        if study is None:
            return read_assessments(data, name, reader)
        found = _study_assessments(study.store)
        if study.part and not (found := [part for part in found if part.assessor == study.part]):
            return read_assessments(study.qrels(every_topic=True), name, reader)
    if not found:
        raise InputError(msg("it has no judgments yet."), study.store.name)
    if reader.grades is None:
        return found
    return [Assessment(p.assessor, reader.qrels(p.qrels), {**p.conditions, "scale": ""}) for p in found]


def _note_model_labels(found: Sequence[Assessment]) -> None:
    if models := [part for part in found if part.conditions.get("kind") == "model"]:
        labelled, total = (sum(len(part.qrels.rows) for part in parts) for parts in (models, found))
        names = list(dict.fromkeys(part.assessor for part in models))
        models[0].qrels.origin.note_model_labels(labelled, total, names)


def _study_assessments(store: Store) -> list[Assessment]:
    """Each assessor's latest grades in each round. Settled disagreements are not an assessor's, and are left out."""
    from cleverdon.store.merging import judgments

    groups: dict[object, list[Judgment]] = defaultdict(list)
    for j in judgments(store):
        groups[j.assessor, j.kind, j.expertise, j.criterion, j.scale, j.shown, j.round].append(j)
    return [_assessment(group, Origin(store.name, unit="")) for group in groups.values()]


def _assessment(group: list[Judgment], origin: Origin) -> Assessment:
    from cleverdon.store.setups import UNKNOWN, scale_name

    first = group[0]
    conditions = {
        "kind": first.kind,
        "expertise": first.expertise,
        "criterion": first.criterion,
        "scale": scale_name(first.scale),
        "shown": "" if first.shown == UNKNOWN else first.shown,
        "round": str(first.round),
    }
    topics = Strings.of([j.topic for j in group])
    docs = Strings.of([j.document for j in group])
    rows = Rows.of(topics, docs, np.arange(len(group)), {"grade": np.array([j.grade for j in group], float)})
    return Assessment(first.assessor, BaseQrels.from_rows(rows, origin), conditions)


def read_assessments(data: QrelsLike, name: str, reader: Reader) -> list[Assessment]:
    """One for each assessor and set of conditions. Plain qrels are the work of `name`."""
    if isinstance(data, BaseQrels):
        return [Assessment(name, reader.qrels(data), {})]
    source = Source(data, reader.encoding) if is_path(data) else data
    table = open_data(source, name, {**QRELS.header_names(reader.qrels_columns), "assessor": ASSESSOR})
    if (
        isinstance(table, InputTable)
        and table.names is None
        and table.sample
        and header.is_header(table.sample[0], _IDS)
    ):
        # A screening sheet has one known heading, that of the ids, beside people's names.
        table = open_data(source, name, _IDS)
    found = None
    if isinstance(table, InputTable) and table.names is not None:
        found = (
            _read_long_table(table, reader)
            or _read_wide_table(table, reader)
            or _read_quepid_book(source, name, reader)
        )
    return found or [Assessment(name, reader.qrels(source, name), {})]


def _read_long_table(table: InputTable, reader: Reader) -> list[Assessment] | None:
    """A row for each judgment, with a column that names the assessor."""
    others = table.columns({"assessor": ASSESSOR, **CONDITIONS})
    if "assessor" not in others:
        return None
    if {"action", "undoes"} <= set(table.names or []):
        raise table.origin.error(
            msg("it is a study's whole log, with corrections and settlements. Give the study itself.")
        )
    named = dict.fromkeys(others.values(), "")
    plain = replace(table, names=[named.get(at, name) for at, name in enumerate(table.names or [])])
    table, roles = layout.read_columns(plain, QRELS, reader.qrels_columns)
    blocks = [cells for cells in table.read({**roles, **others}) if len(cells.line)]
    if not blocks:
        raise table.origin.error(msg("there are no judgments: it is empty."))
    rows = Rows.concat([_graded(cells, reader).compact() for cells in blocks])
    columns = {role: Strings.concat([_names(cells, role) for cells in blocks]) for role in others}
    return list(_split(rows, columns, table.origin, reader.duplicates))


def _split(rows: Rows, columns: Mapping[str, Strings], origin: Origin, duplicates: str) -> Iterator[Assessment]:
    """Rows by their assessor and conditions, which `columns` give for each row; in order of first appearance."""
    group: Ints = np.zeros(len(rows), np.int64)
    for column in columns.values():
        distinct, label = factorise(column)
        group = np.unique(group * len(distinct) + label, return_inverse=True)[1]
    # All are put in the order that qrels have at once, since a crowd has thousands of parts.
    topics, label = factorise(rows.topics)
    topic = np.repeat(np.argsort(natural_order(topics))[label], rows.sizes)
    first = np.unique(group, return_index=True)[1]
    order = np.lexsort((-rows.values["grade"], topic, first[group]))
    bounds = bounds_at((np.diff(group[order]) != 0) | (np.diff(topic[order]) != 0))
    segments = rows.topics[labels_of(rows.bounds)[order[bounds[:-1]]]]
    arranged = rows.arranged(segments, bounds, order).compact()
    pair = rows.first_of_pair(topic, rows.keys())
    keys, counts = np.unique(group * len(rows) + pair, return_counts=True)
    with_repeats = set(first[keys[counts > 1] // len(rows)].tolist())
    cuts = bounds_at(np.diff(group[order[bounds[:-1]]]) != 0).tolist()
    for row, ends in zip(np.sort(first).tolist(), pairwise(cuts), strict=True):
        own = arranged.segments(*ends).trimmed()
        qrels = BaseQrels(origin, own)
        if row in with_repeats:
            as_read = np.lexsort((own.line, labels_of(own.bounds)))
            qrels = BaseQrels.from_rows(own.arranged(own.topics, own.bounds, as_read), origin, duplicates)
        conditions = {role: text for role, column in columns.items() if (text := column.text(row))}
        yield Assessment(conditions.pop("assessor"), qrels, conditions)


def _names(cells: Cells, role: str) -> Strings:
    return cells.ids(role).compact() if role == "assessor" else Strings.of(cells.texts(role))


def _graded(cells: Cells, reader: Reader) -> Rows:
    scale = None if reader.grades is None else parse_scale(reader.grades)
    return rows_of(cells, lambda c: {"grade": read_grades(c, scale) if "grade" in c.columns else np.ones(len(c.line))})


def _read_wide_table(table: InputTable, reader: Reader) -> list[Assessment] | None:
    """A column for each judge, as in Quepid's CSV. A blank cell is no judgment."""
    ids = table.columns({"topic": header.TOPIC, "doc": header.DOC})
    judges = [] if reader.qrels_columns or "doc" not in ids else _judge_columns(table, set(ids.values()))
    if not judges:
        return None
    parts, whose = [], []
    for block in table.blocks({**ids, **{f"grade {at}": at for at in judges}}):
        cells = block()
        grades = [_as_text(cells, f"grade {at}") for at in judges]
        filled = [np.flatnonzero(column.size) for column in grades]
        if len(row := np.concatenate(filled)):
            columns = {role: _as_text(cells, role)[row] for role in ids}
            columns["grade"] = Strings.concat(
                [column[own].compact() for column, own in zip(grades, filled, strict=True)]
            )
            parts.append(_graded(Cells(table.origin, columns, cells.line[row], "\t"), reader).compact())
            whose.append(np.repeat(judges, list(map(len, filled))))
    if not parts:
        return None
    # Two columns may have the same heading, so the judges are told apart by number.
    judge = Strings.of(list(map(str, range(table.width))))[np.concatenate(whose)]
    found = _split(Rows.concat(parts), {"assessor": judge}, table.origin, reader.duplicates)
    in_order = sorted(found, key=lambda part: int(part.assessor))
    return [replace(part, assessor=table.headings[int(part.assessor)]) for part in in_order]


def _as_text(cells: Cells, role: str) -> Strings:
    column = cells.columns[role]
    return column if isinstance(column, Strings) else Strings.of(cells.texts(role))


def _judge_columns(table: InputTable, ids: set[int]) -> list[int]:
    """The columns that hold mostly grades, if there are several and none is headed as the one grade."""
    names = [header.normalise(name) for name in table.names or []]
    others = [at for at, name in enumerate(names) if at not in ids and name and not name.startswith(_NOT_A_JUDGE)]
    if header.match(names, {"any": ("finalrating", *header.GRADE, *header.SCORE, *header.RANK)}):
        others = [at for at in others if names[at].endswith("rating") and names[at] != "rating"]
    cells = {at: [row[at].casefold() for row in table.sample if at < len(row) and row[at]] for at in others}
    # A judge whose work starts further down has nothing in the sample, and nor has an empty column of notes.
    judges = [at for at, texts in cells.items() if texts and 2 * sum(map(_is_grade, texts)) > len(texts)]
    late = [at for at, texts in cells.items() if not texts and not names[at].startswith(("note", "comment", "remark"))]
    return sorted(judges + late) if judges and len(judges + late) > 1 else []


def _is_grade(text: str) -> bool:
    return text in WORDS or (is_number(text) and len(text.lstrip("-").partition(".")[0]) <= 2)


def _read_quepid_book(source: Source | TableLike, name: str, reader: Reader) -> list[Assessment] | None:
    """Quepid's JSON. `open_data` has already checked its entries."""
    if isinstance(source, Source) and not source.origin.unit:
        name = source.origin.name
        source = jsonfile.read_json(source)
    if not isinstance(source, Mapping) or "query_doc_pairs" not in source:
        return None
    judges: dict[tuple[str, bool], list[dict[str, Any]]] = {}
    for pair in source["query_doc_pairs"]:
        for given in pair.get("judgements") or []:
            if judge := tool_judgments.quepid_judge(given):
                row = {"topic": pair["query_text"], "doc": pair["doc_id"], "grade": given["rating"]}
                judges.setdefault(judge, []).append(row)
    return [
        Assessment(judge, reader.qrels(rows, f"{name}, {quote(judge)}"), {"kind": "model"} if is_model else {})
        for (judge, is_model), rows in judges.items()
    ]
