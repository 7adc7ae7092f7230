"""Trains the digit reader behind "Looks like": `python -m scripts.train_reader DATA_DIR`.

It learns from MNIST, from pen digits by the first 20 of 30 writers, and from made-up letters and
scribbles, which it is to call no digit. docs/benchmarks.md describes DATA_DIR.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import safetensors.torch
import torch
import torch.nn.functional as F
from torch import Tensor

from benchmarks.judge import READER_WRITERS, pen_digits
from vae.analysis import reader
from vae.data.datasets import load_dataset
from vae.pictures.cleanup.framing import DETAIL, frame, grow
from vae.pictures.pixels import to_bytes, to_pixels
from vae.pictures.strokes import Strokes, draw_strokes

EPOCHS, BATCH = 14, 128
# Strokes through points (x, y) of a 9 by 9 grid; after "~" they are rounded. Letters that people
# write as they write digits (B, D, G, I, O, S, Z, b, g, l, q) are left out.
SHAPES = """
08_40_88 25_65 | ~71_30_04_38_77 | 70_00_08_78 04_54 | 70_00_08 04_54 | 00_08 70_78 04_74
~60_66_38_06 | 00_08 70_04_78 | 00_08_68 | 08_00_45_80_88 | 08_00_78_70 | 00_08 ~00_60_64_04
~40_04_48_84_40_20 56_88 | 00_08 ~00_60_64_04 24_68 | 00_80 40_48 | ~00_07_48_77_70 | 00_48_80
00_28_43_68_80 | 00_78 70_08 | 00_44_80 44_48 | ~60_20_04_28_65_60 60_67_88 | 60_68 ~64_14_18_67
~04_74_60_20_04_28_77 | ~60_30_33_38 13_53 | 00_08 ~05_33_64_68 | 00_08 53_06_58 | 80_18 00_45
00_08 ~02_30_42_48 ~42_70_82_88 | 00_08 ~02_40_72_78 | 00_08 ~03_30_61 | ~30_37_48_67 12_62
~00_07_38_76_70 70_78 | ~00_18_48_43 ~43_48_78_80 | 04_84 40_48 | 04_84
40_88_08_40 | 18_40_78_03_83_18 | 04_84 51_84_57 | 04_38_80 | 20_28 60_68 02_82 06_86 | 02_82 06_86
~48_03_10_42 ~42_70_83_48 | ~40_04_48_84_40_20 33_33 53_53 ~35_46_55 | ~04_20_44_68_84
"""
random = np.random.default_rng(0)


def rounded(points: np.ndarray) -> np.ndarray:
    """Cuts the corners off, three times over (Chaikin)."""
    for _ in range(3):
        cuts = [0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]]
        points = np.vstack([points[:1], np.stack(cuts, 1).reshape(-1, 2), points[-1:]])
    return points


def letter() -> Strokes:
    shapes = [shape for line in SHAPES.strip().splitlines() for shape in line.split("|")]
    strokes, stretch = [], (random.uniform(0.65, 1.15), 1)
    for text in shapes[random.integers(len(shapes))].split():
        points = np.array([list(map(float, point)) for point in text.strip("~").split("_")])
        points = (points + random.normal(0, 0.35, points.shape)) * stretch
        strokes.append(rounded(points) if text[0] == "~" else points)
    return strokes


def scribble() -> Strokes:
    strokes = [random.random((random.integers(4, 12), 2)) for _ in range(random.integers(1, 3))]
    if random.random() < 0.25:  # a spiral
        turn = np.linspace(0, random.uniform(10, 20), 60)
        strokes = [(turn + 2)[:, None] * np.c_[np.cos(turn + 7 * random.random()), np.sin(turn)]]
    smooth = random.random() < 0.6 or sum(map(len, strokes)) < 6
    return [rounded(stroke) if smooth else stroke for stroke in strokes]


def drawn(strokes: Strokes) -> Tensor:
    """As the canvas would give it or, half of the time, with the wider pen of a photo."""
    ink = draw_strokes(strokes)
    if random.random() < 0.5:
        ink = grow((ink > 0.5).astype("u1"), random.uniform(0, 0.9) * DETAIL)
    return to_bytes(torch.from_numpy(frame(ink)))[None]


def warped(x: Tensor) -> Tensor:
    """Tilted, stretched, moved and gently bent."""
    tilt = (2 * torch.rand(len(x), 2, 3) - 1) * torch.tensor(
        [[0.16, 0.25, 0.08], [0.14, 0.08, 0.08]]
    )
    grid = F.affine_grid(torch.eye(2, 3) + tilt, list(x.shape), align_corners=False)
    bend = F.interpolate(0.05 * torch.randn(len(x), 2, 4, 4), x.shape[2:], mode="bilinear")
    return F.grid_sample(x, grid + bend.movedim(1, -1), align_corners=False)


def main(data_dir: Path) -> None:
    torch.manual_seed(0)
    cv2.setNumThreads(1)
    mnist = load_dataset("mnist", data_dir)
    pens = [digit for digit in pen_digits(data_dir) if digit["writer"] <= READER_WRITERS] * 5
    others = [letter() for _ in range(9000)] + [scribble() for _ in range(4000)]
    made = torch.stack([drawn(strokes) for strokes in [d["strokes"] for d in pens] + others])
    made_labels = torch.tensor([d["label"] for d in pens] + [reader.NO_DIGIT] * len(others))
    images, labels = (
        torch.cat([mnist.train.images, made]),
        torch.cat([mnist.train.labels, made_labels]),
    )
    network = reader.network()
    batches = [batch for _ in range(EPOCHS) for batch in torch.randperm(len(images)).split(BATCH)]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, len(batches), pct_start=0.15)
    for batch in batches:
        optimizer.zero_grad()
        F.cross_entropy(network(warped(to_pixels(images[batch]))), labels[batch]).backward()
        optimizer.step()
        schedule.step()
    guesses = network(to_pixels(mnist.validation.images)).argmax(1)
    print(
        f"Right for {(guesses == mnist.validation.labels).float().mean():.1%} of validation digits"
    )
    weights = {name: weight.contiguous() for name, weight in network.state_dict().items()}
    safetensors.torch.save_file(weights, reader.WEIGHTS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
