"""vae.show, as far as it needs no browser."""

import itertools
import random
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image

import vae
from tests.lab_tools import any_value
from vae.hosts import show
from vae.hosts.notebook.widget import Lab
from vae.storage import checkpoint

WITHOUT = """
import sys
sys.modules.update(dict.fromkeys(["streamlit", "starlette", "pillow_heif", "torchvision"]))
import vae
from vae.hosts import show
from vae.hosts.notebook.widget import Lab

model = vae.train("mnist-sample", preset="small", epochs=1)
for page in ("draw", "explore", "interpolate"):
    assert "image" in Lab(*show.loaded_models([model]), page).data["frames"][0]
"""


def test_a_notebook_needs_none_of_the_apps_packages(tmp_path):
    subprocess.run([sys.executable, "-c", WITHOUT], cwd=tmp_path, check=True, capture_output=True)


def test_a_missing_extra_is_named(model, monkeypatch):
    monkeypatch.setattr(show, "in_notebook", lambda: True)
    monkeypatch.setitem(sys.modules, "anywidget", None)
    with pytest.raises(vae.InputError, match=r"vae-lab\[notebook\].*pip install anywidget"):
        vae.show(model)


@pytest.mark.parametrize("name", checkpoint.bundled())
def test_every_page_and_control_of_the_widget_works(name):
    lab, stamps, chance = Lab(*show.loaded_models([name])), itertools.count(1), random.Random(0)

    def gesture(page, name, value=None):
        lab.answer(
            lab,
            {"gesture": {"page": page, "name": name, "value": value, "stamp": next(stamps)}},
            [],
        )
        assert (
            "image" in lab.data["frames"][0]
            and lab.data["page"] == page
            and not lab.data["notices"]
        )

    for page in lab.data["pages"]:
        gesture(page, "open")
        assert not {"link", "upload"} & set(lab.data["controls"])
        for control, looks in lab.data["controls"].items():
            if control not in ("clear", "undo", "gif", "pixels"):
                gesture(page, control, any_value(looks, chance))
    assert lab.session.get("drawing").picture


def test_a_model_displays_as_a_few_lines(model):
    lines = repr(model).splitlines()
    assert (
        len(lines) < 12 and lines[0].startswith("VAE for 28×28 grey") and "32 latents" in lines[1]
    )


def test_a_batch_in_any_usual_form_gives_the_same_sheet(digits, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = digits[:6]
    vae.show(x)
    expected = np.array(Image.open("images.png"), int)
    assert np.array_equal(expected[:112:4, :112:4, 0], (x[0, 0] * 255).round())
    bytes_, tracked = (x * 255).round().byte(), x.clone().requires_grad_()
    for form in (x[:, 0], x.flatten(1), x.movedim(1, -1).numpy(), bytes_, 2 * x - 1, tracked, [*x]):
        assert np.abs(np.array(show.sheet([form])) - expected).max() <= 1
    for one in (x[0], x[0, 0], x[0].flatten(), x[:1].flatten(1), x[0].expand(3, -1, -1)):
        assert show.sheet([one]).size == (112, 112)
    assert show.sheet([x, x[:2]]).height > 2 * len(expected)


def test_what_cannot_be_shown_is_refused(model, digits):
    for message, things in [
        ("Wrap it first", [torch.nn.Linear(1, 1)]),
        ("one size", [digits, digits[..., :9]]),
        ("must be numbers", [None]),
        ("no labels", [(digits, torch.zeros(500))]),
        ("show takes", []),
    ]:
        with pytest.raises(vae.InputError, match=message):
            vae.show(*things)
