"""A model as people use it: the method of `models/model.py`, with checked input and a file."""

import copy
from os import PathLike
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from vae import checkpoint, report
from vae.analysis import anomaly
from vae.config import MAX_SAMPLES, OWN, RUN_MODEL, Architecture, Domain, code_is_needed
from vae.data.splits import Split
from vae.devices import BATCH, seeded
from vae.errors import InputError, require_range
from vae.models.geometry import path_between
from vae.models.likelihoods import LIKELIHOODS
from vae.models.mixture import FittedPrior, Mixture
from vae.models.model import VAE, Pass
from vae.models.networks import NETWORKS, Networks
from vae.models.posterior import Posterior
from vae.models.priors import PRIORS
from vae.models.summary import Summary
from vae.pictures import prepare
from vae.pictures.arrays import Pictures
from vae.pictures.strokes import Strokes
from vae.records import new_record
from vae.sampling import sample_codes


class Model(VAE):
    name = "mine"  # in the app and in a notebook
    examples: Split | None = None  # real pictures for the map; never saved

    def __init__(
        self,
        architecture: Architecture,
        domain: Domain,
        decoder_inputs: int = 0,
        networks: Networks | None = None,
    ) -> None:
        """The decoder takes that many `decoder_inputs` beside the code."""
        if not networks and architecture.network not in NETWORKS:
            raise code_is_needed("network", architecture.network)
        latents, variational = architecture.latents, architecture.variational
        outputs = 2 * latents if variational else latents
        built = copy.copy(architecture)
        built.latents += decoder_inputs
        mixture, prior = Mixture(len(domain.classes)), architecture.prior
        super().__init__(
            *(networks or NETWORKS[architecture.network](built, domain.shape, outputs)),
            LIKELIHOODS[architecture.likelihood](),
            FittedPrior(latents, mixture) if prior == "fitted" else PRIORS[prior](latents),
            domain.shape,
            variational,
        )
        self.architecture, self.domain, self.record = architecture, domain, new_record()
        self.mixture, self.summary = mixture, Summary(latents)  # fitted when training ends

    @staticmethod
    def build(architecture: Architecture, domain: Domain) -> "Model":
        from vae.conditional import Conditional  # here, since it extends this class

        return (Conditional if architecture.conditional else Model)(architecture, domain)

    @classmethod
    def load(cls, path: Path) -> "Model":
        """On the CPU, ready for inference."""
        saved = checkpoint.read(path)
        with checkpoint.blaming(path):
            model = cls.from_checkpoint(saved).eval().requires_grad_(False)
        model.name = path.absolute().parent.name if path.name == RUN_MODEL else path.stem
        return model

    @classmethod
    def from_checkpoint(cls, saved: checkpoint.Checkpoint) -> "Model":
        require_backed(saved)
        with seeded(0):  # building draws weights, which must not move the caller's seed
            model = cls.build(saved.architecture, saved.domain)
        try:
            model.load_state_dict(saved.tensors)
        except RuntimeError as error:
            if not saved.architecture.network.startswith(OWN):
                raise
            raise InputError(
                "The saved weights do not fit the network that you named. Has its code changed? "
                f"{' '.join(str(error).split()[6:]):.300}"
            ) from error
        model.record = saved.record
        return model

    def to_checkpoint(self) -> checkpoint.Checkpoint:
        return checkpoint.Checkpoint(self.architecture, self.domain, self.record, self.state_dict())

    def save(self, path: str | PathLike[str]) -> None:
        """Writes one file, which `vae.load` opens anywhere."""
        path = Path(path).expanduser()
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give a file name, such as mine.safetensors.")
        path.parent.mkdir(parents=True, exist_ok=True)
        checkpoint.write(path, self.to_checkpoint())

    def __repr__(self) -> str:
        """A summary. The layers are in `encoder` and `decoder`."""
        (channels, height, width), count = (
            self.domain.shape,
            sum(p.numel() for p in self.parameters()),
        )
        return (
            f"{'VAE' if self.variational else 'Autoencoder'} for {width}×{height} "
            f"{'grey' if channels == 1 else 'colour'} pictures, {count:,} parameters\n"
            + report.about(self.architecture, self.record)
        )

    @property
    def device(self) -> torch.device:
        return self.offset.device

    @property
    def learned_classes(self) -> tuple[str, ...]:
        """Those of `domain.classes` that had enough training pictures to be known."""
        return tuple(name for i, name in enumerate(self.domain.classes) if i in self.mixture.label)

    def forward(self, x: Tensor, noise: Tensor | None = None, q: Posterior | None = None) -> Pass:
        """One pass with one draw. With `q` or in training, x is trusted, as checks take time."""
        return super().forward(x if q or self.training else self.checked_images(x), noise, q)

    def prepare(self, picture: Pictures, clean: bool = True) -> Tensor:
        """A path, open file, PIL image or array, or a list of them, as (N, C, H, W) in [0, 1]."""
        return prepare.from_picture(picture, self.domain, clean).to(self.device)

    def prepare_strokes(self, strokes: Strokes) -> Tensor:
        """Pen strokes, each a list of (x, y) in any units with y down, as model input."""
        return prepare.from_strokes(strokes, self.domain).to(self.device)

    def encode(self, x: Tensor) -> Posterior:
        """The mean and log variance (None for an autoencoder), (N, latents) each."""
        return Posterior.join(map(self.posterior, self.checked_images(x).split(BATCH)))

    def decode(self, z: Tensor) -> Tensor:
        """Pixel means, (N, C, H, W) in [0, 1]."""
        z = self.checked(z, "Latent codes", (self.latents,))
        return torch.cat([self.logits(part).sigmoid() for part in z.split(BATCH)])

    def reconstruct(self, x: Tensor) -> Tensor:
        """Decodes the posterior mean, so it is repeatable."""
        return self.decode(self.encode(x).mean)

    def interpolate(
        self, x: Tensor, other: Tensor, steps: int = 10, spherical: bool = False
    ) -> Tensor:
        """The way from one image to another through latent space, (steps, C, H, W)."""
        require_range("steps", steps, 2, MAX_SAMPLES)
        start, end = self.encode(x).mean, self.encode(other).mean
        if len(start) != 1 or len(end) != 1:
            raise InputError("interpolate takes one image at each end, such as images[:1].")
        return self.decode(path_between(start[0], end[0], torch.linspace(0, 1, steps), spherical))

    def sample(self, count: int, seed: int | None = None, **options: Any) -> Tensor:
        """New images, (count, C, H, W). The options are those of `sample_codes`."""
        return self.decode(self.sample_codes(count, seed, **options))

    sample_codes = sample_codes

    def classify(self, x: Tensor) -> Tensor:
        """The chance of each of `domain.classes`, (N, classes)."""
        if not self.architecture.conditional:
            self.mixture.require_fitted()
        if not self.learned_classes:
            raise InputError("This model knows no classes: it had no labels, or too few pictures.")
        return anomaly.opinion(self, self.checked_images(x)).chances

    def class_chances(self, x: Tensor, mean: Tensor) -> Tensor:
        return self.mixture.log_joint(mean).softmax(1)

    def given(self, label: Any) -> Self:
        """For a conditional model, itself as that class. Any other has no use for one."""
        return self

    def read(self, x: Tensor) -> Self:
        """The same, as the class that each picture looks like."""
        return self

    def unusual(self, x: Tensor) -> Tensor:
        """The percentage of held-out pictures that are more ordinary than each of these, (N,)."""
        return anomaly.percentile(self, anomaly.anomaly_scores(self, x))

    def checked_images(self, x: Tensor) -> Tensor:
        x = self.checked(x, "Images", self.domain.shape)
        if len(x) and (x.min() < -1e-3 or x.max() > 1.001):
            raise InputError("Pixels must be between 0 and 1. Divide bytes by 255.")
        return x

    def checked(self, values: Tensor, what: str, shape: tuple[int, ...]) -> Tensor:
        wanted = f"{what} must be a tensor of shape (N, {', '.join(map(str, shape))})"
        try:
            values = torch.as_tensor(values, dtype=torch.float32, device=self.device)
        except (TypeError, ValueError, RuntimeError):
            raise InputError(f"{wanted}, not a {type(values).__name__}.") from None
        if values.shape[1:] != shape:
            raise InputError(f"{wanted}, not {tuple(values.shape)}.")
        if not values.isfinite().all():
            raise InputError(f"{what} must be finite, but hold NaN or infinity.")
        return values


def require_backed(saved: checkpoint.Checkpoint) -> None:
    """A small file must not make us build a large network, so it is first built without memory."""
    spec = saved.architecture
    if spec.network in NETWORKS and not spec.network.startswith(OWN):
        with torch.device("meta"):
            parts = NETWORKS[spec.network](spec, saved.domain.shape, spec.latents)
        claimed = sum(weight.numel() for part in parts for weight in part.parameters())
        if claimed > sum(tensor.numel() for tensor in saved.tensors.values()):
            raise ValueError("The header claims more weights than the file holds.")
