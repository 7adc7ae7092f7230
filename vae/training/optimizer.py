"""Fused Adam, and Muon for the hidden weight matrices of recipes that ask for it."""

import torch
from torch import Tensor
from torch.optim.adam import adam

from vae.models.model import VAE
from vae.training.presets import Recipe


def hidden_matrices(model: VAE) -> list[Tensor]:
    """Muon suits wide hidden layers, not the thin ones at a network's two ends."""
    weights = [*model.encoder[:-1].parameters(), *model.decoder.parameters()]
    return [w for w in weights if w.ndim > 1 and min(len(w), w[0].numel()) >= 32]


def as_matrix(weight: Tensor) -> Tensor:
    """A 2-D view of a linear or channels-last convolution weight."""
    return weight.movedim(1, -1).view(len(weight), -1)


class Optimizer:
    """Keeps all its state in `self.state`, so resuming is a copy into those tensors.

    It calls Adam's functional form: the class imports torch's compiler, which takes a second.
    """

    def __init__(self, model: VAE, recipe: Recipe) -> None:
        self.recipe = recipe
        self.matrices = hidden_matrices(model) if recipe.optimizer == "muon" else []
        self.others: list[Tensor] = [
            p for p in model.parameters() if all(p is not m for m in self.matrices)
        ]
        self.state: dict[str, list[Tensor]] = {
            "first_moment": [torch.zeros_like(p) for p in self.others],
            "second_moment": [torch.zeros_like(p) for p in self.others],
            "steps": [p.new_zeros(()) for p in self.others],
            "momentum": [torch.zeros_like(as_matrix(m)) for m in self.matrices],
        }
        self.views = [as_matrix(m.detach()) for m in self.matrices]
        if self.views:
            self.muon = torch.optim.Muon(
                self.views, weight_decay=recipe.weight_decay, adjust_lr_fn="match_rms_adamw"
            )
            for view, momentum in zip(self.views, self.state["momentum"], strict=True):
                self.muon.state[view]["momentum_buffer"] = momentum

    def tensors(self) -> dict[str, Tensor]:
        return {f"{kind}.{i}": t for kind, group in self.state.items() for i, t in enumerate(group)}

    def step(self, loss: Tensor, rate: float) -> None:
        loss.backward()
        with torch.no_grad():
            adam(
                self.others,
                [gradient(p) for p in self.others],
                self.state["first_moment"],
                self.state["second_moment"],
                [],
                self.state["steps"],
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
        if self.views:
            for view, matrix in zip(self.views, self.matrices, strict=True):
                view.grad = as_matrix(gradient(matrix))
            self.muon.param_groups[0]["lr"] = rate
            self.muon.step()


def gradient(parameter: Tensor) -> Tensor:
    """Takes the gradient away, which leaves the parameter ready for the next step."""
    taken, parameter.grad = parameter.grad, None
    assert taken is not None
    return taken
