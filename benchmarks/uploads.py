"""The server's memory while ten visitors upload the largest pictures at once."""

import os
import tempfile
from pathlib import Path
from typing import Any

from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks import harness
from benchmarks.report import show

VISITORS, BYTES = 10, 29_999_000
PICTURES: dict[str, tuple[str, int, dict[str, Any]]] = {
    "png": ("RGBA", 12_000, {"compress_level": 1}),
    "jpg": ("RGB", 10_800, {"progressive": True, "subsampling": 0}),
    "webp": ("RGBA", 6610, {"method": 0}),
    "avif": ("RGBA", 5800, {"subsampling": "4:4:4", "speed": 10}),
    "tif": ("RGBA", 9340, {"compression": "tiff_adobe_deflate", "strip_size": 2**30}),
}


def run(data_dir: Path) -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        browser = harness.launch_chromium(playwright)
        for kind, (mode, side, options) in PICTURES.items():
            Image.new(mode, (side, side), "white").save(file := Path(name, f"a.{kind}"), **options)
            os.truncate(file, BYTES)  # decoders ignore what follows the picture
            with harness.serve(Path(name)) as app:
                pages = [browser.new_page() for _ in range(VISITORS)]
                for page in pages:
                    page.goto(app.url)
                    page.locator("input[type=file]").wait_for(state="attached")
                for page in pages:
                    page.locator("input[type=file]").set_input_files(file)
                for page in pages:
                    page.get_by_text("looks blank").wait_for(timeout=60_000)
                    page.close()
                status = Path(f"/proc/{app.process.pid}/status").read_text()  # Linux only
                peak = int(status.partition("VmHWM:")[2].split()[0]) / 1e6
                show(f"{VISITORS} {kind} files of {side**2 // 10**6} megapixels", f"{peak:.2f} GB")
