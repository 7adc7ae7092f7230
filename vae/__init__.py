"""VAE Lab: see, touch and train a variational autoencoder. Start with `vae.load("mnist")`."""

from os import PathLike
from typing import TYPE_CHECKING, Any

from vae.errors import InputError, TrainingFailed

if TYPE_CHECKING:
    from vae.interface import Model

__all__ = ["InputError", "TrainingFailed", "load", "train"]

# Imports are inside the functions, so that `vae --help` need not wait for torch.


def load(model: str | PathLike[str]) -> "Model":
    """Opens a bundled model by name, a .safetensors file, or a run folder."""
    from vae.checkpoint import find
    from vae.interface import Model

    return Model.load(find(model))


def train(dataset: Any = None, **flags: Any) -> "Model":
    """Trains on a named set, a path, an array, a tensor or a torch Dataset.

    The keywords are the flags of `vae train`, and it writes the same run folder.
    """
    from vae.training import plan, trainer

    in_memory = not isinstance(dataset, str | PathLike | None)
    run, settings = plan.plan(dataset=plan.IN_MEMORY if in_memory else dataset, **flags)
    return trainer.train(run, settings, dataset if in_memory else None)
