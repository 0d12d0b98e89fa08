"""Tell prose from categories and identifiers, also where it has no spaces."""

import re

import numpy as np

from ..common.types import Array
from .notation import spread_sample

# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_LETTER = re.compile(r"[^\W\d_]")
_EMAIL_OR_HASH = re.compile(r"\S+@\S+|[\da-fA-F-]*\d[\da-fA-F-]*")
_CHARACTERS_IN_A_WORD = 2.5  # In those scripts.
_LONGEST_NAME = 14


def measure_text(levels: Array) -> tuple[float, tuple[int, int] | None]:
    """The usual length in words, and the sizes of n-gram to use if spaces do not part those."""
    sample = spread_sample(levels, 1000).tolist()
    joined = "".join(sample)
    words, size = joined.count(" ") / len(sample) + 1, len(joined) / len(sample)
    unspaced = 0 if joined.isascii() else len(_UNSPACED.findall(joined))
    if unspaced and unspaced > 0.3 * len(_LETTER.findall(joined)):
        return (1.0 if _are_codes(sample) else size / _CHARACTERS_IN_A_WORD), (1, 2)
    if words < 1.5 and size > _LONGEST_NAME and not _are_codes(sample):
        return 2.0, (2, 3)  # Such as web addresses, molecules or DNA.
    return words, None


def _are_codes(sample: list[str]) -> bool:
    """Numbered on a few patterns, or random letters and digits of one length."""
    patterns = {re.sub(r"\d+", "0", text) for text in sample}
    numbered = sum("0" in pattern for pattern in patterns) > len(patterns) / 2
    if numbered and len(patterns) <= len(sample) / 10:
        return True
    one_length = np.bincount([len(text) for text in sample]).max() > 0.9 * len(sample)
    if numbered and one_length and "".join(sample).isascii():
        return True
    return sum(bool(_EMAIL_OR_HASH.fullmatch(text)) for text in sample) > 0.9 * len(sample)
