"""Images and numbers as they travel to and from the browser."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from vae import sheets
from vae.config import Shape
from vae.errors import InputError
from vae.pictures.pixels import to_bytes
from vae.pictures.strokes import MAX_STROKES

Json = dict[str, Any]

LARGEST = 1e4  # far beyond any code, yet too small to overflow a network


def pack(x: Tensor) -> list[Json]:
    """Each image of a batch as its shape and its bytes, channel by channel."""
    shape = list(x.shape[1:])
    return [
        {"shape": shape, "bytes": base64.b64encode(image.tobytes()).decode()}
        for image in to_bytes(x).numpy()
    ]


def pack_signed(values: Tensor) -> list[Json]:
    """Values in [-1, 1] as places in `palette`: a third of the bytes of their colours."""
    return pack((values + 1) * (127 / 255))


def palette() -> Json:
    return pack(sheets.tinted(torch.linspace(-1, 1, 255))[None])[0]


def unpack(image: Json, shape: Shape) -> Tensor:
    pixels = np.frombuffer(base64.b64decode(image["bytes"]), np.uint8).reshape(shape)
    return torch.from_numpy(pixels / np.float32(255))


def numbers(values: Any, *shape: int) -> Tensor:
    array = np.array(values, np.float64)
    if array.shape != shape or not (np.abs(array) <= LARGEST).all():
        count = " x ".join(map(str, shape)) or "1"
        raise InputError(f"Expected {count} finite numbers of at most {LARGEST:g}.")
    return torch.from_numpy(array.astype(np.float32))


def strokes(flat: Sequence[Sequence[int]]) -> list[np.ndarray]:
    """The canvas sends each stroke as x, y, x, y...: several times faster to read than pairs."""
    return [np.array(stroke, np.float64).reshape(-1, 2) for stroke in flat[: MAX_STROKES + 1]]


def rounded(values: Tensor, decimals: int = 4) -> list[Any]:
    return values.numpy().astype(np.float64).round(decimals).tolist()


def dots(points: Tensor, labels: Tensor, bounds: Tensor) -> str:
    """x, y in thousandths of a map, then the class. Text, as Streamlit is slow with long lists."""
    thousandths = ((points - bounds[0]) / (bounds[1] - bounds[0]) * 1000).clamp(-99, 1099).int()
    return " ".join(map(str, torch.column_stack([thousandths, labels]).flatten().tolist()))


def data_url(image: Image.Image) -> str:
    return f"data:image/png;base64,{base64.b64encode(sheets.png(image)).decode()}"
