import pytest
import torch
from torch.distributions import Bernoulli, Normal

from vae import evaluation
from vae.config import Architecture, Domain
from vae.interface import Model
from vae.models.objectives import Tuning, iwae
from vae.storage import describe


@pytest.fixture(scope="module")
def known():
    """One latent, so the exact likelihood is an integral along a line."""
    torch.manual_seed(0)
    model = Model(Architecture("dense", (8,), 1), Domain((1, 4, 4))).requires_grad_(False)
    model.decoder[-1].weight.mul_(5)
    images = torch.randint(2, (200, 1, 4, 4), dtype=torch.uint8) * 255
    z = torch.linspace(-8, 8, 1601)[:, None]
    pixels = Bernoulli(logits=model.logits(z)[:, None]).log_prob(images / 255).sum((2, 3, 4))
    exact = -((pixels + Normal(0, 1).log_prob(z)).exp().sum(0) * 0.01).log()
    return model, images, exact


def test_estimate_and_its_error_match_the_exact_likelihood(known):
    model, images, exact = known
    figures = evaluation.evaluate(model, images, "threshold", draws=2000)
    assert figures["nll"] == pytest.approx(exact.mean().item(), abs=0.02)
    assert figures["nll_error"] == pytest.approx(exact.std().item() / 200**0.5, rel=0.05)
    assert figures["negative_elbo"] > figures["nll"] + 0.3


def test_a_subset_estimates_the_figure_of_all_images_and_says_so(known):
    model, images, exact = known
    figures = evaluation.evaluate(model, images.repeat(50, 1, 1, 1), "threshold", 100, subset=500)
    assert figures["nll"] == pytest.approx(exact.mean().item(), abs=0.15)
    assert "gap on 500" in describe.protocol(figures, model.architecture)


def test_a_time_limit_cuts_the_subset_short_and_widens_the_error(known):
    model, images, _ = known
    figures = evaluation.evaluate(model, images, "threshold", draws=500, seconds=0)
    assert figures["sampled_images"] == 4 and figures["gap_error"] > 0
    assert "gap on 4" in describe.protocol(figures, model.architecture)


def test_the_importance_weighted_loss_lies_between_the_elbo_and_the_likelihood(known):
    model, images, exact = known
    steps = [model(images / 255, noise=torch.randn(draws, 200, 1)) for draws in (5, 1000)]
    (few, terms), (many, _) = (iwae(model, step, Tuning()) for step in steps)
    assert terms["negative_elbo"].mean() > few > exact.mean()
    assert many.item() == pytest.approx(exact.mean().item(), abs=0.03)


def test_a_loss_on_grey_pixels_is_not_called_a_likelihood(known):
    model, images, _ = known
    assert "NLL" not in describe.table(evaluation.evaluate(model, images, "none", draws=2))
