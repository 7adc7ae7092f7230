"""Style and content: a conditional VAE writes in the visitor's hand."""

import torch
from torch import Tensor

from vae.errors import InputError
from vae.lab.lessons.lesson import Lesson, drawn
from vae.lab.loaded import LoadedModel
from vae.lab.pad import read_drawing
from vae.lab.panel import Panel, Scene
from vae.lab.views import View
from vae.lab.wire import Json
from vae.pictures.pixels import to_bytes

LONGEST = 14
GLYPHS = "0123456789.,-"  # any other character leaves a space
MARKS = ((0.76, 0.05, 0.05), (0.82, 0.11, 0.04), (0.5, 0.04, 0.2))  # height, and half the size


def read(loaded: LoadedModel, request: Json) -> tuple[Tensor, Tensor]:
    if "".join(loaded.model.decoder_classes) != GLYPHS[:10]:
        raise InputError("This lesson needs a conditional model of digits.")
    text = str(request.get("text") or " ")[:LONGEST]
    return read_drawing(loaded, request)[None], torch.tensor([GLYPHS.find(c) for c in text])


def compute(loaded: LoadedModel, x: Tensor, text: Tensor) -> dict[str, Tensor]:
    digits = loaded.model.transfer(x)[0]
    return {"images": to_bytes(digits), "written": to_bytes(written(digits, text))}


def written(digits: Tensor, text: Tensor) -> Tensor:
    """The glyphs in a row, each overlapping the empty margin of the last. -1 leaves a space."""
    channels, height, width = digits.shape[1:]
    down, across = torch.linspace(0, 1, height)[:, None], torch.linspace(-0.5, 0.5, width)
    marks = [torch.hypot((down - y) / tall, across / wide) < 1 for y, tall, wide in MARKS]
    glyphs, stride = [*digits, *marks, torch.zeros(())], round(0.68 * width)
    line = torch.zeros(channels, height, width + stride * (len(text) - 1))
    for i, glyph in enumerate(text):
        line[..., i * stride : i * stride + width].clamp_(min=glyphs[glyph].float())
    return line


def declare(panel: Panel) -> Scene:
    panel.text("text", "Type a number", "3.1415", LONGEST)
    return drawn(panel, LESSON.view, "mnist-conditional").scene


LESSON = Lesson(
    "Style and content",
    declare,
    View("style", read, compute),
    attempt="Draw an upright 1, then a leaning one. Type a number, and save it in your own hand.",
    idea="This decoder is told which digit to paint. Spending KL to repeat that would be a waste, "
    "so the code mostly holds what is left: slant, thickness and width. Keeping such things "
    "apart is called disentanglement, and it is never perfect: the code still hints at the digit. "
    "Keep the code, change the label, and you get other digits in your handwriting.",
    models="mnist-conditional, at beta 3. It knows only digits; points and dashes are drawn by "
    "rule.",
    formula=("{image@image} = decode({z@style}, {y@label})", "{z@style} = μ({x@drawing})"),
    meanings={
        "image": "The mean of p(x | z, y).",
        "style": "The style: one code, read from your drawing and shared by all ten.",
        "label": "The content: a digit from 0 to 9, as ten numbers of which one is 1.",
        "drawing": "Your drawing. The encoder is not told which digit it is.",
    },
)
