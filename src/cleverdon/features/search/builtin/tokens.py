"""A collection's text as one array of word numbers. It is made once, and every index is derived from it."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cleverdon.core.chinese import HAN, simplified
from cleverdon.core.documents import BREAK, HEADINGS, Collection, require_fields
from cleverdon.core.errors import UsageError
from cleverdon.core.extras import require
from cleverdon.core.messages import commas, msg
from cleverdon.core.parallel import ordered_map
from cleverdon.core.progress import tracked
from cleverdon.core.segments import Flags, Ints, blocks_of, bounds_of, ranges, runs_of, segment_of, stable_order
from cleverdon.features.search.cache import Arrays, Built, built, digest, is_large
from cleverdon.formats.texts import smart

# Deliberately short: only words that can hardly be the subject of a search.
STOP_WORDS = frozenset(
    "a an and are as at be but by for if in into is it no not of on or s such that the their then there these they "
    "this to was will with "
    "а бы был была были было быть в во да для до же за и из или их к как ко ли на над не но о об он она они оно от "
    "по под при с со то у что это "
    "的 了 和 是 在 与 及 或 也 而 之 其 这 那 被 把 于 等 吗 呢".split()
)

# For UTF-8: letters in lower case, and a space for any other ASCII character.
ASCII_FOLDING = bytes(ord(chr(code).lower()) if chr(code).isalnum() else 32 for code in range(128)) + bytes(
    range(128, 256)
)

_INVISIBLE = re.compile("[\u0300-\u036f\u00ad\u200c\u200d\u2060\ufeff]+")
_NOT_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")
_PUNCTUATION = re.compile(r"[^\x00-\x7f\w]+")
_HAN = re.compile(HAN)
_CYRILLIC = re.compile("[а-я]")


def folded(text: str, characters: bool = False) -> str:
    """Text in which only ASCII separates words: without case or accents, and with Chinese cut into words.

    With `characters`, each Chinese character is a word, so that any sequence of them can be found as a phrase.
    """
    if text.isascii():
        return text
    if len(text) > 100 and len(text.encode("ascii", "ignore")) > 0.95 * len(text):
        # English with a few signs such as ± or β: only those need the slow steps.
        return _NOT_ASCII.sub(lambda run: folded(run[0], characters), text)
    text = unicodedata.normalize("NFKD", _PUNCTUATION.sub(_unless_mark, text)).casefold().replace("и\u0306", "й")
    text = _PUNCTUATION.sub(" ", unicodedata.normalize("NFC", _INVISIBLE.sub("", text)))
    return _HAN.sub(lambda run: f" {' '.join(run[0] if characters else _segmenter()(run[0]))} ", simplified(text))


def _unless_mark(signs: re.Match[str]) -> str:
    """Remove signs such as ™ before normalisation turns them into letters."""
    return signs[0] if _INVISIBLE.fullmatch(signs[0]) else " "


def words_of(text: str, characters: bool = False) -> list[str]:
    return folded(text, characters).encode().translate(ASCII_FOLDING).decode().split()


def stems_of(words: Sequence[str], stemmer: str) -> Sequence[str]:
    if stemmer == "none":
        return words
    if stemmer == "plural":
        return list(map(_singular, words))
    stems: list[str] = _stemmer("english" if stemmer == "snowball" else "porter").stemWords(words)
    if all(map(str.isascii, stems)):
        return stems
    russian = _stemmer("russian").stemWord
    return [stem if stem.isascii() or not _CYRILLIC.search(stem) else russian(stem) for stem in stems]


def _singular(word: str) -> str:
    """Harman's S stemmer."""
    if len(word) < 4 or not word.endswith("s") or word.endswith(("us", "ss")):
        return word
    return f"{word[:-3]}y" if word.endswith("ies") and word[-4] not in "ae" else word[:-1]


def _stemmer(language: str) -> Any:
    """A new one each time, since they are cheap and must not be shared between threads."""
    return require("Stemmer", "search").Stemmer(language, 0)


@cache
def _segmenter() -> Any:
    """It gives the shorter words inside a compound as well, so that 检索 finds 信息检索."""
    return require("rjieba", "search").cut_for_search


CITES = "cites"

_CITED = re.compile("0cites((?:[0-9a-f]{2})+)0")
_BLOCK_CHARACTERS = 1 << 22
_ALIASES = {
    "ti": ("title",),
    "ab": ("abstract",),
    "tiab": ("title", "abstract"),
    "title/abstract": ("title", "abstract"),
    "au": ("authors",),
    "author": ("authors",),
    "citations": (CITES,),
    **dict.fromkeys(("kw", "de", "keywords"), ("descriptors",)),
    **dict.fromkeys(("mh", "mh:noexp", "mesh:noexp", "subject_headings"), (HEADINGS,)),
    **{mark: (name,) for letter, name in smart.FIELDS.items() for mark in (letter.lower(), f".{letter.lower()}")},
}


def citation_word(id: str) -> str:
    """A cited id as a word that no text holds and no stemmer changes."""
    return f"0cites{id.encode().hex()}0"


class Tokens:
    """A passage is one value of one field. `stream[bounds[i]:bounds[i + 1]]` are the words of passage i."""

    def __init__(
        self,
        fields: tuple[str, ...],
        count: int,
        passages: Iterable[tuple[int, int, str]],
        characters: bool,
        fingerprint: str | None = None,
    ) -> None:
        """Each passage is a document's position, a field's position and the text, in the order of the documents.

        With the `fingerprint` of the passages, the tokens and their indexes are cached, and the passages may go unread.
        """
        import pyarrow.compute  # noqa: F401 - imported before timing starts, or it would distort the ingest rate

        self.count = count
        self.characters = characters
        self.fields = fields
        self.key = fingerprint and digest(fingerprint, fields, characters)
        arrays, self.seconds, _ = built(self.key, lambda: _tokenised(passages, characters))
        self.doc, self.field, self._words, self.stream, self.bounds = arrays
        self.doc_bounds = bounds_of(np.bincount(self.doc, minlength=count))  # of each document's passages
        self._stems: dict[str, tuple[dict[str, int], Ints]] = {}

    @classmethod
    def of(cls, collection: Collection, characters: bool = False, on_disk: bool = False) -> Tokens:
        cited = collection.has_cites
        fields = (*collection.fields, *([CITES] if cited else []))
        number = {name: at for at, name in enumerate(fields)}

        def passages() -> Iterator[tuple[int, int, str]]:
            for at, document in enumerate(collection):
                named = document.fields
                if cited:
                    named = {**named, CITES: " ".join(map(citation_word, (document.id, *document.cites)))}
                for name, text in named.items():
                    for passage in text.split(BREAK) if BREAK[0] in text else (text,):
                        yield at, number[name], passage

        is_cached = on_disk and is_large(collection.characters)
        return cls(fields, len(collection), passages(), characters, collection.fingerprint if is_cached else None)

    def with_other_split(self) -> Tokens | None:
        """The tokens for the other value of `characters`, if they are the same because there is no Chinese."""
        if _HAN.search(self._words.tobytes().decode()):
            return None
        other = copy(self)
        other.characters = not self.characters
        return other

    @cached_property
    def words(self) -> list[str]:
        return unpacked(self._words)

    def words_of(self, text: str) -> list[str]:
        return words_of(text, self.characters)

    @property
    def field_names(self) -> list[str]:
        """The field names and aliases that a query may use."""
        return [*self.fields, *(name for name in _ALIASES if len(name) > 1)]

    def resolve(self, fields: Sequence[str]) -> tuple[str, ...]:
        """The fields meant by these names; with none, all text."""
        named = [
            name for given in fields for name in ([given] if given in self.fields else _ALIASES.get(given, [given]))
        ]
        if HEADINGS in named and HEADINGS not in self.fields:
            raise UsageError(
                msg(
                    "[mh] searches subject headings, and no document has any that are marked as such. Give an export "
                    "that marks them, such as PubMed's own format, or name one of these fields: {fields}.",
                    fields=commas(self.fields[:30]),
                )
            )
        require_fields(named, self.fields, "document")
        return tuple(name for name in self.fields if (name in named if fields else name not in (CITES, HEADINGS)))

    def passages_in(self, fields: Sequence[str], passages: Ints | slice) -> Flags:
        """Whether each of these passages is in one of the fields."""
        return np.array([name in fields for name in self.fields]).take(self.field[passages])

    def stems(self, stemmer: str) -> tuple[dict[str, int], Ints]:
        """Each stem's number, and the number of each word's stem."""
        if stemmer not in self._stems:
            number: dict[str, int] = {}
            of_word = [number.setdefault(stem, len(number)) for stem in stems_of(self.words, stemmer)]
            self._stems[stemmer] = number, np.array(of_word, np.int64)
        return self._stems[stemmer]

    def shown(self, word: int) -> str:
        text = self.words[word]
        cited = _CITED.fullmatch(text)
        return f"{CITES}:{bytes.fromhex(cited[1]).decode(errors='replace')}" if cited else text

    def places(self, words: Ints) -> Ints:
        """The positions of these words in the stream: those of each word in order, one word after another."""
        order, bounds = self.by_word.arrays
        return order.take(ranges(bounds[words], bounds[words + 1] - bounds[words])).astype(np.int64)

    def passage_at(self, places: Ints) -> Ints:
        """It counts the passages that start up to each place, which is several times faster than a binary search."""
        starts, before, passages = self._passage_starts
        cells = places >> 6
        return passages.take(
            before.take(cells) + np.bitwise_count(starts.take(cells) << (~places & 63).view(np.uint64))
        )

    @cached_property
    def _passage_starts(self) -> Arrays:
        """A bit for each place where a passage starts, the bits set before each cell of 64, and those passages."""
        passages = np.flatnonzero(np.diff(self.bounds))
        places = self.bounds[passages]
        starts = np.zeros(len(self.stream) // 64 + 1, np.uint64)
        np.bitwise_or.at(starts, places >> 6, (1 << (places & 63)).view(np.uint64))
        return [starts, bounds_of(np.bitwise_count(starts).astype(np.int64)) - 1, passages]

    @cached_property
    def by_word(self) -> Built:
        """The positions in the stream, ordered by their words, and each word's bounds among them."""
        return built(self.key and digest(self.key, "positions"), self._positions)

    def _positions(self) -> Arrays:
        blocks = [slice(*self.bounds[[block.start, block.stop]]) for block in blocks_of(self.bounds)]
        sizes = np.zeros(len(self.words), np.int64)
        np.add.at(sizes, self.stream, 1)
        bounds = bounds_of(sizes)
        filled = bounds[:-1].copy()
        order = np.empty(len(self.stream), np.min_scalar_type(len(self.stream)))
        for block in tracked(msg("Building the index"), blocks):
            places = stable_order(self.stream[block].astype(np.int64)) + block.start
            words, sizes = runs_of(self.stream[places])
            order[ranges(filled[words], sizes)] = places
            filled[words] += sizes
        return [order, bounds]


class DocumentWords:
    """The words of some documents. Each has an owner, its document's place among them. Last passages come first."""

    def __init__(self, tokens: Tokens, docs: Sequence[int] | Ints) -> None:
        self._tokens = tokens
        stops = tokens.doc_bounds[1:].take(docs)
        counts = stops - tokens.doc_bounds.take(docs)
        passages = -ranges(1 - stops, counts)
        starts, ends = tokens.bounds[passages], tokens.bounds[passages + 1]
        parts = [tokens.stream[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        self.words = np.concatenate([tokens.stream[:0], *parts])
        self._sizes = ends - starts
        self._passages = passages
        self._owners = np.arange(len(docs)).repeat(counts)

    def within(self, fields: Sequence[str]) -> tuple[Ints, Ints]:
        """The words in these fields, and their owners."""
        kept = self._tokens.passages_in(fields, self._passages)
        return self.words[kept.repeat(self._sizes)].astype(np.int64), self._owners.repeat(self._sizes * kept)

    def matches(self, fields: Sequence[str], wanted: Flags) -> dict[int, dict[int, str]]:
        """For each document, those of `words` that are wanted and in these fields, each with its first field."""
        tokens = self._tokens
        places = np.flatnonzero(wanted & tokens.passages_in(fields, self._passages).repeat(self._sizes))
        passages = self._passages[segment_of(bounds_of(self._sizes), places)]
        columns = (tokens.doc[passages].tolist(), self.words[places].tolist(), tokens.field[passages].tolist())
        found: dict[int, dict[int, str]] = defaultdict(dict)
        for doc, word, field in zip(*columns, strict=True):
            found[doc][word] = tokens.fields[field]
        return found


def packed(words: Iterable[str]) -> NDArray[np.uint8]:
    return np.frombuffer(" ".join([*words, ""]).encode(), np.uint8)


def unpacked(words: NDArray[np.uint8]) -> list[str]:
    return words.tobytes().decode().split(" ")[:-1]


def _tokenised(passages: Iterable[tuple[int, int, str]], characters: bool) -> Arrays:
    texts = []
    docs = []
    fields = []
    for doc, field, text in passages:
        texts.append(text)
        docs.append(doc)
        fields.append(field)
    ends = bounds_of(np.fromiter(map(len, texts), np.int64, len(texts)))
    blocks = [texts[block] for block in blocks_of(ends, _BLOCK_CHARACTERS)]
    return [np.array(docs, np.int32), np.array(fields, np.int32), *_numbered(blocks, characters)]


def _numbered(blocks: list[list[str]], characters: bool) -> Arrays:
    """The distinct words, each word of the texts as a position among them, and the texts' bounds.

    Each block first numbers its own words. Their lists are merged now and then, so few words stay in memory as text.
    """
    import pyarrow as pa
    from pyarrow import compute

    encoded = ([(text if text.isascii() else folded(text, characters)).encode() for text in block] for block in blocks)
    numbers = bytearray()  # it grows without being copied
    vocabulary = pa.nulls(0, pa.string())
    waiting = []
    sizes = []
    for words, counts in tracked(msg("Splitting the text into words"), ordered_map(_split, encoded), len(blocks)):
        waiting.append(words)
        sizes.append(counts)
        own = [words.dictionary for words in waiting]
        if len(sizes) == len(blocks) or sum(map(len, own)) > 4 * len(vocabulary):
            merged = pa.concat_arrays([vocabulary, *map(compute.ascii_rtrim_whitespace, own)]).dictionary_encode()
            renumbered = np.split(_indices(merged), np.cumsum([len(vocabulary), *map(len, own)]))[1:-1]
            for new, block in zip(renumbered, waiting, strict=True):
                numbers += new.take(_indices(block)).data
            vocabulary = merged.dictionary
            waiting = []
    pa.default_memory_pool().release_unused()
    return [packed(vocabulary.to_pylist()), np.frombuffer(numbers, np.int32), bounds_of(np.concatenate(sizes))]


def _indices(encoded: Any) -> NDArray[np.int32]:
    """Arrow's own conversion imports pandas, where it is installed."""
    return np.frombuffer(encoded.indices.buffers()[1] or b"", np.int32, len(encoded))


def _split(texts: list[bytes]) -> tuple[Any, Ints]:
    """The words of some texts as Arrow's dictionary array, and how many each text has.

    Each word keeps the spaces after it, so that the text is not copied. No word becomes a Python object.
    """
    import pyarrow as pa

    # A bytearray is translated twice as fast as bytes are.
    data = np.frombuffer(bytearray(b" ").join([b"", *texts, b"end"]).translate(ASCII_FOLDING), np.uint8)
    letter = data != 32
    starts = np.flatnonzero(letter[1:] > letter[:-1])
    buffers = [None, *map(pa.py_buffer, (starts.astype(np.int32), data[1:]))]
    words = pa.Array.from_buffers(pa.string(), len(starts) - 1, buffers)
    bounds = bounds_of(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    return words.dictionary_encode(), np.diff(np.searchsorted(starts, bounds))
