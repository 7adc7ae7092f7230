"""Each feature through Python, the command line and the page, on small and large inputs."""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from playwright.sync_api import Page, sync_playwright

import vae
from benchmarks import harness, paper
from benchmarks.report import command, seconds, show
from vae.data.datasets import load_dataset
from vae.evaluation import evaluate

SEVEN = [[[10, 12], [40, 11], [22, 70]]]
PAGES = ("Explore", "Interpolate", "Sample", "Compare", "Train", "Learn", "Draw")
# Milliseconds from the last click or choice until Streamlit's rerun is done and drawn.
PROBE = """
for (const type of ["click", "input"])
  addEventListener(type, () => (window.began = performance.now()), true);
new MutationObserver(() => requestAnimationFrame(() => (window.ended = performance.now())))
  .observe(document, { subtree: true, attributeFilter: ["data-test-script-state"] });
"""


def make_files(folder: Path) -> None:
    photo = paper.photograph(SEVEN, "ruled", seed=1)
    grain = np.random.default_rng(0).integers(0, 12, (3000, 4000, 1), dtype=np.uint8)
    large = Image.fromarray(np.asarray(photo.resize((4000, 3000))).clip(0, 243) + grain)
    large.save(folder / "large.jpg", quality=92)
    photo.resize((160, 120)).save(folder / "small.png")
    np.save(folder / "own.npy", load_dataset("mnist-sample").train.images[:1000].numpy())
    for count in (100, 1000):
        (folder / str(count)).mkdir()
        for i in range(count):
            shutil.copy(folder / "small.png", folder / str(count) / f"{i}.png")


def python(folder: Path) -> None:
    model, dense = vae.load("mnist"), vae.load("dense")
    x, scribble = model.prepare_strokes(SEVEN), np.random.default_rng(0).random((1, 5000, 2))
    test = load_dataset("mnist-sample").test.images
    actions: dict[str, Callable[[], object]] = {
        "load": lambda: vae.load("mnist"),
        "prepare, small PNG": lambda: model.prepare(folder / "small.png"),
        "prepare, 12-megapixel JPEG": lambda: model.prepare(folder / "large.jpg"),
        "prepare_strokes, 3 points": lambda: model.prepare_strokes(SEVEN),
        "prepare_strokes, 5,000 points": partial(model.prepare_strokes, scribble.tolist()),
        "reconstruct 1": lambda: model.reconstruct(x),
        "reconstruct 1,000": lambda: model.reconstruct(test[:1000] / 255),
        "interpolate, 10 steps": lambda: model.interpolate(x, x.flip(2)),
        "classify and unusual, 1,000": lambda: [
            f(test[:1000] / 255) for f in (model.classify, model.unusual)
        ],
        "sample 64": lambda: model.sample(64),
        "sample 1,000": lambda: model.sample(1000),
    }
    for name, action in actions.items():
        show(f"Python: {name}", f"{1000 * seconds(action, 7):.1f} ms")
    for name, subject in (("dense", dense), ("mnist", model)):
        count = 40 if subject is dense else 2
        took = seconds(partial(evaluate, subject, test[:count], "dynamic", draws=5000))
        show(f"Python: evaluate {name}, 5,000 draws", f"{1000 * took / count:.0f} ms an image")


def command_line(folder: Path) -> None:
    out = folder / "out"
    commands: dict[str, tuple[object, ...]] = {
        "train --help": ("train", "--help"),
        "sample 64": ("sample", "--out", out / "a.png"),
        "sample 10,000": ("sample", "--count", 10_000, "--out", out / "b.png"),
        "reconstruct a 12-megapixel JPEG": (
            "reconstruct",
            folder / "large.jpg",
            "--out",
            out / "c",
        ),
        "reconstruct 100 files": ("reconstruct", folder / "100", "--out", out / "d"),
        "reconstruct 1,000 files": ("reconstruct", folder / "1000", "--out", out / "e"),
        "evaluate, ELBO of 3,000": ("evaluate", "mnist", "--dataset=mnist-sample", "--draws=0"),
        "train on mnist-sample": ("train", "--dataset=mnist-sample", "--out", out / "f"),
        "train quick on 1,000 own pictures": (
            "train",
            "--dataset",
            folder / "own.npy",
            "--preset=quick",
            "--out",
            out / "g",
        ),
    }
    for name, arguments in commands.items():
        done = command(sys.executable, "-m", "vae", *arguments)
        show(f"vae {name}", f"{done.seconds:.2f} s, {done.megabytes} MB")


def waited(page: Page, action: Callable[[], object]) -> float:
    action()
    harness.settle(page)
    page.wait_for_timeout(500)
    harness.settle(page)
    return float(page.evaluate("ended - began"))


def pages(folder: Path) -> None:
    with sync_playwright() as playwright:
        page = harness.launch_chromium(playwright).new_page()
        page.add_init_script(PROBE)
        started = time.perf_counter()
        with harness.serve(folder) as app:
            page.goto(app.url)
            page.get_by_text("Looks like 3").wait_for()
            show(
                "page: cold start to the first reconstruction",
                f"{time.perf_counter() - started:.1f} s",
            )

            def rounds(kind: str, actions: Mapping[str, Callable[[], object]]) -> None:
                timings = [[waited(page, action) for action in actions.values()] for _ in range(4)]
                for name, (first, *warm) in zip(actions, zip(*timings, strict=True), strict=True):
                    figure = f"{statistics.median(warm):.0f} ms warm, {first:.0f} ms at first"
                    show(f"page: {kind} {name}", figure)

            rounds("switch to", {title: partial(harness.visit, page, title) for title in PAGES})
            upload = page.locator("input[type=file]").set_input_files
            rounds("upload", {n: partial(upload, folder / n) for n in ("small.png", "large.jpg")})
            page.keyboard.press("Escape")
            for title in ("Draw", "Explore", "Sample"):
                harness.visit(page, title)
                models = {
                    n: partial(harness.choose, page, "Model", n) for n in ("fashion", "mnist")
                }
                rounds(f"{title}, switch model to", models)


def run(data_dir: Path) -> None:
    with tempfile.TemporaryDirectory() as name, torch.no_grad():
        for step in (make_files, python, command_line, pages):
            step(Path(name))
