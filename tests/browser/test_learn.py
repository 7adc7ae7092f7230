import pytest
from playwright.sync_api import expect

from benchmarks.harness import drag, settle, visit
from tests.browser.gestures import SEVEN, changes, click, draw, eventually, pixels, touch

SWEEP = [(0.5, 0.5), (0.7, 0.5), (0.95, 0.5)]
# A lesson's control, and an image that follows it.
CONTROLS = {
    "why": ("Randomness, %", "VAE, try 1"),
    "pass": ("Noise. Drag, or use the arrow keys.", "Decoded image"),
    "costs": ("Your mean. Drag, or use the arrow keys.", "Draw 1"),
    "beta": ("Beta", "Reconstruction"),
    "bound": ("Draws K", "The draws and their weights"),
    "repair": ("Noise", "Damaged drawing"),
}


@pytest.mark.parametrize("lesson", CONTROLS)
def test_a_lesson_answers_to_touch_keys_and_the_pen(server, open_page, lesson):
    phone = {"viewport": {"width": 375, "height": 800}, "has_touch": True}
    page = open_page(f"{server.url}/learn?lesson={lesson}", **phone)
    control, image = page.get_by_label(CONTROLS[lesson][0], exact=True), CONTROLS[lesson][1]
    changes(page, image, lambda: draw(page, SEVEN, lift=False)) if lesson != "costs" else None
    page.mouse.up()
    settle(page)
    changes(page, image, lambda: touch(control, SWEEP))
    settle(page)
    changes(page, image, lambda: [control.press("ArrowLeft") for _ in range(8)])


def test_a_term_lights_up_its_part_by_pointer_and_by_focus(server, open_page):
    page = open_page(f"{server.url}/learn")
    assert page.url.endswith("?lesson=why")
    click(page, "Next: The pass")
    assert page.url.endswith("?lesson=pass")
    drag(page.get_by_label("Noise. Drag"), [(0.8, 0.2), (0.52, 0.49)])
    expect(page.get_by_text("· (0.00, 0.00)")).to_be_visible()
    page.get_by_role("button", name="ε", exact=True).hover()
    expect(page.locator(".panel.lit")).to_contain_text("Noise ε")
    page.mouse.move(0, 0)
    expect(page.locator(".lit")).to_have_count(0)
    page.get_by_role("button", name="σ(x)").focus()
    expect(page.locator(".panel.lit")).to_contain_text("Latent plane")
    expect(page.get_by_text("The ellipse reaches 2σ")).to_be_visible()


def test_the_drawing_comes_along_and_its_style_follows_the_stroke(server, open_page):
    page = open_page(f"{server.url}/learn?lesson=style")
    changes(page, "Your style as 0", lambda: draw(page, SEVEN, lift=False))
    page.mouse.up()
    page.get_by_text("Repair", exact=True).click()
    changes(
        page,
        "Restoration 1",
        lambda: drag(page.get_by_label("Damaged drawing"), [(0.3, 0.25), (0.5, 0.25)]),
    )
    visit(page, "Draw")
    expect(page.get_by_text("Looks like 7")).to_be_visible()


def test_the_playground_plays_pauses_steps_resets_and_stops_when_left(server, open_page):
    sent = []

    def watch(socket):
        socket.on("framesent", lambda message: sent.append(message))

    page = open_page(f"{server.url}/learn?lesson=playground", lambda p: p.on("websocket", watch))

    def steps():
        return int(page.locator(".steps").inner_text().split()[1].replace(",", ""))

    click(page, "^Step$")
    click(page, "^Step$")
    eventually(page, lambda: steps() == 2)
    changes(page, "Decoded across the plane", lambda: click(page, "^Play$"))
    drag(page.get_by_role("slider", name="Beta"), [(0.5, 0.5), (0.3, 0.5)])
    eventually(page, lambda: steps() > 400)
    click(page, "Pause")
    page.wait_for_timeout(200)  # for the frame that was on its way
    paused = steps()
    changes(page, "Decoded image", lambda: drag(page.get_by_label("Map of codes"), [(0.75, 0.3)]))
    assert steps() == paused and pixels(page, "Decoded image").max() > 128
    page.reload()
    eventually(page, lambda: steps() >= paused)
    click(page, "Reset")
    eventually(page, lambda: steps() == 0)
    click(page, "^Play$")
    visit(page, "Sample")
    page.wait_for_timeout(500)
    sent.clear()
    page.wait_for_timeout(500)
    assert not sent
