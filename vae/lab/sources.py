"""The web modules and styles as text, for a host to hand to the browser."""

import re
from functools import cache
from pathlib import Path

LAB = Path(__file__).parent


@cache
def modules() -> dict[str, str]:
    paths = sorted(LAB.rglob("*.js"))
    return {path.relative_to(LAB).as_posix(): path.read_text("utf-8") for path in paths}


@cache
def style() -> str:
    """The shared sheet first, so that a page's own can override it."""
    paths = sorted(LAB.rglob("*.css"), key=lambda p: (p.parent.name != "web", len(p.parts), p))
    return "".join(path.read_text("utf-8") for path in paths)


def host_script(path: Path) -> str:
    """A host takes one script, so each module that it imports is put in that import's place."""

    def inlined(found: re.Match[str]) -> str:
        return (path.parent / found[1]).read_text("utf-8")

    return re.sub(r'(?m)^import .* from "(.*)";', inlined, path.read_text("utf-8"))
