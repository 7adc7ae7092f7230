"""Named data sets, and their download."""

import shutil

import pytest
import torch
from torchvision.datasets import MNIST

from tests.mirror import Mirror
from vae.config import Domain
from vae.data import mnist
from vae.data.datasets import load_dataset, load_held_out


def test_named_sets_keep_their_fingerprints():
    assert load_dataset("mnist-sample", size=(8, 8)).fingerprint() == 1991190826


def test_a_named_set_suits_a_colour_model_and_its_classes(sample):
    data = load_held_out("mnist-sample", Domain((3, 28, 28), classes=("7", "cat")))
    assert torch.equal(data.test.images, sample.test.images.expand(-1, 3, -1, -1))
    assert torch.equal(data.test.labels, torch.where(sample.test.labels == 7, 0, -1))
    assert not torch.isin(sample.test.keys, sample.train.keys).any()


@pytest.fixture
def mirror(tmp_path, monkeypatch, sample):
    with Mirror(tmp_path / "mirror", sample) as running:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(MNIST, "mirrors", running.urls)
        monkeypatch.setattr(MNIST, "resources", running.md5s)
        monkeypatch.setitem(mnist.SOURCES, "mnist", ("MNIST", running.crcs))
        running.go_on.set()
        yield running.folder


def test_download_skips_a_dead_mirror_mends_a_cut_file_and_happens_once(mirror, tmp_path, sample):
    assert torch.equal(load_dataset("mnist", tmp_path).test.images, sample.test.images)
    for name in (mnist.FILES[2], f"{mnist.FILES[2]}.gz"):
        (tmp_path / "MNIST" / "raw" / name).write_bytes(b"cut")
    assert torch.equal(load_dataset("mnist", tmp_path).test.images, sample.test.images)
    shutil.rmtree(mirror)
    assert torch.equal(load_dataset("mnist", tmp_path).test.images, sample.test.images)


def test_failed_download_names_both_alternatives_and_starts_no_run(mirror, command, tmp_path):
    (mirror / f"{mnist.FILES[0]}.gz").write_text("<html>Sign in to the Wi-Fi</html>")
    status, _, errors = command("train")
    assert status == 2 and "--data-dir" in errors and "mnist-sample" in errors
    assert not (tmp_path / "runs").exists()
