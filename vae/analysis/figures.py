"""The figures that both a run's folder and the pages show: a map of codes, and curves."""

import io
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw
from torch import Tensor

from vae.config import SOFTWARE
from vae.storage.describe import title
from vae.storage.records import Row

if TYPE_CHECKING:  # Matplotlib takes a third of a second to import, and the map needs none
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# From Paul Tol's colour-blind-safe schemes. Classes are named on a map as well.
CLASS_COLOURS = (
    *("#77AADD", "#EE8866", "#EEDD88", "#FFAABB", "#99DDFF"),
    *("#44BB99", "#BBCC33", "#CC66BB", "#DDDDDD", "#8877EE"),
)
MAP_COLOURS = ("#000000", "#555F70", "#C3CAD6", *CLASS_COLOURS)
AXES, INK, FIRST_CLASS = 1, 2, 3  # places in MAP_COLOURS
RUN_COLOURS = (
    *("#3D8BD9", "#E07B28", "#2E9E7A", "#C65BAA"),
    *("#B39B00", "#8877EE", "#D9534F", "#808A99"),
)
LINES = {"train": "--", "validation": "-"}


def map_of_codes(points: Tensor, labels: Tensor, bounds: Tensor, side: int) -> Image.Image:
    """A dot for each point (N, 2), coloured by class, with the axes and N(0, I) at two std."""
    low, high = bounds.numpy()

    def pixel(places: np.ndarray) -> np.ndarray:
        return ((places - (low[0], high[1])) / (high - low) * (side, -side)).clip(-side, 2 * side)

    canvas, size = np.zeros((side, side), np.uint8), round(side / (40 + 2 * len(points) ** 0.5))
    corners = (pixel(points.numpy()) - size / 2).round().astype(int)
    inside = ((corners >= 0) & (corners <= side - size)).all(1)
    (x, y), offsets = corners[inside].T[..., None, None], np.arange(size)
    colours = FIRST_CLASS + labels.numpy()[inside] % len(CLASS_COLOURS)
    canvas[y + offsets[:, None], x + offsets] = colours[:, None, None]

    image = Image.fromarray(canvas)
    image.putpalette(bytes.fromhex("".join(MAP_COLOURS).replace("#", "")))
    pen, width = ImageDraw.Draw(image), 1 + side // 400
    (across, down), *box = pixel(np.array([(0, 0), (-2, 2), (2, -2)])).tolist()
    pen.line([(0, down), (side, down)], AXES, width)
    pen.line([(across, 0), (across, side)], AXES, width)
    for angle in range(0, 360, 10):
        pen.arc([*box[0], *box[1]], angle, angle + 6, INK, width + 1)
    return image


def logged_terms(histories: list[list[Row]]) -> list[str]:
    """What the columns of these metrics.csv files measure, whatever their objectives call it."""
    columns = (column for history in histories for row in history[-1:] for column in row)
    terms = (column.removeprefix("train_").removeprefix("validation_") for column in columns)
    return [term for term in dict.fromkeys(terms) if term not in ("epoch", "seconds")]


def plot_curves(axes: "Axes", histories: list[list[Row]], term: str) -> None:
    """One term by epoch: a colour for each run, dashed for training and solid for validation."""
    for i, history in enumerate(histories):
        for column, split in (
            (f"train_{term}", "train"),
            (f"validation_{term}", "validation"),
            (term, "validation"),
        ):
            if points := [(row["epoch"], row[column]) for row in history if column in row]:
                axes.plot(
                    *zip(*points, strict=True),
                    linestyle=LINES[split],
                    marker="." if len(points) < 40 else "",
                    color=RUN_COLOURS[i % len(RUN_COLOURS)],
                    label=split,
                )
    axes.locator_params(axis="x", integer=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set(title=title(term), xlabel="Epoch")


def as_png(figure: "Figure") -> bytes:
    file = io.BytesIO()
    figure.savefig(
        file, format="png", metadata={"Software": SOFTWARE}, pil_kwargs={"compress_level": 1}
    )
    return file.getvalue()
