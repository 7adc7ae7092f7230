"""Batches of images as pictures to look at: grids, PNG and GIF."""

import io
import math

import torch
import torch.nn.functional as F
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from torch import Tensor

from vae.config import SOFTWARE
from vae.pictures.pixels import to_bytes


def grid(x: Tensor, columns: int | None = None, scale: int = 1, gap: int = 0) -> Image.Image:
    """Images (N, C, H, W) in [0, 1], row by row, enlarged without smoothing."""
    columns = columns or math.ceil(math.sqrt(len(x)))
    x = F.pad(to_bytes(x.detach().cpu()), (0, gap, 0, gap, 0, 0, 0, -len(x) % columns), value=48)
    rows = x.unflatten(0, (-1, columns)).permute(0, 3, 1, 4, 2).flatten(2, 3).flatten(0, 1)
    rows = rows[: len(rows) - gap, : rows.shape[1] - gap]
    image = Image.fromarray(rows.squeeze(2).numpy())
    return image.resize((image.width * scale, image.height * scale), Image.Resampling.NEAREST)


def pairs(left: Tensor, right: Tensor, across: int = 4, scale: int = 3) -> Image.Image:
    """Each original with its reconstruction on its right."""
    return grid(torch.cat([left, right], 3), min(across, len(left)), scale, gap=3)


def png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    about = PngInfo()
    about.add_text("Software", SOFTWARE)
    image.save(file, "PNG", compress_level=3, pnginfo=about)
    return file.getvalue()


def gif(frames: list[Image.Image], milliseconds: int) -> bytes:
    file = io.BytesIO()
    frames[0].save(
        file, "GIF", save_all=True, append_images=frames[1:], duration=milliseconds, loop=0
    )
    return file.getvalue()
