"""Stock widgets in the panel's style."""

import html
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import local
from typing import Any

import ipywidgets as w

OnChange = Callable[[str, Any], None]


def with_class(widget: Any, name: str) -> Any:
    widget.add_class(name)
    return widget


def row(*children: Any, **layout: Any) -> Any:
    layout = {"flex_flow": "row wrap", "align_items": "center", **layout}
    return with_class(w.Box(children, layout=layout), "kf-row")


def set_visible(widget: Any, visible: bool) -> None:
    widget.layout.display = None if visible else "none"


def hidden(widget: Any) -> Any:
    set_visible(widget, False)
    return widget


def set_html(widget: Any, text: str) -> None:
    """An empty one takes no room."""
    widget.value = text
    set_visible(widget, bool(text))


def labelled(kind: Any, label: str, width: str = "auto", **settings: Any) -> Any:
    style, layout = {"description_width": "initial"}, {"width": width, "max_width": "260px"}
    return kind(description=label, style=style, layout=layout, **settings)


def dropdown(label: str, **settings: Any) -> Any:
    return labelled(w.Dropdown, label, **settings)


def checkbox(label: str) -> Any:
    if label.count("$") > 1:  # Labels pass through MathJax.
        label = label.replace("$", r"\$")
    if not hasattr(w.Checkbox, "description_allow_html"):  # ipywidgets 7 reads them as HTML.
        label = html.escape(label)
    found = labelled(w.Checkbox, label, indent=False)
    found.layout.max_width = "100%"
    return found


def button(label: str, on_click: Callable[[], None], **settings: Any) -> Any:
    found = w.Button(description=label, layout={"width": "auto", "flex": "none"}, **settings)
    found.on_click(lambda _: on_click())
    return found


def offer(widget: Any, options: Sequence[tuple[str, Any]], value: Any) -> None:
    if list(widget.options) != list(options):
        widget.options = options
    widget.value = value


def fill(box: Any, number: int, make: Callable[[int], Any]) -> list[Any]:
    """Show this many children. They are used again, since a dropped widget is never freed."""
    box.children = [*box.children, *map(make, range(len(box.children), number))]
    for place, child in enumerate(box.children):
        set_visible(child, place < number)
    return list(box.children[:number])


def parts_of(widget: Any) -> Iterator[Any]:
    yield widget
    yield from filter(None, (getattr(widget, name, None) for name in ("layout", "style")))
    for child in getattr(widget, "children", ()):
        yield from parts_of(child)


class Echo:
    """Tells the user's changes from our own. Per thread, so that a click meanwhile counts."""

    def __init__(self) -> None:
        self._state = local()

    def watch(self, widget: Any, changed: Callable[[Any], None], trait: str = "value") -> None:
        def observer(change: Any) -> None:
            if not getattr(self._state, "muted", False):
                changed(change["new"])

        widget.observe(observer, trait)

    @contextmanager
    def muted(self) -> Iterator[None]:
        before, self._state.muted = getattr(self._state, "muted", False), True
        try:
            yield
        finally:
            self._state.muted = before
