"""Where words, phrases and words near each other occur in a collection's text."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from cleverdon.core.errors import UsageError, quote
from cleverdon.core.messages import msg
from cleverdon.core.segments import Flags, Ints, ranges
from cleverdon.features.search.builtin.clause import OVID, Clause, as_regex, is_truncated
from cleverdon.features.search.builtin.tokens import CITES, Tokens, citation_word, stems_of

# Where matches start in the stream of words, in order, and where each ends.
Spans = tuple[Ints, Ints]

_NONE = np.zeros(0, np.int64)
# Inside a phrase, Ovid lets any one word stand in the place of these.
_OVID_STOP_WORDS = frozenset("and as for from is of that the this to was were".split())


def _with_possessive(term: Clause, patterns: list[str]) -> list[list[str]]:
    """In Ovid, `crohn* disease` finds "Crohn's disease", which is three words here."""
    truncated = [at for at, word in enumerate(patterns[:-1], 1) if word[-1] == "*" and term.syntax == OVID]
    return [[*patterns[:at], "s", *patterns[at:]] for at in truncated]


class WordSearch:
    """Searches one `Tokens`. `fields_of` gives the fields that a term searches, of which it may have only some."""

    def __init__(self, tokens: Tokens, fields_of: Callable[[Clause], Sequence[str]], stemmer: str) -> None:
        self.tokens = tokens
        self._fields_of = fields_of
        self._stemmer = stemmer
        self.words = lru_cache(4096)(self._words)
        # Few are kept, since a short truncation may match a tenth of all the text.
        self._occurrences = lru_cache(16)(self._find_occurrences)
        self._spans = lru_cache(16)(self._find_spans)

    def find(self, clause: Clause) -> Flags:
        """The documents that have a term, or two clauses near each other."""
        if clause.kind == "term" and len(patterns := self.patterns(clause)) == 1:
            docs, fields = self._occurrences(patterns[0], clause.loose)
            docs = docs if (searched := self._searched(clause)).all() else docs[searched.take(fields)]
        else:
            docs = self.tokens.doc.take(self.tokens.passage_at(self._spans(clause)[0]))
        return np.bincount(docs, minlength=self.tokens.count) >= clause.frequency

    def _find_occurrences(self, pattern: str, loose: bool) -> tuple[Ints, Ints]:
        """The document and the field of each occurrence of one word, whichever fields are searched."""
        passages = self.tokens.passage_at(self.tokens.places(self.words(pattern, loose)))
        return self.tokens.doc.take(passages), self.tokens.field.take(passages)

    def _searched(self, term: Clause) -> Flags:
        return np.array([name in self._fields_of(term) for name in self.tokens.fields])

    def patterns(self, term: Clause) -> list[str]:
        return [citation_word(term.text)] if term.fields and self._fields_of(term) == (CITES,) else term.patterns()

    def _words(self, pattern: str, loose: bool = False) -> Ints:
        """The words of the collection that a pattern stands for."""
        stemmer = "snowball" if loose else self._stemmer
        if not is_truncated(pattern) and stemmer != "none":
            number, of_word = self.tokens.stems(stemmer)
            return np.flatnonzero(of_word == number.get(stems_of([pattern], stemmer)[0], -1))
        if len(re.findall(r"[*?~]*[*~][*?~]*", pattern)) > 4:
            raise UsageError(msg("{pattern} has more than the limit of four truncation marks.", pattern=quote(pattern)))
        stem = re.split("[*?~]", pattern)[0]
        words, numbers = self._sorted_words
        first = bisect_left(words, stem)
        stop = bisect_left(words, stem + ("\0" if stem == pattern else "\U0010ffff"))
        if pattern == f"{stem}*":
            return numbers[first:stop]
        fits = re.compile(as_regex(pattern)).fullmatch
        return numbers[first:stop][np.array([bool(fits(word)) for word in words[first:stop]], bool)]

    @cached_property
    def _sorted_words(self) -> tuple[list[str], Ints]:
        numbers = sorted(range(len(self.tokens.words)), key=self.tokens.words.__getitem__)
        return [self.tokens.words[number] for number in numbers], np.array(numbers, np.int64)

    def _find_spans(self, clause: Clause) -> Spans:
        if clause.kind == "term":
            patterns = self.patterns(clause)
            parts = [self._term(clause, each) for each in (patterns, *_with_possessive(clause, patterns))]
            if len(parts) == 1:
                return parts[0]
        else:
            parts = [self._spans(part) for part in clause.parts]
        if clause.kind == "NEAR":
            sides = list(zip(clause.parts, parts, strict=True))
            orders = [sides] if clause.ordered else [sides, sides[::-1]]
            parts = [self._followed(self._whole(*first), second[1], clause.gap) for first, second in orders]
        # A span's start and length as one number, which sorts many times faster than pairs do.
        packed = np.sort(np.concatenate([starts << 24 | (ends - starts) for starts, ends in parts]))
        packed = packed[np.diff(packed, prepend=-1) != 0]
        return packed >> 24, (packed >> 24) + (packed & 0xFFFFFF)

    def _whole(self, clause: Clause, spans: Spans) -> Spans:
        """The spans, and again those that a possessive follows, if Ovid's truncation takes it in."""
        if not any(term.syntax == OVID and "*" in "".join(term.patterns()[-1:]) for term in clause.terms()):
            return spans
        starts, ends = spans
        longer = np.isin(self.tokens.stream.take(ends, mode="clip"), self.words("s"))
        longer &= ends < self.tokens.bounds[self.tokens.passage_at(starts) + 1]
        return np.append(starts, starts[longer]), np.append(ends, ends[longer] + 1)

    def _term(self, term: Clause, patterns: list[str]) -> Spans:
        tokens = self.tokens
        searched = self._searched(term)
        words = [self.words(pattern, term.loose) for pattern in patterns]
        if not words or not searched.any():
            return _NONE, _NONE
        if term.scattered:
            starts = self._scattered(words, term.gap)
        else:
            bounds = tokens.by_word.arrays[1]
            ignored = _OVID_STOP_WORDS if term.syntax == OVID else frozenset()
            needed = [at for at, word in enumerate(patterns) if word not in ignored or at in (0, len(words) - 1)]
            rarest = min(needed, key=lambda at: (bounds[words[at] + 1] - bounds[words[at]]).sum())
            starts = tokens.places(words[rarest]) - rarest
            starts = starts[(starts >= 0) & (starts + len(words) <= len(tokens.stream))]
            for offset in needed:
                if offset != rarest:
                    starts = starts[np.isin(tokens.stream[starts + offset], words[offset])]
        passage = tokens.passage_at(starts)
        starts = np.sort(starts[searched[tokens.field[passage]] & (starts + len(words) <= tokens.bounds[passage + 1])])
        return starts, starts + len(words)

    def _scattered(self, words: list[Ints], gap: int) -> Ints:
        """Where a stretch starts that has all the words, in any order, and at most `gap` others."""
        places = [np.sort(self.tokens.places(each)) for each in words]
        starts = np.unique(np.concatenate(places))
        limit = np.minimum(starts + len(words) + gap, self.tokens.bounds[self.tokens.passage_at(starts) + 1])
        fits = np.ones(len(starts), bool)
        for each, found in zip(words, places, strict=True):
            needed = sum(np.array_equal(each, other) for other in words)
            fits &= np.searchsorted(found, limit) - np.searchsorted(found, starts) >= needed
        return starts[fits]

    def _followed(self, first: Spans, second: Spans, gap: int) -> Spans:
        """From each first span to each second one that starts within `gap` words of it, in one passage."""
        low = np.searchsorted(second[0], first[1])
        near = np.flatnonzero(np.append(second[0], -1).take(low) <= first[1] + gap)  # only these can be followed
        starts, ends, low = first[0][near], first[1][near], low[near]
        limit = np.minimum(ends + gap + 1, self.tokens.bounds[self.tokens.passage_at(starts) + 1])
        sizes = np.searchsorted(second[0], limit) - low
        return np.repeat(starts, sizes), second[1][ranges(low, sizes)]
