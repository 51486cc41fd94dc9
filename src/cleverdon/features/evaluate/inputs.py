"""The options for reading and scoring runs and qrels, and the naming of several runs."""

from __future__ import annotations

import math
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, get_args

from cleverdon.core import qrels, run
from cleverdon.core.arrange import ORDERS
from cleverdon.core.classes import light_dataclass
from cleverdon.core.errors import InputError, UsageError, quote, refuse_unused, require_choice
from cleverdon.core.messages import msg, sentences
from cleverdon.core.qrels import DUPLICATES
from cleverdon.core.types import QrelsLike, TableLike
from cleverdon.formats import header
from cleverdon.formats.kinds import RUN
from cleverdon.formats.opening import TableRows, is_irds, is_path, is_transformer, open_data, transformer_name
from cleverdon.formats.reading import Reader, is_data_set, run_name
from cleverdon.formats.registry import format_of
from cleverdon.formats.source import Source, without_fragments
from cleverdon.formats.table import InputTable, is_frame
from cleverdon.measures.notation import lookup
from cleverdon.store.loaders import (
    load_documents,
    load_stored_runs,
    load_topics,
    resolve_run,
)

if TYPE_CHECKING:
    from cleverdon.core.locating import Locator

JUDGED_DEPTH = 10  # the judged share that comes with every score is of this many top results
_HEADER_CHARACTERS = 2000


Order: TypeAlias = Literal["score", "rank", "file"]
Missing: TypeAlias = Literal["zero", "skip"]
Duplicates: TypeAlias = Literal["refuse", "first"]
NotFound: TypeAlias = Literal["refuse", "skip"]
Average: TypeAlias = Literal["macro", "micro"]
PresetName: TypeAlias = Literal["trec-dl-passage", "trec-dl-doc", "msmarco-passage", "msmarco-doc", "beir", "clef-tar"]


class Options(TypedDict, total=False):
    """The keywords of `evaluate` and of other functions that read runs and qrels. Each is also a command option.

    Attributes:
        order: What decides the ranking. By default the scores, or the positions in a list or an array.
        missing: Whether a judged topic with no results is scored as empty (the default) or left out.
        rel: The lowest grade that counts as relevant; by default 1.
        judged_only: Whether to remove unjudged documents from the ranking before scoring.
        duplicates: Whether a document that is listed twice is an error (the default), or the first is kept.
        average: "micro" makes the summary of a set measure a ratio of totals, and not a mean over topics.
        collection: The number of documents in the collection, which measures such as Fallout need.
        grades: Maps the labels of the qrels to numbers, as in `{"yes": 1, "no": 0}`.
        qrels_columns: The columns of the qrels, if they are not recognised, as in `"topic,doc,grade"`.
        run_columns: The same, for runs.
        encoding: The text encoding of the files. By default it is detected.
        preset: A benchmark, whose official measures and conventions are then used.
    """

    order: Order | None
    missing: Missing
    rel: float
    judged_only: bool
    duplicates: Duplicates
    average: Average
    collection: int | None
    grades: str | Mapping[Any, Any] | None
    qrels_columns: str | None
    run_columns: str | None
    encoding: str | None
    preset: PresetName | None


# Those of them that apply where there are judgments to read but no run.
QRELS_OPTIONS = ("rel", "grades", "qrels_columns", "duplicates", "encoding")
# Those that apply only to runs, and those that apply only where a run is scored.
RUN_OPTIONS = ("order", "run_columns")
SCORING_OPTIONS = ("missing", "judged_only", "average", "collection")


class ExtraInputs(TypedDict, total=False):
    """What some measures need beside a run and qrels. Each is a file, a data frame, a dict or a list.

    Attributes:
        pertinence: The user's own judgments. Each measure is also computed with them.
        known: The documents that the user knew before the search.
        wanted: The number of relevant documents that the user wants, for each topic.
        holdings: The documents that the database holds.
        full_text: The documents that were obtained in full.
        timings: The response time of each query.
        costs: The charges and the time spent.
        items: A recommender's catalogue, with the features of its items if diversity is measured.
        train: The interactions that a recommender was trained on, which give each item's popularity.
    """

    pertinence: QrelsLike | None
    known: QrelsLike | None
    wanted: TableLike | None
    holdings: QrelsLike | None
    full_text: QrelsLike | None
    timings: TableLike | None
    costs: TableLike | None
    items: TableLike | None
    train: QrelsLike | None


class SpanOptions(TypedDict, total=False):
    """The keywords for judgments and results that are spans of documents.

    Attributes:
        not_found: Whether a span that is not in the documents is an error (the default), or is skipped.
        maxp: Whether to score documents, each at the place of its best chunk.
    """

    not_found: NotFound | None
    maxp: bool | None


class ScoringOptions(Options, ExtraInputs, SpanOptions):
    """The keywords of `Options`, `ExtraInputs` and `SpanOptions`."""


class EvaluationOptions(ScoringOptions, total=False):
    """The keywords of `Options`, `ExtraInputs` and `SpanOptions`, and the documents.

    Attributes:
        docs: The documents in which spans are located: a folder, files, a table or `{id: text}`.
        topics: The topics on which runs that are PyTerrier transformers are made. By default, those of the data set
            that is given as the qrels.
    """

    docs: TableLike | None
    topics: TableLike | None


@light_dataclass
class Conventions:
    """The options that decide a score, checked and with their defaults."""

    order: str | None = None  # None: scores where there are any, positions for arrays and lists
    missing: str = "zero"
    rel: float = 1
    judged_only: bool = False
    duplicates: str = "refuse"
    average: str = "macro"
    collection: int | None = None
    preset: str | None = None

    def __post_init__(self) -> None:
        require_choice("order", self.order, (None, *ORDERS))
        require_choice("missing", self.missing, get_args(Missing))
        require_choice("judged_only", self.judged_only, (True, False))
        require_choice("duplicates", self.duplicates, DUPLICATES)
        require_choice("average", self.average, get_args(Average))
        if not isinstance(self.rel, Real) or not math.isfinite(self.rel):
            raise UsageError(msg("rel is {rel}; it must be a number.", rel=quote(self.rel)))
        object.__setattr__(self, "rel", int(self.rel) if self.rel == int(self.rel) else float(self.rel))
        if self.collection is not None:
            object.__setattr__(self, "collection", whole_number("collection", self.collection, least=1))


@light_dataclass
class SpanRules:
    """How spans are located and scored."""

    locator: Locator | None = None
    not_found: str = "refuse"
    maxp: bool = False

    @classmethod
    def pop(cls, options: dict[str, Any]) -> SpanRules:
        """Remove `docs` and the `SpanOptions` from a function's keywords, and read the documents."""
        docs, not_found, maxp = (options.pop(name, None) for name in ("docs", "not_found", "maxp"))
        require_choice("not_found", not_found, (None, *get_args(NotFound)))
        if docs is None or (isinstance(docs, tuple) and not docs):
            refuse_unused(msg("without --docs"), not_found=not_found)
            return cls(maxp=bool(maxp))
        from cleverdon.core.locating import Locator

        return cls(Locator(load_documents(docs, options.get("encoding"))), not_found or "refuse", bool(maxp))

    @property
    def skip(self) -> bool:
        return self.not_found == "skip"


def whole_number(name: str, value: object, least: int = 0) -> int:
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not whole or not least <= (number := int(value)) < 2**53:  # type: ignore[call-overload]
        raise UsageError(
            msg(
                "--{name} is {value}; it must be a whole number from {least} up.",
                name=name,
                value=quote(value),
                least=least,
            )
        )
    return int(number)


def split_options(options: Mapping[str, Any]) -> tuple[Reader, Conventions]:
    if unknown := [name for name in options if name not in Options.__annotations__]:
        from difflib import get_close_matches

        near = get_close_matches(unknown[0].replace("metric", "measure"), [*Options.__annotations__, "measures"], 1)
        hint = msg("Did you mean {near}?", near=near[0]) if near else msg("`help` on this function lists those it has.")
        raise UsageError(sentences(msg("there is no option {name}.", name=quote(unknown[0])), hint))
    if options.get("preset") is not None:
        from cleverdon.features.evaluate.presets import with_preset

        options = with_preset(options)

    def those_of(kind: Any) -> dict[str, Any]:
        return {f.name: options[f.name] for f in fields(kind) if options.get(f.name) is not None}

    return Reader(**those_of(Reader)), Conventions(**those_of(Conventions))


def with_queries(reader: Reader, topics: Any, qrels: Any) -> Reader:
    """A reader that can run PyTerrier's transformers. Without topics, a data set given as the qrels has its own."""
    if topics is None and not is_data_set(qrels):
        return reader

    @cache
    def queries() -> Any:
        if hasattr(topics, "iloc") and "qid" in topics.columns:
            return topics  # whole, since it may hold candidates to rerank
        source = qrels if topics is None else topics
        found = load_topics(source, reader.encoding, [])
        # BEIR has the queries of all splits in one file.
        judged = set(reader.qrels(source).topics.tolist()) if is_data_set(source) and not is_irds(source) else None
        return [topic for topic in found if judged is None or topic.id in judged]

    return replace(reader, queries=queries)


def with_threshold(conventions: Conventions, judgments: qrels.BaseQrels, options: Mapping[str, Any]) -> Conventions:
    """Unless the user sets the threshold or the scale, relevance starts where the tool that wrote the qrels has it."""
    is_set = any(options.get(name) is not None for name in ("rel", "grades", "preset"))
    least = judgments.origin.least_relevant
    return conventions if is_set or least == conventions.rel else replace(conventions, rel=least)


def named_runs(runs: Any, qrels_name: str = "", encoding: str | None = None) -> list[tuple[str, Any]]:
    """Several runs with distinct names: from a dict by name, a list, a folder, a study or a table of systems."""
    if isinstance(runs, Mapping):
        named = [(str(name), resolve_run(data)) for name, data in runs.items()]
    else:
        given = runs if isinstance(runs, Sequence) and not is_path(runs) and not is_frame(runs) else [runs]
        items = [item for data in given for item in _expand(data, qrels_name)]
        whole = zip(distinct_names(items), items, strict=True)
        parts = [
            (name, *part) for name, data in whole for part in (_systems_in(data, encoding) or {name: data}).items()
        ]
        uses = Counter(system for _, system, _ in parts)
        named = [
            (system if uses[system] == 1 or system == name else f"{name}#{system}", data)
            for name, system, data in parts
        ]
    if not named:
        raise UsageError(msg("no run was given."))
    if [qrels_name, *(data for _, data in named if is_path(data))].count("-") > 1 or (
        qrels_name == "stdin" and any(is_path(data) and data == "-" for _, data in named)
    ):
        raise UsageError(msg("standard input can be read only once. Give the other as a file."))
    return [(name, data.base if isinstance(data, run.BaseRun) else data) for name, data in named]


def _systems_in(data: Any, encoding: str | None) -> Mapping[str, Any]:
    """The runs in a table with a column of systems. A pipe is not opened, since it can be read only once."""
    table = None
    with suppress(InputError):  # the reader reports it later, with all options known
        if is_frame(data) or isinstance(data, InputTable | TableRows) or _may_name_systems(data, encoding):
            table = open_data(data, "runs", RUN.header_names(None), encoding)
    if not isinstance(table, InputTable) or not any(header.is_named(name, header.RUN_NAMES) for name in table.headings):
        return {}
    from cleverdon.formats.partition import by_system

    return by_system(table)


def _may_name_systems(data: Any, encoding: str | None) -> bool:
    """A quick look at the start of a file, so that an ordinary run is not opened twice."""
    if not is_path(data) or not ((path := without_fragments(os.fspath(data))[0]).is_file() or path.is_dir()):
        return False
    source = Source(data, encoding).unselected()
    if source.parts or format_of(source.magic):
        return True
    words = set(re.findall(r"[^\W\d][\w-]*", source.head[:_HEADER_CHARACTERS]))
    return not set(map(header.normalise, words)).isdisjoint(header.RUN_NAMES)


def files_in(folder: Path, qrels_name: str = "") -> list[Path]:
    """The files of a folder that could be runs: not hidden, not documentation, not the qrels."""
    from cleverdon.formats.folders import entries_in, parts_of
    from cleverdon.formats.reading import SIDECAR_ENDINGS

    if parts_of(folder):
        return [folder]
    own = os.path.realpath(qrels_name) if qrels_name else ""
    paths = [path for path in entries_in(folder) if path.is_file() or parts_of(path)]
    files = [p for p in paths if not p.name.endswith(SIDECAR_ENDINGS) and str(p.resolve()) != own]
    if not files:
        raise InputError(msg("the folder holds no files. Name the folder that the runs are in."), str(folder))
    return files


def _is_a_measure(text: str) -> bool:
    return "/" not in text and lookup(re.split(r"[@(]", text)[0]) is not None


def _expand(data: Any, qrels_name: str) -> list[Any]:
    if is_path(data) and (stored := load_stored_runs(data)):
        return list(stored)
    if isinstance(data, str) and not os.path.lexists(data) and _is_a_measure(data):
        raise InputError(
            msg("there is no such file. If it is a measure, give it an -m of its own: -m '{data}'.", data=data), data
        )
    return list(files_in(Path(data), qrels_name)) if is_path(data) and os.path.isdir(data) else [data]  # noqa: PTH112


def _own_name(data: Any) -> str:
    if is_path(data):
        return run_name(data)
    return data.name if isinstance(data, run.BaseRun) else transformer_name(data) if is_transformer(data) else "run"


def distinct_names(items: Sequence[Any]) -> list[str]:
    """A file's name, or its path where two have one name."""
    short = list(map(_own_name, items))
    clashes = Counter(short)
    names = [
        str(item) if clashes[name] > 1 and is_path(item) else name for name, item in zip(short, items, strict=True)
    ]
    clashes = Counter(names)
    return [f"{name} ({at})" if clashes[name] > 1 else name for at, name in enumerate(names, 1)]
