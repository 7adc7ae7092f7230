"""The time that vae.wrap takes, and the rate of a drag in JupyterLab."""

import json
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from playwright.sync_api import Locator, Page, sync_playwright
from torch import Tensor

import vae
from benchmarks import harness, usual
from benchmarks.live import CIRCLE, SWEEP
from benchmarks.report import seconds, show

TOKEN = "lab"
# Counts the images painted on each canvas, so that the widget needs no hooks for being timed.
PROBE = """
const paint = CanvasRenderingContext2D.prototype.putImageData;
CanvasRenderingContext2D.prototype.putImageData = function (...parts) {
  (this.canvas.times ??= []).push(performance.now());
  paint.apply(this, parts);
};
"""


@contextmanager
def jupyter(folder: Path, cells: Sequence[str], app: str = "jupyterlab") -> Iterator[str]:
    """Serves a notebook of `cells`, with none of the user's settings, and yields its address."""
    blank: dict[str, object] = {
        "cell_type": "code",
        "metadata": {},
        "outputs": [],
        "execution_count": None,
    }
    notebook = {
        "cells": [blank | {"source": source} for source in cells],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    (folder / "lab.ipynb").write_text(json.dumps(notebook))
    settings = folder / ".JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    port = harness.free_port()
    command = [sys.executable, "-m", app, "--no-browser", "--allow-root"]
    command += ["--ip=127.0.0.1", f"--port={port}", f"--IdentityProvider.token={TOKEN}"]
    command += ["--expose-app-in-browser", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.log_level=ERROR", "--ServerApp.log_level=ERROR"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    places = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = {name: str(folder / f".{name}") for name in places} | {"PYTHONPATH": str(harness.ROOT)}
    with harness.listening(command, port, folder, env) as server:
        path = "lab/tree" if app == "jupyterlab" else "notebooks"
        yield f"{server.url}/{path}/lab.ipynb?token={TOKEN}"


def run_all(page: Page, url: str) -> None:
    page.goto(url)
    kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
    page.wait_for_function(f"{kernel}?.status === 'idle'", timeout=120_000)
    page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    page.get_by_label("Drawing canvas").first.wait_for(timeout=120_000)


def steady_drag(target: Locator, path: Sequence[tuple[float, float]]) -> None:
    """Real mouse events at 60 a second. Playwright's own wait for the page, as no hand does."""
    page, (first, *rest) = target.page, harness.on_screen(target, path)
    session = page.context.new_cdp_session(page)
    tab = session.send("Target.getTargetInfo")["targetInfo"]["targetId"]
    inner = session.send("Target.attachToTarget", {"targetId": tab, "flatten": False})
    page.mouse.move(*first)
    page.mouse.down()
    started = time.perf_counter()
    for i, (x, y) in enumerate(rest):
        time.sleep(max(0, started + i / 60 - time.perf_counter()))
        event = {"type": "mouseMoved", "x": x, "y": y, "button": "left", "buttons": 1}
        message = json.dumps({"id": i, "method": "Input.dispatchMouseEvent", "params": event})
        session.send("Target.sendMessageToTarget", inner | {"message": message})
    page.mouse.move(*rest[-1])


def drag_rate(target: Locator, output: Locator, path: Sequence[tuple[float, float]]) -> str:
    target.wait_for()
    target.page.wait_for_timeout(1000)
    output.evaluate("(canvas) => (canvas.times = [])")
    steady_drag(target, path)
    times = output.evaluate("(canvas) => canvas.times")
    target.page.mouse.up()
    return f"{1000 * (len(times) - 1) / (times[-1] - times[0]):.0f} images a second"


def time_wrapping() -> None:
    """Training would not change the work, so these are untrained."""
    for recipe in usual.BATCH:
        net = usual.Usual(recipe)

        def encode(x: Tensor, net: usual.Usual = net) -> Tensor | tuple[Tensor, Tensor]:
            hidden = net.encoder(x)
            return (net.mean(hidden), net.log_var(hidden)) if net.variational else net.mean(hidden)

        with warnings.catch_warnings(action="ignore"):
            taken = seconds(partial(vae.wrap, encode, net.decoder, "mnist-sample"))
        show(f"wrap {recipe}", f"{taken:.1f} s")


def run(data_dir: Path) -> None:
    time_wrapping()
    cells = ["import vae\nvae.show('mnist')", "vae.show('dense')"]
    with (
        tempfile.TemporaryDirectory() as folder,
        jupyter(Path(folder), cells) as url,
        sync_playwright() as playwright,
    ):
        page = harness.launch_chromium(playwright).new_page()
        page.set_viewport_size({"width": 1440, "height": 900})
        page.add_init_script(PROBE)
        run_all(page, url)
        page.locator(".vae-lab").nth(1).wait_for(state="attached")
        lab = page.locator(".vae-lab").first
        named = partial(lab.get_by_label, exact=True)
        show("pen", drag_rate(named("Drawing canvas"), named("Reconstruction"), CIRCLE))
        lab.get_by_role("button", name="Explore").click()
        slider = lab.get_by_role("slider", name="Latent").first
        show("latent slider", drag_rate(slider, named("Decoded image"), SWEEP))
        plane = lab.get_by_label("Map of codes")
        show("latent map", drag_rate(plane, named("Decoded image"), CIRCLE))
        lab.get_by_role("button", name="Interpolate").click()
        show("scrubber", drag_rate(named("Position"), named("Through latent space"), SWEEP))
