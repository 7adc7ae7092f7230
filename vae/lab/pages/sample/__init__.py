"""Sample: new pictures from random codes."""

from typing import Any

from torch import Tensor

from vae import sheets
from vae.config import MAX_SEED, Source
from vae.errors import InputError, require_range
from vae.interface import Model
from vae.lab.loaded import LoadedModel
from vae.lab.panel import Panel, Scene
from vae.lab.session import Code, as_part
from vae.lab.views import View
from vae.lab.wire import Json
from vae.pictures.pixels import to_bytes

SENTENCE = "The decoder turns random codes into new pictures. Click one to explore it."
COLUMNS = {8: 4, 16: 4, 32: 8, 48: 8, 64: 8, 128: 16, 256: 16}  # for each count
HOTTEST = 2.0
SOURCES = {"prior": "Its prior", "fitted": "Fitted mixture", "normal": "Plain bell curve"}


def read(loaded: LoadedModel, request: Json) -> tuple[Tensor, Tensor | None]:
    """The codes and their classes. `sample_codes` checks the rest."""
    model, count, label = loaded.model, request.get("count"), request.get("label") or None
    if not isinstance(count, int) or count not in COLUMNS:
        raise InputError(f"The count must be one of {', '.join(map(str, COLUMNS))}.")
    options: Any = {name: request.get(name) for name in ("temperature", "source")}
    z = model.sample_codes(count, request.get("seed", 0), label=label, **options)
    return z, model.sample_labels(count, label)


def compute(loaded: LoadedModel, z: Tensor, label: Tensor | None) -> dict[str, Tensor]:
    return {
        "sheet": to_bytes(sheets.tiled(loaded.model.logits(z, label).sigmoid(), COLUMNS[len(z)]))
    }


VIEW = View("sample", read, compute)


def page(panel: Panel) -> Scene:
    loaded, session = panel.model("Sample", SENTENCE), panel.session
    model, noun = loaded.model, "Digit" if loaded.model.domain.kind == "digits" else "Class"
    offered = {source: SOURCES[source] for source in model.sources}
    source = panel.choice("source", "Codes from", offered, model.sources[0], "buttons")
    # Choosing a class turns to a source that knows the classes, if this one does not.
    knowing = next(s for s in (source, *model.sources) if model.can_choose_class(s))
    classes, wanted = (
        {"": "Any"} | {n: n for n in model.learned_classes},
        session.get("sample.label"),
    )
    label = panel.choice(
        "label",
        noun,
        classes,
        "",
        also=lambda label: {"sample.source": knowing} if label else {},
        enabled=len(classes) > 1,
        aside=source != knowing,
    )
    panel.choice("count", "Count", {count: str(count) for count in COLUMNS}, 48, "steps")
    temperature = panel.slider("temperature", "Temperature", 0.0, HOTTEST, 1.0, step=0.01)
    seed = panel.slider("seed", "Seed", 0, MAX_SEED, 0, kind="counter")
    panel.view(VIEW, loaded)

    def explore(index: Any) -> None:
        z, labels = read(loaded, panel.input)
        require_range("The sample", index, 0, len(z) - 1)
        name = None if labels is None else model.domain.classes[labels[int(index)]]
        code = Code(z[int(index)], z[int(index)], name)
        session.set(as_part(loaded, code) | ({"model.class": None} if name else {}))
        session.go_to("explore")

    def picture() -> bytes:
        z, labels = read(loaded, panel.input)
        return sheets.png(sheets.grid(model.decode(z, labels), COLUMNS[len(z)], scale=4, gap=1))

    panel.handlers["explore"] = explore
    name = (
        f"{loaded.name} samples {SOURCES[source]} {label} seed {seed} temperature {temperature:g}"
    )
    panel.download("png", "PNG", f"{name}.png", picture)
    panel.link(with_drawing=False)
    aside = ""
    if wanted and not label:
        known = wanted in model.learned_classes
        why = (
            f"only the {SOURCES[knowing].lower()} knows the classes"
            if known
            else "this model has no such class"
        )
        aside = f"Your choice, {wanted!s:.40}, is set aside here: {why}."
    return lambda: {"story": story(model, source), "aside": aside, "columns": COLUMNS}


def story(model: Model, source: Source) -> str:
    if model.distribution(source) is model.mixture:
        by_class = ", class by class, using their labels" * bool(model.mixture.label.max() > 0)
        return (
            f"{len(model.mixture.weight)} Gaussians, fitted after training to the codes of real "
            f"pictures{by_class}. They avoid the codes that the decoder never saw."
        )
    if "prior" not in model.sources:
        return (
            f"This {model.latent_kind.title} has no prior. Nothing asked its codes to lie near "
            "N(0, I), the standard bell curve, so most of these are codes that it has never met."
        )
    if source == "normal":
        return (
            "The standard bell curve, N(0, I), is not what this model expects, so it may paint "
            "junk."
        )
    own = (
        "the standard bell curve, N(0, I)"
        if model.prior.is_standard_normal
        else "a shape that it learned in training"
    )
    return (
        f"A model's prior says which codes it expects. For this one, that is {own}. "
        "Real codes fill it unevenly, so some samples are smudges."
    )
