"""BibTeX, including what databases write that BibTeX itself would reject."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

from cleverdon.core.extras import require
from cleverdon.core.messages import msg
from cleverdon.formats.citations.export import Entry, Export, TagFormat, from_entries
from cleverdon.formats.citations.roles import ReadOptions
from cleverdon.formats.citations.tagged import dialect_of
from cleverdon.formats.source import Source

_ENTRY = re.compile(r"^[ \t]*@(?!comment|string|preamble)[a-z]+[ \t]*[{(]", re.I | re.M)
# Scopus makes keys from names, commas and all.
_KEY = re.compile(rf"({_ENTRY.pattern})[^\n=]*,(?=\s*[^\s=,]+\s*=)", re.I | re.M)
_RUN_ON = re.compile(r"""[}"][ \t]*\n\s*[\w-]+\s*=\s*[{"\d]""")
_STYLE = re.compile(r"\\(?:emph|text(?:it|bf|sc|rm|sl|superscript|subscript))(?=\{)")
_ARGUMENT = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_ACCENTED = rf"\s*(?:{_ARGUMENT}|\\[ij]\b\s*|\w)"
# LaTeX's parser is slow, so it gets only short pieces, which recur: an accent, a command, a formula, a dash or a quote.
_LATEX = re.compile(
    rf"""(\\(?:[`'"^~=.]{_ACCENTED}|[bcdHkruv]\b{_ACCENTED}|[A-Za-z]+(?:(?:{_ARGUMENT})+|\s*)|.)"""
    r"|\$[^$]{1,80}\$|---?|``|''|~)"
)
_ROLES = {
    name: role
    for role, names in {
        "title": "title",
        "abstract": "abstract",
        "authors": "author",
        "authors2": "editor",
        "year": "year",
        "year2": "date earlyaccessdate",
        "keywords": "keywords keyword author_keywords keywords-plus",
        "doi": "doi",
        "pmid": "pmid pubmed_id pubmed-id",
        "accession": "unique-id",
        "journal": "journal journaltitle",
        "journal2": "booktitle",
        "volume": "volume",
        "issue": "number issue",
        "pages": "pages",
        "pages2": "art_number article-number",
        "issn": "issn isbn",
        "language": "language",
        "publisher": "publisher school institution",
        "url": "url",
        "address": "affiliation affiliations",
        "notes": "note",
        "custom": "annote annotation comment eprint howpublished",
        "kind": "@type",
    }.items()
    for name in names.split()
}


def looks_like(head: str) -> bool:
    return bool(_ENTRY.search(head))


def read(source: Source, options: ReadOptions) -> Export:
    return from_entries(_entries(source), TagFormat("BibTeX", _ROLES, _values, is_open=True), source.origin, options)


def _entries(source: Source) -> Iterator[Entry]:
    parser = require("bibtexparser", "bibtex")
    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)
    text = source.text()
    if (at := text.find("\0")) >= 0:
        cause = msg("there is a NUL byte, so the file is damaged, or is not text. Write it again.")
        raise source.origin.error(cause, text.count("\n", 0, at) + 1)
    library = parser.parse_string(_KEY.sub(r"\1key,", text), parse_stack=[])
    strings: dict[str, str] = {}
    for string in library.strings:
        strings[string.key.lower()] = _expanded(string.value, strings)
    for block in library.blocks:
        entry = block
        # A repeated key or field is reported as a failure, with the entry inside. Scopus writes both.
        while isinstance(entry, parser.model.ParsingFailedBlock):
            entry = entry.ignore_error_block
        between = entry.comment if isinstance(entry, parser.model.ImplicitComment) else ""
        if between and (other := dialect_of(between)):
            cause = msg(
                "the file starts as BibTeX, but here it goes on as {other}. Keep each in a file of its own.",
                other=other.name,
            )
            raise source.origin.error(cause, block.start_line + 1)
        fields = entry.fields if isinstance(entry, parser.model.Entry) else ()
        if entry is None or _ENTRY.search(between) or any(map(_is_damaged, fields)):
            raise source.origin.error(
                msg(
                    "this BibTeX entry cannot be read. Close its braces and quotes, end each field with a comma, or "
                    "export the file again."
                ),
                block.start_line + 1,
            )
        if isinstance(entry, parser.model.Entry):
            pairs = ((field.key.lower(), _expanded(str(field.value), strings)) for field in fields)
            yield [("@type", entry.entry_type), *pairs]


def _is_damaged(field: Any) -> bool:
    """Stray text or a missing comma makes the next field part of a name or of a value."""
    key, value = field.key, str(field.value)
    return "," in key or "\n" in key or ("=" in value and bool(_RUN_ON.search(value)))


def _expanded(value: str, strings: Mapping[str, str]) -> str:
    """A value is text in braces or quotes, a number or the name of a @string; or several of these, joined by #."""
    if "#" not in value:
        return _part(value, strings)
    depth = 0
    is_quoted = False
    cuts = [-1]
    for mark in re.finditer(r'(?<!\\)[{}#"]', value):
        depth += (mark[0] == "{") - (mark[0] == "}")
        is_quoted ^= mark[0] == '"' and not depth
        if mark[0] == "#" and not (depth or is_quoted):
            cuts.append(mark.start())
    return "".join(_part(value[start + 1 : end].strip(), strings) for start, end in pairwise([*cuts, len(value)]))


def _part(text: str, strings: Mapping[str, str]) -> str:
    return text[1:-1] if text[:1] + text[-1:] in ('""', "{}") else strings.get(text.lower(), text)


def _values(role: str, value: str) -> list[str]:
    if role not in ("notes", "custom") and ("  " in value or not value.isprintable()):
        value = " ".join(value.split())
    parts = [value]
    if role.startswith("authors"):
        parts = re.split(r" (?:and|AND) (?![^{}]*\})", value)
    elif role == "keywords" and ";" not in value:
        parts = value.split(",")
    return [text for part in parts if (text := _text(part, role))]


def _text(value: str, role: str) -> str:
    if role in ("doi", "url"):
        value = value.replace("\\", "")
    elif "\\" in value:
        parts = _LATEX.split(_STYLE.sub("", value))
        parts[1::2] = map(_piece, parts[1::2])
        value = "".join(parts)
    value = value.replace("{", "").replace("}", "").strip()
    return value.replace("--", "-") if role == "pages" else value


@lru_cache(1 << 14)
def _piece(latex: str) -> str:
    # Databases leave % and & unescaped, which in LaTeX would start a comment or a column.
    return str(_latex().latex_to_text(re.sub(r"(?<!\\)([%&])", r"\\\1", latex)))


@cache
def _latex() -> Any:
    logging.getLogger("pylatexenc").setLevel(logging.CRITICAL)
    return require("pylatexenc.latex2text", "bibtex").LatexNodes2Text()
