import os

import pytest
from playwright.sync_api import Error, sync_playwright

from benchmarks import harness


def unavailable(reason):
    """A newcomer's machine may lack a program; CI may not."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="package")
def browser(seven, tmp_path_factory):
    seven.resize((640, 480)).save(camera := tmp_path_factory.mktemp("camera") / "7.mjpeg", "JPEG")
    with sync_playwright() as playwright:
        try:
            chromium = harness.launch_chromium(playwright, camera)
        except Error:
            unavailable("No Chromium: put one on PATH, or run `playwright install chromium`.")
        yield chromium


@pytest.fixture(scope="package")
def context(browser):
    """Its tabs share a cache, which makes them load sooner. The lab keeps nothing outside a tab."""
    return browser.new_context()


@pytest.fixture
def open_page(browser, context):
    """Opens a URL as a new visitor. Any exception or outside request fails the test."""
    pages, faults = [], []

    def check(request):
        if not request.url.startswith(
            ("http://127.0.0.1:", "https://127.0.0.1:", "data:", "blob:")
        ):
            faults.append(request.url)

    def visit(url, before=lambda page: None, framed=False, **options):
        page = browser.new_page(**options) if options else context.new_page()
        pages.append(page)
        page.on("pageerror", faults.append)
        page.on("request", check)
        before(page)
        page.goto(url)
        page.get_by_role("heading", level=1).wait_for()
        if not framed:
            harness.settle(page)
        return page

    yield visit
    for page in pages:
        faults += page.get_by_test_id("stException").all_inner_texts()
        page.close()
    assert not faults
