import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageOps

import vae
from benchmarks import paper
from vae.data.datasets import load_dataset
from vae.pictures import reading

SEVEN = [[[10, 12], [46, 11], [22, 70]]]
FIVE = [[[14, 14], [12, 36], [36, 36], [44, 52], [34, 68], [10, 68]], [[16, 12], [46, 10]]]
HARD = Path(__file__).parent / "fixtures" / "hard"
UNDO_ORIENTATION = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}  # EXIF tag to Image.Transpose


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return io.BytesIO(file.getvalue())


def on_transparency(image, colour):
    ink = Image.new("RGBA", image.size, colour)
    ink.putalpha(ImageOps.invert(image.convert("L")))
    return ink


def deep(image):
    """Neither ink nor paper is below 256, so clipping would leave a blank page."""
    return Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 240 + 3000)


def turned(image, tag, kind):
    exif = Image.Exif()
    exif[0x0112] = tag
    return saved(image.transpose(UNDO_ORIENTATION[tag]), kind, exif=exif.tobytes())


VARIANTS = {
    **{k: lambda i, k=k: saved(i, k) for k in ("JPEG", "WEBP", "BMP", "GIF", "TIFF", "HEIF")},
    **{m: lambda i, m=m: saved(i.convert(m), "PNG") for m in ("1", "L", "LA", "P", "RGBA")},
    **{f"EXIF {t}": lambda i, t=t: turned(i, t, "JPEG") for t in UNDO_ORIENTATION},
    **{f"EXIF {k}": lambda i, k=k: turned(i, 6, k) for k in ("PNG", "WEBP", "TIFF", "HEIF")},
    "CMYK": lambda i: saved(i.convert("CMYK"), "JPEG"),
    "16 bits": lambda i: saved(deep(i), "PNG"),
    "16 bits, keyed": lambda i: saved(deep(i), "PNG", transparency=255 * 240 + 3000),
    "float": lambda i: saved(Image.fromarray(np.asarray(i.convert("L"), "f4") / 255), "TIFF"),
    "black on clear": lambda i: saved(on_transparency(i, "black"), "PNG"),
    "white on clear": lambda i: saved(on_transparency(i, "white"), "PNG"),
    "keyed palette": lambda i: saved(on_transparency(i, "black").quantize(), "PNG"),
    "negative": ImageOps.invert,
    "yellow on blue": lambda i: ImageOps.colorize(i.convert("L"), "yellow", "navy"),
    "red on green": lambda i: ImageOps.colorize(i.convert("L"), (220, 60, 60), (40, 150, 60)),
    "wide margin": lambda i: ImageOps.expand(i, (700, 100, 50, 400), "white"),
    "tight crop": lambda i: i.crop(ImageOps.invert(i).getbbox()),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_any_way_of_saving_gives_the_same_input(model, seven, variant):
    assert (model.prepare(VARIANTS[variant](seven)) - model.prepare(seven)).abs().mean() < 0.012


def test_the_extension_does_not_matter(model, seven, tmp_path):
    seven.save(tmp_path / "seven.JPG", "PNG")
    assert torch.equal(model.prepare(tmp_path / "seven.JPG"), model.prepare(seven))


@pytest.mark.parametrize("kind", paper.PAPERS)
@pytest.mark.parametrize("seed", [0, 1])
def test_the_digit_survives_its_paper(model, kind, seed):
    photo = paper.photograph(SEVEN, kind, seed)
    assert (model.prepare(photo) - model.prepare_strokes(SEVEN)).abs().mean() < 0.03


@pytest.mark.parametrize("kind", paper.SCENES)
@pytest.mark.parametrize("seed", range(4))
def test_the_digit_survives_its_surroundings(model, kind, seed):
    photo, strokes = paper.scene(FIVE, kind, seed)
    expected = model.prepare_strokes([stroke.tolist() for stroke in strokes])
    assert (model.prepare(photo) - expected).abs().mean() < 0.03


@pytest.mark.parametrize("kind", ["notebook", "grid"])
@pytest.mark.parametrize("seed", range(4))
def test_ruling_alone_is_not_handwriting(model, kind, seed):
    with pytest.raises(ValueError, match="blank"):
        model.prepare(paper.scene([], kind, seed)[0])


@pytest.mark.parametrize(
    "strokes",
    [
        [[[20, 0], [20, 70]]],
        [[[0, 35], [30, 0], [27, 70]]],
        [[[0, 2], [40, 0], [15, 70]], [[0, 38], [42, 36]]],
    ],
)
@pytest.mark.parametrize("nib", [4, 24])
def test_strokes_across_a_tight_crop_are_not_ruling(model, strokes, nib):
    page = Image.new("L", (400, 400), 255)
    for stroke in strokes:
        ImageDraw.Draw(page).line((np.ravel(stroke) * 4 + 60).tolist(), 0, nib, "curve")
    tight = ImageOps.expand(page.crop(ImageOps.invert(page).getbbox()), (30, 0), 255)
    assert (model.prepare(tight) - model.prepare(page)).abs().mean() < 0.02


def test_the_edge_of_a_white_note_on_a_white_desk_is_not_ink(model, seven):
    desk = ImageOps.expand(seven, 100, "white")
    ImageDraw.Draw(desk).line([120, 305, 290, 300, 285, 110], (140, 140, 140), 4)
    assert (model.prepare(desk) - model.prepare(seven)).abs().mean() < 0.012


def test_a_digit_on_a_sticky_note_is_read(model):
    sideways = model.prepare(HARD / "4-on-a-sticky-note.jpg")  # the 4 lies on its side
    mean, _ = model.encode(sideways.rot90(-1, (2, 3)))
    assert model.mixture.log_joint(mean).argmax() == 4


def test_a_bold_loose_bar_does_not_hide_the_rest(model):
    rows = model.prepare(HARD / "5-with-a-loose-bar.png")[0, 0].amax(1) > 0.5
    assert rows.sum() >= 15
    assert rows.diff().sum() == 4  # the bar and the bowl each begin and end


def test_mnist_images_pass_unchanged(model, sample, digits):
    prepared = [model.prepare(Image.fromarray(x[0].numpy())) for x in sample.test.images[:500]]
    torch.testing.assert_close(torch.cat(prepared), digits)


def test_clean_up_can_be_turned_off(model, seven):
    assert model.prepare(seven, clean=False).median() == 1


def test_clothes_keep_their_own_preparation(fashion):
    shirt = np.zeros((28, 28), np.uint8)
    shirt[:, 4:24] = 255
    expected = torch.from_numpy(shirt)[None, None] / 255
    assert torch.equal(fashion.prepare(Image.fromarray(shirt)), expected)
    product_photo = ImageOps.expand(Image.fromarray(255 - shirt), 30, 255)
    assert torch.equal(fashion.prepare(product_photo), expected)


@pytest.fixture(scope="module")
def fashion():
    return vae.load("fashion")


def test_a_shirt_on_a_grey_sheet_is_negated(fashion):
    shirt = fashion.prepare(HARD / "shirt-on-a-grey-sheet.png")[0, 0]
    assert shirt[4:26, 9:19].min() > 0.8
    assert shirt[16:, :3].max() == 0


@pytest.mark.parametrize("seed", range(6))
def test_clothes_are_cut_out_of_a_wrinkled_sheet(fashion, seed):
    shirt = np.zeros((28, 28), np.uint8)
    shirt[:, 7:21] = shirt[:9, 2:26] = 255
    prepared = fashion.prepare(paper.clothes_on_sheet(shirt, seed))
    assert ((prepared > 0.5) != torch.from_numpy(shirt > 0)).float().mean() < 0.08
    assert prepared[..., 13:, :4].max() == prepared[..., 13:, -4:].max() == 0


def test_fashion_mnist_images_pass_unchanged(fashion):
    images = load_dataset("fashion-mnist-sample").test.images[:200]
    prepared = [fashion.prepare(Image.fromarray(x[0].numpy())) for x in images]
    torch.testing.assert_close(torch.cat(prepared), images / 255)


def claims_size(image, side):
    """A PNG whose header alone is huge."""
    content = saved(image, "PNG").getvalue()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda i: b"", "empty"),
        (lambda i: b"<html>Not found</html>", "not a picture"),
        (lambda i: saved(i, "JPEG").getvalue()[:1500], "cut short"),
        (lambda i: saved(i, "PNG").getvalue()[:400], "cut short"),
        (lambda i: saved(i, "HEIF").getvalue()[:-200], "damaged"),
        (lambda i: claims_size(i, 13_000), "150 megapixels"),
        (lambda i: claims_size(i, 100_000), "150 megapixels"),
        (lambda i: saved(Image.new("RGB", (400, 300), "ivory"), "JPEG").getvalue(), "blank"),
        (lambda i: saved(Image.new("RGBA", (1, 1)), "PNG").getvalue(), "blank"),
        (lambda i: saved(Image.new("L", (5000, 1)), "PNG").getvalue(), "blank"),
        (lambda i: saved(Image.effect_noise((400, 300), 6), "PNG").getvalue(), "blank"),
    ],
)
def test_refusals_name_their_cause(model, seven, content, message, tmp_path):
    (tmp_path / "picture.png").write_bytes(content(seven))
    with pytest.raises(ValueError, match=message):
        model.prepare(tmp_path / "picture.png")


@pytest.mark.parametrize(("size", "opened"), [((5000, 3), (640, 1)), ((1, 5000), (1, 640))])
def test_a_thin_strip_keeps_its_pixels(size, opened):
    image = reading.open_picture(saved(Image.new("RGB", size, "red"), "PNG"))
    assert image.size == opened
    assert image.getcolors() == [(640, (255, 0, 0))]


@pytest.mark.parametrize(
    ("kind", "frugal", "hungry"),
    [
        ("JPEG", {}, {"progressive": True}),
        ("HEIF", {}, {"chroma": 444}),
        ("TIFF", {"compression": "tiff_lzw"}, {"compression": "tiff_lzw", "strip_size": 2**30}),
        ("TIFF", {"compression": "tiff_lzw"}, {"compression": "tiff_lzw", "tiffinfo": {274: 6}}),
    ],
)
def test_a_file_that_needs_more_memory_to_decode_has_a_lower_limit(
    kind, frugal, hungry, monkeypatch
):
    monkeypatch.setattr(reading, "MAX_DECODING", 13e6 if kind == "HEIF" else 5e6)
    image = Image.new("RGB", (1000, 1000))
    assert reading.open_picture(saved(image, kind, **frugal)).size == (640, 640)
    with pytest.raises(ValueError, match=f"this kind of {kind}"):
        reading.open_picture(saved(image, kind, **hungry))
