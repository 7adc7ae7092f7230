"""Removes pointed shadows. Their tips are as narrow as a marker pen, and so pass for ink."""

import cv2
import numpy as np

from vae.pictures.cleanup.framing import resize

SMALL = 160  # pixels along the longer side while searching
FAINTEST_SHADOW = 0.08


def wedges(ink: np.ndarray, grey: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """A mask of the solid triangles in `ink` that come in from outside, and the ink under it."""
    step = -(-max(ink.shape) // SMALL)
    kernel = np.ones((5, 5), "u1")
    broad = cv2.morphologyEx(ink[::step, ::step], cv2.MORPH_OPEN, kernel)
    level = max(FAINTEST_SHADOW, float(broad.max()) / 2)
    outlines, _ = cv2.findContours(
        (broad > level).astype("u1"), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    shade = np.zeros(broad.shape, "u1")
    for outline in outlines:
        area = cv2.contourArea(outline)
        if area < 0.002 * broad.size:
            continue
        triangle_area, triangle = cv2.minEnclosingTriangle(outline.astype("f4"))
        if area > 0.7 * triangle_area and comes_from_outside(outline, broad, grey[::step, ::step]):
            cv2.fillConvexPoly(shade, triangle.round().astype("i4"), 1)
    if not shade.any():
        return None
    depth = np.quantile(broad[(shade > 0) & (broad > level)], 0.9)
    mask = resize(cv2.dilate(shade, np.ones((7, 7), "u1")), (len(ink), ink.shape[1])) > 0
    # A pen shows by being darker than the shadow or, at its soft edge, by being thin.
    thin = cv2.morphologyEx(ink, cv2.MORPH_TOPHAT, kernel)
    return mask, np.maximum(ink - depth, thin) / np.maximum(1 - np.minimum(ink - thin, depth), 0.2)


def comes_from_outside(outline: np.ndarray, broad: np.ndarray, grey: np.ndarray) -> bool:
    """Whether a patch's darkness goes on to the picture's edge."""
    inside = cv2.drawContours(np.zeros(grey.shape, "u1"), [outline], 0, 1, cv2.FILLED) > 0
    dark = grey < np.median(grey[inside]) * (1 + np.median(broad[inside]) / 2)
    dark = cv2.morphologyEx(dark.astype("u1"), cv2.MORPH_OPEN, np.ones((5, 5), "u1"))
    _, labels = cv2.connectedComponents(dark)
    own = np.bincount(labels[inside]).argmax()
    return bool(own) and own in np.r_[labels[0], labels[-1], labels[:, 0], labels[:, -1]]
