"""From stored values to opaque bytes: which value is white, and what lies behind transparency.

"Values" are one picture as (H, W, C) numbers of any type. With 2 or 4 channels, the last is alpha.
"""

from typing import NamedTuple

import numpy as np
from PIL import Image

from vae.errors import InputError

USUAL_WHITES = (255, 1023, 4095, 16383, 65535)  # 8 to 16 bits
OVERSHOOT = 1.25  # resampling and noise leave fractions a little above 1
HOT_PIXELS = 3


class Brightness(NamedTuple):
    peak: float
    bulk: float  # the peak, but for a few hot pixels
    is_bytes: bool


def brightness(values: np.ndarray) -> Brightness:
    peak, is_bytes = float(values.max()), values.dtype == np.uint8
    if is_bytes or values.size <= HOT_PIXELS:
        return Brightness(peak, peak, is_bytes)
    rank = -1 - HOT_PIXELS
    return Brightness(peak, float(np.partition(values, rank, axis=None)[rank]), is_bytes)


def values_of(image: Image.Image) -> np.ndarray:
    return without_spare_channels(np.atleast_3d(np.asarray(image)))


def as_image(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def has_alpha(values: np.ndarray) -> bool:
    return values.shape[2] in (2, 4)


def without_spare_channels(values: np.ndarray) -> np.ndarray:
    """Drops an alpha that hides nothing, and colours that are all grey."""
    if has_alpha(values) and values[..., -1].min() == usual_white(float(values.max())):
        values = values[..., :-1]
    if values.shape[2] < 3:
        return values
    coloured = (values[..., 0] != values[..., 1]) | (values[..., 1] != values[..., 2])
    if has_alpha(values):
        coloured &= values[..., 3] > 0
    return values if coloured.any() else values[..., 2:]


def usual_white(peak: float) -> float:
    """The first of the usual scales that holds `peak`, give or take a stray value."""
    if peak <= OVERSHOOT:
        return 1
    return next((white for white in USUAL_WHITES if peak <= 1.05 * white), peak)


def white_of_set(peak: float) -> float:
    """The white of a whole data set. One that its usual scale would leave dark is stretched."""
    white = usual_white(peak)
    return peak if 1e-30 < peak < white / 4 else white


def white_in_set(picture: Brightness, white: float) -> float:
    """A set's `white`, unless the picture cannot be on that scale: a photo among 12-bit scans."""
    if picture.is_bytes:
        return white if white < 255 and picture.peak <= OVERSHOOT * white else 255
    return white if picture.bulk <= OVERSHOOT * white else usual_white(picture.peak)


def white_for(picture: Brightness, white: float | None) -> float:
    """The white of a new picture, for a model whose domain has `white`."""
    peak = picture.peak
    if picture.is_bytes:
        return white_in_set(picture, white or 255)
    if white is None:
        return 1 if peak <= 1 else 255 if peak <= 255 else max(65535, peak)
    if peak <= OVERSHOOT and white >= 16:
        return 1  # fractions, such as a model's own output
    return white_in_set(picture, white)


def require_shades(low: float, high: float) -> None:
    if not -1e30 < low <= high < 1e30:
        raise InputError("Some pixels are not numbers (nan or inf). Replace them.")
    if low < -0.1 * white_of_set(high):
        raise InputError(
            f"The pixels run from {low:g} to {high:g}, as if normalised, and 0 must be black. "
            "Scale it to 0-1 or 0-255, or leave out Normalize."
        )


def scaled(values: np.ndarray, white: float) -> np.ndarray:
    if values.dtype == np.uint8 and white == 255:
        return values
    shades = values.astype(np.float32) * np.float32(255 / white)
    return shades.round().clip(0, 255).astype(np.uint8)


def is_whitish(pixels: np.ndarray) -> bool:
    """Whether all that shows of bytes with alpha would vanish on white paper."""
    image = as_image(pixels)
    shades = image.convert("L").histogram(image.getchannel("A"))
    return sum(shades[200:]) > 0.98 * sum(shades)


def opaque_bytes(values: np.ndarray, white: float, backdrop: str | None) -> np.ndarray:
    """(H, W, 1) or (H, W, 3). With no backdrop named, it takes the one that contrasts."""
    pixels = scaled(values, white)
    if not has_alpha(pixels):
        return pixels
    image = as_image(pixels)
    backdrop = backdrop or ("black" if is_whitish(pixels) else "white")
    paper = Image.new(image.mode.removesuffix("A"), image.size, backdrop)
    paper.paste(image, mask=image)
    return np.atleast_3d(np.asarray(paper))
