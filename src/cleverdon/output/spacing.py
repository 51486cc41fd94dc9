"""The spaces in a Chinese sentence that is made from a template and its fields."""

import re
from collections.abc import Iterable

_HAN = "[\u4e00-\u9fff]"
_MARKS = "[，。、；：？！（）“”]"


def spaced_as_chinese(pieces: Iterable[tuple[str, bool]]) -> str:
    """Chinese has a space next to a Latin word or a number, but none between its own words or at its punctuation.

    A template cannot know which of these a field will bring. A space stays next to the user's own Chinese names.
    """
    parts: list[str] = []
    last_is_ours = False
    for text, is_ours in pieces:
        if not text:
            continue
        end = parts[-1][-2:] if parts else ""
        if re.fullmatch(f"{_HAN}[A-Za-z0-9]|[A-Za-z0-9]{_HAN}", end[-1:] + text[0]):
            parts.append(" ")
        elif is_ours and text[0] == " " and _touch(end[-1:], text[1:2], last_is_ours):
            text = text[1:]
        elif last_is_ours and end[1:] == " " and _touch(end[0], text[0], is_ours):
            parts[-1] = parts[-1][:-1]
        parts.append(text)
        last_is_ours = is_ours
    return "".join(parts)


def _touch(left: str, right: str, are_ours: bool) -> bool:
    return bool(re.search(_MARKS, left + right) or (are_ours and re.fullmatch(_HAN * 2, left + right)))
