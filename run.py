"""Set up a virtual environment and open the demo, or run the tests. It works on any platform.

python run.py demo [flags for JupyterLab]
python run.py test [flags for pytest]
python run.py install EXTRA
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).parent
VENV = ROOT / os.environ.get("VENV", ".venv")
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
COMMANDS = {
    "demo": ["jupyterlab", "notebooks/1-quick-start.ipynb"],
    "test": ["pytest", "-n", "2", "-m", "not slow and not browser"],
}


def call(*arguments: str) -> None:
    # The demo's kernel is started as plain `python`.
    path = os.pathsep.join([str(PYTHON.parent.resolve()), os.environ.get("PATH", "")])
    if status := subprocess.call(
        [PYTHON, "-m", *arguments], cwd=ROOT, env=os.environ | {"PATH": path}
    ):
        sys.exit(status)


def install(extra: str) -> None:
    stamp = VENV / f".{extra}"
    if stamp.exists() and stamp.stat().st_mtime >= (ROOT / "pyproject.toml").stat().st_mtime:
        return
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    call("pip", "install", "--quiet", "--prefer-binary", "--editable", f".[{extra}]")
    stamp.touch()


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["install", extra]:
            install(extra)
        case [name, *flags] if name in COMMANDS:
            install("demo" if name == "demo" else "dev")
            call(*COMMANDS[name], *flags)
        case _:
            sys.exit(__doc__)
