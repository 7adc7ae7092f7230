import subprocess
import sys

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import vae
from vae.config import Domain
from vae.interface import Model
from vae.models.geometry import path_between
from vae.storage import checkpoint
from vae.training.presets import PRESETS


@given(
    st.sampled_from(list(PRESETS)), st.sampled_from([1, 3]), st.integers(4, 64), st.integers(4, 64)
)
def test_every_preset_fits_any_picture_size(preset, channels, height, width):
    model = Model(PRESETS[preset].architecture, Domain((channels, height, width)))
    x = torch.rand(2, channels, height, width)
    assert model.reconstruct(x).shape == x.shape
    assert model.prepare_strokes([[(0, 0), (3, 9)]]).shape == x[:1].shape


@pytest.mark.parametrize("name", checkpoint.bundled())
def test_public_interface_of_each_bundled_model(name, seven):
    model = vae.load(name)
    x, other = model.prepare(seven), model.prepare_strokes([[(0, 0), (1, 9)]])
    model = model.given("7")  # only a conditional model cares
    mean, log_var = model.encode(x)
    assert mean.shape == (1, model.latents) and model.prior.log_prob(mean).shape == (1,)
    assert (log_var is None) == name.endswith("autoencoder")
    assert torch.equal(model.reconstruct(x), model.decode(mean))
    path = model.interpolate(x, other, steps=5)
    torch.testing.assert_close(
        path[::4], model.reconstruct(torch.cat([x, other])), atol=1e-3, rtol=0
    )
    step = model(x)
    assert torch.equal(step.mean, mean) and step.image.shape == x.shape
    assert step.reconstruction.shape == step.kl.shape == model.unusual(x).shape == (1,)
    samples = model.sample(8, seed=3)
    assert samples.shape == (8, *model.domain.shape) and 0 <= samples.min() < samples.max() <= 1
    assert torch.equal(samples, model.sample(8, seed=3))
    assert not torch.equal(samples, model.sample(8, seed=4))
    for source in ("fitted", "prior", "normal"):  # more samples leave the first as they were
        few, many = (model.sample_codes(count, 3, source=source) for count in (5, 37))
        torch.testing.assert_close(few, many[:5], atol=1e-3, rtol=0)


def test_grey_digits_come_back_cleanly(model, digits):
    assert (model.reconstruct(digits) - digits).square().mean() < 0.005


def test_samples_of_a_chosen_digit_look_like_it(model):
    for digit in range(10):
        read = model.classify(model.sample(50, seed=0, label=digit)).argmax(1)
        assert (read == digit).float().mean() >= 0.9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.encode(torch.zeros(28, 28)), "shape"),
        (lambda m: m(torch.zeros(1, 784)), "shape"),
        (lambda m: m.encode("seven.png"), "tensor"),
        (lambda m: m.encode(torch.full((1, 1, 28, 28), 255)), "255"),
        (lambda m: m.decode(torch.full((1, m.latents), torch.nan)), "finite"),
        (lambda m: m.sample(0), "count"),
        (lambda m: m.sample(10**9), "count"),
        (lambda m: m.sample(1, seed=-1), "seed"),
        (lambda m: m.sample(1, temperature=float("nan")), "temperature"),
        (lambda m: m.sample(1, label="x"), "no class"),
        (lambda m: m.sample(1, source="x"), "source"),
        (lambda m: m.interpolate(m.sample(2), m.sample(1)), "one image"),
        (lambda m: m.prepare(7), "path"),
        (lambda m: vae.load("mnst"), "bundled name"),
    ],
)
def test_bad_input_says_what_is_wrong(model, call, message):
    with pytest.raises(ValueError, match=message):
        call(model)


def test_spherical_path_keeps_its_radius_and_survives_degenerate_ends():
    a, b, t = torch.tensor([2.0, 0]), torch.tensor([0, 2.0]), torch.linspace(0, 1, 5)
    torch.testing.assert_close(path_between(a, b, t, True).norm(dim=1), torch.full((5,), 2.0))
    for end in (a, -a, 0 * a):
        torch.testing.assert_close(path_between(a, end, t, True)[[0, -1]], torch.stack([a, end]))


def test_loading_a_model_imports_no_heavy_extras_and_help_no_torch():
    script = (
        "import sys, vae.cli; assert 'torch' not in sys.modules; vae.load('mnist').sample(1);"
        "print([m for m in ('streamlit', 'matplotlib', 'torchvision') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
