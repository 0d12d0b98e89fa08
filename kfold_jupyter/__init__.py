"""Cross-validation in a notebook: the ``%%kfold`` magic, a live panel and one evaluator."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api.evaluate import evaluate
    from .api.result import Result
    from .common.errors import InputError
    from .examples import load_example
    from .models.grid import grid
    from .notebook.panel.panel import Panel, panel

__version__ = "0.1.0"
__all__ = ["InputError", "Panel", "Result", "evaluate", "grid", "load_example", "panel"]

# Loaded on first use, so that %load_ext is quick and workers never import the widgets.
_HOMES = {
    "InputError": ".common.errors",
    "Panel": ".notebook.panel.panel",
    "Result": ".api.result",
    "evaluate": ".api.evaluate",
    "grid": ".models.grid",
    "load_example": ".examples",
    "panel": ".notebook.panel.panel",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return sorted(__all__)


def load_ipython_extension(shell: Any) -> None:
    """Register ``%kfold`` and ``%%kfold``. IPython calls this for ``%load_ext``."""
    from .notebook.magic.extension import register

    register(shell)
