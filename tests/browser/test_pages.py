import shutil
from functools import partial

import pytest
import torch
from PIL import Image
from playwright.sync_api import expect

import vae
from benchmarks.harness import choose, drag, settle, visit
from tests.browser.gestures import (
    SEVEN,
    changes,
    click,
    download,
    draw,
    eventually,
    link,
    looks_the_same,
    pixels,
    touch,
)
from vae.lab import wire
from vae.lab.catalog import Catalog
from vae.lab.drawing import opening

DECODED = "Decoded image"
SWEEP = [(0.5, 0.5), (0.7, 0.5), (0.97, 0.5)]


def latent(page):
    return page.get_by_role("slider", name="Latent").first


def test_sliders_repaint_during_the_drag_last_across_pages_and_reset(server, open_page):
    page = open_page(f"{server.url}/explore")
    start = pixels(page, DECODED)
    changes(page, DECODED, lambda: drag(latent(page), SWEEP, lift=False))
    page.mouse.up()
    changes(page, DECODED, lambda: drag(page.get_by_role("slider", name="Slant"), SWEEP))
    settle(page)
    moved = pixels(page, DECODED)
    visit(page, "Sample")
    visit(page, "Explore")
    eventually(page, lambda: looks_the_same(pixels(page, DECODED), moved))
    assert looks_the_same(changes(page, DECODED, lambda: click(page, "Reset")), start)
    for source in ("Example", "Random code"):
        changes(page, DECODED, lambda source=source: click(page, source))


def test_map_and_sliders_move_together_by_pointer_and_keys(server, open_page):
    page = open_page(f"{server.url}/explore?model=mnist-2d")
    plane, marker = page.get_by_label("Map of codes"), page.locator(".marker")
    value = latent(page).input_value()
    changes(page, DECODED, lambda: drag(plane, [(0.5, 0.5), (0.3, 0.25)]))
    expect(latent(page)).not_to_have_value(value)
    place = marker.bounding_box()
    changes(page, DECODED, lambda: latent(page).press("End"))
    assert marker.bounding_box() != place
    changes(page, DECODED, lambda: [plane.press(key) for key in ["ArrowLeft", "ArrowDown"] * 5])
    dots = plane.screenshot()
    page.get_by_text("Show as images").click()
    eventually(page, lambda: plane.screenshot() != dots)


def test_inactive_latents_are_folded_away_and_explained(server, open_page):
    page = open_page(f"{server.url}/explore?model=dense")
    expect(latent(page)).to_be_visible()
    assert page.get_by_role("slider", name="Latent").count() < 64
    page.get_by_text("inactive").click()
    expect(page.get_by_role("slider", name="Latent")).to_have_count(64)
    expect(page.get_by_text("learned to ignore")).to_be_visible()


def test_a_link_restores_the_code_and_a_mangled_one_gives_notice(server, open_page):
    page = open_page(f"{server.url}/explore?model=mnist-beta")
    changes(page, DECODED, lambda: drag(latent(page), SWEEP))
    settle(page)
    address = link(page)
    other = open_page(address)
    eventually(other, lambda: looks_the_same(pixels(other, DECODED), pixels(page, DECODED)))
    changes(other, DECODED, lambda: click(other, "Reset"))
    newer = pixels(other, DECODED)
    other.reload()  # the link is not followed a second time
    eventually(other, lambda: looks_the_same(pixels(other, DECODED), newer))
    mangled = open_page(address[:-3])
    expect(mangled.get_by_text("link is damaged")).to_be_visible()
    expect(mangled.get_by_label(DECODED)).to_be_visible()


def test_interpolate_scrubs_plays_and_saves(server, open_page):
    page, blend = open_page(f"{server.url}/interpolate"), "Through latent space"
    changes(page, blend, page.get_by_role("button", name="Spherical").click)
    changes(page, blend, lambda: drag(page.get_by_role("slider"), [*SWEEP, (1.1, 0.5)], lift=False))
    eventually(page, lambda: looks_the_same(pixels(page, "Pixel cross-fade"), pixels(page, "End")))
    page.mouse.up()
    changes(page, "End", lambda: choose(page, "To", "A sample"))
    changes(page, blend, lambda: click(page, "Play"))
    click(page, "Pause")
    with Image.open(download(page, page.get_by_role("button", name="GIF"))) as animation:
        assert animation.n_frames > 30


def test_samples_follow_the_hand_and_a_click_opens_the_one_that_is_shown(server, open_page, model):
    page, sheet = open_page(f"{server.url}/sample"), "Grid of samples"
    for name in ("Seed", "Temperature"):
        changes(
            page, sheet, partial(drag, page.get_by_role("slider", name=name), SWEEP, lift=False)
        )
        page.mouse.up()
    click(page, "Undo")
    changes(page, sheet, lambda: page.get_by_role("spinbutton", name="Seed").fill("5000"))
    page.get_by_label("Explore sample 10", exact=True).dispatch_event(
        "click"
    )  # with no Enter or blur
    expected = 255 * model.sample(32, seed=5000, source="prior")[9].flatten().numpy()
    eventually(page, lambda: looks_the_same(pixels(page, DECODED), expected))


def test_keys_cross_a_slider_in_forty_presses_and_reach_the_named_ones_first(server, open_page):
    page = open_page(f"{server.url}/explore")
    assert page.get_by_role("slider").first.get_attribute("aria-label") == "Slant"
    visit(page, "Interpolate")
    for _ in range(20):
        page.get_by_role("slider").press("ArrowRight")
    expect(page.get_by_role("slider")).to_have_value("1")


def test_compare_is_live_and_keeps_protocols_apart(server, open_page):
    page = open_page(f"{server.url}/compare")
    changes(page, "Output of small-16", lambda: draw(page, SEVEN, lift=False))
    page.mouse.up()
    page.get_by_text("Low or high beta").click()
    expect(page.get_by_label("Output of small-16-beta-4")).to_be_visible()
    expect(page.get_by_role("table")).to_have_count(1)
    choose(page, "Model 3", "mnist")
    expect(page.get_by_role("table")).to_have_count(2)
    expect(page.get_by_text("KL against the learned prior")).to_be_visible()


def test_every_model_on_compare_gets_the_input_that_is_shown(server, open_page):
    page = open_page(f"{server.url}/compare")
    choose(page, "Model 3", "fashion")
    fashion, x = (
        vae.load("fashion"),
        vae.load("fashion").prepare_strokes(wire.strokes(opening(Catalog().get("mnist")).strokes)),
    )
    expected = 255 * fashion.reconstruct(x).flatten().numpy()
    eventually(page, lambda: looks_the_same(pixels(page, "Output of fashion"), expected))


def test_a_conditional_model_follows_its_class_picker(server, open_page):
    page = open_page(f"{server.url}/?model=mnist-conditional")
    as_eight = changes(page, "Reconstruction", lambda: choose(page, "Class", "As 8"))
    image = torch.tensor(as_eight / 255).view(1, 1, 28, 28)
    assert vae.load("mnist").classify(image).argmax() == 8
    visit(page, "Explore")
    eventually(page, lambda: looks_the_same(pixels(page, DECODED), as_eight))


@pytest.fixture
def own_models(server, command, shapes):
    """A colour run, and a shared checkpoint with one latent and no pictures beside it."""
    flags = ("train", "--dataset", shapes, "--size=16x24", "--steps=100")
    command(*flags, "--out", server.folder / "runs" / "<b>*colour*")
    command(*flags, "--latents=1", "--out=lone")
    (server.folder / "checkpoints").mkdir()
    shutil.copy("lone/model.safetensors", server.folder / "checkpoints" / "lone.safetensors")
    return ["runs/<b>*colour*", "checkpoints/lone"]


def test_every_model_works_on_every_page(server, open_page, own_models):
    page = open_page(server.url)
    outputs = {
        "Sample": "Grid of samples",
        "Explore": DECODED,
        "Interpolate": "Through latent space",
        "Draw": "Reconstruction",
    }
    for title, output in outputs.items():
        visit(page, title)
        for name in [*own_models, "mnist-2d", "mnist-conditional", "emoji", "conv", "autoencoder"]:
            changes(page, output, partial(choose, page, "Model", name))
            expect(page.locator(".messages")).to_have_text("")
            if title == "Explore" and name == own_models[0]:
                loaded = page.locator(".strip").evaluate_all(
                    "all => all.map((one) => one.naturalWidth)"
                )
                assert len(loaded) > 30 and set(loaded) == {9 * 24}
    visit(page, "Compare")
    page.get_by_text("2 latents or 16").click()
    expect(page.get_by_label("Output of small-beta-1")).to_be_visible()
    choose(page, "Model 3", own_models[0])
    expect(page.get_by_role("cell", name=own_models[0])).to_be_visible()
    changes(page, f"Output of {own_models[0]}", lambda: draw(page, SEVEN))


@pytest.mark.parametrize("path", ["", "explore", "interpolate", "sample", "compare", "train"])
def test_pages_fit_a_phone_and_answer_to_touch(server, open_page, path):
    page = open_page(f"{server.url}/{path}", viewport={"width": 375, "height": 700}, has_touch=True)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
    target, output = {
        "": ("Drawing canvas", "Reconstruction"),
        "explore": ("Map of codes", DECODED),
        "interpolate": ("Position", "Pixel cross-fade"),
        "compare": ("Drawing canvas", "Output of small-16"),
    }.get(path, (None, None))
    if target:
        changes(page, output, lambda: touch(page.get_by_label(target), SWEEP))


def test_every_control_shows_its_value_on_every_page(server, open_page):
    page = open_page(server.url)
    choose(page, "Model", "mnist-conditional")
    choose(page, "Class", "As 8")
    for title in ("Explore", "Interpolate", "Draw", "Explore"):
        visit(page, title)
        for name, value in (("Model", "mnist-conditional"), ("Class", "8")):
            expect(page.get_by_role("combobox", name=name)).to_have_value(value)
