"""An independent digit classifier, trained on MNIST and on pen digits by half of the writers."""

import gzip
import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw
from torch import Tensor, nn

from vae.data.datasets import load_dataset
from vae.pictures.pixels import resize, to_pixels

CACHE = Path(__file__).parent / ".cache" / "judge.safetensors"
# The last writer that the judge, and the product's own reader, learn from. Later ones are measured.
JUDGE_WRITERS, READER_WRITERS = "train-15", "train-20"
EPOCHS = 4


def pen_digits(data_dir: Path) -> list[dict[str, Any]]:
    with gzip.open(data_dir / "strokes" / "pendigits-train.jsonl.gz") as lines:
        return list(map(json.loads, lines))


def render(strokes: list[np.ndarray], pen: int, side: int = 140) -> Image.Image:
    """White on black, with Pillow, so the judge does not learn the product's own rendering."""
    image = Image.new("L", (side, side))
    for stroke in strokes:
        ImageDraw.Draw(image).line([*stroke[0], *stroke.ravel()], 255, pen, "curve")
    return image


def pen_tensor(digit: dict[str, Any], random: np.random.Generator) -> Tensor:
    points = np.concatenate(digit["strokes"])
    middle = (points.mean(0) + (points.min(0) + points.max(0)) / 2) / 2
    scale = 88 / np.ptp(points, axis=0).max()
    strokes = [(np.array(stroke) - middle) * scale + 72 for stroke in digit["strokes"]]
    return torch.from_numpy(np.array(render(strokes, int(random.integers(8, 17))).reduce(5)))[None]


def jitter(x: Tensor) -> Tensor:
    noise = (2 * torch.rand(len(x), 2, 3) - 1) * torch.tensor(
        [[0.15, 0.2, 0.12], [0.12, 0.1, 0.12]]
    )
    grid = F.affine_grid(torch.eye(2, 3) + noise, list(x.shape), align_corners=False)
    return F.grid_sample(x, grid, align_corners=False)


@cache
def load(data_dir: Path) -> nn.Module:
    torch.manual_seed(0)
    network = nn.Sequential(
        *(nn.Conv2d(1, 32, 5, 2, 2), nn.BatchNorm2d(32), nn.ReLU()),
        *(nn.Conv2d(32, 64, 3, 2, 1), nn.BatchNorm2d(64), nn.ReLU()),
        *(nn.Conv2d(64, 64, 3, 2, 1), nn.BatchNorm2d(64), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(1024, 128), nn.ReLU(), nn.Linear(128, 10)),
    )
    if not CACHE.exists():
        train(network, data_dir)
        CACHE.parent.mkdir(exist_ok=True)
        safetensors.torch.save_file(network.state_dict(), CACHE)
    network.load_state_dict(safetensors.torch.load_file(CACHE))
    return network.eval().requires_grad_(False)


def train(network: nn.Module, data_dir: Path) -> None:
    mnist, random = load_dataset("mnist", data_dir).train, np.random.default_rng(0)
    pens = [digit for digit in pen_digits(data_dir) if digit["writer"] <= JUDGE_WRITERS] * 4
    images = torch.cat([mnist.images, torch.stack([pen_tensor(d, random) for d in pens])])
    labels = torch.cat([mnist.labels, torch.tensor([d["label"] for d in pens])])
    batches = [batch for _ in range(EPOCHS) for batch in torch.randperm(len(images)).split(128)]
    optimizer = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, len(batches))
    for batch in batches:
        optimizer.zero_grad()
        F.cross_entropy(network(jitter(to_pixels(images[batch]))), labels[batch]).backward()
        optimizer.step()
        schedule.step()


def read(data_dir: Path, x: Tensor) -> tuple[Tensor, Tensor]:
    """The confidence and the digit for each image."""
    logits = torch.cat([load(data_dir)(part) for part in resize(x, (28, 28)).split(500)])
    confidence, digit = logits.softmax(1).max(1)
    return confidence, digit
