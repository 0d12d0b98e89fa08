"""The look that all plots share."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ...common.words import shorten
from ..colours import INK, MUTED, PAPER, RULE

FONT_SIZE = 8.5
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


def number_ticks(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:z,.10g}"))


def name_rows(ax: Axes, names: Sequence[Any], limit: int = 34) -> None:
    """One row per name, the first on top."""
    labels = [shorten(" ".join(str(name).split()), limit) for name in names]
    ax.set_yticks(range(len(names)), labels, **plain())
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)


def title(ax: Axes, text: str) -> None:
    ax.set_title(shorten(text, 90), loc="left", **plain(size=9))


def legend(ax: Axes, handles: Sequence[Any], labels: Sequence[str]) -> None:
    box = ax.legend(
        handles,
        [" "] * len(labels),
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        frameon=False,
        fontsize=FONT_SIZE,
        handlelength=1.3,
        labelspacing=0.4,
        borderaxespad=0,
    )
    # Set afterwards, since matplotlib skips labels that start with an underscore.
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set(text=shorten(label, 40), **plain())


def bars(ax: Axes, rows: Any, centres: Any, lows: Any, highs: Any, colours: Any) -> None:
    """Each row's interval as a pale bar, with a diamond at its estimate."""
    ax.hlines(rows, lows, highs, colors=colours, linewidth=9, alpha=0.22, zorder=2)
    ax.scatter(centres, rows, 46, colours, marker="D", edgecolors=PAPER, linewidths=0.9, zorder=5)
