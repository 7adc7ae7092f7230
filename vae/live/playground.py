"""A small model that trains a few steps for each frame that is asked for.

Nothing runs between requests, so it stops when its page is left. It writes no files.
"""

import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from functools import cache

import torch

from vae import sheets
from vae.data.datasets import Dataset, load_dataset
from vae.errors import InputError, require_range
from vae.live.subject import Subject
from vae.live.wire import Json, dots, numbers, pack, rounded
from vae.pictures.pixels import to_pixels
from vae.training.loop import Scorer, new_model, train_step
from vae.training.optimizer import Optimizer
from vae.training.presets import PRESETS

RECIPE = PRESETS["small"]
DOTS, GRID = 1000, 10
BUSY = 0.025  # seconds of training behind each frame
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
        score = Scorer(RECIPE.override(beta=beta), len(images))
        terms: list[list[float]] = []
        torch.set_flush_denormal(True)  # see devices.tune_cpu
        with torch.inference_mode(False), torch.enable_grad():
            while len(terms) < min(steps, MOST_STEPS - self.steps) and time.perf_counter() < end:
                x = to_pixels(images[torch.randint(len(images), (RECIPE.batch_size,))])
                done = train_step(self.model, self.optimizer, score, x, rate)
                terms.append([float(done["reconstruction"]), float(done["kl"])])
        torch.set_flush_denormal(False)
        if terms:
            self.steps += len(terms)
            reconstruction, kl = torch.tensor(terms).mean(0).tolist()
            self.history.append((self.steps, round(reconstruction, 1), round(kl, 2)))

    @torch.no_grad()
    def frame(self) -> Json:
        shown = digits().test[:DOTS]
        codes = self.model.posterior(to_pixels(shown.images)).mean
        if not codes.isfinite().all():
            raise InputError("Training diverged. Lower the learning rate, and press Reset.")
        reach = max(4.0, float(codes.abs().quantile(0.99).ceil()))  # whole, so it seldom changes
        bounds, side = torch.tensor([[-reach] * 2, [reach] * 2]), 0.9 * max(2.5, reach - 1.5)
        axis = torch.linspace(-side, side, GRID)
        images = self.model.decode(torch.cartesian_prod(axis.flip(0), axis).flip(1))
        return {
            "steps": self.steps,
            "finished": self.steps >= MOST_STEPS,
            "bounds": rounded(bounds),
            "dots": dots(codes, shown.labels, bounds),
            "grid": pack(sheets.tiled(images, GRID)[None])[0],
            "span": side,
            "history": self.history[:: 1 + len(self.history) // 150] + self.history[-1:],
        }


playgrounds: OrderedDict[str, Playground] = OrderedDict()


def open_playground(ticket: str | None) -> str:
    """A host calls this for those who may train. The ticket is the only way to a playground."""
    if ticket is None or ticket not in playgrounds:
        ticket = secrets.token_hex(16)
        playgrounds[ticket] = Playground()
    playgrounds.move_to_end(ticket)
    while len(playgrounds) > MOST_OPEN:
        playgrounds.popitem(last=False)
    return ticket


def play(subject: Subject, request: Json) -> Json:
    if not (ground := playgrounds.get(request["ticket"])):
        raise InputError("This playground has closed. Reload the page for a new one.")
    require_range("The learning rate", request["rate"], 0.0, 1)
    with ground.lock:
        if request["action"] == "reset":
            ground.reset()
        steps = {"play": MOST_STEPS, "step": 1}.get(request["action"], 0)
        ground.train(steps, request["beta"], request["rate"], BUSY if steps > 1 else 1)
        frame = ground.frame()
        return frame | {"image": pack(ground.model.decode(numbers(request["place"], 2)[None]))[0]}


recording_lock = threading.Lock()


@cache
def recording() -> list[Json]:
    """One real run, made when it is first asked for, and shared by all who may not train."""
    ground, frames = Playground(), []
    for steps in RECORDED:
        ground.train(steps - ground.steps, RECIPE.beta, RECIPE.learning_rate)
        frames.append(ground.frame())
    return frames


def replay(subject: Subject, request: Json) -> Json:
    require_range("The frame", request["frame"], 0, len(RECORDED) - 1)
    with recording_lock:
        return recording()[request["frame"]]


VIEWS: dict[str, Callable[[Subject, Json], Json]] = {"play": play, "replay": replay}
