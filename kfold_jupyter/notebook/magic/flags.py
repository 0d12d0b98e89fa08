"""The magic's line: from text to arguments, and back."""

import argparse
import keyword
import re
import shlex
from dataclasses import fields
from typing import Any, NoReturn

from ...common.errors import InputError, suggest
from ...problem.options import Options

READS = {option.name: option.metadata["reads"] for option in fields(Options)}
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+""")
_METAVARS = {
    "column": "COLUMN",
    "columns": "COLUMN",
    "column list": "COLUMN",
    "metrics": "NAME",
    "variable": "VARIABLE",
}
_ABOUT = """\
Cross-validate the models in this cell, and show the result with live controls.

DATA is a variable. TARGET is one of its columns (quoted if it has spaces), or a variable.

A cell of models: each expression that gives a model is a candidate.

    %%kfold penguins species -k 5 --metric f1
    make_pipeline(StandardScaler(), LogisticRegression())
    RandomForestClassifier()

A cell of training code: a body that reads X_test runs once per fold, with X_train, y_train
and X_test bound. Its y_pred, or else its last expression, is the prediction.

    %%kfold cars mpg
    LinearRegression().fit(X_train, y_train).predict(X_test)

No body: `%kfold penguins species` tries the catalog's models, and a bare `%kfold` also lets
you pick the data.
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See %%kfold? for the flags.")


def flag(option: str) -> str:
    return f"-{option}" if len(option) == 1 else f"--{option.replace('_', '-')}"


def parser(lists: bool = True) -> argparse.ArgumentParser:
    """`lists` lets a flag take several words, which is safe once DATA and TARGET have passed."""
    found = _Parser(
        prog="%%kfold",
        usage="%%%%kfold DATA TARGET [options]",
        description=_ABOUT,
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
            settings["metavar"] = "auto"
        elif reads in ("metrics", "columns", "column list"):
            settings |= many
        found.add_argument(*spellings, dest=name, help=option.metadata["summary"], **settings)
    add = found.add_argument
    add("--no-prepare", dest="prepare", action="store_const", const="false", help="pass raw data")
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
            advice = suggest(word.partition("=")[0], all_flags(), "flags")
            raise InputError(f"There is no flag {word}. {advice}")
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


def split(line: str) -> list[str]:
    words = []
    for text in _WORD.findall(line):
        if text.startswith("#"):
            break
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
