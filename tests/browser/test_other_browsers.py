"""The main flow in Firefox and WebKit, through their own drivers."""

import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest
from selenium import webdriver
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.support.wait import WebDriverWait

from tests.browser.conftest import unavailable
from tests.browser.gestures import SEVEN

FIND = """return [...document.querySelectorAll("*")]
  .map((node) => node.shadowRoot?.querySelector(arguments[0])).find(Boolean)"""


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or unavailable(f"No {names[0]} on PATH.")


def firefox(stack):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("--headless")
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


def webkit(stack):
    driver = program("WebKitWebDriver")
    screen = [
        program("Xvfb"),
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1400x1000x24",
        "-nolisten",
        "tcp",
    ]
    xvfb = stack.enter_context(subprocess.Popen(screen, stdout=subprocess.PIPE, text=True))
    stack.callback(xvfb.terminate)
    env = os.environ | {"DISPLAY": f":{xvfb.stdout.readline().strip()}"}
    return webdriver.WebKitGTK(service=webdriver.WebKitGTKService(driver, env=env))


@pytest.mark.more
@pytest.mark.parametrize("launch", [firefox, webkit])
def test_draw_reload_explore_and_learn(server, launch):
    with ExitStack() as stack:
        driver = stack.enter_context(launch(stack))
        driver.set_window_size(1300, 900)
        until = WebDriverWait(driver, 60, 0.05).until

        def find(selector):
            return until(lambda _: driver.execute_script(FIND, selector))

        def says(words):
            until(
                lambda _: (
                    words in driver.execute_script("return arguments[0].textContent", find(".live"))
                )
            )

        def image(name):
            return driver.execute_script(
                "return arguments[0].toDataURL()", find(f"[aria-label='{name}']")
            )

        def drag(selector, path, output):
            """The image must change before the hand lifts."""
            target, before = find(selector), image(output)
            width, height = target.size["width"], target.size["height"]
            hand = ActionChains(driver, duration=30)
            for i, (x, y) in enumerate(path):
                hand.move_to_element_with_offset(
                    target, int((x - 0.5) * width), int((y - 0.5) * height)
                )
                hand.click_and_hold() if i == 0 else None
            hand.perform()
            until(lambda _: image(output) != before)
            ActionChains(driver).release().perform()

        driver.get(server.url)
        says("Looks like 3")
        drag("[aria-label='Drawing canvas']", SEVEN, "Reconstruction")
        says("Looks like 7")
        driver.refresh()
        says("Looks like 7")
        driver.get(f"{server.url}/explore")
        says("Latent 10")
        drag("input[aria-label^=Latent]", [(0.5, 0.5), (0.7, 0.5), (0.95, 0.5)], "Decoded image")
        driver.get(f"{server.url}/learn?lesson=pass")
        says("∂loss/∂σ = (")
        drag("[aria-label^=Noise]", [(0.5, 0.5), (0.1, 0.9)], "Decoded image")
