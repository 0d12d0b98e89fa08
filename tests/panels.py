"""Drive a panel through its widgets, without a browser."""

import gc
import html
import re

import ipywidgets as w
import pandas as pd

import kfold_jupyter as kj

FOLDS, ERRORS, CHOOSE_K, CODE = 1, 2, 3, 4


def parts(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        if child.layout.display != "none":
            yield from parts(child)


def control(panel, label):
    next(p for p in parts(panel) if getattr(p, "description", "") == "More").value = True
    return next(p for p in parts(panel) if getattr(p, "description", "") == label)


def text_of(panel):
    shown = (p.value for p in parts(panel) if isinstance(p, w.HTML))
    return html.unescape(" ".join(t for t in shown if "kf-unsaved" not in t))


def open_tab(panel, place):
    tabs = next(p for p in parts(panel) if isinstance(p, w.Tab))
    tabs.selected_index = place
    panel.wait()
    return text_of(tabs.children[place])


def live_panels():
    return [each for each in gc.get_objects() if type(each) is kj.Panel and each.comm]


def assert_like(panel, models, *data, **options):
    expected = kj.evaluate(models, *data, cache=False, **options)
    pd.testing.assert_frame_equal(panel.wait().summary, expected.summary)


def labels_of(panel):
    return [getattr(part, "description", "") for part in parts(panel)]


def the_panel():
    (panel,) = live_panels()
    return panel


def code_of(panel):
    """The captions and the text of the Code tab's blocks."""
    open_tab(panel, CODE)
    page = next(p for p in parts(panel) if isinstance(p, w.Tab)).children[CODE].value
    blocks = re.findall(r">([^<>]+)</div>\s*<pre[^>]*>(.*?)</pre>", page, re.S)
    return [tuple(map(html.unescape, block)) for block in blocks]
