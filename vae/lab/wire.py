"""Images and numbers as they travel to and from the browser. What arrives is never trusted."""

import base64
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from vae import sheets
from vae.config import Shape
from vae.errors import InputError, require_range
from vae.pictures.pixels import to_bytes
from vae.pictures.strokes import MAX_STROKES

Json = dict[str, Any]
LARGEST = 1e4  # far beyond any code, yet too small to overflow a network
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)


def encoded(values: Tensor | str) -> Any:
    """Bytes are images (..., C, H, W), as their shape and their bytes. Others are numbers."""

    def images(array: np.ndarray) -> Any:
        if array.ndim > 3:
            return list(map(images, array))
        return {"shape": array.shape, "bytes": base64.b64encode(array.tobytes()).decode()}

    if isinstance(values, str):
        return values
    array = values.detach().numpy()
    if array.dtype == np.uint8:
        return images(array)
    return (array.astype(np.float64).round(4) if array.dtype.kind == "f" else array).tolist()


def packed(image: Tensor) -> Json:
    return encoded(to_bytes(image))


def data_url(image: Image.Image | bytes) -> str:
    png = image if isinstance(image, bytes) else sheets.png(image)
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def parsed(parse: Callable[[], Any], expected: str) -> Any:
    """For code that does nothing but convert what a browser sent, so that no bug can hide here."""
    try:
        return parse()
    except MALFORMED:
        raise InputError(f"Expected {expected}.") from None


def numbers(values: Any, *shape: int) -> Tensor:
    """A side of -1 may have any length."""
    expected = f"{' x '.join(map(str, shape)) or 1} finite numbers of at most {LARGEST:g}"
    array = parsed(lambda: np.array(values, np.float64).reshape(shape), expected)
    if not (np.abs(array) <= LARGEST).all():
        raise InputError(f"Expected {expected}.")
    return torch.from_numpy(array.astype(np.float32))


def number(value: Any, low: float, high: float) -> Tensor:
    """A whole one if `low` is an int."""
    require_range("A control's value", value, low, high)
    return torch.tensor(type(low)(value))


def image(value: Any, shape: Shape) -> Tensor:
    def parse() -> np.ndarray:
        return np.frombuffer(base64.b64decode(value["bytes"]), np.uint8).reshape(shape)

    return torch.from_numpy(parsed(parse, "an image of the model's size") / np.float32(255))


def strokes(flat: Any) -> list[np.ndarray]:
    """The canvas sends each stroke as x, y, x, y...: several times faster to read than pairs."""
    return parsed(
        lambda: [np.array(line, np.float64).reshape(-1, 2) for line in flat[: MAX_STROKES + 1]],
        "strokes, each as x, y, x, y",
    )


def listed(values: Any, most: int) -> list[Any]:
    if not isinstance(values, list | tuple) or len(values) > most:
        raise InputError(f"Expected a list of up to {most}.")
    return list(values)
