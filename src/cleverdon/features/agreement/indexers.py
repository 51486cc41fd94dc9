"""The consistency, depth and specificity of indexing. The document is the unit of every interval."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, combinations
from statistics import fmean

import numpy as np

from cleverdon.core.errors import UsageError, quote
from cleverdon.core.messages import msg
from cleverdon.core.progress import tracked
from cleverdon.core.segments import Floats, Ints
from cleverdon.features.agreement.indexing_result import IndexingFigures, IndexingResult
from cleverdon.features.search.builtin.thesaurus import Thesaurus
from cleverdon.formats.indexing import KEYWORDS, Indexing, heading_key, term_key
from cleverdon.stats.agreement import hooper, rolling
from cleverdon.stats.intervals import MeanInterval

MAX_COMPARISONS = 2_000_000


def measure_indexing(indexing: Indexing, thesaurus: Thesaurus | None, alpha: float) -> IndexingResult:
    levels = {} if thesaurus is None else _levels(thesaurus)
    figures: list[IndexingFigures] = []
    for language, typed in indexing.terms.items():
        key = term_key if language == KEYWORDS else heading_key
        terms = {name: {doc: set(map(key, given)) for doc, given in docs.items()} for name, docs in typed.items()}
        figures += _language(language, terms, {} if language == KEYWORDS else levels, alpha)
    warnings = list(indexing.warnings)
    if not any(one.hooper for one in figures):
        warnings.append(
            msg(
                "no two indexers indexed the same document in the same language, so consistency is not measured. Name "
                "the indexer in a column headed indexer, and use the same ids for the documents."
            )
        )
    if thesaurus is not None and not any(one.level for one in figures):
        warnings.append(msg("the thesaurus has none of the controlled terms, so their level is not measured."))
    return IndexingResult(figures, alpha, warnings)


def _language(
    language: str, terms: Mapping[str, Mapping[str, set[str]]], levels: Mapping[str, int], alpha: float
) -> list[IndexingFigures]:
    """The figures of all indexers together, then of each, then of each pair."""
    names = list(terms)
    entries_of = defaultdict[str, list[tuple[int, set[str]]]](list)
    for at, docs in enumerate(terms.values()):
        for doc, own in docs.items():
            entries_of[doc].append((at, own))
    if sum(len(entries) * (len(entries) - 1) // 2 for entries in entries_of.values()) > MAX_COMPARISONS:
        raise UsageError(
            msg(
                "{language} needs more than {most:,} comparisons. Give a sample of it.",
                language=quote(language),
                most=MAX_COMPARISONS,
            )
        )
    compared = (
        (doc, a, b, len(first & second), len(first) + len(second))
        for doc, entries in enumerate(tracked(msg("Comparing"), entries_of.values(), len(entries_of)))
        for (a, first), (b, second) in combinations(entries, 2)
    )
    columns = np.fromiter(chain.from_iterable(compared), np.int64).reshape(-1, 5).T
    document, a, b = columns[:3]
    shared, total = columns[3:].astype(np.float64)
    # A comparison counts for all indexers (group -1), for each of the two, and for their pair, numbered after them.
    pair = (a + 1) * len(names) + b
    groups = np.full_like(a, -1), np.array([a, b]), pair
    by_hooper, by_rolling = (
        {at: mean for group in groups for at, mean in _means(score, document, group, alpha).items()}
        for score in (hooper(shared, total), rolling(shared, total))
    )

    def mean(values: Iterable[tuple[str, float]]) -> MeanInterval | None:
        by_document = defaultdict[str, list[float]](list)
        for doc, value in values:
            by_document[doc].append(value)
        return MeanInterval.of(list(map(fmean, by_document.values())), alpha) if by_document else None

    def figures(at: int, whose: tuple[str, ...]) -> IndexingFigures:
        given = [(doc, own) for name in whose or names for doc, own in terms[name].items()]
        postings = Counter(term for _, term in {(doc, term) for doc, own in given for term in own})
        placed = [(doc, found) for doc, own in given if (found := [levels[term] for term in own if term in levels])]
        return IndexingFigures(
            language,
            whose,
            len({doc for doc, _ in given}),
            by_hooper.get(at),
            by_rolling.get(at),
            depth=mean((doc, len(own)) for doc, own in given),
            terms=len(postings),
            documents_per_term=fmean(postings.values()),
            level=mean((doc, fmean(found)) for doc, found in placed),
            terms_in_thesaurus=sum(term in levels for term in postings) if levels else None,
        )

    found = [figures(-1, ()), *(figures(at, (name,)) for at, name in enumerate(names))]
    for at in dict.fromkeys(pair.tolist()):
        whose = names[at // len(names) - 1], names[at % len(names)]
        found.append(IndexingFigures(language, whose, by_hooper[at].count, by_hooper[at], by_rolling[at]))
    return found


def _means(score: Floats, document: Ints, groups: Ints, alpha: float) -> dict[int, MeanInterval]:
    """Each group's mean over documents, of its mean score on the document. A score may count for several groups."""
    stride = document.max(initial=0) + 1
    keys, place = np.unique(np.ravel(groups * stride + document), return_inverse=True)
    means = np.bincount(place, np.resize(score, len(place))) / np.bincount(place)
    return MeanInterval.of_groups(means, keys // stride, alpha, (0, 1))


def _levels(thesaurus: Thesaurus) -> dict[str, int]:
    """A term with no broader term is at level 1. One with several takes the shortest path from the top."""
    below = defaultdict[str, list[str]](list)
    current = []
    for term in thesaurus.terms:
        broader = thesaurus.expand(term, ["broader"])
        for other in broader:
            below[other].append(term)
        if not broader:
            current.append(term)
    levels: dict[str, int] = {}
    level = 1
    while current:
        levels |= dict.fromkeys(current, level)
        current = list(dict.fromkeys(term for above in current for term in below[above] if term not in levels))
        level += 1
    return {heading_key(term): level for term, level in levels.items()}
