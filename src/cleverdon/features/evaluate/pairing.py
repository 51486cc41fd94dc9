"""Whether a run and its qrels belong together: shared topics, shared documents, and ids that nearly match."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import numpy as np

from cleverdon.core.classes import light_dataclass
from cleverdon.core.errors import counted, quote
from cleverdon.core.join import Joined
from cleverdon.core.messages import about, commas, msg, plural, sentences
from cleverdon.core.origin import Origin
from cleverdon.core.qrels import BaseQrels, natural_order
from cleverdon.core.run import BaseRun
from cleverdon.core.segments import Flags, Ints
from cleverdon.core.spans import document_of
from cleverdon.core.strings import Strings
from cleverdon.formats.header import SURE_DOC, is_named
from cleverdon.formats.kinds import QRELS, RUN, InputKind

NOTHING_JUDGED = msg("no retrieved document is judged, so it scores 0. Check that the document ids agree.")
SAMPLE = 20_000
JUDGED_SAMPLE = 200_000
_NAMED = 3
_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")
_ZERO_DECIMALS = re.compile(r"(?<=\d)\.0+$")
_TOKEN = re.compile(r"\d+|[^\W\d_]+|.", re.S)


@dataclass(frozen=True)
class TopicCount:
    """How many topics there are of a kind, and the first few."""

    count: int
    first: tuple[str, ...]

    @classmethod
    def of(cls, topics: Strings, flags: Flags | None = None) -> TopicCount:
        at: Any = range(len(topics)) if flags is None else flags.nonzero()[0]
        return cls(len(at), tuple(map(topics.text, at[:_NAMED]))) if len(at) else _NO_TOPICS

    @classmethod
    def without(cls, topics: Strings, others: Ints) -> TopicCount:
        """All but the topics at these positions, which are in order. The time does not grow with the rest."""
        count = len(topics) - len(others)
        if not count:
            return _NO_TOPICS
        nth = np.arange(min(count, _NAMED))
        first = nth + (others - np.arange(len(others))).searchsorted(nth, "right")
        return cls(count, tuple(map(topics.text, first.tolist())))

    def __add__(self, other: TopicCount) -> TopicCount:
        named = Strings.of(self.first + other.first)
        return TopicCount(self.count + other.count, TopicCount.of(named[natural_order(named)]).first)

    def __str__(self) -> str:
        return ", ".join(map(quote, self.first)) + (", …" if self.count > _NAMED else "")


_NO_TOPICS = TopicCount(0, ())


@light_dataclass
class Pairing:
    """What a run and its qrels share on some topics. The pairings of different topics add up."""

    shared_topics: int
    shared_documents: int
    judged: TopicCount
    comments: TopicCount
    lacking: TopicCount
    unjudged: TopicCount

    @classmethod
    def of(cls, qrels: BaseQrels, joined: Joined, missing: str, among: Flags | None = None) -> tuple[Pairing, Flags]:
        """The pairing and which of the ranking's topics to score, `among` some of the qrels' topics or else all."""
        ranking = joined.ranking
        present = joined.present
        topics = qrels.topics
        shared = int(np.count_nonzero(present))
        answered = present if missing == "skip" else ranking.length
        comments = like_comments(qrels)
        if among is None and not len(comments):
            meant = present if shared == len(present) else np.ones(len(present), bool)
            not_lacking = answered.nonzero()[0]
            if not isinstance(ranking.topics, slice):
                not_lacking = ranking.topics[not_lacking]
        else:
            comments = comments[~present[comments]]
            meant = np.ones(len(topics), bool) if among is None else among.copy()
            meant[comments] = False
            not_lacking = np.flatnonzero(np.logical_or(answered, ~meant))
        pairing = cls(
            shared,
            1 if ranking.chunks else len(ranking.topic),  # the join of chunks checks their documents itself
            qrels.memo("topics", lambda: TopicCount.of(topics)) if among is None else TopicCount.of(topics, among),
            TopicCount.of(topics[comments]) if len(comments) else _NO_TOPICS,
            TopicCount.without(topics, not_lacking),
            TopicCount.of(joined.unjudged_topics),
        )
        return pairing, present if missing == "skip" else meant

    def __add__(self, other: Pairing) -> Pairing:
        return Pairing(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    def review(self, qrels: Origin, run: Origin, missing: str, near: Callable[[], tuple[str, str] | None]) -> list[str]:
        """Warnings, or a refusal. `near` gives the `near_match`, and is called only if no document is shared."""
        if not self.shared_topics:
            cause = msg(
                "it shares no topic with {name}: its ids look like {own}, and the qrels' like {other}. Make the topic "
                "ids agree, or check the files.",
                name=qrels.name,
                own=quote(self.unjudged.first[0]),
                other=quote(self.judged.first[0]),
            )
            raise run.error(sentences(cause, _other_columns(run, RUN, "topic"), _other_columns(qrels, QRELS, "topic")))
        warnings: list[str] = []
        if not self.shared_documents:
            if ids := near():
                raise run.error(
                    msg(
                        "it shares no document with {name}, and the ids differ only in form: {own} in the run, "
                        "{other} in the qrels. Make the document ids agree.",
                        name=qrels.name,
                        own=quote(ids[0]),
                        other=quote(ids[1]),
                    )
                )
            _refuse_doubtful_column(qrels, QRELS, run)
            _refuse_doubtful_column(run, RUN, qrels)
            warnings.append(NOTHING_JUDGED)
        if self.comments.count:
            warnings.append(msg("qrels lines for {comments} were taken for comments.", comments=self.comments))
        if self.lacking.count:
            warnings.append(_lacking_warning(self.lacking, self.judged.count - self.comments.count, missing))
        # A study has already named its barely started topics.
        named = qrels.ungraded.barely_started if qrels.ungraded else ()
        if (count := self.unjudged.count) and not (count <= len(named) and set(self.unjudged.first) <= set(named)):
            warnings.append(
                plural(
                    "{count} run topic has no judgments ({topics}): left out.",
                    "{count} run topics have no judgments ({topics}): left out.",
                    count,
                    topics=self.unjudged,
                )
            )
        return [about(run.name, warning) for warning in warnings]


@lru_cache(maxsize=16)  # a loop repeats it
def _lacking_warning(lacking: TopicCount, judged: int, missing: str) -> str:
    kept = msg("scored as empty and kept in the mean (--missing skip leaves out)")
    return plural(
        "{count} of {judged} has no results ({topics}): {effect}.",
        "{count} of {judged} have no results ({topics}): {effect}.",
        lacking.count,
        judged=counted(judged, "judged topic"),
        topics=lacking,
        effect=msg("left out") if missing == "skip" else kept,
    )


def like_comments(qrels: BaseQrels) -> Ints:
    """The topics whose id starts with #. If a run lacks one, it is taken for judgments that were commented out."""
    topics = qrels.topics
    return qrels.memo(
        "like comments", lambda: np.flatnonzero((topics.data[topics.start] == ord("#")) & (qrels.origin.unit == "line"))
    )


def _other_columns(origin: Origin, kind: InputKind, role: str) -> str:
    """Advice on reading another column for this role. Empty unless the table has a header and unread columns."""
    reading = origin.reading
    if not (reading and reading.ignored and role in reading.columns) or reading.columns[role].startswith("column "):
        return ""
    return msg(
        "In {name}, the {role} was read from {column}. To read it from one of {ignored}, use {option} "
        '"{role}=HEADING".',
        name=origin.name,
        role=role,
        column=quote(reading.columns[role]),
        ignored=commas(map(quote, reading.ignored[:12])),
        option=kind.schema.option,
    )


def _refuse_doubtful_column(origin: Origin, kind: InputKind, other: Origin) -> None:
    """Where no document is shared, a column without a known heading is probably the wrong one."""
    heading = origin.reading.columns.get("doc", "") if origin.reading else ""
    advice = _other_columns(origin, kind, "doc")
    if origin.spans and advice:
        cause = msg(
            "none of its chunks is from a document that {name} judges for that topic. Make the document ids agree.",
            name=other.name,
        )
        raise origin.error(sentences(cause, advice))
    if advice and not is_named(heading, (*SURE_DOC, *kind.own_names)):
        cause = msg("it shares no document with {name}.", name=other.name)
        raise origin.error(sentences(cause, advice, msg("If it is right, rename it to doc_id.")))


def review_pairing(qrels: BaseQrels, run: BaseRun, joined: Joined, missing: str) -> tuple[Flags, list[str]]:
    """The topics to score, and warnings. A run that cannot be meant for these qrels is refused."""
    _require_one_encoding(qrels, run, joined)
    _refuse_same_column(qrels.origin, run.origin)
    pairing, scored = Pairing.of(qrels, joined, missing)
    return scored, pairing.review(qrels.origin, run.origin, missing, lambda: near_match(qrels, run))


def near_match(qrels: BaseQrels, run: BaseRun) -> tuple[str, str] | None:
    """A document id from each side that differ only in form, unless some are exactly the same."""
    retrieved = _some_documents(run)
    judged = qrels.memo("id forms", lambda: _JudgedIds(qrels.rows.docs[:JUDGED_SAMPLE].tolist()))
    if not judged.exact.isdisjoint(retrieved):
        return None
    by_form = _by_form(retrieved)
    if near := _containing(by_form.items(), judged.by_form):
        return near
    near = _containing(islice(judged.by_form.items(), SAMPLE), by_form) if judged.may_contain(by_form) else None
    return near and (near[1], near[0])


class _JudgedIds:
    """The qrels' side of `near_match`. It is kept, since in a training loop many runs retrieve nothing judged."""

    def __init__(self, texts: list[str]) -> None:
        self.texts = texts
        self.exact = set(texts)

    @cached_property
    def by_form(self) -> dict[str, str]:
        return _by_form(self.texts)

    @cached_property
    def _part_hashes(self) -> Ints:
        parts = (part for form in islice(self.by_form, SAMPLE) for part in _parts(form))
        return np.unique(np.fromiter(map(hash, parts), np.int64))

    def may_contain(self, forms: Iterable[str]) -> bool:
        known = self._part_hashes
        asked = np.fromiter(map(hash, forms), np.int64)
        return bool((known.searchsorted(asked, "right") > known.searchsorted(asked)).any())


def canonical(text: str) -> str:
    """An id without the differences that spreadsheets and scripts introduce: case, padding and `.0`."""
    text = text.strip().casefold()
    return _LEADING_ZEROS.sub("", _ZERO_DECIMALS.sub("", text)) if "0" in text else text


def _by_form(texts: list[str]) -> dict[str, str]:
    return {canonical(text): text for text in texts}


def _containing(longer: Iterable[tuple[str, str]], by_form: Mapping[str, str]) -> tuple[str, str] | None:
    for form, text in longer:
        for part in _parts(form):
            if part in by_form:
                return text, by_form[part]
    return None


def _parts(form: str) -> Iterator[str]:
    """A canonical id, then what is left of it without a prefix, or without a suffix such as `#2` or `.txt`."""
    text = form[:200]
    start = 0
    for token in _TOKEN.findall(text):
        yield text[start:]
        if start and not token[0].isalnum():
            yield text[:start]
        start += len(token)


def _some_documents(run: BaseRun) -> list[str]:
    return [document_of(doc) for piece in islice(run.pieces(), 2) for doc in piece().docs[: SAMPLE // 2].tolist()]


def _refuse_same_column(qrels: Origin, run: Origin) -> None:
    """One table may hold both, but a list of documents that is scored against itself is always perfect."""
    if qrels.path and qrels.path == run.path and qrels.reading and run.reading:
        judged = qrels.reading.columns
        same = all(judged.get(role) == run.reading.columns.get(role) for role in ("doc", "start", "text"))
        if qrels.reading.ignored and "grade" not in judged and same:
            column = judged.get("doc") or judged["text"]
            raise run.error(
                msg(
                    "its column {column} was read as both the relevant and the retrieved documents. Name one column "
                    "with --qrels-columns doc=HEADING, and another with --run-columns doc=HEADING.",
                    column=quote(column),
                )
            )


def refuse_swapped(qrels: BaseQrels, run: BaseRun) -> None:
    """Dicts have no headings to show which is which, but scores and grades look different."""
    if run.sequence == "keys" and qrels.memo("like scores", lambda: bool((qrels.grade[:1000] * 2 % 1 > 0).any())):
        scores = next(iter(run.pieces()))().values["score"]
        if np.isin(scores, range(5)).all() and (scores <= 1).mean() >= 0.5:
            raise run.origin.error(
                msg(
                    "its scores look like grades, and the qrels' grades like scores. Are the two swapped? The qrels "
                    "come first. If they are not swapped, use --order score."
                )
            )


def _require_one_encoding(qrels: BaseQrels, run: BaseRun, joined: Joined) -> None:
    """A wrong guess at an encoding would silently turn matching ids into different ones."""
    if run.origin.guessed_encoding == qrels.origin.guessed_encoding:
        return
    guessed = run.origin if run.origin.guessed_encoding else qrels.origin
    matched = [*qrels.topics[joined.present].tolist(), *qrels.rows.docs[joined.ranking.row].tolist()]
    in_run = [text for text in (*joined.unjudged_topics.tolist(), *_some_documents(run)) if not text.isascii()]
    in_qrels = [text for text in (*qrels.topics.tolist(), *qrels.rows.docs.tolist()) if not text.isascii()]
    if in_run and in_qrels and all(map(str.isascii, matched)):
        raise guessed.error(
            msg(
                "its encoding was taken to be {encoding}, but then no id with such characters matches: {in_run} in "
                "the run, {in_qrels} in the qrels. Name the encoding with --encoding, or save the file as UTF-8.",
                encoding=guessed.guessed_encoding,
                in_run=quote(in_run[0]),
                in_qrels=quote(in_qrels[0]),
            )
        )
