"""Writing files so that nothing is lost or misread."""

import csv
import io
import os
from collections.abc import Iterable
from pathlib import Path

from vae.errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    """After a kill or a full disk, `path` holds its old content or the new, never a part."""
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def unused_path(path: Path) -> Path:
    """`path`, or the first of path-2, path-3... that does not exist."""
    candidate, number = path, 1
    while candidate.exists():
        number += 1
        candidate = path.with_stem(f"{path.stem}-{number}")
    return candidate


def require_unused_folder(path: Path, advice: str = "Choose another --out.") -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} already exists. {advice}")


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def cell(value: object) -> object:
        if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
            return f"'{value}"
        return f"{value:.6g}" if isinstance(value, float) else value

    text = io.StringIO()
    csv.writer(text).writerows(map(cell, row) for row in rows)
    return text.getvalue()
