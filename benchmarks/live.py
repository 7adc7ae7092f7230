"""From input to painted image in Chromium, beside a stock Streamlit app.

A latency runs from the page receiving an input event to the canvas holding the image for it.
"""

import math
import re
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

from playwright.sync_api import Locator, Page, sync_playwright

from benchmarks import harness
from benchmarks.report import OUTPUT, show, spread

MOVES = 120
CIRCLE = [(0.5 + 0.3 * math.cos(i / 20), 0.5 + 0.35 * math.sin(i / 20)) for i in range(MOVES + 1)]
SWEEP = [(0.05 + 0.9 * i / MOVES, 0.5) for i in range(MOVES + 1)]
LESSONS = [
    ("why", "Randomness, %", SWEEP),
    ("pass", "Noise", CIRCLE),
    ("costs", "Your mean", CIRCLE),
    ("costs", "σ of latent 1", SWEEP),
    ("beta", "Beta", SWEEP[::10] * 9),
    ("bound", "Draws K", SWEEP[::10] * 9),
    ("repair", "Noise", SWEEP[::2] * 2),
    ("repair", "Damaged drawing", CIRCLE),
    *(
        (lesson, "Drawing canvas", CIRCLE)
        for lesson in ("why", "pass", "costs", "beta", "bound", "style", "repair")
    ),
]

# Watches the browser's own interfaces, so that the app needs no hooks for being timed.
PROBE = """
window.probe = { latencies: [], moves: 0, sent: [] };
for (const type of ["pointerdown", "pointermove", "keydown"])
  addEventListener(type, (event) => {
    probe.input = performance.now();
    if (type === "pointerdown") probe.pressed = probe.input;
    if (type === "pointermove" && event.buttons) probe.moves++;
  }, true);
document.addEventListener("load", (event) => {
  if (event.target.src?.includes("/media/")) probe.latencies.push(performance.now() - probe.input);
}, true);
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (message) {
  if (this.url.endsWith("/live")) {
    probe.sent.push(probe.input);
    // Added after the app's own listener, so it runs once the reply has been painted.
    this.timed ??= !this.addEventListener("message", (event) => {
      const latency = performance.now() - probe.sent.shift();
      if (!event.data.includes('"error"')) probe.latencies.push(latency);
    });
  }
  send.call(this, message);
};
"""
LONG_STROKE = """(canvas) => {
  const { left, top, width } = canvas.getBoundingClientRect();
  const at = (i) => new PointerEvent("pointermove", {
    clientX: left + width * (0.5 + 0.4 * Math.sin(i / 90)),
    clientY: top + width * (0.5 + 0.4 * Math.cos(i / 131)),
  });
  const coalescedEvents = Array.from({ length: 5000 }, (_, i) => at(i));
  canvas.dispatchEvent(new PointerEvent("pointermove", { pointerId: 1, coalescedEvents }));
}"""


def timed_drag(target: Locator, path: Sequence[tuple[float, float]]) -> tuple[list[float], int]:
    page = target.page
    target.wait_for()
    page.wait_for_timeout(1000)
    page.evaluate("probe.latencies = []; probe.moves = 0")
    harness.drag(target, path, lift=False, hertz=60)
    page.wait_for_timeout(50)
    latencies, moves = page.evaluate("[probe.latencies, probe.moves]")
    page.mouse.up()
    page.wait_for_timeout(500)  # for the rerun, in any app
    return latencies[1:], moves  # the first image answers the press, not a move


def stock(page: Page, folder: Path) -> float:
    command = (*harness.STREAMLIT, str(Path(__file__).with_name("stock_app.py")))
    flags = ("--server.address=127.0.0.1", "--browser.gatherUsageStats=false")
    with harness.serve(
        folder, *flags, command=command, env={"PYTHONPATH": str(harness.ROOT)}
    ) as app:
        page.goto(app.url)
        page.locator("img[src*=media]").wait_for()
        during, moves = timed_drag(page.get_by_test_id("stSlider"), SWEEP[MOVES // 2 :])
        page.wait_for_timeout(1000)
        page.evaluate("probe.latencies = []")
        for _ in range(15):
            page.get_by_role("slider").press("ArrowLeft")
            page.wait_for_timeout(700)
        latencies = page.evaluate("probe.latencies")
    show("stock slider, by key", f"{spread(latencies)}; {len(during)} images in {moves} moves")
    return float(statistics.median(latencies))


def playground(page: Page, url: str) -> str:
    """Leaves it playing."""
    page.goto(f"{url}/learn?lesson=playground")
    page.get_by_text("Step 0").wait_for()
    page.get_by_role("button", name="Play", exact=True).click()
    page.wait_for_timeout(5000)
    frames, steps = page.evaluate("probe.latencies.length"), page.locator(".steps").inner_text()
    page.locator(".live").screenshot(path=OUTPUT / "playground-after-5-s.png")
    return f"{frames / 5:.0f} frames a second; {steps.lower()} after 5 s"


def run(data_dir: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        page = (browser := harness.launch_chromium(playwright)).new_page()
        page.add_init_script(PROBE)
        baseline = stock(page, Path(folder))

        def measure(name: str, target: Locator, path: Sequence[tuple[float, float]]) -> None:
            latencies, moves = timed_drag(target, path)
            ratio = baseline / statistics.median(latencies)
            painted = min(1, len(latencies) / moves)
            rate = 1000 * len(latencies) / page.evaluate("probe.input - probe.pressed")
            pace = f"{painted:.0%} of moves, {rate:.0f} images a second"
            show(name, f"{spread(latencies)}; {pace}; {ratio:.0f}x stock")

        with harness.serve(Path(folder)) as app:
            page.goto(app.url)
            canvas = page.get_by_label("Drawing canvas")
            measure("pen", canvas, CIRCLE)
            harness.visit(page, "Compare")
            harness.choose(page, "Model 3", "conv")
            harness.choose(page, "Model 4", "mnist")
            measure("pen, four models", canvas, CIRCLE)
            harness.visit(page, "Explore")
            measure("latent slider", page.get_by_role("slider", name="Latent").first, SWEEP)
            measure("named slider", page.get_by_role("slider", name="Slant"), SWEEP)
            measure("latent map", page.get_by_label("Map of codes"), CIRCLE)
            harness.visit(page, "Interpolate")
            measure("scrubber", page.get_by_role("slider", name="Position"), SWEEP)
            harness.visit(page, "Sample")
            for model in ("mnist", "emoji"):
                harness.choose(page, "Model", model)
                for name in ("Temperature", "Seed"):
                    measure(f"{model}: {name}", page.get_by_role("slider", name=name), SWEEP)
            harness.choose(page, "Model", "mnist")
            for lesson, name, path in LESSONS:
                page.goto(f"{app.url}/learn?lesson={lesson}")
                measure(
                    f"lesson {lesson}: {name}",
                    page.get_by_label(re.compile(f"^{name}($|\\.)")),
                    path,
                )
                if name == "Drawing canvas":
                    page.get_by_role("button", name="Undo", exact=True).click()
            (other := browser.new_page()).add_init_script(PROBE)
            show("playground", playground(other, app.url))
            harness.visit(page, "Draw")
            measure("pen, beside a playground", canvas, CIRCLE)
            other.close()
            harness.visit(page, "Train")
            harness.choose(page, "Preset", "best")
            harness.settle(page)
            page.get_by_role("button", name="Start training").click()
            page.get_by_text("%, about").wait_for()
            harness.visit(page, "Draw")
            measure("pen, while training", canvas, CIRCLE)
            harness.visit(page, "Train")
            page.get_by_role("button", name="Stop").click()
            harness.visit(page, "Draw")
            harness.drag(canvas, CIRCLE[:2], lift=False)
            canvas.evaluate(LONG_STROKE)
            page.mouse.up()
            measure("pen, after 5,000 points", canvas, CIRCLE)
