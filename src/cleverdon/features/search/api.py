"""`search` makes a run with the built-in engine or a live one. `ingest` loads documents into a live engine."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from cleverdon.core.documents import Topic, field_names, require_fields
from cleverdon.core.errors import UsageError, quote, refuse_unused
from cleverdon.core.messages import msg, plural
from cleverdon.core.qrels import BaseQrels
from cleverdon.core.readings import with_readings
from cleverdon.core.run import BaseRun
from cleverdon.core.spans import BY_TEXT
from cleverdon.core.types import PathLike, QrelsLike, TableLike
from cleverdon.features.evaluate.data import Qrels
from cleverdon.features.evaluate.inputs import QRELS_OPTIONS, split_options, whole_number, with_threshold
from cleverdon.features.search.builtin.clause import Remark
from cleverdon.features.search.builtin.engine import Engine, IndexCache
from cleverdon.features.search.builtin.known_files import open_documents
from cleverdon.features.search.builtin.settings import SearchOptions, SearchSettings
from cleverdon.features.search.capacity import LoadLimits
from cleverdon.features.search.job import FIGURES, WARMUP, SearchJob, run_job, save_ingest_figures
from cleverdon.features.search.result import IngestResult, Residual, SearchResult, SearchRun
from cleverdon.features.search.searcher import DEPTH, EngineLike, with_own_ids
from cleverdon.formats import export
from cleverdon.formats.chunks import with_chunk_texts
from cleverdon.formats.documents import as_paths, read_documents
from cleverdon.formats.output_kinds import QRELS, RUN, TIMINGS
from cleverdon.formats.outputs import is_stream, require_output, write_text
from cleverdon.formats.reading import (
    FIGURES_ENDING,
    RESIDUAL_ENDING,
    TIMINGS_ENDING,
    run_name,
    sidecar_path,
)
from cleverdon.formats.topics import read_topics
from cleverdon.output.result import issue_warnings

BATCH = 500
_RESIDUAL_MEASURES = ("AP", "nDCG@10", "P@10", "R@100")


@with_readings
def search(
    docs: TableLike | None = None,
    topics: TableLike | None = None,
    *,
    engine: EngineLike | None = None,
    output: PathLike | None = None,
    force: bool = False,
    depth: int | None = None,
    qrels: QrelsLike | None = None,
    id_field: str | None = None,
    warmup: int = WARMUP,
    fresh: bool = False,
    capacity: float | None = None,
    capacity_seconds: float | None = None,
    capacity_queries: int | None = None,
    cache: bool = True,
    on_topic: Callable[[int], object] | None = None,
    on_text: Callable[[int], object] | None = None,
    **options: Unpack[SearchOptions],
) -> SearchRun:
    """Make a run, by searching `docs` with the built-in engine or by sending the topics to a live `engine`.

    Args:
        docs: The documents: files, a folder, a data frame, a list of records, or a dict by id.
        topics: The topics, in the same forms, or a list of queries.
        engine: In place of `docs`: a TOML file, a dict of its settings, a `Searcher`, a function of the query
            (sync or async), or a retriever of LangChain or LlamaIndex.
        output: Where to write the run. Its timings are written beside it.
        force: Replace a file at `output` that is not a run.
        depth: Results per topic; 1,000 by default.
        qrels: Judgments for Rocchio feedback and the residual collection.
        id_field: The column or key of the document ids.
        warmup: Queries to send before timing starts.
        fresh: Start again, and do not resume a live engine's interrupted job.
        capacity: Find the highest query rate that keeps p95 latency within this many milliseconds.
        capacity_seconds: The longest that the capacity test may take; 60 by default.
        capacity_queries: The most queries that it may send; 10,000 by default.
        cache: Whether the index and embeddings are kept on disk, and taken from there.
        on_topic: Called with 1 after each topic, for a progress bar.
        on_text: Called with the number of texts in each batch that is embedded.
        **options: The built-in engine's settings, such as `model="tfidf"`, and how to read `qrels`. They are the
            options of `cleverdon search`.

    Returns:
        The `Run`. Its `summary` holds the settings, response times and warnings.
    """
    if topics is None or (docs is None) == (engine is None):
        raise UsageError(msg("give --topics, and either --docs for the built-in engine or --engine for a live one."))
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    reading = {name: given.pop(name, None) for name in QRELS_OPTIONS}
    reader, conventions = split_options(reading)
    if qrels is None:
        refuse_unused(msg("without --qrels"), **{name: value for name, value in reading.items() if name != "encoding"})
    if engine is None or output is None:
        refuse_unused(msg("here: only a live engine's job with an output file is resumed"), fresh=fresh)
    load = _load_limits(capacity, capacity_seconds, capacity_queries)
    if output is None:
        refuse_unused(msg("without --output"), force=force)
    else:
        _require_writable(
            output, docs, [topics, engine, qrels, *map(given.get, ("thesaurus", "stopwords", "mesh"))], force
        )
    warnings: list[str] = []
    queries = read_topics(topics, reader.encoding, warnings)
    if output is not None:
        export.require_writable((topic.id for topic in queries), output)
    settings = settings_for(queries, given)
    require_fields(settings.topic_fields, field_names(queries), "topic")
    limit = DEPTH if depth is None else whole_number("depth", depth, 1)

    if engine is not None:
        refuse_unused(msg("with a live engine"), no_cache=not cache)
    builtin = judgments = None
    if engine is not None:
        from cleverdon.features.search.live.engines import open_engine

        if unused := [name for name in (given if qrels is None else [*given, "qrels"]) if name != "topic_fields"]:
            raise UsageError(
                msg("--{name} is for the built-in engine; use the engine's own file.", name=unused[0].replace("_", "-"))
            )
        refuse_unused(msg("with a live engine, whose file has its own id_field"), id_field=id_field)
        searcher = open_engine(engine, settings.topic_fields)
        if getattr(searcher, "fingerprint", None) is None:
            refuse_unused(msg("here: an engine without a fingerprint is never resumed"), fresh=fresh)
    else:
        _refuse_unused_settings(settings, given, depth, qrels)
        if qrels is not None:
            judgments = reader.qrels(qrels)
            conventions = with_threshold(conventions, judgments, reading)
        indexes = IndexCache(
            open_documents(read_documents, docs, reader.encoding, id_field, cache), reader.encoding, cache, on_text
        )
        if output is not None and settings.dense:
            export.require_writable(indexes.collection.ids, output)
        warnings += indexes.collection.warnings
        indexes.keep_only(settings)
        searcher = builtin = indexes.engine(settings, judgments, conventions.rel)
        builtin.prepare(queries)
        warnings += [*builtin.warnings, *precedence_warnings(builtin, queries)]

    stats = builtin.ingest if builtin else None
    job = run_job(
        searcher, queries, limit, output=output, warmup=warmup, fresh=fresh, load=load, ingest=stats, on_topic=on_topic
    )
    if builtin is None:
        job = _with_own_ids(job, output, warnings)
    run = job.run("run" if output is None else run_name(output), builtin is None or builtin.ranked)
    if builtin and settings.chunk_size:
        run = with_chunk_texts(run, indexes.collection)
    residual = None
    if builtin and judgments:
        residual = _residual(builtin, queries, limit, judgments, conventions.rel)
        warnings += judgments.origin.warnings
    if output is not None:
        _write(run, job, residual, output, force)
    warnings += job.warnings
    issue_warnings(warnings)
    summary = SearchResult(
        name=run.name,
        job=job,
        settings=settings if builtin else None,
        encoder=builtin.encoder if builtin else None,
        residual=residual,
        output=None if output is None else os.fspath(output),
        warnings=warnings,
    )
    return SearchRun(run, summary)


def ingest(
    engine: PathLike | Mapping[str, Any],
    docs: TableLike,
    *,
    id_field: str | None = None,
    batch: int = BATCH,
    add: bool = False,
    run: PathLike | None = None,
    force: bool = False,
    encoding: str | None = None,
    on_sent: Callable[[int], object] = int,
) -> IngestResult:
    """Load documents into a live engine, and time it until they can be searched.

    Args:
        engine: The engine's TOML file, or a dict of its settings.
        docs: The documents, as for `search`.
        id_field: The column or key of the document ids.
        batch: Documents in one request.
        add: Allow an index that already holds documents. Those with equal ids are replaced.
        run: The path that this engine's run has or will have. The figures are saved beside it.
        force: Replace a file there that does not hold such figures.
        encoding: The encoding of the files; detected by default.
        on_sent: Called with the size of each batch, for a progress bar.

    Returns:
        The number of documents, the time and the size of the index.
    """
    from cleverdon.features.search.live.engines import read_engine_file

    if batch < 1:
        raise UsageError(msg("a batch must hold at least one document."))
    if run is None:
        refuse_unused(msg("without --run"), force=force)
    elif not Path(run).parent.is_dir() or Path(run).is_dir():
        raise UsageError(msg("{run} cannot be a run's path. Name a file in a folder that exists.", run=run))
    else:
        require_output(sidecar_path(run, FIGURES_ENDING), FIGURES, [engine, docs], force)
    collection = read_documents(docs, encoding, id_field)
    issue_warnings(collection.warnings)
    stats = read_engine_file(engine).loader(add).load(collection, batch, add, on_sent)
    if run is not None:
        save_ingest_figures(Path(run), stats, force)
    return IngestResult(stats, collection.warnings)


def settings_for(topics: Sequence[Topic], options: Mapping[str, Any]) -> SearchSettings:
    """Unless a model is named, Boolean queries are searched as such, an encoder means dense, and a weighting tf-idf."""
    settings = SearchSettings.of(options)
    if options.get("model") is not None:
        return settings
    only_boolean = all("boolean" in topic.fields and not topic.title for topic in topics)
    if settings.topic_fields == ("boolean",) or (only_boolean and not settings.topic_fields):
        return replace(settings, model="boolean")
    if options.get("encoder") is not None:
        return replace(settings, model="dense")
    return replace(settings, model="tfidf") if options.get("weighting") else settings


def precedence_warnings(engine: Engine, topics: Sequence[Topic]) -> list[str]:
    """Warn where a bibliographic database would read the same Boolean query differently."""
    topics = [topic for topic in topics if not engine.ranked and engine.strategy(topic)]
    if not topics:
        return []
    warnings: list[str] = []
    slips = [engine.parsed(topic)[1] for topic in topics]
    if mixed := [topic for topic, found in zip(topics, slips, strict=True) if Remark("precedence") in found]:
        warnings.append(
            plural(
                "AND and OR meet without brackets in {count} query. AND is applied first, so topic {id} is read as "
                "{strategy}.",
                "AND and OR meet without brackets in {count} queries. AND is applied first, so topic {id} is read as "
                "{strategy}.",
                len(mixed),
                id=quote(mixed[0].id),
                strategy=quote(engine.strategy(mixed[0])),
            )
        )
    if not engine.trees and any("[mh]" in engine.text(topic).lower() for topic in topics):
        warnings.append(
            msg("unlike PubMed, [mh] does not add narrower headings. Join them with OR, and write [mh:noexp].")
        )
    return warnings


def _load_limits(limit_ms: float | None, seconds: float | None, queries: int | None) -> LoadLimits | None:
    if limit_ms is None:
        refuse_unused(msg("without --capacity"), capacity_seconds=seconds, capacity_queries=queries)
        return None
    seconds = LoadLimits.max_seconds if seconds is None else seconds
    return LoadLimits(limit_ms / 1000, seconds, LoadLimits.max_queries if queries is None else queries)


def _refuse_unused_settings(
    settings: SearchSettings, options: Mapping[str, object], depth: int | None, qrels: QrelsLike | None
) -> None:
    """If an option were ignored, the user could conclude that it makes no difference."""
    if depth is not None and settings.model == "boolean":
        raise UsageError(msg("a Boolean search gives an unranked set, which --depth cannot cut. Leave it out."))
    if (qrels is not None) != settings.is_residual:
        raise UsageError(msg("--qrels goes with --feedback rocchio or --residual. To score a run, use cleverdon eval."))
    for name, why in settings.unused().items():
        if name in options:
            refuse_unused(why, **{name: True})


def _require_writable(output: PathLike, docs: TableLike | None, others: Sequence[object], force: bool) -> None:
    """Checked first, since a long job should not end in a file that cannot be written."""
    require_output(output, RUN, [docs, *others], force)
    if not is_stream(output):
        for ending, kind in ((TIMINGS_ENDING, TIMINGS), (FIGURES_ENDING, FIGURES), (RESIDUAL_ENDING, QRELS)):
            require_output(sidecar_path(output, ending), kind, [docs, *others], force)
    target = Path(output).resolve()
    for folder in (Path(path).resolve() for path in as_paths(docs)):
        if folder in target.parents and not any(folder.glob("corpus.*")):
            raise UsageError(
                msg("{output} is among the documents, and would become one. Write it elsewhere.", output=output)
            )
    export.format_of(output)


def _write(run: BaseRun, job: SearchJob, residual: Residual | None, output: PathLike, force: bool) -> None:
    if len(job.empty) < len(job.topics):
        export.write_run(run, output, force=force)
    else:
        write_text(output, "", RUN, force)
    if residual and not is_stream(output):
        export.write_qrels(residual.qrels, sidecar_path(output, RESIDUAL_ENDING), force=force)
    job.save_beside(output, force)


def _with_own_ids(job: SearchJob, output: PathLike | None, warnings: list[str]) -> SearchJob:
    has_text = any(result.passages or any(BY_TEXT in id for id in result.ids) for result in job.results)
    loses_text = has_text and output is not None and export.format_of(output) == "trec"
    results = with_own_ids(job.results, always=loses_text)
    if loses_text and any(BY_TEXT in id for result in results for id in result.ids):
        raise UsageError(
            msg("the hits have text and no ids, which TREC's format cannot hold. Write .csv or .json instead.")
        )
    if loses_text:
        warnings.append(msg("TREC's format holds the hits' ids but not their text. To keep it, write .csv or .json."))
    return replace(job, results=results)


def _residual(engine: Engine, topics: Sequence[Topic], depth: int, qrels: BaseQrels, rel: float) -> Residual:
    from cleverdon.features.evaluate.api import evaluate

    after = engine.search_all(topics, depth)
    before = engine.library.engine(replace(engine.settings, feedback="none", residual=True)).search_all(topics, depth)
    left = after.qrels(qrels, rel)
    return Residual(
        Qrels(left), *(evaluate(left, found.run(), _RESIDUAL_MEASURES, rel=rel) for found in (before, after))
    )
