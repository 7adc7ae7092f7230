"""The errors that a person can put right."""

from collections.abc import Collection
from importlib.util import find_spec
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """Something a person can put right; the message says what and how."""


class TrainingFailed(InputError):
    """A run diverged or learned nothing, and gave no model."""


def require_range(name: str, value: Any, low: float, high: float) -> None:
    """Refuses all but a number within the bounds, and a whole one if `low` is an int."""
    whole = isinstance(low, int)
    is_number = isinstance(value, Integral if whole else Real)
    if not (is_number and low <= value <= high):
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{name} must be {kind} from {low:,} to {high:,}, not {value!r:.40}.")


def require_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r:.40}.")


def require_packages(purpose: str, extra: str, *packages: str) -> None:
    """For what one of the optional extras installs."""
    if missing := " ".join(name for name in packages if not find_spec(name)):
        raise InputError(
            f"{purpose} needs {missing}, from the optional extra vae-lab[{extra}]. "
            f"Install it with: pip install {missing}"
        )
