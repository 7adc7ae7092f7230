"""vae evaluate"""

import json
from argparse import Namespace
from pathlib import Path

from vae import checkpoint, evaluation, report
from vae.config import MAX_SEED
from vae.data.datasets import NAMED, load_dataset
from vae.devices import choose_device, tune_cpu
from vae.errors import InputError, require_range
from vae.interface import Model
from vae.training.run import Run


def run(options: Namespace) -> int:
    require_range("--draws", options.draws, 0, 1_000_000)
    require_range("--images", 2 if options.images is None else options.images, 2, 10_000_000)
    require_range("--seed", options.seed, 0, MAX_SEED)
    tune_cpu()
    path = checkpoint.find(options.model)
    model = Model.load(path).to(choose_device(options.device))
    source, data_dir = model.record["dataset"], "data"
    if (own_run := Run(path.parent)).settings.exists():
        settings = own_run.read_settings()
        source, data_dir = settings.dataset, settings.data_dir
    elif source not in NAMED and not options.dataset:
        raise InputError("A checkpoint does not say where its own pictures are. Give --dataset.")
    channels, height, width = model.domain.shape
    data_dir = options.data_dir or data_dir
    data = load_dataset(options.dataset or source, Path(data_dir), (height, width), channels)
    if data.domain.shape != model.domain.shape:
        raise InputError(f"{data.name} is grey, and this model is for colour pictures.")
    binarize = options.binarize or model.record["recipe"].get("binarize", "none")
    figures = evaluation.evaluate(
        model, data.test.images, binarize, options.draws, options.images, options.seed
    )
    if options.json:
        about = {"dataset": data.name, "split": "test", "protocol": report.protocol(figures)}
        print(json.dumps(about | figures, indent=2))
    else:
        print(
            report.block(
                f"Test split of {data.name}: {report.protocol(figures)}", report.table(figures)
            )
        )
    return 0
