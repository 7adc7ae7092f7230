"""A model as people use it: the method of `models/model.py`, with checked input and a file."""

import copy
from os import PathLike
from pathlib import Path
from typing import Any, Self, get_args

import torch
from torch import Tensor

from vae.analysis import anomaly, classes
from vae.config import (
    FEWEST_DESCRIBED,
    MAX_SAMPLES,
    MAX_SEED,
    MAX_TEMPERATURE,
    OWN,
    RUN_MODEL,
    Architecture,
    Domain,
    Source,
)
from vae.data.splits import Split
from vae.devices import BATCH, seeded
from vae.errors import InputError, require_choice, require_range
from vae.models.geometry import path_between
from vae.models.latents import Posterior
from vae.models.mixture import FittedPrior, Mixture
from vae.models.model import VAE, Pass
from vae.models.networks import Networks, build_networks
from vae.models.priors import NormalPrior, Prior
from vae.pictures import prepare
from vae.pictures.arrays import Pictures
from vae.pictures.pixels import checked, checked_images
from vae.pictures.strokes import Strokes
from vae.storage import checkpoint, describe
from vae.storage.records import new_record

Label = str | int | Tensor | None  # a class, or a tensor with the index of one for each picture


class Model(VAE):
    """A `label` matters only to a conditional decoder. Without one, it is read from the picture."""

    name = "mine"  # in the app and in a notebook
    examples: Split | None = None  # real pictures for the map; never saved
    default_label: Label = None

    def __init__(
        self, architecture: Architecture, domain: Domain, networks: Networks | None = None
    ) -> None:
        super().__init__(architecture, domain, networks)
        self.record = new_record()

    def __repr__(self) -> str:
        """A summary. The layers are in `encoder` and `decoder`."""
        (channels, height, width), title = self.domain.shape, self.latent_kind.title
        count = sum(weight.numel() for weight in self.parameters())
        return (
            f"{title[0].upper()}{title[1:]} for {width}×{height} "
            f"{'grey' if channels == 1 else 'colour'} pictures, {count:,} parameters\n"
            + describe.about(self.architecture, self.record)
        )

    # Pictures and codes

    def prepare(self, picture: Pictures, clean: bool = True) -> Tensor:
        """A path, open file, PIL image or array, or a list of them, as (N, C, H, W) in [0, 1]."""
        return prepare.from_picture(picture, self.domain, clean).to(self.device)

    def prepare_strokes(self, strokes: Strokes) -> Tensor:
        """Pen strokes, each a list of (x, y) in any units with y down, as model input."""
        return prepare.from_strokes(strokes, self.domain).to(self.device)

    def forward(
        self,
        x: Tensor,
        label: Label = None,
        *,
        noise: Tensor | None = None,
        q: Posterior | None = None,
    ) -> Pass:
        """One pass with one draw. With `q` or in training, x is trusted, as checks take time."""
        x = x if q or self.training else self.checked_images(x)
        return super().forward(x, self.labels_for(x, label), noise=noise, q=q)

    def encode(self, x: Tensor) -> Posterior:
        """The mean and log variance (None for an autoencoder), (N, latents) each."""
        return Posterior.join(map(self.posterior, self.checked_images(x).split(BATCH)))

    def decode(self, z: Tensor, label: Label = None) -> Tensor:
        """Pixel means, (N, C, H, W) in [0, 1]."""
        z = checked(z, "Latent codes", (self.latents,), self.device)
        labels = self.labels_of(len(z), label)
        parts = (slice(start, start + BATCH) for start in range(0, len(z) or 1, BATCH))
        logits = (self.logits(z[part], None if labels is None else labels[part]) for part in parts)
        return torch.cat([part.sigmoid() for part in logits])

    def reconstruct(self, x: Tensor, label: Label = None) -> Tensor:
        """Decodes the posterior mean, so it is repeatable."""
        return self.decode(self.encode(x).mean, self.labels_for(x, label))

    def interpolate(
        self,
        x: Tensor,
        other: Tensor,
        steps: int = 10,
        spherical: bool = False,
        label: Label = None,
    ) -> Tensor:
        """The way from one image to another through latent space, (steps, C, H, W)."""
        require_range("steps", steps, 2, MAX_SAMPLES)
        start, end = self.encode(x).mean, self.encode(other).mean
        if len(start) != 1 or len(end) != 1:
            raise InputError("interpolate takes one image at each end, such as images[:1].")
        path = path_between(start[0], end[0], torch.linspace(0, 1, steps), spherical)
        return self.decode(path, self.labels_for(x, label))

    def unusual(self, x: Tensor) -> Tensor:
        """The percentage of held-out pictures that are more ordinary than each of these, (N,)."""
        return anomaly.percentile(self, anomaly.anomaly_scores(self, x))

    def checked_images(self, x: Tensor) -> Tensor:
        return checked_images(x, self.domain.shape, self.device)

    # Samples

    def sample(
        self, count: int, seed: int | None = None, label: Label = None, **options: Any
    ) -> Tensor:
        """New images, (count, C, H, W). The options are those of `sample_codes`."""
        z = self.sample_codes(count, seed, label=label, **options)
        return self.decode(z, self.sample_labels(count, label))

    def sample_codes(
        self,
        count: int,
        seed: int | None = None,
        temperature: float = 1.0,
        source: Source = "fitted",
        label: Label = None,
    ) -> Tensor:
        """Latent codes from the mixture fitted to the data's codes, the prior, or N(0, I)."""
        require_range("count", count, 1, MAX_SAMPLES)
        require_range("temperature", temperature, 0.0, MAX_TEMPERATURE)
        require_choice("source", source, get_args(Source))
        seed = int(torch.randint(MAX_SEED, ())) if seed is None else seed
        require_range("seed", seed, 0, MAX_SEED)
        generator, origin = torch.Generator().manual_seed(int(seed)), self.distribution(source)
        if label is None or self.decoder_classes:
            return origin.sample(count, generator, temperature).to(self.device)
        if not self.can_choose_class(source):
            raise InputError("Only the fitted mixture knows the classes; drop the source or label.")
        self.mixture.require_fitted()
        return self.mixture.sample(count, generator, temperature, self.class_index(label))

    def sample_labels(self, count: int, label: Label = None) -> Tensor | None:
        """What the decoder is told for each sample. Without a label, the classes take turns."""
        if self.decoder_classes and label is None and self.default_label is None:
            label = torch.arange(count) % len(self.decoder_classes)
        return self.labels_of(count, label)

    def distribution(self, source: Source) -> Prior | Mixture:
        is_mixture = isinstance(self.prior, FittedPrior) and self.mixture.fitted
        if source == "fitted" or (source == "prior" and is_mixture):
            return self.mixture
        return self.prior if source == "prior" else NormalPrior(self.latents)

    @property
    def sources(self) -> list[Source]:
        """The sources of samples that differ from each other, the model's own prior first."""
        names: list[Source] = ["prior", "fitted", "normal"]
        if not self.latent_kind.has_kl:  # nothing ties its codes to a prior
            names = ["normal", "fitted"]
        kinds = [type(self.distribution(name)) for name in names]
        return [names[kinds.index(kind)] for kind in dict.fromkeys(kinds)]

    def can_choose_class(self, source: Source) -> bool:
        return bool(self.decoder_classes) or self.distribution(source) is self.mixture

    # Classes

    @property
    def learned_classes(self) -> tuple[str, ...]:
        """Those of `domain.classes` that had enough training pictures to be known."""
        known = (name for i, name in enumerate(self.domain.classes) if i in self.mixture.label)
        return self.decoder_classes or tuple(known)

    def classify(self, x: Tensor) -> Tensor:
        """The probability of each of `domain.classes`, (N, classes)."""
        if not self.learned_classes:
            self.mixture.require_fitted()
            raise InputError("This model knows no classes: it had no labels, or too few pictures.")
        return classes.classify(self, self.checked_images(x)).probabilities

    def transfer(self, x: Tensor) -> Tensor:
        """Each picture's style as every class, (N, classes, C, H, W)."""
        if not self.decoder_classes:
            raise InputError("Only a model that was trained with --conditional can change a class.")
        mean, count = self.encode(x).mean, len(self.decoder_classes)
        images = self.decode(
            mean.repeat_interleave(count, 0), torch.arange(count).repeat(len(mean))
        )
        return images.unflatten(0, (len(mean), count))

    def given(self, label: Label) -> Self:
        """The same networks, with `label` in place of each one that is left out."""
        view = copy.copy(self)
        view.default_label = label
        return view

    def labels_for(self, x: Tensor, label: Label = None) -> Tensor | None:
        """What the decoder is told about these pictures."""
        if self.decoder_classes and label is None and self.default_label is None:
            return classes.read_labels(self, self.checked_images(x))
        return self.labels_of(len(x), label)

    def labels_of(self, count: int, label: Label) -> Tensor | None:
        """What the decoder is told about that many codes: (count,) indices, or nothing."""
        if not self.decoder_classes:
            return None
        label = self.default_label if label is None else label
        if label is None:
            raise InputError("A conditional model needs a class: model.decode(z, label=7).")
        labels = label if isinstance(label, Tensor) else torch.tensor(self.class_index(label))
        known = ((labels >= 0) & (labels < len(self.decoder_classes))).all()
        if labels.is_floating_point() or labels.numel() not in (1, count) or not known:
            raise InputError(f"The labels must be {count} indices into model.domain.classes.")
        return labels.flatten().to(self.device, torch.long).expand(count)

    def class_index(self, label: Label) -> int:
        """By name or, if no class has a number for its name, by position."""
        names = self.domain.classes
        name = str(label.tolist() if isinstance(label, Tensor) else label)
        if not any(other.isdecimal() for other in names):
            name = {str(i): other for i, other in enumerate(names)}.get(name, name)
        if name not in names:
            known = ", ".join(names) or "none, as it was trained without labels"
            raise InputError(f"This model has no class {label!r:.80}. Its classes: {known:.300}.")
        if name not in self.learned_classes:
            raise InputError(
                f"The class {name!r} had under {FEWEST_DESCRIBED} training pictures, too few to "
                "describe without giving them away."
            )
        return names.index(name)

    # Files

    @classmethod
    def load(cls, path: Path) -> Self:
        """On the CPU, ready for inference."""
        saved = checkpoint.read(path)
        with checkpoint.blaming(path):
            model = cls.from_checkpoint(saved).eval().requires_grad_(False)
        model.name = path.absolute().parent.name if path.name == RUN_MODEL else path.stem
        return model

    @classmethod
    def from_checkpoint(cls, saved: checkpoint.Checkpoint) -> Self:
        is_own = saved.architecture.network.startswith(OWN)
        if not is_own:
            require_backed(saved)
        with seeded(0):  # building draws weights, which must not move the caller's seed
            model = cls(saved.architecture, saved.domain)
        try:
            model.load_state_dict(saved.tensors)
        except RuntimeError as error:
            if not is_own:
                raise
            raise InputError(
                "The saved weights do not fit the network that you named. Has its code changed? "
                f"{' '.join(str(error).split()):.350}"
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


def require_backed(saved: checkpoint.Checkpoint) -> None:
    """A small file must not make us build a large network, so it is first built without memory."""
    with torch.device("meta"):
        parts = build_networks(saved.architecture, saved.domain.shape)
    claimed = sum(weight.numel() for part in parts for weight in part.parameters())
    if claimed > sum(tensor.numel() for tensor in saved.tensors.values()):
        raise ValueError("The header claims more weights than the file holds.")
