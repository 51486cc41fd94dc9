"""Terms that would have found a topic's missed documents."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cleverdon.core.segments import Ints, bounds_at, bounds_of, runs_of, stable_order
from cleverdon.features.search.builtin.inverted import InvertedIndex
from cleverdon.features.search.builtin.tokens import DocumentWords, stems_of

_MAX_SUGGESTIONS = 8


@dataclass(frozen=True)
class SuggestedTerm:
    """A term that the query could have used."""

    term: str
    missed: int  # missed documents that contain it
    documents: int  # all documents that contain it


def suggest_terms(
    index: InvertedIndex, relevant: Sequence[int], missed: Sequence[int], used: set[str]
) -> list[SuggestedTerm]:
    """Rank the terms of the missed documents by their count there, times their Robertson-Sparck Jones weight."""
    if not missed:
        return []
    total = index.tokens.count
    fields = [field for field in index.fields if field not in ("authors", "source")]
    words, docs = DocumentWords(index.tokens, relevant).within(fields)
    of_word = index.term_of_word.take(words)
    is_missed = np.fromiter(map(set(missed).__contains__, relevant), bool)
    pairs = runs_of(np.sort(of_word << 32 | docs))[0]
    terms, r = runs_of(pairs >> 32)
    in_missed = np.diff(bounds_of(is_missed.take(pairs & 0xFFFFFFFF)).take(bounds_of(r)))
    n = index.df[terms]
    known = index.flags([-1, *index.terms(stems_of(list(used), index.stemmer))])
    new = np.flatnonzero((in_missed > 0) & ~known.take(terms) & (n <= max(total // 4, 2 * len(relevant))))
    terms, in_missed, r, n = terms[new], in_missed[new], r[new], n[new]
    odds = (r + 0.5) / (len(relevant) - r + 0.5) / ((n - r + 0.5) / (total - n - len(relevant) + r + 0.5))
    weights = in_missed * np.log(odds)

    # A word that is in only one document can find nothing new, so it comes last.
    order = np.argsort(-weights)[: np.count_nonzero(weights > 0)]
    order = order[np.argsort(n[order] == 1, kind="stable")]
    ties = bounds_at((np.diff(weights[order]) != 0) | np.diff(n[order] == 1))
    best: list[SuggestedTerm] = []
    # Few of the first terms are numbers or single letters, so the rest are seldom needed.
    for part in np.split(order, ties[ties >= _MAX_SUGGESTIONS][:1]):
        if len(best) < _MAX_SUGGESTIONS:
            kept = index.flags(terms[part]).take(of_word) & is_missed.take(docs)
            spelt = [index.tokens.words[word] for word in _spellings(index, words[kept], docs[kept], terms[part])]
            rows = sorted(zip(n[part] == 1, -weights[part], spelt, part, strict=True))
            fitting = [(word, at) for *_, word, at in rows if len(word) > 1 and not word.isdigit()]
            best += [SuggestedTerm(word, int(in_missed[at]), int(n[at])) for word, at in fitting[:_MAX_SUGGESTIONS]]
    return best[:_MAX_SUGGESTIONS]


def _spellings(index: InvertedIndex, words: Ints, docs: Ints, terms: Ints) -> Ints:
    """For each term, its word that most documents have. Among equals, the one that comes first."""
    distinct, counts = runs_of(runs_of(np.sort(words << 32 | docs))[0] >> 32)
    places = stable_order(words)
    first = places[words[places].searchsorted(distinct)]
    order = np.lexsort((first, -counts, index.term_of_word[distinct]))
    return distinct[order[index.term_of_word[distinct[order]].searchsorted(terms)]]
