"""Makes photograph-like pictures of pen strokes on ruled, squared, shaded or coloured paper."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

PAPERS = ("plain", "ruled", "squared", "shadow", "table", "chalk")


def photograph(strokes: list[list[list[int]]], paper: str, seed: int) -> Image.Image:
    random = np.random.default_rng(seed)
    width, height = (1200, 900) if seed % 2 else (900, 1200)
    chalk = paper == "chalk"
    colour = (35, 60, 45) if chalk else tuple(random.integers(200, 255, 3).tolist())
    image = Image.new("RGB", (width, height), colour)
    pen = ImageDraw.Draw(image)
    if paper in ("ruled", "squared"):
        step, tilt = int(random.integers(45, 160)), random.uniform(-90, 90)
        shade = int(random.integers(90, 170))
        for at in range(-200, 1400, step):
            pen.line([0, at, width, at + tilt], (shade, shade + 10, 200), 3)
            if paper == "squared":
                pen.line([at, 0, at - tilt * height / width, height], (shade, shade + 10, 200), 3)
    if paper == "table":
        corners = np.array([(0.1, 0.08), (0.92, 0.1), (0.9, 0.93), (0.07, 0.9)]) * (width, height)
        pen.rectangle((0, 0, width, height), (90, 60, 35))
        pen.polygon((corners + random.uniform(-30, 30, (4, 2))).ravel().tolist(), colour)
    points = np.concatenate(strokes)
    size = random.uniform(150, 560)
    corner = 170 + random.random(2) * (np.array([width, height]) - size - 340)
    inks = [(20, 20, 25), (25, 40, 150), (170, 30, 30), (85, 85, 90)]
    ink, nib = (235, 235, 225) if chalk else inks[seed % 4], 4 + int(size * random.uniform(0, 0.06))
    for stroke in strokes:
        line = (stroke - points.min(0)) * size / np.ptp(points, axis=0).max() + corner
        pen.line([*line[0], *line.ravel()], ink, nib, "curve")
    across, down = np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height))
    light = 0.85 + 0.12 * across * random.uniform(-1, 1) - 0.1 * down**2
    if paper == "shadow":
        edge = across * random.uniform(-1, 1) + down * random.uniform(-1, 1) + random.normal(0, 0.2)
        light *= 0.75 + 0.25 * np.tanh(edge * random.uniform(5, 60))
    pixels = np.asarray(image.filter(ImageFilter.BoxBlur(1))) * light[..., None]
    pixels += random.normal(0, 4, (height, width, 1))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
