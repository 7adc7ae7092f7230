"""Trial passes, which work out how an encoder and a decoder are to be called."""

import math
import re
import traceback
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import torch
from torch import Tensor

from vae.config import MAX_SIDE, PACKAGE, Shape
from vae.errors import InputError
from vae.interop.adapters import DRAWN, HALVES, Decoder, Encoder

PICTURES = 5  # in a trial; an odd count, which no reshaping gives by accident
MEAN = re.compile(r"(^|[._])(mu|mean|loc|embedding)s?($|_)")
SPREADS = {  # as names give them away; the first match counts
    "log_std": re.compile(r"log_?(std|sigma|scale)(?!.*(2|sq))"),
    "log_var": re.compile(r"log_?(var|cov|sigma)"),
    "variance": re.compile(r"[._]var|sigma_?(2|sq)"),
    "std": re.compile(r"std|sigma|scale"),
}


class Misfit(Exception):
    """Why one way of calling failed. The further it got, the more it has to say."""

    def __init__(self, progress: int, message: str) -> None:
        super().__init__(message)
        self.progress = progress


@torch.no_grad()
def connect(encoder: Encoder, decoder: Decoder, shapes: Sequence[Shape], extra: int = 0) -> None:
    """Sets both up for the first of `shapes` that goes in and comes out again.

    The decoder takes `extra` inputs beside the code.
    """
    misfits = []
    for shape in shapes:
        decoder.shape, x = shape, torch.rand(PICTURES, *shape)
        for encoder.takes in (shape, (math.prod(shape),)):
            try:
                return find_code(encoder, decoder, x, extra)
            except Misfit as misfit:
                misfits.append(misfit)
    furthest = max(misfits, key=lambda misfit: misfit.progress)
    others = f" No other size fits either, up to {MAX_SIDE} a side." * (len(shapes) > 2)
    raise InputError(f"{str(furthest).rstrip('.')}.{others}") from furthest.__cause__


def find_code(encoder: Encoder, decoder: Decoder, x: Tensor, extra: int) -> None:
    given = (len(x), *encoder.takes)
    try:
        found, other = (encoder.with_noise(x, noise) for noise in (0, 1))
    except InputError:
        raise
    except Exception as error:
        problem = f"The encoder takes neither pictures {tuple(x.shape)} nor flat rows of them"
        raise Misfit(0, f"{problem}: {explained(error)}") from error
    codes = {name: code for name, code in found.items() if len(code) == len(x)}
    drawn = [name for name in codes if not same(codes[name], other[name])]
    misfits = []
    for encoder.mean_at, encoder.spread_at in readings(codes, drawn, x[0].numel()):
        code = encoder.mean_and_spread(x)[0]
        code = code.reshape(len(x), -1) if code.ndim == 1 else code
        if extra:
            code = torch.cat([code.flatten(1), code.new_zeros(len(x), extra)], 1)
        try:
            return find_picture(decoder, code)
        except Misfit as misfit:
            misfits.append(misfit)
    shapes = ", ".join(str(tuple(tensor.shape)) for tensor in found.values()) or "no tensor"
    misfits.append(Misfit(0, f"For {given}, the encoder gives {shapes}: no code for each picture."))
    raise max(misfits, key=lambda misfit: misfit.progress)


def readings(
    codes: dict[str, Tensor], drawn: list[str], pixels: int
) -> Iterator[tuple[str, str | None]]:
    """Where the mean and the spread may be, the likeliest first."""
    steady = [name for name in codes if name not in drawn]
    steady.sort(key=lambda name: (not MEAN.search(name.lower()), codes[name][0].numel() == pixels))
    for mean in steady:
        # In evaluation mode, z is often the mean itself.
        alike = [name for name in steady if codes[name].shape == codes[mean].shape]
        alike = [name for name in alike if not same(codes[name], codes[mean])]
        if alike:
            yield mean, min(alike, key=lambda name: named_spread(name) is None)
    for name in drawn:
        if codes[name][0].numel() != pixels:
            yield name, DRAWN
    for name in steady:
        yield name, None
        if codes[name].ndim > 1 and codes[name].shape[1] % 2 == 0:
            yield name, HALVES


def find_picture(decoder: Decoder, code: Tensor) -> None:
    errors, latents = [], code[0].numel()
    for decoder.takes in dict.fromkeys([tuple(code.shape[1:]), (latents,), (latents, 1, 1)]):
        try:
            found = decoder.run(code.reshape(-1, *decoder.takes))
        except InputError:
            raise
        except Exception as error:
            errors.append(error)
            continue
        size = len(code) * math.prod(decoder.shape)
        with suppress(StopIteration):
            decoder.picture_at = next(name for name in found if found[name].numel() == size)
            return
        shapes = ", ".join(str(tuple(tensor.shape)) for tensor in found.values()) or "no tensor"
        wanted = (len(code), *decoder.shape)
        raise Misfit(2, f"The decoder gives {shapes}, but the encoder's pictures were {wanted}.")
    problem = f"The decoder does not take the encoder's codes, {tuple(code.shape)}"
    raise Misfit(1, f"{problem}: {explained(errors[0])}") from errors[0]


def same(a: Tensor, b: Tensor) -> bool:
    return torch.allclose(a, b, atol=1e-6, equal_nan=True)


def named_spread(name: str | None) -> str | None:
    if name == DRAWN:
        return "std"
    return next((kind for kind in SPREADS if SPREADS[kind].search((name or "").lower())), None)


def explained(error: BaseException) -> str:
    """An error in someone's code on one line, with the last line of theirs that it passed."""
    libraries = (str(PACKAGE), str(Path(torch.__file__).parent), "<frozen")
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(libraries)]
    where = f" (line {theirs[-1].lineno}, in {theirs[-1].name})" if theirs else ""
    return f"{type(error).__name__}: {' '.join(str(error).split()):.300}{where}"
