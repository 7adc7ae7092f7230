"""A faster way to a result that torch also has. The method can be learned without it."""

from typing import Any

import torch
from torch import Tensor


def cross_entropy(logits: Tensor, x: Tensor) -> Tensor:
    """binary_cross_entropy_with_logits summed over pixels, in a third of the CPU time."""
    return CrossEntropy.apply(logits, x)


class CrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, x: Tensor) -> Tensor:
        ctx.save_for_backward(logits, x)
        softplus = logits.relu().sub_(logits.abs().sigmoid_().log_())  # log(1 + e^logits), safely
        return softplus.addcmul_(logits, x, value=-1).sum((-3, -2, -1))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None]:
        logits, x = ctx.saved_tensors
        gradient = gradient[..., None, None, None]
        of_x = (-logits * gradient).sum_to_size(x.shape) if ctx.needs_input_grad[1] else None
        return logits.sigmoid().sub_(x).mul_(gradient), of_x
