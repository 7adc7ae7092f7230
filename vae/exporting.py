"""A model's two halves as plain modules for `torch.export`, and as ONNX files."""

import copy
import logging
import warnings
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from textwrap import fill

import torch
from torch import Tensor, nn

from vae.config import Domain
from vae.errors import InputError, require_packages
from vae.interface import Model
from vae.storage.files import require_unused_folder, reserved, write_atomically

TOLERANCE = 1e-3


class Part(nn.Module):
    inputs: list[str]
    outputs: list[str]

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = copy.deepcopy(model).cpu()
        self.eval().requires_grad_(False)

    def example(self, count: int) -> tuple[Tensor, ...]:
        raise NotImplementedError

    def exported(self) -> torch.export.ExportedProgram:
        """For batches of any size."""
        batch, example = torch.export.Dim("batch"), self.example(3)
        return torch.export.export(self, example, dynamic_shapes=[{0: batch} for _ in example])


class Encoder(Part):
    """Images to the parameters of their posteriors, such as the mean and the log variance."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.inputs, self.outputs = ["images"], list(model.latent_kind.outputs)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        return tuple(part for part in self.model.posterior(images) if part is not None)

    def example(self, count: int) -> tuple[Tensor, ...]:
        return (self.model.sample(count, seed=0, source="normal").contiguous(),)


class Decoder(Part):
    """Codes, and for a conditional model the index of each one's class, to pixel means."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.inputs = ["codes", "classes"] if model.decoder_classes else ["codes"]
        self.outputs = ["images"]

    def forward(self, codes: Tensor, classes: Tensor | None = None) -> Tensor:
        return self.model.logits(codes, classes).sigmoid()

    def example(self, count: int) -> tuple[Tensor, ...]:
        classes = torch.arange(count) % max(1, len(self.model.domain.classes))
        codes = self.model.sample_codes(count, seed=0, source="normal")
        return (codes, classes)[: len(self.inputs)]


def export(model: Model, out: str | PathLike[str] | None) -> Path:
    require_packages("Exporting", "onnx", "onnx", "onnxscript", "onnxruntime")
    if not isinstance(model, Model):
        raise InputError(f"export takes a model or its name, not a {type(model).__name__}.")
    folder = Path(out or "onnx").expanduser()
    if out:
        require_unused_folder(folder)
    files = {
        "encoder.onnx": as_onnx(Encoder(model)),
        "decoder.onnx": as_onnx(Decoder(model)),
        "README.txt": note(model).encode(),
    }
    with nullcontext(folder) if out else reserved(folder, folder=True) as folder:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            write_atomically(folder / name, content)
    return folder


def as_onnx(part: Part) -> bytes:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):  # torch's notes to its own developers
            program = torch.onnx.export(
                part.exported(),
                input_names=part.inputs,
                output_names=part.outputs,
                dynamic_shapes=[{0: "batch"} for _ in part.inputs],  # type: ignore[arg-type]
                verbose=False,
            )
    except Exception as error:  # only a user's own network gets here
        raise InputError(
            f"torch cannot export this {type(part).__name__.lower()} for every batch size. Does it "
            "use len(x) in place of x.shape[0], or branch on a tensor's values? "
            f"{str(error).strip().splitlines()[0]:.200}"
        ) from error
    assert program
    proto = program.model_proto
    for node in proto.graph.node:
        del node.metadata_props[:]  # tracebacks, with this machine's paths
    content: bytes = proto.SerializeToString()
    require_match(part, content)
    return content


def require_match(part: Part, content: bytes) -> None:
    import onnxruntime

    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    example = part.example(7)
    feed = {name: tensor.numpy() for name, tensor in zip(part.inputs, example, strict=True)}
    ours = part(*example)
    for a, b in zip(session.run(None, feed), ours if type(ours) is tuple else [ours], strict=True):
        if not torch.allclose(torch.from_numpy(a), b, TOLERANCE, TOLERANCE):
            raise InputError("ONNX Runtime does not agree with torch, so nothing was written.")


def note(model: Model) -> str:
    images = "float32 (batch, {}, {}, {})".format(*model.domain.shape)
    codes = f"float32 (batch, {model.latents})"
    lines = [
        repr(model),
        "",
        "encoder.onnx",
        f"  in   images   {images}",
        *(f"  out  {name:<9}{codes}" for name in model.latent_kind.outputs),
        f"  A picture's code is {model.latent_kind.formula}.",
    ]
    lines += ["", "decoder.onnx", f"  in   codes    {codes}"]
    if model.decoder_classes:
        lines.append("  in   classes  int64 (batch,): the model is conditional; the class to draw")
        lines += [f"{i:>18} = {name!r}" for i, name in enumerate(model.domain.classes)]
    lines += [f"  out  images   {images}: pixel means from 0 to 1", "", "Preparing the input"]
    paragraphs = [*preparation(model.domain), "model.prepare(picture) in VAE Lab does all of this."]
    if "normal" in model.sources:
        paragraphs.append(
            "N(0, I) is not this model's prior, so its draws decode badly. Take codes from the "
            "encoder, or from model.sample_codes(count)."
        )
    lines += [fill(text, 90, initial_indent="- ", subsequent_indent="  ") for text in paragraphs]
    return "\n".join(lines) + "\n"


def preparation(domain: Domain) -> list[str]:
    channels, height, width = domain.shape
    steps = [
        f"{'Grey' if channels == 1 else 'Red, green and blue'}, {width} wide and {height} high, "
        f"channels first. Black is 0 and white is 1: divide bytes by 255. Do not normalise "
        "further; any centring is inside the files."
    ]
    if domain.white not in (None, 1, 255):
        steps.append(f"In the training data, white was {domain.white:g}. Divide such data by that.")
    framing = {
        "digits": "A white digit on black, as in MNIST: scaled to fit 20x20, with its centre of "
        "mass in the middle of 28x28, and then resized to the size above.",
        "fashion": "One light garment on black, filling the frame, as in Fashion-MNIST.",
        "custom": "Crop the middle of the picture to those proportions, and resize it.",
    }
    steps.append(framing[domain.kind])
    return steps + [f"Fill transparency with {domain.backdrop}."] * bool(domain.backdrop)
