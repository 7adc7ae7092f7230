"""Samples, anomaly scores and reference figures of the bundled digit models."""

from pathlib import Path

import torch
from torch import Tensor

import vae
from benchmarks import judge
from benchmarks.report import show
from vae.analysis import traits
from vae.analysis.anomaly import anomaly_scores
from vae.data.datasets import load_dataset
from vae.lab.catalog import Catalog
from vae.lab.pages import explore
from vae.pictures.damage import noisy
from vae.pictures.pixels import resize, to_pixels
from vae.storage import checkpoint

SAMPLES = 10_000


def readable(data_dir: Path, x: Tensor) -> str:
    confidence, digit = judge.read(data_dir, x)
    rarest = digit.bincount(minlength=10).min() / len(x)
    return f"{(confidence > 0.9).float().mean():.1%} read clearly; rarest digit {rarest:.1%}"


def nearest(x: Tensor, train: Tensor) -> str:
    distance = torch.cdist(resize(x[:1000], (28, 28)).flatten(1), train.flatten(1)).amin(1)
    return f"least {distance.min():.2f}, median {distance.median():.2f}"


def run(data_dir: Path) -> None:
    if not (data_dir / "strokes").is_dir():
        return show("skipped", f"{data_dir} has no strokes/ to train the judge on")
    data = load_dataset("mnist", data_dir)
    train, test = to_pixels(data.train.images), to_pixels(data.test.images)
    accuracy = (judge.read(data_dir, test)[1] == data.test.labels).float().mean()
    show("real test digits", f"{readable(data_dir, test)}; judge's accuracy {accuracy:.1%}")
    for name in checkpoint.bundled():
        if (model := vae.load(name)).domain.kind == "digits" and not name.startswith("small-beta"):
            for source in ("prior", "fitted"):
                x = model.sample(SAMPLES, seed=0, source=source)
                show(f"{name}: {source}", readable(data_dir, x))

    model = vae.load("mnist")
    show("mnist: N(0, I)", readable(data_dir, model.sample(SAMPLES, seed=0, source="normal")))
    show("distance to the nearest training image: samples", nearest(model.sample(1000, 0), train))
    show("distance to the nearest training image: test digits", nearest(test, train))
    guesses = model.classify(test).argmax(1)
    show("mnist: 'looks like' is right", f"{(guesses == data.test.labels).float().mean():.1%}")
    show("mnist: called very unusual", f"{(model.unusual(test) >= 99).float().mean():.1%}")
    clothes = to_pixels(load_dataset("fashion-mnist", data_dir).test.images)
    usual, strange = anomaly_scores(model, test).sort().values, anomaly_scores(model, clothes)
    auroc = torch.searchsorted(usual, strange).double().mean() / len(usual)
    show("mnist: AUROC against Fashion-MNIST", f"{auroc:.4f}")

    fitted, unseen = explore.traits(Catalog().get("mnist")), data.validation[:1000]
    assert fitted
    codes = model.encode(to_pixels(unseen.images))[0]
    for name, direction in zip(traits.NAMES, fitted.directions, strict=True):
        read = [judge.read(data_dir, model.decode(codes + k * direction))[1] for k in (-2, 2)]
        kept = (torch.stack(read) == unseen.labels).float().mean()
        show(f"mnist: digit kept when {name} moves by 2 either way", f"{kept:.1%}")

    step = vae.load("planar")(test, noise=torch.zeros(1, 2))
    loss = (step.reconstruction + step.kl).mean()
    show("planar: test loss, decoding the posterior mean", f"{loss:.1f}")
    style(data_dir, test, data.test.labels)
    repair(test)


def style(data_dir: Path, x: Tensor, labels: Tensor) -> None:
    model, others = vae.load("mnist-conditional"), torch.arange(10) != labels[:, None]
    images = model.transfer(x)[others]
    read = judge.read(data_dir, images)[1] == others.nonzero()[:, 1]
    pairs = torch.stack([traits.measure(x).repeat_interleave(9, 0), traits.measure(images)])
    slant, thickness = (pairs[..., trait].corrcoef()[0, 1] for trait in (0, 1))
    figure = (
        f"{read.float().mean():.1%} read as asked; slant {slant:.2f}, thickness {thickness:.2f}"
    )
    show("mnist-conditional: the other nine digits", figure)


def repair(x: Tensor) -> None:
    banded = x.index_fill(2, torch.arange(11, 17), 0)
    noise = torch.randn(x.shape, generator=torch.Generator().manual_seed(0))
    for name, damaged in (("six rows blanked", banded), ("noise 0.3", noisy(x, 0.3, noise))):
        ours, plain = (
            (vae.load(model).reconstruct(damaged) - x).square().mean()
            for model in ("mnist-denoising", "mnist")
        )
        show(f"mnist-denoising: {name}", f"{ours / plain:.2f} of mnist's squared error")
