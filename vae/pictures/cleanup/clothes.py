"""Prepares a photo of clothes as Fashion-MNIST's were: cut out, trimmed, squared and negated."""

import cv2
import numpy as np
from PIL import Image, ImageOps

from vae.pictures.cleanup.framing import resize, shrink

SMALL = 128  # pixels along the longer side while looking for the item
BLACK = 32
SHARP = 0.12  # how abruptly brightness bends at the edge of an item
FAINTEST = 0.05  # of the sheet's brightness


def product_photo(image: Image.Image) -> Image.Image:
    """The item, light on black. A picture that is so already only loses its colour."""
    grey = image.convert("L")
    if is_on_black(np.asarray(grey)):
        return grey
    negative = ImageOps.invert(grey) if is_on_white(np.asarray(grey)) else cut_out(image)
    item = negative.crop(negative.point(lambda shade: shade > 255 * FAINTEST).getbbox())
    return ImageOps.pad(ImageOps.autocontrast(item), (max(item.size), max(item.size)))


def cut_out(image: Image.Image) -> Image.Image:
    """How much the item differs from the sheet that it lies on, and black elsewhere."""
    small = np.atleast_3d(shrink(np.asarray(image), min(SMALL, max(image.size))))
    sheet = bare_sheet(small, rim(small.shape))
    mask = item_mask(small / sheet)
    # With the item known, all the rest of the picture tells how the sheet is lit.
    if (~mask).mean() > 0.2:
        sheet = bare_sheet(small, ~mask)
        mask = item_mask(small / sheet)
    size = image.height, image.width
    light = np.asarray(image.convert("L")) / resize(luminance(sheet), size)
    contrast = np.abs(1 - light) * (resize(mask.astype("f4"), size) > 0.25)
    return Image.fromarray(cv2.convertScaleAbs(contrast, alpha=255 / max(1, contrast.max())))


def is_on_white(grey: np.ndarray) -> bool:
    """A catalogue's picture is cut out already, and its palest cloth is worth keeping."""
    return bool(grey[[0, 0, -1, -1], [0, -1, 0, -1]].min() > 252 and np.median(edge(grey)) > 252)


def is_on_black(grey: np.ndarray) -> bool:
    """An item may reach the edges, and a lens may darken the corners, so each alone misleads."""
    corners = grey[[0, 0, -1, -1], [0, -1, 0, -1]]
    return bool(np.quantile(edge(grey), 0.1) < BLACK and np.sort(corners)[1] < BLACK)


def edge(grey: np.ndarray) -> np.ndarray:
    return np.r_[grey[0], grey[-1], grey[:, 0], grey[:, -1]]


def rim(shape: tuple[int, ...]) -> np.ndarray:
    width = max(1, min(shape[:2]) // 20)
    mask = np.ones(shape[:2], bool)
    mask[width:-width, width:-width] = False
    return mask


def bare_sheet(picture: np.ndarray, likely: np.ndarray) -> np.ndarray:
    """The sheet as it would look without the item: a smooth surface through the `likely` pixels."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, n, dtype="f4") for n in likely.shape), indexing="ij")
    terms = np.dstack([np.ones_like(x), x, y, x * y, x**2, y**2])
    every = 1 + likely.sum() // 1000
    known, colours = terms[likely][::every], picture[likely][::every].astype("f4")
    shades = colours.mean(1)
    # The item may reach the rim, so the fit leaves out whatever is far from the last one.
    error = np.abs(shades - np.quantile(shades, 0.6, method="nearest"))
    for _ in range(4):
        close = error <= 3 * np.median(error)
        weights = np.linalg.lstsq(known[close], colours[close])[0]
        error = np.abs(known @ weights - colours).mean(1)
    return (terms @ weights).clip(BLACK / 2)


def item_mask(light: np.ndarray) -> np.ndarray:
    """`light` is each colour as a share of the bare sheet's."""
    shade = luminance(light)
    tint = np.maximum.reduce([np.abs(light[..., c] - shade) for c in range(light.shape[2])])
    difference = np.maximum(np.abs(1 - shade), 2 * tint)
    faintest = max(FAINTEST, 3 * float(np.median(difference[rim(shade.shape)])))
    mask = difference > faintest
    if (
        max(shade.shape) < SMALL or min(shade.shape) < 8
    ):  # too coarse to tell a wrinkle from a strap
        return mask
    bend = np.abs(cv2.Laplacian(cv2.GaussianBlur(difference, (3, 3), 0), -1, ksize=3))
    smooth = ~morph(bend > SHARP, cv2.MORPH_CLOSE, 3)
    difference[intruders(mask & smooth)] = 0
    plain = main_parts(difference > faintest, difference)
    if not plain.any():
        return mask
    mask = difference > faintest
    strong = difference > 0.6 * np.quantile(difference[plain], 0.85)
    # Shadows and uneven light are grey, and are reached from outside without crossing a sharp edge.
    soft = smooth & (~mask | ~strong & (tint < 0.06))
    outside = morph(joined_to(soft, rim(shade.shape) & ~mask), cv2.MORPH_DILATE, 3)
    item = main_parts(mask & ~outside | strong, difference)
    # Straps are as thin as wrinkles, but stronger; pale cloth lies between the item's other parts.
    straps = morph(joined_to(strong | item, item), cv2.MORPH_CLOSE, 5)
    return straps | ~joined_to(~straps, rim(shade.shape))


def intruders(patches: np.ndarray) -> np.ndarray:
    """Patches that lie along the rim rather than in the middle: cast shadows, or the floor."""
    count, labels = parts(patches)
    border, (height, width) = rim(patches.shape), patches.shape
    middle = labels[height // 3 : -height // 3, width // 3 : -width // 3]
    along, within = (
        np.bincount(x.ravel(), minlength=count) / x.size for x in (labels[border], middle)
    )
    return morph(patches & ((along > 0.06) & (within < along))[labels], cv2.MORPH_DILATE, 7)


def main_parts(mask: np.ndarray, difference: np.ndarray) -> np.ndarray:
    """Drops wrinkles and crumbs, but not the second shoe of a pair."""
    solid = morph(mask, cv2.MORPH_OPEN, 3)
    _, labels = parts(solid)
    middle = np.outer(*(np.hanning(side) for side in mask.shape))
    weight = np.bincount(labels.ravel(), (solid * difference**2 * middle).ravel())
    return (weight > 0.15 * weight.max())[labels]


def joined_to(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The parts of `mask` that hold one of the `seeds`."""
    count, labels = parts(mask)
    return (np.bincount(labels[seeds & mask], minlength=count) > 0)[labels]


def parts(mask: np.ndarray) -> tuple[int, np.ndarray]:
    """Numbers the connected parts of a mask from 1. The count includes 0, for all the rest."""
    return cv2.connectedComponents(mask.astype("u1"), connectivity=4)


def morph(mask: np.ndarray, operation: int, side: int) -> np.ndarray:
    return cv2.morphologyEx(mask.astype("u1"), operation, np.ones((side, side), "u1")) > 0


def luminance(picture: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) if picture.shape[2] == 3 else picture[..., 0]
