"""How often the reconstruction of real handwriting reads as the digit that was written."""

import csv
from itertools import product
from pathlib import Path
from string import ascii_letters

import matplotlib
import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

import vae
from benchmarks import judge, paper
from benchmarks.report import OUTPUT, show
from vae import sheets
from vae.interface import Model


def plain_resize(image: Image.Image) -> Tensor:
    """The usual way, with the polarity put right."""
    x = torch.from_numpy(np.array(image.convert("L").resize((28, 28))))[None, None] / 255
    return 1 - x if x.median() > 0.5 else x


def prepare_or_blank(model: Model, image: Image.Image | Path) -> Tensor:
    try:
        return model.prepare(image)
    except vae.InputError:
        return torch.zeros(1, 1, 28, 28)


def simulated(strokes: list[list[list[int]]], kind: str, seed: int) -> Image.Image:
    if kind in paper.SCENES:
        return paper.scene(strokes, kind, seed)[0]
    return paper.photograph(strokes, kind, seed)


def looks_like(model: Model, name: str, x: Tensor, labels: Tensor) -> None:
    right = (model.classify(x).argmax(1) == labels).float()
    worst = min(right[labels == digit].mean() for digit in range(10))
    odd = (model.unusual(x) >= 99).float().mean()
    figure = f"{right.mean():.1%} right, worst digit {worst:.1%}; {odd:.1%} very unusual"
    show(f"looks like: {name} ({len(x):,})", figure)


def not_digits(model: Model) -> None:
    """Printed letters and random walks; the reader learned from neither."""
    letters = []
    for font, letter in product(("DejaVuSans", "DejaVuSans-Oblique", "STIXGeneral"), ascii_letters):
        face = ImageFont.truetype(Path(matplotlib.get_data_path(), f"fonts/ttf/{font}.ttf"), 100)
        ImageDraw.Draw(sheet := Image.new("L", (200, 200), 255)).text((50, 30), letter, 0, face)
        letters.append(model.prepare(sheet))
    turns = np.random.default_rng(0).normal(0, 0.9, (200, 60)).cumsum(1)
    walks = [model.prepare_strokes([np.c_[np.cos(t), np.sin(t)].cumsum(0)]) for t in turns]
    for name, images in (("letters, O and l too", letters), ("scribbles", walks)):
        show(
            f"{name}: very unusual",
            f"{(model.unusual(torch.cat(images)) >= 99).float().mean():.0%}",
        )


def run(data_dir: Path) -> None:
    if not all((data_dir / name).is_dir() for name in ("strokes", "pictures")):
        return show("skipped", f"{data_dir} has no strokes/ and pictures/")
    model, random = vae.load("mnist"), np.random.default_rng(0)

    def score(name: str, ours: list[Tensor], plain: list[Tensor], labels: list[int]) -> None:
        def right(x: Tensor) -> Tensor:
            read = judge.read(data_dir, model.reconstruct(x))[1]
            return (read == torch.tensor(labels)) & (x.amax((1, 2, 3)) > 0)

        x = torch.cat(ours)
        good, usual = right(x), right(torch.cat(plain))
        figure = f"{good.float().mean():.1%}; plain resize {usual.float().mean():.1%}"
        show(f"{name} ({len(x):,})", figure)
        if name == "pictures":
            looks_like(model, name, x, torch.tensor(labels))
        if not good.all():
            failures = sheets.pairs(x[~good], model.reconstruct(x[~good]), across=8, scale=2)
            failures.save(OUTPUT / f"misread-{name.replace(' ', '-')}.png")

    digits = [d for d in judge.pen_digits(data_dir) if d["writer"] > judge.JUDGE_WRITERS]
    drawings = []
    for digit in digits:  # at a random size and place on a 280-pixel canvas
        points, size = np.concatenate(digit["strokes"]), random.uniform(80, 260)
        corner, scale = 10 + random.random(2) * (260 - size), size / np.ptp(points, axis=0).max()
        drawings.append([(s - points.min(0)) * scale + corner for s in digit["strokes"]])
    score(
        "pen digits",
        [model.prepare_strokes(strokes) for strokes in drawings],
        [plain_resize(judge.render(strokes, 18, 280)) for strokes in drawings],
        [digit["label"] for digit in digits],
    )

    unseen = [d for d in digits if d["writer"] > judge.READER_WRITERS]
    x = torch.cat([model.prepare_strokes(digit["strokes"]) for digit in unseen])
    looks_like(model, "pen digits of unseen writers", x, torch.tensor([d["label"] for d in unseen]))
    not_digits(model)

    rows = list(csv.DictReader((data_dir / "pictures" / "labels.csv").read_text().splitlines()))
    files = [data_dir / "pictures" / row["file"] for row in rows]
    score(
        "pictures",
        [prepare_or_blank(model, file) for file in files],
        [plain_resize(Image.open(file)) for file in files],
        [int(row["label"]) for row in rows],
    )

    for i, kind in enumerate((*paper.PAPERS, *paper.SCENES)):
        chosen = digits[40 * i : 40 * i + 40]
        photos = [simulated(d["strokes"], kind, seed) for seed, d in enumerate(chosen)]
        ours = [prepare_or_blank(model, photo) for photo in photos]
        labels = [digit["label"] for digit in chosen]
        score(f"simulated {kind} photos", ours, list(map(plain_resize, photos)), labels)
