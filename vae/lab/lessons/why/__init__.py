"""Why squeeze a picture into a few numbers, and why add noise."""

from torch import Tensor

from vae.lab import wire
from vae.lab.lessons.lesson import Lesson, drawn
from vae.lab.loaded import LoadedModel
from vae.lab.pad import read_drawing
from vae.lab.panel import Panel, Scene
from vae.lab.views import View, fixed_noise
from vae.lab.wire import Json
from vae.pictures.pixels import to_bytes

MODELS = ("small-16-autoencoder", "small-16")
TRIES = 6


def read(loaded: LoadedModel, request: Json) -> tuple[Tensor, Tensor]:
    return read_drawing(loaded, request)[None], wire.number(request.get("random"), 0.0, 100) / 100


def compute(loaded: LoadedModel, x: Tensor, share: Tensor) -> dict[str, Tensor]:
    """The reconstruction, and codes that are that `share` random. The mix keeps their size."""
    model = loaded.model
    mean, label = model.posterior(x).mean, model.labels_for(x)
    mixed = (1 - share**2).sqrt() * mean + share * fixed_noise(model.latents)[1 : 1 + TRIES]
    image, tries = (to_bytes(model.decode(z, label)) for z in (mean, mixed))
    return {"image": image[0], "tries": tries}


def declare(panel: Panel) -> Scene:
    panel.slider("random", "Randomness, %", 0, 100, 85, step=1)
    return drawn(panel, LESSON.view, *MODELS).scene


LESSON = Lesson(
    "Why a VAE?",
    declare,
    View("why", read, compute),
    attempt="Draw a digit. Slide the randomness down to 0, and up to 100%. Which model still "
    "paints digits?",
    idea="Your drawing is 784 pixels. Both models squeeze it into 16 numbers, called its code, "
    "and paint it back from those. To manage that, they had to learn what digits are like. That "
    "is why we squeeze.\n"
    "A plain autoencoder may use any numbers it likes, so nobody knows which codes mean "
    "something. While a VAE trains, noise is added to its codes, and a gentle pull keeps them "
    "small. Its pictures are a little blurrier, but most small random numbers now mean a digit. "
    "That is why we add noise: it lets the model invent.",
    models="two networks of one size, trained alike but for the noise and the pull. Both get the "
    "same random numbers.",
)
