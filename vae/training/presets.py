"""Named recipes. Free of torch, so that the command line can start without it."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from vae.config import MAX_SEED, MAX_SIDE, Architecture, Binarization
from vae.errors import InputError, require_range


@dataclass(frozen=True)
class Recipe:
    """All that decides the weights, apart from the data."""

    architecture: Architecture
    epochs: int
    batch_size: int
    learning_rate: float = 1e-3
    optimizer: Literal["adam", "muon"] = "adam"
    schedule: Literal["constant", "decay"] = "constant"
    weight_decay: float = 0.0
    beta: float = 1.0
    kl_warmup: float = 0.0  # epochs over which the KL weight rises from 0 to beta
    importance_epochs: int = 0  # added at the end, on the importance-weighted bound
    binarize: Binarization = "none"
    size: tuple[int, int] | None = None  # height, width; None keeps the data's own
    start_at_mean: bool = False  # the untrained decoder already paints the average picture
    weight_gain: float = 1.0  # torch starts dense layers so small that early steps learn little
    bfloat16: bool = False  # for matrix products, and only on hardware that has it
    seed: int = 0

    def __post_init__(self) -> None:
        require_range("--epochs", self.epochs, 1, 10_000)
        require_range("--batch-size", self.batch_size, 1, 8192)
        require_range("--learning-rate", self.learning_rate, 1e-9, 1e6)
        require_range("--beta", self.beta, 0.0, 1e6)
        require_range("--kl-warmup", self.kl_warmup, 0.0, 10_000)
        require_range("--importance-epochs", self.importance_epochs, 0, 10_000)
        if self.importance_epochs and (self.beta != 1 or not self.architecture.variational):
            raise InputError("--importance-epochs needs a variational model with --beta 1.")
        require_range("--seed", self.seed, 0, MAX_SEED)
        for side in self.size or ():
            require_range("Each side of --size", side, 4, MAX_SIDE)
        if not self.architecture.variational and (self.beta != 1 or self.kl_warmup):
            raise InputError("An autoencoder has no KL term, so no --beta or --kl-warmup.")

    def override(self, latents: int | None = None, **changes: Any) -> "Recipe":
        """A copy with every value that is not None changed."""
        if latents is not None:
            changes["architecture"] = replace(self.architecture, latents=latents)
        return replace(self, **{key: value for key, value in changes.items() if value is not None})

    @property
    def all_epochs(self) -> int:
        return self.epochs + self.importance_epochs

    def importance_stage(self) -> "Recipe":
        """Gentler steps on smaller batches, since each picture is decoded several times."""
        return replace(
            self,
            epochs=self.importance_epochs,
            batch_size=max(1, self.batch_size // 2),
            learning_rate=max(1e-9, 0.15 * self.learning_rate),
            schedule="decay",
        )

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Recipe":
        nested: dict[str, Any] = {
            "architecture": Architecture(**fields["architecture"]),
            "size": fields["size"] and tuple(fields["size"]),
        }
        return cls(**fields | nested)


PRESETS = {
    "quick": Recipe(
        Architecture("dense", (320, 256), latents=24, activation="silu"),
        epochs=3,
        batch_size=200,
        learning_rate=6e-3,
        weight_gain=2.0,
        schedule="decay",
        start_at_mean=True,
        bfloat16=True,
    ),
    "best": Recipe(
        Architecture("residual", (32, 64, 128), latents=32, activation="silu", prior="learned"),
        epochs=80,
        batch_size=256,
        learning_rate=4e-3,
        optimizer="muon",
        schedule="decay",
        weight_decay=0.1,
        binarize="dynamic",
        start_at_mean=True,
        bfloat16=True,
    ),
    # The four classic recipes.
    "conv": Recipe(
        Architecture("conv", (8, 16, 32, 64, 128), latents=16),
        epochs=100,
        batch_size=64,
        size=(32, 32),
    ),
    "dense": Recipe(
        Architecture("dense", (512, 256), latents=64), epochs=10, batch_size=128, bfloat16=True
    ),
    "planar": Recipe(
        Architecture("dense", (500,), latents=2), epochs=30, batch_size=100, bfloat16=True
    ),
    "autoencoder": Recipe(
        Architecture("dense", (128, 64, 36, 18), latents=9, variational=False),
        epochs=20,
        batch_size=32,
        weight_decay=1e-8,
        start_at_mean=True,  # from torch's usual start, many of its few ReLUs die
    ),
}
