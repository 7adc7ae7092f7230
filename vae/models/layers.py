"""Small layers that the networks share."""

import torch.nn.functional as F
from torch import Tensor, nn


def round_up(side: int, multiple: int) -> int:
    return side + -side % multiple


class Block(nn.Module):
    """Two convolutions, added to their input."""

    def __init__(self, channels: int, activation: type[nn.Module]) -> None:
        super().__init__()
        first, second = (nn.Conv2d(channels, channels, 3, padding=1) for _ in range(2))
        nn.init.zeros_(second.weight)  # starts as the identity, so needs no normalisation
        self.branch = nn.Sequential(activation(), first, activation(), second)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.branch(x)


class Upsample(nn.ConvTranspose2d):
    """A 4x4 transposed convolution of stride 2."""

    def __init__(self, channels_in: int, channels_out: int) -> None:
        super().__init__(channels_in, channels_out, 4, 2, 1)


class Pad(nn.Module):
    """Adds black below and to the right, so that any picture size halves evenly."""

    def __init__(self, rows: int, columns: int) -> None:
        super().__init__()
        self.margins = (0, columns, 0, rows)

    def forward(self, x: Tensor) -> Tensor:
        return F.pad(x, self.margins) if any(self.margins) else x


class Crop(nn.Module):
    """Undoes Pad."""

    def __init__(self, height: int, width: int) -> None:
        super().__init__()
        self.height, self.width = height, width

    def forward(self, x: Tensor) -> Tensor:
        return x[..., : self.height, : self.width]


class FromGrid(nn.Module):
    """Flattens with channels last, the order in which convolutions run fastest on a CPU."""

    def forward(self, x: Tensor) -> Tensor:
        return x.movedim(1, -1).flatten(1)  # (N, C, H, W) -> (N, H * W * C)


class ToGrid(nn.Module):
    """Undoes FromGrid."""

    def __init__(self, height: int, width: int) -> None:
        super().__init__()
        self.grid = (height, width, -1)

    def forward(self, x: Tensor) -> Tensor:
        return x.unflatten(1, self.grid).movedim(-1, 1)
