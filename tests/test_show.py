"""vae.show, as far as it needs no browser."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image

import vae
from vae import checkpoint, showing
from vae.notebook.widget import Lab

WITHOUT = """
import sys
sys.modules.update(dict.fromkeys(["streamlit", "starlette", "pillow_heif", "torchvision"]))
import vae
from vae import showing
from vae.notebook.widget import Lab

model = vae.train("mnist-sample", preset="small", epochs=1)
for page in ("draw", "explore", "interpolate"):
    assert "image" in Lab(*showing.subjects([model]), page).data["frames"][0]
"""


def test_a_notebook_needs_none_of_the_apps_packages(tmp_path):
    subprocess.run([sys.executable, "-c", WITHOUT], cwd=tmp_path, check=True, capture_output=True)


def test_a_missing_extra_is_named(model, monkeypatch):
    monkeypatch.setattr(showing, "in_notebook", lambda: True)
    monkeypatch.setitem(sys.modules, "anywidget", None)
    with pytest.raises(vae.InputError, match=r"vae-lab\[notebook\].*pip install anywidget"):
        vae.show(model)


@pytest.mark.parametrize("name", checkpoint.bundled())
def test_every_page_and_tool_of_the_widget_works(name):
    lab, stamps = Lab(*showing.subjects([name])), iter(range(1, 99))

    def gesture(**parts):
        lab.answer(lab, {"gesture": parts | {"stamp": next(stamps)}}, [])
        assert "image" in lab.data["frames"][0]

    for page in lab.data["pages"]:
        gesture(type="page", page=page)
        for tool in lab.data["tools"]:
            gesture(type="tool", name=tool["name"], value=[None, *tool["choices"]][-1])
        assert lab.data["page"] == page
    assert lab.me.work.controls["interpolate.path"] == "Spherical" and lab.me.work.drawing.picture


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
        assert np.abs(np.array(showing.sheet([form])) - expected).max() <= 1
    for one in (x[0], x[0, 0], x[0].flatten(), x[:1].flatten(1), x[0].expand(3, -1, -1)):
        assert showing.sheet([one]).size == (112, 112)
    assert showing.sheet([x, x[:2]]).height > 2 * len(expected)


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
