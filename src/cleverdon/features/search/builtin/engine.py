"""The built-in engine. It works in memory and needs no server."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from time import perf_counter
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from cleverdon.core.documents import Collection, Topic, field_names, require_fields
from cleverdon.core.errors import InputError, UsageError, quote
from cleverdon.core.messages import commas, msg, with_or
from cleverdon.core.origin import Origin
from cleverdon.core.progress import tracked
from cleverdon.core.qrels import BaseQrels
from cleverdon.core.rows import Rows
from cleverdon.core.run import BaseRun
from cleverdon.core.segments import Floats, Ints, blocks_of, bounds_of
from cleverdon.core.strings import Strings
from cleverdon.features.search.builtin.boolean import Matcher
from cleverdon.features.search.builtin.clause import Clause, Remark
from cleverdon.features.search.builtin.inverted import InvertedIndex
from cleverdon.features.search.builtin.mesh import Trees, read_trees
from cleverdon.features.search.builtin.ranked import Query, Ranker
from cleverdon.features.search.builtin.settings import SearchSettings
from cleverdon.features.search.builtin.thesaurus import Thesaurus, read_thesaurus
from cleverdon.features.search.builtin.tokens import CITES, STOP_WORDS, Tokens, citation_word, words_of
from cleverdon.features.search.searcher import DEPTH, IndexStats, SearchResponse
from cleverdon.formats.chunks import chunked
from cleverdon.formats.citations import Record
from cleverdon.formats.source import Source

if TYPE_CHECKING:
    from cleverdon.features.search.dense.embeddings import Embeddings
    from cleverdon.features.search.dense.ranker import EncoderUse

T = TypeVar("T")

_NONE = np.zeros(0, np.int64)
_ALL_SHOWN = msg(
    "every relevant document is among those shown for feedback, so none is left to find. Lower feedback-docs."
)
_MAX_CACHED_POSTINGS = 50_000_000


class IndexCache:
    """A collection, with the tokens and indexes that engines with different settings share."""

    def __init__(
        self,
        collection: Collection,
        encoding: str | None = None,
        on_disk: bool = True,
        on_text: Callable[[int], object] | None = None,
    ) -> None:
        """`on_disk` keeps indexes and embeddings for later runs. `on_text` gets the size of each batch embedded."""
        self.collection = collection
        self._citations = collection.citations
        self.on_disk = on_disk
        self._on_text = on_text
        self._encoders: dict[Hashable, Embeddings] = {}
        self._encoding = encoding
        self.ids = Strings.of(collection.ids)
        self.id_objects = np.array(collection.ids, object)
        self._cache: dict[Hashable, Any] = {}

    def engine(self, settings: SearchSettings | None = None, qrels: BaseQrels | None = None, rel: float = 1) -> Engine:
        """Rocchio feedback takes the user's judgments from `qrels`."""
        settings = settings or SearchSettings()
        return (DenseEngine if settings.dense else Engine)(self.searched(settings), settings, qrels, rel)

    def searched(self, settings: SearchSettings) -> IndexCache:
        """What these settings search: the documents, or their chunks."""
        if not settings.chunk_size:
            return self
        sizes = (settings.chunk_size, settings.chunk_overlap)
        chunks = self._cached(
            ("chunks", sizes),
            lambda: IndexCache(chunked(self.collection, *sizes), self._encoding, self.on_disk, self._on_text),
        )
        chunks._encoders = self._encoders
        return chunks

    def embeddings(self, settings: SearchSettings) -> Embeddings:
        from cleverdon.features.search.dense.embeddings import Embeddings
        from cleverdon.features.search.dense.encoders import open_encoder

        if settings.encoder_key not in self._encoders:
            self._encoders[settings.encoder_key] = Embeddings(open_encoder(settings), self.on_disk, self._on_text)
        return self._encoders[settings.encoder_key]

    @cached_property
    def tie(self) -> Ints:
        """Each document's rank by id, which breaks ties between equal scores."""
        return np.argsort(self.ids.argsort())

    def tokens(self, characters: bool) -> Tokens:
        other = self._cache.get(("tokens", not characters))
        return self._cached(
            ("tokens", characters),
            lambda: (other and other.with_other_split()) or Tokens.of(self.collection, characters, self.on_disk),
        )

    def keep_only(self, settings: SearchSettings) -> None:
        """Build the index for these settings, and free what searching it does not need. No other search can follow."""
        if settings.dense or settings.chunk_size:
            return
        tokens = self.tokens(settings.model == "boolean")
        del self.collection
        self.index(settings)
        if settings.model != "boolean" and settings.feedback == "none":
            del tokens.stream

    def records(self) -> list[Record]:
        """Each document's bibliographic record; none unless the documents are citations."""
        return [self._citations.get(id) or Record() for id in self.id_objects] if self._citations else []

    def index(self, settings: SearchSettings) -> InvertedIndex:
        tokens = self.tokens(settings.model == "boolean")
        named, stopwords, stemmer, is_boolean = settings.index_key
        fields = tokens.resolve(named)
        key = (fields, stopwords, stemmer, is_boolean)
        if key not in self._cache:
            kept = [name for name, value in self._cache.items() if isinstance(value, InvertedIndex)]
            while sum(len(self._cache[name].docs) for name in kept) > _MAX_CACHED_POSTINGS:
                del self._cache[kept.pop(0)]
        return self._cached(key, lambda: InvertedIndex(tokens, fields, self._stop_words(stopwords), stemmer))

    def thesaurus(self, path: str) -> Thesaurus:
        return self._cached(("thesaurus", path), lambda: read_thesaurus(path, self._encoding))

    def trees(self, path: str) -> Trees:
        return self._cached(("trees", path), lambda: read_trees(path, self._encoding))

    def _stop_words(self, name: str) -> frozenset[str]:
        if name in ("default", "none"):
            return STOP_WORDS if name == "default" else frozenset()
        lines = Source(name, self._encoding).text().splitlines()
        return frozenset(word for line in lines for word in words_of(line.partition("#")[0].partition("|")[0]))

    def _cached(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._cache:
            self._cache[key] = make()
        return self._cache[key]


class Engine:
    """A `Searcher`. A Boolean search returns its whole set, whatever the depth, since the set is unranked."""

    def __init__(self, library: IndexCache, settings: SearchSettings, qrels: BaseQrels | None, rel: float) -> None:
        if settings.feedback == "rocchio" and qrels is None:
            raise UsageError(msg("Rocchio feedback needs judgments: give --qrels, or choose pseudo-feedback."))
        self.library = library
        self.settings = settings
        self._qrels = qrels
        self._rel = rel
        self.ranked = settings.model != "boolean"
        self.thesaurus = library.thesaurus(settings.thesaurus) if settings.thesaurus else None
        self.trees = library.trees(settings.mesh) if settings.mesh else None
        self.index = library.index(settings)
        tokens = self.index.tokens
        if self.ranked:
            self.ranker = Ranker(self.index, settings, self.thesaurus, library.tie)
        else:
            self.matcher = Matcher.of(library.records(), tokens, self.index.fields, settings.stemming, self.trees)

    @property
    def ingest(self) -> IndexStats:
        """The time is what indexing took, even if another engine or an earlier command did it."""
        index = self.index
        further = self.ranker.clusters if self.ranked else index.tokens.by_word
        seconds = index.tokens.seconds + index.seconds + (further.seconds if further else 0)
        positions = 0 if self.ranked else index.tokens.stream.nbytes + index.tokens.by_word.arrays[0].nbytes
        return IndexStats(len(self.library.ids), seconds, index.size + positions, index.from_cache)

    @property
    def encoder(self) -> EncoderUse | None:
        return None

    @property
    def warnings(self) -> list[str]:
        return list(self.library.collection.warnings) if self.settings.chunk_size else []

    def prepare(self, topics: Sequence[Topic]) -> None:
        """Do for all topics at once what would be slow for each alone."""

    def search(self, topic: Topic, depth: int = DEPTH) -> SearchResponse:
        found = self.find(topic, depth)
        ids = self.library.id_objects
        scores = found.scores.tolist() if self.ranked else [1.0] * len(found.docs)  # one object for a whole set
        return SearchResponse(ids[found.docs].tolist(), scores, found.seconds)

    def search_all(self, topics: Sequence[Topic], depth: int = DEPTH) -> Retrieved:
        require_fields(self.settings.topic_fields, field_names(topics), "topic")
        self.prepare(topics)
        found = [self.find(topic, depth) for topic in tracked(msg("Searching"), topics)]
        return Retrieved([topic.id for topic in topics], found, self.library.ids, self.ranked)

    def find(self, topic: Topic, depth: int) -> TopicResult:
        start = perf_counter()
        if self.ranked:
            query, seen = self.query(topic)
            docs, scores = self.ranker.rank(query, depth, seen)
        else:
            docs = np.flatnonzero(self.matcher.match(self.strategy(topic)))
            scores = np.broadcast_to(1.0, len(docs))
            seen = _NONE
        return TopicResult(docs, scores, seen, perf_counter() - start)

    def text(self, topic: Topic) -> str:
        default = ("boolean",) if not self.ranked and "boolean" in topic.fields else ("title",)
        fields = self.settings.topic_fields or default
        if not (text := topic.text(fields)):
            raise InputError(
                msg(
                    "topic {id} has no {wanted}, only {present}. Fill it in, or choose other fields with "
                    "--topic-fields.",
                    id=quote(topic.id),
                    wanted=with_or(fields),
                    present=commas(topic.fields),
                )
            )
        return text

    def query(self, topic: Topic) -> tuple[Query, Ints]:
        """A ranked search's final query, and the documents that the user saw during feedback."""
        settings = self.settings
        text = self.text(topic)
        stems = list(self.index.stems(text))
        if CITES in self.index.fields:
            known = topic.text([CITES, "source"] if "source" in settings.topic_fields else [CITES])
            stems += map(citation_word, known.replace(";", " ").replace(",", " ").split())
        query = self.ranker.query(stems)
        if settings.feedback == "none" and not settings.residual:
            return query, _NONE
        top = self.ranker.rank(query, settings.feedback_docs)[0]
        if settings.feedback == "pseudo":
            query = self.ranker.rocchio(query, top, _NONE)
        elif settings.feedback == "rocchio":
            good = np.array([id in self._relevant.get(topic.id, ()) for id in self.library.ids[top].tolist()], bool)
            query = self.ranker.rocchio(query, top[good], top[~good])
        return query, top if settings.is_residual else _NONE

    def parsed(self, topic: Topic) -> tuple[Clause, list[Remark]]:
        """A Boolean query as it was typed, with remarks on it."""
        from cleverdon.features.search.builtin.history import parse_query

        return parse_query(self.text(topic), self.matcher.field_names, self.trees)

    def strategy(self, topic: Topic) -> Clause:
        """A Boolean search's clauses, with whatever the thesaurus adds."""
        try:
            clause = self.parsed(topic)[0]
            self.matcher.require_decided(clause)
        except UsageError as error:
            cause = msg("the Boolean query of topic {id} cannot be searched: {cause}", id=quote(topic.id), cause=error)
            raise InputError(cause, excerpt=self.text(topic)) from None
        return self.matcher.expanded(clause, self.thesaurus, self.settings.expand) if self.thesaurus else clause

    @cached_property
    def _relevant(self) -> dict[str, set[str]]:
        assert self._qrels is not None
        return {
            topic: {doc for doc, grade in grades.items() if grade >= self._rel}
            for topic, grades in grades_by_topic(self._qrels).items()
        }


class DenseEngine(Engine):
    """Ranks by embeddings. A hybrid search fuses that ranking with BM25's, each of at least DEPTH documents."""

    def __init__(self, library: IndexCache, settings: SearchSettings, qrels: BaseQrels | None, rel: float) -> None:
        from cleverdon.features.search.dense.ranker import DenseRanker

        self.library = library
        self.settings = settings
        self.ranked = True
        self._lexical = Engine(library, settings, qrels, rel) if settings.model == "hybrid" else None
        fields = library.tokens(False).resolve(settings.fields) if settings.fields else ()
        self._dense = DenseRanker(library.collection, fields, library.embeddings(settings), library.tie)

    @property
    def ingest(self) -> IndexStats:
        """The time is what embedding took, even if the vectors now came from the cache."""
        terms = self._lexical.ingest if self._lexical else IndexStats(0, 0)
        size = self._dense.vectors.nbytes + (terms.index_bytes or 0)
        return IndexStats(len(self.library.collection), self._dense.seconds + terms.seconds, size, terms.from_cache)

    @property
    def encoder(self) -> EncoderUse:
        return self._dense.use

    @property
    def warnings(self) -> list[str]:
        use = self.encoder
        found = [*super().warnings, *self._dense.embeddings.warnings]
        if use.cut and self.settings.chunk_size:
            found.append(
                msg(
                    "{cut:,} of {texts:,} chunks of up to {size:,} characters are longer than the {tokens} tokens "
                    "that the encoder reads, so it does not see their ends.",
                    cut=use.cut,
                    texts=use.texts,
                    size=self.settings.chunk_size,
                    tokens=use.max_tokens,
                )
            )
        elif use.cut:
            found.append(
                msg(
                    "{cut:,} of {texts:,} documents are longer than the {tokens} tokens that the encoder reads, so it "
                    "does not see their ends. To search all of their text, give --chunk-size.",
                    cut=use.cut,
                    texts=use.texts,
                    tokens=use.max_tokens,
                )
            )
        return found

    def prepare(self, topics: Sequence[Topic]) -> None:
        self._dense.prepare([self.text(topic) for topic in topics])

    def find(self, topic: Topic, depth: int) -> TopicResult:
        from cleverdon.features.search.dense.ranker import fused

        start = perf_counter()
        if self._lexical:
            terms = self._lexical.find(topic, max(depth, DEPTH))
            rankings = [(terms.docs, terms.scores), self._dense.rank(self.text(topic), max(depth, DEPTH))]
            docs, scores = fused(rankings, self.settings.fused, self.library.tie, depth)
        else:
            docs, scores = self._dense.rank(self.text(topic), depth)
        return TopicResult(docs, scores, _NONE, perf_counter() - start)


def grades_by_topic(qrels: BaseQrels) -> dict[str, dict[str, float]]:
    return qrels.rows.nested(qrels.grade.tolist())


@dataclass(frozen=True)
class TopicResult:
    """One topic's documents, as positions in the collection, best first."""

    docs: Ints
    scores: Floats
    seen: Ints  # shown to the user before feedback, and so left out of `docs`
    seconds: float


@dataclass(frozen=True, eq=False)
class Retrieved:
    """The built-in engine's results for a set of topics."""

    topics: Sequence[str]
    found: Sequence[TopicResult]
    ids: Strings  # of the collection
    ranked: bool

    def result(self, at: int) -> SearchResponse:
        found = self.found[at]
        return SearchResponse(self.ids[found.docs].tolist(), found.scores.tolist(), found.seconds)

    def run(self, name: str = "run") -> BaseRun:
        """A Boolean search gives an unranked set. Its rows are made a block at a time, since it may be very large."""

        def block(topics: slice) -> Rows:
            found = self.found[topics]
            scores = np.concatenate([one.scores for one in found])
            return self._rows(topics, [one.docs for one in found], {"score": scores})

        cuts = blocks_of(bounds_of(np.array([len(found.docs) for found in self.found])))
        pieces = [partial(block, topics) for topics in cuts]
        return BaseRun(name, Origin(name, unit=""), lambda: pieces, "scores" if self.ranked else "set")

    def qrels(self, qrels: BaseQrels, rel: float = 1, none_left: str = _ALL_SHOWN) -> BaseQrels:
        """The judgments to score these results with.

        After feedback that is the residual collection: without the documents that the user has seen, which
        any system could put first, and without the topics that then have nothing relevant left to find.
        """
        seen = self._rows(slice(None), [found.seen for found in self.found], {})
        if not len(seen):
            return qrels
        rows = qrels.rows.without(qrels.find(seen, seen.keys(), qrels.topic_index.positions(seen.topics))[1])
        left = np.flatnonzero(np.diff(bounds_of(rows.values["grade"] >= rel)[rows.bounds]))
        if not len(left):
            raise qrels.origin.error(none_left)
        return BaseQrels.from_rows(rows.reordered(left), qrels.origin)

    def _rows(self, topics: slice, docs: list[Ints], values: dict[str, Floats]) -> Rows:
        bounds = bounds_of(np.array(list(map(len, docs))))
        return Rows(
            Strings.of(self.topics[topics]), bounds, self.ids[np.concatenate(docs)], np.arange(bounds[-1]), values
        )
