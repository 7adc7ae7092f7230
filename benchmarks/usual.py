"""The baseline: each classic recipe as tutorials write it, with DataLoader, transforms and Adam.

`python -m benchmarks.usual RECIPE DATA_DIR EPOCHS` prints its figures as JSON. It draws no
figures and saves no checkpoint, and shares no code with the package.
"""

import json
import sys
import time
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.data import DataLoader, random_split
from torchvision import datasets, transforms

BATCH = {"conv": 64, "dense": 128, "planar": 100, "autoencoder": 32}
SIZES = {"dense": [784, 512, 256, 64], "planar": [784, 500, 2]}
SIZES["autoencoder"] = [784, 128, 64, 36, 18, 9]


def with_relu(layers: list[nn.Module]) -> list[nn.Module]:
    return [module for layer in layers for module in (layer, nn.ReLU())]


class Usual(nn.Module):
    def __init__(self, recipe: str) -> None:
        super().__init__()
        self.variational = recipe != "autoencoder"
        if recipe == "conv":
            down = [(1, 8, 4, 2, 1), (8, 16, 4, 2, 1), (16, 32, 4, 2, 1), (32, 64, 4, 2, 0)]
            up = [(64, 64, 4, 1, 0), (64, 32, 4, 2, 1), (32, 16, 4, 2, 1), (16, 1, 4, 2, 1)]
            encoder = [*with_relu([nn.Conv2d(*a) for a in down]), nn.Flatten(), nn.Linear(64, 128)]
            decoder = [nn.Linear(16, 64), nn.Unflatten(1, (64, 1, 1))]
            decoder += with_relu([nn.ConvTranspose2d(*a) for a in up])
            hidden, latents = 128, 16
        else:
            sizes = SIZES[recipe]
            encoder = [nn.Flatten(), *with_relu([nn.Linear(*a) for a in pairwise(sizes[:-1])])]
            decoder = with_relu([nn.Linear(*a) for a in pairwise(sizes[::-1])])
            hidden, latents = sizes[-2:]
        self.encoder = nn.Sequential(*encoder)
        self.decoder = nn.Sequential(*decoder[:-1], nn.Sigmoid())
        self.mean, self.log_var = nn.Linear(hidden, latents), nn.Linear(hidden, latents)

    def forward(self, x: Tensor) -> Tensor:
        """The batch's loss."""
        hidden = self.encoder(x)
        mean = self.mean(hidden)
        if not self.variational:
            return F.mse_loss(self.decoder(mean).view_as(x), x)
        log_var = self.log_var(hidden)
        output = self.decoder(mean + torch.randn_like(mean) * (log_var / 2).exp()).view_as(x)
        kl = -0.5 * (1 + log_var - mean**2 - log_var.exp()).sum()
        return F.binary_cross_entropy(output, x, reduction="sum") + kl


def main(recipe: str, data_dir: str, epochs: int) -> None:
    torch.manual_seed(0)
    steps = [transforms.Resize((32, 32))] * (recipe == "conv") + [transforms.ToTensor()]
    whole, test = (datasets.MNIST(data_dir, t, transforms.Compose(steps)) for t in (True, False))
    train, validation = random_split(whole, [58_000, 2000])  # the same sizes as ours
    model = Usual(recipe)
    optimizer = torch.optim.Adam(model.parameters(), weight_decay=1e-8 * (not model.variational))

    @torch.no_grad()
    def measure(data: torch.utils.data.Dataset[Tensor], count: int) -> float:
        return sum(model(x).item() for x, _ in DataLoader(data, BATCH[recipe])) / count

    seconds = []
    for _ in range(epochs):
        started = time.perf_counter()
        for x, _ in DataLoader(train, BATCH[recipe], shuffle=True):
            optimizer.zero_grad()
            model(x).backward()
            optimizer.step()
        measure(validation, len(validation))
        seconds.append(time.perf_counter() - started)
    print(json.dumps({"epoch_seconds": seconds, "test_loss": measure(test, len(test))}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
