"""`vae.show`: models or images, in the notebook's cell or from a script."""

import copy
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

import vae
from vae import sheets
from vae.config import HOME
from vae.errors import InputError, require_packages, require_range
from vae.interface import Model
from vae.lab.loaded import LoadedModel
from vae.pictures.arrays import as_numpy
from vae.pictures.layout import as_batch, one_or_many
from vae.storage import checkpoint
from vae.storage.files import reserved, write_atomically
from vae.text import as_text
from vae.training.run import Run

WIDTH = 800  # of a sheet, in pixels, as near as whole pixels allow
MOST = 1024  # images on a sheet


def show(things: Sequence[Any], page: str, port: int | None) -> None:
    if not things:
        raise InputError("show takes models, their names, or batches of images.")
    if not any(isinstance(thing, nn.Module | str | PathLike) for thing in things):
        return show_sheet(sheet(things))
    if not in_notebook():
        return open_app(loaded_models(things), port)
    require_packages("A live model in a notebook", "notebook", "anywidget")
    from IPython.display import display

    from vae.hosts.notebook.widget import Lab

    for loaded in loaded_models(things):
        display(Lab(loaded, page))


def in_notebook() -> bool:
    """Whether this is a Jupyter kernel, wherever it is hosted. IPython's terminal is not."""
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def loaded_models(things: Sequence[Any]) -> list[LoadedModel]:
    found: dict[str, LoadedModel] = {}
    for thing in things:
        if isinstance(thing, str | PathLike):
            path = checkpoint.find(thing)
            model = Model.load(path)
            loaded = LoadedModel(model.name, model, Run(path.parent).examples)
        elif isinstance(thing, Model):
            thing.mixture.require_fitted()
            on_cpu = thing if thing.device.type == "cpu" else copy.deepcopy(thing).cpu()
            loaded = LoadedModel(thing.name, on_cpu)
        else:
            raise InputError(
                f"show cannot tell how to use a {type(thing).__name__} as a model. Wrap it first: "
                "vae.show(vae.wrap(net.encode, net.decode, data))."
            )
        name = loaded.name = as_text(loaded.name)
        if (
            name in checkpoint.bundled()
            and LoadedModel(name, vae.load(name)).weights != loaded.weights
        ):
            name = loaded.name = f"my {name}"  # or it would hide ours
        if name in found:
            loaded.name = f"{name} {len(found) + 1}"
        found[loaded.name] = loaded
    return list(found.values())


def open_app(shown: list[LoadedModel], port: int | None) -> None:
    """In this process, since the models may be code that exists nowhere else. Until Ctrl+C."""
    if not find_spec("streamlit"):
        raise InputError("Outside a notebook, show opens the app. For that: pip install streamlit")
    require_range("port", 1 if port is None else port, 1, 65535)
    from click import Abort
    from streamlit.web import cli

    from vae.hosts.streamlit import access

    access.in_memory[:] = shown
    flags = [f"--server.port={port}"] if port else []
    with suppress(KeyboardInterrupt, Abort):  # as click renames it
        cli.main(["run", str(HOME / "streamlit_app.py"), *flags], standalone_mode=False)


def show_sheet(image: Image.Image) -> None:
    if in_notebook():
        from IPython import display

        display.display(display.Image(sheets.png(image)))
        return
    with reserved(Path("images.png")) as path:
        write_atomically(path, sheets.png(image))
    print(f"Saved {path}")


def sheet(batches: Sequence[Any]) -> Image.Image:
    """One batch as a grid. Of several, each image is above its partners in the later ones."""
    stacks = [as_images(batch)[:MOST] for batch in batches]
    if len({x.shape[2:] for x in stacks}) > 1:
        raise InputError("Batches that are shown together need images of one size.")
    longest, (height, width) = max(map(len, stacks)), stacks[0].shape[2:]
    is_table = len(batches) == 1 and getattr(batches[0], "ndim", 0) == 5  # as from `transfer`
    columns = batches[0].shape[1] if is_table else min(longest, 16 if longest <= 256 else 32)
    x = torch.full((len(stacks), longest + -longest % columns, 3, height, width), sheets.GAP / 255)
    for row, images in zip(x, stacks, strict=True):
        row[: len(images)] = images
    x = x.unflatten(1, (-1, columns)).transpose(0, 1).flatten(0, 2)
    scale = max(1, min(round(WIDTH / (columns * width)), 128 // width))
    return sheets.grid(x, columns, scale, gap=1)


def as_images(batch: Any) -> Tensor:
    """(N, C, H, W) in [0, 1], from one image or many, flat or not, on any usual scale."""
    try:
        is_list = isinstance(batch, list | tuple)
        array = np.stack([as_numpy(image) for image in batch]) if is_list else as_numpy(batch)
    except ValueError:
        raise InputError("A list must hold images of one shape, and no labels.") from None
    array = array.reshape(-1, *array.shape[2:]) if array.ndim == 5 else array
    pictures = as_batch(array, "The batch") if is_list else one_or_many(array, prefer_many=True)
    x = torch.from_numpy(pictures.astype(np.float32)).movedim(-1, 1)[:, :3].nan_to_num(0, 1, 0)
    low, high = float(x.min()), float(x.max())
    if low < -0.25:  # normalised, or logits
        return (x - low) / max(high - low, 1e-9)
    return x / 255 if high > 2 else x.clamp(0, 1)
