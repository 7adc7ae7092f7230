"""A whole variational autoencoder and its training, in plain torch: `python examples/minimal.py`.

It learns for a few seconds from the bundled digits, and then opens the lab on what it learned.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

import vae
from vae.data.datasets import load_dataset

PIXELS, HIDDEN, LATENTS = 28 * 28, 256, 16
EPOCHS, BATCH_SIZE, LEARNING_RATE = 10, 100, 2e-3


class VAE(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Linear(PIXELS, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 2 * LATENTS)
        )
        self.decoder = nn.Sequential(
            nn.Linear(LATENTS, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, PIXELS)
        )

    def encode(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The posterior q(z|x): for each picture, a Gaussian over the codes that could mean it."""
        # The logarithm of the variance may be any number, so the layer needs no activation.
        mean, log_var = self.encoder(x).chunk(2, dim=1)  # (N, LATENTS) each
        return mean, log_var

    def decode(self, z: Tensor) -> Tensor:
        """The likelihood p(x|z), as logits: their sigmoid is each pixel's brightness."""
        return self.decoder(z)  # (N, PIXELS)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        mean, log_var = self.encode(x)
        # The reparameterization trick. A random draw has no gradient, so we draw plain noise,
        # and then shift and scale it. The gradient passes through that arithmetic.
        z = mean + (log_var / 2).exp() * torch.randn_like(mean)
        return self.decode(z), mean, log_var


def negative_elbo(x: Tensor, logits: Tensor, mean: Tensor, log_var: Tensor) -> Tensor:
    """The loss, in nats for each picture. The ELBO is a lower bound on log p(x)."""
    # How far the decoded picture is from the real one.
    reconstruction = F.binary_cross_entropy_with_logits(logits, x, reduction="none").sum(1)
    # How far the posterior is from the prior, N(0, I). This is what makes random codes mean digits.
    kl = 0.5 * (mean**2 + log_var.exp() - 1 - log_var).sum(1)
    # Both are sums. Averaging only the first over pixels would let the KL win, and the codes would
    # say nothing: posterior collapse.
    return (reconstruction + kl).mean()


torch.manual_seed(0)
data = load_dataset("mnist-sample")
train, validation = (split.images.flatten(1) / 255 for split in (data.train, data.validation))

model = VAE()
optimizer = torch.optim.Adam(model.parameters(), LEARNING_RATE)

for epoch in range(1, EPOCHS + 1):
    for x in train[torch.randperm(len(train))].split(BATCH_SIZE):  # (BATCH_SIZE, PIXELS)
        logits, mean, log_var = model(x)  # the forward pass
        loss = negative_elbo(x, logits, mean, log_var)
        optimizer.zero_grad()
        loss.backward()  # the gradient of the loss, for every weight
        optimizer.step()  # moves each weight a little way downhill

    with torch.no_grad():  # on pictures that it did not train on
        print(f"Epoch {epoch}: negative ELBO {negative_elbo(validation, *model(validation)):.1f}")

vae.show(vae.wrap(model.encode, model.decode, "mnist-sample", name="minimal"))
