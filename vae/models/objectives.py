"""What training minimises. Each objective turns a pass into a loss and named terms.

Logs, charts and reports list the mean of each term, whatever it is called.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from vae.models.model import VAE, Pass


@dataclass(frozen=True)
class Tuning:
    beta: float = 1.0
    free_bits: float = 0.0  # nats for each latent
    mmd_weight: float = 1000.0
    pictures: int = 1  # in the data that the batch comes from
    x: Tensor | None = None  # the batch, for an objective with a reconstruction loss of its own


Terms = dict[str, Tensor]
Objective = Callable[[VAE, Pass, Tuning], tuple[Tensor, Terms]]


def elbo(model: VAE, step: Pass, tuning: Tuning) -> tuple[Tensor, Terms]:
    """The negative ELBO at beta 1; beta-VAE otherwise (Higgins et al., 2017).

    With free bits, a latent gains nothing by carrying less than that (Kingma et al., 2016).
    """
    kl = step.kl.mean()
    if tuning.free_bits:
        each = (
            model.latent_kind.kl(step.q, model.prior, step.z).flatten(0, -2).mean(0)
        )  # (latents,)
        kl = each.clamp(min=tuning.free_bits).sum()
    return step.reconstruction.mean() + tuning.beta * kl, pass_terms(model, step)


def iwae(model: VAE, step: Pass, tuning: Tuning) -> tuple[Tensor, Terms]:
    """A bound on -log p(x) that tightens with the number of draws (Burda et al., 2016)."""
    bound = importance_bound(log_weights(model, step, tuning.beta))
    return bound.mean(), pass_terms(model, step) | {"importance_bound": bound}


def dreg(model: VAE, step: Pass, tuning: Tuning) -> tuple[Tensor, Terms]:
    """iwae's bound, with the same gradient on average but less noise in it (Tucker et al., 2019).

    The encoder learns only through z, and from each draw by the square of its weight.
    """
    fixed = replace(step, **step.q.map(Tensor.detach)._asdict())
    log_w = log_weights(model, fixed)
    if step.z.requires_grad:
        share = log_w.detach().softmax(0).view(*step.z.shape[:-1], 1)
        step.z.register_hook(lambda gradient: gradient * share)  # the bound gives one factor
    bound = importance_bound(log_w)
    return bound.mean(), pass_terms(model, step) | {"importance_bound": bound}


def tc(model: VAE, step: Pass, tuning: Tuning) -> tuple[Tensor, Terms]:
    """beta-TCVAE: beta weighs only the part of the KL that ties latents together (Chen et al.)."""
    correlation = total_correlation(model, step, tuning.pictures)
    loss = (step.reconstruction + step.kl + (tuning.beta - 1) * correlation).mean()
    return loss, pass_terms(model, step) | {"total_correlation": correlation}


def mmd(model: VAE, step: Pass, tuning: Tuning) -> tuple[Tensor, Terms]:
    """InfoVAE: also asks that all codes together look like the prior (Zhao et al., 2019)."""
    distance = squared_mmd(step.z, model.prior.sample(len(step.z)).to(step.z))
    loss = (step.reconstruction + tuning.beta * step.kl).mean() + tuning.mmd_weight * distance
    return loss, pass_terms(model, step) | {"mmd": distance}


OBJECTIVES: dict[str, Objective] = {"elbo": elbo, "iwae": iwae, "dreg": dreg, "tc": tc, "mmd": mmd}


def pass_terms(model: VAE, step: Pass) -> Terms:
    terms = model.latent_kind.terms(step.reconstruction, step.kl)
    return {model.likelihood.term: step.reconstruction} | terms


def log_weights(model: VAE, step: Pass, beta: float = 1.0) -> Tensor:
    """log w = log p(x|z) + log p(z) - log q(z|x), as (draws, N). Its expectation is the ELBO."""
    code = model.latent_kind.log_prob(step.q, step.z).sum(-1) - model.prior.log_prob(step.z)
    return torch.atleast_2d(-step.reconstruction - beta * code)


def importance_bound(log_w: Tensor) -> Tensor:
    """-log mean(w) over the draws, (draws, N) to (N,)."""
    return math.log(len(log_w)) - log_w.logsumexp(0)


def total_correlation(model: VAE, step: Pass, pictures: int) -> Tensor:
    """log q(z) - sum_i log q(z_i) at each z, where q(z) is the mixture of all posteriors."""
    batch = len(step.z)
    # A z's own posterior is one of `pictures`. The others in the batch stand for the rest.
    own = 1 / max(pictures, batch)
    share = step.z.new_full((batch, batch), (1 - own) / max(batch - 1, 1))
    log_share = share.fill_diagonal_(own if batch > 1 else 1).log()
    log_q = model.latent_kind.log_prob(step.q, step.z[:, None])  # (z, posterior, latents)
    joint = (log_share + log_q.sum(2)).logsumexp(1)
    return joint - (log_share[..., None] + log_q).logsumexp(1).sum(1)


def squared_mmd(a: Tensor, b: Tensor) -> Tensor:
    """Maximum mean discrepancy of two samples (N, D), unbiased; kernel exp(-|u - v|^2 / 2D)."""

    def kernel(u: Tensor, v: Tensor) -> Tensor:
        distance = u.square().sum(1, keepdim=True) - 2 * u @ v.T + v.square().sum(1)
        return (-distance / (2 * u.shape[1])).exp()

    with torch.autocast(a.device.type, enabled=False):  # it is a small difference of large sums
        pairs = kernel(a, a) + kernel(b, b) - 2 * kernel(a, b)
    return (pairs.sum() - pairs.diagonal().sum()) / max(len(a) * (len(a) - 1), 1)
