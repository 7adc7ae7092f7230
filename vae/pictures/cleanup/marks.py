"""Chooses, among all the marks on a page, the strokes that make up the digit."""

import cv2
import numpy as np

from vae.errors import InputError

SPECK = 40  # pixels
EDGE = 0.4  # of the ink's strength, where a stroke ends
LIGHTEST_STROKE = 0.28  # of the ink's strength
BLANK = "The picture looks blank: no handwriting stands out from the paper."


def centrality(shape: tuple[int, ...]) -> np.ndarray:
    """1 over most of a picture, falling at its edges, where tables and fingers intrude."""
    rows, columns = (np.hanning(side + 2)[1:-1].astype("f4") * 3 + 0.2 for side in shape[:2])
    return np.outer(rows.clip(0, 1), columns.clip(0, 1))


def strength(ink: np.ndarray) -> float:
    """The value of the strongest marks, ignoring specks."""
    counts = cv2.calcHist([ink * centrality(ink.shape)], [0], None, [256], [0, 256 / 255])
    return float((counts[::-1].cumsum() >= SPECK)[:255].sum() / 255)


def without_outline(ink: np.ndarray, peak: float) -> np.ndarray:
    """Erases a faint mark that frames the strong ones: the edge of a white note on a white desk."""
    strong = ink > 0.75 * peak
    x, y, width, height = cv2.boundingRect(strong.astype("u1"))
    visible = (ink > 0.15 * peak).astype("u1")
    if not 0.05 * max(ink.shape) < max(width, height) < 0.9 * max(cv2.boundingRect(visible)[2:]):
        return ink
    _, labels, stats, _ = cv2.connectedComponentsWithStats(visible)
    low, high = stats[:, :2], stats[:, :2] + stats[:, 2:4]
    around = np.flatnonzero((low < (x, y)).all(1) & (high > (x + width, y + height)).all(1))
    frames = np.setdiff1d(around, np.r_[0, labels[strong]])
    return np.where(np.isin(labels, frames), 0, ink) if len(frames) else ink


def at_full_strength(ink: np.ndarray, peak: float, faintest: float) -> np.ndarray:
    """Scales ink so that strokes end at 0.5, including those drawn with a lighter hand."""
    result = (ink * (0.5 / EDGE / peak)).clip(0, 1)
    # Beside a strong stroke, faint ink is only its blur.
    reach = max(ink.shape) // 80 * 2 + 3
    around = cv2.dilate(ink, np.ones((reach, reach), "u1"))
    faint = (ink > max(0.16 * peak, faintest / 2)) & (ink > 0.55 * around) & (around < 0.65 * peak)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(faint.astype("u1"))
    for label in 1 + np.flatnonzero(stats[1:, 2:4].max(1) > 0.05 * max(ink.shape)):
        x, y, width, height, area = stats[label]
        if min(x, y, ink.shape[1] - x - width, len(ink) - y - height) == 0:
            continue  # a crease or a shadow, which comes from outside
        box = np.s_[y : y + height, x : x + width]
        stroke = labels[box] == label
        own = np.quantile(ink[box][stroke], 0.85)
        thickness = 2 * cv2.distanceTransform(np.pad(stroke, 1).astype("u1"), cv2.DIST_L1, 3).max()
        if own > max(LIGHTEST_STROKE * peak, faintest) and area > 2 * thickness**2:
            result[box][stroke] = np.maximum(result[box], ink[box] / own)[stroke].clip(0, 1)
    return result


def main_mark(ink: np.ndarray) -> np.ndarray:
    """A mask of the heaviest central mark, with the pieces near it and without specks."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((ink > 0.35).astype("u1"))
    solid = ink > 0.5
    weight = np.bincount(labels[solid], ink[solid] * centrality(ink.shape)[solid] ** 2, len(stats))
    if not weight.any():
        raise InputError(BLANK)
    low, high = stats[:, :2], stats[:, :2] + stats[:, 2:4]
    length = stats[:, 2:4].max(1)
    heavy = weight > 0.04 * weight.max()
    whole = (weight > 0) & (low > 0).all(1) & (high < ink.shape[::-1]).all(1)
    chosen = np.arange(len(weight)) == weight.argmax()
    while True:
        box_low, box_high = low[chosen].min(0), high[chosen].max(0)
        size = (box_high - box_low).max()
        beside, above = np.maximum(low - box_high, box_low - high).T
        near = np.maximum(beside, above) < np.minimum(0.25 * size, 2 * length)
        # A bar or a foot may lie further off, as it is long and in line with the rest.
        in_line = (beside < 0.1 * size) & (above < 0.5 * np.maximum(size, length))
        loose = in_line & (length > 0.3 * size) & (stats[:, 2] < 1.5 * size)
        joined = chosen | (near & heavy) | (loose & (heavy | whole))
        if (joined == chosen).all():
            break
        chosen = joined
    if size < 0.02 * max(ink.shape) or stats[chosen, cv2.CC_STAT_AREA].sum() < SPECK:
        raise InputError(BLANK)
    return chosen[labels]
