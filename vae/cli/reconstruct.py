"""vae reconstruct"""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

import vae
from vae import sheets
from vae.analysis.anomaly import anomaly_scores, percentile
from vae.data.files import paths_in
from vae.errors import InputError
from vae.interface import Model
from vae.pictures.pixels import to_bytes, to_pixels
from vae.storage.files import csv_text, require_unused_folder, reserved, write_atomically

PER_SHEET = 100


@dataclass
class Result:
    path: Path
    pair: Tensor  # the input and its reconstruction, as bytes
    score: float
    percentile: int


def run(options: Namespace) -> int:
    """The status is 1 if any file was skipped."""
    if options.out:
        require_unused_folder(options.out)
    model = vae.load(options.model)
    unread: list[str] = []
    files = [f for p in options.files for f in (paths_in(p, unread) if p.is_dir() else [p])]
    for note in unread:
        print(note, file=sys.stderr)
    if not files:
        raise InputError("There are no files in that folder.")
    results: list[Result] = []
    folder = nullcontext(options.out) if options.out else reserved(Path("reconstructions"), True)
    with folder as out:
        for number, pictures in enumerate(prepared(model, files, not options.no_clean), 1):
            if pictures:
                results += write_sheet(model, pictures, out / f"sheet-{number:03}.png")
        if results:
            write_worst_first(model, results, out)
    print(f"Reconstructed {len(results)} of {len(files)} files{f' into {out}' if results else '.'}")
    return int(len(results) < len(files) or bool(unread))


def prepared(model: Model, files: list[Path], clean: bool) -> Iterator[list[tuple[Path, Tensor]]]:
    """The readable files, a sheet at a time. The others are reported."""

    def prepare(path: Path) -> Tensor | None:
        try:
            return model.prepare(path, clean)
        except InputError as error:
            tqdm.write(f"{path}: {error}", sys.stderr)
            return None

    with ThreadPoolExecutor(min(4, torch.get_num_threads())) as pool:
        for start in tqdm(range(0, len(files), PER_SHEET), unit=" sheets", delay=1, leave=False):
            paths = files[start : start + PER_SHEET]
            inputs = zip(paths, pool.map(prepare, paths), strict=True)
            yield [(path, x) for path, x in inputs if x is not None]


def write_sheet(model: Model, pictures: list[tuple[Path, Tensor]], sheet: Path) -> list[Result]:
    """Writes one sheet, and adds its rows to codes.csv in the same order."""
    paths, x = [path for path, _ in pictures], torch.cat([image for _, image in pictures])
    mean, scores = model.encode(x).mean, anomaly_scores(model, x)
    images, table = model.decode(mean, model.labels_for(x)), sheet.with_name("codes.csv")
    pairs = to_bytes(torch.stack([x, images], 1))
    results = list(map(Result, paths, pairs, scores.tolist(), percentile(model, scores).tolist()))
    names = [""] * len(x)
    if model.learned_classes:
        names = [model.domain.classes[index] for index in model.classify(x).argmax(1)]
    rows: list[Sequence[object]] = [
        [str(result.path), sheet.name, name, result.score, result.percentile, *code]
        for result, name, code in zip(results, names, mean.tolist(), strict=True)
    ]
    if not table.exists():
        header = ["file", "sheet", "looks_like", "anomaly_score", "anomaly_percentile"]
        rows.insert(0, header + [f"z{i + 1}" for i in range(model.latents)])
    sheet.parent.mkdir(parents=True, exist_ok=True)
    with table.open("a", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.write(csv_text(rows))
    write_atomically(sheet, sheets.png(sheets.pairs(x, images, across=5)))
    return results


def write_worst_first(model: Model, results: list[Result], out: Path) -> None:
    """Input, reconstruction and where they differ, from the strangest picture down."""
    ranked = list(enumerate(sorted(results, key=lambda result: -result.score), 1))
    rows: list[list[object]] = [["rank", "file", "sheet", "anomaly_score", "anomaly_percentile"]]
    for start in range(0, len(ranked), PER_SHEET):
        part, name = ranked[start : start + PER_SHEET], f"worst-{1 + start // PER_SHEET:03}.png"
        x, images = to_pixels(torch.stack([result.pair for _, result in part])).unbind(1)
        changes = sheets.tinted(sheets.ink_lost(x, images, model.domain.light_background))
        cells = torch.cat([x.expand_as(changes), images.expand_as(changes), changes], 3)
        captions = [f"{rank}.  {r.percentile}%  {r.path.name[-24:]}" for rank, r in part]
        write_atomically(out / name, sheets.png(sheets.captioned(cells, captions)))
        rows += [[rank, str(r.path), name, r.score, r.percentile] for rank, r in part]
    write_atomically(out / "worst-first.csv", csv_text(rows).encode(errors="backslashreplace"))
