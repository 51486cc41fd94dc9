"""Headings, sentences and tables, and their forms as plain text, Markdown and HTML. Users' text is escaped."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar, cast

from cleverdon.core.classes import light_dataclass
from cleverdon.core.errors import printable
from cleverdon.core.messages import Message
from cleverdon.output.language import ENGLISH, Translator

B = TypeVar("B")

WIDTH = 100
# A word with the spaces after it. Each Chinese character counts as a word, with its punctuation.
_WORD = r"[（“\[]*(?:[\u2e80-\u9fff]|[^ （\u2e80-\u9fff]+|（)[，。；：、）”\]]* *"
_THOUSANDS_SPACE = r"(?<=\d)([\u00a0\u202f])(?=\d{3})"
# An underscore inside a word, as in bm25_base, has no meaning in Markdown and reads better without an escape.
_MARKDOWN = r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-](?!\d)"


@light_dataclass
class Heading:
    """The title of the blocks that follow."""

    text: str


@light_dataclass
class Text:
    """A paragraph."""

    text: str


@light_dataclass
class Facts:
    """Labelled lines, such as the conventions under a table."""

    items: Sequence[tuple[str, str]]


@light_dataclass
class Figure:
    """Numbers already formatted in English. They align as numbers do, and get the separators of the language."""

    text: str


@light_dataclass
class Table:
    """Cells are strings, ints, floats (shown to four decimals), `Figure`s, or None for undefined.

    On a page, a cell may also be `Markup`, such as a link.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def numeric(self) -> list[bool]:
        return [any(not isinstance(row[at], str) for row in self.rows[:100]) for at in range(len(self.header))]


Block = Heading | Text | Facts | Table


def with_interval(
    value: float | None, low: float | None, high: float | None, digits: int = 2, ends: int = 2
) -> Figure | None:
    """An estimate and its interval, if it has one, in one cell. The interval has `ends` decimals."""
    if value is None:
        return None
    return Figure(
        f"{value:.{digits}f}" + ("" if low is None or high is None else f" [{low:.{ends}f}, {high:.{ends}f}]")
    )


def cell_text(cell: object, tr: Translator = ENGLISH) -> str:
    """A cell as text. Numbers get the separators of the language."""
    if isinstance(cell, float):
        # Fallout in a large collection would otherwise read 0.0000.
        return tr.number(cell, ".4f" if abs(cell) >= 0.00005 or cell == 0 else ".1e")
    if isinstance(cell, Figure):
        return tr.figures(cell.text)
    if isinstance(cell, int):
        return tr.number(cell)
    return tr("n/a") if cell is None else str(cell)


def in_language(block: B, tr: Translator) -> B:
    """The block, or a part of a page, with each `Message` in it translated."""

    def cells(row: Sequence[Any]) -> Sequence[Any]:
        return [tr.worded(cell) if isinstance(cell, Message) else cell for cell in row]

    if isinstance(block, Table):
        return replace(block, header=cells(block.header), rows=list(map(cells, block.rows)))
    if isinstance(block, Facts):
        return replace(block, items=[(tr.worded(label), tr.worded(text)) for label, text in block.items])
    text = getattr(block, "text", None)
    return replace(cast(Any, block), text=tr.worded(text)) if isinstance(text, Message) else block


def to_text(blocks: Iterable[Block], width: int = WIDTH, tr: Translator = ENGLISH) -> str:
    return "\n\n".join(_text(in_language(block, tr), width, tr) for block in blocks) + "\n"


def _text(block: Block, width: int, tr: Translator) -> str:
    if isinstance(block, Table):
        rows = [
            [printable_sentence(c) if type(c) is str else cell_text(c, tr) for c in row]
            for row in (block.header, *block.rows)
        ]
        return "\n".join(_aligned(rows, block.numeric(), width, ruled=True))
    if isinstance(block, Facts):
        return "\n".join(
            _aligned([[printable_sentence(c) for c in item] for item in block.items], [False, False], width)
        )
    text = printable_sentence(block.text)
    return f"{text}\n{'=' * display_width(text)}" if isinstance(block, Heading) else "\n".join(wrap(text, width))


def _aligned(rows: list[list[str]], numeric: list[bool], width: int, ruled: bool = False) -> list[str]:
    """Columns padded to one width. A last column of text wraps."""
    columns = list(zip(*rows, strict=True))
    widths = [max(map(len if "".join(column).isascii() else display_width, column)) for column in columns]
    indent = sum(widths[:-1]) + 2 * len(widths) - 2
    if columns and not numeric[-1] and indent + widths[-1] > width:
        widths[-1] = min(widths[-1], max(width - indent, 30))
        columns[-1] = tuple(("\n" + " " * indent).join(wrap(text, widths[-1])) for text in columns[-1])
    padded = [_padded(*column) for column in zip(columns, widths, numeric, strict=True)]
    lines = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
    return [lines[0], "  ".join("-" * size for size in widths), *lines[1:]] if ruled else lines


def _padded(column: tuple[str, ...], width: int, right: bool) -> list[str]:
    pad = str.rjust if right else str.ljust
    return [pad(text, width if text.isascii() else width + len(text) - display_width(text)) for text in column]


def wrap(text: str, width: int) -> list[str]:
    lines = [""]
    for word in re.findall(_WORD, text):
        if lines[-1] and display_width(lines[-1] + word.rstrip()) > width:
            lines.append("")
        lines[-1] += word
    return [line.rstrip() for line in lines]


def display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def markdown_text(text: str) -> str:
    return re.sub(_MARKDOWN, r"\\\g<0>", printable_sentence(text))


def to_markdown(blocks: Iterable[Block], tr: Translator = ENGLISH) -> str:
    return "\n\n".join(_markdown(in_language(block, tr), tr) for block in blocks) + "\n"


def to_html(blocks: Iterable[Block], tr: Translator = ENGLISH) -> str:
    """A fragment, for a notebook or a page."""
    return "\n".join(_html(in_language(block, tr), tr) for block in blocks)


def _markdown(block: Block, tr: Translator) -> str:
    if isinstance(block, Table):

        def line(row: Sequence[object]) -> str:
            return "| " + " | ".join(markdown_text(c) if type(c) is str else cell_text(c, tr) for c in row) + " |"

        rule = "| " + " | ".join("---:" if right else "---" for right in block.numeric()) + " |"
        return "\n".join([line(block.header), rule, *map(line, block.rows)])
    if isinstance(block, Facts):
        return "\n".join(f"- **{markdown_text(label)}** {markdown_text(text)}" for label, text in block.items)
    return ("## " if isinstance(block, Heading) else "") + markdown_text(block.text)


def _html(block: Block, tr: Translator) -> str:
    from html import escape

    from markupsafe import Markup

    if isinstance(block, Table):
        sides = ["right" if right else "left" for right in block.numeric()]

        def line(row: Sequence[object], tag: str = "td") -> str:
            texts = (cell if isinstance(cell, Markup) else escape(cell_text(cell, tr)) for cell in row)
            cells = (f'<{tag} style="text-align:{s}">{text}</{tag}>' for text, s in zip(texts, sides, strict=True))
            return f"<tr>{''.join(cells)}</tr>"

        body = "\n".join(map(line, block.rows))
        return f"<table>\n<thead>{line(block.header, 'th')}</thead>\n<tbody>\n{body}\n</tbody>\n</table>"
    if isinstance(block, Facts):
        items = "".join(f"<li><b>{escape(label)}</b> {escape(text)}</li>" for label, text in block.items)
        return f"<ul>{items}</ul>"
    tag = "h2" if isinstance(block, Heading) else "p"
    return f"<{tag}>{escape(block.text)}</{tag}>"


def printable_sentence(text: str) -> str:
    """Like `printable`, but keeps a no-break space that separates thousands."""
    if text.isprintable():
        return text
    parts = re.split(_THOUSANDS_SPACE, text)
    parts[::2] = map(printable, parts[::2])
    return "".join(parts)
