"""A flat map of latent space, and the way back from a place on it to a code."""

from dataclasses import dataclass

import torch
from torch import Tensor

from vae.models.latents import Posterior

NEIGHBOURS = 24
# With many latents, some plane parts any labels at all. So the examples whose labels choose the
# plane are never those on the map: what is seen there also holds for pictures it has not met.
FITTED, SHOWN = slice(0, None, 2), slice(1, None, 2)


@dataclass
class LatentMap:
    codes: Tensor  # (N, latents) of the examples on the map
    projection: Tensor  # (latents, 2); the identity for two latents
    points: Tensor  # (N, 2)
    bounds: Tensor  # (2, 2): lowest x and y, highest x and y
    labels: Tensor  # (N,)
    by_labels: bool  # whether labels chose the plane

    @classmethod
    def fit(cls, q: Posterior, labels: Tensor, by_labels: bool = True) -> "LatentMap":
        """Needs at least two latents."""
        by_labels = by_labels and labels_can_choose(q.mean.shape[1], labels)
        projection = best_plane(q, labels, by_labels)
        codes, labels = (part[SHOWN if by_labels else ...] for part in (q.mean, labels))
        points = codes @ projection
        low, high = points.quantile(torch.tensor([0.01, 0.99]), dim=0)
        # A square that always holds the prior, so codes that collapsed into a dot look like one.
        margin = 0.08 * (high - low)
        low, high = (low - margin).clamp(max=-3.3), (high + margin).clamp(min=3.3)
        middle, half = (low + high) / 2, (high - low).max() / 2
        return cls(
            codes,
            projection,
            points,
            torch.stack([middle - half, middle + half]),
            labels,
            by_labels,
        )

    @property
    def exact(self) -> bool:
        return self.codes.shape[1] == 2

    def in_words(self) -> str:
        return "" if self.exact else plane_in_words(self.codes.shape[1], self.by_labels)

    def codes_at(self, places: Tensor) -> Tensor:
        """(M, 2) -> (M, latents). What the map leaves out is taken from the examples nearby."""
        if self.exact:
            return places
        distance = torch.cdist(places, self.points)
        distance, nearest = distance.topk(min(NEIGHBOURS, len(self.points)), largest=False)
        # The weight reaches zero at the farthest neighbour, so the code changes without jumps.
        weight = (1 - distance / (distance[:, -1:] + 1e-9)) ** 3 + 1e-9
        codes = (weight[:, None] @ self.codes[nearest])[:, 0] / weight.sum(1, keepdim=True)
        return codes + (places - codes @ self.projection) @ self.projection.T

    def grid(self, side: int = 20) -> Tensor:
        """Codes for the cells of a grid over the map, row by row from the top left."""
        middles = (torch.arange(side) + 0.5) / side
        fractions = torch.cartesian_prod(middles.flip(0), middles).flip(1)
        return self.codes_at(torch.lerp(self.bounds[0], self.bounds[1], fractions))

    def ellipse(self, mean: Tensor, std: Tensor) -> Tensor:
        """The outline of one posterior on the map at two standard deviations, (48, 2)."""
        covariance = self.projection.T @ (std.square()[:, None] * self.projection)
        variances, axes = torch.linalg.eigh(covariance)
        angles = torch.linspace(0, 2 * torch.pi, 48)
        circle = torch.stack([angles.cos(), angles.sin()], 1)
        return mean @ self.projection + (2 * circle * variances.clamp(min=0).sqrt()) @ axes.T


def square(reach: float) -> Tensor:
    """The bounds of a map that has the origin in its middle."""
    return torch.tensor([[-reach, -reach], [reach, reach]])


def labels_can_choose(latents: int, labels: Tensor) -> bool:
    return latents > 2 and len(labels[FITTED].unique()) > 2


def plane_in_words(latents: int, by_labels: bool) -> str:
    if by_labels:
        return (
            f"This is a flat view of {latents} latents, angled to part the classes. The labels of "
            "other examples chose that angle."
        )
    return f"This is a flat view of {latents} latents, from where they vary most. It uses no label."


def best_plane(q: Posterior, labels: Tensor, by_labels: bool) -> Tensor:
    """Orthonormal axes, (latents, 2), that part the classes best (Fisher), or the widest two."""
    if q.mean.shape[1] <= 2:
        return torch.eye(q.mean.shape[1], 2)
    if by_labels:
        unseen = ~torch.isin(q.mean[FITTED].sum(1), q.mean[SHOWN].sum(1))  # no copies of those
        unseen |= ~unseen.any()
        q, labels = q.map(lambda part: part[FITTED][unseen]), labels[FITTED][unseen]
    codes = (q.mean - q.mean.mean(0)).double()
    scatter = codes.T @ codes
    if not by_labels:
        return torch.linalg.eigh(scatter).eigenvectors[:, [-1, -2]].float()
    within = within_class(codes, labels)
    # Posterior noise counts as variance within a class, which keeps idle latents off the map.
    noise = q.std.square().sum(0)
    ridge = (noise + 0.01 * scatter.diagonal().mean() + 1e-9).diag()
    whiten = torch.linalg.inv(torch.linalg.cholesky(within.T @ within + ridge))
    between = whiten @ (scatter - within.T @ within) @ whiten.T
    axes = whiten.T @ torch.linalg.eigh(between).eigenvectors[:, [-1, -2]]
    return torch.linalg.qr(axes).Q.float()


def within_class(values: Tensor, labels: Tensor) -> Tensor:
    """Each row less the mean of its class."""
    member = (labels[:, None] == labels.unique()).to(values)
    return values - member @ (member.T @ values / member.sum(0)[:, None])
