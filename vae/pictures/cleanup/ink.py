"""Finds the handwriting in a picture: flatten the paper, erase its ruling, keep the main mark."""

from contextlib import suppress
from itertools import islice

import cv2
import numpy as np

from vae.errors import InputError
from vae.pictures.cleanup.framing import crop, shrink
from vae.pictures.cleanup.marks import BLANK, at_full_strength, main_mark, strength, without_outline
from vae.pictures.cleanup.note import as_photographed, face_on, holds_whole_digit, notes
from vae.pictures.cleanup.ruling import without_ruling
from vae.pictures.cleanup.shadows import wedges

SMALLEST_SIDE = 200  # tiny pictures are enlarged, so the same steps suit them
FAINTEST = 0.07  # of the paper's brightness


def find_ink(picture: np.ndarray) -> np.ndarray:
    """From bytes (H, W, C) to float32 ink in [0, 1], whose strokes end at 0.5."""
    for corners in islice(notes(picture), 4):
        note, transform = face_on(picture, corners)
        with suppress(InputError):
            ink = isolate(without_paper(*as_dark_ink(note)))
            if holds_whole_digit(ink):
                return as_photographed(ink, transform, corners)
    return ink_on_page(picture)


def ink_on_page(picture: np.ndarray) -> np.ndarray:
    scale = max(1, SMALLEST_SIDE / max(picture.shape[:2]))
    picture = np.atleast_3d(cv2.resize(picture, None, fx=scale, fy=scale))
    grey, dimmest = as_dark_ink(picture)
    ink = isolate(without_paper(grey, dimmest))
    if (np.array(crop(ink).shape) > 0.8 * np.array(ink.shape)).all():
        # In a tight crop, strokes along the edge pass for background until there is a margin.
        grey = np.pad(grey, max(grey.shape) // 6, constant_values=np.quantile(grey[::4, ::4], 0.9))
        ink = isolate(without_paper(grey, dimmest))
    return ink


def isolate(ink: np.ndarray) -> np.ndarray:
    """Leaves only the handwriting, at full strength."""
    grain = float(np.median(ink[::4, ::4]))
    ink = (ink - grain).clip(0)
    strongest = strength(ink)
    ink = without_ruling(ink, strongest)
    peak, faintest = strength(ink), max(FAINTEST, 2 * grain)
    if peak < max(faintest, 0.25 * strongest):  # the scraps of a rule are not handwriting
        raise InputError(BLANK)
    ink = at_full_strength(without_outline(ink, peak), peak, faintest)
    return ink * main_mark(ink)


def as_dark_ink(picture: np.ndarray) -> tuple[np.ndarray, float]:
    """Mixes the colours into the one grey in which the ink is darkest against its paper.

    Also returns the dimmest paper whose ink may be brightened to make up for shade. In a negative,
    dim paper is not shade, and brightening would turn its grain into ink.
    """
    small, kernel = shrink(picture, 96), np.ones((19, 19), "u1")
    # Ink differs from most of what is near it, and is thin: the corner of a sheet is not.
    padded = cv2.copyMakeBorder(small, 24, 24, 24, 24, cv2.BORDER_REFLECT)
    paper = cv2.medianBlur(padded, 49).astype("f4")
    lighter = cv2.morphologyEx(padded, cv2.MORPH_TOPHAT, kernel).astype("f4")
    darker = cv2.morphologyEx(padded, cv2.MORPH_BLACKHAT, kernel)
    difference = np.atleast_3d((paper - padded).clip(-lighter, darker)[24:-24, 24:-24])
    middle = np.outer(*(np.hanning(side + 2)[1:-1] for side in small.shape[:2]))
    weight = np.square(difference).sum(2) * middle**3
    mix = np.tensordot(weight, difference, 2) + 1e-12
    mix /= np.abs(mix).sum()
    negative = float(-255 * mix.clip(None, 0).sum())
    return cv2.transform(picture, np.r_[mix, negative][None]), max(60, negative)


def without_paper(grey: np.ndarray, dimmest: float) -> np.ndarray:
    """How much darker each pixel is than the paper around it, which cancels shadows."""
    grey = cv2.GaussianBlur(grey, (0, 0), 0.8)

    def darkness(reach: int) -> np.ndarray:
        kernel = np.ones((2 * reach + 1, 2 * reach + 1), "u1")
        padded = cv2.copyMakeBorder(grey, reach, reach, reach, reach, cv2.BORDER_REPLICATE)
        paper = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, kernel)[reach:-reach, reach:-reach]
        return (paper - grey).astype("f4") / np.maximum(paper, np.float32(dimmest))

    # The shortest reach that spans the pen leaves the fewest shadows behind.
    options = [darkness(max(grey.shape) // part) for part in (40, 16, 6)]
    if shadow := wedges(options[-1], grey):
        options = [np.where(*shadow, option) for option in options]
    if strength(options[-1]) < 3 * FAINTEST:
        options.pop()  # what is both broad and faint is uneven light
    strong = options[-1] > 0.7 * strength(options[-1])
    totals = [option[strong].sum() for option in options]
    return next(o for o, total in zip(options, totals, strict=True) if total >= 0.9 * totals[-1])
