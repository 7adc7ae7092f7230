"""All that decides a model's weights, apart from the data. Free of torch."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from vae.config import MAX_SEED, MAX_SIDE, OWN, Architecture, Binarization, LikelihoodName
from vae.errors import require_choice, require_range

ARCHITECTURE_FIELDS = ("network", "latents", "likelihood", "latent_kind", "conditional")
MAX_DECODED = 65_536  # pictures in one step, draws included


@dataclass(frozen=True)
class Recipe:
    architecture: Architecture
    epochs: int
    batch_size: int
    steps: int | None = None  # if given, the length of the run, in place of epochs
    learning_rate: float = 1e-3
    optimizer: Literal["adam", "muon"] = "adam"
    schedule: Literal["constant", "decay"] = "constant"
    weight_decay: float = 0.0
    objective: str = "elbo"  # a key of vae.models.objectives.OBJECTIVES
    beta: float = 1.0
    free_bits: float = 0.0
    mmd_weight: float = 1000.0
    draws: int = 1  # of z, for each picture
    kl_warmup: float = 0.0  # epochs of KL annealing
    importance_epochs: int = 0  # added at the end, on the importance-weighted bound
    binarize: Binarization = "none"
    size: tuple[int, int] | None = None  # height, width; None keeps the data's own
    shift: int = 0  # training pictures move by up to this many pixels
    warp: float = 0.0  # and bend by about as many as this, except in importance epochs
    corrupt: float | None = None  # the encoder sees gaps, and noise of up to this deviation
    start_at_mean: bool = False  # the untrained decoder already paints the average picture
    centre_input: bool = False  # the encoder sees a picture less the average one
    start_narrow: bool = False  # with posteriors of little variance
    bfloat16: bool = False  # for matrix products, and only on hardware that has it
    seed: int = 0
    # Fields that nobody has chosen, and that may yet be fitted to the data; see settings.py.
    automatic: tuple[str, ...] = ("epochs", "batch_size", "learning_rate")

    def __post_init__(self) -> None:
        require_range("--epochs", self.epochs, 1, 10_000)
        require_range("--steps", 1 if self.steps is None else self.steps, 1, 10_000_000)
        require_range("--batch-size", self.batch_size, 1, 8192)
        require_range("--learning-rate", self.learning_rate, 1e-9, 1e6)
        require_range("--beta", self.beta, 0.0, 1e6)
        require_range("--free-bits", self.free_bits, 0.0, 100)
        require_range("--mmd-weight", self.mmd_weight, 0.0, 1e9)
        require_range("--draws", self.draws, 1, MAX_DECODED // self.batch_size)
        require_range("--kl-warmup", self.kl_warmup, 0.0, 1e7)
        require_range("--importance-epochs", self.importance_epochs, 0, 10_000)
        require_range("--shift", self.shift, 0, MAX_SIDE)
        require_range("--warp", self.warp, 0.0, MAX_SIDE)
        require_range("--corrupt", self.corrupt or 0.0, 0.0, 1)
        require_range("--seed", self.seed, 0, MAX_SEED)
        require_choice("--binarize", self.binarize, get_args(Binarization))
        require_choice("--likelihood", self.architecture.likelihood, get_args(LikelihoodName))
        for side in self.size or ():
            require_range("Each side of --size", side, 4, MAX_SIDE)

    def override(self, **changes: Any) -> "Recipe":
        """A copy with every value that is not None changed, and no longer left to the data."""
        changes = {name: value for name, value in changes.items() if value is not None}
        settled = {*changes, "epochs"} if "steps" in changes else set(changes)
        if "epochs" in changes:
            changes.setdefault("steps", None)
        inner = {name: changes.pop(name) for name in ARCHITECTURE_FIELDS if name in changes}
        changes.setdefault("architecture", replace(self.architecture, **inner))
        changes.setdefault(
            "automatic", tuple(name for name in self.automatic if name not in settled)
        )
        return replace(self, **changes)

    def importance_stage(self) -> "Recipe":
        """Gentler steps on smaller batches, since each picture is decoded five times."""
        return Recipe(
            self.architecture,
            self.importance_epochs,
            batch_size=max(1, self.batch_size // 2),
            learning_rate=max(1e-9, 0.15 * self.learning_rate),
            schedule="decay",
            objective="dreg",
            draws=5,
            binarize=self.binarize,
            shift=self.shift,
            corrupt=self.corrupt,
            bfloat16=self.bfloat16,
        )

    def own_code(self) -> dict[str, str]:
        """The names of the user's own network and objective, if there are any."""
        parts = {"network": self.architecture.network, "objective": self.objective}
        return {kind: name[len(OWN) :] for kind, name in parts.items() if name.startswith(OWN)}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Recipe":
        nested: dict[str, Any] = {
            "architecture": Architecture(**fields["architecture"]),
            "size": fields["size"] and tuple(fields["size"]),
            "automatic": (),
        }
        return cls(**fields | nested)
