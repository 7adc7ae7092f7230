"""A small model that trains a few steps for each frame that is asked for.

Nothing runs between requests, so it stops when its page is left. It writes no files.
"""

import secrets
import threading
import time
from collections import OrderedDict
from functools import cache

import torch
from torch import Tensor

from vae import sheets
from vae.analysis.figures import map_of_codes
from vae.analysis.latent_map import square
from vae.data.datasets import Dataset, load_dataset
from vae.devices import denormals_flushed
from vae.errors import InputError
from vae.lab.wire import Json, data_url
from vae.pictures.pixels import to_bytes, to_pixels
from vae.training.loop import train_step
from vae.training.optimizer import Optimizer
from vae.training.presets import PRESETS
from vae.training.start import new_model

RECIPE = PRESETS["small"]
DOTS, GRID = 1000, 10
MOST_STEPS = 50_000
MOST_OPEN = 8
RECORDED = sorted({round(1500 * (i / 49) ** 2.5) for i in range(50)})  # steps


@cache
def digits() -> Dataset:
    return load_dataset("mnist-sample")


class Playground:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.reset()

    def reset(self) -> None:
        with torch.inference_mode(False):
            self.model = new_model(RECIPE, digits().domain, digits().train.images)
            self.optimizer = Optimizer(self.model, RECIPE)
        self.history: list[tuple[int, float, float]] = []  # step, reconstruction, KL
        self.steps = 0

    def train(self, steps: int, beta: float, rate: float, seconds: float = 60) -> None:
        images, end = digits().train.images, time.perf_counter() + seconds
        recipe, self.optimizer.rate = RECIPE.override(beta=beta), rate
        terms: list[list[float]] = []
        with denormals_flushed(), torch.inference_mode(False), torch.enable_grad():
            while len(terms) < min(steps, MOST_STEPS - self.steps) and time.perf_counter() < end:
                x = to_pixels(images[torch.randint(len(images), (RECIPE.batch_size,))])
                done = train_step(self.model, self.optimizer, x, None, recipe, len(images))
                terms.append([float(done["reconstruction"]), float(done["kl"])])
        if terms:
            self.steps += len(terms)
            reconstruction, kl = torch.tensor(terms).mean(0).tolist()
            self.history.append((self.steps, round(reconstruction, 1), round(kl, 2)))

    @torch.no_grad()
    def frame(self, place: Tensor) -> Json:
        shown = digits().test[:DOTS]
        codes = self.model.posterior(to_pixels(shown.images)).mean
        if not codes.isfinite().all():
            raise InputError("Training diverged. Lower the learning rate, and press Reset.")
        reach = max(4.0, float(codes.abs().quantile(0.99).ceil()))  # whole, so it seldom changes
        axis = 0.9 * max(2.5, reach - 1.5) * torch.linspace(-1, 1, GRID)
        images = self.model.decode(torch.cartesian_prod(axis.flip(0), axis).flip(1))
        return {
            "steps": torch.tensor(self.steps),
            "finished": torch.tensor(self.steps >= MOST_STEPS),
            "bounds": square(reach),
            "picture": data_url(map_of_codes(codes, shown.labels, square(reach), 400)),
            "grid": to_bytes(sheets.tiled(images, GRID)),
            "span": axis[-1],
            "image": to_bytes(self.model.decode(place)[0]),
            "history": torch.tensor(
                self.history[:: 1 + len(self.history) // 150] + self.history[-1:]
            ),
        }


playgrounds: OrderedDict[str, Playground] = OrderedDict()


def open_playground(ticket: str) -> str:
    """For those who may train. The ticket is the only way to a playground."""
    if ticket not in playgrounds:
        ticket = secrets.token_hex(16)
        playgrounds[ticket] = Playground()
    playgrounds.move_to_end(ticket)
    while len(playgrounds) > MOST_OPEN:
        playgrounds.popitem(last=False)
    return ticket


recording_lock = threading.Lock()


@cache
def recording() -> list[Json]:
    """One real run, made when it is first asked for, and shared by all who may not train."""
    ground, frames = Playground(), []
    for steps in RECORDED:
        ground.train(steps - ground.steps, RECIPE.beta, RECIPE.learning_rate)
        frames.append(ground.frame(torch.zeros(1, 2)))
    return frames


def recorded(frame: int) -> Json:
    with recording_lock:
        return recording()[frame]
