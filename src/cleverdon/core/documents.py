"""Documents and topics, each a set of named fields."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import Any

from cleverdon.core.errors import UsageError, printable, quote
from cleverdon.core.messages import commas, msg, sentences

# Between the values of a field such as descriptors. It prints as a line break; no phrase matches across it.
BREAK = "\x1e\n"
# The field of an export's controlled headings, which its descriptors repeat. No user's field has a space in its name.
HEADINGS = "subject headings"
# The usual names of the field that holds a document's full text.
BODIES = ("text", "fulltext", "body", "content", "contents")
_TITLE_LENGTH = 120


@dataclass(slots=True)  # a frozen one takes three times as long to make
class Document:
    """`fields` holds all of its text. Several values in one field are joined by `BREAK`."""

    id: str
    fields: Mapping[str, str]
    date: str = ""  # as the file gives it
    cites: tuple[str, ...] = ()  # ids of the documents that it cites or is linked to
    front_matter: str = ""  # not searched; `text` has white space in its place

    @property
    def text(self) -> str:
        """The text in which spans count: the full text, or else all fields with a blank line between them."""
        body = next((self.fields[name] for name in BODIES if name in self.fields), None)
        return body or "\n\n".join(text for name, text in self.fields.items() if name != HEADINGS)


@dataclass(frozen=True, slots=True)
class Topic:
    """`title` is the query. Usual further fields are description, narrative, boolean and source."""

    id: str
    fields: Mapping[str, str]

    @property
    def title(self) -> str:
        return self.fields.get("title", "")

    def text(self, fields: Iterable[str] = ("title",)) -> str:
        """The named fields, one a line. A field that the topic lacks adds nothing."""
        return "\n".join(self.fields[name] for name in fields if self.fields.get(name))


@dataclass(frozen=True, eq=False, repr=False)
class Collection:
    """Documents with distinct ids."""

    name: str
    documents: Sequence[Document]
    warnings: Sequence[str] = ()
    citations: Mapping[str, Any] = field(default_factory=dict)  # the bibliographic record of a document, by id

    def __len__(self) -> int:
        return len(self.documents)

    def __iter__(self) -> Iterator[Document]:
        return iter(self.documents)

    def __repr__(self) -> str:
        return f"<Collection {printable(self.name)}: {len(self):,} documents>"

    @cached_property
    def ids(self) -> list[str]:
        return [document.id for document in self.documents]

    @cached_property
    def position(self) -> dict[str, int]:
        return {id: at for at, id in enumerate(self.ids)}

    @cached_property
    def fields(self) -> tuple[str, ...]:
        """The names of the fields, in the order in which they first occur."""
        return field_names(self.documents)

    @cached_property
    def titles(self) -> list[str]:
        """The start of each document's title, or else of its first field."""
        return [(d.fields.get("title") or next(iter(d.fields.values()), ""))[:_TITLE_LENGTH] for d in self.documents]

    @cached_property
    def has_cites(self) -> bool:
        return any(document.cites for document in self.documents)

    @cached_property
    def characters(self) -> int:
        return sum(map(len, chain.from_iterable(document.fields.values() for document in self.documents)))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the content, for caches."""
        return hash_of_texts((d.id, d.date, d.front_matter, d.cites, d.fields) for d in self.documents)


def hash_of_texts(rows: Iterable[Any]) -> str:
    """Rows are strings, or tuples and dicts of them. Text cannot move from one to the next unnoticed."""
    import hashlib
    import marshal

    from cleverdon.core.parallel import ordered_map

    rest = iter(rows)
    # From version 3 on, the bytes would depend on which strings are the same object.
    blocks = (marshal.dumps(block, 2) for block in iter(lambda: list(islice(rest, 500)), []))
    return hashlib.sha256(b"".join(ordered_map(lambda block: hashlib.sha256(block).digest(), blocks))).hexdigest()


def field_names(records: Iterable[Document | Topic]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for record in records for name in record.fields))


def require_fields(wanted: Iterable[str], present: Sequence[str], noun: str) -> None:
    lack = msg("no topic has a field {name}.") if noun == "topic" else msg("no document has a field {name}.")
    for name in wanted:
        if name not in present:
            raise UsageError(
                sentences(msg(lack, name=quote(name)), msg("The fields are {fields}.", fields=commas(present[:30])))
            )
