"""Splits that never move, data in memory, and runs of format 1."""

import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils.data import Subset, TensorDataset
from torchvision import transforms
from torchvision.datasets import ImageFolder

from tests.data_tools import PIXELS, everything, noise, notes, rows, same, save_each, write
from vae.config import Domain
from vae.data.datasets import load_dataset, load_held_out, save_dataset
from vae.errors import InputError


def keys(data):
    return [set(split.keys.tolist()) for split in data.splits]


def test_a_picture_never_changes_split(tmp_path):
    pictures = noise(400, 8, 8)
    whole = load_dataset(pictures)
    assert all(25 < len(split) < 55 for split in whole.splits[1:])
    assert same(load_dataset(pictures[::-1]), whole)
    save_each(tmp_path, pictures[100:])
    part = load_dataset(tmp_path, size=(5, 12), channels=3)
    assert all(some < every for some, every in zip(keys(part), keys(whole), strict=True))
    brighter = load_dataset(np.concatenate([pictures, pictures[:1] * np.uint16(16)]))
    assert all(some <= every for some, every in zip(keys(whole), keys(brighter), strict=True))


def test_copies_share_a_split_and_do_not_clump():
    data = load_dataset(PIXELS.repeat(20, 0))
    assert sum(map(len, keys(data))) == 40 and len(data.train[:40].keys.unique()) > 15


@pytest.mark.parametrize("seed", range(20))
def test_ten_pictures_are_enough(seed):
    data = load_dataset(noise(10, 8, 8, seed=seed))
    assert all(map(len, data.splits)) and len(everything(data)) == 10


def test_nothing_but_copies_still_loads_with_a_warning():
    data = load_dataset(PIXELS * 0)
    assert all(map(len, data.splits)) and "copies" in notes(data)


def test_a_test_picture_is_dropped_from_training(tmp_path):
    save_each(tmp_path / "train", PIXELS)
    save_each(tmp_path / "test", PIXELS[:7], "bmp")
    data = load_dataset(tmp_path)
    assert rows(everything(data)) == rows(PIXELS) and rows(data.test.images) == rows(PIXELS[:7])
    assert "7 pictures also found in the test" in notes(data)
    Image.fromarray(noise(8, 8, seed=1)).save(tmp_path / "test" / "new.png")
    assert load_dataset(tmp_path).fingerprint() != data.fingerprint()


def test_a_class_needs_training_pictures():
    held = load_dataset(PIXELS).test.images[0, 0].numpy()
    labels = ["rare" if (x == held).all() else "ab"[i % 2] for i, x in enumerate(PIXELS)]
    data = load_dataset((PIXELS, labels))
    assert data.domain.classes == ("a", "b") and data.test.labels[0] == -1


def test_held_out_is_the_test_split_or_everything(tmp_path):
    like = Domain((3, 4, 6), classes=("dog", "cat"))
    write(tmp_path, "train/cat train/dog test/cat test/fox", count=2)
    assert sorted(load_held_out(tmp_path, like).test.labels.tolist()) == [-1, -1, 1, 1]
    test = load_held_out(tmp_path / "train", like).test
    assert test.images.shape == (4, 3, 4, 6) and sorted(test.labels.tolist()) == [0, 0, 1, 1]
    assert len(load_held_out(PIXELS[:1], like).test) == 1


def test_data_in_memory():
    x, y = torch.from_numpy(PIXELS)[:, None] / 255, torch.arange(40) % 2
    images = [Image.fromarray(pixels) for pixels in PIXELS]
    clean = load_dataset((PIXELS, y.numpy()))
    for source in (
        (x.clone().requires_grad_(), y),
        (images, list(y)),
        (list(PIXELS), y.tolist()),
        list(zip(images, y.tolist(), strict=True)),
        [{"image": image, "label": label} for image, label in zip(images, y, strict=True)],
        TensorDataset(x, y),
        TensorDataset(x.flatten(1), torch.eye(2)[y]),
    ):
        assert same(load_dataset(source), clean)
    for source in (x.bfloat16(), images, TensorDataset(x)):
        assert len(everything(load_dataset(source))) == 40


def test_a_torchvision_dataset(tmp_path):
    write(tmp_path, "cat dog", shape=(8, 8, 3))
    for transform in (None, transforms.ToTensor()):
        source = Subset(ImageFolder(tmp_path, transform), range(24))
        assert same(load_dataset(source), load_dataset(tmp_path))
    normalise = transforms.Compose([transforms.ToTensor(), transforms.Normalize(0.1307, 0.3081)])
    with pytest.raises(InputError, match="Normalize"):
        load_dataset(ImageFolder(tmp_path, normalise))


@pytest.mark.parametrize("source", [None, 3, {}, [], (), [None] * 12, [[]], (PIXELS, [[1], 2])])
def test_other_objects_are_refused(source):
    with pytest.raises(InputError):
        load_dataset(source)


def test_saved_data_comes_back_the_same(tmp_path):
    data = load_dataset((noise(40, 9, 9, 4) * np.uint16(16), ["é", "b"] * 20), size=(6, 7))
    save_dataset(data, tmp_path / "data.npz")
    again = load_dataset(tmp_path / "data.npz", size=(6, 7))
    assert same(again, data) and again.domain == data.domain


def format_1_sources(root):
    write(root, "flat classes/10 classes/9 classes/stray.png")
    write(root / "splits", "train/cat train/dog val/cat test/dog test/fox", shape=(8, 8, 3))
    sprites = noise(20, 8, 8, 4)
    sprites[:3, ..., :3] = 255
    save_each(root / "sprites", sprites)
    save_each(root / "deep", [x * np.uint16(1 + i % 16) for i, x in enumerate(PIXELS)], "tif")
    np.save(root / "plain.npy", PIXELS / 255)
    labels = np.arange(40) % 3
    np.savez(root / "k.npz", x_train=PIXELS, y_train=labels, x_test=PIXELS[:5], y_test=labels[:5])
    np.savez(root / "rgba.npz", images=sprites, labels=np.eye(2)[labels[:20] % 2])


FORMAT_1 = {
    "classes": 2435388620,
    "deep": 343012668,
    "flat": 3321574114,
    "k.npz": 4196119124,
    "plain.npy": 1320225377,
    "rgba.npz": 2009596521,
    "splits": 461000720,
    "sprites": 2710913935,
}


def test_format_1_runs_find_their_data_unchanged(tmp_path):
    format_1_sources(tmp_path)
    found = {name: load_dataset(tmp_path / name, format_1=True).fingerprint() for name in FORMAT_1}
    assert found == FORMAT_1
