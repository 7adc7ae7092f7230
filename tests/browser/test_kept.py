"""Nobody's work is lost, and what is taken away is what was on the screen."""

import json
import shutil

import numpy as np
import safetensors.torch
from PIL import Image
from playwright.sync_api import expect

from benchmarks.harness import choose, drag, settle, visit
from tests.browser import gestures
from tests.browser.gestures import (
    ONE,
    SEVEN,
    changes,
    click,
    download,
    draw,
    eventually,
    looks_the_same,
    pixels,
    touch,
)
from vae.storage import checkpoint

SEEN, DECODED = "What the model sees", "Decoded image"


def upload(page, picture, folder):
    picture.save(folder / "photo.png")
    gestures.upload(page, folder / "photo.png")
    expect(page.get_by_text("Your picture", exact=True)).to_be_visible()
    settle(page)


def comes_back(page, name, image):
    eventually(page, lambda: looks_the_same(pixels(page, name), image))


def test_photo_model_code_controls_and_undo_survive_a_reload(server, open_page, seven, tmp_path):
    page = open_page(server.url)
    expect(page.get_by_text("Your drawing")).to_have_count(0)  # the opening 3 is not theirs
    draw(page, ONE)
    one = pixels(page, SEEN)
    upload(page, seven, tmp_path)
    photo = pixels(page, SEEN)
    visit(page, "Explore")
    choose(page, "Model", "planar")
    expect(page.get_by_text("Latent plane")).to_be_visible()
    changes(page, DECODED, lambda: drag(page.get_by_label("Map of codes"), [(0.2, 0.2)]))
    settle(page)
    moved = pixels(page, DECODED)
    page.reload()
    comes_back(page, DECODED, moved)
    changes(page, DECODED, lambda: click(page, "Reset"))
    visit(page, "Draw")
    comes_back(page, SEEN, photo)
    click(page, "Undo")
    expect(page.get_by_text("32 numbers")).to_be_visible()
    click(page, "Undo")
    comes_back(page, SEEN, one)


def test_undo_brings_back_a_photo_and_a_drawing(server, open_page, seven, tmp_path):
    page = open_page(server.url, has_touch=True)
    upload(page, seven, tmp_path)
    photo = pixels(page, SEEN)
    for lose in (
        lambda: click(page, "Clear"),
        lambda: click(page, "Example"),
        lambda: touch(page.get_by_label("Drawing canvas"), ONE),
    ):
        changes(page, SEEN, lose)
        settle(page)
        click(page, "Undo")
        comes_back(page, SEEN, photo)


def test_downloads_hold_the_screen_under_telling_names(server, open_page, seven, tmp_path):
    def save(page, number):
        with page.expect_download() as started:
            page.get_by_title("Save as PNG").nth(number).click()
        return started.value.suggested_filename, np.array(Image.open(started.value.path()), int)

    page = open_page(server.url)
    upload(page, seven, tmp_path)
    name, image = save(page, 0)
    assert name == "your-picture.png" and image[..., :3].mean() > 128
    visit(page, "Explore")
    name, before = save(page, 1)
    drag(page.get_by_label("Map of codes"), [(0.8, 0.2)])
    assert name == "mnist-latent-map.png" and (save(page, 1)[1] != before).any()  # the marker
    visit(page, "Compare")
    expect(page.get_by_title("Save as PNG")).to_have_count(5)
    assert len({save(page, number)[0] for number in range(5)}) == 5
    visit(page, "Learn")
    click(page, "Style and content")
    changes(page, "The number in your hand", lambda: page.get_by_label("Type a number").fill("42"))
    assert save(page, 1)[0] == "42-in-my-hand.png"


def test_samples_choices_last_and_travel_in_its_link(server, open_page):
    page = open_page(f"{server.url}/sample")
    expect(page.get_by_text("A model's prior")).to_be_visible()
    choose(page, "Digit", "7")
    expect(page.get_by_text("using their labels")).to_be_visible()
    page.get_by_role("slider", name="Temperature").press("ArrowLeft")
    settle(page)
    sheet = pixels(page, "Grid of samples")
    page.get_by_label("Explore sample 1", exact=True).press("ArrowDown")
    expect(page.get_by_label("Explore sample 9", exact=True)).to_be_focused()
    assert page.locator(".cells [tabindex='0']").count() == 1
    page.keyboard.press("Enter")
    expect(page.get_by_label(DECODED)).to_be_visible()
    page.go_back()
    comes_back(page, "Grid of samples", sheet)
    comes_back(open_page(gestures.link(page)), "Grid of samples", sheet)


def test_a_link_in_the_same_tab_says_what_it_replaced_and_back_does_not_repeat_it(
    server, open_page
):
    page = open_page(f"{server.url}/explore")
    address = gestures.link(page)
    visit(page, "Draw")
    draw(page, ONE)
    page.goto(address.replace("?", "%3F"))
    expect(page.get_by_text("Undo brings yours back")).to_be_visible()
    visit(page, "Draw")
    expect(page.get_by_text("Undo brings yours back")).to_have_count(0)
    page.keyboard.press("Control+z")
    expect(page.get_by_text("Looks like 1")).to_be_visible()
    page.go_back()
    expect(page.get_by_label(DECODED)).to_be_visible()
    visit(page, "Draw")
    expect(page.get_by_text("Looks like 1")).to_be_visible()
    page.keyboard.press("Control+Shift+z")
    expect(page.get_by_text("Looks like 3")).to_be_visible()


def test_a_deleted_model_is_said_to_be_gone_and_a_header_stays_text(server, open_page):
    (folder := server.folder / "runs" / "odd").mkdir(parents=True)
    metadata, tensors = checkpoint.read_safetensors(checkpoint.bundled()["small-16"])
    header = json.loads(metadata["vae_lab"])
    header["record"]["dataset"] = header["record"]["test"]["unit"] = (
        "\n\n![x](http://127.0.0.1:1/x)"
    )
    safetensors.torch.save_file(
        tensors, folder / "model.safetensors", {"vae_lab": json.dumps(header)}
    )
    page = open_page(f"{server.url}/compare?model=runs/odd")
    choose(page, "Model 3", "runs/odd")
    expect(page.get_by_text("![x](http://127.0.0.1:1/x)")).to_be_visible()
    shutil.rmtree(folder)
    visit(page, "Draw")
    expect(page.get_by_text("no model called 'runs/odd'")).to_be_visible()


def test_a_bad_file_moves_nothing_and_is_seen_on_a_phone(server, open_page):
    page = open_page(server.url, viewport={"width": 375, "height": 667})
    canvas = page.get_by_label("Drawing canvas")
    place = canvas.evaluate("c => c.getBoundingClientRect().top")
    gestures.upload(page, {"name": "a.png", "mimeType": "", "buffer": b"a"})
    expect(page.get_by_text("not a picture")).to_be_in_viewport()
    page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, 0)")
    assert canvas.evaluate("c => c.getBoundingClientRect().top") == place


def test_compare_keeps_its_canvas_when_a_picture_cannot_be_cleaned(server, open_page, tmp_path):
    page = open_page(f"{server.url}/?model=emoji")
    upload(page, Image.new("RGB", (80, 80), "ivory"), tmp_path)
    visit(page, "Compare")
    expect(page.get_by_text("looks blank")).to_have_count(2)
    draw(page, SEVEN)
    eventually(page, lambda: pixels(page, "Output of small-16").any())


def test_a_socket_that_goes_silent_is_replaced(server, open_page):
    sockets = []

    def deaf_at_first(route):
        if sockets:
            route.connect_to_server()
        sockets.append(route)

    page = open_page(
        f"{server.url}/interpolate", lambda p: p.route_web_socket("**/vae/live", deaf_at_first)
    )
    click(page, "Play")
    expect(page.get_by_text("No live connection")).to_be_visible()
    eventually(page, lambda: len(sockets) == 2)
    page.wait_for_timeout(500)
    changes(page, "Through latent space", lambda: click(page, "Play"))


def test_a_swipe_scrolls_the_latents_and_a_sideways_one_edits_them(server, open_page):
    page = open_page(
        f"{server.url}/explore", viewport={"width": 375, "height": 800}, has_touch=True
    )
    slider, before = page.get_by_role("slider", name="Latent").nth(1), pixels(page, DECODED)
    value = slider.input_value()
    touch(slider, [(0.9, 0.5 - i / 2) for i in range(9)])
    settle(page)
    assert page.locator(".list").evaluate("list => list.scrollTop") > 0
    assert slider.input_value() == value and looks_the_same(pixels(page, DECODED), before)
    page.wait_for_timeout(700)  # for the scroll to come to rest
    changes(page, DECODED, lambda: touch(slider, [(0.5, 0.5), (0.7, 0.5), (0.95, 0.5)]))


def test_a_code_beyond_the_map_is_marked(server, open_page):
    page = open_page(f"{server.url}/explore?model=small-beta-1&z=9_0")
    expect(page.locator(".marker.outside")).to_be_visible()
    assert (
        download(page, page.get_by_role("button", name="CSV")).read_text().splitlines()[1][:4]
        == "1,9,"
    )


def test_a_click_that_was_never_answered_does_not_lead_away_from_a_new_address(server, open_page):
    page = open_page(f"{server.url}/sample")
    page.evaluate("vaeTab.post = () => {}")  # it stays in the tab, as when the visitor is quick
    page.get_by_label("Explore sample 1", exact=True).click()
    page.goto(f"{server.url}/learn?lesson=pass")
    expect(page.get_by_label("Noise. Drag")).to_be_visible()
