"""Sentences and numbers in the reader's language.

The English text is the key into `locales/LANGUAGE.po`. English itself needs no catalogue and no Babel.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, cast

from cleverdon.core.errors import require_choice
from cleverdon.core.locales import catalogue, languages, lookup_in_context, system_language
from cleverdon.core.messages import Abridged, Message, Series, about, commas, joined, msg, sentences
from cleverdon.output.spacing import spaced_as_chinese

if TYPE_CHECKING:
    from cleverdon.measures.registry import Measure


@dataclass(frozen=True)
class Translator:
    """Call it with English text and the values of its `{fields}`. By convention it is named `tr`."""

    lang: str = "en"

    def __call__(self, text: str, /, **fields: object) -> str:
        if isinstance(text, Message) and not fields:
            return self.worded(text)
        if self.lang == "en":
            return text.format(**fields) if fields else text
        text = text and catalogue(self.lang).gettext(text)
        return self._filled(text, fields) if fields else text

    def worded(self, text: str) -> str:
        """A `Message` in this language. Any other text may be the user's own, and stays as it is."""
        if not isinstance(text, Message):
            return text
        if self.lang == "en":
            return str(text)
        if isinstance(text, Abridged):
            return re.sub(text.pattern, "", self.worded(text.whole))
        if isinstance(text, Series):
            between = self(text.template).format(first="", second="")
            pieces = [piece for part in text.parts for piece in ((between, True), self._piece(part))]
            return self._join(pieces[1:])
        if text.plural:
            fields = dict(text.fields)
            return self.plural(text.template, text.plural, cast(int, fields.pop("count")), **fields)
        return self(text.template, **text.fields)

    def plural(self, singular: str, plural: str, count: int, /, **fields: object) -> str:
        """The form of a sentence that suits `count`, which also fills the field `{count}`."""
        if self.lang == "en":
            return (singular if count == 1 else plural).format(count=self.number(count), **fields)
        text = catalogue(self.lang).ngettext(singular, plural, int(count))
        return self._filled(text, {"count": self.number(count), **fields})

    def number(self, value: float, spec: str = ",") -> str:
        """Like `format(value, spec)`, with the language's decimal and thousands separators."""
        return self.figures(format(value, spec))

    def figures(self, text: str) -> str:
        """Numbers already formatted in English, with the language's separators. Not for text that holds names."""
        if self.lang == "en":
            return text
        separators = _separators(self.lang)
        if separators["."] == ",":
            text = text.replace(", ", "; ")  # between the ends of an interval
        return re.sub(r"(?<=\d)[.,](?=\d)", lambda match: separators[match[0]], text)

    def sentences(self, *parts: str) -> str:
        """A paragraph of the parts that are not empty."""
        return self.worded(sentences(*parts))

    def commas(self, items: Iterable[str]) -> str:
        return self.worded(commas(items))

    def clauses(self, *parts: str) -> str:
        """The parts that are not empty, with semicolons between them."""
        return self.worded(joined(msg("{first}; {second}"), filter(None, parts)))

    def measure_name(self, measure: Measure) -> str:
        """Empty in English, where the notation is the name."""
        return lookup_in_context(self.lang, "measure name", measure.name)

    def name_beside(self, label: str, measure: Measure) -> str:
        """The measure's name, unless the user typed a name and not the notation."""
        from cleverdon.measures.registry import plain

        name = self.measure_name(measure)
        typed = re.split("[(@（＠]", label)[0]
        return name if typed.isascii() and re.sub("(值|мера)$", "", plain(name)) != plain(typed) else ""

    def meaning(self, measure: Measure, name: str = "") -> str:
        """What the measure means. After a name and its colon, a Russian sentence starts in lower case."""
        meaning = lookup_in_context(self.lang, "measure meaning", measure.name) or measure.meaning
        return self(about(name, re.sub("^[А-Я]", lambda first: first[0].lower(), meaning))) if name else meaning

    @property
    def html_lang(self) -> str:
        """The language's tag, from the catalogue's header."""
        return "en" if self.lang == "en" else catalogue(self.lang).info().get("language", self.lang).replace("_", "-")

    def _filled(self, template: str, fields: Mapping[str, object]) -> str:
        from string import Formatter

        pieces = []
        for literal, name, spec, conversion in Formatter().parse(template):
            pieces.append((literal, True))
            if name is not None:
                pieces.append(self._piece(repr(fields[name]) if conversion else fields[name], spec or ""))
        return self._join(pieces)

    def _piece(self, value: Any, spec: str = "") -> tuple[str, bool]:
        """The text of a field (see `msg`), and whether the words are ours and not the user's."""
        if isinstance(value, str):
            return format(self.worded(value), spec), isinstance(value, Message)
        return self.number(value, spec) if re.search(r",|\.\d+[fe%]", spec) else format(value, spec), False

    def _join(self, pieces: Iterable[tuple[str, bool]]) -> str:
        return spaced_as_chinese(pieces) if self.lang == "zh" else "".join(text for text, _ in pieces)


ENGLISH = Translator()


def translator(lang: str | None = None) -> Translator:
    """Without `lang`, the locale's language if it has a catalogue, and otherwise English."""
    require_choice("lang", lang, (None, *languages()))
    return Translator(lang or system_language())


@cache
def own_name(lang: str) -> str:
    """What a language calls itself."""
    from babel import Locale

    return (Locale.parse(lang).display_name or lang).capitalize()


@cache
def _separators(lang: str) -> dict[str, str]:
    from babel.numbers import get_decimal_symbol, get_group_symbol

    return {".": get_decimal_symbol(lang), ",": get_group_symbol(lang)}
