"""vae sample"""

from argparse import Namespace
from pathlib import Path

import vae
from vae import sheets
from vae.errors import InputError, require_range
from vae.storage.files import reserved, write_atomically


def run(options: Namespace) -> int:
    require_range("--count", options.count, 1, 10_000)
    out = options.out or Path("samples.png")
    if options.out and out.exists():
        raise InputError(f"{out} already exists. Choose another --out.")
    if out.suffix.lower() != ".png":
        raise InputError(f"--out must end in .png, unlike {out}.")
    images = vae.load(options.model).sample(
        options.count,
        options.seed,
        temperature=options.temperature,
        source=options.source,
        label=options.label,
    )
    sheet = sheets.grid(images, scale=3 if len(images) <= 400 else 1, gap=1)
    with reserved(out) as out:
        write_atomically(out, sheets.png(sheet))
    print(f"Saved {out}")
    return 0
