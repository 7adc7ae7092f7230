"""Compare: one drawing through several models."""

from collections import defaultdict
from typing import Any

from torch import Tensor

from vae import sheets
from vae.errors import InputError, require_choice
from vae.lab import catalog, wire
from vae.lab.loaded import LoadedModel, per_model
from vae.lab.pad import Pad, read_drawing
from vae.lab.panel import Panel, Scene
from vae.lab.session import Session
from vae.lab.views import View
from vae.lab.wire import Json
from vae.pictures.pixels import to_bytes
from vae.storage import describe

PLACES = 4
# Each pair comes from one command, with one flag changed.
READY = {
    "Autoencoder or VAE": (
        ["small-16-autoencoder", "small-16"],
        "These two trained alike, but only the VAE had noise and a KL. The autoencoder copies "
        "more closely; the VAE invents far better.",
    ),
    "2 latents or 16": (
        ["small-beta-1", "small-16"],
        "These two differ only in the size of their code. Sixteen numbers come closer to your "
        "drawing; two may even lose which digit it is.",
    ),
    "Low or high beta": (
        ["small-16", "small-16-beta-4"],
        "These two differ only in beta, the price of information in the code. At a high one, "
        "detail is dropped.",
    ),
}


def read(loaded: LoadedModel, request: Json) -> tuple[Tensor, Tensor]:
    return read_drawing(loaded, request), loaded.read_label(request, -1)


def compute(loaded: LoadedModel, x: Tensor, label: Tensor) -> dict[str, Tensor]:
    if (own := loaded.model.labels_for(x)) is not None:
        label = label.where(label >= 0, own)
    return {"image": to_bytes(loaded.model.reconstruct(x, label))}


VIEW = View("reconstruct", read, compute, batched=True)


def as_parts(names: list[str]) -> dict[str, str]:
    return {
        f"compare.model-{i}": name for i, name in enumerate([*names, *[""] * PLACES][:PLACES], 1)
    }


def opening(session: Session) -> list[str]:
    """A script's own models start beside bundled ones like them."""
    if not (own := session.catalog.in_memory):
        return READY["Autoencoder or VAE"][0]
    domain = own[0].model.domain
    alike = {"digits": ["mnist", "dense"], "fashion": ["fashion"]}.get(domain.kind)
    ours = alike or ["mnist" if domain.shape[0] == 1 else "emoji"]
    return list(dict.fromkeys([*(loaded.name for loaded in own), *ours]))


def page(panel: Panel) -> Scene:
    session, models = panel.session, []
    for i, (part, default) in enumerate(as_parts(opening(session)).items(), 1):
        try:
            if name := default if session.get(part) is None else session.get(part):
                models.append(session.catalog.get(str(name)))
        except InputError as error:
            session.notify(f"{error} It is left out.")
            session.history.now[part] = ""
        panel.model_menu(f"model-{i}", f"Model {i}", default, everything=True, empty="None")
    names = [loaded.name for loaded in models]
    ready = next((title for title, (pair, _) in READY.items() if pair == names), "")

    def choose(title: Any) -> None:
        require_choice("The comparison", title, READY)
        session.set(as_parts(READY[title][0]))

    panel.heading = (
        "Compare",
        READY[ready][1] if ready else "Draw once, and see what each model makes of it.",
    )
    options = [(title, title) for title in READY]
    panel.controls["ready"] = {
        "kind": "buttons",
        "label": "Ready choices",
        "options": options,
        "value": ready,
    }
    panel.handlers["ready"] = choose
    pad = Pad(panel, models[0] if models else session.model())
    label = panel.label(
        dict.fromkeys(name for loaded in models for name in loaded.model.decoder_classes)
    )
    for loaded in models:
        pad.feeds(
            VIEW, loaded, **{"class": label if label in loaded.model.decoder_classes else None}
        )
    return lambda: pad.scene() | {"cards": list(map(card, models)), "tables": tables(models)}


@per_model
def card(loaded: LoadedModel) -> Json:
    model, source = loaded.model, loaded.model.sources[0]
    return {
        "name": loaded.name,
        "title": catalog.title(loaded.name),
        "samples": wire.data_url(sheets.grid(model.sample(8, seed=0, source=source), 4)),
        "source": f"Random codes from {model.prior.title if source == 'prior' else 'N(0, I)'}",
    }


def tables(models: list[LoadedModel]) -> list[Json]:
    """One for each way of measuring, so that unlike figures never share a column."""
    rows: dict[tuple[str, object], list[dict[str, str]]] = defaultdict(list)
    for loaded in models:
        record, (_, height, width) = loaded.model.record, loaded.model.domain.shape
        if test := record["test"]:
            own = record["dataset"] == "custom"
            measured = describe.protocol(test, loaded.model.architecture)
            data = "own pictures" if own else record["dataset"]
            caption = f"Test split of {data} at {width}×{height}: {measured}"
            row = {"Model": loaded.name, "Kind": loaded.about} | describe.table(test)
            rows[caption, own and (record["test_data"] or loaded.name)].append(row)
    return [{"caption": caption, "rows": table} for (caption, _), table in rows.items()]
