"""Why a ranked or a Boolean search failed. A miss is explained by the change that would have prevented it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from cleverdon.core.documents import Topic
from cleverdon.core.segments import Ints
from cleverdon.features.diagnosis.failures import DESCRIPTORS, Explanation, field_reason, word_list
from cleverdon.features.search.builtin.clause import Clause, is_truncated
from cleverdon.features.search.builtin.engine import Engine
from cleverdon.features.search.builtin.thesaurus import Thesaurus
from cleverdon.features.search.builtin.tokens import DocumentWords


def wider_engines(engine: Engine, thesaurus: str) -> list[tuple[str, Engine]]:
    """Engines with wider settings: each change alone, and then added one by one. Each comes with its reason."""
    settings = engine.settings
    tokens = engine.index.tokens
    changes: dict[str, dict[str, Any]] = {}
    if not set(engine.index.fields) >= set(tokens.resolve(())):
        changes[field_reason(engine.index.fields)] = {"fields": (*engine.index.fields, *tokens.resolve(()))}
    if settings.stemming != "snowball":
        changes["word_form"] = {"stemmer": "snowball"}
    used = settings.expand if settings.thesaurus else ()
    if thesaurus and not {"synonym", "narrower"} <= set(used):
        changes["synonym"] = {"thesaurus": thesaurus, "expand": (*used, "synonym", "narrower")}
    steps = list(changes.items())
    together: dict[str, Any] = {}
    for at, (reason, change) in enumerate(changes.items()):
        together.update(change)
        if at > 0:
            steps.append((reason, dict(together)))
    return [(reason, engine.library.engine(replace(settings, **change))) for reason, change in steps]


class _TopicSearch:
    """One topic, searched with one engine."""

    def __init__(self, engine: Engine, topic: Topic, cutoff: int, texts: DocumentWords) -> None:
        self.engine = engine
        self.index = engine.index
        self._cutoff = cutoff
        self.query = engine.query(topic)[0]
        self._texts = texts

    @cached_property
    def top(self) -> set[int]:
        return set(self.engine.ranker.rank(self.query, self._cutoff)[0].tolist())

    @cached_property
    def matches(self) -> dict[int, dict[int, str]]:
        """Each document's words that match the query, with their fields."""
        terms = self.index.term_of_word.take(self._texts.words)
        return self._texts.matches(self.index.fields, self.index.flags(self.query.terms).take(terms))


class RankedExplainer:
    """Explains one topic's failures, which are among `texts`. `others` are the engines from `wider_engines`."""

    def __init__(
        self, engine: Engine, others: Sequence[tuple[str, Engine]], topic: Topic, cutoff: int, texts: DocumentWords
    ) -> None:
        self._search = _TopicSearch(engine, topic, cutoff, texts)
        self._tokens = engine.index.tokens
        self._others = [(reason, _TopicSearch(other, topic, cutoff, texts)) for reason, other in others]
        self._searched = engine.ranker.searched(self._search.query)
        self.words = set(self._tokens.words_of(engine.text(topic)))

    def miss(self, doc: int, below_cutoff: bool) -> Explanation:
        """`below_cutoff` says that the document is further down the ranking, or may be past its end."""
        own = self._search.matches[doc]
        for reason, other in self._others:
            if own and (doc not in other.top or doc in self._search.top):
                continue
            if gained := {word: field for word, field in other.matches[doc].items() if word not in own}:
                elsewhere = not set(gained.values()) <= set(self._search.index.fields)
                rarest = sorted(gained.items(), key=lambda pair: other.index.df[other.index.term_of_word[pair[0]]])
                return Explanation(reason, word_list(self._tokens, dict(rarest), elsewhere))
        if not own:
            return Explanation("no_shared_vocabulary")
        if self._searched is not None and not self._searched[doc]:
            return Explanation("cluster", word_list(self._tokens, own))
        return Explanation("below_cutoff" if below_cutoff else "unexplained", word_list(self._tokens, own))

    def noise(self, doc: int) -> Explanation:
        """Explain a false result by the term that added most to its score."""
        index = self._search.index
        query = self._search.query
        if not (matches := self._search.matches[doc]):
            return Explanation("unexplained")
        positions = [query.terms.tolist().index(index.term_of_word[word]) for word in matches]
        term_scores = {at: self._term_score(doc, at) for at in positions}
        best = max(term_scores, key=term_scores.__getitem__)
        words = {word: field for (word, field), at in zip(matches.items(), positions, strict=True) if at == best}
        detail = word_list(self._tokens, words)
        if best >= query.own:
            return Explanation("expansion" if best < query.expanded else "feedback", detail)
        if DESCRIPTORS.issuperset(words.values()):
            return Explanation("descriptor", detail)
        if len(term_scores) > 1:
            strongest = sorted(zip(matches.items(), positions, strict=True), key=lambda pair: -term_scores[pair[1]])
            return Explanation("co_occurrence", word_list(self._tokens, dict(match for match, _ in strongest)))
        typed = any(self._tokens.words[word] in self.words for word in words)
        return Explanation("term" if typed or index.stemmer == "none" else "stemming", detail)

    def _term_score(self, doc: int, at: int) -> float:
        """What the query's term at this position adds to the document's score."""
        index = self._search.index
        query = self._search.query
        term = int(query.terms[at])
        posting = index.docs_of(term).searchsorted(np.int32(doc))
        return float(self._search.engine.ranker.weights.of_term(term)[posting] * query.weights[at])


@dataclass(frozen=True)
class ClauseEffect:
    """What the query would retrieve without one clause. `operator` joins that clause to its neighbours."""

    clause: str
    operator: str
    retrieved: int
    hits: int
    recall: float | None
    precision: float | None


class BooleanExplainer:
    """Explains one topic's failures, by testing the document against changed forms of the query.

    `texts` has the failures and the relevant documents. No cache refers back to the explainer, so that its arrays are
    freed with it, and need not wait for the garbage collector.
    """

    def __init__(
        self, engine: Engine, thesaurus: Thesaurus | None, topic: Topic, relevant: Ints, texts: DocumentWords
    ) -> None:
        self._matcher = engine.matcher
        self._tokens = engine.index.tokens
        self._relevant = relevant
        self._match = cache(engine.matcher.match)
        self._matches = cache(partial(_term_matches, engine, texts))
        self.strategy = strategy = engine.strategy(topic)
        self._positive = _without_nots(strategy)
        everywhere = (*engine.index.fields, *self._tokens.resolve(()))
        searched = [field for term in strategy.terms() for field in self._matcher.fields_of(term)]

        # A term that a change cannot widen stays as it is, so that it is not searched again.
        def in_all_fields(term: Clause) -> Clause:
            is_widest = not term.fields and set(everywhere) == set(engine.index.fields)
            return term if is_widest else replace(term, fields=tuple(dict.fromkeys((*term.fields, *everywhere))))

        def in_all_forms(term: Clause) -> Clause:
            is_widest = all(map(is_truncated, engine.matcher.patterns(term)))
            return term if is_widest and not thesaurus else replace(term, loose=True)  # its synonyms take this over

        changes: dict[str, Callable[[Clause], Clause]] = {
            field_reason(searched): partial(_map_terms, change=in_all_fields),
            "word_form": partial(_map_terms, change=in_all_forms),
        }
        if thesaurus:
            changes["synonym"] = lambda clause: self._matcher.expanded(clause, thesaurus, ("synonym", "narrower"))
        # Wider queries: each change alone, and then the changes added one by one.
        self._wider = [(reason, change(strategy)) for reason, change in changes.items()]
        widest = strategy
        for reason, change in changes.items():
            widest = change(widest)
            self._wider.append((reason, widest))
        self._removed = [
            (clause, operator, self._matcher.match(rest)) for clause, operator, rest in _removals(strategy)
        ]
        self.words = {
            self._tokens.words[word] for term in strategy.terms() for word in _words_of(engine, term).tolist()
        }
        self._harmless: dict[Clause, set[int]] = {}

    def clause_effects(self, relevant: int) -> list[ClauseEffect]:
        """The result of removing each clause in turn. `relevant` counts the topic's relevant documents."""
        found = []
        for clause, operator, mask in self._removed:
            retrieved = int(np.count_nonzero(mask))
            hits = int(mask[self._relevant].sum())
            recall = hits / relevant if relevant else None
            precision = hits / retrieved if retrieved else None
            shown = f"({clause})" if clause.kind in ("AND", "OR") else str(clause)
            found.append(ClauseEffect(shown, operator, retrieved, hits, recall, precision))
        return found

    def miss(self, doc: int, below_cutoff: bool) -> Explanation:
        if self._match(self.strategy)[doc]:
            return Explanation("below_cutoff" if below_cutoff else "unexplained")
        if self._positive is None or self._match(self._positive)[doc]:
            return Explanation("not_clause", "; ".join(map(str, self._failing(self.strategy, doc))))
        for reason, wider in self._wider:
            if self._match(wider)[doc]:
                own = self._clause_words(self.strategy, doc)
                gained = {word: field for word, field in self._clause_words(wider, doc).items() if word not in own}
                elsewhere = reason not in ("word_form", "synonym")
                return Explanation(reason, word_list(self._tokens, gained or self._clause_words(wider, doc), elsewhere))
        if not any(self._term_words(term, doc) for term in self._wider[-1][1].terms()):
            return Explanation("no_shared_vocabulary")
        return Explanation("and_clause", "; ".join(map(str, self._failing(self.strategy, doc))))

    def noise(self, doc: int) -> Explanation:
        if not self._match(self.strategy)[doc]:
            return Explanation("unexplained")
        terms = list(dict.fromkeys(self._satisfied(self.strategy, doc)))
        needed = [clause for clause, operator, mask in self._removed if operator == "OR" and not mask[doc]]
        if any(term.added for term in terms) and not self._match(_as_typed(self.strategy))[doc]:
            return Explanation("expansion", ", ".join(str(term) for term in terms if term.added))
        optional = [c for c, operator, mask in self._removed if operator == "OR" and mask[doc]]
        for term in terms:
            if any(map(is_truncated, self._matcher.patterns(term))) and term not in optional:
                words = self._term_words(term, doc)
                if self._harmless_stems(term).isdisjoint(self._tokens.stems("snowball")[1][list(words)].tolist()):
                    return Explanation("truncation", f"{term}: {word_list(self._tokens, words)}")
        if needed:
            return Explanation("or_clause", str(min(needed, key=self._precision)))
        if terms and DESCRIPTORS.issuperset(self._clause_words(self.strategy, doc).values()):
            return Explanation("descriptor", ", ".join(map(str, terms)))
        together = len(terms) > 1 and self.strategy.kind != "OR"
        return Explanation("co_occurrence" if together else "term", ", ".join(map(str, terms or [self.strategy])))

    def _precision(self, clause: Clause) -> float:
        found = self._match(clause) & self._match(self.strategy)
        return float(found[self._relevant].sum() / max(1, np.count_nonzero(found)))

    def _harmless_stems(self, term: Clause) -> set[int]:
        """The stems that a truncated term should match: its own root, and its matches in relevant documents."""
        if term not in self._harmless:
            words = [word for doc in self._relevant.tolist() for word in self._term_words(term, doc)]
            for pattern in filter(is_truncated, self._matcher.patterns(term)):
                words += self._matcher.words(re.sub("[*?~]", "", pattern), True).tolist()
            self._harmless[term] = set(self._tokens.stems("snowball")[1][words].tolist())
        return self._harmless[term]

    def _term_words(self, term: Clause, doc: int) -> dict[int, str]:
        return self._matches(term)[doc]

    def _clause_words(self, clause: Clause, doc: int) -> dict[int, str]:
        """The document's words that match the clause's terms, with their fields."""
        by_term = (self._term_words(term, doc) for term in clause.terms() if self._match(term)[doc])
        return {word: field for words in by_term for word, field in words.items()}

    def _satisfied(self, clause: Clause, doc: int) -> Iterator[Clause]:
        """The terms through which the document matches the clause."""
        if clause.kind != "NOT" and self._match(clause)[doc]:
            if clause.kind == "term":
                yield clause
            for part in clause.parts:
                yield from self._satisfied(part, doc)

    def _failing(self, clause: Clause, doc: int) -> list[Clause]:
        """The clauses that the document fails. For an OR, those of the operand that is nearest to a match."""
        if clause.kind == "AND":
            return [c for part in clause.parts if not self._match(part)[doc] for c in self._failing(part, doc)]
        near = [part for part in clause.parts if part.kind == "AND" and self._clause_words(part, doc)]
        if clause.kind == "OR" and near:
            return min((self._failing(part, doc) for part in near), key=len)
        return [clause]


def _words_of(engine: Engine, term: Clause) -> Ints:
    """The words of the collection that match any word of the term."""
    found = [engine.matcher.words(pattern, term.loose) for pattern in engine.matcher.patterns(term)]
    return np.concatenate([np.zeros(0, np.int64), *found])


def _term_matches(engine: Engine, texts: DocumentWords, term: Clause) -> dict[int, dict[int, str]]:
    is_asked = np.zeros(len(engine.index.tokens.words), bool)
    is_asked[_words_of(engine, term)] = True
    return texts.matches(engine.matcher.fields_of(term), is_asked.take(texts.words))


def _map_terms(clause: Clause, change: Callable[[Clause], Clause]) -> Clause:
    if clause.kind == "NOT":
        return clause
    if clause.kind == "term":
        return change(clause)
    return replace(clause, parts=tuple(_map_terms(part, change) for part in clause.parts))


def _as_typed(clause: Clause) -> Clause:
    """The clause without the terms that the thesaurus added."""
    return replace(clause, parts=tuple(_as_typed(part) for part in clause.parts if not part.added))


def _without_nots(clause: Clause) -> Clause | None:
    """The clause without the exclusions that AND attaches to it; None if nothing else is left."""
    if clause.kind not in ("AND", "OR"):
        return None if clause.kind == "NOT" else clause
    parts = [_without_nots(part) or (part if clause.kind == "OR" else None) for part in clause.parts]
    return replace(clause, parts=tuple(filter(None, parts))) if any(parts) else None


def _removals(clause: Clause) -> Iterator[tuple[Clause, str, Clause]]:
    """Each operand of an AND or an OR at any depth, its operator, and the whole strategy without it."""
    for at, part in enumerate(clause.parts):
        before, after = clause.parts[:at], clause.parts[at + 1 :]
        if clause.kind in ("AND", "OR") and not part.added:
            yield part, "NOT" if part.kind == "NOT" else clause.kind, replace(clause, parts=(*before, *after))
        for inner, operator, rest in _removals(part):
            yield inner, "NOT" if clause.kind == "NOT" else operator, replace(clause, parts=(*before, rest, *after))
