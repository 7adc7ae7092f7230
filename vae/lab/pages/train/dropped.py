"""Keeps the files that are dropped on the Train page. A browser never says where they came from."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from vae.errors import InputError
from vae.storage.files import reserve
from vae.training.run import folder_name

DROPPED = Path("data", "dropped")


def keep(files: Iterable[tuple[str, IO[bytes]]], name: str, is_new: bool) -> Path:
    """Copies files, each with its path inside what was dropped, into the folder `name`."""
    folder = DROPPED / (folder_name(name) or "pictures")
    folder = reserve(folder, folder=True) if is_new else folder
    for inside, content in files:
        parts = [re.sub(r'[\x00-\x1f<>:"\\|?*]', "-", part) for part in inside.split("/")]
        if not all(part.strip(". ") for part in parts):
            raise InputError(f"{inside!r:.80} is not a path inside a folder.")
        (path := folder.joinpath(*parts)).parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as copy:
            shutil.copyfileobj(content, copy)
    return folder
