"""Records the README's animation from the real app: `python -m scripts.record_demo`."""

import io
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Locator, sync_playwright

from benchmarks import harness
from vae import sheets

frames: list[Image.Image] = []


def film(target: Locator, path: np.ndarray) -> None:
    page = target.page
    for i, point in enumerate(harness.on_screen(target, path.tolist())):
        page.mouse.move(*point)
        if i == 0:
            page.mouse.down()
        if i % 2:
            page.wait_for_timeout(60)
            frames.append(Image.open(io.BytesIO(page.screenshot())))
    page.mouse.up()
    frames.extend([frames[-1]] * 6)


with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    browser = harness.launch_chromium(playwright)
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    with harness.serve(Path(folder)) as app:
        page.goto(app.url)
        t = np.linspace(0, 2 * np.pi, 56)
        eight = np.c_[0.5 - 0.18 * np.sin(2 * t) + 0.05 * np.cos(t), 0.5 - 0.34 * np.cos(t)]
        film(page.get_by_label("Drawing canvas"), eight)
        harness.visit(page, "Explore")
        film(
            page.get_by_role("slider", name="Slant"), np.c_[0.5 + 0.3 * np.sin(t), 0 * t + 0.5][::2]
        )
        harness.visit(page, "Learn")
        page.get_by_role("button", name="The pass", exact=True).click()
        page.get_by_label("Noise. Drag").wait_for()
        film(page.get_by_label("Noise. Drag"), 0.5 + 0.35 * np.c_[np.cos(t), np.sin(t)][::2])
        page.get_by_text("Playground").click()
        page.get_by_role("button", name="Play", exact=True).click()
        for _ in range(24):
            frames.append(Image.open(io.BytesIO(page.screenshot())))
        frames.extend([frames[-1]] * 10)
# With one palette and no dithering, a frame stores only what changed.
palette = Image.fromarray(np.vstack([np.asarray(frame) for frame in frames[::12]])).quantize(
    190, Image.Quantize.FASTOCTREE
)
greys = np.linspace(0, 255, 64).astype(int).repeat(3).tolist()
palette.putpalette([*greys, *(palette.getpalette() or [])])
frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
(harness.ROOT / "docs" / "demo.gif").write_bytes(sheets.gif(frames, 110))
