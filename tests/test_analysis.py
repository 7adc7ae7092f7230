import numpy as np
import pytest
import torch
from torch.distributions import MultivariateNormal

import vae
from vae.analysis import traits
from vae.analysis.anomaly import anomaly_scores, percentile
from vae.analysis.latent_map import LatentMap, within_class
from vae.config import FEWEST_DESCRIBED
from vae.data.datasets import load_dataset
from vae.lab.catalog import Catalog
from vae.lab.map import latent_map
from vae.lab.pages import explore
from vae.models.latents import Posterior
from vae.training.film import Film
from vae.training.gmm import fit_mixture


@pytest.mark.parametrize("trait", range(3), ids=traits.NAMES)
def test_a_named_slider_moves_its_trait_steadily_and_keeps_the_digit(model, sample, trait):
    fitted, unseen = explore.traits(Catalog().get("mnist")), sample.validation[:300]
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
    plane = latent_map(Catalog().get(name))
    places = plane.points[:50] + 0.1
    torch.testing.assert_close(plane.codes_at(places) @ plane.projection, places, atol=1e-3, rtol=0)
    assert plane.exact == (name == "mnist-2d") and len(plane.grid()) == 400


def test_the_ellipse_of_two_latents_reaches_two_standard_deviations():
    mean, std = torch.tensor([1.0, -1]), torch.tensor([0.1, 0.4])
    outline = latent_map(Catalog().get("planar")).ellipse(mean, std)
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


def test_no_gaussian_describes_a_handful_of_pictures_or_copies_of_one():
    torch.manual_seed(0)
    codes, labels = torch.randn(300, 32), torch.zeros(300, dtype=torch.long)
    codes[20:60], labels[0], labels[1:8], labels[20:60] = codes[20], 1, 2, 3
    mixture = fit_mixture(codes, torch.zeros_like(codes), labels, classes=4, size=10)
    assert set(mixture.label.tolist()) == {-1, 0}
    assert (mixture.weight * 261).round().min() >= FEWEST_DESCRIBED
    for mean, axes in zip(mixture.mean, mixture.axes, strict=True):
        offsets = codes - mean
        assert (offsets - offsets @ axes.T @ axes).norm(dim=1).min() > 0.5


def test_the_mixture_is_a_density_that_its_samples_follow_with_no_narrowing():
    torch.manual_seed(0)
    codes = torch.randn(60, 6) @ torch.randn(6, 6) + 8 * torch.randint(2, (60, 1))
    mixture = fit_mixture(codes, torch.zeros_like(codes), torch.zeros(60).long(), 1, size=12)
    parts = [
        MultivariateNormal(mean, rest * torch.eye(6) + axes.T @ ((variance - rest)[:, None] * axes))
        for mean, axes, variance, rest in zip(
            mixture.mean, mixture.axes, mixture.variance, mixture.rest, strict=True
        )
    ]
    exact = (torch.stack([p.log_prob(codes) for p in parts], 1) + mixture.weight.log()).logsumexp(1)
    torch.testing.assert_close(mixture.log_prob(codes), exact, atol=0.02, rtol=0)
    z = mixture.sample(50_000, torch.Generator().manual_seed(0))
    torch.testing.assert_close(z.var(0), codes.var(0, correction=0), rtol=0.1, atol=0)


def test_a_collapsed_model_is_a_dot_inside_the_prior():
    plane = latent_map(Catalog().get("small-beta-64"))
    assert plane.bounds.abs().min() >= 3 and plane.points.abs().max() < 0.3


@pytest.mark.parametrize("name", ["mnist", "planar", "conv"])
def test_continental_digits_are_read_and_an_l_is_no_digit(name):
    model = vae.load(name)
    written = {
        1: [[(0, 5), (4, 0), (3.6, 10)]],
        7: [[(0, 0), (6, 0), (2.5, 10)], [(1.5, 5), (6.5, 5)]],
        9: [
            [(6, 1), (3, 0), (1, 1.5), (1, 3.5), (3, 4.6), (6, 3), (6, 1), (6, 7), (4, 10), (1, 9)]
        ],
    }
    x = torch.cat([model.prepare_strokes(strokes) for strokes in written.values()])
    assert model.classify(x).argmax(1).tolist() == list(written)
    assert model.unusual(model.prepare_strokes([[(0, 0), (0, 10), (6.5, 10)]])) >= 99


def test_few_real_digits_are_called_unusual(model, sample):
    assert (model.unusual(sample.test.images / 255) >= 99).float().mean() <= 0.02


def explained_by_class(points, labels):
    return (
        1 - within_class(points, labels).square().sum() / (points - points.mean(0)).square().sum()
    )


def test_a_map_parts_real_classes_and_looks_shuffled_if_they_are(model, sample):
    torch.manual_seed(0)
    real = LatentMap.fit(model.encode(sample.test.images[:360] / 255), sample.test.labels[:360])
    assert (
        real.by_labels
        and "labels" in real.in_words()
        and explained_by_class(real.points, real.labels) > 0.4
    )
    codes, labels = torch.randn(360, 160), torch.randint(4, (360,))
    for copies in (1, 2):
        plane = LatentMap.fit(
            Posterior(codes.repeat_interleave(copies, 0)[copies - 1 :]),
            labels.repeat_interleave(copies)[copies - 1 :],
        )
        assert explained_by_class(plane.points, plane.labels) < 0.06
    unsupervised = (
        LatentMap.fit(Posterior(codes), y, by_labels=False) for y in (labels, labels.flip(0))
    )
    assert torch.equal(*(plane.points for plane in unsupervised))


def test_the_film_of_shuffled_labels_looks_shuffled(sample, tmp_path):
    data = sample.train.images[:400], torch.arange(400) % 4
    vae.train(data, preset="quick", latents=160, steps=100, out=tmp_path / "run")
    film = Film.read(tmp_path / "run/latents.npz")
    assert max(explained_by_class(points, film.labels) for points in film.points) < 0.12
