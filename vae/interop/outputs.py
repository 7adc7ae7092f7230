"""Finds the tensors in whatever an encoder or a decoder returns."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.distributions import Distribution
from torch.overrides import TorchFunctionMode


def tensors_in(output: Any, name: str = "") -> dict[str, Tensor]:
    """By name or position, from a tensor, tuple, dict, dataclass or torch distribution."""
    if isinstance(output, Tensor):
        return {name: output}
    if isinstance(output, Distribution):
        return {f"{name}.mean": output.mean, f"{name}.std": output.stddev}
    if isinstance(output, Mapping):
        parts = dict(output.items())
    elif isinstance(output, tuple | list):
        parts = dict(zip(getattr(output, "_fields", range(len(output))), output, strict=True))
    else:
        parts = getattr(output, "__dict__", {}) if name.count(".") < 2 else {}
    found = (tensors_in(part, f"{name}.{key}") for key, part in parts.items())
    return {key: tensor for tensors in found for key, tensor in tensors.items()}


class FixedNoise(TorchFunctionMode):
    """Inside, every standard normal draw is `value`.

    Many encoders return only z = mean + std * noise. At 0 that is the mean, and 1 adds the std.
    """

    def __init__(self, value: float) -> None:
        super().__init__()
        self.value = value

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result, kwargs = func(*args, **(kwargs or {})), kwargs or {}
        if func in (torch.randn, torch.randn_like):
            return result.fill_(self.value)
        if func in (torch.normal, Tensor.normal_):
            given = args[1:] if func is Tensor.normal_ else args
            spec = {"mean": 0, "std": 1} | dict(zip(("mean", "std"), given, strict=False)) | kwargs
            return result.zero_().add_(spec["mean"] + self.value * spec["std"])
        return result
