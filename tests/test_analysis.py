import numpy as np
import pytest
import torch

import vae
from vae.analysis import traits
from vae.analysis.anomaly import anomaly_scores, percentile
from vae.app import catalog
from vae.data.datasets import load_dataset
from vae.models.mixture import Mixture


@pytest.mark.parametrize("trait", range(3), ids=traits.NAMES)
def test_a_named_slider_moves_its_trait_steadily_and_keeps_the_digit(model, sample, trait):
    fitted, unseen = catalog.get("mnist").traits, sample.validation[:300]
    codes = model.encode(unseen.images / 255)[0]
    steps = [model.decode(codes + k * fitted.directions[trait]) for k in (-2, -1, 0, 1, 2)]
    rises = torch.stack([traits.measure(x)[:, trait] for x in steps]).diff(dim=0) > 0
    for digit in range(10):
        assert rises[:, unseen.labels == digit].float().mean() > 0.9
    for x in (steps[0], steps[-1]):
        read = model.mixture.log_joint(model.encode(x)[0]).argmax(1)
        assert (read == unseen.labels).float().mean() > 0.8


def test_traits_measure_what_they_are_named_for(model):
    upright, leaning = (model.prepare_strokes([[(lean, 0), (0, 10)]]) for lean in (0, 5))
    assert traits.measure(upright)[0].tolist() == pytest.approx([0, 2.5, 3], abs=0.5)
    assert traits.measure(leaning)[0, 0] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("name", ["mnist", "mnist-2d", "autoencoder"])
def test_a_place_on_the_map_gives_a_code_at_that_place(name):
    plane = catalog.get(name).map
    places = plane.points[:50] + 0.1
    torch.testing.assert_close(plane.codes_at(places) @ plane.projection, places, atol=1e-3, rtol=0)
    assert plane.exact == (name == "mnist-2d") and len(plane.grid()) == 400


def test_the_ellipse_of_two_latents_reaches_two_standard_deviations():
    mean, std = torch.tensor([1.0, -1]), torch.tensor([0.1, 0.4])
    outline = catalog.get("planar").map.ellipse(mean, std)
    torch.testing.assert_close(outline.amax(0), mean + 2 * std, atol=0.01, rtol=0)


def test_scribbles_letters_and_clothes_stand_out(model, digits):
    scribbles = np.random.default_rng(0).random((20, 1, 12, 2))
    letters = [
        [[(0, 0), (2, 10), (5, 3), (8, 10), (10, 0)]],
        [[(0, 0), (0, 10)], [(7, 0), (0, 5), (7, 10)]],
        [[(0, 10), (0, 0), (5, 7), (10, 0), (10, 10)]],
    ]
    drawn = torch.cat([model.prepare_strokes(strokes) for strokes in [*scribbles, *letters]])
    clothes = load_dataset("fashion-mnist-sample").test.images[:100] / 255
    for strange in (drawn, clothes):
        assert percentile(model, anomaly_scores(model, strange)).min() >= 90
    assert 40 < percentile(model, anomaly_scores(model, digits)).median() < 60


def test_inactive_latents_rank_last():
    summary = vae.load("dense").summary
    ranked = summary.active()[summary.ranking()].tolist()
    assert ranked == sorted(ranked, reverse=True) and set(ranked) == {True, False}


def test_the_mixture_does_not_keep_a_lone_pictures_code():
    generator = torch.Generator().manual_seed(0)
    codes, mixture = torch.randn(300, 8, generator=generator), Mixture(8, 2)
    mixture.fit(codes, (torch.arange(300) == 0).long(), generator)
    assert torch.cdist(mixture.mean.flatten(0, 1), codes).min() > 0.5
