"""Reads a CSV file with a picture a row: pixel columns, and perhaps a column of labels."""

import csv
import io
import re
from itertools import islice
from typing import Any

import numpy as np

from vae.data.files import File
from vae.data.formats import reading
from vae.data.found import LeftOut, require_memory
from vae.data.layout import words
from vae.errors import InputError
from vae.pictures.layout import square_side
from vae.text import short, some

LABEL_WORDS = {"y", "label", "labels", "target", "targets", "class", "category", "digit"}
ROW_NAMES = {"", "id", "index", "unnamed", "imageid"}
FEWEST_COLUMNS = 16


def read_table(file: File, notes: list[str]) -> tuple[np.ndarray, np.ndarray | None]:
    """Flat pictures (N, pixels), and their labels."""
    import pandas as pd  # here, because it is slow to import

    with reading(file) as opened:
        text = io.TextIOWrapper(opened, "utf-8-sig", "backslashreplace")
        separator, start, first = first_row(list(islice(text, 20)), short(file))
        header = first if is_header(first) else None
        skip = start + bool(header)
        text.seek(0)
        try:
            options = {"header": None, "skiprows": skip, "skip_blank_lines": False}
            chunks = pd.read_csv(
                text, sep=separator, keep_default_na=False, na_values=[""], chunksize=2000,
                skipinitialspace=True, low_memory=False, names=range(len(first)), **options,
            )  # fmt: skip
            table = pd.concat(compact(chunk.dropna(how="all")) for chunk in chunks)
        except pd.errors.ParserError as error:
            raise InputError(f"{short(file)} has uneven rows: {short(error, 100)}") from None
    if table.empty or not pd.api.types.is_integer_dtype(table.index):
        raise InputError(f"{short(file)} has no rows of pixels that match its first line.")
    pixels, label = choose_columns(table, header, short(file), notes)
    require_memory(2 * len(table) * len(pixels))
    numbers = table[pixels].apply(pd.to_numeric, errors="coerce").to_numpy(np.float32)
    if len(bad := np.argwhere(np.isnan(numbers))):
        row, column = table.index[bad[0, 0]], pixels[bad[0, 1]]
        cell = table.loc[row, column]
        problem = "is empty" if pd.isna(cell) else f"is {short(cell, 20)!r}, not a plain number"
        raise InputError(f"In {short(file)}, line {skip + row + 1}, column {column + 1} {problem}.")
    if ends_in_totals(numbers):
        numbers, table = numbers[:-1], table.iloc[:-1]
        notes.append(LeftOut(f"Ignored the last row of {short(file)}, which adds up the others."))
    if label is None:
        return np.ascontiguousarray(numbers), None
    labels = [cell.strip() if isinstance(cell, str) else cell for cell in table[label].tolist()]
    return np.ascontiguousarray(numbers), np.array(labels, object)


def ends_in_totals(numbers: np.ndarray) -> bool:
    """As a spreadsheet's table may."""
    last, others = numbers[-1], numbers[:-1]
    brightest = last.max() > others.max(initial=0)
    return bool(brightest) and np.allclose(last, others.sum(0, np.float64), rtol=1e-3)


def compact(chunk: Any) -> Any:
    """pandas would keep eight bytes a pixel."""
    require_memory(4 * chunk.size)
    return chunk.astype(dict.fromkeys(chunk.select_dtypes("number"), np.float32))


def first_row(lines: list[str], name: str) -> tuple[str, int, list[str]]:
    """The separator, and the number and cells of the first line that is not a title or blank."""
    separator = max(",;\t|", key="".join(lines).count)
    for number, line in enumerate(lines):
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]
        if sum(map(bool, cells)) >= FEWEST_COLUMNS:
            return separator, number, cells
    raise InputError(
        f"{name} is not a table of pixels. It needs a picture a row and a column for each pixel, "
        "separated by commas, in UTF-8."
    )


def is_header(cells: list[str]) -> bool:
    """Names, or the columns' own numbers, which is what pandas writes for an array."""
    numbers = [cell for cell in cells if re.fullmatch(r"[-+\d.,]+([eE][-+]?\d+)?", cell)]
    counting = [[str(i + first) for i in range(len(numbers))] for first in (0, 1)]
    return len(numbers) < sum(map(bool, cells)) / 2 or numbers in counting


def choose_columns(
    table: Any, header: list[str] | None, name: str, notes: list[str]
) -> tuple[list[int], int | None]:
    """The pixel columns and the label column."""
    titles = header or ["0"] * table.shape[1]
    used = [i for i in table if (header and titles[i]) or table[i].notna().any()]
    used = [i for i in used if titles[i].isdigit() or "".join(words(titles[i])) not in ROW_NAMES]
    pixels = [i for i in used if re.search(r"\d", titles[i])]
    others = sorted(set(used) - set(pixels))
    labels = [i for i in others if LABEL_WORDS & set(words(titles[i]))] or others
    if not labels and not square_side(len(pixels)) and square_side(max(0, len(pixels) - 1)):
        labels = [i for i in (pixels[0], pixels[-1]) if looks_like_labels(table[i])]
        if len(labels) != 1:
            raise InputError(
                f"It is not clear whether the first or last column of {name} holds the labels. "
                "Add a header such as label,pixel0,pixel1,..."
            )
        pixels.remove(labels[0])
        notes.append(f"Column {labels[0] + 1} of {name} is taken as the labels.")
    if not square_side(len(pixels)):
        raise InputError(
            f"{name} has {len(pixels):,} pixel columns, which is not a square picture. "
            "Name the columns label,pixel0,pixel1,..., or save an (N, H, W) array as .npy."
        )
    if len({re.sub(r"\d+", "", titles[i]) for i in pixels}) == 1:  # pixel10 may precede pixel2
        pixels.sort(key=lambda i: [float(number) for number in re.findall(r"\d+", titles[i])])
    label = labels[0] if len(labels) == 1 else None
    if ignored := [titles[i] for i in others if i != label]:
        notes.append(LeftOut(f"Ignored these columns of {name}: {some(ignored)}."))
    return pixels, label


def looks_like_labels(column: Any) -> bool:
    """Text, or small numbers with few gaps. A corner pixel is mostly blank, or takes any shade."""
    if column.dtype.kind not in "if":
        return True
    shares = column.value_counts(normalize=True)
    return 1 < len(shares) <= 200 and shares.max() < 0.8 and column.max() <= 1.2 * len(shares)
