"""From a phone to a projector, light and dark."""

import pytest
from axe_playwright_python.sync_playwright import Axe

# What the hand moves, and what answers.
TOGETHER = {
    "": ("Drawing canvas", "Reconstruction"),
    "explore": ("Map of codes. Drag, or use the arrow keys.", "Decoded image"),
    "interpolate": ("Position", "Through latent space"),
    "sample": ("Temperature", "Explore sample 48"),
    "train": ("Latents", "Epochs"),
    "compare": ("Drawing canvas", "Output of small-16"),
    "learn?lesson=why": ("Randomness, %", "VAE, try 6"),
    "learn?lesson=pass": ("Noise. Drag, or use the arrow keys.", "Decoded image"),
    "learn?lesson=costs": (
        "Your mean. Drag, or use the arrow keys.",
        "The two terms, yours and the encoder's",
    ),
    "learn?lesson=beta": ("Beta", "Reconstruction"),
    "learn?lesson=bound": ("Draws K", "The bound against the number of draws"),
    "learn?lesson=style": ("Drawing canvas", "Your style as 9"),
    "learn?lesson=repair": ("Damaged drawing", "Restoration 6"),
    "learn?lesson=playground": ("Beta", "Decoded across the plane"),
}
CUT_OFF = """(root) => [...root.querySelectorAll("button, .title, .note, strong")]
  .filter((node) => node.checkVisibility() && !node.closest(".cells, header .buttons"))
  .filter((node) => node.scrollWidth > node.clientWidth + 1 && node.clientWidth
    || node.getBoundingClientRect().right > innerWidth)
  .map((node) => node.textContent)"""
BELOW_THE_FOLD = """(root) => [...root.querySelectorAll("button, select, .figures table, .attempt")]
  .filter((node) => node.checkVisibility() && node.getBoundingClientRect().bottom > innerHeight)
  .map((node) => node.textContent)"""
SCROLLED = {(375, "learn?lesson=costs"), (375, "learn?lesson=why")}
COLOUR_RULES = {"runOnly": ["color-contrast", "link-in-text-block"]}  # all that a theme changes
SCREENS = [(375, 667), (800, 700), (1280, 720), (1440, 900), (1920, 1080)]


@pytest.mark.parametrize("path", TOGETHER)
def test_input_and_result_are_in_view_whole_and_accessible(server, open_page, path):
    page = open_page(f"{server.url}/{path}")
    for width, height in SCREENS:
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        if width >= 1280:  # no button is hidden, and little of the window is left empty
            assert page.locator(".stage").evaluate(BELOW_THE_FOLD) == [], width
            assert (
                page.locator(".live").evaluate("n => n.getBoundingClientRect().bottom")
                > 0.8 * height
            )
        boxes = [page.get_by_label(name, exact=True).bounding_box() for name in TOGETHER[path]]
        # On a phone, a lesson's own map may need scrolling to, but then both are in view.
        top = min(box["y"] for box in boxes) - 52 if (width, path) in SCROLLED else 0
        assert max(box["y"] + box["height"] for box in boxes) - top <= height, width
        assert page.get_by_test_id("stMain").evaluate("m => m.scrollWidth <= m.clientWidth")
        assert page.locator(".live").evaluate(CUT_OFF) == [], width
        assert all(pad.bounding_box()["width"] > 120 for pad in page.locator(".pad").all()), width
    assert page.locator(".live").evaluate("n => parseFloat(getComputedStyle(n).fontSize)") >= 22
    for scheme, rules in (("light", {}), ("dark", COLOUR_RULES)):
        page.emulate_media(color_scheme=scheme)
        page.wait_for_timeout(200)
        options = {"resultTypes": ["violations"]} | rules
        found = Axe().run(page, "[data-testid^=stBidiComponent]", options).response["violations"]
        serious = [v for v in found if v["impact"] in ("serious", "critical")]
        assert [(v["id"], v["nodes"][0]["html"]) for v in serious] == []
