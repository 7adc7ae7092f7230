import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

import vae
from benchmarks.harness import ROOT, choose, drag, serve, settle, visit
from tests.browser.gestures import SEVEN, changes, click, download, draw
from tests.data_tools import same
from tests.mirror import Mirror
from vae.data.datasets import load_dataset

LONG = {"timeout": 120_000}
USE_MIRROR = """
import sys

if "train" in sys.orig_argv:
    from torchvision.datasets import MNIST
    from vae.data import mnist

    MNIST.mirrors, MNIST.resources = {0.urls}, {0.md5s}
    mnist.SOURCES["mnist"], mnist.PATIENCE = ("MNIST", {0.crcs}), 120
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its own, since these tests fill runs/. A vae.py lies in its working folder."""
    folder = tmp_path_factory.mktemp("training")
    with serve(folder) as running:
        (folder / "vae.py").write_text("raise SystemExit(0)")
        yield running


def fill(page, **fields):
    """With no Enter: the next click has to be enough."""
    for label, value in fields.items():
        page.get_by_role("textbox", name=label).fill(value)


def test_train_refresh_stop_resume_download_and_draw(server, open_page):
    page = open_page(f"{server.url}/train")
    fill(page, Latents="6", Epochs="20", Name="*my* run")
    visit(page, "Draw")
    visit(page, "Train")
    expect(page.locator("code").first).to_contain_text("--latents 6 --epochs=20")
    click(page, "Start training")
    expect(page.get_by_text("after epoch")).to_be_visible(**LONG)
    expect(page.get_by_label("Latent space during training")).to_be_visible()
    page.reload()
    expect(page.get_by_text(re.compile(r"\d+%, about"))).to_be_visible()
    expect(page.get_by_role("button", name="Start training")).to_be_disabled()
    click(page, "Stop")
    expect(page.get_by_role("cell", name="stopped")).to_be_visible()
    click(page, "Resume")
    expect(page.get_by_text("Finished. The model learned")).to_be_visible(**LONG)
    expect(page.locator(".curves img")).to_have_count(6)
    scrubber = page.get_by_role("slider", name="Step")
    changes(page, "Latent space during training", lambda: drag(scrubber, [(0.9, 0.5), (0.1, 0.5)]))
    assert vae.load(download(page, page.get_by_role("button", name="Checkpoint"))).latents == 6
    click(page, "Draw with this model")
    expect(page.get_by_text("6 numbers")).to_be_visible()
    changes(page, "Reconstruction", lambda: draw(page, SEVEN))


def test_mnist_is_downloaded_in_view_and_then_learned(open_page, sample, tmp_path):
    with Mirror(tmp_path / "mirror", sample) as mirror:
        (mirror.folder / "sitecustomize.py").write_text(USE_MIRROR.format(mirror))
        env = {"PYTHONPATH": str(mirror.folder), "no_proxy": "127.0.0.1"}
        with serve(tmp_path, env=env) as app:
            page = open_page(f"{app.url}/train")
            choose(page, "Data", "MNIST (downloads once)")
            settle(page)
            click(page, "Start training")
            expect(page.get_by_text(re.compile(r"Loading the data… \d+%"))).to_be_visible(**LONG)
            mirror.go_on.set()
            expect(page.get_by_text("Finished. The model learned")).to_be_visible(**LONG)


@pytest.mark.parametrize("path", ["no *such*; place", "~Pictures/cats"])
def test_a_wrong_folder_gets_the_trainers_message(server, open_page, path):
    page = open_page(f"{server.url}/train")
    choose(page, "Data", "My own pictures")
    fill(page, Folder=f"'{path}'")
    click(page, "Start training")
    expect(page.get_by_text(f"There is no folder or file {path}")).to_be_visible(**LONG)


def test_own_mnist_folder_skipped_files_a_failure_and_comparable_runs(server, open_page, sample):
    (folder := server.folder / "mnist").mkdir()
    for i, image in enumerate(sample.train.images[:200, 0]):
        Image.fromarray(image.numpy()).save(folder / f"{i}.png")
        (folder / f"cut-{i % 60}.png").write_text("cut")
    page = open_page(f"{server.url}/train")
    choose(page, "Data", "My own pictures")
    choose(page, "Preset", "small")
    fill(page, Folder="mnist")
    for name in ("first", "second"):
        fill(page, Name=name)
        click(page, "Start training")
        expect(
            page.get_by_role("row", name=re.compile(f"{name} mnist .* finished learned"))
        ).to_be_visible(**LONG)
        expect(page.get_by_text("Skipped 60")).to_be_visible()
    page.get_by_text("More settings").click()
    fill(page, **{"Name": "wild", "Learning rate": "50"})
    click(page, "Start training")
    expect(page.get_by_text("Learning rate well below 50")).to_be_visible(**LONG)
    expect(page.get_by_text("Finished.")).to_have_count(0)
    for name in ("first", "second"):
        page.get_by_role("checkbox", name=name).check()
        settle(page)
    click(page, "Open on Compare")
    expect(page.get_by_label("Output of runs/second")).to_be_visible()
    expect(page.get_by_role("table")).to_have_count(1)


def test_a_run_in_a_terminal_is_seen_as_it_is(server, open_page):
    page, run = open_page(f"{server.url}/train"), server.folder / "runs" / "terminal"
    flags = ["--dataset=mnist-sample", "--epochs=5000", "--threads=1", f"--out={run}"]
    process = subprocess.Popen([sys.executable, ROOT / "scripts" / "train.py", *flags])
    try:
        expect(page.get_by_text("Another process is training")).to_be_visible(**LONG)
        expect(page.get_by_role("button", name="Resume")).to_have_count(0)
    finally:
        process.kill()
        process.wait()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    shutil.rmtree(run)
    expect(page.get_by_role("cell", name="terminal")).to_have_count(0)


DROP = """async (zone, files) => {
  const blob = (path) => new Blob([new Uint8Array(files[path])]);
  const entry = (path) => ({ isFile: true, fullPath: `/${path}`, file: (f) => f(blob(path)) });
  const parts = [Object.keys(files).map(entry), []];
  const folder = { createReader: () => ({ readEntries: (done) => done(parts.shift()) }) };
  const dataTransfer = { items: [{ webkitGetAsEntry: () => folder }] };
  zone.ondrop({ preventDefault() {}, dataTransfer });
}"""


def test_pictures_arrive_as_a_folder_or_a_zip_and_train_as_a_sweep(
    server, open_page, shapes, tmp_path
):
    def arrived():
        settle(page)
        return load_dataset(
            server.folder / page.get_by_role("textbox", name="Folder").input_value()
        )

    page, own = open_page(f"{server.url}/train"), load_dataset(shapes)
    field = page.get_by_role("textbox", name="Folder")
    files = {
        f"pets/{path.relative_to(shapes).as_posix()}": list(path.read_bytes())
        for path in shapes.glob("*/*")
    }
    page.locator(".drop").evaluate(DROP, files)
    expect(field).to_have_value("data/dropped/pets")
    assert same(arrived(), own)
    for button, path in (
        ("folder", shapes),
        ("file", shutil.make_archive(tmp_path / "all", "zip", shapes)),
    ):
        with page.expect_file_chooser() as chooser:
            click(page, f"Choose a {button}")
        chooser.value.set_files(path)
        expect(field).to_have_value(re.compile(f"{Path(path).name}$"))
        assert same(arrived(), own)

    choose(page, "Preset", "quick")
    fill(page, Name="betas", Beta="0.5 2", Epochs="15")
    click(page, "Start training")
    for beta in ("0.5", "2"):
        expect(
            page.get_by_role("row", name=re.compile(f"betas.beta-{beta} .* finished"))
        ).to_be_visible(**LONG)
