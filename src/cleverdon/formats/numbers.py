"""Converting text to float64. A cell that is not a number becomes NaN, which the caller reports."""

from __future__ import annotations

import math
import re
import sys
from contextlib import suppress

import numpy as np

from cleverdon.core.segments import Floats
from cleverdon.core.strings import SLACK, Strings

_PLAIN = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?)", re.I | re.A)
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?"),
}
_FIXED_POINT = re.compile(r"\d+(?:\.(\d+))?", re.A)
# For each size from 0 to 8, a mask of that many bytes at the end of a 64-bit word.
_LAST_BYTES = np.array([2**64 - (1 << 64 - 8 * size) for size in range(9)], np.uint64)
# In 1,234 and 1.234, the mark may be a decimal point or a thousands separator.
_AMBIGUOUS_MARK = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_SPACED_THOUSANDS = r"(?<=\d)[ \u00a0\u202f'](?=\d{3}(?!\d))"

# The answers to a question, or to an item of a checklist.
YES_NO = {
    **dict.fromkeys("yes y true ✓ ✔ √ 是 有 支持 да есть истина".split(), "yes"),
    **dict.fromkeys("no n false × ✕ ✗ ✘ 否 无 没有 不支持 нет ложь".split(), "no"),
}

# Arrow parses five times faster than numpy, but takes as long to import as numpy needs for a megabyte.
_ARROW_BYTES = 2_000_000


def is_number(text: str) -> bool:
    """Return whether a cell holds a number, in any of the ways that people write one."""
    return bool(text) and not all(math.isnan(_parse(_normalised(text), mark)) for mark in ".,")


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def may_be_thousands(text: str) -> bool:
    return bool(_AMBIGUOUS_MARK.fullmatch(text))


def plain_numbers(cells: Strings) -> Floats:
    """Parse numbers as programs write them, with correct rounding."""
    if (numbers := _fixed_point(cells)) is not None:
        return numbers
    with suppress(ValueError):
        if len(cells) > 1000 and (len(cells.data) > _ARROW_BYTES or "pyarrow" in sys.modules):
            return _parse_with_arrow(cells)
        # numpy follows Python in reading 1_0 as ten.
        if cells.longest() <= SLACK and not ((fixed := cells.fixed()).view(np.uint8) == ord("_")).any():
            with np.errstate(over="ignore"):
                return fixed.astype(np.float64)
    return np.array([float(text) if _PLAIN.fullmatch(text) else np.nan for text in cells.tolist()])


def comma_numbers(cells: Strings, comma_is_usual: bool) -> Floats | None:
    """Parse a column whose only peculiarity is decimal commas, faster than `typed_numbers`; else return None."""
    unambiguous = (text for text in cells[:100].tolist() if comma_is_usual or not _AMBIGUOUS_MARK.fullmatch(text))
    if not any("," in text for text in unambiguous) or cells.longest() > SLACK:
        return None
    text = cells.fixed().view(np.uint8)
    if (text == ord(".")).any():
        return None
    text[text == ord(",")] = ord(".")
    start = np.arange(0, len(text), len(text) // len(cells))
    numbers = plain_numbers(Strings(np.concatenate((text, np.zeros(SLACK, np.uint8))), start, cells.size))
    return None if np.isnan(numbers).any() else numbers


def typed_numbers(cells: Strings, comma_is_usual: bool) -> Floats:
    """Parse numbers as people and spreadsheets write them: decimal commas, thousands separators, percentages.

    The column as a whole must show which mark is the decimal one. `1,234` alone does not, and stays NaN,
    unless `comma_is_usual` (the table is separated by semicolons).
    """
    texts = [_normalised(text) for text in cells.tolist()]
    unambiguous = (text for text in texts if not _AMBIGUOUS_MARK.fullmatch(text) and is_number(text))
    mark = next((_decimal_mark(text) for text in unambiguous if "," in text or "." in text), "")
    if not mark and not any("," in text for text in texts):
        mark = "."
    elif not mark and comma_is_usual and not any("." in text for text in texts):
        mark = ","
    if not mark:
        return np.array([np.nan if "," in text else _parse(text, ".") for text in texts])
    # Among decimal commas, 1.234 may be a thousands separator or a mistake.
    return np.array(
        [np.nan if mark == "," and "." in t and _AMBIGUOUS_MARK.fullmatch(t) else _parse(t, mark) for t in texts]
    )


def _normalised(text: str) -> str:
    if text.isascii() and " " not in text and "'" not in text:
        return text
    import unicodedata

    text = unicodedata.normalize("NFKC", text).replace("−", "-").removeprefix("'")
    return re.sub(_SPACED_THOUSANDS, "", text).replace(" %", "%").strip()


def _decimal_mark(text: str) -> str:
    return "." if np.isnan(_parse(text, ",")) else ","


def _parse(text: str, mark: str) -> float:
    if text.endswith("%") and not text.endswith("%%"):
        return _parse(text[:-1], mark) / 100
    other = "," if mark == "." else "."
    if other in text:
        if not _GROUPED[mark].fullmatch(text):
            return np.nan
        text = text.replace(other, "")
    text = text.replace(",", ".")
    return float(text) if _PLAIN.fullmatch(text) else np.nan


def _fixed_point(cells: Strings) -> Floats | None:
    """Parse unsigned numbers of up to eight digits with equally many decimals. Return None for any other column.

    The digits of each cell are converted together, within one 64-bit word. Dividing that exact integer by an
    exact power of ten rounds correctly.
    """
    first = _FIXED_POINT.fullmatch(cells.text(0)) if len(cells) else None
    if first is None:
        return None
    decimals = len(first[1] or "")
    size = cells.size - 1 if decimals else cells.size
    if size.min() <= decimals or (longest := int(size.max())) > 8:
        return None
    u = np.uint64
    digits = cells.last_word()
    if decimals:
        # Remove the point by shifting the digits before it. A cell of nine bytes gets its first digit back.
        point = 8 * (7 - decimals)
        if (digits.view(np.uint8)[point // 8 :: 8] != ord(".")).any():
            return None
        whole = digits & u((1 << point) - 1)
        whole <<= u(8)
        digits &= u(2**64 - (256 << point))
        digits |= whole
        if longest == 8:
            digits |= cells.data.take(cells.start)
    digits ^= u(0x3030303030303030)  # from the characters "0" to "9" to their values
    digits &= _LAST_BYTES.take(size)
    if digits.view(np.uint8).max() > 9:
        return None
    # Combine neighbours into numbers of two digits, then four, then eight, until the last holds the whole number.
    for factor, bits, mask in ((10, 8, 0x00FF00FF00FF00FF), (100, 16, 0x0000FFFF0000FFFF), (10000, 32, 0)):
        digits *= u((factor << bits) + 1)
        if longest <= bits // 4:
            break
        digits >>= u(bits)
        digits &= u(mask)
    digits >>= u(64 - bits)
    return digits.view(np.int64) / 10.0**decimals if decimals else digits.view(np.int64).astype(np.float64)


def _parse_with_arrow(cells: Strings) -> Floats:
    """Parse with Arrow without copying: the gaps between the cells are passed as null strings."""
    import pyarrow as pa

    offsets = np.empty(2 * len(cells), np.int64)
    offsets[::2] = cells.start
    np.add(cells.start, cells.size, out=offsets[1::2])
    if (offsets[2::2] < offsets[1:-1:2]).any():
        return _parse_with_arrow(cells.compact())
    buffers = [pa.py_buffer(b"\x55" * (len(cells) // 4 + 1)), pa.py_buffer(offsets), pa.py_buffer(cells.data)]
    numbers = pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers).cast(pa.float64())
    return np.frombuffer(numbers.buffers()[1], np.float64, len(offsets) - 1)[::2].copy()
