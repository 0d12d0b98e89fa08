"""The magic and the panel, from a change to the updated widget."""

import io
import statistics
import time
from contextlib import redirect_stdout
from functools import partial

from threadpoolctl import threadpool_limits

import kfold_jupyter as kj
from kfold_jupyter.notebook.panel.screen import Screen

from ..data import rdata
from ..panels import control, live_panels, open_tab, the_panel
from ..shell import MAIN_JOB, fresh_shell
from . import workloads
from .timing import race, row, seconds, span, table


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
    taken = seconds(partial(open_tab, panel, place))
    open_tab(panel, 0)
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
    control(panel, "Run").click()
    time.sleep(3)
    taken = seconds(lambda: (control(panel, "Stop").click(), panel._session.wait()))
    print(f"Stop ended the fits of a large forest in {span(taken)}.")


PASTED = """\
from sklearn.model_selection import train_test_split
a, b, y_a, y_b = train_test_split(digits.drop(columns="target"), digits.target)
scaler = StandardScaler().fit(a)
model = LogisticRegression().fit(scaler.transform(a), y_a)
print(accuracy_score(y_b, model.predict(scaler.transform(b))))"""


def readme_and_pasted_cells(shell):
    for earlier in live_panels():
        earlier.close()
    shell.run(MAIN_JOB)
    time.sleep(3)  # As a reader would, while the workers start.
    with redirect_stdout(io.StringIO()):  # A plain shell prints each update of the saved copy.
        k = latency(the_panel(), "k", [6, 7, 4, 8, 3])[1]
    print(f"\nA new k for the README's cell, from 3 to 8, takes {span(k)}.")
    shell.run("digits = kj.load_example('digits')")
    alone = PASTED.replace("digits.target)", "digits.target, test_size=0.1)")

    def loop():
        with threadpool_limits(1):  # On data this small, BLAS's threads only slow it down.
            for _ in range(10):
                shell.run(alone)

    times = race(
        {
            "loop": loop,
            "magic": partial(shell.run, f"%%kfold digits target\n{PASTED}"),
        }
    )
    print(f"A pasted cell takes {span(times['magic'])}; ten runs of it take {span(times['loop'])}.")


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
        readme_and_pasted_cells(shell)
        drawing_share(shell)
        stop_seconds(*tables["large"])
