"""Opens picture files as people save them, into upright, opaque, 8-bit images."""

import warnings
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from vae.errors import InputError

register_heif_opener()

Picture = str | PathLike[str] | IO[bytes] | Image.Image

FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "HEIF", "AVIF", "PPM")
MAX_MEGAPIXELS = 150
WORKING_SIDE = 640  # enough for a small digit on a whole page
TOO_LARGE = f"The picture is too large: the limit is {MAX_MEGAPIXELS} megapixels."
CLUTTER = ("__MACOSX", "Thumbs.db", "desktop.ini")


def picture_files(folder: Path) -> Iterator[Path]:
    """Every file below `folder`, in order, apart from those that operating systems hide there."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in CLUTTER:
            continue
        if not path.is_dir():
            yield path
        elif not folder.resolve().is_relative_to(path.resolve()):  # a link can loop back
            yield from picture_files(path)


def open_picture(picture: Picture) -> Image.Image:
    """Mode L or RGB, no longer than WORKING_SIDE. The content decides the format, not the name."""
    if not isinstance(picture, str | PathLike | Image.Image) and not hasattr(picture, "read"):
        raise InputError(f"A picture is a path or a PIL image, not a {type(picture).__name__}.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of 108 megapixels and of odd metadata
            if isinstance(picture, Image.Image):
                return normalise(require_size(picture))
            with Image.open(picture, formats=FORMATS) as image:
                # JPEG can skip most of its work when asked for a smaller picture.
                require_size(image).draft(None, (WORKING_SIDE, WORKING_SIDE))
                return normalise(image)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(TOO_LARGE) from None
    except UnidentifiedImageError:
        raise InputError(why_unidentified(picture)) from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot open {error.filename}: {error.strerror}.") from None
    except Exception as error:  # each of Pillow's decoders fails in its own way
        raise InputError(f"The picture is cut short or damaged ({str(error).strip()}).") from error


def why_unidentified(file: Any) -> str:
    size = Path(file).stat().st_size if isinstance(file, str | PathLike) else file.seek(0, 2)
    if size == 0:
        return "The file is empty."
    return "The file is not a picture, or its start is damaged. Use PNG, JPEG, HEIC or the like."


def require_size(image: Image.Image) -> Image.Image:
    if image.width * image.height > MAX_MEGAPIXELS * 1e6:
        raise InputError(TOO_LARGE)
    if not image.width or not image.height:
        raise InputError("The picture is empty: it has no pixels.")
    return image


def normalise(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = to_eight_bits(image)
    grey = image.mode in ("1", "L")
    mode = "RGBA" if image.has_transparency_data else "L" if grey else "RGB"
    image = image.convert(mode)  # a copy, so the caller's image is left as it was
    image.thumbnail((WORKING_SIDE, WORKING_SIDE), Image.Resampling.BOX, reducing_gap=None)
    ImageOps.exif_transpose(image, in_place=True)
    return flatten(image) if mode == "RGBA" else image


def to_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep greys at 255 instead of scaling them."""
    values = np.nan_to_num(np.asarray(image))
    brightest = values.max()
    white = 1 if brightest <= 1 else 255 if brightest <= 255 else max(65535, brightest)
    result = Image.fromarray((values * np.float32(255 / white)).round().clip(0, 255).astype("u1"))
    result.info = dict(image.info)
    if "transparency" in result.info:
        result.putalpha(Image.fromarray(values != result.info.pop("transparency")))
    return result


def flatten(image: Image.Image) -> Image.Image:
    """Puts white paper behind transparency, or black paper if all that is visible is whitish."""
    alpha = image.getchannel("A")
    shades = image.convert("L").histogram(alpha)
    paper = "black" if sum(shades[200:]) > 0.98 * sum(shades) else "white"
    result = Image.new("RGB", image.size, paper)
    result.paste(image, mask=alpha)
    return result


def fit(image: Image.Image, channels: int, size: tuple[int, int]) -> np.ndarray:
    """The plain preparation: crop the middle to the right shape and resize. Bytes, (C, H, W)."""
    image = image.convert("L" if channels == 1 else "RGB")
    image = ImageOps.fit(image, (size[1], size[0]), Image.Resampling.BILINEAR)
    return np.atleast_3d(np.array(image)).transpose(2, 0, 1)
