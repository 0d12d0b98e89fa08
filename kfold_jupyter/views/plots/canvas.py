"""Figures as compact PNGs, made without pyplot so that any thread may draw."""

import base64
import io
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from ...common.quiet import ignoring
from ..colours import PAPER

WIDTH = 7.5
_HALF_WIDTH = 3.625  # Two fit side by side.
_NARROW_WIDTH = 4.0
_CSS_DPI, _DENSITY = 96, 2
_lock = threading.Lock()  # matplotlib's text caches are shared between threads.


@dataclass(frozen=True)
class Picture:
    png: bytes
    width: int
    height: int
    title: str
    alt: str

    @property
    def address(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"


def render(
    draw: Callable[[Axes], None],
    height: float,
    title: str,
    alt: str,
    quick: bool = False,
    half: bool = False,
    narrow: bool = False,
) -> Picture:
    """`quick` suits plots of named rows. It sets margins by hand, which halves the time."""
    with _lock, ignoring("matplotlib|kfold_jupyter"):  # A glyph may be missing from the font.
        layout: Any = "none" if (quick := quick and not narrow) else "constrained"
        figure = Figure(
            (_HALF_WIDTH if half else _NARROW_WIDTH if narrow else WIDTH, height),
            _CSS_DPI * _DENSITY,
            facecolor=PAPER,
            layout=layout,
        )
        canvas = FigureCanvasAgg(figure)
        ax = figure.add_subplot()
        draw(ax)
        if quick:
            names = max(
                (label.get_window_extent().width for label in ax.get_yticklabels()), default=0
            )
            left = names / figure.bbox.width + 0.02
            ax.set_position((left, 0.46 / height, 0.965 - left, 1 - 0.68 / height))
        canvas.draw()  # type: ignore[no-untyped-call]
        pixels = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())  # type: ignore[no-untyped-call]
    file = io.BytesIO()
    _with_palette(pixels.convert("RGB")).save(file, "PNG", compress_level=4)
    return Picture(file.getvalue(), pixels.width // _DENSITY, pixels.height // _DENSITY, title, alt)


def _with_palette(image: Image.Image) -> Image.Image:
    """A palette makes the file a third of the size, and is quicker to write."""
    image = image.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    # Averaging leaves the paper slightly grey, which would show as a box on the page.
    palette = image.getpalette() or []
    paper = 3 * int(image.getpixel((0, 0)))  # type: ignore[arg-type]
    palette[paper : paper + 3] = [255] * 3
    image.putpalette(palette)
    return image


def pyplot_axes(height: float, half: bool = False) -> Axes:
    """A figure that notebooks display by themselves and `plt.show` finds."""
    from matplotlib import pyplot

    size = (1.3 * _HALF_WIDTH, 1.2 * height) if half else (WIDTH, height)
    ax: Axes = pyplot.subplots(figsize=size, layout="constrained", facecolor=PAPER)[1]
    return ax
