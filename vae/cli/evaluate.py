"""vae evaluate"""

import json
import math
import sys
from argparse import Namespace

from vae.config import MAX_SEED
from vae.devices import choose_device, tune_process
from vae.errors import require_range
from vae.evaluation import evaluate
from vae.interface import Model
from vae.storage import checkpoint, describe
from vae.training.held_out import scoring_data
from vae.training.run import Run

PATIENCE = 40  # seconds


def run(options: Namespace) -> int:
    require_range("--draws", options.draws, 0, 1_000_000)
    require_range("--images", 2 if options.images is None else options.images, 2, 10_000_000)
    require_range("--seed", options.seed, 0, MAX_SEED)
    tune_process()
    path = checkpoint.find(options.model)
    model = Model.load(path).to(choose_device(options.device))
    data = scoring_data(model, Run(path.parent), options.dataset, options.data_dir)
    for note in data.notes:
        print(note, file=sys.stderr)
    binarize = options.binarize or model.record["recipe"].get("binarize", "none")
    figures = evaluate(
        model,
        data.test.images,
        binarize,
        options.draws,
        options.images,
        options.seed,
        seconds=math.inf if options.images else PATIENCE,
    )
    protocol = describe.protocol(figures, model.architecture)
    if options.json:
        about = {"dataset": data.name, "split": "test", "protocol": protocol}
        print(json.dumps(about | figures, indent=2))
    else:
        print(describe.block(f"Test split of {data.name}: {protocol}", describe.table(figures)))
    return 0
