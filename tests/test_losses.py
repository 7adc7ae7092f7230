import pytest
import torch
from torch.distributions import Bernoulli, Normal, kl_divergence

from vae.config import Architecture, Domain
from vae.models.losses import cross_entropy, draw, loss_terms
from vae.models.model import VAE
from vae.models.priors import LearnedPrior


def seeded():
    return torch.Generator().manual_seed(1)


@pytest.mark.parametrize("batch", [1, 7, 64])
def test_terms_equal_those_of_torch_distributions(batch):
    torch.manual_seed(0)
    model = VAE(Architecture("dense", (16,), 4), Domain((1, 6, 5)))
    x = torch.rand(batch, 1, 6, 5).round()
    mean, log_var = model.posterior(x)
    reconstruction, kl = loss_terms(model, x, (mean, log_var), seeded())
    pixels = Bernoulli(logits=model.logits(draw(mean, log_var, seeded())))
    torch.testing.assert_close(reconstruction, -pixels.log_prob(x).sum((1, 2, 3)))
    posterior = Normal(mean, (log_var / 2).exp())
    torch.testing.assert_close(kl, kl_divergence(posterior, Normal(0, 1)).sum(1))


def test_cross_entropy_and_its_gradient_hold_at_extreme_logits():
    logits = torch.tensor([-1e4, -90, -3, 0, 0.5, 90, 1e4]).view(1, 1, 1, 7).requires_grad_()
    x = torch.linspace(1, 0, 7).view_as(logits)
    ours = cross_entropy(logits, x).sum()
    theirs = torch.nn.functional.binary_cross_entropy_with_logits(logits, x, reduction="sum")
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(loss, logits) for loss in (ours, theirs)))


@torch.no_grad()
def test_learned_prior_is_a_density_that_its_samples_and_kl_follow():
    torch.manual_seed(0)
    prior = LearnedPrior(2)
    prior.network[-1].weight.mul_(3)
    axis = torch.linspace(-12, 12, 200)
    grid = torch.cartesian_prod(axis, axis)
    mass = prior.log_prob(grid).exp() * (axis[1] - axis[0]) ** 2
    assert mass.sum().item() == pytest.approx(1, abs=0.01)
    torch.testing.assert_close(
        prior.sample(20_000, seeded()).mean(0), mass @ grid, atol=0.05, rtol=0
    )
    posterior = Normal(torch.tensor([0.5, -1]), 0.7)
    z = posterior.sample((20_000,))
    expected = (posterior.log_prob(z).sum(1) - prior.log_prob(z)).mean()
    kl = prior.kl(posterior.mean, posterior.variance.log(), z).mean()
    assert kl.item() == pytest.approx(expected.item(), abs=0.03)


def test_no_factor_of_the_learned_prior_sees_its_own_or_a_later_latent():
    prior = LearnedPrior(6)
    jacobian = torch.autograd.functional.jacobian(
        lambda z: sum(prior.factors(z)).sum(0), torch.ones(6)
    )
    assert not jacobian.triu().any() and jacobian[5, :5].all()
