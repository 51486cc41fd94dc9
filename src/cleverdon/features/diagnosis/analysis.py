"""Find and explain the failures of each topic, and suggest terms for its query."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

from cleverdon.core.documents import Collection, Topic
from cleverdon.core.errors import counted, quote
from cleverdon.core.messages import msg, plural, sentences
from cleverdon.core.progress import tracked
from cleverdon.core.qrels import BaseQrels
from cleverdon.core.rows import Rows
from cleverdon.core.segments import Ints
from cleverdon.features.compare.placement import CUTOFF
from cleverdon.features.diagnosis.explainers import BooleanExplainer, ClauseEffect, RankedExplainer, wider_engines
from cleverdon.features.diagnosis.failures import Explanation, Failure, FailureKind
from cleverdon.features.diagnosis.suggestions import SuggestedTerm, suggest_terms
from cleverdon.features.search.builtin.engine import Engine, IndexCache, grades_by_topic
from cleverdon.features.search.builtin.settings import SearchSettings
from cleverdon.features.search.builtin.tokens import DocumentWords
from cleverdon.store.pools import NOT_JUDGED

_MAX_FIELDS_TRIED = 8
_TOPICS_TRIED = 5
_DOI = "DOI"
_NUMBER = "0"


@dataclass(frozen=True)
class TopicDiagnosis:
    """The counts and failures of one topic."""

    topic: str
    query: str
    relevant: int
    retrieved: int
    hits: int
    unjudged: Sequence[str]  # results that are neither hits nor noise
    explained: bool  # the built-in engine reproduces the results, so failures have causes
    failures: Sequence[Failure]
    clauses: Sequence[ClauseEffect]
    suggestions: Sequence[SuggestedTerm]

    @property
    def recall(self) -> float | None:
        return self.hits / self.relevant if self.relevant else None

    @property
    def precision(self) -> float | None:
        # Not from `hits`, since one chunk can find several spans.
        noise = sum(failure.kind == "noise" for failure in self.failures)
        return (self.retrieved - noise - len(self.unjudged)) / self.retrieved if self.retrieved else None


@dataclass(frozen=True)
class Results:
    """Each topic's results in ranked order, as positions in `ids`: the collection's ids, and then any others."""

    rankings: Mapping[str, Ints]
    ids: NDArray[np.object_]
    position: Mapping[str, int]

    @classmethod
    def of(cls, rows: Rows, collection: Collection) -> Results:
        position = defaultdict(count(len(collection)).__next__, collection.position)
        docs = np.fromiter(map(position.__getitem__, rows.docs.tolist()), np.int64, len(rows))
        return cls({topic: docs[span] for topic, span in rows.spans()}, np.array(list(position), object), position)

    def __getitem__(self, topic: str) -> Ints:
        return self.rankings.get(topic, np.zeros(0, np.int64))

    @cached_property
    def depth(self) -> int:
        return max(map(len, self.rankings.values()), default=0)


def diagnose_topics(
    engine: Engine,
    topics: Sequence[Topic],
    qrels: BaseQrels,
    results: Results,
    reproduced: set[str],
    cutoff: int | None,
    rel: float,
    thesaurus: str,
    complete: bool,
    matched: bool,
) -> tuple[list[TopicDiagnosis], list[str]]:
    """Each topic's diagnosis, and warnings.

    `reproduced` names the topics for which the engine gives the `results`.
    `thesaurus` is checked for synonyms even if the engine did not use it. If the judgments are `complete`, a
    document that they do not list is not relevant. If they were `matched` to a library, none has another id there.
    """
    library = engine.library
    collection = library.collection
    judged = grades_by_topic(qrels)
    position = collection.position
    if not matched and position.keys().isdisjoint(qrels.rows.docs.tolist()):
        raise qrels.origin.error(
            msg(
                "it shares no document with {name}: its ids look like {own}, and the documents' like {other}. Make "
                "the ids agree, or check the files.",
                name=collection.name,
                own=quote(qrels.rows.docs.text(0)),
                other=quote(collection.ids[0]),
            )
        )
    others = wider_engines(engine, thesaurus) if engine.ranked else []
    synonyms = library.thesaurus(thesaurus) if thesaurus else None
    vocabulary = library.index(SearchSettings(fields=tuple(engine.index.fields)))
    # Two different engines can agree on a few topics by chance.
    explained = reproduced if 2 * len(reproduced) > len(topics) else set()
    id_patterns = cache(lambda: _IdPatterns(collection.ids))
    is_searched_collection = len(results.ids) == len(collection)

    def examine(topic: Topic) -> TopicDiagnosis:
        grades = judged[topic.id]
        ranking = results[topic.id]
        shown = ranking[:cutoff]
        relevant = dict.fromkeys(id for id, grade in grades.items() if grade >= rel)
        # A Boolean search may show most of the collection, so only the results that count as judged are looked at.
        graded = [id for id, grade in grades.items() if grade != NOT_JUDGED or id in relevant]
        flags = np.zeros(len(results.ids), bool)
        flags[[results.position[id] for id in graded if id in results.position]] = True
        is_judged = flags.take(ranking)
        is_judged[:cutoff] |= complete
        places = np.flatnonzero(is_judged)
        rank = dict(zip(results.ids[ranking[places]].tolist(), (places + 1).tolist(), strict=True))
        decided = dict.fromkeys(id for id, at in rank.items() if at <= len(shown))
        missed = [id for id in relevant if id not in decided]
        noise = [id for id in decided if id not in relevant]
        relevant_docs, missed_docs, noise_docs = (
            [position[id] for id in ids if id in position] for ids in (relevant, missed, noise)
        )
        texts = DocumentWords(engine.index.tokens, relevant_docs + noise_docs)
        clauses: list[ClauseEffect] = []
        explainer: RankedExplainer | BooleanExplainer
        if engine.ranked:
            explainer = RankedExplainer(engine, others, topic, cutoff or max(1, len(ranking)), texts)
        else:
            explainer = BooleanExplainer(engine, synonyms, topic, np.array(relevant_docs, np.int64), texts)
            if topic.id in explained:
                clauses = explainer.clause_effects(len(relevant))

        def explain(id: str, kind: FailureKind) -> Explanation:
            if (doc := position.get(id)) is None:
                if kind == "miss" and not (matched or id_patterns().is_absent(id)):
                    return Explanation("other_id")
                return Explanation("not_in_database" if kind == "miss" and is_searched_collection else "unexplained")
            if topic.id not in explained:
                return Explanation("unexplained")
            below_cutoff = cutoff is not None and (id in rank or len(ranking) == results.depth)
            return explainer.miss(doc, below_cutoff) if kind == "miss" else explainer.noise(doc)

        def failure(id: str, kind: FailureKind) -> Failure:
            title = " ".join(collection.titles[position[id]].split()) if id in position else ""
            return Failure(
                topic.id, id, kind, *explain(id, kind), rank.get(id) if cutoff else None, grades.get(id), title
            )

        used = explainer.words.union(vocabulary.tokens.words_of(engine.text(topic)))
        return TopicDiagnosis(
            topic=topic.id,
            query=engine.text(topic),
            relevant=len(relevant),
            retrieved=len(shown),
            hits=len(relevant) - len(missed),
            unjudged=results.ids[shown[~is_judged[:cutoff]]].tolist(),
            explained=topic.id in explained,
            failures=[*(failure(id, "miss") for id in missed), *(failure(id, "noise") for id in noise)],
            clauses=clauses,
            suggestions=suggest_terms(vocabulary, relevant_docs, missed_docs, used),
        )

    diagnoses = [examine(topic) for topic in tracked(msg("Diagnosing"), topics)]
    return diagnoses, _warnings(diagnoses, reproduced, collection)


def fields_searched(
    indexes: IndexCache, settings: SearchSettings, topics: Sequence[Topic], results: Results
) -> SearchSettings:
    """The settings, with the fields on which the built-in engine gives these results, if it finds any.

    It tries all fields, each one alone, the title with each other one, and the first few together, on a few topics.
    """
    names = indexes.collection.fields[:_MAX_FIELDS_TRIED]
    with_title = [("title", name) for name in names if name != "title" and "title" in names]
    firsts = [names[:size] for size in range(3, len(names))]
    sample = [topic for topic in topics if len(results[topic.id])][:_TOPICS_TRIED]

    def reproduced(fields: tuple[str, ...]) -> int:
        engine = indexes.engine(replace(settings, fields=fields))
        cutoff = CUTOFF if engine.ranked else None
        return sum(_is_reproduced(engine, topic, results, cutoff) for topic in sample)

    if reproduced(settings.fields) == len(sample):
        return settings
    best = max([settings.fields, *((name,) for name in names), *with_title, *firsts], key=reproduced)
    return replace(settings, fields=best) if 2 * reproduced(best) > len(sample) else settings


def reproduced_topics(engine: Engine, topics: Sequence[Topic], results: Results, cutoff: int | None) -> set[str]:
    checked = tracked(msg("Searching"), topics)
    return {topic.id for topic in checked if _is_reproduced(engine, topic, results, cutoff)}


def _is_reproduced(engine: Engine, topic: Topic, results: Results, cutoff: int | None) -> bool:
    """Whether the engine puts the same documents above the cutoff, apart from its choice among ties."""
    shown = results[topic.id][:cutoff]
    scores = (
        engine.ranker.scores(engine.query(topic)[0]) if engine.ranked else engine.matcher.match(engine.strategy(topic))
    )
    if (shown >= len(scores)).any() or not (scores[shown] > 0).all():
        return False
    if len(shown) == np.count_nonzero(scores > 0):
        return True
    was_cut = engine.ranked and len(shown) and (cutoff is None or len(shown) in (cutoff, results.depth))
    return bool(was_cut and np.count_nonzero(scores > scores[shown].min()) < len(shown))


def _warnings(topics: Sequence[TopicDiagnosis], reproduced: set[str], collection: Collection) -> list[str]:
    warnings: list[str] = []
    if unexplained := sum(not topic.explained for topic in topics):
        warnings.append(
            sentences(
                plural(
                    "with these settings the built-in engine gives the run's results on {number:,} of {topics}, so "
                    "the failures of {count} topic are explained from runs alone.",
                    "with these settings the built-in engine gives the run's results on {number:,} of {topics}, so "
                    "the failures of {count} topics are explained from runs alone.",
                    unexplained,
                    number=len(reproduced),
                    topics=counted(len(topics), "topic"),
                ),
                msg(
                    "If it made the run, give the options used, such as --fields, --stemmer and --model. It cannot "
                    "reproduce another engine, or a topic whose text has changed since the run."
                ),
            )
        )
    if others := [f.document for topic in topics for f in topic.failures if f.reason == "other_id"]:
        warnings.append(
            sentences(
                plural(
                    "{count} missed document may be in {name} under another id: the judgments have {other}, and its "
                    "ids look like {id}.",
                    "{count} missed documents may be in {name} under another id: the judgments have {other}, and its "
                    "ids look like {id}.",
                    len(others),
                    name=collection.name,
                    other=quote(others[0]),
                    id=quote(collection.ids[0]),
                ),
                msg("Use the same ids in both."),
            )
        )
    return warnings


class _IdPatterns:
    """Tells a document that the collection lacks from one that it may have under another id."""

    def __init__(self, ids: Sequence[str]) -> None:
        self._patterns = set(map(_id_pattern, ids))
        self._spellings = set(map(_normalised, ids))
        self._number_lengths = {len(id) for id in ids if id.isdecimal()}

    def is_absent(self, id: str) -> bool:
        """Whether the id has the same form as the collection's ids, so that the document is really missing."""
        if _id_pattern(id) not in self._patterns or _normalised(id) in self._spellings:
            return False
        if {_DOI, _NUMBER} <= self._patterns:  # a record with a PMID has a DOI too
            return False
        # Row numbers and PMIDs are both numbers, but of very different lengths.
        return not id.isdecimal() or min(self._number_lengths) - 2 <= len(id) <= max(self._number_lengths) + 2


def _id_pattern(id: str) -> str:
    """The id's pattern: "FT911-3" is "FT0-0", "d018" is "d0", and a word or a hash is "a"."""
    if re.match(r"10\.\d{4,}/", id):
        return _DOI

    def simplify(part: re.Match[str]) -> str:
        numbered = re.fullmatch(r"(\D*)\d+", part[0])
        return numbered[1] + _NUMBER if numbered else "a"

    return re.sub(r"[^\W_]+", simplify, id)


def _normalised(id: str) -> str:
    """The id in lower case and without leading zeros."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", id.casefold())
