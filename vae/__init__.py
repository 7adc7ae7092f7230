"""VAE Lab: see, touch and train a variational autoencoder. Start with `vae.load("mnist")`."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vae.errors import InputError, TrainingFailed

if TYPE_CHECKING:
    from vae.interface import Model

__all__ = ["InputError", "TrainingFailed", "export", "load", "show", "train", "wrap"]

# Imports are inside the functions, so that `vae --help` need not wait for torch.


def load(model: str | PathLike[str], network: Callable[..., Any] | str | None = None) -> "Model":
    """Opens a bundled model by name, a .safetensors file, or a run folder.

    One that was trained with your own `network` needs it again: a file never makes code run.
    """
    from vae.interface import Model
    from vae.interop import naming
    from vae.storage.checkpoint import find

    with naming.supplied({"network": network}):
        return Model.load(find(model))


def train(dataset: Any = None, **flags: Any) -> "Model":
    """Trains on a named set, a path, an array, a tensor or a torch Dataset.

    The keywords are the flags of `vae train`, and it writes the same run folder. Your own code
    goes in as `network=build(shape, latents)` and `objective=loss(step, x)`.
    """
    from vae.interop import naming
    from vae.training import settings, sweep, trainer

    in_memory = None if isinstance(dataset, str | PathLike) else dataset
    with naming.supplied(flags) as names:
        source = dataset if in_memory is None else settings.IN_MEMORY
        run, runs = sweep.plan_runs(dataset=source, **flags | names)
        if run not in runs:
            run.release()
            raise InputError("vae.train makes one model. For a sweep, call it in a loop.")
        return trainer.train(run, runs[run], in_memory)


def wrap(
    encode: Callable[..., Any], decode: Callable[..., Any], data: Any, **conventions: Any
) -> "Model":
    """Your trained VAE or autoencoder as a model like ours. It works on a copy of your networks.

    `data` is what `train` takes, or a DataLoader. Trial passes work out the rest, apart from:

    spread: "log_var" (the default), "log_std", "std" or "variance": what comes with the mean.
    inputs: the network's black and white, (0, 1) by default; or normalize=(mean, std).

    These override what is worked out: outputs ("logits", "probabilities" or "inputs"), size and
    likelihood. `name` is what the app calls the model, and `data_dir` is where MNIST is kept.
    """
    from vae.interop import wrapping

    return wrapping.wrap(encode, decode, data, **conventions)


def show(*things: Any, page: str = "draw", port: int | None = None) -> None:
    """Shows models or their names: as a live widget in a notebook, and from a script in the app.

    Batches of images are shown as one picture. `page` is the widget's first page, and `port` is
    the app's.
    """
    from vae.hosts import show

    show.show(things, page, port)


def export(model: "Model | str | PathLike[str]", out: str | PathLike[str] | None = None) -> Path:
    """Writes encoder.onnx, decoder.onnx and a note into a new folder, and returns the folder."""
    from vae import exporting

    is_name = isinstance(model, str | PathLike)
    return exporting.export(load(model) if is_name else model, out)  # type: ignore[arg-type]
