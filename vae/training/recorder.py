"""Records how a run's latent space forms: where the same pictures lie at up to 24 of its steps."""

import io
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor

from vae import sheets
from vae.analysis.latent_map import best_plane
from vae.data.splits import Split
from vae.evaluation import measuring
from vae.files import write_atomically
from vae.interface import Model
from vae.models.posterior import is_active
from vae.pictures.pixels import to_pixels
from vae.training.schedule import Stretch

MOST_FRAMES, MOST_DOTS = 24, 600
SHARE = 0.07  # of the pictures that the run trains on; encoding one costs a sixth as much
# As in live/web/map.js.
CLASS_COLOURS = "77AADD EE8866 EEDD88 FFAABB 99DDFF 44BB99 BBCC33 CC66BB DDDDDD 8877EE"
COLOURS = f"000000 555f70 ffffff {CLASS_COLOURS}"


@dataclass
class Film:
    steps: list[int]
    points: list[Tensor]  # (N, 2) for each of them
    labels: Tensor  # (N,)

    @classmethod
    def read(cls, path: Path) -> "Film":
        with np.load(io.BytesIO(path.read_bytes())) as file:
            steps, points, labels = (
                torch.tensor(file[key]) for key in ("steps", "points", "labels")
            )
        return cls(steps.tolist(), list(points), labels)

    def write(self, path: Path) -> None:
        file, points = io.BytesIO(), torch.stack(self.points).numpy()
        np.savez(file, steps=self.steps, points=points, labels=self.labels.numpy())
        write_atomically(path, file.getvalue())

    @property
    def reach(self) -> float:
        """One scale for all frames, which holds the prior and the newest codes."""
        return max(3.5, 1.1 * float(self.points[-1].abs().quantile(0.99)))

    def gif(self, side: int = 280) -> bytes:
        scale, middle, frames = side / 2 / self.reach, side // 2, []
        colours = (3 + self.labels % 10).byte().numpy()
        backdrop = Image.new("P", (side, side))
        backdrop.putpalette(bytes.fromhex(COLOURS))
        pen = ImageDraw.Draw(backdrop)
        pen.line([(0, middle), (side, middle), (middle, middle), (middle, 0), (middle, side)], 1)
        pen.ellipse([middle - 2 * scale] * 2 + [middle + 2 * scale] * 2, outline=2)
        for step, points in zip(self.steps, self.points, strict=True):
            pixels = np.array(backdrop)
            x, y = (
                (middle + scale * points * torch.tensor([1, -1]))
                .clamp(-9, side + 9)
                .long()
                .T.numpy()
            )
            inside = (x > 0) & (y > 0) & (x < side - 1) & (y < side - 1)
            for across, down in np.ndindex(3, 3):
                pixels[y[inside] + down - 1, x[inside] + across - 1] = colours[inside]
            frames.append(frame := Image.fromarray(pixels))
            frame.putpalette(bytes.fromhex(COLOURS))
            caption = f"step {step:,}   circle: N(0, I) at 2 sd"
            ImageDraw.Draw(frame).text((6, 4), caption, 2, sheets.small_font())
        return sheets.gif(frames, [150] * (len(frames) - 1) + [2000])


class Recorder:
    """It draws no random number, so a run is the same with it or without."""

    def __init__(
        self, path: Path, model: Model, data: Split, stretches: list[Stretch], done: int
    ) -> None:
        steps = sum(len(stretch.steps) for stretch in stretches)
        frames = min(MOST_FRAMES, 2 + steps // 12)
        # Most happens early, so the frames are closest there.
        self.marks = {round(steps * (i / (frames - 1)) ** 2.5) for i in range(frames)}
        affordable = int(SHARE * sum(stretch.pictures for stretch in stretches) / frames)
        shown = data[: min(MOST_DOTS, max(200, affordable))]
        self.path, self.model, self.x = path, model, to_pixels(shown.images)
        self.film, self.step, self.written = Film([], [], shown.labels.cpu()), done, 0.0
        if done and path.exists():  # frames after the last save will be made again
            before = Film.read(path)
            kept = sum(step <= done for step in before.steps)
            self.film.steps, self.film.points = before.steps[:kept], before.points[:kept]
        else:
            self.capture()

    def after_step(self) -> None:
        self.step += 1
        if self.step in self.marks:
            self.capture()
            if time.monotonic() > self.written + 1:  # for a page that is watching
                self.save()

    def capture(self) -> None:
        with measuring(self.model):
            q = self.model.posterior(self.x)
        q = q._replace(mean=q.mean.cpu(), log_var=None if q.log_var is None else q.log_var.cpu())
        if not (q.mean.square().sum() + q.std.sum()).isfinite():
            return
        points = torch.nn.functional.pad(q.mean, (0, max(0, 2 - self.model.latents)))
        if self.model.latents > 2:
            points = q.mean @ best_plane(q, self.film.labels)
            points = aligned(points, self.film.points[-1]) if self.film.points else points
        self.film.steps.append(self.step)
        self.film.points.append(points)

    def active(self) -> int:
        """How many latents these training pictures use now."""
        with measuring(self.model):
            return int(is_active(self.model.posterior(self.x).mean.var(0, correction=0)).sum())

    def save(self) -> None:
        if self.film.steps:
            self.film.write(self.path)
        self.written = time.monotonic()


def aligned(points: Tensor, before: Tensor) -> Tensor:
    """Turned or mirrored to lie closest to the frame before (orthogonal Procrustes)."""
    left, _, right = torch.linalg.svd((points - points.mean(0)).double().T @ before.double())
    return points @ (left @ right).float()
