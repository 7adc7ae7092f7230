"""Someone's encoder and decoder, made to speak as `models/model.py` expects.

Each holds the conventions that `trial.py` worked out, or that the user stated.
"""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

from vae.config import Shape
from vae.interop.outputs import FixedNoise, tensors_in

Scale = tuple[Any, Any]  # what black and white are to the network: numbers, or one a channel
UNIT: Scale = (0.0, 1.0)

TO_LOG_VAR: dict[str, Callable[[Tensor], Tensor]] = {
    "log_var": lambda spread: spread,
    "log_std": lambda spread: 2 * spread,
    "std": lambda spread: spread.square().clamp(min=1e-12).log(),
    "variance": lambda spread: spread.clamp(min=1e-12).log(),
}
HALVES, DRAWN = "<halves>", "<drawn>"  # a spread that follows the mean, or hides in the draw


class Adapter(nn.Module):
    call: Callable[[Tensor], Any]
    home: nn.Module  # whose weights say where inputs must go

    def __init__(self, call: Callable[[Tensor], Any], networks: Iterable[nn.Module]) -> None:
        """`networks` are the modules that `call` uses, which train and are saved with this one."""
        super().__init__()
        self.networks = nn.ModuleList(networks)
        vars(self)["call"] = call  # not a submodule, or it would be saved twice
        owner = getattr(call, "__self__", call)
        vars(self)["home"] = owner if isinstance(owner, nn.Module) else self.networks

    def run(self, values: Tensor) -> dict[str, Tensor]:
        """On the network's device and in its precision, and then back."""
        if (count := values.shape[0]) < 2:  # breaks BatchNorm, and code that squeezes or reshapes
            row = values if count else values.new_zeros(1, *values.shape[1:])
            return {name: part[:count] for name, part in self.run(torch.cat([row, row])).items()}
        weight = next((w for w in self.home.parameters() if w.is_floating_point()), values)
        found = tensors_in(self.call(values.to(weight).contiguous()))
        return {name: tensor.to(values) for name, tensor in found.items() if tensor.ndim}


class Encoder(Adapter):
    """Pixels in [0, 1] to means and log variances, side by side."""

    takes: tuple[int, ...]  # the shape of one picture, to the network
    scale: Scale = UNIT
    mean_at: str  # among its outputs
    spread_at: str | None = None  # None for a plain autoencoder
    spread: str = "log_var"

    def outputs(self, x: Tensor) -> dict[str, Tensor]:
        if self.scale is not UNIT:
            black, white = ends(self.scale, x)
            x = black + (white - black) * x
        return self.run(x.reshape(-1, *self.takes))

    def mean_and_spread(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        if self.spread_at == DRAWN:
            mean, further = (self.with_noise(x, noise)[self.mean_at] for noise in (0, 1))
            return mean, further - mean
        found = self.outputs(x)
        if self.spread_at == HALVES:
            mean, spread = found[self.mean_at].chunk(2, 1)
            return mean, spread
        return found[self.mean_at], None if self.spread_at is None else found[self.spread_at]

    @property
    def latent_kind(self) -> str:
        return "exact" if self.spread_at is None else "gaussian"

    def with_noise(self, x: Tensor, noise: float) -> dict[str, Tensor]:
        with FixedNoise(noise):
            return self.outputs(x)

    def forward(self, x: Tensor) -> Tensor:
        mean, spread = self.mean_and_spread(x)
        parts = [mean] if spread is None else [mean, TO_LOG_VAR[self.spread](spread)]
        return torch.cat([part[:, None].flatten(1) for part in parts], 1)


class Decoder(Adapter):
    """Codes to the logits of a picture."""

    takes: tuple[int, ...]  # the shape of one code, to the network
    shape: Shape
    picture_at: str  # among its outputs
    scale: Scale | None = None  # None if it gives logits

    def raw(self, z: Tensor) -> Tensor:
        return self.run(z.reshape(-1, *self.takes))[self.picture_at].reshape(-1, *self.shape)

    def forward(self, z: Tensor) -> Tensor:
        return as_logits(self.raw(z), self.scale)

    @torch.no_grad()
    def start_at(self, logits: Tensor) -> None:
        """Makes an untrained last dense layer paint this picture, which speeds up early training.

        Our decoders get an offset instead. Theirs must still work when taken out of the model.
        """
        layers = [m for m in self.home.modules() if isinstance(m, nn.Linear)]
        for last in [m for m in layers if m.out_features == logits.numel()][-1:]:
            learns = last.bias is not None and last.bias.requires_grad
            if learns and last.bias.abs().max() <= last.in_features**-0.5:  # as torch starts it
                last.bias.copy_(logits.flatten() / (1 if self.scale in (None, UNIT) else 2))


def as_logits(output: Tensor, scale: Scale | None) -> Tensor:
    if scale is None:
        return output
    black, white = ends(scale, output)
    pixels = ((output - black) / (white - black)).clamp(1e-7, 1 - 1e-7)
    return pixels.log() - (1 - pixels).log()


def ends(scale: Scale, like: Tensor) -> tuple[Tensor, Tensor]:
    black, white = (like.new_tensor(end).reshape(-1, 1, 1) for end in scale)
    return black, white
