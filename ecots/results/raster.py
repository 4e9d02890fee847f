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
from PIL import Image

from ecots.results.layout import Picture
from ecots.results.sketch import MARKERS, Shape, Words
from ecots.results.style import fallback_families, house_style

DPI = 150
_PIXELS = DPI / 72
_TO_PIXELS = Affine2D().scale(_PIXELS)
_SHARES = {"left": 0.0, "center": 0.5, "right": 1.0}
_PAD = 4
_SETTINGS_READ = ("path.", "agg.", "text.", "font.")


def png_file(picture: Picture) -> bytes:
    width, height = round(picture.width * _PIXELS), round(picture.height * _PIXELS)
    with house_style(_SETTINGS_READ):
        renderer: Any = RendererAgg(width, height, DPI)
        np.asarray(renderer.buffer_rgba()).view(np.uint32).fill(0xFFFFFFFF)
        plot = Bbox.from_extents(*(_PIXELS * edge for edge in picture.plot))
        for shape in picture.shapes:
            _draw(renderer, shape, plot)
        image = Image.frombytes("RGB", (width, height), renderer.buffer_rgba(), "raw", "RGBX")
        for words in picture.words:
            _write(image, words)
    return _encoded(image)


def _encoded(image: Image.Image) -> bytes:
    """Pillow tries five filters on every row, which takes longer than the drawing and gains nothing."""
    rows = np.zeros((image.height, 1 + 3 * image.width), np.uint8)  # each starts with its filter: none
    rows[:, 1:] = np.asarray(image).reshape(image.height, -1)
    header = struct.pack(">IIBBBBB", image.width, image.height, 8, 2, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows.data, 1), b"IEND"]
    framed = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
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
def _lettering(text: str, size: float, bold: bool) -> Image.Image:
    """The ink of a line of text, whose baseline is a third of the way up. Most ticks recur in many charts."""
    others = fallback_families(text)
    weight = "bold" if bold and not others else "normal"
    font = FontProperties(family=["DejaVu Sans", *others], size=size, weight=weight)
    length = RendererAgg(1, 1, DPI).get_text_width_height_descent(text, font, False)[0]
    third = round(0.6 * size * _PIXELS)
    renderer: Any = RendererAgg(int(length) + 2 * _PAD, 3 * third, DPI)
    renderer.draw_text(renderer.new_gc(), _PAD, 2 * third, text, font, 0)
    return Image.fromarray(np.asarray(renderer.buffer_rgba())[..., 3].copy())


def _write(image: Image.Image, words: Words) -> None:
    ink = _lettering(words.text, words.size, words.bold)
    along, above = _PAD + _SHARES[words.ha] * (ink.width - 2 * _PAD), 2 * ink.height / 3
    x, y = words.x * _PIXELS, image.height - words.y * _PIXELS
    corner = (x - above, y + along - ink.width) if words.upright else (x - along, y - above)
    ink = ink.transpose(Image.Transpose.ROTATE_90) if words.upright else ink
    image.paste(words.colour, (round(corner[0]), round(corner[1])), ink)
