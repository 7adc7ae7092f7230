"""VAE Lab: see, touch and train a variational autoencoder. Start with `vae.load("mnist")`."""

from os import PathLike
from typing import TYPE_CHECKING

from vae.errors import InputError

if TYPE_CHECKING:
    from vae.models.model import VAE

__all__ = ["InputError", "load"]


def load(model: str | PathLike[str]) -> "VAE":
    """Opens a bundled model by name, a .safetensors file, or a run folder."""
    from vae import checkpoint  # here, so that `vae --help` need not wait for torch

    return checkpoint.load(checkpoint.find(model))
