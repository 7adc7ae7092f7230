"""Makes photograph-like pictures of pen strokes on paper, and of clothes on a sheet."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter

PAPERS = ("plain", "ruled", "squared", "shadow", "table", "chalk")
SCENES = ("note", "loose", "notebook", "grid", "wedge")
PENS = ((20, 20, 25), (25, 40, 150), (60, 80, 185), (170, 30, 30), (85, 85, 90))
NOTES = ((250, 235, 110), (250, 170, 200), (160, 220, 245), (180, 240, 150), (245, 245, 240))
SIDE = 640
ACROSS, DOWN = np.meshgrid(*[np.linspace(-1, 1, SIDE, dtype="f4")] * 2)
Random = np.random.Generator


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


def scene(strokes: list[list[list[int]]], kind: str, seed: int) -> tuple[Image.Image, list]:
    """A harder photo, and the strokes as they lie in it. Without strokes, the page is blank."""
    random = np.random.default_rng([seed, SCENES.index(kind)])
    page = np.ones((SIDE, SIDE, 3), "f4") * random.uniform(225, 250, 3).astype("f4")
    size, middle, angle = random.uniform(110, 330), random.uniform(260, 380, 2), 0.0
    if kind == "note":
        side, angle = random.uniform(90, 380), random.uniform(-0.45, 0.45)
        page, size = note_on_desk(middle, side, angle, random), side * random.uniform(0.35, 0.7)
    if kind in ("notebook", "grid"):
        page *= ruling(kind == "grid", random)
    if kind == "wedge":
        tip, way = random.uniform(150, 490, 2), random.uniform(0, 2 * np.pi)
        ways = way + np.array([0, random.uniform(0.15, 0.9)])
        wedge = shape(np.r_[[tip], tip + 2000 * np.c_[np.cos(ways), np.sin(ways)]])
        page *= 1 - random.uniform(0.3, 0.65) * blur(wedge, random.uniform(1, 8))
    lines = [np.array(stroke, float) for stroke in strokes]
    if lines:
        low, high = np.concatenate(lines).min(0), np.concatenate(lines).max(0)
        lines = [(line - (low + high) / 2) * size / (high - low).max() for line in lines]
        lines = [line @ turn(angle) + middle for line in lines]
    absorbed = 1 - np.array(PENS[random.integers(len(PENS))], "f4") / 255
    nib = 2 + int(size * random.uniform(0, 0.012 if kind in ("notebook", "grid") else 0.04))
    pressures = np.ones(len(lines))
    if kind == "loose":
        lines = loosened(lines, size * random.uniform(0.08, 0.3))
        pressures = random.permutation(np.linspace(1, random.uniform(0.35, 1), len(lines)))
        specks = np.zeros((SIDE, SIDE), "u1")
        for spot in random.integers(0, SIDE, (8, 2)).tolist():
            cv2.circle(specks, spot, int(random.integers(1, 4)), 255, -1)
        cv2.putText(specks, "no", (int(random.integers(85, 130)), 110), 0, 0.8, 255, 2)
        page *= 1 - blur(specks / 255, 0.6) * absorbed
    ink = np.zeros((SIDE, SIDE), "u1")
    for line, pressure in zip(lines, pressures, strict=True):
        cv2.polylines(ink, [line.round().astype("i4")], False, 255 * pressure, nib - 1, cv2.LINE_AA)
    page *= 1 - blur(ink / 255, 0.5) * absorbed
    return snapshot(page[80:-80] if seed % 2 else page[:, 80:-80], random), lines


def loosened(lines: list[np.ndarray], gap: float) -> list[np.ndarray]:
    """Moves the shortest stroke up or down, away from the rest. A lone stroke is broken in two."""
    if len(lines) == 1:
        cut = len(lines[0]) * 2 // 3
        return [lines[0][: cut + 1], lines[0][cut:] + np.array([0, gap / 2])]
    piece, *rest = sorted(lines, key=lambda line: np.ptp(line, axis=0).max())
    way = np.sign(piece[:, 1].mean() - np.concatenate(rest)[:, 1].mean())
    return [*rest, piece + np.array([0, way * gap])]


def note_on_desk(middle: np.ndarray, side: float, angle: float, random: Random) -> np.ndarray:
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (random.uniform(0.9, 1.3), 1)
    corners = (square + random.normal(0, 0.04, (4, 2))) @ turn(angle) * side / 2 + middle
    desk = random.uniform(30, 240) * (1 - random.random() * np.array([0, 0.25, 0.5], "f4"))
    grain = mottle((int(random.integers(20, 200)), int(random.integers(4, 60))), random)
    desk = desk * (1 + random.uniform(0, 0.13) * grain)
    shadow = blur(shape(corners + random.uniform(-9, 9, 2)), random.uniform(2, 7))
    desk *= 1 - random.uniform(0.1, 0.6) * shadow
    note = np.array(NOTES[random.integers(len(NOTES))], "f4")
    if side > 200 and random.random() < 0.3:
        note = note * ruling(False, random, angle)
    return desk + blur(shape(corners), 0.7) * (note - desk)


def ruling(squared: bool, random: Random, angle: float = 0) -> np.ndarray:
    """How much light is left by slanted, bent rules that converge a little and vary in strength."""
    across, down = np.moveaxis(np.dstack([ACROSS, DOWN]) @ turn(random.normal(-angle, 0.07)), 2, 0)
    step, width = random.uniform(0.07, 0.35 if squared else 0.75), random.uniform(0.002, 0.006)

    def rules(along: np.ndarray, off: np.ndarray, step: float, start: float) -> np.ndarray:
        bend = random.normal(0, 0.015) * along**2 + random.normal(0, 0.006) * along**3
        off = off * (1 + random.normal(0, 0.025) * along) + bend - start
        return np.exp(-((((off + step / 2) % step - step / 2) / width) ** 2))[..., None]

    lines = rules(across, down, step, random.random())
    if squared:
        lines = np.maximum(lines, rules(down, across, step, random.random()))
    colour = np.array([1, 0.85, random.uniform(0.3, 0.9)]) * random.uniform(0.2, 0.8)
    light = 1 - lines * colour * (1 + 0.08 * mottle((6, 6), random))
    if not squared and random.random() < 0.5:
        light *= 1 - rules(down, across, 9, random.uniform(-0.65, -0.1)) * (0.1, 0.7, 0.65)
    return light.astype("f4")


def clothes_on_sheet(item: np.ndarray, seed: int) -> Image.Image:
    """Lays a Fashion-MNIST picture, as bytes, on a wrinkled and unevenly lit sheet."""
    random = np.random.default_rng(seed)
    size = int(random.integers(260, 450))
    top, left = (SIDE - size) // 2 + random.integers(-12, 13, 2)
    shades = np.zeros((SIDE, SIDE), "f4")
    shades[top : top + size, left : left + size] = cv2.resize(item / item.max(), (size, size))
    outline, shades = (shades > 0.15).astype("f4"), shades.clip(0.3)  # real cloth ends sharply
    folds = np.exp(-((mottle((5, 7), random) / 0.08) ** 2)) * mottle((6, 6), random)
    sheet = random.uniform(130, 255) * random.uniform(0.92, 1, 3).astype("f4")
    cloth = sheet * (1 + random.uniform(0, 0.12) * folds + 0.025 * mottle((9, 9), random))
    shadow = blur(np.roll(outline, random.integers(-18, 19, 2), (0, 1)), random.uniform(4, 14))
    cloth *= 1 - random.uniform(0, 0.4) * shadow
    dye = random.uniform(0.4, 0.95) * (1 - random.uniform(0, 0.6) * random.random(3))
    cloth += blur(outline, 0.8) * (sheet * (1 - shades[..., None] * dye) - cloth)
    cloth *= 1 - random.uniform(0, 0.25) * (ACROSS**2 + DOWN**2)[..., None]
    return snapshot(cloth[80:-80] if seed % 2 else cloth[:, 80:-80], random)


def snapshot(pixels: np.ndarray, random: Random) -> Image.Image:
    """Adds uneven light and a camera's noise."""
    light = cv2.resize(random.uniform(0.68, 1, (2, 2)), pixels.shape[1::-1])
    noise = random.normal(0, random.uniform(1, 4), (*light.shape, 1))
    return Image.fromarray((pixels * light[..., None] + noise).clip(0, 255).astype("u1"))


def mottle(cells: tuple[int, int], random: Random) -> np.ndarray:
    coarse = random.standard_normal(cells, "f4")
    return cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)[..., None]


def shape(corners: np.ndarray) -> np.ndarray:
    return cv2.fillPoly(np.zeros((SIDE, SIDE), "f4"), [corners.astype("i4")], 1)


def blur(layer: np.ndarray, spread: float) -> np.ndarray:
    return cv2.GaussianBlur(layer.astype("f4"), (0, 0), spread)[..., None]


def turn(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
