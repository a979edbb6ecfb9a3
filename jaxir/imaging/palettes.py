"""False-colour palettes, turned back into levels. In NumPy or JAX."""

from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from jaxir.imaging.filters import changed_if
from jaxir.imaging.pixels import to_float, to_grey

# Where two share all of a picture's colours, the earlier and more common one is taken.
_OPENCV = "jet inferno hot turbo rainbow magma plasma viridis cividis parula bone ocean pink hsv"
# Camera makers publish no tables. These evenly spaced colours are near theirs.
_CAMERAS = {
    "ironbow": "00000a 210083 630099 a1019a ca1b80 e3461f f07800 faa700 fed110 fff17c fffff6",
    "lava": "000000 0a3c9b 00878c 7d1e73 d21428 ff6400 ffd214 ffffff",
    "high-contrast rainbow": "000000 d200d2 0000a0 00dcdc 006400 e6e600 c80000 ffffff",
}
_SAMPLES, _CUBE, _TANGENT = 24, 32, 3
# In 8-bit levels: the spread of a pixel's channels, and distances from a palette.
_COLOURED, _NEAR, _FAR = 12.0, (12.0, 24.0), 42.0
GREY, UNKNOWN = -1, -2


@cache
def palettes() -> dict[str, np.ndarray]:
    """256 RGB colours for each, from cold to hot."""
    ramp, x = np.arange(256, dtype=np.uint8)[:, None], np.linspace(0, 1, 256)
    tables = {
        name: cv2.applyColorMap(ramp, getattr(cv2, f"COLORMAP_{name.upper()}"))[:, 0, ::-1]
        for name in _OPENCV.split()
    }
    for name, stops in _CAMERAS.items():
        colours = np.array([list(bytes.fromhex(colour)) for colour in stops.split()])
        places = np.linspace(0, 1, len(colours))
        tables[name] = np.stack([np.interp(x, places, c) for c in colours.T], axis=1)
    formulas = {
        "matplotlib's rainbow": [abs(2 * x - 0.5), np.sin(np.pi * x), np.cos(np.pi / 2 * x)],
        "gnuplot": [x**0.5, x**3, np.sin(2 * np.pi * x)],
    }
    tables |= {name: 255 * np.stack(rgb, axis=1).clip(0, 1) for name, rgb in formulas.items()}
    return {name: table.astype(np.float32) for name, table in tables.items()}


class _Inverse(NamedTuple):
    """Of all the palettes, end to end."""

    nearest: Any
    """For each palette and each cell of a cube of colours, the nearest entry."""
    colours: Any
    lines: Any
    """For each entry: the weights of red, green and blue, and a constant, that give the level."""


@cache
def _inverse() -> _Inverse:
    tables, entries = np.stack(list(palettes().values())), np.arange(256)
    cells = (np.indices((_CUBE,) * 3, np.float32).reshape(3, -1).T + 0.5) * (256 / _CUBE)
    nearest = [2 * (cells @ t.T - (t * t).sum(axis=1) / 2).argmax(axis=1) for t in tables[:, ::2]]
    after, before = ((entries + step).clip(0, 255) for step in (_TANGENT, -_TANGENT))
    tangent = (tables[:, after] - tables[:, before]) / (after - before)[:, None]
    slope = tangent / (tangent**2).sum(axis=-1, keepdims=True).clip(0.25)
    lines = np.dstack([slope, entries - (slope * tables).sum(axis=-1)]).astype(np.float32)
    return _Inverse(np.ravel(nearest).astype(np.uint8), tables, lines.reshape(-1, 4))


def _levels(colours: Any, number: Any) -> Any:
    """From the nearest entry, along the palette to the colour."""
    xp = colours.__array_namespace__()
    nearest, _, lines = map(xp.asarray, _inverse())
    cell = (colours.clip(0, 255) * (_CUBE / 256)).astype(np.int32)
    cell = ((number * _CUBE + cell[..., 0]) * _CUBE + cell[..., 1]) * _CUBE + cell[..., 2]
    line = xp.take(lines, 256 * number + xp.take(nearest, cell).astype(np.int32), axis=0)
    return (line[..., 3] + sum(line[..., c] * colours[..., c] for c in range(3))).clip(0, 255)


def _as_bytes(image: Any) -> Any:
    """Colours from 0 to 255, whether they were saved so, up to 1, or in 16 bits."""
    xp, values = image.__array_namespace__(), to_float(image)
    if image.dtype == np.uint8:
        return values
    top = (values := xp.nan_to_num(values)).max()
    return values * xp.where(top <= 1, 255, xp.where(top > 255, 1 / 257, 1)).astype(np.float32)


def _gaps(colours: Any) -> Any:
    """The squared distance from each palette to each colour, up to a limit."""
    xp, numbers = colours.__array_namespace__(), np.arange(len(palettes()))[:, None]
    nearest = xp.asarray(_inverse().colours)[
        numbers, _levels(colours, numbers).round().astype(np.int32)
    ]
    return ((nearest - colours) ** 2).sum(axis=-1).clip(max=_FAR**2)


def _rarest(image: Any) -> Any:
    """The six colours that lean furthest from one channel to another."""
    pixels = image[::2, ::2].reshape(-1, 3)
    leans = [pixels[:, c].astype(np.float32) - pixels[:, c - 1] for c in range(3)]
    return pixels[
        image.__array_namespace__().stack(
            [*(x.argmin() for x in leans), *(x.argmax() for x in leans)]
        )
    ]


def palette_of(image: Any) -> Any:
    """The number of an RGB image's palette, or `GREY` or `UNKNOWN`."""
    xp = image.__array_namespace__()
    rows, columns = (
        (np.linspace(0, n - 1, _SAMPLES).astype(int)[:, None] // 2 * 2 + [0, 1]).clip(max=n - 1)
        for n in image.shape[:2]
    )
    cells = _as_bytes(image[rows[:, :, None, None], columns])
    colours = cells[:, 0, :, 0].reshape(-1, 3)
    # Text and bars around the picture are grey, and say nothing of its palette.
    coloured = (spread := xp.ptp(colours, axis=1)) > _COLOURED

    def best(_: Any) -> Any:
        # JPEG and video keep one hue for each 2x2 pixels, which only their mean brightness fits.
        gaps = xp.minimum(_gaps(colours), _gaps(cells.mean(axis=(1, 3)).reshape(-1, 3)))
        misfits = (gaps * coloured).sum(axis=1) / coloured.sum()
        # Palettes that share the background's colours differ in the targets'.
        rare = _gaps(_as_bytes(_rarest(image))).mean(axis=1)
        number = (misfits + rare / 10 + np.arange(len(gaps), dtype=np.float32) / 10).argmin()
        # Mixing takes vivid colours further off their palette.
        near = ((spread * coloured).sum() / coloured.sum() / 6).clip(*_NEAR)
        return xp.where(misfits[number] < near**2, number, UNKNOWN).astype(np.int32)

    return changed_if(xp.asarray(GREY, np.int32), coloured.mean() > 0.1, best)


def to_levels(image: Any) -> Any:
    """As `to_grey`, but a picture in a known palette gets the levels that it was painted from."""
    grey = to_grey(image)
    if image.ndim == 2:
        return grey
    number = palette_of(image)
    return changed_if(grey, number >= 0, lambda _: _levels(_as_bytes(image), number))
