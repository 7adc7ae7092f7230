"""Lists the files in a folder or a zip archive alike, leaving out VAE Lab's own output."""

import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from vae.data.found import LeftOut
from vae.text import some

Place = tuple[str, ...]  # a path below the data set's own folder

CLUTTER = ("__MACOSX", "Thumbs.db", "desktop.ini")
OUTPUT_MARKS = ("run.json", ".lock", "state.safetensors", "codes.csv")


@dataclass(slots=True)
class File:
    folder: Place
    name: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    on_disk: str | None = None

    @classmethod
    def at(cls, path: str | Path, folder: Place = ()) -> "File":
        name = os.path.basename(path)  # noqa: PTH119 (pathlib is slow for 100,000 files)
        return cls(folder, name, lambda: open(path, "rb"), str(path))  # noqa: PTH123

    def __str__(self) -> str:
        return "/".join([*self.folder, self.name])


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in CLUTTER


def in_folder(folder: Path, notes: list[str], place: Place = ()) -> Iterator[File]:
    try:
        entries = list(os.scandir(folder))
    except PermissionError:
        if not place:
            raise
        notes.append(LeftOut(f"Skipped the folder {'/'.join(place)}: permission denied."))
        return
    for entry in entries:
        if not os.path.isdir(entry):  # noqa: PTH112
            if entry.is_symlink() or entry.is_file():  # reading a pipe would never end
                yield File.at(entry.path, place)
        elif not is_hidden(entry.name) and not loops_back(Path(entry), len(place)):
            yield from in_folder(Path(entry), notes, (*place, entry.name))


def paths_in(folder: Path, notes: list[str]) -> list[Path]:
    """Every file below `folder` that is not hidden, in order."""
    files = (file for file in in_folder(folder, notes) if not is_hidden(file.name))
    return sorted(folder.joinpath(*file.folder, file.name) for file in files)


def loops_back(folder: Path, depth: int) -> bool:
    above = folder.absolute().parents[: depth + 1]
    return folder.is_symlink() and any(p.resolve().is_relative_to(folder.resolve()) for p in above)


def in_archive(archive: zipfile.ZipFile) -> Iterator[File]:
    for member in archive.infolist():
        *folder, name = member.filename.replace("\\", "/").split("/")
        place = tuple(part for part in folder if part not in ("", "."))
        if name and not any(map(is_hidden, place)):
            yield File(place, name, partial(archive.open, member))


def users_own(files: list[File], notes: list[str]) -> list[File]:
    """In order, without hidden files, run folders and reconstructions."""
    output = {file.folder for file in files if file.name in OUTPUT_MARKS and file.folder}
    output |= {place[:-1] for place in output if place[-2:-1] == ("runs",)}

    def is_output(place: Place) -> bool:
        return any(place[: depth + 1] in output for depth in range(len(place)))

    if output:
        outermost = sorted("/".join(place) for place in output if not is_output(place[:-1]))
        notes.append(LeftOut(f"Ignored VAE Lab's own output: {some(outermost)}."))
    kept = [file for file in files if not is_hidden(file.name) and not is_output(file.folder)]
    return sorted(kept, key=lambda file: (file.folder, file.name))
