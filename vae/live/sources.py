"""The web modules as text, for a host to hand to the browser."""

import re
from functools import cache
from pathlib import Path

WEB = Path(__file__).parent / "web"


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


@cache
def modules() -> dict[str, str]:
    return {path.relative_to(WEB).as_posix(): read(path) for path in sorted(WEB.rglob("*.js"))}


def host_script(path: Path) -> str:
    """A host takes one script, so the linker is put in place of its import."""
    return re.sub(r'import .*/linker\.js";', lambda _: read(WEB / "linker.js"), read(path))
