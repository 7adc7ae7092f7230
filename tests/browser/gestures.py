"""What a person does and sees, for the browser tests."""

import re
import time

import numpy as np

from benchmarks.harness import drag, on_screen, settle

SEVEN = [(0.25, 0.2), (0.5, 0.2), (0.75, 0.2), (0.6, 0.5), (0.45, 0.85)]
ONE = [(0.55, 0.15), (0.5, 0.5), (0.45, 0.85)]
RED = """(canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((_, i) => i % 4 == 0).join(" ");
}"""


def pixels(where, name=None):
    """The red of a canvas, or of the one of that name."""
    canvas = where.get_by_label(name, exact=True) if name else where
    return np.fromstring(canvas.evaluate(RED), int, sep=" ")


def eventually(page, condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        page.wait_for_timeout(30)


def changes(page, name, action):
    """Does `action`, and returns the named image once it differs."""
    eventually(page, lambda: pixels(page, name).any())
    before = pixels(page, name)
    action()
    eventually(page, lambda: not looks_the_same(pixels(page, name), before))
    return pixels(page, name)


def looks_the_same(a, b):
    return a.shape == b.shape and np.abs(a - b).max() <= 2


def draw(page, path, lift=True):
    drag(page.get_by_label("Drawing canvas"), path, lift)
    settle(page)


def touch(target, path):
    session = target.page.context.new_cdp_session(target.page)
    for i, (x, y) in enumerate(on_screen(target, path)):
        event = {"type": "touchMove" if i else "touchStart", "touchPoints": [{"x": x, "y": y}]}
        session.send("Input.dispatchTouchEvent", event)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def pen(target, path):
    session = target.page.context.new_cdp_session(target.page)
    kinds = ["mousePressed", *["mouseMoved"] * (len(path) - 1), "mouseReleased"]
    for kind, (x, y) in zip(kinds, on_screen(target, [*path, path[-1]]), strict=True):
        event = {"type": kind, "x": x, "y": y, "button": "left", "pointerType": "pen"}
        session.send("Input.dispatchMouseEvent", event | {"buttons": int(kind != "mouseReleased")})


def click(page, name):
    page.get_by_role("button", name=re.compile(name)).first.click()
    settle(page)


def upload(page, file):
    with page.expect_file_chooser() as chooser:
        click(page, "Use a picture")
    chooser.value.set_files(file)


def link(page):
    click(page, "^Link$")
    address = page.get_by_label("Address").input_value()
    page.keyboard.press("Escape")
    return address


def download(page, button):
    with page.expect_download() as started:
        button.click()
    return started.value.path()
