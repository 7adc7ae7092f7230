"""Starts the app and a real browser, for the benchmarks and the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, Playwright, expect

ROOT = Path(__file__).resolve().parents[1]
STREAMLIT = (sys.executable, "-m", "streamlit", "run")
LAUNCH = (*STREAMLIT, str(ROOT / "streamlit_app.py"))

SETTLED = """() => !vaeTab.gestures.length
  && document.querySelector("[data-test-script-state=notRunning]")
  && !(vaeTab.live?.data?.stamp < vaeTab.stamp)"""

expect.set_options(timeout=20_000)


@dataclass
class Server:
    port: int
    process: subprocess.Popen[bytes]
    folder: Path

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def socket_url(self) -> str:
        return f"ws://127.0.0.1:{self.port}/vae/live"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def listening(
    command: Sequence[str], port: int, folder: Path, env: dict[str, str] | None = None
) -> Iterator[Server]:
    """Runs `command` in `folder` for as long as the block, which starts once `port` answers."""
    process = subprocess.Popen(
        command, cwd=folder, env=os.environ | (env or {}), stdout=subprocess.DEVNULL
    )
    try:
        deadline = time.monotonic() + 120
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command} did not start")
            time.sleep(0.02)
        yield Server(port, process, folder)
    finally:
        process.terminate()
        try:
            process.wait(10)
        finally:
            process.kill()


@contextmanager
def serve(
    folder: Path,
    *flags: str,
    command: Sequence[str] = LAUNCH,
    port: int | None = None,
    env: dict[str, str] | None = None,
) -> Iterator[Server]:
    port = port or free_port()
    full = [*command, f"--server.port={port}", "--server.headless=true", *flags]
    with listening(full, port, folder, env) as server:
        yield server


def launch_chromium(playwright: Playwright, camera: Path | None = None) -> Browser:
    """The Chromium on PATH, else Playwright's own. Its camera shows the JPEG file `camera`."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser")  # the first starts sooner
    path = next(filter(None, map(shutil.which, names)), None)
    flags = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    flags += [f"--use-file-for-fake-video-capture={camera}"] if camera else []
    return playwright.chromium.launch(executable_path=path, args=flags)


def settle(page: Page) -> None:
    """Waits until Python has applied every gesture, and the page shows the result."""
    page.locator(".live").wait_for(state="attached")
    page.wait_for_function(SETTLED)


def visit(page: Page, title: str) -> None:
    page.get_by_role("link", name=title, exact=True).click()
    page.get_by_role("heading", name=title, exact=True).wait_for()


def choose(page: Page, label: str, option: str) -> None:
    """By its value or its text."""
    page.get_by_role("combobox", name=label, exact=True).select_option(option)
    settle(page)


def on_screen(target: Locator, fractions: Sequence[Sequence[float]]) -> list[tuple[float, float]]:
    """Page coordinates for places given as fractions of the target's box."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    assert box
    return [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in fractions]


def drag(
    target: Locator, fractions: Sequence[Sequence[float]], lift: bool = True, hertz: float = 1000
) -> None:
    mouse, (first, *rest) = target.page.mouse, on_screen(target, fractions)
    mouse.move(*first)
    mouse.down()
    started = time.perf_counter()
    for i, point in enumerate(rest):
        time.sleep(max(0, started + i / hertz - time.perf_counter()))
        mouse.move(*point)
    if lift:
        mouse.up()
