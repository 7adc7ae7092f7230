"""Checks for notebooks/homework.ipynb. Each says what is wrong, and never gives the answer."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import torch
from torch import Tensor, nn

from vae.config import Architecture
from vae.devices import seeded
from vae.errors import InputError
from vae.interop.parts import as_network
from vae.interop.trial import explained

DRAWS = 20_000
SHAPE = (1, 28, 28)

Formula = Callable[[Tensor, Tensor], Any]


class Wrong(Exception):
    pass


def check(test: Callable[[Any], None]) -> Callable[[Any], bool]:
    """Prints the outcome, and returns whether the work is right."""

    @wraps(test)
    def checked(work: Any) -> bool:
        try:
            with seeded(0), torch.enable_grad():
                test(work)
        except Exception as error:
            if isinstance(error.__cause__ or error, NotImplementedError):
                print("Not written yet: replace the line that raises NotImplementedError.")
            else:
                ours = isinstance(error, Wrong | InputError)
                print("Not yet.", error if ours else f"Your code failed: {explained(error)}")
            return False
        print("Correct.")
        return True

    return checked


def require(condition: Any, hint: str) -> None:
    if not condition:
        raise Wrong(hint)


def result(formula: Formula, mean: Tensor, log_var: Tensor) -> Tensor:
    value = formula(mean.clone(), log_var.clone())
    require(isinstance(value, Tensor), f"Return a tensor, not {type(value).__name__}.")
    return value  # type: ignore[no-any-return]


def depends(value: Tensor, on: Tensor) -> bool:
    if not value.requires_grad:
        return False
    [gradient] = torch.autograd.grad(value.sum(), on, retain_graph=True, allow_unused=True)
    return gradient is not None and bool(gradient.any())


@check
def check_reparameterise(reparameterise: Formula) -> None:
    mean = torch.tensor([1.0, -2.0, 3.0]).repeat(DRAWS, 1).requires_grad_()
    log_var = torch.tensor([-2.0, 0.5, 1.5]).repeat(DRAWS, 1).requires_grad_()
    z = result(reparameterise, mean, log_var)
    require(z.shape == mean.shape, f"z must be shaped like the mean, not {tuple(z.shape)}.")
    require(z.isfinite().all(), "z holds NaN. log_var is a logarithm, so it can be negative.")
    again = result(reparameterise, mean, log_var)
    require(not torch.equal(z, again), "z is the same every time. It needs fresh noise.")
    require(z.std(0).min() > 1e-3, "Every picture gets the same noise. Draw it for each one.")
    noise = ((z - z.mean(0)) / z.std(0)).detach()
    require(noise.abs().max() > 2.5, "The noise is uniform. rand is uniform; randn is normal.")
    shared = (noise[:, 0] * noise[:, 1]).mean().abs() > 0.1
    require(not shared, "The latents share their noise. Each needs its own.")
    require(
        torch.allclose(z.mean(0), mean[0], atol=0.15),
        "z is not centred on the mean. Scale the noise first, and add the mean after.",
    )
    slips = {
        "You scale the noise by the variance. The std is its square root.": log_var[0].exp(),
        "You scale the noise by log_var itself. Undo the logarithm first.": log_var[0].abs(),
        "The noise is not scaled: z ignores log_var.": torch.ones(3),
    }
    for hint, spread in slips.items():
        require(not torch.allclose(z.std(0), spread, rtol=0.05), hint)
    require(
        torch.allclose(z.std(0), (log_var[0] / 2).exp(), rtol=0.05),
        f"z has the wrong spread. At log_var -2 its std is 0.37, not {z[:, 0].std():.2f}.",
    )
    require(
        depends(z, mean) and depends(z, log_var),
        "z has the right distribution, but no gradient reaches the encoder. Sampling has none: "
        "draw noise that depends on nothing, then shift and scale it.",
    )


@check
def check_kl(kl: Formula) -> None:
    mean, log_var = torch.randn(5, 3, requires_grad=True), torch.randn(5, 3, requires_grad=True)
    value = result(kl, mean, log_var)
    require(value.shape != mean.shape, "That is a KL for each latent. Sum over the latents.")
    require(value.ndim, "That is one number for the batch. Give one a picture: sum over dim=1.")
    require(value.shape == (5,), f"For 5 pictures, give shape (5,), not {tuple(value.shape)}.")
    require(value.isfinite().all(), "It holds NaN. log_var is a logarithm already.")
    q = torch.distributions.Normal(mean, (log_var / 2).exp())
    right = torch.distributions.kl_divergence(q, torch.distributions.Normal(0, 1)).sum(1)
    slips = {
        "The sign is wrong: a KL is never negative.": -right,
        "It is twice too large. A factor of a half is missing.": 2 * right,
        "You average over the latents. Their KLs add up.": right / 3,
    }
    for hint, slip in slips.items():
        require(not torch.allclose(value, slip, atol=1e-3), hint)
    zero = torch.zeros(5, 3)
    require(
        result(kl, zero, zero).abs().max() < 1e-3,
        "At mean 0 and log_var 0, q is the prior, so the KL must be 0. Check the constant.",
    )
    require(
        torch.allclose(result(kl, mean, zero), mean.square().sum(1) / 2, atol=1e-3),
        "The mean's term is wrong. At log_var 0, a mean of 2 should cost 2 nats, and so should -2.",
    )
    require(
        torch.allclose(value, right, atol=1e-3),
        "The variance's terms are wrong. One holds the variance, and one its logarithm.",
    )
    require(depends(value, mean) and depends(value, log_var), "It has no gradient. Stay in torch.")


@check
def check_network(build: Callable[..., Any]) -> None:
    for latents in (2, 7):
        encoder, decoder = as_network(build)(Architecture("", (), latents), SHAPE, 2 * latents)
    mean, log_var = encoder(torch.rand(64, *SHAPE)).chunk(2, 1)
    require(mean.min() < 0, "The mean is never negative. Put no activation after the last layer.")
    require(log_var.min() < 0, "log_var is never negative. Put no activation after the last layer.")
    z = 3 * torch.randn(64, latents)
    raw = decoder.eval().raw(z)  # type: ignore[operator]
    require(
        raw.min() < 0 and decoder.scale is None,
        "The decoder must give logits, so put no activation after its last layer. The loss applies "
        "the sigmoid, and it must not be applied twice.",
    )
    for name, network, inputs in (
        ("encoder", encoder, torch.rand(64, *SHAPE)),
        ("decoder", decoder, z),
    ):
        require(
            not is_linear(network.eval(), inputs),
            f"The {name} is linear, however many layers it has. Put an activation between them.",
        )


def is_linear(network: nn.Module, x: Tensor) -> bool:
    return torch.allclose(network(x) + network(3 * x), 2 * network(2 * x), atol=1e-4)
