import re

from playwright.sync_api import expect

import vae
from benchmarks.harness import choose, serve, settle
from tests.browser.gestures import SEVEN, changes, click, download, draw


def test_train_refresh_stop_resume_download_and_draw(open_page, tmp_path):
    with serve(tmp_path) as server:
        page = open_page(f"{server.url}/train")
        for label, value in (("Latents", "6"), ("Epochs", "30")):
            page.get_by_label(label, exact=True).fill(value)
            page.keyboard.press("Enter")
            expect(page.locator("code").first).to_contain_text(f"--{label.lower()}={value}")
        click(page, "Start training")
        expect(page.get_by_text("after epoch")).to_be_visible(timeout=60_000)
        page.reload()
        expect(page.get_by_text(re.compile(r"\d+%, about"))).to_be_visible()
        expect(page.get_by_role("button", name="Start training")).to_be_disabled()
        click(page, "Stop")
        click(page, "Resume")
        expect(page.get_by_text("Finished.")).to_be_visible(timeout=120_000)
        expect(page.get_by_test_id("stVegaLiteChart")).to_be_visible()
        assert vae.load(download(page, page.get_by_role("button", name="Checkpoint"))).latents == 6
        click(page, "Draw with this model")
        expect(page.get_by_text("6 numbers")).to_be_visible()
        changes(page, "Reconstruction", lambda: draw(page, SEVEN))


def test_a_wrong_folder_gets_the_trainers_message(server, open_page):
    page = open_page(f"{server.url}/train")
    choose(page, "Data", "My own pictures")
    page.get_by_label("Folder of pictures").fill("no *such*; place")
    page.keyboard.press("Enter")
    settle(page)
    click(page, "Start training")
    expect(page.get_by_text("There is no folder or file no *such*; place")).to_be_visible()
