import json
import os
import shutil
import sys
import types
import zipfile

import numpy as np
import psutil
import pytest
from PIL import Image, PngImagePlugin

from tests.data_tools import PIXELS, everything, noise, notes, rows, same, save_each, write
from vae.data.datasets import load_dataset
from vae.errors import InputError

PETS = ("cat", "dog")


def test_folder_with_classes_clutter_and_unreadable_files(shapes, tmp_path):
    folder = shutil.copytree(shapes, tmp_path / "copy")
    (folder / ".DS_Store").write_bytes(b"\0")
    (folder / "README.txt").write_text("Shapes")
    (folder / "=discs" / "cut.png").write_bytes(b"\x89PNG")
    data = load_dataset(str(folder), size=(20, 12))
    assert data.domain.shape == (3, 20, 12) and data.domain.light_background
    assert data.domain.classes == ("=discs", "[boxes](x)") and len(everything(data)) == 60
    for words in ("1 unreadable of 61", "cut.png", "README.txt", "=discs (30)", "20x12 in colour"):
        assert words in notes(data)


def test_flat_grey_folder_keeps_its_size_and_every_picture(tmp_path):
    save_each(tmp_path, PIXELS[..., None].repeat(3, 3))
    data = load_dataset(tmp_path)
    assert data.domain.shape == (1, 8, 8) and data.domain.classes == ()
    assert rows(everything(data)) == rows(PIXELS)


def test_one_picture_in_many_decides_colour_and_size(tmp_path):
    write(write(tmp_path, ".", count=150), "0a.png", shape=(9, 9, 3))
    assert load_dataset(tmp_path).domain.shape == (3, 32, 32)


@pytest.mark.parametrize(
    ("train", "test", "extra"),
    [
        ("train", "test", "preview.png"),
        ("zip/train", "zip/Test", "preview.png zip/Meta"),
        ("training_set/training_set", "test_set/test_set", ""),
        ("seg_train/seg_train", "seg_test/seg_test", "seg_pred/seg_pred"),
        ("train", "eval", "ground_truth/cat"),
        ("TrainingData", "testset", "TrainingData/stray.png"),
        ("asl_alphabet_train", "asl_alphabet_test", ""),
        ("train2017", "held-out", ""),
        (".", "test", ""),
    ],
)
def test_split_folders_are_never_classes(train, test, extra, tmp_path):
    write(tmp_path, f"{train}/cat {train}/dog {test}/cat {test}/dog {extra}")
    data = load_dataset(tmp_path)
    assert data.domain.classes == PETS and len(data.train) + len(data.validation) == 24
    given = [noise(8, 8, seed=f"{test}/dog/{i}.png") for i in range(12)]
    assert len(data.test) == 24 and rows(data.test[data.test.labels == 1].images) == rows(
        np.array(given)
    )
    assert ("Ignored" in notes(data)) == bool(extra)


@pytest.mark.parametrize(
    ("places", "classes", "total", "test_labels"),
    [
        ("bus car train", ("bus", "car", "train"), 36, None),
        ("bullet_train test_tube", ("bullet_train", "test_tube"), 24, None),
        ("train/bus train/train test/train", ("bus", "train"), 36, {1}),
        ("cat/train cat/test dog/train dog/test", PETS, 48, {0, 1}),
        ("train/cat train/dog test", PETS, 36, {-1}),
        ("train/cat train/dog test/dog test/fox", PETS, 48, {1, -1}),
        ("train/good test/good test/crack ground_truth/crack", (), 36, {0}),
        ("train/cat train/dog unsorted", PETS, 24, None),
        ("images masks", (), 12, None),
        ("hats masks", ("hats", "masks"), 24, None),
        (". more", (), 24, None),
        ("test", (), 12, None),
        ("2 10", ("2", "10"), 24, None),
    ],
)
def test_layouts(places, classes, total, test_labels, tmp_path):
    data = load_dataset(write(tmp_path, places))
    assert data.domain.classes == classes and len(everything(data)) == total
    assert test_labels in (None, set(data.test.labels.tolist()))


@pytest.mark.parametrize("places", ["train val", "train valid test", "train eval test"])
def test_a_validation_folder_is_the_validation_split(places, tmp_path):
    data = load_dataset(write(tmp_path, places))
    given = [noise(8, 8, seed=f"{places.split()[1]}/{i}.png") for i in range(12)]
    assert rows(data.validation.images) == rows(np.array(given))
    assert ("no test split" in notes(data)) == ("test" not in places)


def test_its_own_output_is_never_data(tmp_path):
    before = load_dataset(write(tmp_path, "pets/cat pets/dog"))
    write(tmp_path, "runs/a/reconstructions runs/new mine starting results")
    for mark in (
        "runs/a/run.json",
        "mine/state.safetensors",
        "starting/.lock",
        "results/codes.csv",
    ):
        (tmp_path / mark).touch()
    info = PngImagePlugin.PngInfo()
    info.add_text("Software", "VAE Lab")
    for name in ("samples.png", "pets/cat/samples-2.png"):
        Image.new("RGB", (90, 90), "red").save(tmp_path / name, pnginfo=info)
    (tmp_path / "data/MNIST/raw").mkdir(parents=True)
    (tmp_path / "data/MNIST/raw/train-images-idx3-ubyte").write_bytes(b"\0\0\x08\x03" * 9)
    assert same(load_dataset(tmp_path), before)


def test_a_zip_reads_as_its_folder(tmp_path):
    folder = write(tmp_path / "pets", "train/cat train/dog test/cat __MACOSX/train/cat")
    archive = shutil.make_archive(tmp_path / "pets", "zip", tmp_path, "pets")
    assert same(load_dataset(archive), load_dataset(folder))
    (tmp_path / "cut.zip").write_bytes((tmp_path / "pets.zip").read_bytes()[:900])
    zipfile.ZipFile(tmp_path / "empty.zip", "w").close()
    for name, message in (("cut.zip", "cut short"), ("empty.zip", "No pictures")):
        with pytest.raises(InputError, match=message):
            load_dataset(tmp_path / name)


@pytest.mark.skipif(sys.platform != "linux", reason="needs such names and links")
def test_names_that_are_not_utf_8_and_links_that_loop(tmp_path):
    write(tmp_path, "cat dog")
    (tmp_path / "cat").rename(tmp_path / os.fsdecode(b"caf\xe9"))
    (tmp_path / "dog" / os.fsdecode(b"\xff.png")).touch()
    (tmp_path / "dog" / "up").symlink_to(tmp_path)
    (tmp_path / "dog" / "gone.png").symlink_to(tmp_path / "nowhere")
    data = load_dataset(tmp_path)
    json.dumps([data.notes, data.domain.classes], ensure_ascii=False).encode()
    assert len(data.domain.classes) == 2 and len(everything(data)) == 24


def test_notes_stay_short(tmp_path):
    write(tmp_path, " ".join(f"{'long' * 40}{i}" for i in range(30)), count=2)
    for i in range(300):
        (tmp_path / f"{'name' * 40}{i}.{'jpg' if i % 2 else 'txt'}").touch()
    data = load_dataset(tmp_path)
    assert len(notes(data)) < 2000 and "150 unreadable" in notes(data)


def test_paths_are_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    folder = write(tmp_path / "mnist", ".")
    for source in ("./mnist", "~/mnist", folder.relative_to(tmp_path)):
        assert load_dataset(source).name == "custom"
    for source in ("~Pictures/cats", "", "x" * 5000, "a\0b"):
        with pytest.raises(InputError, match=r"^.{10,400}$"):
            load_dataset(source)


def test_data_that_cannot_fit_is_refused(shapes, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: types.SimpleNamespace(available=1000))
    with pytest.raises(InputError, match="memory"):
        load_dataset(shapes)
