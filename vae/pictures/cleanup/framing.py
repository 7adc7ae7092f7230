"""Frames ink as MNIST does: in a 20-pixel box, centred by mass in 28x28, with its pen width."""

import cv2
import numpy as np

from vae.pictures.reading import scaled_sides

SIDE, BOX = 28, 20
PEN = 2.2  # in MNIST's pixels; with its soft edge, this measures as MNIST's typical stroke
WIDEST_PEN = 3.8
DETAIL = 5  # ink is shaped at this many times MNIST's resolution
INNER = round((BOX - PEN) * DETAIL)  # the box that a hairline needs before it is widened


def frame(ink: np.ndarray) -> np.ndarray:
    """`ink` is float32 in [0, 1], of any size and not blank. Returns (28, 28)."""
    ink = crop(ink)
    scale = BOX * DETAIL / max(ink.shape)
    ink = resize(ink, (max(1, round(scale * len(ink))), max(1, round(scale * ink.shape[1]))))
    moments = cv2.moments(ink)
    middle = SIDE // 2 * DETAIL + (DETAIL - 1) / 2  # MNIST centres on pixel (14, 14)
    # Lopsided ink stops at the edge rather than being cut off.
    down, right = (
        min(max(middle - moments[axis] / moments["m00"], 0), SIDE * DETAIL - length)
        for axis, length in zip(("m01", "m10"), ink.shape, strict=True)
    )
    move = np.array([[1, 0, right], [0, 1, down]], np.float64)
    placed = cv2.warpAffine(ink, move, (SIDE * DETAIL, SIDE * DETAIL))
    return resize(placed, (SIDE, SIDE))


def is_framed(ink: np.ndarray) -> bool:
    """Whether a (28, 28) picture is already a digit as MNIST would have it."""
    paper = ink < 0.15
    if ink.max() < 0.8 or paper.all() or paper.mean() < 0.5:
        return False
    moments = cv2.moments(ink)
    off_centre = max(abs(moments[axis] / moments["m00"] - SIDE / 2) for axis in ("m10", "m01"))
    return off_centre < 1 and BOX - 2 <= max(crop(~paper).shape) <= BOX + 2


def even_pen(ink: np.ndarray) -> np.ndarray:
    """Redraws soft ink of any size, whose edge is at 0.5, with a pen as wide as MNIST's."""
    ink = crop(np.where(cv2.dilate((ink > 0.5).astype("u1"), None), ink, 0))  # type: ignore[call-overload]
    scale = max(1.0, 2 * INNER / max(ink.shape))  # never shrink: a thin line would break up
    mask = (cv2.resize(ink, None, fx=scale, fy=scale) > 0.5).astype("u1")
    length = max(crop(mask).shape)
    outlines, _ = cv2.findContours(np.pad(mask, 1), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    width = 2 * mask.sum() / max(1, sum(cv2.arcLength(line, True) for line in outlines))
    # Growing by g on each side gives a pen of (width + 2g) / (length + 2g) of the box.
    wanted = np.clip(width / length, PEN / BOX, WIDEST_PEN / BOX)
    return grow(mask, max((wanted * length - width) / (2 - 2 * wanted), -width / 4))


def grow(mask: np.ndarray, by: float) -> np.ndarray:
    """Moves the edge of a 0/1 mask outwards, or inwards if `by` is negative."""
    mask = np.pad(mask, max(0, int(by)) + 2)
    if by < 0:
        return (cv2.distanceTransform(mask, cv2.DIST_L2, 5) + by).clip(0, 1).astype("f4")
    return (by + 1 - cv2.distanceTransform(1 - mask, cv2.DIST_L2, 5)).clip(0, 1).astype("f4")


def crop(ink: np.ndarray) -> np.ndarray:
    x, y, width, height = cv2.boundingRect((ink > 0).astype("u1"))
    return ink[y : y + height, x : x + width]


def margins(mask: np.ndarray) -> np.ndarray:
    """The empty space around the marks in a mask: [[left, top], [right, bottom]]."""
    x, y, width, height = cv2.boundingRect(mask.astype("u1"))
    return np.array([[x, y], [mask.shape[1] - x - width, len(mask) - y - height]])


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    if image.shape[:2] == size:
        return image
    shrinking = size[0] * size[1] < image.shape[0] * image.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return cv2.resize(image, size[::-1], interpolation=method)


def shrink(image: np.ndarray, longer_side: int) -> np.ndarray:
    """Resizes without changing the proportions."""
    return resize(image, scaled_sides(image.shape[:2], longer_side))
