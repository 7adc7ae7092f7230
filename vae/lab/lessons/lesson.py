"""What a lesson is made of. shell.js lays it out."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from vae.errors import InputError
from vae.lab.loaded import LoadedModel
from vae.lab.map import latent_map, outlined
from vae.lab.pad import Pad
from vae.lab.panel import Panel, Scene
from vae.lab.views import View
from vae.lab.wire import Json
from vae.models.latents import Posterior


@dataclass(frozen=True)
class Lesson:
    title: str
    declare: Callable[[Panel], Scene]
    view: View
    attempt: str  # what to try
    idea: str
    models: str
    formula: tuple[str, ...] = ()  # its lines; {text@part} is a term that lights up that part
    meanings: dict[str, str] = field(default_factory=dict)  # of each part

    def words(self) -> Json:
        pieces = r"\{(.*?)@(\w+)\}|([^{]+)"
        lines = [re.findall(pieces, line) for line in self.formula]
        formula = [[(term or rest, part) for term, part, rest in line] for line in lines]
        said = ("attempt", "idea", "models", "meanings")
        return {name: getattr(self, name) for name in said} | {"formula": formula}


def drawn(panel: Panel, view: View, *names: str) -> Pad:
    """The canvas, feeding a view of each of these models."""
    models = list(map(panel.session.catalog.get, names))
    pad = Pad(panel, models[0])
    for loaded in models:
        pad.feeds(view, loaded)
    return pad


def require_plane(loaded: LoadedModel) -> None:
    if loaded.model.latents != 2 or not loaded.model.latent_kind.has_kl:
        raise InputError("This lesson needs a VAE of two latents.")


def on_plane(loaded: LoadedModel, q: Posterior) -> Json:
    return outlined(latent_map(loaded, True), q)
