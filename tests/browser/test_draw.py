import re

import numpy as np
import pytest
import torch
from PIL import Image
from playwright.sync_api import expect

from benchmarks.harness import choose, drag, settle, visit
from tests.browser.gestures import (
    ONE,
    SEVEN,
    changes,
    click,
    download,
    draw,
    eventually,
    looks_the_same,
    pen,
    pixels,
    touch,
    upload,
)
from vae import sheets

SEEN = "What the model sees"


def test_it_opens_on_an_example_and_follows_the_pen_before_it_lifts(server, open_page):
    page = open_page(server.url)
    expect(page.get_by_text("Looks like 3")).to_be_visible()
    expect(page.get_by_label("Reconstruction", exact=True)).to_be_in_viewport(ratio=1)
    changes(page, "Reconstruction", lambda: draw(page, SEVEN, lift=False))
    expect(page.get_by_text("Looks like 7")).to_be_visible()
    page.mouse.up()
    settle(page)
    reconstruction, kl, total = (
        float(t.split()[0]) for t in page.locator(".terms strong").all_inner_texts()
    )
    assert reconstruction + kl == pytest.approx(total)


@pytest.mark.parametrize(("hand", "ratio"), [(drag, 1), (drag, 1.25), (pen, 2), (touch, 3)])
def test_every_pointer_and_pixel_ratio_gives_the_librarys_input(
    server, open_page, model, hand, ratio
):
    page = open_page(server.url, device_scale_factor=ratio, has_touch=hand is touch)
    hand(page.get_by_label("Drawing canvas"), SEVEN)
    expected = 255 * model.prepare_strokes([SEVEN]).flatten().numpy()
    eventually(page, lambda: np.abs(pixels(page, SEEN) - expected).mean() < 2)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollTop") == 0


def test_the_difference_has_the_colours_of_the_command_lines_sheets(server, open_page, model):
    page = open_page(server.url)
    draw(page, ONE)
    draw(page, SEVEN)

    def off_by():
        x = torch.tensor(pixels(page, SEEN)).view(1, 1, 28, 28) / 255
        red = 255 * sheets.tinted(sheets.ink_lost(x, model.reconstruct(x), False))[0, 0].flatten()
        assert red.max() > 50
        return np.abs(pixels(page, "Difference") - red.numpy()).max()

    eventually(page, lambda: off_by() < 2)


def test_undo_and_clear(server, open_page):
    page = open_page(server.url)
    draw(page, SEVEN)
    seven = pixels(page, SEEN)
    changes(page, SEEN, lambda: draw(page, ONE))
    assert looks_the_same(changes(page, SEEN, lambda: click(page, "Undo")), seven)
    assert not changes(page, "Reconstruction", lambda: click(page, "Clear")).any()
    expect(page.get_by_text("Draw here")).to_be_visible()
    expect(page.locator(".likeness")).to_be_empty()
    click(page, "Undo")
    eventually(page, lambda: looks_the_same(pixels(page, SEEN), seven))


def test_a_pen_that_lifts_outside_the_canvas_does_not_stick(server, open_page):
    page = open_page(server.url)
    draw(page, [*ONE, (1.3, 0.9)])
    drawn = pixels(page, SEEN)
    page.get_by_label("Drawing canvas").hover()
    settle(page)
    assert looks_the_same(pixels(page, SEEN), drawn)


def test_the_drawing_survives_models_and_pages_and_is_private(server, open_page):
    page = open_page(server.url)
    draw(page, SEVEN)
    seven, reconstruction = pixels(page, SEEN), pixels(page, "Reconstruction")
    visit(page, "Explore")
    eventually(page, lambda: looks_the_same(pixels(page, "Decoded image"), reconstruction))
    visit(page, "Draw")
    changes(page, "Reconstruction", lambda: choose(page, "Model", "planar"))
    assert looks_the_same(pixels(page, SEEN), seven)
    expect(open_page(server.url).get_by_text("Looks like 3")).to_be_visible()


def test_one_socket_after_fifty_reruns_and_silence_when_idle(server, open_page):
    sockets, sent = [], []

    def watch(socket):
        sockets.append(socket.url)
        socket.on("framesent", sent.append)

    page = open_page(server.url, lambda page: page.on("websocket", watch))
    for i in range(50):
        page.get_by_label("Drawing canvas").click(position={"x": 20 + 5 * i, "y": 50})
    settle(page)
    sent.clear()
    page.wait_for_timeout(1000)
    assert not sent and sockets.count(server.socket_url) == 1


def test_random_draws_keep_changing_and_the_mean_comes_back(server, open_page):
    page = open_page(server.url)
    expect(page.get_by_text("Looks like 3")).to_be_visible()
    mean = pixels(page, "Reconstruction")
    page.get_by_text("Look closer").click()
    changes(page, "Reconstruction", lambda: click(page, "Random draws"))
    changes(page, "Reconstruction", lambda: None)
    click(page, "The mean")
    eventually(page, lambda: looks_the_same(pixels(page, "Reconstruction"), mean))


def test_upload_clean_up_switch_and_a_bad_file(server, open_page, seven, tmp_path):
    page = open_page(server.url)
    seven.save(tmp_path / "seven.heic")
    upload(page, tmp_path / "seven.heic")
    expect(page.get_by_text("Looks like 7")).to_be_visible()
    upload(page, {"name": "**bad**.png", "mimeType": "image/png", "buffer": b"text"})
    expect(page.get_by_text("**bad**.png: The file is not a picture")).to_be_visible()
    expect(page.get_by_text("Looks like 7")).to_be_visible()
    assert np.median(changes(page, SEEN, page.get_by_text("Clean up the picture").click)) > 250


def test_the_camera_feeds_the_model(server, open_page):
    page = open_page(server.url, permissions=["camera"])
    click(page, "Camera")
    eventually(page, lambda: page.locator("video").evaluate("video => video.currentTime > 0.5"))
    click(page, "Take photo")
    expect(page.get_by_text("Looks like 7")).to_be_visible()


def test_image_and_code_downloads(server, open_page):
    page = open_page(server.url)
    expect(page.get_by_text("Looks like 3")).to_be_visible()
    with Image.open(download(page, page.get_by_title("Save as PNG").nth(1))) as image:
        saved = np.array(image.convert("L").resize((28, 28), Image.NEAREST), int).ravel()
    assert looks_the_same(saved, pixels(page, "Reconstruction"))
    page.get_by_text("Look closer").click()
    table = download(page, page.get_by_role("button", name="Code as CSV")).read_text().splitlines()
    assert table[0].startswith("latent,mean,std,") and len(table) == 33


def test_doubt_names_the_runner_up_and_a_stranger_gets_no_class(server, open_page, model):
    hooks = [[(0.58 - i / 500, 0.2), (0.58, 0.2), (0.5, 0.85)] for i in range(1, 80)]
    unsure = min(hooks, key=lambda hook: model.classify(model.prepare_strokes([hook])).max())
    page = open_page(server.url)
    draw(page, unsure)
    expect(page.locator(".likeness")).to_have_text(re.compile("Not sure: [17], or maybe [17]"))
    choose(page, "Model", "emoji")
    expect(page.locator(".likeness")).to_have_text("Unlike the pictures that it knows")
