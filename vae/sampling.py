"""Where the codes of new pictures come from."""

from typing import TYPE_CHECKING, get_args

import torch
from torch import Tensor

from vae.config import FEWEST_DESCRIBED, MAX_SAMPLES, MAX_SEED, MAX_TEMPERATURE, Source
from vae.errors import InputError, require_choice, require_range
from vae.models.priors import NormalPrior

if TYPE_CHECKING:
    from vae.interface import Model


def sample_codes(
    model: "Model",
    count: int,
    seed: int | None = None,
    temperature: float = 1.0,
    source: Source = "fitted",
    label: str | int | None = None,
) -> Tensor:
    """Latent codes from the mixture fitted to the data's codes, the prior, or N(0, I)."""
    require_range("count", count, 1, MAX_SAMPLES)
    require_range("temperature", temperature, 0.0, MAX_TEMPERATURE)
    require_choice("source", source, get_args(Source))
    seed = int(torch.randint(MAX_SEED, ())) if seed is None else seed
    require_range("seed", seed, 0, MAX_SEED)
    generator = torch.Generator().manual_seed(int(seed))
    if source == "fitted":
        model.mixture.require_fitted()
        index = None if label is None else class_index(model, label)
        return model.mixture.sample(count, generator, temperature, index)
    if label is not None:
        raise InputError("Only the fitted mixture knows the classes; drop the source or label.")
    prior = model.prior if source == "prior" else NormalPrior(model.latents)
    return prior.sample(count, generator, temperature).to(model.device)


def class_index(model: "Model", label: str | int) -> int:
    classes = model.domain.classes
    if str(label) not in classes:
        known = ", ".join(classes) or "none, as it was trained without labels"
        raise InputError(f"This model has no class {label!r}. Its classes: {known:.300}.")
    if str(label) not in model.learned_classes:
        raise InputError(
            f"The class {label!r} had under {FEWEST_DESCRIBED} training pictures, too few to "
            "describe without giving them away."
        )
    return classes.index(str(label))
