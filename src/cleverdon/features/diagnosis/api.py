"""`cleverdon.diagnose`: explain the misses and false results of a search."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, Unpack

from cleverdon.core.arrange import in_order
from cleverdon.core.documents import Collection, Topic, field_names, require_fields
from cleverdon.core.errors import UsageError, quote, refuse_unused
from cleverdon.core.locating import Locator
from cleverdon.core.messages import msg, plural
from cleverdon.core.qrels import BaseQrels
from cleverdon.core.readings import with_readings
from cleverdon.core.run import BaseRun
from cleverdon.core.types import PathLike, QrelsLike, RunLike, RunsLike, TableLike
from cleverdon.features.compare.inputs import opened
from cleverdon.features.compare.placement import CUTOFF, query_text
from cleverdon.features.diagnosis.analysis import (
    Results,
    TopicDiagnosis,
    diagnose_topics,
    fields_searched,
    reproduced_topics,
)
from cleverdon.features.diagnosis.from_runs import RunExplainer, with_run_reasons
from cleverdon.features.diagnosis.result import Diagnosis
from cleverdon.features.diagnosis.sheets import sample_size, write_sample
from cleverdon.features.evaluate.chunks import prepared_qrels
from cleverdon.features.evaluate.inputs import (
    RUN_OPTIONS,
    SCORING_OPTIONS,
    Conventions,
    Options,
    SpanRules,
    named_runs,
    split_options,
    whole_number,
    with_threshold,
)
from cleverdon.features.evaluate.scoring import Plan, is_chunked
from cleverdon.features.search.api import precedence_warnings, settings_for
from cleverdon.features.search.builtin.engine import IndexCache
from cleverdon.features.search.builtin.known_files import open_documents
from cleverdon.features.search.builtin.settings import SearchOptions, SearchSettings
from cleverdon.features.search.result import SearchRun
from cleverdon.features.search.searcher import DEPTH
from cleverdon.formats.library.lists import as_judgments, library_of
from cleverdon.formats.opening import is_path
from cleverdon.formats.source import Source
from cleverdon.formats.studies import StoredRun, same_stored_run
from cleverdon.measures.notation import parse_all
from cleverdon.output.language import translator
from cleverdon.output.result import issue_warnings
from cleverdon.store.loaders import load_documents, load_topics, open_study, resolve_qrels, resolve_run


class DiagnosisOptions(SearchOptions, total=False):
    """The keywords of `search` that say how the run was made, and those of `evaluate` that say how to read it."""

    order: Literal["score", "rank", "file"]
    run_columns: str


@with_readings
def diagnose(
    qrels: QrelsLike,
    run: RunLike | None = None,
    *,
    against: RunsLike | None = None,
    first_stage: RunLike | None = None,
    docs: TableLike | None = None,
    topics: TableLike | None = None,
    cutoff: int | None = None,
    only: Sequence[str] = (),
    per_topic: bool = False,
    causes: TableLike | None = None,
    sample: int | None = None,
    sheet: PathLike | None = None,
    lang: str | None = None,
    complete: bool = False,
    id_field: str | None = None,
    cache: bool = True,
    **options: Unpack[DiagnosisOptions],
) -> Diagnosis:
    """Explain why each relevant document was missed, and why each non-relevant one was retrieved.

    Any engine's run is explained from runs alone. Where the built-in engine reproduces a topic's results on `docs`,
    the failures are traced to words and causes instead.

    Args:
        qrels: The relevance judgments. If `docs` is a library or an export, a list of known or included studies.
            A study also gives the documents, the topics, the tags and the runs.
        run: The results to explain. Without it, the built-in engine searches first; but a study that is given
            without `docs` and `topics` has all of its runs diagnosed, or the one named as `STUDY#NAME`.
        against: The runs of other retrievers, to find what they retrieve. By default, a study's other runs.
        first_stage: The results that `run` reranked.
        docs: The documents that were searched. They also locate spans that are given by their text.
        topics: The topics that were searched for.
        cutoff: The rank to which a ranking is read, 10 by default. An unranked set is read in full.
        only: The ids of the topics to diagnose. By default, all judged topics.
        per_topic: Whether the display lists every failure. It always does if `only` is given.
        causes: The causes that people found: a table or a list of (topic, document, cause), or a study.
        sample: How many misses, and how many false results, to draw at random for a person to tag. `seed` chooses
            another sample. Given back as `causes`, the filled sheet gives each cause's share with an interval.
        sheet: The new .xlsx or .csv file for that sample.
        lang: The language of the sheet.
        complete: Whether the qrels list every relevant document. If so, unjudged results count as noise.
        id_field: The field of the documents that has their ids.
        cache: Whether the built-in engine's index is kept on disk, and taken from there.
        **options: The settings of the search, such as `fields` or `model`. A result of `search` carries its own.
            A `thesaurus` is checked for synonyms that would have matched. Add `expand` if the search itself used it.

    Returns:
        Every failure with its reason and cause, and for each topic the effect of its clauses and terms to try.
    """
    docs, topics = (None if isinstance(data, tuple) and not data else data for data in (docs, topics))
    against = None if isinstance(against, tuple) and not against else against
    size = sample_size(sample, sheet, lang)
    seed = whole_number("seed", options.get("seed") or 0, 0)
    runs: list[RunLike | None] = [run]
    stored: list[StoredRun] = []
    own_docs = docs is None
    with open_study(qrels) as study:
        if study:
            stored = study.every_run()
            if run is None and docs is None and topics is None and stored:
                runs = [*study.own_runs()]
            docs = study.store.name if docs is None and study.has_documents() else docs
            topics = study.store.name if topics is None and study.topics() else topics
    if runs[0] is None:
        refuse_unused(msg("without a run"), against=against, first_stage=first_stage)
        if docs is None or topics is None:
            raise UsageError(msg("give the run to diagnose, or --docs and --topics for the built-in engine to search."))
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if size and "clusters" not in given:  # otherwise the search uses it too
        given.pop("seed", None)
    scoring = (*SCORING_OPTIONS, "preset")
    refuse_unused(msg("in a diagnosis, which computes no score"), **{name: given.get(name) for name in scoring})
    if runs[0] is None:
        refuse_unused(msg("without a run"), **{name: given.get(name) for name in RUN_OPTIONS})
    reading = {name: given.pop(name, None) for name in Options.__annotations__}
    reader, conventions = split_options(reading)
    shared: list[str] = []
    listed = [] if topics is None else load_topics(topics, reader.encoding, shared)
    collection = None if docs is None else open_documents(load_documents, docs, reader.encoding, id_field, cache)
    as_given = qrels
    if collection is not None:
        names = [only] if isinstance(only, str) else list(only) or [topic.id for topic in listed]
        qrels = as_judgments(qrels, library_of(collection), names, reader.encoding, shared)
    judgments = reader.qrels(resolve_qrels(qrels, every_topic=True))
    conventions = with_threshold(conventions, judgments, reading)
    cutoff = None if cutoff is None else whole_number("cutoff", cutoff, 1)
    queries = _judged_topics(listed or [Topic(id, {}) for id in judgments.topics.tolist()], judgments, only, shared)

    spans = SpanRules(None if collection is None else Locator(collection))
    if judgments.has_spans:
        reader = replace(reader, expects=(*reader.expects, "span"), locator=spans.locator)
        judgments = prepared_qrels(judgments, spans)
    plan = Plan(judgments, parse_all(["SetR"]), conventions, {}, spans)
    explainer = RunExplainer(plan, {topic.id: query_text(topic) for topic in queries}, cutoff or CUTOFF, complete)
    stages = [] if first_stage is None else list(opened(named_runs([first_stage]), reader).values())
    others = [] if against is None else list(opened(named_runs(against), reader).values())
    for other in (*stages, *others):
        shared += plan.evaluate(other).warnings
    indexes = None
    if collection is not None and listed:
        # A study may hold the texts of only a few documents.
        is_partial = own_docs and collection.position.keys().isdisjoint(judgments.rows.docs.tolist())
        indexes = None if is_partial and runs[0] is not None else IndexCache(collection, reader.encoding, cache)

    def from_runs(run: BaseRun) -> list[TopicDiagnosis]:
        rivals = others or [each for each in stored if not any(same_stored_run(each, r) for r in (run, *stages))]
        return explainer.diagnose(run, stages, rivals)

    def by_engine(
        indexes: IndexCache, run: RunLike | None, read: BaseRun | None, warnings: list[str]
    ) -> tuple[list[TopicDiagnosis], SearchSettings, int | None]:
        searched = dict(given)
        results, ranked = (
            (None, True) if read is None else _results(read, indexes.collection, judgments, conventions, warnings)
        )
        if not ranked and all("boolean" in topic.fields for topic in queries):
            searched.setdefault("model", "boolean")
        settings, thesaurus = _settings(queries, searched, run)
        if settings.is_residual:
            raise UsageError(
                msg("a search with Rocchio feedback cannot be diagnosed, because the feedback used the judgments.")
            )
        require_fields(settings.topic_fields, field_names(queries), "topic")
        if results is not None and isinstance(run, StoredRun) and not any(given.values()):
            settings = fields_searched(indexes, settings, queries, results)
        engine = indexes.engine(settings)
        warnings += [*engine.library.collection.warnings, *precedence_warnings(engine, queries)]
        if results is None:
            found = engine.search_all(queries, max(DEPTH, cutoff or 0))
            as_found = replace(conventions, order="file")
            Plan(judgments, parse_all(["SetR"]), as_found, {}).evaluate(found.run())  # for its errors
            rankings = {id: one.docs for id, one in zip(found.topics, found.found, strict=True)}
            results = Results(rankings, indexes.id_objects, indexes.collection.position)
            ranked = engine.ranked
        depth = _depth(cutoff, ranked, engine.ranked)
        reproduced = (
            {topic.id for topic in queries} if read is None else reproduced_topics(engine, queries, results, depth)
        )
        diagnoses, notes = diagnose_topics(
            engine,
            queries,
            judgments,
            results,
            reproduced,
            depth,
            conventions.rel,
            thesaurus,
            complete,
            qrels is not as_given,
        )
        warnings += notes
        return diagnoses, engine.settings, depth

    def diagnose_run(run: RunLike | None) -> Diagnosis:
        warnings = list(shared)
        tags = _causes(causes, qrels, run)
        read = None if run is None else reader.run(Source(run, reader.encoding) if is_path(run) else run)
        settings = None
        if read is None or (indexes and not (stages or others or judgments.has_spans or is_chunked(read))):
            assert indexes
            diagnoses, settings, depth = by_engine(indexes, run, read, warnings)
            if read is not None and not all(topic.explained for topic in diagnoses):
                diagnoses = with_run_reasons(diagnoses, from_runs(read))
        else:
            refuse_unused(msg("when a run is explained from runs alone"), **given, no_cache=not cache)
            scores = plan.evaluate(read)
            warnings += scores.warnings
            depth = _depth(cutoff, not scores.unranked, True)
            diagnoses = from_runs(read)
        result = Diagnosis(
            topics=diagnoses,
            settings=settings,
            cutoff=depth,
            rel=conventions.rel,
            warnings=list(dict.fromkeys([*judgments.origin.warnings, *warnings])),
            model_labels=judgments.origin.model_labels,
            per_topic=per_topic or bool(only),
            run=read.name if read else "",
            ungraded=judgments.origin.ungraded,
            seed=seed if size else 0,
        )
        return result if tags is None else result.with_causes(tags, encoding=reader.encoding)

    every = [diagnose_run(resolve_run(run)) for run in runs]
    # The details are for the run with the most tags, or else the one that is best explained.
    main = max(every, key=lambda one: (sum(bool(f.tagged) for f in one.failures), sum(t.explained for t in one.topics)))
    result = replace(main, others=[one for one in every if one is not main])
    if sheet is not None:
        write_sample(sheet, result, size, queries, collection, translator(lang))
        result = replace(result, sheet=str(sheet))
    issue_warnings(result.warnings)
    return result


def _depth(cutoff: int | None, ranked: bool, engine_ranks: bool) -> int | None:
    """The rank to which results are read; None for all."""
    if cutoff is not None and not ranked:
        raise UsageError(msg("these results are an unranked set, which --cutoff cannot cut. Leave it out."))
    return CUTOFF if cutoff is None and ranked and engine_ranks else cutoff


def _settings(topics: Sequence[Topic], options: dict[str, Any], run: RunLike | None) -> tuple[SearchSettings, str]:
    """The settings of the search, and the thesaurus to check. A result of `search` carries its own settings."""
    of_run = run.summary.settings.to_dict() if isinstance(run, SearchRun) and run.summary.settings else {}
    thesaurus = SearchSettings.of({**of_run, **options}).thesaurus
    used = {name: value for name, value in options.items() if name != "thesaurus" or "expand" in options}
    if of_run.get("model") in ("dense", "hybrid") or of_run.get("chunk_size"):
        of_run = {}
    settings = settings_for(topics, {**of_run, **used})
    if settings.dense or settings.chunk_size:
        raise UsageError(
            msg("a dense, hybrid or chunked search cannot be explained by its terms. Give its run instead.")
        )
    for name, why in settings.unused().items():
        refuse_unused(why, **{name: options.get(name)})
    return settings, thesaurus


def _causes(causes: TableLike | None, qrels: QrelsLike, run: object) -> TableLike | None:
    """The causes given, or the tags of the study given as qrels. A study's tags apply only to its own runs."""
    run = run.base if isinstance(run, BaseRun) else run
    name = run.entry.name if isinstance(run, StoredRun) else ""
    with open_study(qrels if causes is None else causes) as study:
        if study is None:
            return causes
        tags = study.causes(name)
        applies = tags and (name or tags == study.causes(None))
    if causes is not None and not applies:
        raise UsageError(
            msg(
                "--causes has no effect, since {causes} has no causes tagged for this run. Give the run that was "
                "tagged as {causes}#NAME.",
                causes=causes,
            )
        )
    return tags


def _judged_topics(topics: list[Topic], qrels: BaseQrels, only: Sequence[str], warnings: list[str]) -> list[Topic]:
    """The topics that have judgments, or those of them that `only` names."""
    judged = set(qrels.topics.tolist())
    only = [only] if isinstance(only, str) else list(map(str, only))
    kept = [topic for topic in topics if topic.id in judged]
    if not kept:
        raise qrels.origin.error(
            msg(
                "it judges none of the topics: its ids look like {own}, and theirs like {other}. Make the topic ids "
                "agree, or check the files.",
                own=quote(qrels.topics.text(0)),
                other=quote(topics[0].id),
            )
        )
    if unknown := set(only) - {topic.id for topic in kept}:
        raise UsageError(msg("there is no judged topic {topic}.", topic=quote(min(unknown))))
    if not only and len(kept) < len(topics):
        warnings.append(
            plural(
                "{count} topic with no judgments left out.",
                "{count} topics with no judgments left out.",
                len(topics) - len(kept),
            )
        )
    if not only and len(kept) < len(judged):
        warnings.append(
            plural(
                "{count} judged topic not among the topics, and left out.",
                "{count} judged topics not among the topics, and left out.",
                len(judged) - len(kept),
            )
        )
    return [topic for topic in kept if not only or topic.id in only]


def _results(
    run: BaseRun, collection: Collection, qrels: BaseQrels, conventions: Conventions, warnings: list[str]
) -> tuple[Results, bool]:
    """The run's results, and whether their order is a ranking."""
    scores = Plan(qrels, parse_all(["SetR"]), conventions, {}).evaluate(run)
    warnings += scores.warnings
    return Results.of(in_order(run, conventions.order, conventions.duplicates), collection), not scores.unranked
