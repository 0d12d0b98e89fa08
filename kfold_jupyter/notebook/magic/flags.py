"""The magic's line: from text to arguments, and back."""

import argparse
import keyword
import re
import shlex
from collections.abc import Iterator
from dataclasses import fields
from typing import Any, NoReturn

from ...common.errors import InputError, suggest
from ...problem.options import Options

READS = {option.name: option.metadata["reads"] for option in fields(Options)}
_PIECE = re.compile(r""""[^"]*"|'[^']*'|\s+|\S""")
_EXPRESSION = re.compile(r"[\w.]*[(\[].*[)\]][^\s'\"]*", re.DOTALL)
# What scikit-learn and other tools call our flags.
_SYNONYMS = {
    "-k": ("folds", "fold", "nfolds", "n-folds", "splits", "n-splits", "kfold"),
    "--metric": ("scoring", "score", "scorer", "metrics"),
    "--seed": ("random-state", "random-seed"),
    "--repeats": ("n-repeats",),
    "--weights": ("sample-weight",),
    "--model": ("estimator",),
    "--positive": ("pos-label",),
}
_POSITIONAL = ("target", "y", "label", "data", "x", "df")
_METAVARS = {
    "column": "COLUMN",
    "columns": "COLUMN",
    "column list": "COLUMN",
    "metrics": "NAME",
    "variable": "VARIABLE",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See %%kfold? for the flags.")


def flag(option: str) -> str:
    return f"-{option}" if len(option) == 1 else f"--{option.replace('_', '-')}"


def parser(lists: bool = True, about: str = "") -> argparse.ArgumentParser:
    """`lists` lets a flag take several words, which is safe once DATA and TARGET have passed."""
    found = _Parser(
        prog="%%kfold",
        usage="%%%%kfold DATA TARGET [options]",
        description=about,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        add_help=False,
        allow_abbrev=False,
    )
    many: Any = {"action": "extend", "nargs": "+" if lists else 1}
    found.add_argument("names", nargs="*", help=argparse.SUPPRESS)
    for option in fields(Options):
        name, reads = option.name, option.metadata["reads"]
        spellings = dict.fromkeys([flag(name), f"--{name}"])
        settings: dict[str, Any] = {"metavar": _METAVARS.get(reads, name.upper())}
        if reads == "switch":
            settings = {"action": argparse.BooleanOptionalAction}
        elif reads == "mode":
            settings = (
                {"nargs": "?", "const": "true"}
                if lists
                else {"action": "store_const", "const": "true"}
            )
            settings["metavar"] = "FOLDER" if name == "cache" else "auto"
        elif reads in ("metrics", "columns", "column list"):
            settings |= many
        found.add_argument(*spellings, dest=name, help=option.metadata["summary"], **settings)
    add = found.add_argument
    add("--no-prepare", dest="prepare", action="store_const", const="false", help="pass raw data")
    add("--no-cache", dest="cache", action="store_const", const="false", help="fit everything anew")
    add("--model", "--models", default=[], metavar="NAME", help="add catalog models", **many)
    add("--skip", default=[], metavar="NAME", help="leave out some of the cell's models", **many)
    add(
        "--allow",
        default=[],
        metavar="NAME",
        help="let training code read these as they are",
        **many,
    )
    add("-o", "--output", metavar="NAME", help="store the Result in this variable")
    add("--static", action="store_true", help="show the report without controls")
    add("-q", "--quiet", action="store_true", help="show nothing")
    add("-h", "--help", action="store_true", help="show this help")
    return found


def all_flags() -> dict[str, str]:
    """Each flag, and the argument that it sets."""
    return {text: action.dest for action in parser()._actions for text in action.option_strings}


def parse(line: str) -> argparse.Namespace:
    words = split(line)
    lists = len(words) > 1 and not any(word.startswith("-") for word in words[:2])
    arguments, unknown = parser(lists).parse_known_args(words)
    for word in unknown:
        if word.startswith("-"):
            raise InputError(f"There is no flag {word}. {_advice(word.partition('=')[0])}")
    arguments.names += unknown
    if len(arguments.names) > 2:
        raise InputError(
            f"Expected DATA and TARGET, but got {len(arguments.names)} names: "
            f"{' '.join(arguments.names)!r}. Quote a column that has spaces, and write options "
            "as flags such as -k 5."
        )
    output = arguments.output
    if output is not None and (not output.isidentifier() or keyword.iskeyword(output)):
        raise InputError(f"-o {output!r} is not a variable name. Use one such as -o result.")
    return arguments


def _advice(unknown: str) -> str:
    word = unknown.lstrip("-").lower().replace("_", "-")
    if word in _POSITIONAL:
        return (
            "The table and its target come first and have no flag, as in %%kfold penguins species."
        )
    ours = next((ours for ours, others in _SYNONYMS.items() if word in others), None)
    return f"Here it is {ours}." if ours else suggest(unknown, all_flags(), "flags")


def _texts(line: str) -> Iterator[str]:
    """The line's words as typed. Spaces inside quotes or closed brackets do not part them."""
    pieces, start, depth = [*_PIECE.findall(line), " "], 0, 0
    for end, piece in enumerate(pieces):
        depth += (piece in "([" and any(p in ")]" for p in pieces[end:])) - (
            piece in ")]" and depth > 0
        )
        if piece.isspace() and (not depth or end == len(pieces) - 1):
            yield from ["".join(pieces[start:end])] * (end > start)
            start = end + 1


def split(line: str) -> list[str]:
    words = []
    for text in _texts(line):
        if text.startswith("#"):
            break
        if _EXPRESSION.fullmatch(text):  # Its quotes are Python's.
            words.append(text)
            continue
        lexer = shlex.shlex(text, posix=True)
        lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
        try:
            words += list(lexer)
        except ValueError:
            raise InputError(
                f"The quote in {text} is never closed. Close it, or put the whole name in the "
                "other kind of quotes."
            ) from None
    return words


def commas(words: list[str]) -> list[str]:
    return [part.strip() for word in words for part in word.split(",") if part.strip()]
