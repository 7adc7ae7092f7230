"""A seeded random walk over all pages. After each action, the screen is what Python says it is."""

import base64
import json
import random
import re
from urllib.parse import urlsplit

import numpy as np
import pytest

from benchmarks.harness import drag, settle, visit
from tests.browser.gestures import click, eventually, looks_the_same, pixels
from tests.lab_tools import Visitor
from vae.lab import dispatch, saving

ACTIONS = 300
# For each page, its canvases and what they show of the first frame.
IMAGES = {
    "draw": {"Reconstruction": "image", "What the model sees": "seen"},
    "explore": {"Decoded image": "image"},
    "interpolate": {"Through latent space": "image", "Pixel cross-fade": "fade"},
    "sample": {"Grid of samples": "sheet"},
    "learn/why": {
        "Reconstruction by the Plain autoencoder": "image",
        "Plain autoencoder, try 1": "tries",
    },
    "learn/pass": {"Decoded image": "image"},
    "learn/costs": {"Draw 1": "images"},
    "learn/beta": {"Reconstruction": "image"},
    "learn/bound": {"Binarised drawing": "seen"},
    "learn/style": {"The number in your hand": "written"},
    "learn/repair": {"Damaged drawing": "seen", "Restoration 1": "images"},
}
SHOWN = """(all) => Object.fromEntries(all.filter((at) => at.firstElementChild).map((at) => {
  const field = at.querySelector("select, input");
  const pressed = at.querySelector("[aria-pressed=true]")?.textContent;
  const value = field?.type === "checkbox" ? field.checked : field?.value ?? pressed;
  return [at.dataset.control, value ?? !at.querySelector("button").disabled];
}))"""
UNTOUCHED = ("start", "upload", "link", "gif", "film", "png", "code", "pixels", "table")


def as_python_has_it(page):
    """A session from nothing but what the tab keeps."""
    state, pictures = (
        json.loads(page.evaluate(f"sessionStorage['vae-{n}']")) for n in ("state", "pictures")
    )
    visitor = Visitor(page=urlsplit(page.url).path.strip("/") or "draw")
    saving.restore(visitor.session, state, pictures)
    assert not visitor.session.notices
    return visitor


def expected(control):
    value, options = control.get("value"), dict(control.get("options", ()))
    if control["kind"] in ("button", "upload"):
        return control.get("enabled", True)
    if control["kind"] == "buttons":
        return options.get(value, True)
    if control["kind"] == "steps":
        return list(options).index(value)
    return np.log10(value) if control.get("log") else value


def agrees(page, data):
    shown = page.locator("[data-control]").evaluate_all(SHOWN)
    for name, value in shown.items():
        control = data["controls"][name]
        if "range" in control or control["kind"] == "steps":
            assert float(value) == pytest.approx(expected(control), abs=1e-3), name
        else:
            assert str(value).removeprefix(f"{page.url}?") == str(expected(control)), name
    images = IMAGES.get(data["name"], {})
    if data["name"] == "compare":
        images = {f"Output of {card['name']}": "image" for card in data["scene"]["cards"][:1]}
    for label, key in images.items():
        image = data["frames"][0].get(key)
        image = image[0] if isinstance(image, list) else image
        on_screen = page.get_by_label(label, exact=True).first
        if image is None:
            assert not pixels(on_screen).any()
        elif not data["input"].get("draw"):  # random draws keep changing
            red = np.frombuffer(base64.b64decode(image["bytes"]), np.uint8).reshape(image["shape"])[
                0
            ]
            eventually(page, lambda at=on_screen, red=red: looks_the_same(pixels(at), red.ravel()))
    return shown


def operate(page, name, control, chance):
    """Uses a control as a hand would. Returns the value that it was given, if that is known."""
    place = page.locator(f"[data-control='{name}']")
    if name == "random":
        page.locator("details").evaluate_all("all => all.forEach((one) => (one.open = true))")
    if not place.locator("button, select, input").first.is_visible() or not control.get(
        "enabled", True
    ):
        return None
    value, title = chance.choice(control.get("options") or [(None, None)])
    if control["kind"] == "menu":
        place.locator("select").select_option(value)
    elif control["kind"] == "buttons":
        place.get_by_role("button", name=title, exact=True).click()
    elif control["kind"] == "text":
        place.locator("input").fill(value := str(chance.randrange(1, 99)))
        page.keyboard.press("Enter")
    elif control["kind"] in ("button", "switch"):
        place.locator("button, input").click()
    else:
        drag(place.get_by_role("slider"), [(0.5, 0.5), (chance.random(), 0.5)])
        return None
    return value


@pytest.mark.more
def test_controls_and_pictures_follow_the_state_and_no_drawing_is_lost(
    server, open_page, seven, tmp_path
):
    chance, page = random.Random(2), open_page(server.url)
    links, drawn, seen, steps_back = [f"{server.url}/explore?model=planar&z=0.5_1"], set(), set(), 0
    seven.save(tmp_path / "seven.png")
    for _ in range(ACTIONS):
        visitor = as_python_has_it(page)
        data, roll = visitor.see(), chance.random()
        shown = agrees(page, data)
        drawn.add(visitor.drawing), seen.add(data["page"])
        assert drawn <= set(visitor.session.history.values("drawing"))
        links += [shown["link"]] if "link" in shown else []
        pads = page.locator(".pad canvas, .map canvas[tabindex], .rubber, .latent input:visible")
        if roll < 0.17:
            visit(
                page,
                chance.choice(
                    [name for name in dispatch.PAGES if name != data["page"]]
                ).capitalize(),
            )
            steps_back += 1
        elif roll < 0.35 and pads.count():
            drag(
                pads.nth(chance.randrange(min(3, pads.count()))),
                [(chance.random(), chance.random()) for _ in range(3)],
            )
        elif roll < 0.37:
            page.reload()
        elif roll < 0.39:
            page.goto(chance.choice(links))
            steps_back = 1
        elif roll < 0.43 and steps_back:
            before, steps_back = visitor.drawing, 0
            page.go_back()
            title = (urlsplit(page.url).path.strip("/") or "draw").capitalize()
            page.get_by_role("heading", name=title, exact=True).wait_for()
            settle(page)
            assert as_python_has_it(page).drawing == before
        elif roll < 0.45 and "upload" in shown:
            with page.expect_file_chooser() as chooser:
                click(page, "Use a picture")
            chooser.value.set_files(tmp_path / "seven.png")
            page.get_by_text("Your picture", exact=True).wait_for()
        elif roll < 0.57:
            page.get_by_role("heading", level=1).click()
            page.keyboard.press(chance.choice(["Control+z", "Control+z", "Control+Shift+z"]))
        else:
            name = chance.choice([name for name in shown if name not in UNTOUCHED])
            value = operate(page, name, data["controls"][name], chance)
            settle(page)
            assert value is None or as_python_has_it(page).value(name) == value
        settle(page)

    visit(page, "Draw")
    reached = set()
    for name in ("Undo", "Redo"):
        while page.get_by_role("button", name=name).is_enabled():
            click(page, re.escape(name))
            reached.add(as_python_has_it(page).drawing)
    assert seen == set(dispatch.PAGES) and len(drawn) > 4 and drawn <= reached
