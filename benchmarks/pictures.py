"""Own pictures with no flags: fidelity, time, samples, and odd ones out."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

import vae
from benchmarks import training
from benchmarks.report import OUTPUT, show
from vae import sheets
from vae.analysis.anomaly import anomaly_scores
from vae.analysis.fidelity import psnr
from vae.data.datasets import Dataset, load_dataset
from vae.interface import Model
from vae.models.geometry import path_between
from vae.pictures.pixels import to_pixels
from vae.storage.describe import fidelity_table

GOAL, PATIENCE = 18, 120  # dB, and seconds that Pythae gets to reach it


def ours(source: Path, out: Path, *flags: str) -> tuple[float, float]:
    """Seconds until the command reports GOAL dB on validation pictures, and until it ends."""
    started, passed = time.perf_counter(), []
    command = [
        sys.executable,
        "-u",
        "-m",
        "vae",
        "train",
        f"--dataset={source}",
        f"--out={out}",
        *flags,
    ]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        for line in process.stdout or ():
            if line.startswith("Step") and float(line.split(" dB")[0].split()[-1]) >= GOAL:
                passed.append(time.perf_counter() - started)
    return min(passed, default=float("inf")), time.perf_counter() - started


def pythae(data: Dataset) -> str:
    """Its default network, at rate 1e-3. Only its training steps are timed."""
    from pythae.models import VAE, VAEConfig

    torch.manual_seed(0)
    train, held_out = to_pixels(data.train.images), to_pixels(data.validation.images)
    model = VAE(VAEConfig(input_dim=data.domain.shape))
    optimizer, seconds, reached = torch.optim.Adam(model.parameters(), 1e-3), 0.0, 0.0
    while reached < GOAL and seconds < PATIENCE:
        started = time.perf_counter()
        for batch in torch.randperm(len(train)).split(64):
            optimizer.zero_grad()
            model({"data": train[batch]}).loss.backward()
            optimizer.step()
        seconds += time.perf_counter() - started
        with torch.no_grad():
            reached = psnr(
                held_out, model.decoder(model.encoder(held_out).embedding).reconstruction
            )
    return f"{reached:.1f} dB after {seconds:.0f} s"


def patch_distance(a: Tensor, b: Tensor) -> float:
    """Sliced Wasserstein distance between 7x7 patches, at two scales. It uses no trained model."""
    generator, total = torch.Generator().manual_seed(0), 0.0
    for scale in (1, 2):
        directions = torch.randn(128, a.shape[1], 7, 7, generator=generator)
        directions -= directions.mean((2, 3), keepdim=True)  # shape and texture, not brightness
        sliced = [F.conv2d(F.avg_pool2d(x, scale), directions, stride=2) for x in (a, b)]
        left, right = (x.transpose(0, 1).flatten(1).sort().values for x in sliced)
        total += float((left - right).abs().mean() / right.std())
    return 500 * total


def looks(name: str, model: Model, data: Dataset) -> None:
    real, train = to_pixels(data.test.images[:380]), to_pixels(data.train.images)
    other, count = train[: len(real)], len(real)
    ends, half = (
        list(zip(model.encode(real).mean, model.encode(other).mean, strict=True)),
        torch.tensor([0.5]),
    )
    straight, spherical = (
        torch.cat([path_between(*pair, half, arc) for pair in ends]) for arc in (False, True)
    )
    sets = {
        "training pictures": other,
        "own prior": model.sample(count, 0, source="prior"),
        "N(0, I)": model.sample(count, 0, source="normal"),
        "straight midpoints": model.decode(straight),
        "spherical midpoints": model.decode(spherical),
        "pixel midpoints": (real + other) / 2,
    }
    show(
        f"{name}: patch distance to test pictures",
        "; ".join(f"{k} {patch_distance(x, real):.0f}" for k, x in sets.items()),
    )
    nearest = [
        torch.cdist(x.flatten(1), train.flatten(1)).amin(1) for x in (sets["own prior"], real)
    ]
    show(
        f"{name}: median distance to a training picture",
        "samples {:.1f}; test pictures {:.1f}".format(*(d.median() for d in nearest)),
    )
    sheets.grid(torch.cat([x[:32] for x in sets.values()]), 16, 2, 1).save(OUTPUT / f"{name}.png")


def odd_ones_out(file: Path, out: Path) -> None:
    """Trains on patches from the left of a texture, and spoils patches from its right."""
    texture, random = cv2.imread(str(file), cv2.IMREAD_GRAYSCALE), np.random.default_rng(0)
    assert texture is not None
    left, right = np.array_split(texture, [2 * texture.shape[1] // 3], axis=1)

    def patches(part: np.ndarray, count: int) -> np.ndarray:
        corners = random.integers(0, np.array(part.shape) - 32, (count, 2))
        return np.array([part[y : y + 32, x : x + 32] for y, x in corners])

    np.save(out.with_suffix(".npy"), patches(left, 600))
    ours(out.with_suffix(".npy"), out, "--steps=400")
    model, good = vae.load(out), patches(right, 100)
    holed = good.copy()
    for patch, (y, x) in zip(holed, random.integers(0, 25, (100, 2)), strict=True):
        patch[y : y + 7, x : x + 7] = 0
    spoilt = {
        "holes": holed,
        "blanks": np.zeros_like(good) + good.mean((1, 2), keepdims=True).astype("u1"),
        "blurs": np.array([cv2.GaussianBlur(patch, (0, 0), 1.5) for patch in good]),
    }
    usual = anomaly_scores(model, model.prepare(good))
    wins = {k: anomaly_scores(model, model.prepare(x))[:, None] > usual for k, x in spoilt.items()}
    show(f"{file.stem}: AUROC", ", ".join(f"{k} {w.float().mean():.3f}" for k, w in wins.items()))


def run(data_dir: Path) -> None:
    sources = [data_dir / name for name in ("emoji", "photos.zip") if (data_dir / name).exists()]
    if sources:
        show(
            "the usual dense recipe on MNIST",
            f"{training.usual('dense', data_dir, 10)[0].seconds:.0f} s",
        )
    with tempfile.TemporaryDirectory() as folder:
        for source in sources:
            passed, seconds = ours(source, out := Path(folder, source.stem))
            model, data = vae.load(out), load_dataset(source)
            assert model.record["verdict"]
            show(f"{source.stem}: time", f"{seconds:.0f} s; {GOAL} dB by {passed:.1f} s")
            show(f"{source.stem}: test PSNR", str(fidelity_table(model.record["verdict"])))
            looks(source.stem, model, data)
            show(f"{source.stem}: Pythae", pythae(data))
        for file in sorted(data_dir.glob("textures/*")):
            odd_ones_out(file, Path(folder, file.stem))
