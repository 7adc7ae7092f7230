"""All that a visitor has made and chosen, as plain values that can be kept and compared."""

import base64
import io
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from PIL import Image

from vae.config import MAX_LATENTS
from vae.live.wire import LARGEST, Json
from vae.pictures.reading import WORKING_SIDE, open_picture

MAX_UNDO = 200
MAX_POINTS = 20_000  # as in web/pad.js
MAX_CONTROLS = 20_000  # characters
MAX_CODES = 100  # one for each model that was explored

Stroke = tuple[int, ...]  # x, y, x, y... in the canvas's units of 0 to 1000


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

    @classmethod
    def checked(cls, text: str) -> "Picture":
        """From a browser. A damaged one fails now, and not on every page from now on."""
        with Image.open(io.BytesIO(base64.b64decode(text)), formats=["TIFF"]) as header:
            require(max(header.size) <= WORKING_SIDE)
            open_picture(io.BytesIO(base64.b64decode(text)))
        return cls(text)

    @cached_property
    def key(self) -> str:
        return f"{zlib.crc32(self.text.encode()):08x}"

    @cached_property
    def image(self) -> Image.Image:
        return open_picture(io.BytesIO(base64.b64decode(self.text)))


@dataclass(frozen=True)
class Drawing:
    """What is on the canvas: strokes or a picture. With neither, it is the opening example."""

    strokes: tuple[Stroke, ...] | None = None
    picture: Picture | None = None
    clean: bool = True  # whether the picture is cleaned up
    title: str = "Example"


@dataclass(frozen=True)
class Code:
    """A place in one model's latent space, and where exploring it began."""

    weights: str  # the model's checksum
    start: tuple[float, ...]
    z: tuple[float, ...]


@dataclass(frozen=True)
class Work:
    model: str
    drawing: Drawing = Drawing()
    codes: dict[str, Code] = field(default_factory=dict)  # by model
    controls: dict[str, Any] = field(default_factory=dict)  # by "page.name"

    def controls_with(self, other: "Work", page: str) -> dict[str, Any]:
        """These controls, but the other's for all that `page` shows."""
        shown = (f"{page}.", "model.")
        kept = {name: value for name, value in self.controls.items() if not name.startswith(shown)}
        return kept | {name: v for name, v in other.controls.items() if name.startswith(shown)}


def as_stroke(points: Sequence[float]) -> Stroke:
    if len(points) % 2 or not points:
        raise ValueError("A stroke is x, y, x, y...")
    return tuple(map(int, points))


def pack(history: Sequence[Work]) -> Json:
    """As JSON. A stroke or code is written once however many steps hold it; a picture, by key."""
    pool: dict[tuple[float, ...], int] = {}

    def place(values: tuple[float, ...]) -> int:
        return pool.setdefault(values, len(pool))

    steps = [
        {
            "model": work.model,
            "strokes": None if drawing.strokes is None else list(map(place, drawing.strokes)),
            "picture": drawing.picture and drawing.picture.key,
            "clean": drawing.clean,
            "title": drawing.title,
            "codes": {n: [c.weights, place(c.start), place(c.z)] for n, c in work.codes.items()},
            "controls": work.controls,
        }
        for work in history
        for drawing in [work.drawing]
    ]
    return {"steps": steps, "pool": list(pool)}


def unpack(packed: Json, pictures: dict[str, str], most: int) -> list[Work]:
    """Up to `most` steps. A picture that is not among `pictures` comes back titled LOST.

    A step refers to the pool, so a short text could describe a vast drawing. Each size is
    checked before it is built, and steps share what they refer to.
    """
    require(len(packed["steps"]) <= most)
    pool = [tuple(map(float, values)) for values in packed["pool"]]
    require(all(abs(value) <= LARGEST for values in pool for value in values))
    stroke = cache(lambda index: as_stroke(pool[index]))
    picture = cache(lambda key: Picture.checked(pictures[key]))

    def drawing(step: Json) -> Drawing:
        if step["picture"] and step["picture"] not in pictures:
            return Drawing((), title=LOST)
        require(sum(len(pool[index]) for index in step["strokes"] or ()) <= 2 * MAX_POINTS)
        drawn = None if step["strokes"] is None else tuple(map(stroke, step["strokes"]))
        photo = picture(step["picture"]) if step["picture"] else None
        return Drawing(drawn, photo, bool(step["clean"]), str(step["title"]))

    def code(weights: str, start: int, z: int) -> Code:
        require(len(pool[start]) == len(pool[z]) <= MAX_LATENTS)
        return Code(str(weights), pool[start], pool[z])

    def work(step: Json) -> Work:
        require(len(str(step["controls"])) < MAX_CONTROLS and len(step["codes"]) <= MAX_CODES)
        codes = {name: code(*parts) for name, parts in step["codes"].items()}
        return Work(str(step["model"]), drawing(step), codes, dict(step["controls"]))

    return list(map(work, packed["steps"]))


def require(within_limits: bool) -> None:
    if not within_limits:
        raise ValueError("This is more than the lab ever saves.")


LOST = "Your picture was lost"
MALFORMED = (
    OSError,
    Image.DecompressionBombError,
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    OverflowError,
    RecursionError,
)
