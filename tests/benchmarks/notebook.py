"""The magic and the panel, from a change to the updated widget."""

import statistics
import time
from functools import partial

import kfold_jupyter as kj
from kfold_jupyter.notebook.panel.screen import Screen

from ..data import rdata
from ..shell import fresh_shell
from . import workloads
from .timing import row, seconds, span, table


def latency(panel, trait, values):
    """Medians of the time until the callback returns, and until the widgets are set."""
    returned, shown = [], []
    for value in values:
        time.sleep(0.2)
        started = time.perf_counter()
        setattr(panel, trait, value)
        returned.append(time.perf_counter() - started)
        panel.wait()
        shown.append(time.perf_counter() - started)
    return max(returned), statistics.median(shown)


def tab_seconds(panel, place):
    panel.children[-1].selected_index = place
    taken = seconds(panel.wait)
    panel.children[-1].selected_index = 0
    return taken


def drawing_share(shell):
    spent, draw = [], Screen.draw

    def timed(screen, result):
        started = time.perf_counter()
        show = draw(screen, result)
        spent.append(time.perf_counter() - started)
        return show

    Screen.draw = timed
    total = seconds(partial(shell.run, "%kfold credit Status --model forest --repeats 6"))
    Screen.draw = draw
    print(f"\nDrawing took {sum(spent) / total:.0%} of a run of {span(total)}.")


def stop_seconds(frame, target):
    panel = kj.panel("linear", frame, target, k=2)
    panel.models = ["forest"]
    time.sleep(1)
    panel._screen.run.click()
    time.sleep(3)
    taken = seconds(lambda: (panel._screen.stop.click(), panel.wait()))
    print(f"Stop ended the fits of a large forest in {span(taken)}.")


def main():
    large, signal = workloads.mixed(200_000)
    tables = {
        "penguins": (kj.load_example("penguins"), "species"),
        "credit": (rdata("modeldata", "credit_data"), "Status"),
        "large": (large.assign(y=signal > 0), "y"),
    }
    headers = ["`evaluate`", "Magic", "New metric", "New k", "Slowest callback"]
    table("The notebook", "Rows", *headers, "Folds tab", "Errors tab", "Code tab")
    with fresh_shell() as shell:
        kj.evaluate("linear", *tables["penguins"], n_jobs=-1).to_html()
        for name, (frame, target) in tables.items():
            shell.names[name] = frame
            plain = seconds(
                lambda f=frame, t=target: kj.evaluate("linear", f, t, cache=False).summary
            )
            magic = seconds(partial(shell.run, f"%kfold {name} {target} --model linear --no-cache"))
            panel = kj.panel("linear", frame, target)
            metric = latency(panel, "metric", ["f1", "mcc", "roc_auc", "log_loss", "brier"])
            k = latency(panel, "k", [8, 9, 11, 12, 7])
            tabs = [tab_seconds(panel, place) for place in (1, 2, 4)]
            figures = (plain, magic, metric[1], k[1], max(metric[0], k[0]), *tabs)
            row(f"{len(frame):,} ({name})", *map(span, figures))
        drawing_share(shell)
        stop_seconds(*tables["large"])
