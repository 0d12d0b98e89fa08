"""Phrases that messages and reports share."""

import math
import re
from collections.abc import Iterable

import numpy as np


def show(value: object, limit: int = 70) -> str:
    """A value as the user would type it, on one short line."""
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    return shorten(repr(value) if isinstance(value, str) else " ".join(repr(value).split()), limit)


def shorten(text: str, limit: int, head: int | None = None) -> str:
    """Cut the middle, since names that belong together mostly differ at the end."""
    if len(text) <= limit:
        return text
    head = (limit - 1) // 2 if head is None else head
    return f"{text[:head]}…{text[len(text) + head + 1 - limit :]}"


def shorten_each(texts: Iterable[object], limit: int) -> list[str]:
    """Short labels that are as distinct as the texts: the cut moves, or else the limit gives."""
    whole = [str(text) for text in texts]
    for room in range(limit, 4 * limit, 4):
        heads = sorted(range(room), key=lambda head: abs(head - (room - 1) // 2))
        for head in heads:
            short = [shorten(text, room, head) for text in whole]
            if len(set(short)) == len(set(whole)):
                return short
    return whole


def natural_key(text: str) -> list[tuple[float, str]]:
    """Sorts "class 9" before "class 10"."""
    parts = re.findall(r"(^-?\d+\.?\d*|\d+)|(\D+)", text.casefold())
    return [(float(number) if number else math.inf, word) for number, word in parts]


def listing(items: Iterable[object], limit: int = 5, joiner: str = "and") -> str:
    words = [str(item) for item in items]
    if len(words) > limit:
        words[limit - 1 :] = [f"{len(words) - limit + 1:,} more"]
    return f" {joiner} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    if np.isnan(seconds):
        return "–"
    if seconds < 0.001:
        return "<1 ms"
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def one_line(name: object) -> str:
    """For the magic's line. A spreadsheet's header may hold line breaks."""
    return " ".join(str(name).splitlines())


def flag_words(flag: str, values: Iterable[object]) -> list[str]:
    """A value that starts with a dash would be taken for the next flag."""
    texts = [one_line(value) for value in values]
    if any(text.startswith("-") and not text[1:].isdecimal() for text in texts):
        return [f"{flag}={text}" for text in texts]
    return [flag, *texts]
