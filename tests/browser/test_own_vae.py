"""vae.show: two widgets in real JupyterLab, and the app from a student's script."""

import signal
import sys

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks import harness
from benchmarks.notebook import jupyter, run_all
from tests.browser.gestures import ONE, SEVEN, eventually, pixels

STUDENT = """
import vae
from tests import students
from vae.data.datasets import load_dataset

net = students.Planar(8, 96)
students.fit(net, load_dataset("mnist-sample").train.images / 255, students.with_logits)
model = vae.wrap(lambda x: net.encode(x), net.decode, "mnist-sample", name="<b>mine</b>")
"""


def changes(lab, name, action):
    eventually(lab.page, lambda: pixels(lab, name).any())
    before = pixels(lab, name)
    action()
    eventually(lab.page, lambda: np.abs(pixels(lab, name) - before).max() > 20)


def press(lab, name):
    lab.get_by_role("button", name=name, exact=True).click()


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(viewport={"width": 1300, "height": 1900}), []
    local = ("http://127.0.0.1:", "data:", "blob:")
    page.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent.url))
    page.on("pageerror", lambda error: "blob:" in (error.stack or "") and faults.append(error))
    yield page
    page.close()
    assert not faults


def test_two_widgets_follow_the_hand_each_on_its_own(page, tmp_path, model):
    cells = ["import vae\nvae.show('mnist')", f"{STUDENT}vae.show(model)"]
    with jupyter(tmp_path, cells) as url:
        run_all(page, url)
        ours, theirs = (page.locator(".vae-lab").nth(i) for i in range(2))
        expect(theirs.get_by_text("<b>mine</b> · 8 latents")).to_be_visible(timeout=60_000)
        untouched = pixels(theirs, "Reconstruction")

        harness.drag(ours.get_by_label("Drawing canvas"), SEVEN, lift=False)
        expect(ours.get_by_text("Looks like 7")).to_be_visible()  # before the pen lifts
        page.mouse.up()
        expect(ours.locator(".terms strong").last).to_contain_text("nats")
        expected = 255 * model.reconstruct(model.prepare_strokes([SEVEN])).flatten().numpy()
        assert np.abs(pixels(ours, "Reconstruction") - expected).mean() < 1
        assert np.array_equal(pixels(theirs, "Reconstruction"), untouched)

        canvas = theirs.get_by_label("Drawing canvas")
        changes(theirs, "Reconstruction", lambda: harness.drag(canvas, ONE))
        expect(theirs.get_by_text("Looks like 1")).to_be_visible()
        press(theirs, "Undo")
        expect(theirs.get_by_text("Looks like 3")).to_be_visible()

        press(theirs, "Explore")
        slider = theirs.get_by_role("slider", name="Latent").first
        changes(theirs, "Decoded image", lambda: harness.drag(slider, [(0.5, 0.5), (0.99, 0.5)]))
        changes(theirs, "Decoded image", lambda: slider.press("Home"))  # not the notebook's key
        changes(theirs, "Decoded image", lambda: press(theirs, "Reset"))

        press(ours, "Interpolate")
        changes(
            ours, "End", lambda: ours.get_by_label("To", exact=True).select_option("Example: 0")
        )
        changes(ours, "Through latent space", lambda: press(ours, "Play"))
        press(ours, "Draw")
        expect(ours.get_by_text("Looks like 7")).to_be_visible()

        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        harness.drag(ours.get_by_label("Drawing canvas"), ONE)
        expect(ours.get_by_text("The kernel is not answering")).to_be_visible()


def test_a_script_opens_the_app_on_its_model_beside_the_bundled_ones(open_page, tmp_path):
    port = harness.free_port()
    script = f"{STUDENT}vae.show(model, port={port})\nopen('after', 'w').write(repr(model))\n"
    (tmp_path / "student.py").write_text(script)
    env = {"PYTHONPATH": str(harness.ROOT), "STREAMLIT_SERVER_HEADLESS": "true", "PYTHONUTF8": "1"}
    with harness.listening([sys.executable, "student.py"], port, tmp_path, env) as app:
        page = open_page(app.url)
        body = page.locator("body")
        expect(page.get_by_role("combobox", name="Model")).to_have_value("<b>mine</b>")
        canvas = page.get_by_label("Drawing canvas")
        changes(body, "Reconstruction", lambda: harness.drag(canvas, SEVEN))
        for title in ("Explore", "Interpolate", "Sample", "Compare"):
            harness.visit(page, title)
            harness.settle(page)
            assert not page.get_by_test_id("stException").count()
        for name in ("<b>mine</b>", "mnist", "dense"):
            expect(page.get_by_label(f"Output of {name}")).to_be_visible()
        app.process.send_signal(signal.SIGINT)
        assert app.process.wait(30) == 0
    assert "your own VAE" in (tmp_path / "after").read_text("utf-8")


def test_the_minimal_example_trains_and_opens_the_lab(open_page, tmp_path):
    port, example = harness.free_port(), harness.ROOT / "examples" / "minimal.py"
    env = {"STREAMLIT_SERVER_PORT": str(port), "STREAMLIT_SERVER_HEADLESS": "true"}
    with harness.listening(
        [sys.executable, "-W", "error::UserWarning", example], port, tmp_path, env
    ) as app:
        page = open_page(app.url)
        expect(page.get_by_role("combobox", name="Model")).to_have_value("minimal")
        harness.drag(page.get_by_label("Drawing canvas"), SEVEN)
        harness.settle(page)
        body = page.locator("body")
        assert (
            np.abs(pixels(body, "Reconstruction") - pixels(body, "What the model sees")).mean() < 15
        )
