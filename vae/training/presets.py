"""Named recipes. Free of torch, so that the command line can start without it."""

from vae.config import Architecture
from vae.training.recipe import Recipe

PRESETS = {
    "quick": Recipe(
        Architecture("dense", (320, 256), latents=24, activation="silu", gain=2.0),
        epochs=3,
        batch_size=200,
        learning_rate=6e-3,
        schedule="decay",
        start_at_mean=True,
        bfloat16=True,
    ),
    "pictures": Recipe(
        Architecture(
            "patches", (64, 96), 128, activation="silu", prior="fitted", likelihood="gaussian"
        ),
        epochs=1,
        batch_size=64,
        learning_rate=5e-3,
        weight_decay=0.1,
        optimizer="muon",
        schedule="decay",
        start_at_mean=True,
        centre_input=True,
        start_narrow=True,
        bfloat16=True,
        automatic=("epochs", "batch_size", "latents", "likelihood", "kl_warmup", "shift"),
    ),
    "small": Recipe(
        Architecture("dense", (96, 48), latents=2, activation="silu", gain=2.0),
        epochs=30,
        batch_size=128,
        learning_rate=5e-3,
        schedule="decay",
        start_at_mean=True,
    ),
    "compact": Recipe(
        Architecture("residual", (24, 48, 96), latents=24, activation="silu"),
        epochs=8,
        batch_size=128,
        learning_rate=4e-3,
        optimizer="muon",
        schedule="decay",
        weight_decay=0.1,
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
        Architecture(
            "dense", (128, 64, 36, 18), latents=9, latent_kind="exact", likelihood="squared-error"
        ),
        epochs=20,
        batch_size=32,
        weight_decay=1e-8,
        start_at_mean=True,  # from torch's usual start, many of its few ReLUs die
    ),
}
