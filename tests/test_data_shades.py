"""One pixel scale and one backdrop for a whole data set, and for new pictures."""

import io
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from PIL import Image

from tests.data_tools import PIXELS, everything, noise, rows, save_each
from vae.config import Domain
from vae.data.datasets import load_dataset, load_held_out
from vae.errors import InputError
from vae.pictures import reading
from vae.pictures.pixels import to_bytes
from vae.pictures.prepare import from_picture
from vae.pictures.reading import displayable, open_picture

DIM = np.where(np.arange(40) % 4, 1, 16).astype("u2")[:, None, None]


def with_stray(values, stray):
    values[3, 0, 0] = stray
    return values


SCALES = {
    "a stray float": (with_stray(PIXELS / np.float32(255), 1.02), 1),
    "a hot float": (with_stray(PIXELS / np.float32(255), 40), 1),
    "0 to 16": (PIXELS % 17, 16),
    "masks": (PIXELS % 2, 1),
    "10 bits": (PIXELS * np.uint16(4), 1023),
    "12 bits, most dim": (PIXELS * DIM, 4095),
    "12 bits, a hot pixel": (with_stray(PIXELS * np.uint16(16), 65535), 4095),
    "16 bits": (PIXELS * np.uint16(250), 65535),
}


@pytest.mark.parametrize("name", SCALES)
def test_one_scale_for_arrays_files_and_new_pictures(name, tmp_path):
    values, white = SCALES[name]
    files = save_each(tmp_path, values, "png" if values.dtype == np.uint8 else "tif")
    expected = to_bytes(torch.from_numpy(values.astype("f8")) / white)
    for source, pictures in ((values, values), (tmp_path, files)):
        data = load_dataset(source)
        assert data.domain.white == white and rows(everything(data)) == rows(expected)
        data = load_dataset(source, size=(5, 7))
        assert rows(to_bytes(from_picture(pictures, data.domain))) == rows(everything(data))
    for photo in (PIXELS[:1, None], PIXELS[:1, None] / 255):
        ordinary = from_picture(photo, Domain((1, 8, 8), white=white))
        assert rows(to_bytes(ordinary)) == rows(PIXELS[:1])


def test_other_data_is_read_on_the_models_scale_if_it_can_be():
    like = load_dataset(PIXELS * DIM).domain
    assert load_dataset(PIXELS.astype("u2"), like=like).train.images.max() == 16
    assert rows(load_held_out(PIXELS, like).test.images) == rows(PIXELS)


@pytest.mark.parametrize(("whitish", "backdrop", "shade"), [(3, "white", 255), (17, "black", 0)])
def test_one_backdrop(whitish, backdrop, shade, tmp_path):
    sprites = noise(20, 8, 8, 4)
    sprites[:whitish, ..., :3], sprites[:, 0, 0, 3] = 255, 0
    opened = [open_picture(file) for file in save_each(tmp_path, sprites)]
    data = load_dataset(tmp_path)
    assert data.domain.backdrop == backdrop and (everything(data)[:, :, 0, 0] == shade).all()
    assert rows(to_bytes(from_picture(opened, data.domain))) == rows(everything(data))
    assert displayable(opened[0]).getpixel((0, 0)) == 0
    assert displayable(opened[-1]).getpixel((0, 0)) == (255, 255, 255)


def test_arrays_tensors_and_lists_are_prepared_alike():
    colour, domain = noise(5, 8, 8, 3), Domain((3, 8, 8))
    x = torch.from_numpy(colour).permute(0, 3, 1, 2) / 255
    for pictures in (colour, x.clone().requires_grad_(), list(x), [colour[0], x[1:]]):
        assert torch.equal(from_picture(pictures, domain), x)
    assert from_picture(PIXELS, domain).shape == (40, 3, 8, 8)
    assert from_picture(PIXELS[0], domain).shape == (1, 3, 8, 8)
    for bad in ([], x * 2 - 1, x * torch.nan, np.zeros(5), x[:0], 7):
        with pytest.raises(InputError):
            from_picture(bad, domain)


@pytest.mark.parametrize("mode", ["RGBA", "P", "I;16"])
def test_a_huge_picture_is_reduced_to_the_same_upright_image(mode, monkeypatch):
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    Image.linear_gradient("L").resize((2600, 300)).convert(mode).save(file, "PNG", exif=exif)
    whole = np.asarray(open_picture(file), float)
    monkeypatch.setattr(reading, "HUGE_MEGAPIXELS", 0.1)
    assert len(whole) == 640 and np.abs(np.asarray(open_picture(file)) - whole).mean() < 1


def test_threads_leave_warnings_alone(tmp_path):
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(open_picture, save_each(tmp_path, PIXELS) * 5))
    assert warnings.filters == before


def test_heavy_readers_are_imported_only_when_needed(tmp_path):
    Image.new("RGB", (64, 64)).save(tmp_path / "a.heic")
    script = (
        "import sys, vae, vae.data.datasets; model = vae.load('mnist')\n"
        "assert not {'pillow_heif', 'pandas', 'torchvision'} & set(sys.modules)\n"
        "model.prepare(sys.argv[1], clean=False)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.heic"], check=True)
