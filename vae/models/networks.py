"""Encoders (images to posterior parameters) and decoders (latent codes to pixel logits).

Any pair of modules will do. These are the ones that the presets use.
"""

import copy
from collections.abc import Callable
from itertools import pairwise

from torch import nn

from vae.config import Architecture, Shape, code_is_needed
from vae.models.latents import LATENT_KINDS
from vae.models.layers import Block, Crop, FromGrid, Pad, Stack, ToGrid, round_up

ACTIVATIONS = {"relu": nn.ReLU, "silu": nn.SiLU}
Networks = tuple[nn.Module, nn.Module]


def dense(spec: Architecture, shape: Shape, outputs: int) -> Networks:
    """A multilayer perceptron (MLP) with layers of the given widths, mirrored in the decoder."""

    def chain(*sizes: int) -> list[nn.Module]:
        layers: list[nn.Module] = []
        for size_in, size_out in pairwise(sizes):
            layers += [nn.Linear(size_in, size_out), ACTIVATIONS[spec.activation]()]
        return layers[:-1]

    pixels = shape[0] * shape[1] * shape[2]
    encoder = Stack(nn.Flatten(), *chain(pixels, *spec.widths, outputs))
    decoder = Stack(*chain(spec.latents, *reversed(spec.widths), pixels))
    return encoder, decoder


def conv(spec: Architecture, shape: Shape, outputs: int) -> Networks:
    """Four strided convolutions and a linear layer; transposed convolutions back."""
    colours, height, width = shape
    c1, c2, c3, c4, hidden = spec.widths
    activation = ACTIVATIONS[spec.activation]
    rows, columns = (max(32, round_up(side, 16)) for side in (height, width))
    # Grid sizes in the comments are for 32x32 pictures.
    encoder = Stack(
        Pad(rows - height, columns - width),
        *(nn.Conv2d(colours, c1, 4, 2, 1), activation()),  # 16x16
        *(nn.Conv2d(c1, c2, 4, 2, 1), activation()),  # 8x8
        *(nn.Conv2d(c2, c3, 4, 2, 1), activation()),  # 4x4
        *(nn.Conv2d(c3, c4, 4, 2), activation()),  # 1x1
        FromGrid(),
        nn.Linear(c4 * (rows // 16 - 1) * (columns // 16 - 1), hidden),
        nn.Linear(hidden, outputs),
    )
    grid = (rows // 8 - 3, columns // 8 - 3)
    decoder = Stack(
        nn.Linear(spec.latents, c4 * grid[0] * grid[1]),
        ToGrid(*grid),  # 1x1
        *(nn.ConvTranspose2d(c4, c4, 4), activation()),  # 4x4
        *(nn.ConvTranspose2d(c4, c3, 4, 2, 1), activation()),  # 8x8
        *(nn.ConvTranspose2d(c3, c2, 4, 2, 1), activation()),  # 16x16
        nn.ConvTranspose2d(c2, colours, 4, 2, 1),  # 32x32
        Crop(height, width),
    )
    return encoder, decoder


def residual(spec: Architecture, shape: Shape, outputs: int) -> Networks:
    """Residual blocks at a half and a quarter of the picture's size, where they are cheap."""
    colours, height, width = shape
    fine, coarse, hidden = spec.widths
    activation = ACTIVATIONS[spec.activation]
    rows, columns = round_up(height, 4), round_up(width, 4)
    features = coarse * (rows // 4) * (columns // 4)
    # Grid sizes in the comments are for 28x28 pictures.
    encoder = Stack(
        Pad(rows - height, columns - width),
        *(nn.Conv2d(colours, fine, 4, 2, 1), activation()),  # 14x14
        nn.Conv2d(fine, coarse, 4, 2, 1),  # 7x7
        *(Block(coarse, activation), activation()),
        FromGrid(),
        *(nn.Linear(features, hidden), activation()),
        nn.Linear(hidden, outputs),
    )
    decoder = Stack(
        *(nn.Linear(spec.latents, hidden), activation()),
        nn.Linear(hidden, features),
        ToGrid(rows // 4, columns // 4),  # 7x7
        *(Block(coarse, activation), Block(coarse, activation), activation()),
        nn.ConvTranspose2d(coarse, fine, 4, 2, 1),  # 14x14
        *(Block(fine, activation), activation()),
        nn.Conv2d(fine, 4 * colours, 3, padding=1),
        nn.PixelShuffle(2),  # 28x28
        Crop(height, width),
    )
    return encoder, decoder


def patches(spec: Architecture, shape: Shape, outputs: int) -> Networks:
    """Convolutions to a coarse grid, and dense layers between that and the latents."""
    (rows, columns), coarse = coarse_grid(shape), spec.widths[1]
    narrow = min(coarse, 16 * coarse // (rows * columns))  # more pixels make them no larger
    head = nn.Linear(narrow * rows * columns, outputs)
    down: list[nn.Module] = [FromGrid(), head]
    up: list[nn.Module] = [nn.Linear(spec.latents, head.in_features), ToGrid(rows, columns)]
    if narrow < coarse:
        down, up = [nn.Conv2d(coarse, narrow, 1), *down], [*up, nn.Conv2d(narrow, coarse, 1)]
    return around_patches(spec, shape, down, up)


def local(spec: Architecture, shape: Shape, outputs: int) -> Networks:
    """No dense layer: each latent belongs to one cell of the grid, so few pictures go far."""
    (rows, columns), coarse = coarse_grid(shape), spec.widths[1]
    depth = spec.latents // (rows * columns)
    head = nn.Conv2d(coarse, outputs // (rows * columns), 3, padding=1)
    up = [nn.Unflatten(1, (depth, rows, columns)), nn.Conv2d(depth, coarse, 3, padding=1)]
    return around_patches(spec, shape, [head, nn.Flatten()], up)


def coarse_grid(shape: Shape) -> tuple[int, int]:
    return round_up(shape[1], 8) // 8, round_up(shape[2], 8) // 8


def around_patches(
    spec: Architecture, shape: Shape, down: list[nn.Module], up: list[nn.Module]
) -> Networks:
    """Goes straight to patches of 4x4 pixels, so that a CPU can afford colour."""
    colours, height, width = shape
    fine, coarse = spec.widths
    activation = ACTIVATIONS[spec.activation]
    # Grid sizes in the comments are for 32x32 pictures.
    encoder = Stack(
        Pad(-height % 8, -width % 8),
        *(nn.Conv2d(colours, fine, 8, 4, 2), Block(fine, activation)),  # 8x8
        *(nn.Conv2d(fine, coarse, 4, 2, 1), Block(coarse, activation)),  # 4x4
        *down,
    )
    decoder = Stack(
        *(*up, Block(coarse, activation)),  # 4x4
        *(nn.ConvTranspose2d(coarse, fine, 4, 2, 1), Block(fine, activation)),  # 8x8
        *(nn.Conv2d(fine, 16 * colours, 3, padding=1), nn.PixelShuffle(4)),  # 32x32
        Crop(height, width),
    )
    return encoder, decoder


NETWORKS: dict[str, Callable[[Architecture, Shape, int], Networks]] = {
    "dense": dense,
    "conv": conv,
    "residual": residual,
    "patches": patches,
    "local": local,
}


def build_networks(spec: Architecture, shape: Shape, classes: int = 0) -> Networks:
    """The decoder takes that many one-hot `classes` after the code."""
    if spec.network not in NETWORKS:
        raise code_is_needed("network", spec.network)
    outputs = spec.latents * len(LATENT_KINDS[spec.latent_kind].outputs)
    widened = copy.copy(spec)  # `replace` would hold the sum to the limit on latents
    widened.latents += classes
    return NETWORKS[spec.network](widened, shape, outputs)
