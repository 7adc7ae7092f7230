"""Fused Adam, and Muon for the hidden weight matrices of recipes that ask for it.

Tests hold both to torch's own classes. Those import torch's compiler, which takes a second, and
its Muon uses bfloat16 even on a CPU that has to emulate it, which takes thirty times as long.
"""

import torch
from torch import Tensor
from torch.optim.adam import adam

from vae.devices import has_bfloat16
from vae.models.model import VAE
from vae.training.recipe import Recipe

MOMENTUM = 0.95


def hidden_matrices(model: VAE) -> list[Tensor]:
    """Muon suits wide hidden layers, not the thin ones at a network's two ends."""
    encoder, decoder = (
        [w for w in network.parameters() if w.ndim > 1]
        for network in (model.encoder, model.decoder)
    )
    wide = [w for w in encoder[:-1] + decoder if min(as_matrix(w).shape) >= 32]
    return [w for w in dict.fromkeys(wide) if w.requires_grad]


def as_matrix(weight: Tensor) -> Tensor:
    return weight.movedim(1, -1).flatten(1)  # no copy, if a convolution has its channels last


class Optimizer:
    """Keeps all its state in `self.state`, so resuming is a copy into those tensors."""

    def __init__(self, model: VAE, recipe: Recipe) -> None:
        self.recipe, self.rate = recipe, recipe.learning_rate
        self.matrices = hidden_matrices(model) if recipe.optimizer == "muon" else []
        taken = set(self.matrices)
        self.others = [p for p in model.parameters() if p.requires_grad and p not in taken]
        self.state: dict[str, list[Tensor]] = {
            "first_moment": [torch.zeros_like(p) for p in self.others],
            "second_moment": [torch.zeros_like(p) for p in self.others],
            "steps": [p.new_zeros(()) for p in self.others],
            "momentum": [torch.zeros_like(as_matrix(m)) for m in self.matrices],
        }

    def tensors(self) -> dict[str, Tensor]:
        return {f"{kind}.{i}": t for kind, group in self.state.items() for i, t in enumerate(group)}

    def zero_grad(self) -> None:
        for weight in (*self.others, *self.matrices):
            weight.grad = None

    @torch.no_grad()
    def step(self) -> None:
        self.adam(self.rate)
        for weight, momentum in zip(self.matrices, self.state["momentum"], strict=True):
            if weight.grad is not None:
                self.muon(weight, as_matrix(weight.grad), momentum, self.rate)

    def adam(self, rate: float) -> None:
        used = {i: p.grad for i, p in enumerate(self.others) if p.grad is not None}
        first, second, steps = (
            [self.state[kind][i] for i in used]
            for kind in ("first_moment", "second_moment", "steps")
        )
        adam(
            [self.others[i] for i in used],
            list(used.values()),
            first,
            second,
            [],
            steps,
            lr=rate,
            beta1=0.9,
            beta2=0.999 if self.recipe.schedule == "constant" else 0.99,
            eps=1e-8,
            weight_decay=self.recipe.weight_decay,
            decoupled_weight_decay=self.recipe.optimizer == "muon",
            fused=True,
            amsgrad=False,
            maximize=False,
        )

    def muon(self, weight: Tensor, gradient: Tensor, momentum: Tensor, rate: float) -> None:
        """A step of equal length in every direction (Jordan et al., 2024), as large as Adam's."""
        momentum.lerp_(gradient, 1 - MOMENTUM)
        update = orthogonalised(gradient.lerp(momentum, MOMENTUM))
        target = weight.mul_(1 - rate * self.recipe.weight_decay).movedim(1, -1)
        target.add_(update.reshape(target.shape), alpha=-rate * 0.2 * max(update.shape) ** 0.5)


def orthogonalised(matrix: Tensor) -> Tensor:
    """Brings every singular value near 1, by five steps of a Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    x = matrix.bfloat16() if has_bfloat16(matrix.device) else matrix
    x = x / x.norm().clamp(min=1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
