"""The four classic recipes as tutorials write them, and a loop that can make the usual mistakes."""

import torch
import torch.nn.functional as F
from torch import nn


class Dense(nn.Module):
    """Flat input, and a sigmoid at the end."""

    def __init__(self):
        super().__init__()
        self.fc1, self.fc2 = nn.Linear(784, 512), nn.Linear(512, 256)
        self.fc31, self.fc32 = nn.Linear(256, 64), nn.Linear(256, 64)
        self.fc4, self.fc5, self.fc6 = nn.Linear(64, 256), nn.Linear(256, 512), nn.Linear(512, 784)

    def encode(self, x):
        h = F.relu(self.fc2(F.relu(self.fc1(x))))
        return self.fc31(h), self.fc32(h)

    def decode(self, z):
        return torch.sigmoid(self.fc6(F.relu(self.fc5(F.relu(self.fc4(z))))))


class Planar(nn.Module):
    """Two latents, its own view, and logits at the end."""

    def __init__(self, latents=2, hidden=500):
        super().__init__()
        self.hidden = nn.Linear(784, hidden)
        self.mu, self.logvar = nn.Linear(hidden, latents), nn.Linear(hidden, latents)
        self.decode = nn.Sequential(nn.Linear(latents, hidden), nn.ReLU(), nn.Linear(hidden, 784))

    def encode(self, x):
        h = F.relu(self.hidden(x.view(-1, 784)))
        return self.mu(h), self.logvar(h)


class Conv(nn.Module):
    """For 32x32 pictures."""

    def __init__(self):
        super().__init__()
        sizes = [(1, 8, 4, 2, 1), (8, 16, 4, 2, 1), (16, 32, 4, 2, 1), (32, 64, 4, 2, 0)]
        self.down = nn.ModuleList(nn.Conv2d(*size) for size in sizes)
        sizes = [(64, 64, 4, 1, 0), (64, 32, 4, 2, 1), (32, 16, 4, 2, 1), (16, 1, 4, 2, 1)]
        self.up = nn.ModuleList(nn.ConvTranspose2d(*size) for size in sizes)
        self.fc1, self.fc2 = nn.Linear(64, 128), nn.Linear(16, 64)
        self.fc_mu, self.fc_log_var = nn.Linear(128, 16), nn.Linear(128, 16)

    def encode(self, x):
        for layer in self.down:
            x = F.relu(layer(x))
        hidden = self.fc1(F.adaptive_avg_pool2d(x, 1).reshape(x.shape[0], -1))
        return self.fc_mu(hidden), self.fc_log_var(hidden)

    def decode(self, z):
        x = self.fc2(z).view(-1, 64, 1, 1)
        for layer in self.up[:-1]:
            x = F.relu(layer(x))
        return torch.sigmoid(self.up[-1](x))


class Autoencoder(nn.Module):
    def __init__(self):
        super().__init__()

        def chain(*sizes):
            pairs = zip(sizes, sizes[1:], strict=False)  # noqa: RUF007
            return [part for pair in pairs for part in (nn.Linear(*pair), nn.ReLU())][:-1]

        self.encode = nn.Sequential(*chain(784, 128, 64, 36, 18, 9))
        self.decode = nn.Sequential(*chain(9, 18, 36, 64, 128, 784), nn.Sigmoid())


def draw(mu, logvar):
    return mu + (logvar / 2).exp() * torch.randn_like(mu)


def with_logits(output, x):
    return F.binary_cross_entropy_with_logits(output, x, reduction="sum")


def cross_entropy(output, x):
    return F.binary_cross_entropy(output, x, reduction="sum")


def squared_error(output, x):
    return F.mse_loss(output, x, reduction="sum")


def fit(net, x, cost, steps=300, beta=1.0, draw=draw, rate=3e-3, encode=None):
    optimizer = torch.optim.Adam(net.parameters(), rate, fused=True)
    for _ in range(steps):
        batch = x[torch.randint(len(x), (64,))]
        code, kl = (encode or net.encode)(batch), 0
        if isinstance(code, tuple):
            mu, logvar = code
            code, kl = draw(mu, logvar), -0.5 * (1 + logvar - mu**2 - logvar.exp()).sum()
        optimizer.zero_grad()
        (cost(net.decode(code).view_as(batch), batch) + beta * kl).backward()
        optimizer.step()
    return net
