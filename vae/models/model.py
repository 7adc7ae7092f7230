"""The model: an encoder q(z|x), a decoder p(x|z) and a prior p(z)."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from vae.config import MAX_SAMPLES, MAX_SEED, MAX_TEMPERATURE, Architecture, Domain, Source
from vae.errors import InputError, require_range
from vae.models.geometry import path_between
from vae.models.mixture import Mixture
from vae.models.networks import NETWORKS
from vae.models.priors import PRIORS, NormalPrior
from vae.models.summary import Summary
from vae.pictures import prepare
from vae.pictures.reading import Picture
from vae.pictures.strokes import Strokes

BATCH = 256  # larger inputs go through in parts, which bounds memory


class VAE(nn.Module):
    offset: Tensor

    def __init__(self, architecture: Architecture, domain: Domain) -> None:
        super().__init__()
        self.architecture, self.domain = architecture, domain
        self.latents = architecture.latents
        outputs = self.latents * (2 if architecture.variational else 1)
        build = NETWORKS[architecture.network]
        self.encoder, self.decoder = build(architecture, domain.shape, outputs)
        self.prior = PRIORS[architecture.prior](self.latents)
        self.register_buffer("offset", torch.zeros(domain.shape))  # a constant added to the logits
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        # Filled in when training ends.
        self.mixture = Mixture(self.latents, len(domain.classes))
        self.summary = Summary(self.latents)
        self.record: dict[str, Any] = {}  # recipe, data set and metrics

    # The two passes, as training uses them.

    def posterior(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        output = self.encoder(x).float()
        if not self.architecture.variational:
            return output, None
        mean, log_var = output.chunk(2, dim=-1)
        return mean, log_var.clamp(-20, 10)  # keeps exp(log_var) finite and above zero

    def posteriors(self, batches: Iterable[Tensor]) -> tuple[Tensor, Tensor | None]:
        means, log_vars = zip(*map(self.posterior, batches), strict=True)
        return torch.cat(means), torch.cat(log_vars) if self.architecture.variational else None

    def logits(self, z: Tensor) -> Tensor:
        return self.decoder(z) + self.offset

    # The public interface, which checks its input.

    def prepare(self, picture: Picture, clean: bool = True) -> Tensor:
        """A path, an open file or a PIL image as model input, (1, C, H, W) in [0, 1]."""
        return prepare.from_picture(picture, self.domain, clean).to(self.offset.device)

    def prepare_strokes(self, strokes: Strokes) -> Tensor:
        """Pen strokes, each a list of (x, y) in any units with y down, as model input."""
        return prepare.from_strokes(strokes, self.domain).to(self.offset.device)

    def encode(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        """The posterior's mean and log variance (None for an autoencoder), (N, latents) each."""
        x = self.checked(x, "Images", self.domain.shape)
        if len(x) and (x.min() < -1e-3 or x.max() > 1.001):
            raise InputError("Pixels must be between 0 and 1. Divide bytes by 255.")
        return self.posteriors(x.split(BATCH))

    def decode(self, z: Tensor) -> Tensor:
        """Pixel means, (N, C, H, W) in [0, 1]."""
        z = self.checked(z, "Latent codes", (self.latents,))
        return torch.cat([self.logits(part).sigmoid() for part in z.split(BATCH)])

    def reconstruct(self, x: Tensor) -> Tensor:
        """Decodes the posterior mean, so it is repeatable."""
        return self.decode(self.encode(x)[0])

    def interpolate(
        self, x: Tensor, other: Tensor, steps: int = 10, spherical: bool = False
    ) -> Tensor:
        """The way from one image to another through latent space, (steps, C, H, W)."""
        require_range("steps", steps, 2, MAX_SAMPLES)
        start, end = self.encode(x)[0], self.encode(other)[0]
        if len(start) != 1 or len(end) != 1:
            raise InputError("interpolate takes one image at each end, such as images[:1].")
        return self.decode(path_between(start[0], end[0], torch.linspace(0, 1, steps), spherical))

    def sample(self, count: int, seed: int | None = None, **options: Any) -> Tensor:
        """New images, (count, C, H, W). The options are those of `sample_codes`."""
        return self.decode(self.sample_codes(count, seed, **options))

    def sample_codes(
        self,
        count: int,
        seed: int | None = None,
        temperature: float = 1.0,
        source: Source = "fitted",
        label: str | int | None = None,
    ) -> Tensor:
        """Latent codes from the mixture fitted to the data's codes, the prior, or N(0, I)."""
        require_range("count", count, 1, MAX_SAMPLES)
        require_range("temperature", temperature, 0.0, MAX_TEMPERATURE)
        seed = int(torch.randint(MAX_SEED, ())) if seed is None else seed
        require_range("seed", seed, 0, MAX_SEED)
        generator = torch.Generator().manual_seed(int(seed))
        if source == "fitted":
            index = None if label is None else self.class_index(label)
            return self.mixture.sample(count, generator, temperature, index)
        if source not in ("prior", "normal"):
            raise InputError(f"source must be 'fitted', 'prior' or 'normal', not {source!r}.")
        if label is not None:
            raise InputError("Only the fitted mixture knows the classes; drop the source or label.")
        prior = self.prior if source == "prior" else NormalPrior(self.latents)
        return temperature * prior.sample(count, generator)

    def class_index(self, label: str | int) -> int:
        if str(label) not in self.domain.classes:
            known = ", ".join(self.domain.classes) or "none, as it was trained without labels"
            raise InputError(f"This model has no class {label!r}. Its classes: {known}.")
        return self.domain.classes.index(str(label))

    def checked(self, values: Tensor, what: str, shape: tuple[int, ...]) -> Tensor:
        wanted = f"{what} must be a tensor of shape (N, {', '.join(map(str, shape))})"
        try:
            values = torch.as_tensor(values, dtype=torch.float32, device=self.offset.device)
        except (TypeError, ValueError, RuntimeError):
            raise InputError(f"{wanted}, not a {type(values).__name__}.") from None
        if values.shape[1:] != shape:
            raise InputError(f"{wanted}, not {tuple(values.shape)}.")
        if not values.isfinite().all():
            raise InputError(f"{what} must be finite, but hold NaN or infinity.")
        return values
