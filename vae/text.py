"""Names and numbers as text that can be shown, whatever bytes a user's file names hold."""

import unicodedata
from collections.abc import Iterable


def as_text(name: object) -> str:
    """What is not UTF-8 is spelled out with backslashes."""
    raw = name if isinstance(name, bytes) else str(name).encode(errors="backslashreplace")
    return unicodedata.normalize("NFC", raw.decode(errors="backslashreplace"))


def short(name: object, length: int = 60) -> str:
    text = " ".join(as_text(name).splitlines())
    return text if len(text) <= length else f"{text[: length // 2]}...{text[3 - length // 2 :]}"


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some(names: Iterable[object], most: int = 4) -> str:
    """The first few, and a count of the rest."""
    names = list(names)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(short(name, 40) for name in names[:most]) + rest
