"""Writing files so that nothing is lost or misread."""

import csv
import io
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vae.errors import InputError

DRAFTS = ".*.part"  # what a kill leaves of write_atomically


def write_atomically(path: Path, content: bytes) -> None:
    """After a kill or a full disk, `path` holds its old content or the new, never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def reserved(path: Path, folder: bool = False) -> Iterator[Path]:
    """Makes the first of path, path-2... that is free, and takes it back if it is left empty."""
    path = reserve(path, folder)
    try:
        yield path
    finally:
        release(path)


def reserve(path: Path, folder: bool = False) -> Path:
    """Making it is the test, so commands that start together each get their own."""
    path.parent.mkdir(parents=True, exist_ok=True)
    candidate, number = path, 1
    while True:
        try:
            candidate.mkdir() if folder else candidate.touch(exist_ok=False)
            return candidate
        except FileExistsError:
            number += 1
            stem, suffix = (path.name, "") if folder else (path.stem, path.suffix)
            candidate = path.with_name(f"{stem}-{number}{suffix}")


def release(path: Path) -> None:
    """Removes a file or folder only if it is empty."""
    with suppress(OSError):
        if path.is_dir():
            path.rmdir()
        elif not path.stat().st_size:
            path.unlink()


def require_unused_folder(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} already exists. Choose another --out.")


def command_line(*arguments: str) -> str:
    """Quoted for this system's terminal; cmd.exe would keep single quotes."""
    return subprocess.list2cmdline(arguments) if sys.platform == "win32" else shlex.join(arguments)


def csv_text(rows: Iterable[Iterable[object]], digits: int = 6) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def cell(value: object) -> object:
        if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
            return f"'{value}"
        return f"{value:.{digits}g}" if isinstance(value, float) else value

    text = io.StringIO()
    csv.writer(text).writerows(map(cell, row) for row in rows)
    return text.getvalue()
