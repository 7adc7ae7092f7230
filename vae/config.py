"""What describes a model. Free of torch, so that the command line can start without it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from vae.errors import InputError, require_range
from vae.text import as_text

Shape = tuple[int, int, int]  # channels, height, width
Binarization = Literal["none", "dynamic", "threshold"]
LikelihoodName = Literal["bernoulli", "gaussian", "squared-error"]
ObjectiveName = Literal["elbo", "iwae", "dreg", "tc", "mmd"]
Source = Literal["fitted", "prior", "normal"]  # where the latent codes of samples come from

DEVICES = ("auto", "cpu", "cuda", "mps")
NAMED: dict[str, Literal["digits", "fashion"]] = {  # data sets, and their kinds
    "mnist": "digits",
    "mnist-sample": "digits",
    "fashion-mnist": "fashion",
    "fashion-mnist-sample": "fashion",
}

MAX_SIDE = 64
MAX_LATENTS = 256
MAX_CLASSES = 200
MAX_SEED = 2**32 - 1
MAX_SAMPLES = 100_000
MAX_TEMPERATURE = 10.0
FEWEST_DESCRIBED = 8  # no statistic in a checkpoint describes fewer training pictures

OWN = "own:"  # starts the name of a network or an objective that is the user's code
SOFTWARE = "VAE Lab"  # marks the pictures that we write, so that they are never read as data
RUN_MODEL = "model.safetensors"
PACKAGE = Path(__file__).parent
# The launcher, its theme and checkpoints/: inside the package in a wheel, beside it in a checkout.
HOME = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parent


def code_is_needed(kind: str, name: str) -> InputError:
    """For a network or an objective that a file names, and that nobody has supplied."""
    if not name.startswith(OWN):
        return InputError(f"The {kind} {name!r:.40} is not built in.")
    name = f"{name.removeprefix(OWN):.60}"
    return InputError(
        f"This needs the {kind} {name!r}, which is your own code, and a file never makes code run. "
        f"Name it with --{kind} FILE.py:{name}, or in Python with {kind}={name}."
    )


@dataclass
class Architecture:
    """The networks, the prior and the likelihood."""

    network: str  # a key of vae.models.networks.NETWORKS
    widths: tuple[int, ...]  # what each width means is up to the network
    latents: int
    activation: Literal["relu", "silu"] = "relu"
    prior: Literal["normal", "learned", "fitted"] = "normal"
    latent_kind: str = "gaussian"  # a key of vae.models.latents.LATENT_KINDS
    likelihood: LikelihoodName = "bernoulli"
    conditional: bool = False  # the decoder is told the class
    gain: float = 1.0  # on the first weights; torch's are so small that early steps learn little

    def __post_init__(self) -> None:
        self.widths = tuple(self.widths)  # JSON gives a list
        require_range("The number of latents", self.latents, 1, MAX_LATENTS)
        require_range("The number of layers", len(self.widths), 0, 16)
        for width in self.widths:
            require_range("A layer's width", width, 1, 4096)


@dataclass
class Domain:
    """The pictures a model is for, which decides how new ones are prepared."""

    shape: Shape
    kind: Literal["digits", "fashion", "custom"] = "custom"
    classes: tuple[str, ...] = ()
    light_background: bool = False  # drawings are inked to match
    white: float | None = None  # the stored value that means white; None: each picture's own
    backdrop: Literal["white", "black"] | None = None  # behind transparency; None: what contrasts

    def __post_init__(self) -> None:
        channels, height, width = self.shape
        self.shape, self.classes = (channels, height, width), tuple(map(as_text, self.classes))
        require_range("The number of classes", len(self.classes), 0, MAX_CLASSES)
        require_range("The number of channels", channels, 1, 3)
        require_range("A picture's height", height, 1, MAX_SIDE)
        require_range("A picture's width", width, 1, MAX_SIDE)
        if self.white is not None:
            require_range("The value of white", self.white, 1e-30, 1e30)
        if self.backdrop not in (None, "white", "black"):
            raise InputError(f"The backdrop must be white or black, not {self.backdrop!r:.40}.")
