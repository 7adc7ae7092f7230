"""The figure that compares the runs of a sweep."""

import io
from pathlib import Path

from matplotlib.figure import Figure
from torch import Tensor

from vae import sheets
from vae.config import SOFTWARE
from vae.files import write_atomically
from vae.interface import Model
from vae.pictures.pixels import to_pixels
from vae.records import terms
from vae.training.held_out import scoring_data
from vae.training.run import Run


def write_figure(path: Path, runs: list[Run]) -> None:
    """Rate against distortion, validation PSNR, and each model's copies and samples."""
    models = {run.folder.name: Model.load(run.model) for run in runs}
    x = to_pixels(scoring_data(models[runs[0].folder.name], runs[0], None, None).test.images[:10])
    figure = Figure(figsize=(11, 4.3 + 0.62 * len(runs)), dpi=100, layout="constrained")
    halves = figure.add_gridspec(2, height_ratios=[3.4, 0.9 + 0.62 * len(runs)])
    above, below = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    (trade, curves), rows = above.subplots(1, 2), below.subplots(1 + len(runs), 2)
    pictures: list[tuple[str, Tensor, Tensor | None]] = [("Test pictures", x, None)]
    for run, (name, model) in zip(runs, models.items(), strict=True):
        assert model.record["test"]
        test, history = terms(model.record["test"]), run.read_metrics()
        trade.plot(test.get("kl", 0), test[model.likelihood.term], "o", markersize=9, label=name)
        curves.plot([row["epoch"] for row in history], [row["psnr"] for row in history], ".-")
        label = f"{name}\n{model.record['test']['active_latents']} active"
        pictures.append((label, model.reconstruct(x), model.sample(10, seed=0, source="prior")))
    trade.set(title="On the test split", xlabel="KL (rate), nats", ylabel="Reconstruction cost")
    trade.legend(frameon=False, ncols=1 + len(runs) // 9)
    curves.set(title="On the validation split", xlabel="Epoch", ylabel="PSNR, dB")
    for (label, *images), axes in zip(pictures, rows, strict=True):
        for batch, cell in zip(images, axes, strict=True):
            cell.set(xticks=[], yticks=[], frame_on=False)
            if batch is not None:
                cell.imshow(sheets.grid(batch, len(batch)).convert("RGB"), interpolation="nearest")
        axes[0].set_ylabel(label, rotation=0, ha="right", va="center")
    rows[0, 0].set_title("Reconstructions")
    rows[0, 1].set_title("Samples from each prior", y=0)
    figure.savefig(file := io.BytesIO(), format="png", metadata={"Software": SOFTWARE})
    write_atomically(path, file.getvalue())
