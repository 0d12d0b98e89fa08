"""Tab completion on the magic's line."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

from IPython.core import completer

from ...common.errors import InputError
from .flags import READS, all_flags, split

_LINE = re.compile(r"""\s*%%?kfold\s+((?:(?:"[^"]*"|'[^']*'|[^\s"'])+\s+)*)(["'][^"']*|\S*)$""")


_SWITCHES = ("static", "quiet", "help")


def register_completion(shell: Any) -> None:
    if not hasattr(completer, "context_matcher"):  # IPython 7
        return

    @completer.context_matcher(identifier="kfold_jupyter")  # type: ignore[untyped-decorator]
    def match(context: Any) -> dict[str, Any]:
        fragment, texts = completions(context.text_until_cursor, shell.user_ns)
        found = [completer.SimpleCompletion(text, type="param") for text in texts]
        return {"completions": found, "matched_fragment": fragment, "suppress": bool(found)}

    shell.Completer.custom_matchers.append(match)


def completions(line: str, namespace: Mapping[str, Any]) -> tuple[str, list[str]]:
    """The text that is being typed at the end of `line`, and what it may become."""
    if not (found := _LINE.match(line)):
        return "", []
    before, typed = found.groups()
    if typed.startswith("-") and "=" in typed:
        name, _, typed = typed.partition("=")
        before += f" {name}"
    elif typed.startswith("-"):
        return typed, sorted(flag for flag in all_flags() if flag.startswith(typed))
    try:
        choices = _choices(split(before), namespace)
    except InputError:
        return "", []
    if typed[:1] in ("'", '"'):
        return typed, [f"{typed[0]}{c}{typed[0]}" for c in choices if c.startswith(typed[1:])]
    typed = typed.rpartition(",")[2]
    return typed, [shlex.quote(choice) for choice in choices if choice.startswith(typed)]


def _choices(words: list[str], namespace: Mapping[str, Any]) -> list[str]:
    from ...examples import TARGETS, load_example
    from ...metrics.named import METRICS
    from ...models.catalog import CATALOG
    from .arguments import frames_in, variable

    names, option = _position(words)
    if not (names or option):
        return list(dict.fromkeys([*frames_in(namespace), *TARGETS]))
    if names and (READS.get(option, "").startswith("column") or (len(names) == 1 and not option)):
        example = names[0] in TARGETS and names[0] not in namespace
        table = load_example(names[0]) if example else variable(names[0], namespace, None)
        return [str(name) for name in getattr(table, "columns", [])]
    tasks = ["classification", "regression"]
    return {"metric": list(METRICS), "model": list(CATALOG), "task": tasks}.get(option, [])


def _position(words: list[str]) -> tuple[list[str], str]:
    """DATA and TARGET as far as they are there, and the option whose value comes next."""
    names, option, flags = list[str](), "", all_flags()
    for word in words:
        if word.startswith("-"):
            takes_none = (
                "=" in word
                or flags.get(word) in _SWITCHES
                or READS.get(flags.get(word, "")) in ("switch", "mode")
            )
            option = "" if takes_none else flags.get(word, "")
        elif not option:
            names.append(word)
        elif len(names) < 2:  # Until both are there, a flag takes one word.
            option = ""
    return names, option
