"""The error for bad input."""

from collections.abc import Iterable
from difflib import get_close_matches

from .words import listing, show


class InputError(ValueError):
    """A bad argument. The message gives the value, the cause and the remedy."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback through our own frames.
        return [f"\x1b[31mInputError\x1b[0m: {self}"]


def suggest(name: object, choices: Iterable[object], plural: str) -> str:
    """A sentence that offers the nearest of `choices`, or else lists them."""
    known = {str(choice).strip().lower(): choice for choice in choices}
    if near := get_close_matches(str(name).strip().lower(), known, n=1):
        return f"Did you mean {show(known[near[0]])}?"
    return f"The {plural} are {listing(map(show, known.values()), 16)}." if known else ""
