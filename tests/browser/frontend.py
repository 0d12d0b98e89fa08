"""A real Jupyter server on loopback, and a notebook page to drive."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress

import nbformat

SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
}


def write_notebook(path, cells):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    code = [nbformat.v4.new_code_cell(cell) for cell in cells]
    nbformat.write(nbformat.v4.new_notebook(cells=code, metadata={"kernelspec": kernel}), path)


class Server:
    def __init__(self, module, folder):
        self.module, self.folder, self.token = module, folder, secrets.token_hex(8)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        package_of = self.folder / ".jupyter"
        for name, values in SETTINGS.items():
            path = package_of / "settings" / f"{name}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))
        folders = {
            "JUPYTER_CONFIG_DIR": package_of,
            "JUPYTER_DATA_DIR": package_of / "data",
            "JUPYTERLAB_SETTINGS_DIR": package_of / "settings",
            "IPYTHONDIR": package_of / "ipython",
        }
        flags = ["--no-browser", f"--port={self.port}"]
        if self.module == "voila":
            flags += ["--Voila.ip=127.0.0.1", f"--token={self.token}"]
        else:
            flags += ["--ip=127.0.0.1", "--allow-root", f"--IdentityProvider.token={self.token}"]
            app = "LabApp" if self.module == "jupyterlab" else "JupyterNotebookApp"
            flags += [f"--{app}.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"]
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        with open(self.folder / "server.log", "w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", self.module, *flags],
                cwd=self.folder,
                env={**os.environ, "PATH": path, **{k: str(v) for k, v in folders.items()}},
                stdout=log,
                stderr=log,
            )
        for _ in range(600):
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return self
            time.sleep(0.1)
        self.process.kill()
        raise RuntimeError((self.folder / "server.log").read_text())

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(60)

    def url(self, path):
        return f"{self.address}/{path}?token={self.token}"

    def api(self, path, method="GET"):
        request = urllib.request.Request(self.url(f"api/{path}"), method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.loads(reply.read() or "null")

    def stop_kernels(self):
        for session in self.api("sessions"):
            self.api(f"sessions/{session['id']}", "DELETE")

    def open(self, page, cells=None, name=None):
        name = name or f"{secrets.token_hex(3)}.ipynb"
        if cells:
            write_notebook(self.folder / name, cells)
        page.goto(self.url(f"lab/workspaces/w{secrets.token_hex(3)}/tree/{name}"))
        return Notebook(page, self.folder / name)


class Notebook:
    def __init__(self, page, path):
        self.page, self.path = page, path
        page.wait_for_function(
            """window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus
               === 'idle'"""
        )
        page.evaluate("window.jupyterapp.shell.collapseLeft()")

    def command(self, name, **arguments):
        self.page.evaluate(
            "([name, args]) => { window.jupyterapp.commands.execute(name, args) }",
            [name, arguments],
        )

    def cell(self, number):
        return self.page.locator(".jp-Notebook .jp-Cell").nth(number)

    def panel(self, number=0):
        return self.page.locator(".kf-live").nth(number)

    def run(self, *numbers):
        for number in numbers:
            self.page.evaluate(
                "n => { window.jupyterapp.shell.currentWidget.content.activeCellIndex = n }", number
            )
            self.command("notebook:run-cell")

    def theme(self, name):
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        self.page.wait_for_selector(
            f'body[data-jp-theme-name="JupyterLab {name}"]', state="attached"
        )
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def reload(self):
        self.page.reload()
        return Notebook(self.page, self.path)

    def saved_text(self):
        """What the file holds of the reports."""
        self.save()
        cells = nbformat.read(self.path, 4).cells
        return "".join(o.get("data", {}).get("text/plain", "") for c in cells for o in c.outputs)

    def save(self):
        self.page.evaluate("window.jupyterapp.shell.currentWidget.context.save()")


def open_tab(panel, title):
    panel.locator(".lm-TabBar-tab", has_text=title).click()


def slide(panel, key):
    """Move the k slider by keyboard."""
    handle = panel.get_by_role("slider").first
    handle.press(key)
    return handle


def expect(locator):
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    return expect(locator)
