"""Traces the printed lines of ruled or squared paper, which may slant and bend, and erases them."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from vae.pictures.cleanup.framing import margins

COLUMNS = 40  # a rule is looked for in this many columns of pixels
NEAR = 2.5  # pixels between a rule and a point that lies on it
FAINTEST_RULE = 0.025
# A rule may differ from its neighbours by these shares of half the picture's width.
TILTS, BENDS = (a.ravel() for a in np.meshgrid(np.r_[-8:9] / 100, np.r_[-4:5] / 80))


@dataclass(eq=False)
class Line:
    rows: np.ndarray  # in every column of the picture
    length: float  # as a share of the picture's width
    ends_at_edge: int
    darkness: float


def without_ruling(ink: np.ndarray, peak: float) -> np.ndarray:
    """`peak` is the darkness of the strongest marks."""
    level, upright = find_rules(ink, peak), find_rules(np.ascontiguousarray(ink.T), peak)
    if not level and not upright:
        return ink
    ruling = darkness_along(level, ink) + darkness_along(upright, ink.T).T
    kept = np.where(ink > ruling, ink, 0)
    if was_handwriting(len(level) + len(upright), kept, ink - kept, peak):
        return ink
    # Strokes that a rule cut are joined again, whichever way they run.
    reach, joined = max(ink.shape) // 50, kept
    for angle in np.linspace(0, np.pi, 8, endpoint=False):
        end = (reach * np.array([np.cos(angle), np.sin(angle)])).round().astype(int)
        line = np.zeros((2 * reach + 1, 2 * reach + 1), "u1")
        cv2.line(line, (reach - end).tolist(), (reach + end).tolist(), 1)
        bridged = cv2.morphologyEx(cv2.convertScaleAbs(kept, alpha=255), cv2.MORPH_CLOSE, line)
        joined = np.maximum(joined, bridged / np.float32(255))
    return np.minimum(ink, joined)


def was_handwriting(lines: int, kept: np.ndarray, erased: np.ndarray, peak: float) -> bool:
    """In a tight crop, a stroke crosses the picture too. The rest then reaches an edge as well."""
    rest = kept > 0.4 * peak
    if lines > 3 or (erased > 0.7 * peak).sum() < min(kept.shape) / 2:
        return False
    if (erased > 0.5 * peak).mean() > 0.02 * lines:  # too broad for print
        return True
    if rest.sum() < 0.2 * (erased > 0.4 * peak).sum():
        pieces = cv2.connectedComponents((kept + erased > 0.4 * peak).astype("u1"))[0] - 1
        return lines == 1 or (lines == 2 and pieces == 1)  # a 1, perhaps with an upstroke
    _, labels, stats, _ = cv2.connectedComponentsWithStats(rest.astype("u1"))
    areas = np.r_[0, stats[1:, cv2.CC_STAT_AREA]]
    strokes = np.isin(labels, np.flatnonzero(areas > 0.5 * areas.max()))  # not scraps of a rule
    return margins(strokes).min() < 0.04 * max(kept.shape)


def find_rules(ink: np.ndarray, peak: float) -> list[np.ndarray]:
    """The lines from left to right that are print, not pen, each as its row in every column."""
    lines = list(trace(ink, peak))
    rules = [line for line in lines if line.ends_at_edge == 2 and line.length > 0.65]
    # Lines that fade, or stop at a margin, count only in company, which strokes seldom keep.
    long = [line for line in lines if line.length > 0.62]
    edged = [line for line in long if line.ends_at_edge]
    company = edged if len(edged) >= 2 else long if len(long) >= 3 else lines
    if company is not lines or len(lines) >= 4:
        darkest = 1.5 * np.median([line.darkness for line in company])
        stop_short = len(edged) < len(lines) / 2
        rules += [x for x in lines if x.darkness < darkest and (x.ends_at_edge or stop_short)]
    return [line.rows for line in lines if line in rules]


def trace(ink: np.ndarray, peak: float) -> Iterator[Line]:
    """The long, thin and nearly parallel lines that run from left to right."""
    height, width = ink.shape
    x, y = ridge_points(ink, max(FAINTEST_RULE, 0.1 * peak))
    if len(np.unique(x)) < COLUMNS / 2:
        return
    # A Hough transform: points vote for the slope they share, then for each rule's own curve.
    slopes = np.linspace(-1, 1, 81)
    slope = slopes[np.square(votes(y - np.outer(slopes, x), 8, width)).sum(1).argmax()]
    bow = x**2 / (width / 2)
    offsets = y - np.outer(slope + TILTS, x) - np.outer(BENDS, bow)
    counts = votes(offsets, 2, width)
    powers = np.vander(np.linspace(-1, 1, width), 5)
    columns, free = (x + width // 2).astype(int), np.ones(len(x), bool)
    best = counts.max(0)
    for place in np.argsort(-best)[: (best >= 5).sum()]:
        curve = counts[:, place].argmax()
        on = free & (np.abs(offsets[curve] - (2 * place - width)) <= NEAR)
        if on.sum() < max(5, 0.7 * best[place]):
            continue
        for degree in (2, 3, 4) if on.sum() > COLUMNS / 2 else (1, 2):
            terms = powers[:, -degree - 1 :]
            rows = terms @ np.linalg.lstsq(terms[columns[on]], y[on])[0]
            on = free & (np.abs(rows[columns] - y) <= NEAR)
        free &= ~on
        in_view = np.flatnonzero((rows >= 0) & (rows < height))
        if on.any() and len(in_view) and on.sum() / COLUMNS > 0.55 * len(in_view) / width:
            gaps = np.array([columns[on].min() - in_view[0], in_view[-1] - columns[on].max()])
            darkness = float(np.median(ink[y[on], columns[on]]))
            yield Line(rows, on.sum() / COLUMNS, int((gaps < 0.05 * width).sum()), darkness)


def ridge_points(ink: np.ndarray, faintest: float) -> tuple[np.ndarray, np.ndarray]:
    """Where thin lines cross evenly spaced columns: x from the middle, and y."""
    width = ink.shape[1]
    columns = ((np.arange(COLUMNS) + 0.5) * width / COLUMNS).astype(int)
    samples = cv2.GaussianBlur(cv2.blur(ink, (5, 1))[:, columns], (1, 5), 0)
    thin = cv2.morphologyEx(samples, cv2.MORPH_TOPHAT, np.ones((width // 60 * 2 + 5, 1), "u1"))
    top = (thin == cv2.dilate(thin, np.ones((7, 1), "u1"))) & (thin > np.roll(thin, 1, 0))
    y, column = np.nonzero(top & (thin > faintest))
    return columns[column] - width // 2, y


def votes(offsets: np.ndarray, step: int, width: int) -> np.ndarray:
    """For each row of offsets, how many lie within `step` of -width, -width + step and so on."""
    bins = ((offsets + width) / step).astype(int).clip(0) + 1
    size = bins.max() + 1
    bins += size * np.arange(len(bins))[:, None]
    counts = np.bincount(bins.ravel(), minlength=size * len(bins)).reshape(-1, size)
    return counts[:, :-1] + counts[:, 1:]


def darkness_along(rules: list[np.ndarray], ink: np.ndarray) -> np.ndarray:
    """The most darkness that the rules explain. A pen that runs along one adds to it."""
    height, width = ink.shape
    reach = width // 100 + 3
    result, columns = np.zeros(ink.shape, "f4"), np.arange(width)
    for rule in rules:
        in_view = (rule >= 0) & (rule < height)
        rows = (rule[in_view].round().astype(int) + np.c_[-reach : reach + 1]).clip(0, height - 1)
        band = rows, columns[in_view]
        section = np.sort(ink[band][:, ::4])
        usual = section[:, [int(0.6 * section.shape[1])]]
        # The trace may be a pixel off, and print is uneven.
        allowed = 1.3 * cv2.dilate(usual, np.ones((3, 1), "u1")) + 0.15 * usual.max()
        result[band] = np.maximum(result[band], allowed)
    return result
