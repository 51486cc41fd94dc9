"""The inverted index: for each term, the documents that have it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from cleverdon.core.messages import msg
from cleverdon.core.parallel import ordered_map
from cleverdon.core.progress import tracked
from cleverdon.core.segments import Flags, Floats, Ints, blocks_of, bounds_of, ranges, runs_of
from cleverdon.features.search.builtin.tokens import DocumentWords, Tokens, packed, stems_of, unpacked
from cleverdon.features.search.builtin.weights import Smart, TermCounts, Weights
from cleverdon.features.search.cache import Arrays, built, digest

T = TypeVar("T")


class InvertedIndex:
    """Term t is in the documents `docs[bounds[t]:bounds[t + 1]]`, `tf` times each."""

    def __init__(self, tokens: Tokens, fields: Sequence[str], stop_words: Collection[str], stemmer: str) -> None:
        self.tokens = tokens
        self.fields = fields
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.key = tokens.key and digest(tokens.key, "terms", fields, sorted(stop_words), stemmer)
        arrays, self.seconds, self.from_cache = built(self.key, self._invert)
        terms, self.term_of_word, self.bounds, self.docs, self.tf, lengths = arrays
        self.number = {term: at for at, term in enumerate(unpacked(terms))}
        self.df = np.diff(self.bounds)
        self.counts = TermCounts(self.tf, self.docs, self.bounds, self.df, lengths, tokens.count, len(self.docs))
        self._memo: dict[str, tuple[Any, Any]] = {}

    def _invert(self) -> Arrays:
        """A block of documents at a time, so that little more memory is needed than the index itself takes."""
        tokens = self.tokens
        number, stem = tokens.stems(self.stemmer)
        term_of_word = np.where(np.array([word in self.stop_words for word in tokens.words], bool), -1, stem)
        cuts = blocks_of(tokens.bounds[tokens.doc_bounds])
        invert = partial(
            _inverted_block, tokens, term_of_word.astype(np.int32), tokens.passages_in(self.fields, slice(None))
        )
        blocks = []
        df = np.zeros(len(number), np.int64)
        for block in tracked(msg("Building the index"), ordered_map(invert, cuts), len(cuts)):
            blocks.append([column.copy() for column in block])  # only this thread can reuse what the texts took
            df[block[0]] += block[1]
        bounds = bounds_of(df)
        docs = np.empty(bounds[-1], np.int32)
        tf = np.empty(bounds[-1], np.result_type(np.uint8, *{block[3].dtype for block in blocks}))
        lengths = np.zeros(tokens.count)
        filled = bounds[:-1].copy()
        for cut in tracked(msg("Merging the index"), cuts):
            terms, sizes, block_docs, block_tf, lengths[cut] = blocks.pop(0)
            places = ranges(filled[terms], sizes)
            filled[terms] += sizes
            docs[places] = block_docs + np.int32(cut.start)
            tf[places] = block_tf
        return [packed(number), term_of_word, bounds, docs, tf, lengths]

    @cached_property
    def size(self) -> int:
        """Bytes of postings and of the terms in them."""
        terms = sum(len(term.encode()) + 8 for term, df in zip(self.number, self.df.tolist(), strict=True) if df)
        return self.docs.nbytes + self.tf.nbytes + terms

    def stems(self, text: str) -> Sequence[str]:
        return stems_of([word for word in self.tokens.words_of(text) if word not in self.stop_words], self.stemmer)

    def terms(self, stems: Sequence[str]) -> list[int]:
        """The term numbers of the stems that occur in at least one document."""
        return [term for term in map(self.number.get, stems) if term is not None and self.df[term]]

    def flags(self, terms: Sequence[int] | Ints) -> Flags:
        """Whether each term is among these. The last flag is for stop words, whose term is -1."""
        flags = np.zeros(len(self.df) + 1, bool)
        flags[terms] = True
        return flags

    def docs_of(self, term: int) -> Ints:
        return self.docs[self.bounds[term] : self.bounds[term + 1]]

    def latest(self, kind: str, key: Any, compute: Callable[[], T]) -> T:
        """Cache a value derived from the index. Only the latest of each kind is kept, to limit memory in a sweep."""
        if kind not in self._memo or self._memo[kind][0] != key:
            self._memo[kind] = key, compute()
        return self._memo[kind][1]

    def scores(self, weights: Weights, terms: Ints, query: Floats) -> Floats:
        """Each document's inner product with a query."""
        scores = np.zeros(self.tokens.count)
        for term, weight in zip(terms.tolist(), query.tolist(), strict=True):
            postings = weights.of_term(term)
            np.add.at(scores, self.docs_of(term), postings if weight == 1 else postings * weight)
        return scores

    @cached_property
    def unit_weights(self) -> Weights:
        """The weights that make each document a vector of unit length, for clustering and feedback."""
        return Smart(self.counts, "ltc")

    def matrix(self, terms: Flags) -> Any:
        """Those vectors as the rows of a sparse matrix that is stored by column. It has these terms only."""
        from scipy import sparse

        kept = np.repeat(terms, self.df)
        blocks = ((cut, slice(self.bounds[cut.start], self.bounds[cut.stop])) for cut in blocks_of(self.bounds))
        values = np.concatenate([self.unit_weights.of_terms(cut)[kept[at]].astype(np.float32) for cut, at in blocks])
        bounds = bounds_of(self.df[terms]).astype(np.int32 if len(values) < 2**31 else np.int64)
        return sparse.csc_array((values, self.docs[kept], bounds), (self.tokens.count, len(bounds) - 1))

    def mean_vector(self, docs: Ints) -> tuple[Ints, Floats]:
        """The terms and weights of the mean of these documents' vectors."""
        words, places = DocumentWords(self.tokens, docs).within(self.fields)
        pairs = np.sort(self.term_of_word[words] << 32 | places)
        pairs, tf = runs_of(pairs[pairs >= 0])
        terms, sizes = runs_of(pairs >> 32)
        places = pairs & 0xFFFFFFFF
        lengths = np.bincount(places, tf, len(docs)).astype(float)
        counts = replace(self.counts, tf=tf, text=places, bounds=bounds_of(sizes), df=self.df[terms], lengths=lengths)
        return terms, np.add.reduceat(Smart(counts, "ltc").all, counts.bounds[:-1]) / len(docs)


def _inverted_block(tokens: Tokens, term_of_word: Ints, searched: Flags, docs: slice) -> Arrays:
    """These documents' terms, how many postings each has, the postings' documents and tf, and the documents' lengths.

    The documents are counted from the first of the block.
    """
    first, stop = tokens.doc_bounds[[docs.start, docs.stop]]
    count = docs.stop - docs.start
    bits = count.bit_length()
    kind: Any = np.int32 if len(term_of_word) << bits < 2**31 else np.int64
    # Sorting (term, document) pairs inverts the text. What is left out is negative, and sorts first.
    pairs = term_of_word.take(tokens.stream[tokens.bounds[first] : tokens.bounds[stop]]).astype(kind, copy=False)
    pairs <<= bits
    owners = np.where(searched[first:stop], tokens.doc[first:stop] - docs.start, -1).astype(kind)
    pairs |= np.repeat(owners, np.diff(tokens.bounds[first : stop + 1]))
    pairs.sort()
    pairs, tf = runs_of(pairs[np.searchsorted(pairs, kind(0)) :])
    terms, sizes = runs_of(pairs >> bits)
    pairs &= (1 << bits) - 1
    narrow = [column.astype(np.min_scalar_type(column.max(initial=0))) for column in (pairs, tf)]
    return [terms, sizes.astype(np.int32), *narrow, np.bincount(pairs, tf, count)]
