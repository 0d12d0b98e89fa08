"""Register the magic. Everything heavy is imported when it first runs."""

import re
from typing import Any

from IPython.core.magic import needs_local_scope, no_var_expand

from .. import reruns
from .completion import register_completion


class _Magic:
    """An object and not a function, so that its help is written only when it is asked for."""

    __name__ = "kfold"

    def __init__(self, shell: Any) -> None:
        self._shell = shell

    @property
    def __doc__(self) -> str:  # type: ignore[override]
        from .help import help_text

        return help_text()

    def __call__(
        self, line: str, cell: str | None = None, local_ns: dict[str, Any] | None = None
    ) -> None:
        __tracebackhide__ = True
        from ...engine.outcome import without_own_frames
        from .command import run_command

        shell = self._shell
        try:
            run_command(shell, line, cell or "", shell.user_ns if local_ns is None else local_ns)
        except Exception as error:
            # An error in the user's code should start at their line. Ours keep their frames.
            error.with_traceback(without_own_frames(error.__traceback__) or error.__traceback__)
            raise


def register(shell: Any) -> None:
    magic = needs_local_scope(no_var_expand(_Magic(shell)))
    shell.register_magic_function(magic, "line_cell", "kfold")
    if _mend_empty_cell not in shell.input_transformers_cleanup:
        shell.input_transformers_cleanup.append(_mend_empty_cell)
        register_completion(shell)
    reruns.watch(shell)


def _mend_empty_cell(lines: list[str]) -> list[str]:
    """IPython rejects a cell magic without a body before the magic can see it."""
    empty = lines and re.match(r"%%kfold(\s|$)", lines[0]) and not "".join(lines[1:]).strip()
    return [lines[0][1:]] if empty else lines
