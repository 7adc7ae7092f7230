"""Batches of images as pictures to look at: grids, PNG and GIF."""

import io
import math
from functools import cache

import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo
from torch import Tensor

from vae.config import SOFTWARE
from vae.pictures.pixels import to_bytes

GAP = 48  # the grey between images
LOST = torch.tensor([0.95, 0.55, 0.15])[:, None, None]  # orange and blue suit colour-blind eyes
ADDED = torch.tensor([0.3, 0.6, 1.0])[:, None, None]


def grid(x: Tensor, columns: int | None = None, scale: int = 1, gap: int = 0) -> Image.Image:
    """Images (N, C, H, W) in [0, 1], row by row, enlarged without smoothing."""
    columns = columns or math.ceil(math.sqrt(len(x)))
    x = F.pad(to_bytes(x.detach().cpu()), (0, gap, 0, gap, 0, 0, 0, -len(x) % columns), value=GAP)
    rows = tiled(x, columns).movedim(0, -1)
    rows = rows[: len(rows) - gap, : rows.shape[1] - gap]
    image = Image.fromarray(rows.squeeze(2).numpy())
    return image.resize((image.width * scale, image.height * scale), Image.Resampling.NEAREST)


def tiled(x: Tensor, columns: int) -> Tensor:
    """Whole rows of images (N, C, H, W) as one image."""
    return x.unflatten(0, (-1, columns)).permute(2, 0, 3, 1, 4).flatten(3, 4).flatten(1, 2)


def pairs(left: Tensor, right: Tensor, across: int = 4, scale: int = 3) -> Image.Image:
    """Each original with its reconstruction on its right."""
    return grid(torch.cat([left, right], 3), min(across, len(left)), scale, gap=3)


@cache
def small_font() -> ImageFont.ImageFont:
    return ImageFont.load_default_imagefont()


def captioned(x: Tensor, captions: list[str], across: int = 4, width: int = 280) -> Image.Image:
    """Each image about `width` wide, above a line of text."""
    across, scale = min(across, len(x)), max(1, round(width / x.shape[3]))
    band = math.ceil(22 / scale)
    sheet = grid(F.pad(x, (0, 0, 0, band), value=GAP / 255), across, scale, gap=2)
    pen, font = ImageDraw.Draw(sheet), small_font()
    for i, caption in enumerate(captions):
        row, column = divmod(i, across)
        left, top = column * (x.shape[3] + 2), row * (x.shape[2] + band + 2) + x.shape[2]
        text = caption.encode("latin-1", "replace")  # all that this font has
        pen.text((scale * left + 4, scale * top + 5), text, "white", font)
    return sheet


def ink_lost(x: Tensor, reconstruction: Tensor, light_background: bool) -> Tensor:
    """By the reconstruction, at twice the contrast: (N, 1, H, W) in [-1, 1]."""
    change = (x - reconstruction) * (-1 if light_background else 1)
    if x.shape[1] > 1:  # take the colour that is most off
        change = change.gather(1, change.abs().max(1, True).indices)
    return (2 * change).clamp(-1, 1)


def tinted(lost: Tensor) -> Tensor:
    """Orange where ink was lost, and blue where some was added."""
    return lost.relu() * LOST + (-lost).relu() * ADDED


def png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    about = PngInfo()
    about.add_text("Software", SOFTWARE)
    image.save(file, "PNG", compress_level=3, pnginfo=about)
    return file.getvalue()


def gif(frames: list[Image.Image], milliseconds: int | list[int]) -> bytes:
    file = io.BytesIO()
    frames[0].save(
        file, "GIF", save_all=True, append_images=frames[1:], duration=milliseconds, loop=0
    )
    return file.getvalue()
