"""The look that all plots share."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.ticker import Formatter, MaxNLocator

from ...common.words import shorten, shorten_each
from ..colours import INK, MUTED, PAPER, RULE

FONT_SIZE = 8.5
_NARROW_INCHES = 4.5
REFERENCE_LINE: dict[str, Any] = {"color": MUTED, "linewidth": 1, "linestyle": (0, (4, 3))}
_UNITS = ((1e9, "B"), (1e6, "M"), (1e3, "k"), (1, ""))
_WIDE_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei")


@cache
def _families() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in _WIDE_FONTS if name in installed)]


def plain(colour: str = INK, size: float = FONT_SIZE) -> dict[str, Any]:
    """Text settings under which a user's dollar signs stay dollar signs."""
    return {
        "parse_math": False,
        "usetex": False,
        "color": colour,
        "fontsize": size,
        "fontfamily": _families(),
    }


def is_narrow(ax: Axes) -> bool:
    return bool(ax.figure.bbox.width / ax.figure.dpi < _NARROW_INCHES)


def frame(ax: Axes, x: str = "", y: str = "", grid: Any = "both") -> None:
    ax.set_facecolor(PAPER)
    for spine in ax.spines.values():
        spine.set_visible(False)
    ax.tick_params(length=0, labelsize=FONT_SIZE, labelcolor=MUTED)
    ax.grid(False)
    if grid:
        ax.grid(True, axis=grid, color=RULE, linewidth=0.7, linestyle="-")
    ax.set_axisbelow(True)
    ax.set_xlabel(shorten(x, 110), **plain(MUTED))
    ax.set_ylabel(shorten(y, 40), **plain(MUTED))


class _Ticks(Formatter):
    """The same decimals on every tick, no offset, and k, M or B for large numbers."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:.6g}"

    def format_ticks(self, values: list[float]) -> list[str]:
        step = abs(values[1] - values[0]) if len(values) > 1 else 1.0
        unit, suffix = next(each for each in _UNITS if step >= 10 * each[0] or each[0] == 1)
        places = max(0, -math.floor(math.log10(step / unit) + 1e-9))
        if places > 6 or step > 1e12:
            return [f"{value:.3g}" for value in values]
        return [f"{value / unit:z,.{places}f}{suffix * bool(value)}" for value in values]


def number_ticks(*axes: Any, most: int = 6) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(_Ticks())


def name_rows(ax: Axes, names: Sequence[Any], limit: int = 34) -> None:
    """One row per name, the first on top."""
    labels = shorten_each(
        (" ".join(str(name).split()) for name in names), min(limit, 18) if is_narrow(ax) else limit
    )
    ax.set_yticks(range(len(names)), labels, **plain())
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)


def title(ax: Axes, text: str, subtitle: str = "") -> None:
    ax.set_title(shorten(text, 90), loc="left", pad=16 if subtitle else 6, **plain(size=9))
    if subtitle:
        settings = {"textcoords": "offset points", **plain(MUTED, 7.5)}
        ax.annotate(shorten(subtitle, 48), (0, 1), (0, 4), xycoords="axes fraction", **settings)


def legend(ax: Axes, handles: Sequence[Any], labels: Sequence[str]) -> None:
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}
    if below := is_narrow(ax):
        place = {"loc": "outside lower center", "ncols": 3, "columnspacing": 1}
    box = (ax.figure if below else ax).legend(
        handles,
        [" "] * len(labels),
        **place,
        frameon=False,
        fontsize=FONT_SIZE,
        handlelength=1.3,
        labelspacing=0.4,
        borderaxespad=0,
    )
    # Set afterwards, since matplotlib skips labels that start with an underscore.
    for text, label in zip(box.get_texts(), shorten_each(labels, 18 if below else 28), strict=True):
        text.set(text=label, **plain())


def bars(ax: Axes, rows: Any, ends: Any, colours: Any) -> None:
    """Each row's interval as a pale bar, with a diamond at its estimate."""
    centres, lows, highs = ends
    ax.hlines(rows, lows, highs, colors=colours, linewidth=9, alpha=0.22, zorder=2)
    ax.scatter(centres, rows, 46, colours, marker="D", edgecolors=PAPER, linewidths=0.9, zorder=5)
