"""Opens picture files as people save them, into upright images of a workable size."""

import math
import threading
import warnings
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.ExifTags import Base as Tag
from PIL.JpegImagePlugin import JpegImageFile
from PIL.TiffImagePlugin import TiffImageFile

from vae.errors import InputError
from vae.pictures.shades import as_image, opaque_bytes, usual_white, values_of

Picture = str | PathLike[str] | IO[bytes] | Image.Image

FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "PPM")  # and HEIC, on demand
MAX_MEGAPIXELS = 150
MAX_DECODING = 700e6  # bytes, which some kinds of file need at fewer pixels
HUGE_MEGAPIXELS = 5  # larger pictures are opened one at a time
WORKING_SIDE = 640  # enough for a small digit on a whole page
TOO_LARGE = f"The picture is too large: the limit is {MAX_MEGAPIXELS} megapixels."
ONE_HUGE_PICTURE = threading.Lock()

# Pillow warns of 108 megapixels and of odd metadata. `catch_warnings` is not safe in threads.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")


def open_picture(picture: Picture, longest: float = math.inf) -> Image.Image:
    """Mode L, RGB, RGBA or F (deep grey, with its stored values), at most WORKING_SIDE long.

    A file with a side over `longest` is refused unread. The content decides the format, not the
    name. `displayable` makes the result fit to show.
    """
    if not isinstance(picture, str | PathLike | Image.Image) and not hasattr(picture, "read"):
        kind = type(picture).__name__
        raise InputError(f"A picture is a path, a PIL image or an array, not a {kind}.")
    try:
        if isinstance(picture, Image.Image):
            return normalise(require_size(picture))
        with identify(picture) as image:
            if max(image.size) > longest:
                raise InputError(f"The picture is over {longest} pixels long.")
            huge = decoding_bytes(require_size(image)) > 4e6 * HUGE_MEGAPIXELS
            with ONE_HUGE_PICTURE if huge else nullcontext():
                image.draft(None, (WORKING_SIDE, WORKING_SIDE))  # JPEG then skips most of its work
                return normalise(image)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(TOO_LARGE) from None
    except UnidentifiedImageError:
        raise InputError(why_unidentified(picture)) from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot open {error.filename}: {error.strerror}.") from None
    except MemoryError:
        raise InputError("The picture needs more memory than is free. Shrink it.") from None
    except Exception as error:  # each of Pillow's decoders fails in its own way
        reason = f"{str(error).strip():.100}"
        raise InputError(f"The picture is cut short or damaged ({reason}).") from error


def displayable(image: Image.Image) -> Image.Image:
    """An opened picture in mode L or RGB: on its own scale, and on paper that contrasts."""
    values = values_of(image)
    white = usual_white(float(values.max())) if image.mode == "F" else 255
    return as_image(opaque_bytes(values, white, None))


def identify(file: str | PathLike[str] | IO[bytes]) -> Image.Image:
    try:
        return Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        if opening(file)[4:8] != b"ftyp":
            raise
    from pillow_heif import register_heif_opener  # only now: its wheels bundle GPL code

    register_heif_opener()
    return Image.open(file, formats=["HEIF"])


def opening(file: Any) -> bytes:
    if isinstance(file, str | PathLike):
        with Path(file).open("rb") as opened:
            return opened.read(8)
    file.seek(0)
    return file.read(8)


def why_unidentified(file: Any) -> str:
    if not opening(file):
        return "The file is empty."
    return "The file is not a picture, or its start is damaged. Use PNG, JPEG, HEIC or the like."


def require_size(image: Image.Image) -> Image.Image:
    if image.width * image.height > MAX_MEGAPIXELS * 1e6:
        raise InputError(TOO_LARGE)
    if not image.width or not image.height:
        raise InputError("The picture is empty: it has no pixels.")
    if (needed := decoding_bytes(image)) > MAX_DECODING:
        limit = image.width * image.height / 1e6 * MAX_DECODING / needed
        raise InputError(
            f"The picture is too large: the limit for this kind of {image.format} is "
            f"{limit:.0f} megapixels. Shrink it, or save it as PNG."
        )
    return image


def decoding_bytes(image: Image.Image) -> float:
    """The most memory that the file's decoder holds at once, judged from its header."""
    pixels, bands = image.width * image.height, len(image.getbands())
    if image.format == "WEBP":
        return 16 * pixels  # four copies
    if image.format in ("AVIF", "HEIF"):  # as measured; a phone keeps a quarter of the colour
        return (4 if image.info.get("chroma") == 420 else 5.2) * max(3, bands) * pixels
    if isinstance(image, JpegImageFile) and image.info.get("progressive"):
        return 2 * bands * pixels  # every coefficient of a JPEG
    if isinstance(image, TiffImageFile):
        # The picture, a second one if it must be turned, and a strip or tile as it is stored.
        tag = image.tag_v2.get
        strip = min(pixels, tag(Tag.RowsPerStrip, pixels) * tag(Tag.ImageWidth, 1))
        piece = tag(Tag.TileWidth, 0) * tag(Tag.TileLength, 0) or strip
        stored = piece * tag(Tag.SamplesPerPixel, 1) * max(tag(Tag.BitsPerSample, [1])) / 8
        copies = 1 if tag(Tag.Orientation, 1) == 1 else 2
        return copies * pixels * (1 if image.mode in ("1", "L", "P") else 4) + stored
    return 4 * pixels


def normalise(image: Image.Image) -> Image.Image:
    if image.width * image.height > 5 * HUGE_MEGAPIXELS * 1e6:
        image = reduced_in_bands(image)
    image = in_plain_mode(image)
    if max(image.size) > WORKING_SIDE:  # `thumbnail` rounds a thin side to nothing
        image = image.resize(scaled_sides(image.size, WORKING_SIDE), Image.Resampling.BOX)
    ImageOps.exif_transpose(image, in_place=True)
    return image


def scaled_sides(sides: tuple[int, ...], longer_side: int) -> tuple[int, int]:
    """Two sides in the same proportion, each of at least a pixel."""
    scale = longer_side / max(sides)
    return max(1, round(scale * sides[0])), max(1, round(scale * sides[1]))


def in_plain_mode(image: Image.Image) -> Image.Image:
    """Always a copy, so the caller's image is left as it was."""
    if not image.mode.startswith(("I", "F")):
        grey = image.mode in ("1", "L")
        return image.convert("RGBA" if image.has_transparency_data else "L" if grey else "RGB")
    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    info = dict(image.info)
    if "transparency" in info:  # mode F has no alpha, so clear pixels become the lightest
        values[values == info.pop("transparency")] = values.max()
    result = Image.fromarray(values)
    result.info = info
    return result


def reduced_in_bands(image: Image.Image) -> Image.Image:
    """Converting or resizing a whole picture would copy it, at up to 600 MB a time."""
    image.load()
    factor = max(1, max(image.size) // (2 * WORKING_SIDE))
    width, height = image.size
    bands = [
        in_plain_mode(image.crop((0, top, width, min(height, top + 32 * factor)))).reduce(factor)
        for top in range(0, height, 32 * factor)
    ]
    result = Image.fromarray(np.concatenate([np.asarray(band) for band in bands]))
    result.info = bands[0].info
    return result


def fit(image: Image.Image | np.ndarray, channels: int, size: tuple[int, int]) -> np.ndarray:
    """Crops the middle of an opaque 8-bit picture to shape, and resizes. Bytes, (C, H, W)."""
    if isinstance(image, np.ndarray):
        if image.shape == (*size, channels):
            return image.transpose(2, 0, 1)
        image = as_image(image)
    image = image.convert("L" if channels == 1 else "RGB")
    image = ImageOps.fit(image, (size[1], size[0]), Image.Resampling.BILINEAR)
    return np.atleast_3d(np.array(image)).transpose(2, 0, 1)
