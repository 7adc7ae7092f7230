import functools
import gzip
import hashlib
import http.server
import shutil
import threading
import types
import zlib

import numpy as np
import psutil
import pytest
import torch
from PIL import Image
from torchvision.datasets import MNIST

from vae.data import mnist
from vae.data.datasets import load_dataset

PIXELS = np.random.default_rng(0).integers(0, 256, (40, 8, 8), dtype=np.uint8)


def test_folder_with_classes_clutter_and_unreadable_files(shapes, tmp_path):
    folder = shutil.copytree(shapes, tmp_path / "copy")
    (folder / ".DS_Store").write_bytes(b"\0")
    (folder / "=discs" / "cut.png").write_bytes(b"\x89PNG")
    data = load_dataset(str(folder), size=(20, 12))
    assert data.domain.shape == (3, 20, 12) and data.domain.light_background
    assert data.domain.classes == ("=discs", "[boxes](x)")
    assert len(data.train) + len(data.validation) + len(data.test) == 60
    assert "1 unreadable of 61" in data.notes[0] and "cut.png" in data.notes[1]


def test_flat_grey_folder_keeps_its_size_and_its_splits_apart(tmp_path):
    for i, pixels in enumerate(PIXELS):
        Image.fromarray(pixels).convert("RGB").save(tmp_path / f"{i}.png")
    data = load_dataset(str(tmp_path))
    assert data.domain.shape == (1, 8, 8) and data.domain.classes == ()
    together = torch.cat([data.train.images, data.validation.images, data.test.images])
    assert sorted(together.flatten(1).tolist()) == sorted(PIXELS.reshape(40, -1).tolist())


def test_train_and_test_folders_are_splits_not_classes(shapes, tmp_path):
    for split in ("train", "Test"):
        shutil.copytree(shapes, tmp_path / "unzipped" / split)
    data = load_dataset(str(tmp_path))
    assert data.domain.classes == ("=discs", "[boxes](x)")
    assert data.test.labels.tolist() == [0] * 30 + [1] * 30


@pytest.mark.parametrize(
    "array",
    [
        PIXELS / 255,
        PIXELS.astype("f4"),
        PIXELS.astype("i8").reshape(40, 64),
        PIXELS.astype("u2") * 257,
        PIXELS[:, None],
        np.asfortranarray(PIXELS[..., None]),
    ],
)
def test_numpy_types_and_layouts_give_the_same_data(array, tmp_path):
    np.save(tmp_path / "clean.npy", PIXELS)
    np.savez(tmp_path / "other.npz", anything=array)
    clean, other = (load_dataset(str(tmp_path / name)) for name in ("clean.npy", "other.npz"))
    assert torch.equal(clean.train.images, other.train.images)


def test_keras_file_keeps_its_test_split_and_labels(tmp_path):
    labels = np.eye(3)[np.arange(40) % 3]
    np.savez(
        tmp_path / "k.npz", x_train=PIXELS, y_train=labels, x_test=PIXELS[:5], y_test=labels[:5]
    )
    data = load_dataset(str(tmp_path / "k.npz"))
    assert data.test.images[:, 0].tolist() == PIXELS[:5].tolist()
    assert data.test.labels.tolist() == [0, 1, 2, 0, 1] and data.domain.classes == ("0", "1", "2")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": PIXELS / 128 - 1}, "Scale it"),
        ({"x": PIXELS * np.nan}, "nan"),
        ({"a": PIXELS, "b": PIXELS}, "not clear"),
        ({"x": PIXELS, "y": np.arange(3)}, "one label"),
        ({"x": PIXELS[:3]}, "at least 10"),
        ({"x": np.arange(50)}, "shaped"),
        ({"x": np.array([{}])}, "pickled"),
    ],
)
def test_ambiguous_numpy_files_are_refused(arrays, message, tmp_path):
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(ValueError, match=message):
        load_dataset(str(tmp_path / "bad.npz"))


def test_data_that_cannot_fit_is_refused(shapes, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: types.SimpleNamespace(available=1000))
    with pytest.raises(ValueError, match="memory"):
        load_dataset(str(shapes))


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A local stand-in for MNIST's mirrors, holding 20 pictures a split. Returns its folder."""
    (folder := tmp_path / "mirror").mkdir()
    contents = [bytes(16 + 20 * 784), bytes(8 + 20)] * 2
    archives = {f"{n}.gz": gzip.compress(c) for n, c in zip(mnist.FILES, contents, strict=True)}
    for name, archive in archives.items():
        (folder / name).write_bytes(archive)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(MNIST, "mirrors", [f"{url}down/", url])
        sums = [(name, hashlib.md5(archive).hexdigest()) for name, archive in archives.items()]
        monkeypatch.setattr(MNIST, "resources", sums)
        monkeypatch.setitem(mnist.SOURCES, "mnist", ("MNIST", list(map(zlib.crc32, contents))))
        yield folder
        server.shutdown()


def test_download_skips_a_dead_mirror_mends_a_cut_file_and_happens_once(mirror, tmp_path):
    assert len(load_dataset("mnist", tmp_path).test) == 20
    for name in (mnist.FILES[2], f"{mnist.FILES[2]}.gz"):
        (tmp_path / "MNIST" / "raw" / name).write_bytes(b"cut")
    assert len(load_dataset("mnist", tmp_path).test) == 20
    shutil.rmtree(mirror)
    assert len(load_dataset("mnist", tmp_path).test) == 20


def test_failed_download_names_both_alternatives_and_starts_no_run(mirror, command, tmp_path):
    (mirror / f"{mnist.FILES[0]}.gz").write_text("<html>Sign in to the Wi-Fi</html>")
    status, _, errors = command("train")
    assert status == 2 and "--data-dir" in errors and "mnist-sample" in errors
    assert not (tmp_path / "runs").exists()
