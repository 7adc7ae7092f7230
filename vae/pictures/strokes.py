"""Turns pen strokes into ink."""

from collections.abc import Iterable
from itertools import accumulate, islice, pairwise
from math import ceil

import cv2
import numpy as np

from vae.errors import InputError
from vae.pictures.cleanup.framing import DETAIL, INNER, PEN

Strokes = Iterable[Iterable[Iterable[float]]]

MAX_POINTS = 100_000  # half an hour of drawing at 60 points a second
MAX_STROKES = 5000
REACH = round(PEN * DETAIL) // 2
NIB = (np.hypot(*np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1]) <= REACH + 0.5).astype(np.uint8)
MALFORMED = "Strokes are a list of strokes, each a list of (x, y) pairs: [[(10, 12), (40, 11)]]."


def read_strokes(strokes: Strokes) -> list[np.ndarray]:
    """Checks them and returns an (n, 2) array for each stroke that has points."""
    lines, room = [], MAX_POINTS
    try:
        for stroke in islice(strokes, MAX_STROKES + 1):
            points = stroke if isinstance(stroke, np.ndarray) else list(islice(stroke, room + 1))
            lines.append(np.asarray(points, np.float64))
            if (room := room - len(points)) < 0:
                break
    except (TypeError, ValueError, OverflowError):
        raise InputError(MALFORMED) from None
    if room < 0 or len(lines) > MAX_STROKES:
        limit = f"{MAX_POINTS:,} points in {MAX_STROKES:,} strokes"
        raise InputError(f"The drawing is too long: the limit is {limit}.")
    lines = [line for line in lines if len(line)]
    if not lines:
        raise InputError("The drawing is empty: it needs at least one point.")
    if any(line.shape[1:] != (2,) for line in lines):
        raise InputError(MALFORMED)
    return lines


def draw_strokes(strokes: Strokes) -> np.ndarray:
    """The ink, in a size and pen width that do not depend on the strokes' units or position."""
    lines = read_strokes(strokes)
    points = np.concatenate(lines).T.copy() / 2  # (2, n); halved, so no difference can overflow
    if not np.isfinite(points).all():
        raise InputError("The drawing has a point that is not a finite number.")
    points -= points.min(1, keepdims=True)
    width, height = points.max(1).tolist()
    extent = max(width, height) or 1
    points = np.rint(points.T / extent * (INNER * 16) + REACH * 16).astype(np.int32, order="C")
    ends = accumulate(map(len, lines), initial=0)
    # A hairline that is widened afterwards costs the same however many points it has.
    hairline = np.zeros([ceil(side / extent * INNER) + len(NIB) for side in (height, width)], "u1")
    lines = [points[a:b] if b - a > 1 else points[[a, a]] for a, b in pairwise(ends)]
    cv2.polylines(hairline, lines, False, 1, shift=4)  # the points are in 1/16 pixels
    return cv2.dilate(hairline, NIB).astype(np.float32)
