"""What a trained model remembers about its data: statistics only, never single codes."""

import torch
from torch import Tensor, nn

from vae.models.latents import is_active

FEATURES = 9  # that analysis/anomaly.py measures
MANY = 4096  # codes; the extremes of fewer would belong to a picture or two


class Summary(nn.Module):
    centre: Tensor  # (latents,) mean of the posterior means
    variance: Tensor  # (latents,) their variance
    bounds: Tensor  # (2, latents) that hold nearly all of them
    information: Tensor  # (latents,) nats; zero for a plain autoencoder
    feature_mean: Tensor  # (FEATURES,) mean of held-out pictures, for own data,
    feature_whitening: Tensor  # (FEATURES, FEATURES) and what makes deviations from it N(0, I)
    usual_scores: Tensor  # percentiles 0 to 100 of the anomaly scores of held-out pictures

    def __init__(self, latents: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(latents))
        self.register_buffer("variance", torch.ones(latents))
        self.register_buffer("bounds", torch.tensor([[-3.0], [3.0]]).repeat(1, latents))
        self.register_buffer("information", torch.zeros(latents))
        self.register_buffer("feature_mean", torch.zeros(FEATURES))
        self.register_buffer("feature_whitening", torch.zeros(FEATURES, FEATURES))
        self.register_buffer("usual_scores", torch.zeros(101))

    def fit(self, mean: Tensor, information: Tensor) -> None:
        self.centre, self.variance = mean.mean(0), mean.var(0, correction=0)
        self.bounds = self.centre + torch.tensor([[-3.0], [3.0]]) * self.variance.sqrt()
        if len(mean) >= MANY:
            self.bounds = mean[:MANY].quantile(torch.tensor([0.001, 0.999]), dim=0)
        self.information = information

    def active(self) -> Tensor:
        return is_active(self.variance)

    def ranking(self) -> Tensor:
        """Latent indices, the most informative first."""
        importance = self.information if self.information.any() else self.variance
        return importance.argsort(descending=True, stable=True)
