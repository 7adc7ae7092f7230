"""What is on the canvas: strokes or a picture, as plain values that can be kept and compared."""

import base64
import io
import zlib
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from PIL import Image
from torch import Tensor

from vae import sheets
from vae.errors import InputError
from vae.interface import Model
from vae.lab import wire
from vae.lab.loaded import LoadedModel
from vae.pictures.pixels import to_bytes, to_pixels
from vae.pictures.reading import WORKING_SIDE, open_picture

MAX_POINTS = 20_000
Stroke = tuple[int, ...]  # x, y, x, y... in the canvas's units of 0 to 1000
ORIGINS = {
    "pen": "Your drawing",
    "photo": "Your picture",
    "example": "Example",
    "sample": "One of its samples",
    "link": "The link's drawing",
}


@dataclass(frozen=True)
class Picture:
    """A photo or an example, stored without loss."""

    text: str  # a compressed TIFF, which holds any depth, in base64

    @classmethod
    def of(cls, image: Image.Image) -> "Picture":
        file, bare = io.BytesIO(), image.copy()
        bare.info = {}  # a photo's metadata can say where it was taken
        bare.save(file, "TIFF", compression="tiff_adobe_deflate")
        return cls(base64.b64encode(file.getvalue()).decode())

    @cached_property
    def key(self) -> str:
        return f"{zlib.crc32(self.text.encode()):08x}"

    @lru_cache(maxsize=32)  # noqa: B019 (one bound for the pictures of all sessions)
    def image(self) -> Image.Image:
        return open_picture(io.BytesIO(base64.b64decode(self.text)), WORKING_SIDE)


@dataclass(frozen=True)
class Drawing:
    origin: str = "pen"  # a key of ORIGINS
    strokes: tuple[Stroke, ...] = ()
    picture: Picture | None = None
    clean: bool = False  # whether the picture is cleaned up
    turns: int = 0  # quarter turns of the picture, clockwise

    def upright(self) -> Image.Image | None:
        return self.picture.image().rotate(-90 * self.turns, expand=True) if self.picture else None

    def seen_by(self, model: Model) -> Tensor:
        """(1, C, H, W), in whole grey levels. InputError if the model cannot read it."""
        if image := self.upright():
            return to_pixels(to_bytes(model.prepare(image, self.clean)))
        return to_pixels(to_bytes(model.prepare_strokes(wire.strokes(self.strokes))))

    def if_readable(self, model: Model) -> Tensor | None:
        try:
            return self.seen_by(model)
        except InputError:
            return None


def example(loaded: LoadedModel, number: int) -> Drawing:
    picture = Picture.of(sheets.grid(loaded.example(number)))
    return Drawing("example" if loaded.examples.real else "sample", picture=picture)


def opening(loaded: LoadedModel) -> Drawing:
    """What the canvas shows until someone draws: for digits, a 3 in two arcs."""
    if loaded.model.domain.kind != "digits":
        return example(loaded, 0)
    upper, lower = np.radians(np.linspace(-150, 100, 30)), np.radians(np.linspace(-100, 150, 30))
    x = np.r_[490 + 160 * np.cos(upper), 490 + 190 * np.cos(lower)]
    y = np.r_[335 + 140 * np.sin(upper), 640 + 168 * np.sin(lower)]
    stroke = np.c_[x + 0.12 * (500 - y), y].round().astype(int).ravel().tolist()
    return Drawing("example", (tuple(stroke),))
