"""Finds the handwriting in a picture: flatten the paper, erase its ruling, keep the main mark."""

import cv2
import numpy as np

from vae.errors import InputError
from vae.pictures.framing import crop, resize

SMALLEST_SIDE = 200  # tiny pictures are enlarged, so the same steps suit them
FAINTEST = 0.07  # of the paper's brightness
SPECK = 40  # pixels
EDGE = 0.4  # of the ink's strength, where a stroke ends
BLANK = "The picture looks blank: no handwriting stands out from the paper."


def find_ink(picture: np.ndarray) -> np.ndarray:
    """From bytes (H, W, C) to float32 ink in [0, 1], whose strokes end at 0.5."""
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
    grain = np.median(ink[::4, ::4])
    ink = without_ruling((ink - grain).clip(0))
    peak = strength(ink)
    if peak < max(FAINTEST, 2 * grain):
        raise InputError(BLANK)
    ink = (ink * (0.5 / EDGE / peak)).clip(0, 1)
    return ink * main_mark(ink)


def centrality(shape: tuple[int, ...]) -> np.ndarray:
    """1 over most of a picture, falling at its edges, where tables and fingers intrude."""
    rows, columns = (np.hanning(side + 2)[1:-1].astype("f4") * 3 + 0.2 for side in shape[:2])
    return np.outer(rows.clip(0, 1), columns.clip(0, 1))


def strength(ink: np.ndarray) -> float:
    """The value of the strongest marks, ignoring specks."""
    counts = cv2.calcHist([ink * centrality(ink.shape)], [0], None, [256], [0, 256 / 255])
    return float((counts[::-1].cumsum() >= SPECK)[:255].sum() / 255)


def as_dark_ink(picture: np.ndarray) -> tuple[np.ndarray, float]:
    """Mixes the colours into the one grey in which the ink is darkest against its paper.

    Also returns the dimmest paper whose ink may be brightened to make up for shade. In a negative,
    dim paper is not shade, and brightening would turn its grain into ink.
    """
    scale = 96 / max(picture.shape[:2])
    size = (max(1, round(scale * len(picture))), max(1, round(scale * picture.shape[1])))
    small, kernel = resize(picture, size), np.ones((19, 19), "u1")
    # Ink differs from most of what is near it, and is thin: the corner of a sheet is not.
    padded = cv2.copyMakeBorder(small, 24, 24, 24, 24, cv2.BORDER_REFLECT)
    paper = cv2.medianBlur(padded, 49).astype("f4")
    lighter = cv2.morphologyEx(padded, cv2.MORPH_TOPHAT, kernel).astype("f4")
    darker = cv2.morphologyEx(padded, cv2.MORPH_BLACKHAT, kernel)
    difference = np.atleast_3d((paper - padded).clip(-lighter, darker)[24:-24, 24:-24])
    middle = np.outer(*(np.hanning(side + 2)[1:-1] for side in size))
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
    if strength(options[-1]) < 3 * FAINTEST:
        options.pop()  # what is both broad and faint is uneven light
    strong = options[-1] > 0.7 * strength(options[-1])
    totals = [option[strong].sum() for option in options]
    return next(o for o, total in zip(options, totals, strict=True) if total >= 0.9 * totals[-1])


def without_ruling(ink: np.ndarray) -> np.ndarray:
    """Erases long straight lines that are faint and cross the picture, or come in fours."""
    peak, side = strength(ink), min(ink.shape)
    marks = (ink > max(EDGE * peak / 2, FAINTEST / 2)).astype("u1")
    thin = cv2.morphologyEx(marks, cv2.MORPH_TOPHAT, np.ones((9, 9), "u1"))
    found = cv2.HoughLinesP(thin, 1, np.pi / 360, side // 5, None, side // 4, 10)
    if found is None:
        return ink
    ends = found.reshape(-1, 2, 2)  # line, end, (x, y)
    along = np.linspace(ends[:, 0], ends[:, 1], 50).round().astype(int)
    darkness = np.median(ink[along[..., 1], along[..., 0]], axis=0)
    to_edge = np.minimum(ends, np.array(ink.shape[::-1]) - 1 - ends).min(2).max(1)
    ruled = ((to_edge < 0.03 * side) & (darkness < 0.7 * peak)) | (parallels(ends) >= 4)
    if not ruled.any():
        return ink
    band = np.zeros(ink.shape, "u1")
    for start, end in ends[ruled]:
        reach = 4 * (end - start)  # Hough finds only parts of a line
        cv2.line(band, (start - reach).tolist(), (end + reach).tolist(), 1, 5)
    kept = np.where(band & (ink < 1.3 * np.quantile(darkness[ruled], 0.9)), 0, ink)
    # Strokes that a line cut are joined again.
    joined = cv2.morphologyEx(kept, cv2.MORPH_CLOSE, np.ones((11, 11), "u1"))
    return np.minimum(ink, joined)


def parallels(ends: np.ndarray) -> np.ndarray:
    """For each line, how many separate lines run the same way. No digit has more than three."""
    direction = (ends[:, 1] - ends[:, 0]).astype(float)
    direction /= np.linalg.norm(direction, axis=1, keepdims=True) + 1e-9
    offsets = ends.mean(1) @ (direction[:, ::-1] * (1, -1)).T  # of each line, across each line
    alike = np.abs(direction @ direction.T) > np.cos(np.radians(5))
    gaps = [np.diff(np.sort(offsets[same, i])) for i, same in enumerate(alike)]
    return np.array([1 + (gap > 10).sum() for gap in gaps])


def main_mark(ink: np.ndarray) -> np.ndarray:
    """A mask of the heaviest central mark, with the pieces near it and without specks."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((ink > 0.35).astype("u1"))
    weight = np.bincount(labels.ravel(), (ink * (ink > 0.5) * centrality(ink.shape) ** 2).ravel())
    low, high = stats[:, :2], stats[:, :2] + stats[:, 2:4]
    chosen = np.arange(len(weight)) == weight.argmax()
    while True:
        box_low, box_high = low[chosen].min(0), high[chosen].max(0)
        size = (box_high - box_low).max()
        gap = np.maximum(low - box_high, box_low - high).max(1)
        near = (gap < 0.25 * size) & (weight > 0.04 * weight.max())
        if (near == chosen).all():
            break
        chosen = near
    if size < 0.02 * max(ink.shape) or stats[chosen, cv2.CC_STAT_AREA].sum() < SPECK:
        raise InputError(BLANK)
    return chosen[labels]
