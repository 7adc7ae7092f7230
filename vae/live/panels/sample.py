"""Sample: new pictures from random codes."""

from dataclasses import dataclass
from typing import Any, TypedDict

from PIL import Image

from vae import sheets
from vae.config import MAX_SEED, Source
from vae.interface import Model
from vae.live import wire
from vae.live.panels import Panel
from vae.live.subject import Subject
from vae.live.visitor import Visitor

COUNTS = (8, 16, 32, 64, 128, 256)
HOTTEST = 2.0


class Scene(TypedDict):
    sheet: str
    columns: int
    count: int
    ratio: float  # of the sheet's width to its height


def sources(model: Model) -> dict[Source, tuple[str, str]]:
    """The name and the story of each source that suits the model, its own prior first."""
    by_class = ", class by class, using their labels" if model.mixture.label.max() > 0 else ""
    mixture = f"{len(model.mixture.weight)} Gaussians, fitted after training to its codes{by_class}"
    fitted = (
        "Fitted mixture",
        f"Not part of the model's training: {mixture}. They avoid what the decoder never saw.",
    )
    foreign = (
        "N(0, I)",
        "This model's prior is not N(0, I), so these are codes that it never promised to decode.",
    )
    if not model.variational:
        story = (
            "An autoencoder has no prior. Nothing asked its codes to lie near N(0, I), or even to "
            "be on its scale, so most of these are codes that it has never met."
        )
        return {"prior": ("N(0, I)", story), "fitted": fitted}
    if model.architecture.prior == "fitted":
        return {"prior": ("Its prior", f"This model's prior is {mixture}."), "normal": foreign}
    if model.architecture.prior == "learned":
        story = "Codes from the model's own prior, which was learned along with its networks."
        return {"prior": ("Its prior", story), "fitted": fitted, "normal": foreign}
    story = (
        "Codes from the model's own prior, N(0, I), as in the textbook. Real codes fill it "
        "unevenly, so some draws land in gaps and decode to smudges."
    )
    return {"prior": ("Its prior", story), "fitted": fitted}


@dataclass
class Request:
    model: Model
    source: Source
    label: str | None
    count: int
    temperature: float
    seed: int

    @classmethod
    def of(cls, me: Visitor, subject: Subject) -> "Request":
        model, offered = subject.model, list(sources(subject.model))
        label = me.control("sample.label", None, model.learned_classes)
        source = me.control("sample.source", offered[0], offered)
        return cls(
            model,
            source if label is None else labelled_source(model) or source,
            label,
            me.control("sample.count", 32, COUNTS),
            me.number("sample.temperature", 1.0, 0, HOTTEST),
            int(me.number("sample.seed", 0, 0, MAX_SEED)),
        )

    @property
    def arguments(self) -> dict[str, Any]:
        by_mixture = self.label is not None and labelled_source(self.model)
        source = "fitted" if by_mixture else self.source
        return {
            "count": int(self.count),
            "seed": self.seed,
            "temperature": self.temperature,
            "source": source,
        }

    def open(self, me: Visitor, index: int) -> None:
        """Makes one of the samples the visitor's code."""
        classes, conditional = self.model.domain.classes, self.model.architecture.conditional
        z = self.model.sample_codes(**self.arguments, label=None if conditional else self.label)
        me.set_code(me.subject(), z[index], restart=True)
        if conditional:
            me.set_controls({"model.class": self.label or classes[index % len(classes)]})

    @property
    def columns(self) -> int:
        return 4 if self.count <= 8 else 8 if self.count <= 64 else 16

    def sheet(self, scale: int = 1, gap: int = 0) -> Image.Image:
        return sheets.grid(
            self.model.sample(**self.arguments, label=self.label), self.columns, scale, gap
        )


def labelled_source(model: Model) -> Source | None:
    """The source that knows the classes: the mixture, unless the decoder itself is told them."""
    if model.architecture.conditional:
        return None
    return "fitted" if "fitted" in sources(model) else "prior"


def panel(me: Visitor, subject: Subject) -> Panel:
    request = Request.of(me, subject)
    sheet = request.sheet()
    scene = Scene(
        sheet=wire.data_url(sheet),
        columns=request.columns,
        count=request.count,
        ratio=sheet.width / sheet.height,
    )
    return Panel("sample", scene)
