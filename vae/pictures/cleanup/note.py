"""Finds a note or a sheet lying on a desk, so that only what is written on it is read."""

from collections.abc import Iterator

import cv2
import numpy as np

from vae.pictures.cleanup.framing import margins, shrink

SMALL = 160  # pixels along the longer side while searching
EDGES = (24, 10, 4, 48)  # steps in colour that may bound a note
SQUARE = np.ones((3, 3), "u1")
TRIM = 0.94  # leaves out the note's own edge


def notes(picture: np.ndarray) -> Iterator[np.ndarray]:
    """The four corners, (x, y), of each evenly coloured patch that has a mark on it."""
    if max(picture.shape) < 1.25 * SMALL:  # a digit on a note would be a few pixels
        return
    small = shrink(picture, SMALL)
    marks = largest_channel(cv2.absdiff(small, cv2.medianBlur(small, 11)))
    blank = cv2.medianBlur(small, 5)  # thin lines go, edges stay
    steps = largest_channel(cv2.morphologyEx(blank, cv2.MORPH_GRADIENT, SQUARE))
    for mask in even_areas(blank, steps):
        outlines, nesting = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
        patches = [o for i, o in enumerate(outlines) if len(o) > 24 and nesting[0, i, 3] < 0]
        for patch in sorted(patches, key=cv2.contourArea, reverse=True)[:4]:
            corners = four_corners(patch) if is_well_placed(patch, steps) else None
            if corners is not None and is_note(corners, small, marks):
                yield (corners + 0.5) * max(picture.shape) / SMALL


def even_areas(picture: np.ndarray, steps: np.ndarray) -> Iterator[np.ndarray]:
    """Masks that may each show the note as a patch of its own, the likeliest first."""
    for edge in EDGES:
        yield (steps < edge).astype("u1")
    # A hard shadow or a bold digit can cut that patch in two, but leaves the note's colour.
    channels = [largest_channel(picture)]
    if picture.ndim == 3:
        saturation = cv2.cvtColor(picture, cv2.COLOR_RGB2HSV)[..., 1]
        channels += [saturation, *cv2.split(cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb))[1:]]
    for channel in channels:
        _, high = cv2.threshold(channel, 0, 1, cv2.THRESH_OTSU)
        rarer = high if high.mean() < 0.5 else 1 - high
        yield cv2.erode(cv2.morphologyEx(rarer, cv2.MORPH_CLOSE, SQUARE), SQUARE)


def is_well_placed(outline: np.ndarray, steps: np.ndarray) -> bool:
    """Whether a patch is near the middle, mostly in view and bounded by edges, not by shading."""
    (x, y), size = outline[:, 0].T, np.array(steps.shape[::-1])
    low, high = outline.min((0, 1)), outline.max((0, 1)) + 1
    sides_cut = (low == 0).sum() + (high == size).sum()
    off_centre = np.abs((low + high) / size - 1).max()
    if sides_cut > 2 or (high - low).min() < 8 or off_centre > 0.8:
        return False
    # Paper between a stroke and the picture's edge can look like a note that is partly in view.
    if sides_cut and (off_centre > 0.5 or cv2.contourArea(outline) < 0.15 * steps.size):
        return False
    return bool((cv2.dilate(steps, SQUARE, iterations=2)[y, x] >= min(EDGES)).mean() > 0.55)


def four_corners(outline: np.ndarray) -> np.ndarray | None:
    """None unless the outline is nearly a rectangle."""
    hull = cv2.convexHull(outline)
    area = cv2.contourArea(hull)
    if cv2.contourArea(outline) <= 0.75 * area:
        return None
    for slack in (0.02, 0.04):
        corners = cv2.approxPolyDP(hull, slack * cv2.arcLength(hull, True), True)[:, 0]
        if len(corners) == 4 and cv2.contourArea(corners) > 0.85 * area and is_squarish(corners):
            return corners.astype("f4")
    box = cv2.boxPoints(cv2.minAreaRect(hull))  # for corners that are rounded or out of view
    return box if area > 0.86 * cv2.contourArea(box) else None


def is_squarish(corners: np.ndarray) -> bool:
    """Whether every corner is within 35 degrees of a right angle, as perspective leaves it."""
    sides = corners - np.roll(corners, 1, 0)
    sides = sides / np.linalg.norm(sides, axis=1, keepdims=True)
    return bool(np.abs((sides * np.roll(sides, 1, 0)).sum(1)).max() < np.sin(np.radians(35)))


def is_note(corners: np.ndarray, picture: np.ndarray, marks: np.ndarray) -> bool:
    """It has a mark on it, and differs from what is around it, as the hole in a 0 does not."""

    def within(share: float) -> np.ndarray:
        return cv2.fillConvexPoly(np.zeros_like(marks), scaled(corners, share).astype("i4"), 1) > 0

    inside = within(0.8)
    if (marks[inside] > 12).sum() < 5:
        return False
    desk = picture[within(2) & ~within(1.1)]
    colour = np.median(picture[inside][::3], axis=0)
    alike = np.abs(desk - colour).reshape(-1, colour.size).max(1) <= min(EDGES)
    return bool(alike.sum() < 0.25 * len(desk))


def face_on(picture: np.ndarray, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The note alone as a rectangle, and the transform that made it so."""
    sides = np.linalg.norm(corners - np.roll(corners, -1, 0), axis=1)
    size = ((sides[:2] + sides[2:]) / 2 * max(1, 200 / sides.max())).astype(int)
    rectangle = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size
    transform = cv2.getPerspectiveTransform(scaled(corners, TRIM), rectangle.astype("f4"))
    note = cv2.warpPerspective(picture, transform, size.tolist(), borderMode=cv2.BORDER_REPLICATE)
    return np.atleast_3d(note), transform


def holds_whole_digit(ink: np.ndarray) -> bool:
    """Ink that runs off the patch, or is a mere speck, shows that the patch was not a note."""
    before, after = margins(ink > 0) / ink.shape[::-1]
    clear, central = min(*before, *after) > 0.01, np.abs(before - after).max() < 0.7
    return bool(clear and central and (before + after).min() < 0.94)


def as_photographed(ink: np.ndarray, transform: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Undoes `face_on` but keeps the detail: only the photo says which way is up."""
    scale = max(1, 300 / np.ptp(corners, axis=0).max())
    left, top = corners.min(0)
    back = np.array([[scale, 0, -scale * left], [0, scale, -scale * top], [0, 0, 1]])
    size = (scale * np.ptp(corners, axis=0)).astype(int).tolist()
    return cv2.warpPerspective(ink, back @ np.linalg.inv(transform), size)


def scaled(corners: np.ndarray, share: float) -> np.ndarray:
    return corners.mean(0) + share * (corners - corners.mean(0))


def largest_channel(image: np.ndarray) -> np.ndarray:
    return np.maximum.reduce(cv2.split(image))
