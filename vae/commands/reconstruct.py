"""vae reconstruct"""

import sys
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

import vae
from vae import sheets
from vae.analysis.anomaly import anomaly_scores, percentile
from vae.errors import InputError
from vae.files import csv_text, require_unused_folder, reserve, write_atomically
from vae.interface import Model
from vae.pictures.reading import picture_files

PER_SHEET = 100  # files are handled a sheet at a time, so memory stays flat


def run(options: Namespace) -> int:
    """The status is 1 if any file was skipped."""
    out = options.out or reserve(Path("reconstructions"), folder=True)
    require_unused_folder(out)
    model = vae.load(options.model)
    files = [
        f for path in options.files for f in (picture_files(path) if path.is_dir() else [path])
    ]
    if not files:
        raise InputError("There are no files in that folder.")

    def prepare(path: Path) -> Tensor | None:
        try:
            return model.prepare(path, clean=not options.no_clean)
        except InputError as error:
            tqdm.write(f"{path}: {error}", sys.stderr)
            return None

    done = 0
    with ThreadPoolExecutor(min(4, torch.get_num_threads())) as pool:
        for start in tqdm(range(0, len(files), PER_SHEET), unit=" sheets", delay=1, leave=False):
            paths = files[start : start + PER_SHEET]
            results = zip(paths, pool.map(prepare, paths), strict=True)
            if good := [(path, x) for path, x in results if x is not None]:
                write_sheet(model, good, out, 1 + start // PER_SHEET)
                done += len(good)
    print(f"Reconstructed {done} of {len(files)} files" + (f" into {out}" if done else "."))
    return int(done < len(files))


def write_sheet(model: Model, pictures: list[tuple[Path, Tensor]], out: Path, number: int) -> None:
    """Writes one sheet, and adds its rows to codes.csv in the same order."""
    x = torch.cat([image for _, image in pictures])
    mean, scores = model.encode(x)[0], anomaly_scores(model, x)
    sheet, table = out / f"sheet-{number:03}.png", out / "codes.csv"
    out.mkdir(parents=True, exist_ok=True)
    write_atomically(sheet, sheets.png(sheets.pairs(x, model.decode(mean), across=5)))
    names = model.domain.classes or ("",)
    columns = zip(
        [str(path) for path, _ in pictures],
        [names[index] for index in model.mixture.log_joint(mean).argmax(1)],
        scores.tolist(),
        percentile(model, scores).tolist(),
        mean.tolist(),
        strict=True,
    )
    rows = [[file, sheet.name, *about, *code] for file, *about, code in columns]
    if not table.exists():
        header = ["file", "sheet", "looks_like", "anomaly_score", "anomaly_percentile"]
        rows.insert(0, header + [f"z{i + 1}" for i in range(model.latents)])
    with table.open("a", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.write(csv_text(rows))
