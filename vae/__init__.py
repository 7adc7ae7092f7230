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
    from vae.checkpoint import find
    from vae.interface import Model
    from vae.own import naming

    with naming.supplied({"network": network}):
        return Model.load(find(model))


def train(dataset: Any = None, **flags: Any) -> "Model":
    """Trains on a named set, a path, an array, a tensor or a torch Dataset.

    The keywords are the flags of `vae train`, and it writes the same run folder. Your own code
    goes in as `network=build(shape, latents)` and `objective=loss(step, x)`.
    """
    from vae.own import naming
    from vae.training import plan, trainer

    in_memory = not isinstance(dataset, str | PathLike | None)
    with naming.supplied(flags) as names:
        run, settings = plan.plan(dataset=plan.IN_MEMORY if in_memory else dataset, **flags | names)
        return trainer.train(run, settings, dataset if in_memory else None)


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
    from vae.own import wrapping

    return wrapping.wrap(encode, decode, data, **conventions)


def show(*things: Any, page: str = "draw", port: int | None = None) -> None:
    """Shows models or their names: as a live widget in a notebook, and from a script in the app.

    Batches of images are shown as one picture. `page` is the widget's first page, and `port` is
    the app's.
    """
    from vae import showing

    showing.show(things, page, port)


def export(model: "Model | str | PathLike[str]", out: str | PathLike[str] | None = None) -> Path:
    """Writes encoder.onnx, decoder.onnx and a note into a new folder, and returns the folder."""
    from vae import exporting

    is_name = isinstance(model, str | PathLike)
    return exporting.export(load(model) if is_name else model, out)  # type: ignore[arg-type]
