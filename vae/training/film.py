"""Records how a run's latent space forms: where the same pictures lie at up to 24 of its steps."""

import io
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor

from vae import sheets
from vae.analysis.figures import CLASS_COLOURS, FIRST_CLASS, INK, map_of_codes
from vae.analysis.latent_map import SHOWN, best_plane, labels_can_choose, square
from vae.data.formats import DAMAGE
from vae.data.splits import Split
from vae.errors import InputError
from vae.interface import Model
from vae.models.latents import is_active
from vae.pictures.pixels import to_pixels
from vae.storage.files import write_atomically
from vae.training.schedule import Interval

MOST_FRAMES, MOST_DOTS = 24, 600
SHARE = 0.07  # of the pictures that the run trains on; encoding one costs a sixth as much


@dataclass
class Film:
    steps: list[int]
    points: list[Tensor]  # (N, 2) for each of them
    labels: Tensor  # (N,)
    classes: tuple[str, ...] = ()

    @classmethod
    def read(cls, path: Path) -> "Film":
        try:
            with np.load(io.BytesIO(path.read_bytes())) as file:
                steps, points, labels = (
                    torch.tensor(file[k]) for k in ("steps", "points", "labels")
                )
                classes = tuple(file["classes"].tolist()) if "classes" in file else ()
        except (*DAMAGE, zlib.error) as error:
            raise InputError(f"{path.name} is damaged.") from error
        # A film of format 2 names no classes. Its own dots chose its plane, so it gets no colours.
        return cls(steps.tolist(), list(points), labels * bool(classes), classes)

    def write(self, path: Path) -> None:
        file, points, names = (
            io.BytesIO(),
            torch.stack(self.points).numpy(),
            np.array(self.classes, str),
        )
        np.savez(file, steps=self.steps, points=points, labels=self.labels.numpy(), classes=names)
        write_atomically(path, file.getvalue())

    def frames(self, side: int) -> tuple[Tensor, list[Image.Image]]:
        """The bounds of all frames, which hold the prior and the newest codes, and their maps."""
        bounds = square(max(3.5, 1.1 * float(self.points[-1].abs().quantile(0.99))))
        return bounds, [map_of_codes(points, self.labels, bounds, side) for points in self.points]

    def gif(self) -> bytes:
        _, frames = self.frames(280)
        for step, frame in zip(self.steps, frames, strict=True):
            caption = f"step {step:,}   circle: N(0, I) at 2 std"
            pen, font = ImageDraw.Draw(frame), sheets.small_font()
            pen.text((6, 4), caption, INK, font)
            for i, name in enumerate(self.classes[: len(CLASS_COLOURS)]):  # all this font can show
                pen.text(
                    (6, 20 + 11 * i), name[:10].encode("latin-1", "replace"), FIRST_CLASS + i, font
                )
        return sheets.gif(frames, [150] * (len(frames) - 1) + [2000])


class Recorder:
    """It draws no random number, so a run is the same with it or without."""

    def __init__(
        self, path: Path, model: Model, data: Split, intervals: list[Interval], done: int
    ) -> None:
        steps = sum(len(interval.steps) for interval in intervals)
        frames = min(MOST_FRAMES, 2 + steps // 12)
        # Most happens early, so the frames are closest there.
        self.marks = {round(steps * (i / (frames - 1)) ** 2.5) for i in range(frames)}
        affordable = int(SHARE * sum(interval.pictures for interval in intervals) / frames)
        shown = data[: min(MOST_DOTS, max(200, affordable))]
        self.path, self.model, self.x = path, model, to_pixels(shown.images)
        self.labels, self.step, self.written = shown.labels.cpu(), done, 0.0
        self.by_labels = labels_can_choose(model.latents, self.labels)
        self.shown = SHOWN if self.by_labels else slice(None)
        self.film = Film([], [], self.labels[self.shown], model.domain.classes)
        with suppress(OSError, InputError):  # without the frames so far, it films the rest
            before = Film.read(path)
            kept = sum(step <= done for step in before.steps)  # later ones will be made again
            dots = self.shown if len(before.labels) == len(self.labels) else slice(None)
            self.film.steps = before.steps[:kept]
            self.film.points = [points[dots] for points in before.points[:kept]]
        if not self.film.steps:
            self.capture()

    def after_step(self) -> None:
        self.step += 1
        if self.step in self.marks:
            self.capture()
            if time.monotonic() > self.written + 1:  # for a page that is watching
                self.save()

    def capture(self) -> None:
        with self.model.measuring():
            q = self.model.posterior(self.x).map(Tensor.cpu)
        if not (q.mean.square().sum() + q.std.sum()).isfinite():
            return
        points = q.mean[self.shown] @ best_plane(q, self.labels, self.by_labels)
        if self.model.latents > 2 and self.film.points:
            points = aligned(points, self.film.points[-1])
        self.film.steps.append(self.step)
        self.film.points.append(points)

    def active(self) -> int:
        """How many latents these training pictures use now."""
        with self.model.measuring():
            return int(is_active(self.model.posterior(self.x).mean.var(0, correction=0)).sum())

    def save(self) -> None:
        if self.film.steps:
            self.film.write(self.path)
        self.written = time.monotonic()


def aligned(points: Tensor, before: Tensor) -> Tensor:
    """Turned or mirrored to lie closest to the frame before (orthogonal Procrustes)."""
    left, _, right = torch.linalg.svd((points - points.mean(0)).double().T @ before.double())
    return points @ (left @ right).float()
