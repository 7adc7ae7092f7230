import os

import numpy as np
import pytest
import torch
from hypothesis import settings
from PIL import Image, ImageDraw
from pillow_heif import register_heif_opener

import vae
from benchmarks import harness
from vae import cli
from vae.data.datasets import load_dataset
from vae.training import schedule

if "PYTEST_XDIST_WORKER" in os.environ:  # they share the cores, as does what they start
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)

register_heif_opener()  # for tests that save HEIC
settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since browser tests spend much of their time waiting."""
    return (os.cpu_count() or 1) + 1


@pytest.fixture(scope="session")
def model():
    return vae.load("mnist")


@pytest.fixture(scope="session")
def sample():
    return load_dataset("mnist-sample")


@pytest.fixture(scope="session")
def digits(sample):
    return sample.test.images[:500] / 255


@pytest.fixture(scope="session")
def seven():
    """Black ink on white, off centre."""
    image = Image.new("RGB", (300, 220), "white")
    ImageDraw.Draw(image).line([60, 40, 150, 38, 100, 180], "black", 12, "curve")
    return image


@pytest.fixture(autouse=True)
def keep_denormals():
    """A command flushes them for its whole process, and Hypothesis needs them."""
    torch.set_flush_denormal(False)


@pytest.fixture(scope="module")
def few_saves():
    """For tests of short runs, most of whose time would go on ten saves."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(schedule, "INTERVALS", 2)
        yield


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs `vae ...` in an empty folder; returns the status, the output and the errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            cli.main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    """A user's folder: colour pictures of mixed sizes in two awkwardly named classes."""
    folder, random = tmp_path_factory.mktemp("shapes"), np.random.default_rng(0)
    for name, figure in (("=discs", "ellipse"), ("[boxes](x)", "rectangle")):
        (folder / name).mkdir()
        for i in range(30):
            image = Image.new("RGB", tuple(random.integers(40, 90, 2).tolist()), "white")
            colour = tuple(random.integers(0, 200, 3).tolist())
            getattr(ImageDraw.Draw(image), figure)([10, 10, 34, 34], colour)
            image.save(folder / name / f"{i}.{'JPG' if i % 2 else 'png'}")
    return folder


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with harness.serve(tmp_path_factory.mktemp("server")) as running:
        yield running
