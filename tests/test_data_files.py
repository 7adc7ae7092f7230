"""NumPy, CSV and idx files."""

import gzip
import shutil

import numpy as np
import pytest

from tests.data_tools import PIXELS, everything, idx, noise, notes, rows, same
from vae.data.datasets import load_dataset
from vae.errors import InputError

LABELS = np.arange(40) % 3
CLEAN = load_dataset((PIXELS, LABELS))
ROWS = PIXELS.reshape(40, 64)


@pytest.fixture
def npz(tmp_path):
    def load(**arrays):
        np.savez(tmp_path / "data.npz", **arrays)
        return load_dataset(tmp_path / "data.npz")

    return load


@pytest.mark.parametrize(
    "array",
    [
        PIXELS / 255,
        (PIXELS / 255).astype("f2"),
        PIXELS.astype(">f4"),
        ROWS.astype("i8"),
        PIXELS.astype("u2") * 257,
        PIXELS[:, None],
        np.asfortranarray(PIXELS[..., None]),
    ],
)
def test_number_types_and_layouts_give_the_same_data(array, npz):
    assert same(npz(anything=array, y=LABELS), CLEAN)


@pytest.mark.parametrize(
    "arrays",
    [
        {"image": PIXELS, "label": LABELS},
        {"data": PIXELS, "targets": LABELS[:, None].astype("f4")},
        {"trainX": PIXELS, "trainY": LABELS.astype("S")},
        {"arr_0": PIXELS, "arr_1": np.eye(3)[LABELS]},
        {"imgs": PIXELS, "labels": LABELS, "latents": ROWS, "metadata": np.array({})},
    ],
)
def test_usual_names(arrays, npz):
    assert same(npz(**arrays), CLEAN)


def test_given_splits_and_missing_test_labels(npz):
    test, validation = noise(5, 8, 8, seed=1), noise(6, 8, 8, seed=2)
    data = npz(x_train=PIXELS, y_train=LABELS, x_test=test, x_val=validation, y_val=LABELS[:6])
    assert rows(data.test.images) == rows(test) and data.test.labels.tolist() == [-1] * 5
    assert sorted(data.validation.labels.tolist()) == [0, 0, 1, 1, 2, 2] and len(data.train) == 40


def test_labels_as_bytes_and_by_name(npz):
    labels = np.array(["é".encode(), b"\xff", b"a"])[LABELS]
    assert npz(x=PIXELS, y=labels).domain.classes == ("\\xff", "a", "é")
    assert npz(x=PIXELS, y=LABELS, class_names=["c", "b", "a"]).domain.classes == ("c", "b", "a")


@pytest.mark.parametrize("labels", [noise(40, 5) % 2, PIXELS, np.linspace(0, 1, 40)])
def test_no_classes_are_invented(labels, npz):
    data = npz(x=PIXELS, y=labels)
    assert data.domain.classes == () and "not used" in notes(data)


def test_colour_rows_and_tiny_pictures(npz, digits):
    colour = (digits[:120] * 255).round().byte().numpy().reshape(40, 3, 28, 28)
    for flat in (colour, colour.transpose(0, 2, 3, 1)):
        assert rows(everything(npz(data=flat.reshape(40, -1)))) == rows(colour)
    assert rows(everything(npz(x=noise(40, 3, 4, 4)))) == rows(noise(40, 3, 4, 4))


@pytest.mark.parametrize("count", [50, 400])
def test_pictures_along_the_last_axis_are_refused(count, npz, digits):
    x = digits[:count, 0].numpy()
    last = np.moveaxis(x, 0, -1)
    for array in (last, last[:, 4:24], last[:, :, None], last.reshape(784, -1)):
        with pytest.raises(InputError, match="last axis"):
            npz(x=array)
    for array in (x.reshape(count, -1), x[:20, :20], x[:28].repeat(2, 2)):
        assert len(everything(npz(x=array))) == len(array)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": PIXELS / 128 - 1}, "Scale it"),
        ({"x": PIXELS * np.nan}, "nan"),
        ({"a": PIXELS, "b": PIXELS}, "not clear"),
        ({"arr_0": ROWS, "arr_1": ROWS}, "not clear"),
        ({"x": noise(40, 4, 4, 4)}, "not clear"),
        ({"x": noise(8, 8, 40)}, "last axis"),
        ({"x": noise(30, 30, 3)}, "one picture"),
        ({"x": noise(40, 50)}, "not a square"),
        ({"x": PIXELS, "y": np.arange(3)}, "one label"),
        ({"x": PIXELS[:3]}, "at least 10"),
        ({"x": PIXELS[:0]}, "no pictures"),
        ({"x": np.arange(50)}, "shaped"),
        ({"x": np.array([{}])}, "pickled"),
        ({f"array{i}": PIXELS for i in range(300)}, r"^.{10,300}$"),
    ],
)
def test_ambiguous_files_are_refused(arrays, message, npz):
    with pytest.raises(InputError, match=message):
        npz(**arrays)


def test_folders_of_arrays(tmp_path):
    for folder in ("doodles", "named"):
        (tmp_path / folder).mkdir()
    for label, name in enumerate(("bus", "cat", "train")):
        np.save(tmp_path / "doodles" / name, ROWS[label::3])
    data = load_dataset(tmp_path / "doodles")
    assert data.domain.classes == ("bus", "cat", "train")
    assert data.fingerprint() == CLEAN.fingerprint()
    np.save(tmp_path / "named" / "x_train", PIXELS)
    np.save(tmp_path / "named" / "y_train", LABELS)
    assert same(load_dataset(tmp_path / "named"), CLEAN)


def table(header, *columns, separator=","):
    lines = [header] * bool(header) + np.column_stack(columns).tolist()
    return "".join(separator.join(map(str, line)) + "\n" for line in lines)


NAMES = [f"pixel{i}" for i in range(64)]
KAGGLE = table(["label", *NAMES], LABELS, ROWS)


@pytest.mark.parametrize(
    "text",
    [
        KAGGLE,
        "\ufeff" + KAGGLE.replace("\n", "\r\n"),
        "My digits\n\n" + KAGGLE.replace("\n", ",\n") + "\n",
        table(["id", *NAMES, "Character"], np.arange(40), ROWS, LABELS, separator=";"),
        table(["", *range(64), "target"], np.arange(40), ROWS / 255, LABELS),
        table(["label", *NAMES[::-1]], LABELS, ROWS[:, ::-1]),
        table([], LABELS, ROWS),
        table([], ROWS, LABELS),
    ],
    ids=range(8),
)
def test_tables(text, tmp_path):
    (tmp_path / "digits.csv").write_bytes(text.encode())
    assert same(load_dataset(tmp_path / "digits.csv"), CLEAN)


def test_a_row_of_totals_is_no_picture(tmp_path):
    totals = ",".join(["Total", *map(str, ROWS.sum(0))])
    (tmp_path / "digits.csv").write_text(f"{KAGGLE.strip()}\n{totals}\n")
    data = load_dataset(tmp_path / "digits.csv")
    assert same(data, CLEAN) and "adds up the others" in notes(data)


def test_a_kaggle_download(tmp_path):
    (folder := tmp_path / "kaggle").mkdir()
    (folder / "train.csv").write_text(KAGGLE)
    (folder / "test.csv").write_text(table(NAMES, noise(7, 64, seed=1)))
    (folder / "sample_submission.csv").write_text("ImageId,Label\n1,0\n")
    data = load_dataset(shutil.make_archive(folder, "zip", folder))
    assert data.domain.classes == ("0", "1", "2") and data.test.labels.tolist() == [-1] * 7


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", KAGGLE[:-30], "line 41, column .* is empty"),
        ("a.csv", KAGGLE + "1" + ",x" * 64, "line 42, column 2 is 'x'"),
        ("a.csv", KAGGLE + "1," * 80, "uneven"),
        ("a.csv", KAGGLE.splitlines()[0], "no rows"),
        ("a.csv", table([], LABELS, ROWS[:, 1:], LABELS), "first or last"),
        ("a.csv", "file,label\n1.png,cat\n", "not a table of pixels"),
        ("a.npy", "<html>", "damaged"),
        ("a.npz", "", "damaged"),
        ("a-idx3-ubyte", "\0\0\x08\x03\0", "damaged"),
        ("a-idx3-ubyte.gz", "text", "damaged"),
        ("a.pkl", "text", "pickled"),
    ],
    ids=range(11),
)
def test_bad_files_name_their_cause(name, content, message, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        load_dataset(tmp_path / name)


def test_idx_files(tmp_path):
    (tmp_path / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(PIXELS)))
    (tmp_path / "train-labels-idx1-ubyte").write_bytes(idx(LABELS.astype("u1")))
    assert same(load_dataset(tmp_path / "train-images-idx3-ubyte.gz"), CLEAN)
    (tmp_path / "train-images-idx3-ubyte").write_bytes(idx(PIXELS))
    (tmp_path / "t10k-images.idx3-ubyte").write_bytes(idx(noise(5, 8, 8, seed=1)))
    (tmp_path / "t10k-labels.idx1-ubyte").write_bytes(idx(np.full(5, 2, "u1")))
    data = load_dataset(tmp_path)
    assert data.test.labels.tolist() == [2] * 5 and len(everything(data)) == 45
