import math

import pytest
import torch
from torch.distributions import Bernoulli, MultivariateNormal, Normal, kl_divergence

from vae.config import Architecture, Domain
from vae.interface import Model
from vae.models import objectives
from vae.models.latents import Gaussian, Posterior
from vae.models.model import Pass
from vae.models.objectives import OBJECTIVES, Tuning
from vae.models.priors import LearnedPrior
from vae.models.shortcuts import cross_entropy


def seeded():
    return torch.Generator().manual_seed(1)


def small(batch=7, **spec):
    torch.manual_seed(0)
    model = Model(Architecture("dense", (16,), 4, **spec), Domain((1, 6, 5)))
    for layer in (*model.encoder.linear, model.decoder.linear[0]):
        layer.weight.detach().mul_(3)
    return model.eval(), torch.rand(batch, 1, 6, 5).round()


def posterior(step):
    return Normal(step.mean, (step.log_var / 2).exp())


@pytest.mark.parametrize("batch", [1, 7, 64])
def test_a_pass_and_the_elbo_equal_those_of_torch_distributions(batch):
    model, x = small(batch)
    step = model(x, noise=(noise := torch.randn(batch, 4)))
    torch.testing.assert_close(step.z, step.mean + posterior(step).scale * noise)
    torch.testing.assert_close(step.image, model.decode(step.z))
    reconstruction = -Bernoulli(logits=model.logits(step.z)).log_prob(x).sum((1, 2, 3))
    kl = kl_divergence(posterior(step), Normal(0, 1)).sum(1)
    torch.testing.assert_close((step.reconstruction, step.kl), (reconstruction, kl))
    loss, terms = objectives.elbo(model, step, Tuning(beta=3))
    torch.testing.assert_close(loss, (reconstruction + 3 * kl).mean())
    torch.testing.assert_close(terms["negative_elbo"], reconstruction + kl)


def test_the_gaussian_likelihood_fits_its_variance_in_training_only():
    model, x = small(likelihood="gaussian")
    for training in [True] * 60 + [False]:
        step = model.train(training)(x if training else 1 - x, noise=torch.zeros(1, 4))
    variance = (model.reconstruct(x) - x).square().mean()
    torch.testing.assert_close(model.likelihood.variance, variance)
    expected = -Normal(step.image, variance.sqrt()).log_prob(1 - x).sum((1, 2, 3))
    torch.testing.assert_close(step.reconstruction, expected)


@pytest.mark.parametrize(("likelihood", "term"), [("squared-error", "mse"), ("bernoulli", None)])
def test_a_plain_autoencoder_has_an_exact_code_and_any_likelihood(likelihood, term):
    model, x = small(latent_kind="exact", likelihood=likelihood)
    step = model(x)
    assert step.log_var is None and torch.equal(step.z, step.mean) and not step.kl.any()
    loss, terms = objectives.elbo(model, step, Tuning())
    assert list(terms) == [term or "reconstruction"]
    is_mse = torch.isclose(loss, torch.nn.functional.mse_loss(step.image, x))
    assert is_mse == (term == "mse")


def test_free_bits_charge_each_latent_at_least_that_much():
    model, x = small(64)
    step = model(x)
    each = kl_divergence(posterior(step), Normal(0, 1)).mean(0)
    floor = each.sort().values[1:3].mean().item()
    loss, _ = objectives.elbo(model, step, Tuning(free_bits=floor))
    torch.testing.assert_close(loss - step.reconstruction.mean(), each.clamp(min=floor).sum())


@pytest.mark.parametrize("draws", [1, 2, 50])
def test_iwae_is_the_log_of_the_mean_weight(draws):
    model, x = small()
    step = model(x, noise=torch.randn(draws, 7, 4).squeeze(0))
    log_w = Bernoulli(logits=model.logits(step.z)).log_prob(x).sum((-3, -2, -1))
    log_w += (Normal(0, 1).log_prob(step.z) - posterior(step).log_prob(step.z)).sum(-1)
    expected = -log_w.view(draws, 7).double().exp().mean(0).log().mean()
    torch.testing.assert_close(objectives.iwae(model, step, Tuning())[0], expected.float())


def test_dreg_has_the_bound_and_the_mean_gradient_of_iwae_with_less_noise():
    model, x = small()
    x, noise = x[:1].expand(20_000, -1, -1, -1), torch.randn(5, 20_000, 4)
    output = model.encoder(x).detach().requires_grad_()
    results = []
    for objective in (objectives.iwae, objectives.dreg):
        step = model(x, noise=noise, q=Gaussian().posterior(output))
        loss = objective(model, step, Tuning())[0]
        wanted = [output, next(model.decoder.parameters())]
        results.append((loss, *torch.autograd.grad(loss, wanted)))
    (loss, encoder, decoder), (same_loss, quieter, same_decoder) = results
    torch.testing.assert_close((same_loss, same_decoder), (loss, decoder))
    error = (encoder - quieter).std(0) / math.sqrt(len(x))
    assert ((encoder - quieter).mean(0).abs() < 4 * error).all()
    assert quieter.var(0).sum() < 0.7 * encoder.var(0).sum()


def pass_with(mean, log_var):
    z = mean + (log_var / 2).exp() * torch.randn_like(mean)
    return Pass(mean, log_var, z, None, torch.zeros(len(z)), torch.ones(len(z)))


@pytest.mark.parametrize("correlation", [0.0, 0.6])
def test_total_correlation_of_gaussian_codes_has_its_closed_form(correlation):
    torch.manual_seed(0)
    covariance = torch.tensor([[0.7, correlation], [correlation, 0.7]])
    mean = MultivariateNormal(torch.zeros(2), covariance).sample((3000,))
    step = pass_with(mean, torch.full_like(mean, math.log(0.3)))
    loss, terms = objectives.tc(small()[0], step, Tuning(beta=4, pictures=60_000))
    exact = -0.5 * math.log(1 - correlation**2)
    assert terms["total_correlation"].mean().item() == pytest.approx(exact, abs=0.03)
    assert loss.item() == pytest.approx(1 + 3 * exact, abs=0.1)


@pytest.mark.parametrize("offset", [0.0, 1.0])
def test_mmd_of_two_gaussians_has_its_closed_form(offset):
    torch.manual_seed(0)
    step = pass_with(torch.full((2000, 4), offset), torch.zeros(2000, 4))
    loss, terms = objectives.mmd(small()[0], step, Tuning(beta=0.5, mmd_weight=10))
    # For kernel width h = 4: 2 (h / (h + 2))^(D/2) (1 - exp(-|offset|^2 / 2(h + 2))).
    exact = 2 * (4 / 6) ** 2 * (1 - math.exp(-4 * offset**2 / 12))
    assert terms["mmd"].item() == pytest.approx(exact, rel=0.08, abs=0.002)
    assert loss.item() == pytest.approx(0.5 + 10 * terms["mmd"].item())


@pytest.mark.parametrize("name", OBJECTIVES)
@pytest.mark.parametrize("prior", ["normal", "learned"])
def test_every_objective_has_finite_gradients_even_for_a_lone_picture(name, prior):
    model, x = small(1, prior=prior)
    OBJECTIVES[name](model, model(x), Tuning(beta=2, pictures=100))[0].backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters())


def test_cross_entropy_and_its_gradient_hold_at_extreme_logits():
    logits = torch.tensor([-1e4, -90, -3, 0, 0.5, 90, 1e4]).view(1, 1, 1, 7).requires_grad_()
    x = torch.linspace(1, 0, 7).view_as(logits).requires_grad_()
    ours = cross_entropy(logits, x).sum()
    theirs = torch.nn.functional.binary_cross_entropy_with_logits(logits, x, reduction="sum")
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(loss, (logits, x)) for loss in (ours, theirs)))


@torch.no_grad()
def test_learned_prior_is_a_density_that_its_samples_and_kl_follow():
    torch.manual_seed(0)
    prior = LearnedPrior(2)
    prior.last.weight.mul_(3)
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
    kl = Gaussian().kl(Posterior(posterior.mean, posterior.variance.log()), prior, z).sum(1).mean()
    assert kl.item() == pytest.approx(expected.item(), abs=0.03)


def test_no_factor_of_the_learned_prior_sees_its_own_or_a_later_latent():
    prior = LearnedPrior(6)
    jacobian = torch.autograd.functional.jacobian(
        lambda z: sum(prior.factors(z)).sum(0), torch.ones(6)
    )
    assert not jacobian.triu().any() and jacobian[5, :5].all()
