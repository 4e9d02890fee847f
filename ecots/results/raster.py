"""A picture as a PNG file, drawn straight on matplotlib's Agg renderer."""

import struct
import zlib
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox
from numpy.typing import NDArray

from ecots.results.layout import Picture
from ecots.results.sketch import MARKERS, Shape, Words
from ecots.results.style import fallback_families, house_style

DPI = 150
_PIXELS = DPI / 72
_TO_PIXELS = Affine2D().scale(_PIXELS)
_SHARES = {"left": 0.0, "center": 0.5, "right": 1.0}
_PAD, _WHITE = 4, 0xFFFFFFFF
_SETTINGS_READ = ("path.", "agg.", "text.", "font.")


def png_file(picture: Picture) -> bytes:
    width, height = round(picture.width * _PIXELS), round(picture.height * _PIXELS)
    with house_style(_SETTINGS_READ):
        renderer = _canvas(width, height)
        pixels = np.asarray(renderer.buffer_rgba())
        pixels.view(np.uint32).fill(_WHITE)
        plot = Bbox.from_extents(*(_PIXELS * edge for edge in picture.plot))
        for shape in picture.shapes:
            _draw(renderer, shape, plot)
        for words in picture.words:
            _write(renderer, words)
        return _encoded(pixels)


@lru_cache(maxsize=6)
def _canvas(width: int, height: int) -> Any:
    """Fresh memory costs as much as the drawing. The style's lock keeps a canvas to one thread."""
    return RendererAgg(width, height, DPI)


def _encoded(pixels: NDArray[np.uint8]) -> bytes:
    """In the 255 commonest colours and white. A chart is mostly blank, so only its ink is looked at.

    Pillow's general encoder takes three times as long as the drawing.
    """
    height, width, _ = pixels.shape
    flat = pixels.view("<u4").ravel()
    inked = np.flatnonzero(flat != _WHITE)
    ink = flat[inked]
    shades = (ink >> 3 & 0x1F | ink >> 6 & 0x3E0 | ink >> 9 & 0x7C00).astype(np.intp)  # five bits a channel
    counts, examples = np.bincount(shades, minlength=2**15), np.zeros(2**15, "<u4")
    examples[shades] = ink
    used = np.flatnonzero(counts)
    used = used[np.argsort(-counts[used], kind="stable")]
    colours = examples[used].view(np.uint8).reshape(-1, 4)[:, :3]
    palette, rare, places = colours[:255], colours[255:].astype(float), np.zeros(2**15, np.uint8)
    places[used[:255]] = np.arange(1, len(palette) + 1)
    places[used[255:]] = 1 + (np.square(palette, dtype=float).sum(axis=1) - 2 * rare @ palette.T).argmin(
        axis=1
    )
    rows = np.zeros(height * (1 + width), np.uint8)  # each starts with its filter: none
    rows[inked + inked // width + 1] = places[shades]
    header = struct.pack(">IIBBBBB", width, height, 8, 3, 0, 0, 0)
    chunks = [
        b"IHDR" + header,
        b"PLTE\xff\xff\xff" + palette.tobytes(),
        b"IDAT" + zlib.compress(rows.data, 1),
        b"IEND",
    ]
    framed = (
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _draw(renderer: Any, shape: Shape, plot: Bbox) -> None:
    pen = renderer.new_gc()
    pen.set_foreground(to_rgba(shape.stroke or "none", shape.alpha), isRGBA=True)
    pen.set_linewidth(shape.width)
    pen.set_clip_rectangle(plot if shape.clip else None)
    pen.set_dashes(0, shape.dashes or None)
    fill = to_rgba(shape.fill, shape.alpha) if shape.fill else None
    points = np.column_stack([shape.x, shape.y])
    if shape.marker:
        corners = MARKERS[shape.marker]
        marker = Path([*corners, corners[0]], closed=True) if corners else Path.unit_circle()
        size = Affine2D().scale(_PIXELS * shape.size / (1 if corners else 2))
        renderer.draw_markers(pen, marker, size, Path(points), _TO_PIXELS, fill)
    else:
        renderer.draw_path(pen, Path(points), _TO_PIXELS, fill)


@lru_cache(maxsize=2048)
def _lettering(text: str, size: float, bold: bool, colour: str, upright: bool) -> NDArray[np.uint8]:
    """The ink of a line of text, whose baseline is a third of the way up. Most ticks recur in many charts."""
    others = fallback_families(text)
    weight = "bold" if bold and not others else "normal"
    font = FontProperties(family=["DejaVu Sans", *others], size=size, weight=weight)
    length = RendererAgg(1, 1, DPI).get_text_width_height_descent(text, font, False)[0]
    third = round(0.6 * size * _PIXELS)
    renderer: Any = RendererAgg(int(length) + 2 * _PAD, 3 * third, DPI)
    pen = renderer.new_gc()
    pen.set_foreground(colour)
    renderer.draw_text(pen, _PAD, 2 * third, text, font, 0)
    return np.rot90(np.asarray(renderer.buffer_rgba()), upright)[
        ::-1
    ].copy()  # Agg takes the bottom row first


def _write(renderer: Any, words: Words) -> None:
    ink = _lettering(words.text, words.size, words.bold, words.colour, words.upright)
    length, depth = ink.shape[:2] if words.upright else ink.shape[1::-1]
    along, x, y = _PAD + _SHARES[words.ha] * (length - 2 * _PAD), words.x * _PIXELS, words.y * _PIXELS
    corner = (x - 2 * depth / 3, y - along) if words.upright else (x - along, y - depth / 3)
    renderer.draw_image(renderer.new_gc(), round(corner[0]), round(corner[1]), ink)
