"""What the front end and the interpreter allow, and where code is installed."""

import os
import site
import sys
import sysconfig
from functools import cache

# Colab cannot update widgets from a thread, and Pyodide has no threads.
HAS_THREADS = "google.colab" not in sys.modules and sys.platform != "emscripten"


def is_installed(file: object) -> bool:
    """Whether a module's file belongs to Python or to an installed package."""
    return isinstance(file, str) and file.startswith(_installed_folders())


@cache
def _installed_folders() -> tuple[str, ...]:
    paths = sysconfig.get_paths()
    standard = (paths[name] for name in ("stdlib", "platstdlib", "purelib", "platlib"))
    folders = (*standard, *site.getsitepackages(), site.getusersitepackages())
    # Homebrew's prefix is a link, and modules load from its target.
    return (*folders, *map(os.path.realpath, folders))
