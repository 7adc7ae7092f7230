"""Small layers that the networks share."""

import torch.nn.functional as F
from torch import Tensor, nn


def round_up(side: int, multiple: int) -> int:
    return side + -side % multiple


def flatten(x: Tensor) -> Tensor:
    """(N, C, H, W) -> (N, H * W * C): no copy, since convolutions keep their channels last."""
    return x.movedim(1, -1).flatten(1)


class Block(nn.Module):
    """Two convolutions, added to their input."""

    def __init__(self, channels: int, activation: type[nn.Module]) -> None:
        super().__init__()
        first, second = (nn.Conv2d(channels, channels, 3, padding=1) for _ in range(2))
        nn.init.zeros_(second.weight)  # starts as the identity, so needs no normalisation
        self.branch = nn.Sequential(activation(), first, activation(), second)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.branch(x)


class UpToColours(nn.ConvTranspose2d):
    """A 4x4 transposed convolution of stride 2, for an output of very few channels.

    CPUs run those slowly, so it computes the same sums as one 2x2 convolution for each of the
    four positions in an output cell.
    """

    def __init__(self, channels: int, colours: int) -> None:
        super().__init__(channels, colours, 4, 2, 1)

    def forward(self, x: Tensor, output_size: list[int] | None = None) -> Tensor:
        assert self.bias is not None
        taps = self.weight.reshape(self.in_channels, -1, 2, 2, 2, 2).flip(2, 4)
        kernels = taps.permute(1, 3, 5, 0, 2, 4).flatten(0, 2)  # (4 * colours, channels, 2, 2)
        cells = F.conv2d(x, kernels, self.bias.repeat_interleave(4), padding=1)
        return F.pixel_shuffle(cells, 2)[..., 1:-1, 1:-1]


class DownToPoint(nn.Conv2d):
    """A 4x4 convolution of stride 2. On a 4x4 grid it is a matrix product, which is faster."""

    def __init__(self, channels_in: int, channels_out: int) -> None:
        super().__init__(channels_in, channels_out, 4, 2)

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[2:] != (4, 4):
            return super().forward(x)
        return F.linear(flatten(x), flatten(self.weight), self.bias)[..., None, None]


class UpFromPoint(nn.ConvTranspose2d):
    """A 4x4 transposed convolution. On a 1x1 grid it is a matrix product, which is faster."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, channels, 4)

    def forward(self, x: Tensor, output_size: list[int] | None = None) -> Tensor:
        if x.shape[2:] != (1, 1):
            return super().forward(x)
        assert self.bias is not None
        grid = (flatten(x) @ flatten(self.weight)).view(len(x), 4, 4, self.out_channels)
        return (grid + self.bias).movedim(-1, 1)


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
    def forward(self, x: Tensor) -> Tensor:
        return flatten(x)


class ToGrid(nn.Module):
    """Undoes FromGrid."""

    def __init__(self, height: int, width: int) -> None:
        super().__init__()
        self.grid = (height, width, -1)

    def forward(self, x: Tensor) -> Tensor:
        return x.unflatten(1, self.grid).movedim(-1, 1)
