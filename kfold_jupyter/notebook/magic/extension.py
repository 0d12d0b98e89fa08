"""Register the magic. Everything heavy is imported when it first runs."""

import re
from typing import Any

from IPython.core.magic import needs_local_scope, no_var_expand

from .. import reruns
from .completion import register_completion
from .flags import parser


def register(shell: Any) -> None:
    @needs_local_scope  # type: ignore[untyped-decorator]
    @no_var_expand  # type: ignore[untyped-decorator]
    def kfold(line: str, cell: str | None = None, local_ns: dict[str, Any] | None = None) -> None:
        __tracebackhide__ = True
        from ...engine.outcome import without_own_frames
        from .command import run_command

        try:
            run_command(shell, line, cell or "", shell.user_ns if local_ns is None else local_ns)
        except Exception as error:
            # An error in the user's code should start at their line. Ours keep their frames.
            error.with_traceback(without_own_frames(error.__traceback__) or error.__traceback__)
            raise

    kfold.__doc__ = parser().format_help()
    shell.register_magic_function(kfold, "line_cell", "kfold")
    if _mend_empty_cell not in shell.input_transformers_cleanup:
        shell.input_transformers_cleanup.append(_mend_empty_cell)
        register_completion(shell)
    reruns.watch(shell)


def _mend_empty_cell(lines: list[str]) -> list[str]:
    """IPython rejects a cell magic without a body before the magic can see it."""
    empty = lines and re.match(r"%%kfold(\s|$)", lines[0]) and not "".join(lines[1:]).strip()
    return [lines[0][1:]] if empty else lines
