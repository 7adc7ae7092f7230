"""The one path from a picture or a drawing to model input."""

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from vae.config import Domain
from vae.errors import InputError
from vae.pictures.arrays import Pictures, each_picture
from vae.pictures.cleanup.clothes import product_photo
from vae.pictures.cleanup.framing import BOX, SIDE, crop, even_pen, frame, is_framed, resize
from vae.pictures.cleanup.ink import find_ink
from vae.pictures.reading import fit, open_picture
from vae.pictures.shades import as_image, brightness, opaque_bytes, white_for
from vae.pictures.strokes import Strokes, draw_strokes


def from_picture(picture: Pictures, domain: Domain, clean: bool = True) -> Tensor:
    """One picture, a batch or a list of either, to (N, C, H, W) in [0, 1]."""
    prepared = [from_values(values, domain, clean) for values in each_picture(picture)]
    if not prepared:
        raise InputError("There are no pictures to prepare.")
    return torch.cat(prepared)


def from_values(values: np.ndarray, domain: Domain, clean: bool) -> Tensor:
    pixels = opaque_bytes(values, white_for(brightness(values), domain.white), domain.backdrop)
    if not clean or domain.kind == "custom":
        return torch.tensor(fit(pixels, domain.shape[0], domain.shape[1:]))[None] / 255
    image = open_picture(as_image(pixels))  # an array may be larger than the clean-up expects
    if domain.kind == "digits":
        return in_domain(digit(image), domain)
    return in_domain(fit(product_photo(image), 1, (SIDE, SIDE))[0] / np.float32(255), domain)


def from_strokes(strokes: Strokes, domain: Domain) -> Tensor:
    ink = frame(draw_strokes(strokes))
    if domain.kind == "fashion":  # clothes fill their frame
        ink = np.asarray(ImageOps.pad(Image.fromarray(crop(ink)), (BOX, BOX)))
    return in_domain(ink, domain)


def digit(image: Image.Image) -> np.ndarray:
    if image.width == image.height:
        small = resize(np.asarray(image.convert("L"), np.float32) / 255, (SIDE, SIDE))
        for ink in (small, 1 - small):
            if is_framed(ink):
                return ink
    return frame(even_pen(find_ink(np.atleast_3d(np.asarray(image)))))


def in_domain(ink: np.ndarray, domain: Domain) -> Tensor:
    """Square white-on-black ink in the model's shape and polarity, (1, C, H, W)."""
    channels, height, width = domain.shape
    # Training stretches the named sets to a non-square size, but never a user's own pictures.
    rows, columns = (min(height, width),) * 2 if domain.kind == "custom" else (height, width)
    top, left = (height - rows) // 2, (width - columns) // 2
    x = np.zeros((1, channels, height, width), np.float32)
    levels = np.rint(255 * resize(ink, (rows, columns)))  # whole, as a stored picture's are
    x[..., top : top + rows, left : left + columns] = levels.clip(0, 255) / 255
    return torch.from_numpy(1 - x if domain.light_background else x)
